//! The passes, by name.

macro_rules! passes {
    ($($(#[$doc:meta])* $pass:ident $name:literal;)*) => {
        /// One step of the optimiser.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass {
            $($(#[$doc])* $pass,)*
        }

        impl Pass {
            /// Every pass.
            pub const ALL: &[Self] = &[$(Self::$pass),*];

            /// What the command line calls it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$pass => $name,)*
                }
            }
        }
    };
}

impl Pass {
    /// Closes the queries of an optimised function, and removes the code that their answers rule out.
    pub const CLOSING: &[Self] =
        &[Self::CloseQueries, Self::Simplify, Self::Sweep, Self::Thread, Self::Simplify];
}

passes! {
    /// Replaces calls with their callees.
    Inline "inline";
    /// Splits slots into variables, and builds SSA for them.
    Promote "promote";
    /// Folds, numbers values, forwards loads, drops stores and decides branches.
    Simplify "simplify";
    /// Removes dead code, and joins blocks.
    Sweep "sweep";
    /// Sends an edge past a branch that it decides.
    Thread "thread";
    /// Moves the test of a loop to its bottom.
    Rotate "rotate";
    /// Unrolls a short loop wholly.
    Unroll "unroll";
    /// Moves what does not change out of a loop.
    Hoist "hoist";
    /// Moves an instruction to the block that uses it.
    Sink "sink";
    /// Lets slots that are never in use together share their bytes.
    ShareSlots "share-slots";
    /// Gives the default answer to each `is_constant` and `object_size` that is still open.
    CloseQueries "close-queries";
}
