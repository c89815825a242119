//! Which intrinsic a name stands for.

use mirl_ir::Opcode::{self, *};

use crate::error::Error;
use crate::name::Name;
use crate::translate::ExceptionIntrinsic;

/// What a call of an intrinsic becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    /// Nothing.
    Hint,
    /// Its first argument.
    Identity,
    /// This number.
    Constant(u8),
    /// This opcode, of as many leading arguments as it takes. The rest are promises.
    Direct(Opcode),
    /// This opcode, of the arguments after the number of a memory.
    OnMemory(Opcode),
    /// This opcode, of so many tables and then the other arguments.
    OnTables(Opcode, u8),
    Null,
    IsNull,
    /// Two results: these opcodes, each of all the arguments.
    Pair(Opcode, Opcode),
    /// A funnel shift, or this rotation if both halves are one value.
    Funnel(Opcode, Opcode),
    /// This opcode, of a float and an exponent of at most 32 bits.
    Scale(Opcode),
    /// A copy or a fill.
    Bulk(Opcode),
    Lifetime(Opcode),
    /// -1, 0 or 1, with this "less than".
    ThreeWay(Opcode),
    /// A saturating shift to the left, which this shift undoes.
    ShiftSaturating(Opcode),
    /// This rounding, then conversion to an integer.
    RoundToInteger(Opcode),
    /// This opcode across the lanes, in order.
    ReduceFloats(Opcode),
    /// One of the instructions behind `wasm_simd128.h` that is no one opcode.
    Simd(super::simd::Simd),
    /// How many lanes are zero before the first that is not.
    TrailingZeroLanes,
    /// This sum, of an accumulator and of each run of as many lanes in a longer vector.
    PartialReduce(Opcode),
    /// The bits of a `half` as a wider float.
    FromHalfBits,
    ToHalfBits,
    /// The value of one of the linker's globals for thread-locals.
    TlsGlobal(TlsGlobal),
    Exception(ExceptionIntrinsic),
    MultiplyAdd,
    Canonicalize,
    SplitFraction,
    IsFloatClass,
    IsConstant,
    ObjectSize,
    PointerMask,
    FrameAddress,
    VariadicStart,
    VariadicCopy,
    Abort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TlsGlobal {
    Base,
    Size,
    Align,
}

impl TlsGlobal {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Base => "__tls_base",
            Self::Size => "__tls_size",
            Self::Align => "__tls_align",
        }
    }
}

impl Intrinsic {
    /// The error for a call at `at` of an intrinsic that mirl lacks.
    pub(crate) fn refusal(name: Name<'_>, at: usize) -> Error {
        Error::unsupported(at, format_args!("the intrinsic `{name}`"))
    }

    pub(crate) fn named(name: Name<'_>) -> Option<Self> {
        let Name::Text(name) = name else { return None };
        let mut stem = std::str::from_utf8(name).ok()?.strip_prefix("llvm.")?;
        // An overloaded intrinsic's name ends with its types, such as `.p0.v4i32`.
        while let Some((shorter, last)) = stem.rsplit_once('.')
            && matches!(last.as_bytes(), [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..])
        {
            stem = shorter;
        }
        direct(stem)
            .map(Self::Direct)
            .or_else(|| expanded(stem))
            .or_else(|| ExceptionIntrinsic::named(stem).map(Self::Exception))
    }
}

fn direct(stem: &str) -> Option<Opcode> {
    Some(match stem {
        "abs" => Abs,
        "umin" => Umin,
        "umax" => Umax,
        "smin" => Smin,
        "smax" => Smax,
        "ctlz" => Clz,
        "cttz" => Ctz,
        "ctpop" => Popcnt,
        "bswap" => Bswap,
        "bitreverse" => Bitrev,
        "uadd.sat" => UaddSat,
        "sadd.sat" => SaddSat,
        "usub.sat" => UsubSat,
        "ssub.sat" => SsubSat,

        "fma" => Fma,
        "fabs" => Fabs,
        "copysign" => Copysign,
        "sqrt" => Sqrt,
        "ceil" => Ceil,
        "floor" => Floor,
        "trunc" => Ftrunc,
        "rint" | "nearbyint" | "roundeven" => Nearest,
        "round" => Round,
        "minimum" => Fmin,
        "maximum" => Fmax,
        "minnum" | "minimumnum" => FminNum,
        "maxnum" | "maximumnum" => FmaxNum,
        "sin" => Sin,
        "cos" => Cos,
        "tan" => Tan,
        "asin" => Asin,
        "acos" => Acos,
        "atan" => Atan,
        "atan2" => Atan2,
        "sinh" => Sinh,
        "cosh" => Cosh,
        "tanh" => Tanh,
        "exp" => Exp,
        "exp2" => Exp2,
        "exp10" => Exp10,
        "log" => Log,
        "log2" => Log2,
        "log10" => Log10,
        "pow" => Pow,
        "fptoui.sat" => FptouiSat,
        "fptosi.sat" => FptosiSat,
        "wasm.trunc.saturate.unsigned" => FptouiSat,
        "wasm.trunc.saturate.signed" => FptosiSat,
        "wasm.trunc.unsigned" => Fptoui,
        "wasm.trunc.signed" => Fptosi,

        "vector.reduce.add" => ReduceAdd,
        "vector.reduce.mul" => ReduceMul,
        "vector.reduce.and" => ReduceAnd,
        "vector.reduce.or" => ReduceOr,
        "vector.reduce.xor" => ReduceXor,
        "vector.reduce.umin" => ReduceUmin,
        "vector.reduce.umax" => ReduceUmax,
        "vector.reduce.smin" => ReduceSmin,
        "vector.reduce.smax" => ReduceSmax,

        "wasm.swizzle" => Swizzle,
        "wasm.avgr.unsigned" => Uavg,
        "wasm.bitselect" => Bitselect,
        "wasm.q15mulr.sat.signed" => SmulFixed,

        "stacksave" => StackSave,
        "stackrestore" => StackRestore,
        "wasm.memory.atomic.wait32" | "wasm.memory.atomic.wait64" => AtomicWait,
        "wasm.memory.atomic.notify" => AtomicNotify,
        _ => return None,
    })
}

fn expanded(stem: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match stem {
        "assume" | "donothing" | "sideeffect" | "prefetch" | "va_end" | "fake.use"
        | "pseudoprobe" => Hint,
        "dbg.declare" | "dbg.value" | "dbg.assign" | "dbg.label" | "var.annotation" => Hint,
        "invariant.start" | "invariant.end" | "experimental.noalias.scope.decl" => Hint,
        "expect" | "expect.with.probability" | "annotation" | "ptr.annotation" | "ssa.copy" => {
            Identity
        }
        "launder.invariant.group" | "strip.invariant.group" | "arithmetic.fence" => Identity,
        "threadlocal.address" => Identity,
        "returnaddress" | "readcyclecounter" | "readsteadycounter" => Constant(0),
        "get.rounding" | "allow.runtime.check" | "allow.ubsan.check" => Constant(1),
        "is.constant" => IsConstant,
        "objectsize" => ObjectSize,
        "trap" | "debugtrap" | "ubsantrap" => Abort,

        "uadd.with.overflow" => Pair(Add, UaddOverflow),
        "sadd.with.overflow" => Pair(Add, SaddOverflow),
        "usub.with.overflow" => Pair(Sub, UsubOverflow),
        "ssub.with.overflow" => Pair(Sub, SsubOverflow),
        "umul.with.overflow" => Pair(Mul, UmulOverflow),
        "smul.with.overflow" => Pair(Mul, SmulOverflow),
        "fshl" => Funnel(Fshl, Rotl),
        "fshr" => Funnel(Fshr, Rotr),
        "ucmp" => ThreeWay(Ult),
        "scmp" => ThreeWay(Slt),
        "ushl.sat" => ShiftSaturating(Lshr),
        "sshl.sat" => ShiftSaturating(Ashr),

        "experimental.cttz.elts" => TrailingZeroLanes,

        "vector.partial.reduce.add" | "experimental.vector.partial.reduce.add" => {
            PartialReduce(Add)
        }
        "vector.partial.reduce.fadd" => PartialReduce(Fadd),

        "convert.from.fp16" => FromHalfBits,
        "convert.to.fp16" => ToHalfBits,
        "fmuladd" => MultiplyAdd,
        "canonicalize" => Canonicalize,
        "sincos" => Pair(Sin, Cos),
        "frexp" => Pair(FrexpFraction, FrexpExponent),
        "modf" => SplitFraction,
        "powi" => Scale(Powi),
        "ldexp" => Scale(Ldexp),
        "lrint" | "llrint" => RoundToInteger(Nearest),
        "lround" | "llround" => RoundToInteger(Round),
        "is.fpclass" => IsFloatClass,
        "vector.reduce.fadd" => ReduceFloats(Fadd),
        "vector.reduce.fmul" => ReduceFloats(Fmul),
        "vector.reduce.fmin" => ReduceFloats(FminNum),
        "vector.reduce.fmax" => ReduceFloats(FmaxNum),
        "vector.reduce.fminimum" => ReduceFloats(Fmin),
        "vector.reduce.fmaximum" => ReduceFloats(Fmax),

        "memcpy" | "memcpy.inline" => Bulk(MemCopy),
        "memmove" => Bulk(MemMove),
        "memset" | "memset.inline" => Bulk(MemFill),
        "lifetime.start" => Lifetime(LifetimeStart),
        "lifetime.end" => Lifetime(LifetimeEnd),
        "ptrmask" => PointerMask,
        "frameaddress" => FrameAddress,
        "va_start" => VariadicStart,
        "va_copy" => VariadicCopy,
        "wasm.tls.base" => TlsGlobal(self::TlsGlobal::Base),
        "wasm.tls.size" => TlsGlobal(self::TlsGlobal::Size),
        "wasm.tls.align" => TlsGlobal(self::TlsGlobal::Align),
        "wasm.memory.size" => OnMemory(MemorySize),
        "wasm.memory.grow" => OnMemory(MemoryGrow),
        "wasm.ref.null.extern" | "wasm.ref.null.func" => Null,
        "wasm.ref.is_null.extern" | "wasm.ref.is_null.func" => IsNull,
        "wasm.table.get.externref" | "wasm.table.get.funcref" => OnTables(TableGet, 1),
        "wasm.table.set.externref" | "wasm.table.set.funcref" => OnTables(TableSet, 1),
        "wasm.table.grow.externref" | "wasm.table.grow.funcref" => OnTables(TableGrow, 1),
        "wasm.table.fill.externref" | "wasm.table.fill.funcref" => OnTables(TableFill, 1),
        "wasm.table.size" => OnTables(TableSize, 1),
        "wasm.table.copy" => OnTables(TableCopy, 2),
        _ => Intrinsic::Simd(super::simd::named(stem.strip_prefix("wasm.")?)?),
    })
}
