//! The numbers by which bitcode names things, from `LLVMBitCodes.h`.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::attributes::Promises;
use crate::convention::Convention;
use crate::error::{Error, Result};
use crate::translate::Predicate;

/// The kinds of block.
pub(super) mod block {
    pub(crate) const INFO: u64 = 0;
    pub(crate) const MODULE: u64 = 8;
    pub(crate) const ATTRIBUTE_LISTS: u64 = 9;
    pub(crate) const ATTRIBUTE_GROUPS: u64 = 10;
    pub(crate) const CONSTANTS: u64 = 11;
    pub(crate) const FUNCTION: u64 = 12;
    pub(crate) const IDENTIFICATION: u64 = 13;
    pub(crate) const METADATA: u64 = 15;
    pub(crate) const ATTACHMENTS: u64 = 16;
    pub(crate) const TYPES: u64 = 17;
    pub(crate) const BUNDLE_TAGS: u64 = 21;
    pub(crate) const METADATA_KINDS: u64 = 22;
    pub(crate) const STRING_TABLE: u64 = 23;
}

/// The records of a module.
pub(super) mod module {
    pub(crate) const VERSION: u64 = 1;
    pub(crate) const TRIPLE: u64 = 2;
    pub(crate) const DATA_LAYOUT: u64 = 3;
    pub(crate) const ASSEMBLY: u64 = 4;
    pub(crate) const SECTION_NAME: u64 = 5;
    pub(crate) const VARIABLE: u64 = 7;
    pub(crate) const FUNCTION: u64 = 8;
    pub(crate) const COMDAT: u64 = 12;
    pub(crate) const ALIAS: u64 = 14;
    pub(crate) const IFUNC: u64 = 18;
}

/// The records of the table of types.
pub(super) mod ty {
    pub(crate) const COUNT: u64 = 1;
    pub(crate) const VOID: u64 = 2;
    pub(crate) const FLOAT: u64 = 3;
    pub(crate) const DOUBLE: u64 = 4;
    pub(crate) const LABEL: u64 = 5;
    pub(crate) const OPAQUE: u64 = 6;
    pub(crate) const INTEGER: u64 = 7;
    pub(crate) const TYPED_POINTER: u64 = 8;
    pub(crate) const HALF: u64 = 10;
    pub(crate) const ARRAY: u64 = 11;
    pub(crate) const VECTOR: u64 = 12;
    pub(crate) const X86_FP80: u64 = 13;
    pub(crate) const FP128: u64 = 14;
    pub(crate) const PPC_FP128: u64 = 15;
    pub(crate) const METADATA: u64 = 16;
    pub(crate) const X86_MMX: u64 = 17;
    pub(crate) const STRUCT: u64 = 18;
    pub(crate) const NAME: u64 = 19;
    pub(crate) const NAMED_STRUCT: u64 = 20;
    pub(crate) const FUNCTION: u64 = 21;
    pub(crate) const TOKEN: u64 = 22;
    pub(crate) const BFLOAT: u64 = 23;
    pub(crate) const X86_AMX: u64 = 24;
    pub(crate) const POINTER: u64 = 25;
    pub(crate) const TARGET: u64 = 26;
}

/// The records of constants.
pub(super) mod constant {
    pub(crate) const SET_TYPE: u64 = 1;
    pub(crate) const NULL: u64 = 2;
    pub(crate) const UNDEF: u64 = 3;
    pub(crate) const INTEGER: u64 = 4;
    pub(crate) const WIDE_INTEGER: u64 = 5;
    pub(crate) const FLOAT: u64 = 6;
    pub(crate) const AGGREGATE: u64 = 7;
    pub(crate) const STRING: u64 = 8;
    pub(crate) const C_STRING: u64 = 9;
    pub(crate) const BINARY: u64 = 10;
    pub(crate) const CAST: u64 = 11;
    pub(crate) const OLD_GEP: u64 = 12;
    pub(crate) const SELECT: u64 = 13;
    pub(crate) const EXTRACT_ELEMENT: u64 = 14;
    pub(crate) const INSERT_ELEMENT: u64 = 15;
    pub(crate) const SHUFFLE: u64 = 16;
    pub(crate) const COMPARE: u64 = 17;
    pub(crate) const RESIZING_SHUFFLE: u64 = 19;
    pub(crate) const OLD_INBOUNDS_GEP: u64 = 20;
    pub(crate) const BLOCK_ADDRESS: u64 = 21;
    pub(crate) const DATA: u64 = 22;
    pub(crate) const OLD_INRANGE_GEP: u64 = 24;
    pub(crate) const UNARY: u64 = 25;
    pub(crate) const POISON: u64 = 26;
    pub(crate) const DSO_LOCAL_EQUIVALENT: u64 = 27;
    pub(crate) const NO_CFI: u64 = 29;
    pub(crate) const ASSEMBLY: u64 = 30;
    pub(crate) const INRANGE_GEP: u64 = 31;
    pub(crate) const GEP: u64 = 32;
    pub(crate) const PTRAUTH: u64 = 33;
    pub(crate) const PTRAUTH2: u64 = 34;
}

/// The records of a function.
pub(super) mod inst {
    pub(crate) const BLOCK_COUNT: u64 = 1;
    pub(crate) const BINARY: u64 = 2;
    pub(crate) const CAST: u64 = 3;
    pub(crate) const EXTRACT_ELEMENT: u64 = 6;
    pub(crate) const INSERT_ELEMENT: u64 = 7;
    pub(crate) const SHUFFLE: u64 = 8;
    pub(crate) const RET: u64 = 10;
    pub(crate) const BR: u64 = 11;
    pub(crate) const SWITCH: u64 = 12;
    pub(crate) const INVOKE: u64 = 13;
    pub(crate) const UNREACHABLE: u64 = 15;
    pub(crate) const PHI: u64 = 16;
    pub(crate) const ALLOCA: u64 = 19;
    pub(crate) const LOAD: u64 = 20;
    pub(crate) const VA_ARG: u64 = 23;
    pub(crate) const EXTRACT_VALUE: u64 = 26;
    pub(crate) const INSERT_VALUE: u64 = 27;
    pub(crate) const COMPARE: u64 = 28;
    pub(crate) const SELECT: u64 = 29;
    pub(crate) const INDIRECT_BR: u64 = 31;
    pub(crate) const SAME_LOCATION: u64 = 33;
    pub(crate) const CALL: u64 = 34;
    pub(crate) const LOCATION: u64 = 35;
    pub(crate) const FENCE: u64 = 36;
    pub(crate) const RESUME: u64 = 39;
    pub(crate) const ATOMIC_LOAD: u64 = 41;
    pub(crate) const GEP: u64 = 43;
    pub(crate) const STORE: u64 = 44;
    pub(crate) const ATOMIC_STORE: u64 = 45;
    pub(crate) const CMPXCHG: u64 = 46;
    pub(crate) const LANDING_PAD: u64 = 47;
    pub(crate) const CLEANUP_RET: u64 = 48;
    pub(crate) const CATCH_RET: u64 = 49;
    pub(crate) const CATCH_PAD: u64 = 50;
    pub(crate) const CLEANUP_PAD: u64 = 51;
    pub(crate) const CATCH_SWITCH: u64 = 52;
    pub(crate) const OPERAND_BUNDLE: u64 = 55;
    pub(crate) const UNARY: u64 = 56;
    pub(crate) const CALL_BR: u64 = 57;
    pub(crate) const FREEZE: u64 = 58;
    pub(crate) const ATOMIC_RMW: u64 = 59;
    pub(crate) const BLOCK_ADDRESS_USERS: u64 = 60;
    pub(crate) const DEBUG_VALUE: u64 = 61;
    pub(crate) const DEBUG_DECLARE: u64 = 62;
    pub(crate) const DEBUG_ASSIGN: u64 = 63;
    pub(crate) const DEBUG_SIMPLE_VALUE: u64 = 64;
    pub(crate) const DEBUG_LABEL: u64 = 65;
    pub(crate) const DEBUG_DECLARE_VALUE: u64 = 66;
}

/// The records of metadata.
pub(super) mod metadata {
    pub(crate) const VALUE: u64 = 2;
    pub(crate) const TUPLE: u64 = 3;
    pub(crate) const NAME: u64 = 4;
    pub(crate) const DISTINCT_TUPLE: u64 = 5;
    pub(crate) const KIND: u64 = 6;
    pub(crate) const LOCATION: u64 = 7;
    pub(crate) const NAMED: u64 = 10;
    pub(crate) const SUBRANGE: u64 = 13;
    pub(crate) const ENUMERATOR: u64 = 14;
    pub(crate) const BASIC_TYPE: u64 = 15;
    pub(crate) const FILE: u64 = 16;
    pub(crate) const DERIVED_TYPE: u64 = 17;
    pub(crate) const COMPOSITE_TYPE: u64 = 18;
    pub(crate) const SUBROUTINE_TYPE: u64 = 19;
    pub(crate) const COMPILE_UNIT: u64 = 20;
    pub(crate) const SUBPROGRAM: u64 = 21;
    pub(crate) const LEXICAL_BLOCK: u64 = 22;
    pub(crate) const LEXICAL_BLOCK_FILE: u64 = 23;
    pub(crate) const NAMESPACE: u64 = 24;
    pub(crate) const GLOBAL_VARIABLE: u64 = 27;
    pub(crate) const LOCAL_VARIABLE: u64 = 28;
    pub(crate) const EXPRESSION: u64 = 29;
    pub(crate) const STRINGS: u64 = 35;
    pub(crate) const GLOBAL_ATTACHMENT: u64 = 36;
    pub(crate) const GLOBAL_VARIABLE_EXPRESSION: u64 = 37;
    pub(crate) const INDEX_OFFSET: u64 = 38;
    pub(crate) const INDEX: u64 = 39;
}

/// The attributes that are keywords. Each row starts with the number of its first.
#[rustfmt::skip]
const ATTRIBUTES: [&str; 105] = [
    /*   1 */ "align", "alwaysinline", "byval", "inlinehint", "inreg",
    /*   6 */ "minsize", "naked", "nest", "noalias", "nobuiltin",
    /*  11 */ "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind",
    /*  16 */ "noredzone", "noreturn", "nounwind", "optsize", "readnone",
    /*  21 */ "readonly", "returned", "returns_twice", "signext", "alignstack",
    /*  26 */ "ssp", "sspreq", "sspstrong", "sret", "sanitize_address",
    /*  31 */ "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    /*  36 */ "cold", "optnone", "inalloca", "nonnull", "jumptable",
    /*  41 */ "dereferenceable", "dereferenceable_or_null", "convergent", "safestack", "argmemonly",
    /*  46 */ "swiftself", "swifterror", "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly",
    /*  51 */ "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress",
    /*  56 */ "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening", "immarg",
    /*  61 */ "willreturn", "nofree", "nosync", "sanitize_memtag", "preallocated",
    /*  66 */ "nomerge", "null_pointer_is_valid", "noundef", "byref", "mustprogress",
    /*  71 */ "nocallback", "hot", "noprofile", "vscale_range", "swiftasync",
    /*  76 */ "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds", "allocalign",
    /*  81 */ "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile",
    /*  86 */ "memory", "nofpclass", "optdebug", "writable", "coro_only_destroy_when_complete",
    /*  91 */ "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable",
    /*  96 */ "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext", "nodivergencesource",
    /* 101 */ "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token", "nocreateundeforpoison",
];

/// The operations of `atomicrmw`.
#[rustfmt::skip]
const ATOMIC_OPERATIONS: [&str; 21] = [
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
    "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum",
];

/// The entry of `table` at a position that a file states.
#[inline(always)]
pub(super) fn entry<T>(table: &[T], position: u64) -> Option<&T> {
    table.get(usize::try_from(position).ok()?)
}

/// Refuses one of `class`, such as "the instruction", that LLVM 22 does not have.
#[cold]
pub(super) fn unknown(class: &str, number: u64, at: usize) -> Error {
    Error::unsupported(at, format_args!("{class} number {number}"))
}

pub(super) fn attribute(number: u64, at: usize) -> Result<&'static [u8]> {
    let word = entry(&ATTRIBUTES, number.wrapping_sub(1));
    word.map(|word| word.as_bytes()).ok_or_else(|| unknown("the attribute", number, at))
}

pub(super) fn atomic_operation(number: u64, at: usize) -> Result<&'static [u8]> {
    let word = entry(&ATOMIC_OPERATIONS, number);
    word.map(|word| word.as_bytes()).ok_or_else(|| unknown("the atomic operation", number, at))
}

#[inline]
pub(super) fn convention(number: u64, at: usize) -> Result<Convention> {
    let word: &[u8] = match number {
        0 => return Ok(Convention::default()),
        8 => b"fastcc",
        9 => b"coldcc",
        10 => b"ghccc",
        13 => b"anyregcc",
        14 => b"preserve_mostcc",
        15 => b"preserve_allcc",
        16 => b"swiftcc",
        17 => b"cxx_fast_tlscc",
        18 => b"tailcc",
        20 => b"swifttailcc",
        21 => b"preserve_nonecc",
        _ => return Err(unknown("the calling convention", number, at)),
    };
    Convention::named(word, at)
}

/// The opcode of a binary operation on values of type `ty`, and what its `flags` promise.
#[inline]
pub(super) fn binary(number: u64, flags: u64, ty: Type, at: usize) -> Result<(Opcode, Promises)> {
    const ON_INTEGERS: [Opcode; 13] =
        [Add, Sub, Mul, Udiv, Sdiv, Urem, Srem, Shl, Lshr, Ashr, And, Or, Xor];
    let opcode = entry(&ON_INTEGERS, number).ok_or_else(|| unknown("the operation", number, at))?;
    let promised = |bit: u64, promise| if flags & bit == 0 { Promises::empty() } else { promise };
    Ok(match (*opcode, ty.lane_type().is_float()) {
        (opcode @ (Add | Sub | Mul | Shl), false) => (
            opcode,
            promised(1, Promises::NO_UNSIGNED_WRAP) | promised(2, Promises::NO_SIGNED_WRAP),
        ),
        (Or, false) => (Or, promised(1, Promises::DISJOINT)),
        (Add, true) => (Fadd, Promises::empty()),
        (Sub, true) => (Fsub, Promises::empty()),
        (Mul, true) => (Fmul, Promises::empty()),
        (Sdiv, true) => (Fdiv, Promises::empty()),
        (Srem, true) => (Frem, Promises::empty()),
        (opcode, _) => (opcode, Promises::empty()),
    })
}

#[inline]
pub(super) fn cast(number: u64, at: usize) -> Result<Opcode> {
    const CASTS: [Opcode; 12] = [
        Trunc, Zext, Sext, Fptoui, Fptosi, Uitofp, Sitofp, Fptrunc, Fpext, PtrToInt, IntToPtr,
        Bitcast,
    ];
    const ADDRESS_SPACE_CAST: u64 = 12;
    const POINTER_TO_ADDRESS: u64 = 13;
    match number {
        ADDRESS_SPACE_CAST => Err(Error::unsupported(at, "the instruction `addrspacecast`")),
        POINTER_TO_ADDRESS => Ok(PtrToInt),
        _ => entry(&CASTS, number).copied().ok_or_else(|| unknown("the conversion", number, at)),
    }
}

#[inline]
pub(super) fn predicate(number: u64, at: usize) -> Result<Predicate> {
    const ON_FLOATS: [Opcode; 14] =
        [Foeq, Fogt, Foge, Folt, Fole, Fone, Ford, Funo, Fueq, Fugt, Fuge, Fult, Fule, Fune];
    const ON_INTEGERS: [Opcode; 10] = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
    match number {
        32..=41 => Ok(Predicate::Test(ON_INTEGERS[number as usize - 32])),
        1..=14 => Ok(Predicate::Test(ON_FLOATS[number as usize - 1])),
        0 | 15 => Ok(Predicate::Always(number != 0)),
        _ => Err(unknown("the predicate", number, at)),
    }
}

/// What the `flags` of a `getelementptr` promise. Before LLVM 19 there was only the first.
#[inline]
pub(super) fn address_promises(flags: u64) -> Promises {
    let promised = |bits: u64, promise| if flags & bits == 0 { Promises::empty() } else { promise };
    promised(1, Promises::IN_BOUNDS)
        | promised(1 | 2, Promises::NO_SIGNED_WRAP)
        | promised(4, Promises::NO_UNSIGNED_WRAP)
}

/// The bytes of an alignment, which is stored as one more than its logarithm. `None` if none is stated.
#[inline(always)]
pub(super) fn alignment(stored: u64) -> Option<u64> {
    stored.checked_sub(1).map(|logarithm| 1 << logarithm.min(63))
}
