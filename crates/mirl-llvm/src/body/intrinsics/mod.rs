//! Calls of intrinsics. Each becomes opcodes without a branch, and none becomes a symbol.

mod numeric;
mod simd;
mod table;

use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Opcode, Type, Value};
use smallvec::{SmallVec, smallvec};

pub(crate) use self::table::{Intrinsic, TlsGlobal};
use super::Translator;
use super::locals::Held;
use crate::error::{Error, Result};
use crate::types::Ty;

type Values = SmallVec<[Value; 4]>;

impl Translator<'_> {
    /// Translates a call whose arguments are on the stack. `aligns` are those stated for the first two.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        result: Ty,
        aligns: [Option<u32>; 2],
    ) -> Result<Held> {
        let args = Values::from_slice(&self.stack);
        self.stack.clear();
        let types: SmallVec<[Type; 2]> = self.leaves(result)?.iter().map(|leaf| leaf.ty).collect();
        let results = match types[..] {
            [] => self.effect_intrinsic(intrinsic, &args, aligns).map(|()| Values::new()),
            [ty] => self.value_intrinsic(intrinsic, &args, ty).map(|value| smallvec![value]),
            [first, second] => self
                .pair_intrinsic(intrinsic, &args, first, second)
                .map(|pair| Values::from_slice(&pair)),
            _ => None,
        };
        match results {
            Some(results) if results.iter().map(|&value| self.body.ty(value)).eq(types) => {
                Ok(self.locals.hold(&results))
            }
            _ => Err(Error::unsupported(
                self.start,
                "a call of this intrinsic with these types or constants",
            )),
        }
    }

    fn effect_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        aligns: [Option<u32>; 2],
    ) -> Option<()> {
        match (intrinsic, args) {
            (Intrinsic::Direct(opcode), _) => _ = self.direct(opcode, args, Type::VOID)?,
            (Intrinsic::Abort, _) => self.trap(),
            (Intrinsic::Lifetime(opcode), &[.., address]) => {
                let inst = self.body.inst(address);
                if inst.opcode == Opcode::SlotAddress && inst.offset() == 0 {
                    self.effect(opcode, &[address]);
                }
            }
            (Intrinsic::Bulk(opcode), &[to, source, length, volatile]) => {
                let [first, second] = aligns.map(|align| align.unwrap_or(1));
                let align = if opcode == Opcode::MemFill { first } else { first.min(second) };
                let is_volatile = self.body.as_constant(volatile)? != 0;
                let flags = if is_volatile { Flags::VOLATILE } else { Flags::empty() };
                let inst = Inst::new(opcode, &[to, source, length]);
                self.emit(inst.with_align(align).with_flags(flags), Type::VOID);
            }
            (Intrinsic::VariadicStart, &[list]) => {
                let first = self.operation(Opcode::VaStart, &[], Type::PTR);
                self.effect(Opcode::Store, &[list, first]);
            }
            (Intrinsic::VariadicCopy, &[to, from]) => {
                let next = self.operation(Opcode::Load, &[from], Type::PTR);
                self.effect(Opcode::Store, &[to, next]);
            }
            _ => return None,
        }
        Some(())
    }

    fn value_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Type) -> Option<Value> {
        Some(match (intrinsic, args) {
            (Intrinsic::Identity, &[value, ..]) => value,
            (Intrinsic::Constant(number), _) => self.uniform(ty, number.into()),
            (Intrinsic::Direct(opcode), _) => self.direct(opcode, args, ty)?,
            (Intrinsic::OnMemory(opcode), &[memory, ref rest @ ..])
                if self.body.as_constant(memory)? == 0 =>
            {
                self.direct(opcode, rest, ty)?
            }
            (Intrinsic::Simd(simd), _) => self.simd_intrinsic(simd, args, ty)?,
            (Intrinsic::TrailingZeroLanes, &[lanes, _]) => self.trailing_zero_lanes(lanes, ty)?,
            (Intrinsic::PartialReduce(sum), &[start, lanes]) => {
                self.partial_reduction(sum, start, lanes)?
            }
            (Intrinsic::IsConstant, _) => self.is_constant(args),
            (Intrinsic::ObjectSize, &[address, lower_bound, null_is_unknown, ..]) => {
                let is_empty =
                    [address, null_is_unknown].map(|it| self.body.as_constant(it)) == [Some(0); 2];
                let size = match self.body.as_constant(lower_bound)? {
                    _ if is_empty => self.uniform(Type::I64, 0),
                    0 => self.operation(Opcode::ObjectSizeMax, &[address], Type::I64),
                    _ => self.operation(Opcode::ObjectSizeMin, &[address], Type::I64),
                };
                self.resize(size, ty, Opcode::Sext)
            }
            (Intrinsic::FromHalfBits, &[bits]) => {
                let half = self.convert(Opcode::Bitcast, bits, Type::F16);
                self.convert(Opcode::Fpext, half, ty)
            }
            (Intrinsic::ToHalfBits, &[number]) => {
                let half = self.convert(Opcode::Fptrunc, number, Type::F16);
                self.convert(Opcode::Bitcast, half, ty)
            }
            (Intrinsic::TlsGlobal(global), []) => {
                let symbol = self.index.module.find(global.name())?;
                self.emit(Inst::new(Opcode::GlobalGet, &[]).with_symbol(symbol), ty)
            }
            (Intrinsic::FrameAddress, &[depth]) => match self.body.as_constant(depth)? {
                0 => self.operation(Opcode::StackSave, &[], ty),
                _ => self.uniform(ty, 0),
            },
            (Intrinsic::PointerMask, &[address, mask]) => {
                let bits = self.convert(Opcode::PtrToInt, address, self.body.ty(mask));
                let masked = self.binary(Opcode::And, bits, mask);
                self.convert(Opcode::IntToPtr, masked, ty)
            }
            _ => self.numeric_intrinsic(intrinsic, args, ty)?,
        })
    }

    /// A question about a scalar is left open, for the optimiser. It folds nothing else.
    fn is_constant(&mut self, leaves: &[Value]) -> Value {
        let is_literal = leaves.iter().all(|&leaf| self.body.opcode(leaf) == Opcode::Const);
        let bits = match *leaves {
            [leaf] if !is_literal => match self.body.ty(leaf) {
                Type::PTR => Some(self.convert(Opcode::PtrToInt, leaf, Type::I64)),
                Type::F32 => Some(self.convert(Opcode::Bitcast, leaf, Type::I32)),
                Type::F64 => Some(self.convert(Opcode::Bitcast, leaf, Type::I64)),
                ty => ty.is_int().then_some(leaf),
            },
            _ => None,
        };
        let Some(bits) = bits else { return self.uniform(Type::I1, is_literal.into()) };
        let bits = self.resize(bits, Type::I64, Opcode::Zext);
        self.operation(Opcode::IsConstant, &[bits], Type::I1)
    }

    fn pair_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        first: Type,
        second: Type,
    ) -> Option<[Value; 2]> {
        match (intrinsic, args) {
            (Intrinsic::Pair(one, other), _) => {
                Some([self.direct(one, args, first)?, self.direct(other, args, second)?])
            }
            (Intrinsic::SplitFraction, &[number]) => Some(self.split_fraction(number)),
            _ => None,
        }
    }

    fn direct(&mut self, opcode: Opcode, args: &[Value], ty: Type) -> Option<Value> {
        let operands = args.get(..opcode.arity()?.into())?;
        Some(self.emit(Inst::new(opcode, operands), ty))
    }
}
