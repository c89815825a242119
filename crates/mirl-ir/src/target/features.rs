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
        /// Functions with several results.
        MULTIVALUE "multivalue";
        /// Importing and exporting mutable globals.
        MUTABLE_GLOBALS "mutable-globals";
        /// Float-to-integer conversions that saturate.
        NONTRAPPING_FPTOINT "nontrapping-fptoint";
        /// Several tables, and so all of `call-indirect-overlong`.
        REFERENCE_TYPES "reference-types";
        /// Sign extension within an integer.
        SIGN_EXT "sign-ext";
        /// 128-bit vectors.
        SIMD128 "simd128";
        /// `return_call`.
        TAIL_CALL "tail-call";
    }
}

/// A feature, and a part of it that has a name of its own.
const PARTS: [(Features, Features); 2] = [
    (Features::BULK_MEMORY, Features::BULK_MEMORY_OPT),
    (Features::REFERENCE_TYPES, Features::CALL_INDIRECT_OVERLONG),
];

impl Features {
    /// This set with `features` turned on, and all that is part of them.
    #[must_use]
    pub fn enable(self, features: Self) -> Self {
        let parts = PARTS.iter().filter(|(whole, _)| features.contains(*whole));
        parts.fold(self | features, |set, (_, part)| set | *part)
    }

    /// This set with `features` turned off, their parts, and all that they are part of.
    #[must_use]
    pub fn disable(self, features: Self) -> Self {
        let pairs = PARTS
            .iter()
            .map(|(whole, part)| *whole | *part)
            .filter(|pair| features.intersects(*pair));
        pairs.fold(self.difference(features), Self::difference)
    }
}
