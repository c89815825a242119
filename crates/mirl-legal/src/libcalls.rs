//! The one table of libcalls: the functions of the C library, and of a compiler's run-time library, that carry
//! out what the machine cannot. Lowering, dead-code removal and the constant-time check all go by it.
//! The libcalls that mirl builds itself, which no module can define, are the [helpers](crate::helper).

use mirl_ir::{Opcode, Signature, Type};

use crate::Helper;

/// A function that legal code calls although the module need not declare it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Libcall {
    /// The function's symbol.
    pub name: String,
    /// The function's machine type.
    pub signature: Signature,
    /// The operation that the function carries out.
    pub opcode: Opcode,
    /// How to build the function, unless a library has to supply it.
    pub helper: Option<Helper>,
}

macro_rules! libcalls {
    ($($opcode:ident $($ty:ident $name:literal),+;)*) => {
        /// The name of the libcall for `opcode` on `ty`.
        pub(crate) fn libcall(opcode: Opcode, ty: Type) -> Option<&'static str> {
            match (opcode, ty) {
                $($((Opcode::$opcode, Type::$ty) => Some($name),)+)*
                _ => None,
            }
        }

        /// Whether legal code may call a function of this name that the module never mentions.
        pub fn is_libcall(name: &str) -> bool {
            matches!(name, $($($name)|+)|*)
        }
    };
}

// Every conversion is from or to `f128`, and is listed under its other type.
libcalls! {
    Fma           F32 "fmaf", F64 "fma", F128 "fmal";
    Round         F32 "roundf", F64 "round", F128 "roundl";
    Sin           F32 "sinf", F64 "sin", F128 "sinl";
    Cos           F32 "cosf", F64 "cos", F128 "cosl";
    Tan           F32 "tanf", F64 "tan", F128 "tanl";
    Asin          F32 "asinf", F64 "asin", F128 "asinl";
    Acos          F32 "acosf", F64 "acos", F128 "acosl";
    Atan          F32 "atanf", F64 "atan", F128 "atanl";
    Sinh          F32 "sinhf", F64 "sinh", F128 "sinhl";
    Cosh          F32 "coshf", F64 "cosh", F128 "coshl";
    Tanh          F32 "tanhf", F64 "tanh", F128 "tanhl";
    Exp           F32 "expf", F64 "exp", F128 "expl";
    Exp2          F32 "exp2f", F64 "exp2", F128 "exp2l";
    Exp10         F32 "exp10f", F64 "exp10", F128 "exp10l";
    Log           F32 "logf", F64 "log", F128 "logl";
    Log2          F32 "log2f", F64 "log2", F128 "log2l";
    Log10         F32 "log10f", F64 "log10", F128 "log10l";
    Atan2         F32 "atan2f", F64 "atan2", F128 "atan2l";
    Pow           F32 "powf", F64 "pow", F128 "powl";
    Ldexp         F32 "ldexpf", F64 "ldexp", F128 "ldexpl";
    Frem          F32 "fmodf", F64 "fmod", F128 "fmodl";
    FrexpFraction F32 "frexpf", F64 "frexp", F128 "frexpl";

    Fadd          F128 "__addtf3";
    Fsub          F128 "__subtf3";
    Fmul          F128 "__multf3";
    Fdiv          F128 "__divtf3";
    Foeq          F128 "__eqtf2";
    Fune          F128 "__netf2";
    Folt          F128 "__lttf2";
    Fole          F128 "__letf2";
    Fogt          F128 "__gttf2";
    Foge          F128 "__getf2";
    Funo          F128 "__unordtf2";
    Sqrt          F128 "sqrtl";
    Ceil          F128 "ceill";
    Floor         F128 "floorl";
    Ftrunc        F128 "truncl";
    Nearest       F128 "rintl";
    FminNum       F128 "fminl";
    FmaxNum       F128 "fmaxl";

    Fpext         F32 "__extendsftf2", F64 "__extenddftf2";
    Fptrunc       F16 "__trunctfhf2", F32 "__trunctfsf2", F64 "__trunctfdf2";
    Sitofp        I32 "__floatsitf", I64 "__floatditf", I128 "__floattitf";
    Uitofp        I32 "__floatunsitf", I64 "__floatunditf", I128 "__floatuntitf";
    Fptosi        I32 "__fixtfsi", I64 "__fixtfdi", I128 "__fixtfti";
    Fptoui        I32 "__fixunstfsi", I64 "__fixunstfdi", I128 "__fixunstfti";
}
