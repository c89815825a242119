//! Calls of intrinsics. Each becomes opcodes without a branch, and none becomes a symbol.

mod numeric;
mod simd;
mod table;

use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Opcode, Type, Value};
use smallvec::{SmallVec, smallvec};

pub(crate) use self::table::Intrinsic;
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
            (Intrinsic::IsConstant, _) => {
                let is_constant = args.iter().all(|&leaf| self.body.opcode(leaf) == Opcode::Const);
                self.uniform(ty, is_constant.into())
            }
            // The size is unknown: nothing if a lower bound is asked for, else everything.
            (Intrinsic::ObjectSize, &[_, lower_bound, ..]) => {
                match self.body.as_constant(lower_bound)? {
                    0 => self.ones(ty, ty.lane_bits()),
                    _ => self.uniform(ty, 0),
                }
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
