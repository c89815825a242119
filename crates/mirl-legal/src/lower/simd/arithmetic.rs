//! The basic operations on packed vectors.

use mirl_abi::Pieces;
use mirl_ir::Opcode::{self, *};
use mirl_ir::{Type, Value};

use super::packing::int_lanes;
use crate::lower::Legaliser;
use crate::lower::val::{Val, Vals};
use crate::simd::{Extra, Simd};

const WIDENING_PRODUCTS: [(Extra, Extra); 4] = [
    (Extra::ZextLow, Extra::UmulLow),
    (Extra::ZextHigh, Extra::UmulHigh),
    (Extra::SextLow, Extra::SmulLow),
    (Extra::SextHigh, Extra::SmulHigh),
];

impl Legaliser<'_> {
    /// The machine's own instruction for an opcode whose operands and result have one type.
    pub(in crate::lower) fn native(&mut self, opcode: Opcode, args: &[Val]) -> Option<Val> {
        let exists = args[0].is_packed() && Simd::exists(opcode, args[0].lane_bytes());
        exists.then(|| self.each_register(opcode, args[0].ty, args))
    }

    /// A binary operation on integers, unless it is a compound one that has to be expanded.
    pub(in crate::lower) fn packed_binary(
        &mut self,
        opcode: Opcode,
        a: Val,
        b: Val,
    ) -> Option<Val> {
        let (bytes, all_ones) = (a.lane_bytes(), u64::MAX >> (64 - a.bits()));
        let (left, right) = (self.as_constant(a), self.as_constant(b));
        Some(match opcode {
            Add | Sub | Or | Xor | Shl | Lshr | Ashr if right == Some(0) => a,
            Sub if left == Some(0) => self.each_register(Extra::Negate, a.ty, &[b]),
            Xor if right == Some(all_ones) => self.each_register(Extra::Not, a.ty, &[a]),
            And | Or | Xor => {
                let b = self.with_lane_bytes(b, bytes);
                self.map_registers(a.ty, &[a, b], |this, pair| {
                    this.bitwise(opcode, bytes, pair[0], pair[1])
                })
            }
            Shl | Lshr | Ashr => self.packed_shift(opcode, a, b),
            Mul if bytes == 1 => {
                let wider = int_lanes(a.ty, 2);
                let [a_wide, b_wide] = [a, b].map(|val| self.resize_packed(val, wider, false));
                let product = self.binary(Mul, a_wide, b_wide);
                self.resize_packed(product, a.ty, false)
            }
            Mul => self
                .map_registers(a.ty, &[a, b], |this, pair| this.product(bytes, pair[0], pair[1])),
            Udiv | Sdiv | Urem | Srem => self.lane_by_lane(opcode, &[a, b]),
            _ => return self.native(opcode, &[a, b]),
        })
    }

    fn bitwise(&mut self, opcode: Opcode, bytes: u8, a: Value, b: Value) -> Value {
        let without = |(kept, other)| Some([kept, self.made_by(other, Extra::Not, bytes)?[0]]);
        match [(a, b), (b, a)].into_iter().find_map(without).filter(|_| opcode == And) {
            Some(operands) => self.emit_simd(Extra::AndNot, bytes, &operands, Pieces::V128),
            None => self.emit_simd(opcode, bytes, &[a, b], Pieces::V128),
        }
    }

    fn product(&mut self, bytes: u8, a: Value, b: Value) -> Value {
        let fused = WIDENING_PRODUCTS.into_iter().find_map(|(widening, product)| {
            Some((
                product.into(),
                [self.made_by(a, widening, bytes)?[0], self.made_by(b, widening, bytes)?[0]],
            ))
        });
        let (operation, operands) = fused.unwrap_or((Simd::Plain(Mul), [a, b]));
        self.emit_simd(operation, bytes, &operands, Pieces::V128)
    }

    /// The machine shifts all lanes by one amount, modulo their width.
    fn packed_shift(&mut self, opcode: Opcode, val: Val, amounts: Val) -> Val {
        if let Some(amount) = self.splatted(amounts) {
            let (bytes, amount) = (val.lane_bytes(), self.resize(amount, Type::I32, false).value());
            return self.map_registers(val.ty, &[val], |this, one| {
                this.emit_simd(opcode, bytes, &[one[0], amount], Pieces::V128)
            });
        }
        let known = self.known_lanes(amounts).filter(|_| opcode == Shl);
        let known = known.and_then(|lanes| {
            lanes.iter().map(|&lane| self.as_constant(lane)).collect::<Option<Vec<_>>>()
        });
        let Some(known) = known else { return self.lane_by_lane(opcode, &[val, amounts]) };
        let factor = |amount: u64| self.single_bit(val.ty.lane_type(), amount as u32 % val.bits());
        let factors: Vals = known.into_iter().map(factor).collect();
        let factors = self.pack(val.ty, &factors);
        self.binary(Mul, val, factors)
    }

    /// Applies an operation once to the scalars of two splats, so that its result is known to be a splat.
    pub(in crate::lower) fn on_splats(&mut self, opcode: Opcode, a: Val, b: Val) -> Option<Val> {
        let (left, right) = (self.splatted(a).filter(|_| opcode != Swizzle)?, self.splatted(b)?);
        let scalar = self.binary(opcode, left, right);
        Some(self.splat(a.ty, scalar))
    }

    pub(in crate::lower) fn packed_unary(&mut self, opcode: Opcode, val: Val) -> Option<Val> {
        let bytes = val.lane_bytes();
        match opcode {
            Bswap => Some(self.reverse_bytes(val)),
            Popcnt if bytes > 1 => {
                let halves = Type::working_int(val.bits() / 2).by(val.ty.lane_count() * 2);
                let Some(halves) = halves else { return Some(self.lane_by_lane(opcode, &[val])) };
                let halves = self.repack(val, halves);
                let counts = self.unary(Popcnt, halves);
                let counts = self.repack(counts, val.ty);
                Some(self.unary(UaddHalves, counts))
            }
            _ => self.native(opcode, &[val]),
        }
    }

    /// A comparison of integers, or one of the six of floats that the machine has.
    pub(in crate::lower) fn packed_compare(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        let mask = a.ty.with_lane_type(Type::I1);
        if a.bits() == 1 {
            let differs = self.binary(Xor, a, b);
            return if opcode == Ne { differs } else { self.binary(Xor, differs, -1) };
        }
        if Simd::exists(opcode, a.lane_bytes()) {
            return self.each_register(opcode, mask, &[a, b]);
        }
        // With the sign bits flipped, the signed order is the unsigned one.
        let sign = self.single_bit(a.ty, a.bits() - 1);
        let flipped = [a, b].map(|val| self.binary(Xor, val, sign));
        let signed = [(Ult, Slt), (Ule, Sle), (Ugt, Sgt), (Uge, Sge)]
            .into_iter()
            .find(|pair| pair.0 == opcode);
        self.each_register(signed.expect("the machine has the other comparisons").1, mask, &flipped)
    }

    pub(in crate::lower) fn packed_select(&mut self, mask: Val, yes: Val, no: Val) -> Val {
        let (bytes, is_float) = (yes.lane_bytes(), yes.ty.lane_type().is_float());
        let [no, mask] = [no, mask].map(|val| self.with_lane_bytes(val, bytes));
        self.map_registers(yes.ty, &[yes, no, mask], |this, operands| {
            let (yes, no, mask) = (operands[0], operands[1], operands[2]);
            let is_less = |a, b| {
                this.made_by(mask, Folt, bytes).is_some_and(|found| found[..] == [a, b])
                    || this.made_by(mask, Fogt, bytes).is_some_and(|found| found[..] == [b, a])
            };
            match (is_float && is_less(yes, no), is_float && is_less(no, yes)) {
                (true, _) => this.emit_simd(Extra::PseudoMin, bytes, &[no, yes], Pieces::V128),
                (_, true) => this.emit_simd(Extra::PseudoMax, bytes, &[no, yes], Pieces::V128),
                _ => this.emit_simd(Bitselect, bytes, operands, Pieces::V128),
            }
        })
    }

    /// Float arithmetic, unless it has an expansion that works on vectors.
    pub(in crate::lower) fn packed_float_operation(
        &mut self,
        opcode: Opcode,
        args: &[Val],
    ) -> Option<Val> {
        let is_expanded = matches!(opcode, Copysign | FminNum | FmaxNum);
        self.native(opcode, args)
            .or_else(|| (!is_expanded).then(|| self.lane_by_lane(opcode, args)))
    }
}
