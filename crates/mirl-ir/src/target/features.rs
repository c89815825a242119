//! What a target can do: the capabilities of its kind of machine, and the features of one engine.

use bitflags::bitflags;

use crate::flag_set::flag_set;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    struct CapabilityBits: u8 {
        const VALUES_IN_LOCALS = 1;
        const STRUCTURED_CONTROL = 1 << 1;
        const PHYSICAL_ADDRESSING = 1 << 2;
        const STACK_EVALUATION = 1 << 3;
        const FUNCTION_SLOTS = 1 << 4;
        const TYPED_VALUES = 1 << 5;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    struct FeatureBits: u32 {
        const ATOMICS = 1;
        const BULK_MEMORY = 1 << 1;
        const BULK_MEMORY_OPT = 1 << 2;
        const CALL_INDIRECT_OVERLONG = 1 << 3;
        const MULTIVALUE = 1 << 4;
        const MUTABLE_GLOBALS = 1 << 5;
        const NONTRAPPING_FPTOINT = 1 << 6;
        const REFERENCE_TYPES = 1 << 7;
        const SIGN_EXT = 1 << 8;
        const SIMD128 = 1 << 9;
        const TAIL_CALL = 1 << 10;
        const EXCEPTION_HANDLING = 1 << 11;
        const FUNCTION_REFERENCES = 1 << 12;
        const GC = 1 << 13;
        const EXTENDED_CONST = 1 << 14;
        const MULTIMEMORY = 1 << 15;
        const RELAXED_SIMD = 1 << 16;
        const WIDE_ARITHMETIC = 1 << 17;
    }
}

flag_set! {
    /// The kind of machine that a target is.
    Capabilities(CapabilityBits) {
        /// Values live in as many locals as needed, not in a fixed set of registers.
        VALUES_IN_LOCALS "values-in-locals";
        /// Control flow is nested blocks and loops, with no goto.
        STRUCTURED_CONTROL "structured-control";
        /// A pointer is an integer that indexes one flat memory.
        PHYSICAL_ADDRESSING "physical-addressing";
        /// Instructions take their operands from a stack.
        STACK_EVALUATION "stack-evaluation";
        /// The address of a function is a slot in a table.
        FUNCTION_SLOTS "function-slots";
        /// Every value has a type that the machine checks.
        TYPED_VALUES "typed-values";
    }
}

flag_set! {
    /// Extensions of WebAssembly 1.0 that the output may use, under LLVM's names.
    Features(FeatureBits) {
        /// Atomic accesses and shared memory.
        ATOMICS "atomics";
        /// Passive segments, and all of `bulk-memory-opt`.
        BULK_MEMORY "bulk-memory";
        /// `memory.copy` and `memory.fill`.
        BULK_MEMORY_OPT "bulk-memory-opt";
        /// The table of a `call_indirect` is a LEB, which a linker can relocate.
        CALL_INDIRECT_OVERLONG "call-indirect-overlong";
        /// Tags, `try_table`, `throw` and `throw_ref`.
        EXCEPTION_HANDLING "exception-handling";
        /// Integer arithmetic in constant expressions.
        EXTENDED_CONST "extended-const";
        /// References to functions of one type, references without null, and `call_ref`. LLVM has no name for it.
        FUNCTION_REFERENCES "function-references";
        /// Structs, arrays and `i31` on the engine's heap, with subtyping and casts.
        GC "gc";
        /// Several memories.
        MULTIMEMORY "multimemory";
        /// Functions with several results.
        MULTIVALUE "multivalue";
        /// Importing and exporting mutable globals.
        MUTABLE_GLOBALS "mutable-globals";
        /// Float-to-integer conversions that saturate.
        NONTRAPPING_FPTOINT "nontrapping-fptoint";
        /// `externref`, `funcref` and several tables, and so all of `call-indirect-overlong`.
        REFERENCE_TYPES "reference-types";
        /// Instructions on vectors whose results may depend on the machine.
        RELAXED_SIMD "relaxed-simd";
        /// Sign extension within an integer.
        SIGN_EXT "sign-ext";
        /// 128-bit vectors.
        SIMD128 "simd128";
        /// `return_call`.
        TAIL_CALL "tail-call";
        /// Sums, differences and products of 128 bits.
        WIDE_ARITHMETIC "wide-arithmetic";
    }
}

/// A feature, and a part of it that has a name of its own.
const PARTS: [(Features, Features); 2] = [
    (Features::BULK_MEMORY, Features::BULK_MEMORY_OPT),
    (Features::REFERENCE_TYPES, Features::CALL_INDIRECT_OVERLONG),
];

/// A feature, and one that it builds on. Each comes before those that it leads to.
const PREREQUISITES: [(Features, Features); 3] = [
    (Features::GC, Features::FUNCTION_REFERENCES),
    (Features::FUNCTION_REFERENCES, Features::REFERENCE_TYPES),
    (Features::RELAXED_SIMD, Features::SIMD128),
];

impl Features {
    /// This set with `features` turned on, and all that they build on or that is part of them.
    #[must_use]
    pub fn enable(self, mut features: Self) -> Self {
        for &(feature, implied) in PREREQUISITES.iter().chain(&PARTS) {
            if features.contains(feature) {
                features = features | implied;
            }
        }
        self | features
    }

    /// This set with `features` turned off, their parts, all that they are part of, and all that builds on those.
    #[must_use]
    pub fn disable(self, mut features: Self) -> Self {
        for &(whole, part) in &PARTS {
            if features.intersects(whole | part) {
                features = features | whole | part;
            }
        }
        for &(feature, prerequisite) in PREREQUISITES.iter().rev() {
            if features.contains(prerequisite) {
                features = features | feature;
            }
        }
        self.difference(features)
    }
}
