//! Dense 32-bit names for the things in a module and in a body.

use crate::builder::tag;

/// Like `cranelift_entity::entity_impl`, but that library's traits are not promised.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal $(by $number:path)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// The id's number. Numbers are dense and start at zero, so they suit a side table.
            #[inline]
            pub fn index(self) -> usize {
                $($number)?(self.0) as usize
            }
        }

        #[doc(hidden)]
        impl $name {
            #[inline]
            pub fn from_bits(bits: u32) -> Self {
                Self(bits)
            }

            #[inline]
            pub fn as_bits(self) -> u32 {
                self.0
            }
        }

        #[doc(hidden)]
        impl cranelift_entity::EntityRef for $name {
            #[inline]
            fn new(index: usize) -> Self {
                debug_assert!(index < u32::MAX as usize);
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        #[doc(hidden)]
        impl cranelift_entity::packed_option::ReservedValue for $name {
            #[inline]
            fn reserved_value() -> Self {
                Self(u32::MAX)
            }

            #[inline]
            fn is_reserved_value(&self) -> bool {
                self.0 == u32::MAX
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.index())
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    )*};
}
pub(crate) use ids;

ids! {
    /// A value of one function, and also the instruction that defines it.
    Value "v" by tag::strip;
    /// A basic block of one function.
    Block "block" by tag::strip;
    /// A piece of one function's stack frame.
    Slot "slot" by tag::strip;
    /// One successor of a terminator, with its arguments.
    Edge "edge";
    /// The signature of an indirect call, in the table of the calling function.
    SignatureRef "signature";
    /// A function, piece of data, global, alias, tag, table, memory or segment of one module.
    Symbol "symbol";
    /// A named group of definitions, of which a linker keeps one copy.
    Comdat "comdat";
}
