//! Calls of intrinsics. Each becomes opcodes without a branch, and none becomes a symbol.

mod numeric;
mod simd;
mod table;

use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Opcode, Type, Value};
use smallvec::{SmallVec, smallvec};

pub(crate) use self::table::{Intrinsic, TlsGlobal};
use super::Emitter;
use crate::error::Result;
use crate::types::Ty;

type Values = SmallVec<[Value; 4]>;

/// Replaces the arguments of a call on the stack with its result. `aligns` are those stated for the first two.
pub(super) fn expand(
    code: &mut Emitter<'_>,
    intrinsic: Intrinsic,
    result: Ty,
    aligns: [Option<u32>; 2],
) -> Result<()> {
    let args = Values::from_slice(&code.stack);
    code.stack.clear();
    if intrinsic == Intrinsic::Hint {
        return code.push_any(result);
    }
    let types: SmallVec<[Type; 2]> = code.leaves(result)?.iter().map(|leaf| leaf.ty).collect();
    let mut expander = Expander { code };
    let results = match types[..] {
        [] => expander.effect_intrinsic(intrinsic, &args, aligns).map(|()| Values::new()),
        [ty] => expander.value_intrinsic(intrinsic, &args, ty).map(|value| smallvec![value]),
        [first, second] => expander
            .pair_intrinsic(intrinsic, &args, first, second)
            .map(|pair| Values::from_slice(&pair)),
        _ => None,
    };
    match results {
        Some(results) if results.iter().map(|&value| code.body.ty(value)).eq(types) => {
            code.stack.extend(results);
            Ok(())
        }
        _ => Err(code.unsupported("a call of this intrinsic with these types or constants")),
    }
}

/// Makes the instructions for one call. Its methods give `None` for arguments that the intrinsic does not take.
struct Expander<'e, 'm> {
    code: &'e mut Emitter<'m>,
}

impl Expander<'_, '_> {
    fn effect_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        aligns: [Option<u32>; 2],
    ) -> Option<()> {
        match (intrinsic, args) {
            (Intrinsic::Direct(opcode), _) => _ = self.direct(opcode, args, Type::VOID)?,
            (Intrinsic::OnTables(opcode, count), _) => {
                _ = self.on_tables(opcode, count, args, Type::VOID)?
            }
            (Intrinsic::Abort, _) => self.code.trap(),
            (Intrinsic::Lifetime(opcode), &[.., address]) => {
                let inst = self.code.body.inst(address);
                if inst.opcode == Opcode::SlotAddress && inst.offset() == 0 {
                    self.code.effect(opcode, &[address]);
                }
            }
            (Intrinsic::Bulk(opcode), &[to, source, length, volatile]) => {
                let [first, second] = aligns.map(|align| align.unwrap_or(1));
                let align = if opcode == Opcode::MemFill { first } else { first.min(second) };
                let is_volatile = self.code.body.as_constant(volatile)? != 0;
                let flags = if is_volatile { Flags::VOLATILE } else { Flags::empty() };
                let inst = Inst::new(opcode, &[to, source, length]);
                self.code.emit(inst.with_align(align).with_flags(flags), Type::VOID);
            }
            (Intrinsic::VariadicStart, &[list]) => {
                let first = self.code.operation(Opcode::VaStart, &[], Type::PTR);
                self.code.effect(Opcode::Store, &[list, first]);
            }
            (Intrinsic::VariadicCopy, &[to, from]) => {
                let next = self.code.operation(Opcode::Load, &[from], Type::PTR);
                self.code.effect(Opcode::Store, &[to, next]);
            }
            _ => return None,
        }
        Some(())
    }

    fn value_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Type) -> Option<Value> {
        Some(match (intrinsic, args) {
            (Intrinsic::Identity, &[value, ..]) => value,
            (Intrinsic::Constant(number), _) => self.code.uniform(ty, number.into()),
            (Intrinsic::Direct(opcode), _) => self.direct(opcode, args, ty)?,
            (Intrinsic::OnMemory(opcode), &[memory, ref rest @ ..])
                if self.code.body.as_constant(memory)? == 0 =>
            {
                self.direct(opcode, rest, ty)?
            }
            (Intrinsic::OnTables(opcode, count), _) => self.on_tables(opcode, count, args, ty)?,
            (Intrinsic::Null, []) if ty.is_reference() => self.code.body.constant(ty, 0),
            (Intrinsic::IsNull, &[reference]) => {
                let is_null = self.code.operation(Opcode::RefIsNull, &[reference], Type::I1);
                self.code.operation(Opcode::Zext, &[is_null], ty)
            }
            (Intrinsic::Simd(simd), _) => self.simd_intrinsic(simd, args, ty)?,
            (Intrinsic::TrailingZeroLanes, &[lanes, _]) => self.trailing_zero_lanes(lanes, ty)?,
            (Intrinsic::PartialReduce(sum), &[start, lanes]) => {
                self.partial_reduction(sum, start, lanes)?
            }
            (Intrinsic::IsConstant, _) => self.is_constant(args),
            (Intrinsic::ObjectSize, &[address, lower_bound, null_is_unknown, ..]) => {
                let is_empty = [address, null_is_unknown].map(|it| self.code.body.as_constant(it))
                    == [Some(0); 2];
                let size = match self.code.body.as_constant(lower_bound)? {
                    _ if is_empty => self.code.uniform(Type::I64, 0),
                    0 => self.code.operation(Opcode::ObjectSizeMax, &[address], Type::I64),
                    _ => self.code.operation(Opcode::ObjectSizeMin, &[address], Type::I64),
                };
                self.code.resize(size, ty, Opcode::Sext)
            }
            (Intrinsic::FromHalfBits, &[bits]) => {
                let half = self.code.convert(Opcode::Bitcast, bits, Type::F16);
                self.code.convert(Opcode::Fpext, half, ty)
            }
            (Intrinsic::ToHalfBits, &[number]) => {
                let half = self.code.convert(Opcode::Fptrunc, number, Type::F16);
                self.code.convert(Opcode::Bitcast, half, ty)
            }
            (Intrinsic::TlsGlobal(global), []) => {
                let symbol = self.code.index.module.find(global.name())?;
                self.code.emit(Inst::new(Opcode::GlobalGet, &[]).with_symbol(symbol), ty)
            }
            (Intrinsic::FrameAddress, &[depth]) => match self.code.body.as_constant(depth)? {
                0 => self.code.operation(Opcode::StackSave, &[], ty),
                _ => self.code.uniform(ty, 0),
            },
            (Intrinsic::PointerMask, &[address, mask]) => {
                let bits = self.code.convert(Opcode::PtrToInt, address, self.code.body.ty(mask));
                let masked = self.code.binary(Opcode::And, bits, mask);
                self.code.convert(Opcode::IntToPtr, masked, ty)
            }
            _ => self.numeric_intrinsic(intrinsic, args, ty)?,
        })
    }

    /// A question about a scalar is left open, for the optimiser. It folds nothing else.
    fn is_constant(&mut self, leaves: &[Value]) -> Value {
        let is_literal = leaves.iter().all(|&leaf| self.code.body.opcode(leaf) == Opcode::Const);
        let bits = match *leaves {
            [leaf] if !is_literal => match self.code.body.ty(leaf) {
                Type::PTR => Some(self.code.convert(Opcode::PtrToInt, leaf, Type::I64)),
                Type::F32 => Some(self.code.convert(Opcode::Bitcast, leaf, Type::I32)),
                Type::F64 => Some(self.code.convert(Opcode::Bitcast, leaf, Type::I64)),
                ty => ty.is_int().then_some(leaf),
            },
            _ => None,
        };
        let Some(bits) = bits else { return self.code.uniform(Type::I1, is_literal.into()) };
        let bits = self.code.resize(bits, Type::I64, Opcode::Zext);
        self.code.operation(Opcode::IsConstant, &[bits], Type::I1)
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

    fn on_tables(&mut self, opcode: Opcode, count: u8, args: &[Value], ty: Type) -> Option<Value> {
        let (module, body) = (&self.code.index.module, &mut self.code.body);
        let mut operands =
            Values::from_slice(Some(args).filter(|_| args.len() == opcode.operand_names().len())?);
        for operand in &mut operands[..count.into()] {
            let table =
                (body.opcode(*operand) == Opcode::Address).then(|| body.inst(*operand).symbol())?;
            *operand = module.table(table).map(|_| body.entity(table, 0))?;
        }
        let inst = body.instruction(opcode, &operands);
        Some(self.code.emit(inst, ty))
    }

    fn direct(&mut self, opcode: Opcode, args: &[Value], ty: Type) -> Option<Value> {
        let operands = args.get(..opcode.arity()?.into())?;
        Some(self.code.emit(Inst::new(opcode, operands), ty))
    }
}
