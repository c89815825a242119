//! Which operations take a time that depends on their operands.
//!
//! Every opcode is named, so that a new one does not compile until someone has thought about its time.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::Opcode::{self, *};

use crate::report::Cause;

/// Why an operation must see no secret in any operand, if it must not.
pub(crate) fn variable_time(opcode: Opcode) -> Option<Cause> {
    match opcode {
        Udiv | Sdiv | Urem | Srem | SremWrapping => Some(Cause::Division),
        // An engine looks at a reference before it tests, casts or converts it.
        TrapIf | RefTest | RefCast | RefConvert => Some(Cause::Branch),
        MemoryGrow | MemoryGrowBy | StackAlloc | StackRestore | StackMove => Some(Cause::Length),
        Fadd | Fsub | Fmul | Fdiv | Fma | Fneg | Fabs | Copysign | Sqrt | Ceil | Floor | Ftrunc
        | Nearest | Fmin | Fmax | FminNum | FmaxNum | Frem | Round | Sin | Cos | Tan | Asin
        | Acos | Atan | Sinh | Cosh | Tanh | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Atan2
        | Pow | Powi | Ldexp | FrexpFraction | FrexpExponent | Foeq | Fone | Folt | Fole | Fogt
        | Foge | Ford | Fueq | Fune | Fult | Fule | Fugt | Fuge | Funo | Fptrunc | Fpext
        | Fptoui | Fptosi | FptouiSat | FptosiSat | Uitofp | Sitofp => Some(Cause::Float),
        // Only some of their operands show, and the walk checks those: addresses, lengths, conditions and callees.
        Load | Store | MemCopy | MemMove | MemFill | GlobalGet | GlobalSet | AtomicSwap
        | AtomicAdd | AtomicSub | AtomicAnd | AtomicOr | AtomicXor | AtomicUmin | AtomicUmax
        | AtomicSmin | AtomicSmax | AtomicFadd | AtomicFsub | AtomicFminNum | AtomicFmaxNum
        | AtomicNand | AtomicCas | AtomicWait | AtomicNotify | VaArg | LoadPart | StorePart
        | Call | CallIndirect | Br | BrIf | Switch | Ret | Trap | Unreachable | CallLibcall
        | BrTable | Invoke | InvokeIndirect | Throw | ThrowRef | I31GetS | I31GetU | StructNew
        | StructGet | StructSet | ArrayNew | ArrayNewDefault | ArrayNewFixed | ArrayNewSegment
        | ArrayLen | ArrayGet | ArraySet | ArrayFill | ArrayCopy | ArrayInit | TableGet
        | TableSet | TableGrow | TableFill | TableCopy | TableInit | MemoryLoad | MemoryStore
        | MemoryAtomic | MemoryFill | MemoryCopy | MemoryInit | Relaxed => None,
        // Their expansions neither branch nor divide.
        Const | Any | Address | SlotAddress | FrameBase | Param | Result | Payload | Exception
        | Add | Sub | Mul | And | Or | Xor | Shl | Lshr | Ashr | Rotl | Rotr | Fshl | Fshr
        | Clz | Ctz | Popcnt | Bswap | Bitrev | Abs | Umin | Umax | Smin | Smax | UaddSat
        | SaddSat | UsubSat | SsubSat | Uavg | SmulFixed | UaddHalves | SaddHalves | DotHalves
        | Bitselect | UaddOverflow | SaddOverflow | UsubOverflow | SsubOverflow | UmulOverflow
        | SmulOverflow | Eq | Ne | Ult | Ule | Ugt | Uge | Slt | Sle | Sgt | Sge | Trunc
        | TruncSsat | TruncUsat | Zext | Sext | Bitcast | PtrToInt | IntToPtr | PtrAdd | Select
        | Make | Extract | Insert | Splat | Shuffle | Swizzle | ReduceAdd | ReduceMul
        | ReduceAnd | ReduceOr | ReduceXor | ReduceUmin | ReduceUmax | ReduceSmin | ReduceSmax
        | MemorySize | Fence | LifetimeStart | LifetimeEnd | StackSave | VaStart | Freeze
        | IsConstant | ObjectSizeMax | ObjectSizeMin | Opaque | Declassify | Barrier | SextPart
        | Vector | ByteShuffle | IsZero | MachineSelect | ThreadBase | MemoryBase | TableBase
        | Entity | RefIsNull | RefEq | RefI31 | StructNewDefault | TableSize | SegmentDrop
        | MemorySizeOf | RootToPtr | PtrToRoot | Add128 | Sub128 | MulWideS | MulWideU => None,
    }
}
