//! Instruction selection: the wasm instruction for each opcode.
//!
//! Invariant: one match names every opcode, so a new one does not compile until it has a place here.

use mirl_ir::{Opcode, Value};

use super::{Encoder, numeric};
use crate::encoded::{LinkerSymbol, Referent};
use crate::stackify::Step;
use crate::types::machine_type;

/// The pattern of the opcodes that the legaliser replaces.
#[rustfmt::skip]
macro_rules! not_legal {
    () => {
        Fshl | Fshr | Bswap | Bitrev | Abs | Umin | Umax | Smin | Smax | UaddSat | SaddSat | UsubSat | SsubSat
        | Uavg | SmulFixed | UaddHalves | SaddHalves | DotHalves | Bitselect
        | UaddOverflow | SaddOverflow | UsubOverflow | SsubOverflow | UmulOverflow | SmulOverflow
        | Fma | FminNum | FmaxNum | Frem | Round | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh
        | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Atan2 | Pow | Powi | Ldexp | FrexpFraction | FrexpExponent
        | Fone | Ford | Fueq | Fult | Fule | Fugt | Fuge | Funo
        | TruncSsat | TruncUsat | PtrToInt | IntToPtr | PtrAdd | Select
        | Make | Extract | Insert | Splat | Shuffle | Swizzle
        | ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceUmin | ReduceUmax | ReduceSmin | ReduceSmax
        | MemCopy | AtomicUmin | AtomicUmax | AtomicSmin | AtomicSmax
        | AtomicFadd | AtomicFsub | AtomicFminNum | AtomicFmaxNum | AtomicNand
        | LifetimeStart | LifetimeEnd | StackAlloc | VaStart | VaArg
        | Freeze | IsConstant | ObjectSizeMax | ObjectSizeMin | Barrier | Switch
        | SremWrapping | MemoryLoad | MemoryStore | RootToPtr | PtrToRoot
    };
}

impl Encoder<'_> {
    /// Writes a literal, or an instruction whose operands are on the stack. It may take in `following` steps.
    #[inline(always)]
    pub(super) fn select(&mut self, value: Value, following: &mut &[Step]) {
        use Opcode::*;
        const STACK_POINTER: Referent = Referent::Linker(LinkerSymbol::StackPointer);

        let body = &self.plan.legal.body;
        let (inst, ty) = (body.inst(value), body.ty(value));
        match inst.opcode {
            Const => self.constant(value),
            Any => self.number(ty, 0),
            Address if ty.is_reference() => self.function_reference(inst.symbol()),
            Address => self.address(inst),
            SlotAddress => {
                let slot = self.plan.frame.offset(inst.slot());
                self.above_frame_base(slot.wrapping_add_signed(inst.offset()));
            }
            FrameBase => self.above_frame_base(0),

            Add | Sub | Mul | Udiv | Sdiv | Urem | Srem | And | Or | Xor | Shl | Lshr | Ashr
            | Rotl | Rotr | Clz | Ctz | Popcnt | IsZero | Eq | Ne | Ult | Ule | Ugt | Uge | Slt
            | Sle | Sgt | Sge | Fadd | Fsub | Fmul | Fdiv | Fneg | Fabs | Copysign | Sqrt
            | Ceil | Floor | Ftrunc | Nearest | Fmin | Fmax | Foeq | Fune | Folt | Fole | Fogt
            | Foge => self.operation(inst.opcode, value),
            Trunc | Zext | Sext | Fptrunc | Fpext | Bitcast | Fptoui | Fptosi | FptouiSat
            | FptosiSat | Uitofp | Sitofp => {
                numeric::conversion(&mut self.sink(), inst.opcode, body.ty(inst.operand(0)), ty);
            }
            SextPart => numeric::extend_part(&mut self.sink(), machine_type(ty), inst.part_bytes()),
            MachineSelect if ty.is_reference() => self.typed_select(ty),
            MachineSelect => _ = self.sink().select(),
            Vector => self.simd(value, following),
            ByteShuffle => self.shuffle(value),
            Opaque | Declassify => {}

            Load | LoadPart if self.has_vectors && self.vector_load(value, following) => {}
            Load | LoadPart => self.load(value, following),
            Store | StorePart => self.store(value),
            AtomicSwap | AtomicAdd | AtomicSub | AtomicAnd | AtomicOr | AtomicXor | AtomicCas
            | AtomicWait | AtomicNotify | MemoryAtomic => self.atomic(value),
            Fence => _ = self.sink().atomic_fence(wasm_encoder::Ordering::SeqCst),
            MemMove => _ = self.sink().memory_copy(0, 0),
            MemFill => _ = self.sink().memory_fill(0),
            MemorySize => _ = self.sink().memory_size(0),
            MemoryGrow => _ = self.sink().memory_grow(0),
            GlobalGet => self.get_global(Referent::Symbol(inst.symbol())),
            GlobalSet => self.set_global(Referent::Symbol(inst.symbol())),
            StackSave => self.get_global(STACK_POINTER),
            StackRestore | StackMove => self.set_global(STACK_POINTER),
            ThreadBase => self.get_global(Referent::Linker(LinkerSymbol::TlsBase)),
            MemoryBase => self.get_global(Referent::Linker(LinkerSymbol::MemoryBase)),
            TableBase => self.get_global(Referent::Linker(LinkerSymbol::TableBase)),

            Add128 => _ = self.sink().i64_add128(),
            Sub128 => _ = self.sink().i64_sub128(),
            MulWideS => _ = self.sink().i64_mul_wide_s(),
            MulWideU => _ = self.sink().i64_mul_wide_u(),
            Relaxed => self.relaxed(inst),
            RefIsNull => _ = self.sink().ref_is_null(),
            RefEq => _ = self.sink().ref_eq(),
            RefI31 => _ = self.sink().ref_i31(),
            I31GetS => _ = self.sink().i31_get_s(),
            I31GetU => _ = self.sink().i31_get_u(),
            ArrayLen => _ = self.sink().array_len(),
            RefTest | RefCast | RefConvert => self.conversion_of_reference(value),
            StructNew | StructNewDefault | StructGet | StructSet | ArrayNew | ArrayNewDefault
            | ArrayNewFixed | ArrayNewSegment | ArrayGet | ArraySet | ArrayFill | ArrayCopy
            | ArrayInit => self.on_object(value, following),
            TableGet | TableSet | TableSize | TableGrow | TableFill | TableCopy | TableInit
            | SegmentDrop | MemorySizeOf | MemoryGrowBy | MemoryFill | MemoryCopy | MemoryInit => {
                self.on_entity(value)
            }
            Call | CallIndirect | CallLibcall | Invoke | InvokeIndirect => self.call(value),
            Throw | ThrowRef => self.throw(value),
            TrapIf => self.trap_if(),

            Param | Result | Payload | Exception => {
                unreachable!("`{}` is read from a local or the stack", inst.opcode)
            }
            Entity => unreachable!("an entity is an immediate of its user"),
            Br | BrIf | BrTable | Ret | Trap | Unreachable => {
                unreachable!("`control` chooses the form of `{}`", inst.opcode)
            }
            not_legal!() => unreachable!("the legaliser leaves no `{}`", inst.opcode),
        }
    }
}

#[cfg(test)]
mod tests {
    use mirl_ir::Opcode::{self, *};
    use mirl_ir::Stage;

    #[test]
    fn exactly_the_opcodes_of_legal_ir_are_selected() {
        for opcode in Opcode::all() {
            assert_eq!(matches!(opcode, not_legal!()), opcode.stage() == Stage::Source, "{opcode}");
        }
    }
}
