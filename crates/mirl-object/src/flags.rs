//! Sets of flags that are the bits of a number in the binary form.

/// Defines a set of flags, with the usual operations on sets.
macro_rules! flags {
    ($(#[$doc:meta])* pub struct $name:ident {
        $($(#[$flag_doc:meta])* const $flag:ident = $bit:expr;)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(u32);

        impl $name {
            $($(#[$flag_doc])* pub const $flag: Self = Self($bit);)*

            /// The set without any flag.
            pub const fn empty() -> Self {
                Self(0)
            }

            /// Whether this set has every flag of `other`.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether this set has some flag of `other`.
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// Adds `flags` to the set if `is_on`, and otherwise removes them.
            pub fn set(&mut self, flags: Self, is_on: bool) {
                *self = if is_on { *self | flags } else { *self - flags };
            }

            pub(crate) const fn bits(self) -> u32 {
                self.0
            }

            /// The set of those `bits` that stand for a flag.
            pub(crate) const fn from_known_bits(bits: u32) -> Self {
                Self(bits & (0 $(| Self::$flag.0)*))
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitOrAssign for $name {
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl std::ops::Sub for $name {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut set = f.debug_set();
                $(if self.contains(Self::$flag) {
                    set.entry(&format_args!(stringify!($flag)));
                })*
                set.finish()
            }
        }
    };
}
pub(crate) use flags;
