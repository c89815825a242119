//! Wraps a `bitflags` type for the public API, so that the library's traits are no part of our promise
//! and each flag has the name that files and command lines use.

macro_rules! flag_set {
    ($(#[$doc:meta])* $set:ident($bits:ident) { $($(#[$flag_doc:meta])* $flag:ident $name:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $set($bits);

        impl $set {
            $($(#[$flag_doc])* pub const $flag: Self = Self($bits::$flag);)*

            const NAMED: &[(&str, Self)] = &[$(($name, Self::$flag)),*];

            /// The set with nothing in it.
            #[inline]
            pub const fn empty() -> Self {
                Self($bits::empty())
            }

            /// The set of all that this version knows.
            pub const fn all() -> Self {
                Self($bits::all())
            }

            /// What is in either set.
            #[inline]
            #[must_use]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0.union(other.0))
            }

            /// What is in both sets.
            #[inline]
            #[must_use]
            pub const fn intersection(self, other: Self) -> Self {
                Self(self.0.intersection(other.0))
            }

            /// What is in this set but not in `other`.
            #[inline]
            #[must_use]
            pub const fn difference(self, other: Self) -> Self {
                Self(self.0.difference(other.0))
            }

            /// Whether all of `other` is in this set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0.contains(other.0)
            }

            /// Whether any of `other` is in this set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0.intersects(other.0)
            }

            /// The set of the one member called `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::NAMED.iter().find(|(known, _)| *known == name).map(|(_, member)| *member)
            }

            /// The names of the members.
            pub fn names(self) -> impl Iterator<Item = &'static str> {
                Self::NAMED.iter().filter(move |(_, member)| self.contains(*member)).map(|(name, _)| *name)
            }
        }

        impl std::ops::BitOr for $set {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                self.union(other)
            }
        }

        impl std::fmt::Debug for $set {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_set().entries(self.names()).finish()
            }
        }
    };
}

pub(crate) use flag_set;
