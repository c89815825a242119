//! Sends each source instruction to its expansion. The match names every opcode, so a new one does not compile
//! until it has an expansion.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::Opcode::*;
use mirl_ir::internal::Inst;
use mirl_ir::{Type, TypeKind, Value};

use super::Scan;
use crate::emit::Values;
use crate::emit::access::Access;
use crate::expand::aggregate::members::{extract_member, insert_member, make_aggregate};
use crate::expand::arithmetic::{freeze, hide_from_folding, scalar_operation};
use crate::expand::call::variadic::next_variadic;
use crate::expand::memory::atomic::{
    atomic_exchange, atomic_notify, atomic_update, atomic_wait, fence,
};
use crate::expand::memory::bulk::copy_or_fill;
use crate::expand::memory::stack::{memory_pages, set_stack_top, stack_alloc, stack_top};
use crate::expand::memory::{load, load_word, store};
use crate::expand::vector::{extract_lane, insert_lane, vector_operation};
use crate::ops::Ops;
use crate::val::{Upper, Val, is_machine_word};

impl Scan<'_, '_> {
    /// Plain loads, stores and address arithmetic are most of all unoptimised code. Done in the block's own loop,
    /// they spare it a call with a large frame: 8% of the legaliser's instructions on Lua.
    #[inline(always)]
    pub(super) fn instruction(&mut self, value: Value) {
        let inst = self.source.inst(value);
        if inst.opcode == Store {
            return self.store(inst);
        }
        let ty = self.ops.lowered_type(self.source.ty(value));
        let result = if inst.opcode == Load && is_machine_word(ty) && !inst.is_atomic() {
            self.unary(inst, |ops, address| load_word(ops, access_of(ops, inst, address, ty), ty))
        } else if inst.opcode == PtrAdd && !ty.is_vector() {
            self.binary(inst, |ops, address, offset| ops.pointer_add(address, offset, inst.flags))
        } else {
            return self.expand(value, inst, ty);
        };
        self.values.set(value, result);
    }

    #[inline(always)]
    fn store(&mut self, inst: &Inst) {
        self.binary(inst, |ops, address, val| {
            store(ops, access_of(ops, inst, address, val.ty), val)
        });
    }

    #[inline(never)]
    fn expand(&mut self, value: Value, inst: &Inst, ty: Type) {
        let opcode = inst.opcode;
        let result = match opcode {
            Load => {
                self.unary(inst, |ops, address| load(ops, access_of(ops, inst, address, ty), ty))
            }
            Store => return self.store(inst),
            MemCopy | MemMove | MemFill => {
                return self.ternary(inst, |ops, to, from, length| {
                    copy_or_fill(ops, inst, to, from, length)
                });
            }
            Call | CallIndirect => return self.call(value),

            Select if ty.is_reference() => self.ternary(inst, |ops, condition, yes, no| {
                ops.select_reference(ty, condition, yes, no)
            }),
            Add | Sub | Mul | Udiv | Sdiv | Urem | Srem | SremWrapping | And | Or | Xor | Shl
            | Lshr | Ashr | Rotl | Rotr | Fshl | Fshr | Clz | Ctz | Popcnt | Bswap | Bitrev
            | Abs | Umin | Umax | Smin | Smax | UaddSat | SaddSat | UsubSat | SsubSat | Uavg
            | SmulFixed | UaddHalves | SaddHalves | DotHalves | Bitselect | UaddOverflow
            | SaddOverflow | UsubOverflow | SsubOverflow | UmulOverflow | SmulOverflow | Eq
            | Ne | Ult | Ule | Ugt | Uge | Slt | Sle | Sgt | Sge | PtrAdd | Select | Fadd
            | Fsub | Fmul | Fdiv | Fma | Fneg | Fabs | Copysign | Sqrt | Ceil | Floor | Ftrunc
            | Nearest | Fmin | Fmax | FminNum | FmaxNum | Frem | Round | Sin | Cos | Tan | Asin
            | Acos | Atan | Sinh | Cosh | Tanh | Exp | Exp2 | Exp10 | Log | Log2 | Log10
            | Atan2 | Pow | Powi | Ldexp | FrexpFraction | FrexpExponent | Foeq | Fone | Folt
            | Fole | Fogt | Foge | Ford | Fueq | Fune | Fult | Fule | Fugt | Fuge | Funo
            | Trunc | TruncSsat | TruncUsat | Zext | Sext | Fptrunc | Fpext | Fptoui | Fptosi
            | FptouiSat | FptosiSat | Uitofp | Sitofp | Bitcast | PtrToInt | IntToPtr | Shuffle
            | Swizzle | ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceUmin
            | ReduceUmax | ReduceSmin | ReduceSmax => self.arithmetic(value, inst, ty),

            Splat => self.unary(inst, |ops, lane| ops.splat(ty, lane)),
            Make => {
                let members = self.operands(self.source.operands(value));
                if has_lanes(ty) {
                    self.ops.vector(ty, &members)
                } else {
                    make_aggregate(self.ops, ty, &members)
                }
            }
            Extract if has_lanes(self.source.ty(inst.operand(0))) => {
                self.binary(inst, extract_lane)
            }
            Extract => self.binary(inst, extract_member),
            Insert if has_lanes(ty) => self.ternary(inst, insert_lane),
            Insert => self.ternary(inst, insert_member),

            AtomicSwap | AtomicAdd | AtomicSub | AtomicAnd | AtomicOr | AtomicXor | AtomicUmin
            | AtomicUmax | AtomicSmin | AtomicSmax | AtomicFadd | AtomicFsub | AtomicFminNum
            | AtomicFmaxNum | AtomicNand => self
                .binary(inst, |ops, address, operand| atomic_update(ops, opcode, address, operand)),
            AtomicCas => self.ternary(inst, atomic_exchange),
            AtomicWait => self.ternary(inst, atomic_wait),
            AtomicNotify => self.binary(inst, atomic_notify),
            Fence => return fence(self.ops),

            MemorySize => memory_pages(self.ops, ty, None),
            MemoryGrow => self.unary(inst, |ops, more| memory_pages(ops, ty, Some(more))),
            StackAlloc => self.unary(inst, |ops, size| stack_alloc(ops, size, inst.align())),
            StackSave => stack_top(self.ops),
            StackRestore => return self.unary(inst, set_stack_top),
            VaStart => Val::whole(ty, self.frame.first_variadic()),
            VaArg => self.unary(inst, |ops, list| next_variadic(ops, list, ty)),
            GlobalGet => {
                self.ops.assemble(ty, Upper::BOTH, &mut |ops, machine| ops.out.emit(*inst, machine))
            }
            GlobalSet => {
                let (val, mut value) = (self.operand(inst.operand(0)), Values::new());
                self.ops.flatten(val, false, &mut value);
                self.ops.out.emit(Inst::new(opcode, &value).with_symbol(inst.symbol()), Type::VOID);
                return;
            }

            RefIsNull | RefEq | RefTest | RefCast | RefConvert | RefI31 | I31GetS | I31GetU
            | StructNew | StructGet | StructSet | ArrayNew | ArrayNewFixed | ArrayNewSegment
            | ArrayLen | ArrayGet | ArraySet | ArrayFill | ArrayCopy | ArrayInit | TableGet
            | TableSet | TableSize | TableGrow | TableFill | TableCopy | TableInit
            | SegmentDrop | MemoryLoad | MemoryStore | MemoryAtomic | MemorySizeOf
            | MemoryGrowBy | MemoryFill | MemoryCopy | MemoryInit | Relaxed => {
                self.declared(value, inst, ty)
            }
            // These keep a root and its address apart until the roots are saved.
            RootToPtr | PtrToRoot => {
                self.ops.roots.meet();
                self.unary(inst, |ops, val| {
                    Val::whole(ty, ops.out.plain(opcode, &[val.value()], ty))
                })
            }

            TrapIf => return self.unary(inst, Ops::trap_if),
            Freeze => self.unary(inst, freeze),
            Opaque | Declassify => self.unary(inst, |ops, val| hide_from_folding(ops, opcode, val)),
            IsConstant | ObjectSizeMax | ObjectSizeMin => {
                self.ops.int(ty, opcode.default_answer().expect("a query has an answer") as i64)
            }
            // Nothing after the legaliser shares slots, or reorders, merges or forwards accesses to memory.
            LifetimeStart | LifetimeEnd | Barrier => return,

            Const | Any | Address | SlotAddress | Param | Result | Br | BrIf | Switch | Ret
            | Trap | Unreachable | FrameBase | LoadPart | StorePart | SextPart | Vector
            | ByteShuffle | IsZero | MachineSelect | ThreadBase | MemoryBase | TableBase
            | CallLibcall | BrTable | Payload | Exception | Invoke | InvokeIndirect | Throw
            | ThrowRef | Entity | StackMove | StructNewDefault | ArrayNewDefault | Add128
            | Sub128 | MulWideS | MulWideU => {
                unreachable!("`{opcode}` stands inside no verified block")
            }
        };
        self.values.set(value, result);
    }

    #[inline]
    fn arithmetic(&mut self, value: Value, inst: &Inst, ty: Type) -> Val {
        let (operands, mut args) = (self.source.operands(value), [Val::default(); 3]);
        for (arg, &operand) in args.iter_mut().zip(operands) {
            *arg = self.operand(operand);
        }
        let args = &args[..operands.len()];
        if ty.is_vector() || args[0].ty.is_vector() {
            vector_operation(self.ops, inst, ty, args)
        } else {
            scalar_operation(self.ops, inst.opcode, inst.flags, ty, args)
        }
    }
}

/// Each of these lowers the operands of `inst` in order, and hands them to `expand`.
impl<'m> Scan<'_, 'm> {
    #[inline(always)]
    fn unary<R>(&mut self, inst: &Inst, expand: impl FnOnce(&mut Ops<'m>, Val) -> R) -> R {
        let a = self.operand(inst.operand(0));
        expand(self.ops, a)
    }

    #[inline(always)]
    fn binary<R>(&mut self, inst: &Inst, expand: impl FnOnce(&mut Ops<'m>, Val, Val) -> R) -> R {
        let (a, b) = (self.operand(inst.operand(0)), self.operand(inst.operand(1)));
        expand(self.ops, a, b)
    }

    #[inline]
    fn ternary<R>(
        &mut self,
        inst: &Inst,
        expand: impl FnOnce(&mut Ops<'m>, Val, Val, Val) -> R,
    ) -> R {
        let [a, b, c] = [0, 1, 2].map(|index| self.operand(inst.operand(index)));
        expand(self.ops, a, b, c)
    }
}

/// The place that the load or store `inst` accesses as a `ty`.
#[inline]
fn access_of(ops: &Ops<'_>, inst: &Inst, address: Val, ty: Type) -> Access {
    let align = inst.align().unwrap_or_else(|| ops.cx.abi.layouts().of(ty).align);
    Access::new(address.value(), align).with_flags(inst.flags)
}

/// Whether the members of `whole` are the lanes of a vector, and not those of an aggregate.
fn has_lanes(whole: Type) -> bool {
    match whole.kind() {
        TypeKind::Vector { .. } => true,
        TypeKind::Aggregate => false,
        TypeKind::Void
        | TypeKind::Int(_)
        | TypeKind::Float(_)
        | TypeKind::Ptr
        | TypeKind::Root
        | TypeKind::Reference { .. } => {
            unreachable!("a verified whole has members")
        }
    }
}
