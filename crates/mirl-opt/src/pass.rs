//! The table of passes. A row gives a pass its name and says how it runs; `pipeline` has their order.

use crate::inline::Inliner;
use crate::interprocedural::Interprocedural;
use crate::loops::hoist::Hoister;
use crate::loops::{carry, collapse, rotate, unroll, widen};
use crate::promote::Promoter;
use crate::simplify::Simplifier;
use crate::sink::Sinker;
use crate::sweep::Sweep;
use crate::work::{Context, Work};
use crate::{
    handlers, if_convert, merge_tails, queries, refine, scalarise, share_slots, short_circuit,
    split, switches, tail_recursion, thread, unpack,
};

/// What the passes keep from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Buffers {
    inliner: Inliner,
    promoter: Promoter,
    simplifier: Simplifier,
    pub(crate) sweep: Sweep,
    hoister: Hoister,
    sinker: Sinker,
}

macro_rules! passes {
    (|$buffers:ident, $cx:ident, $ipo:ident, $work:ident| $($(#[$doc:meta])* $pass:ident $name:literal $run:expr;)*) => {
        /// One of mirl's own passes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Pass {
            $($(#[$doc])* $pass,)*
        }

        impl Pass {
            /// Every pass.
            pub const ALL: &[Self] = &[$(Self::$pass),*];

            /// What the command line calls the pass.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$pass => $name,)*
                }
            }

            /// Runs the pass, and says whether it changed the code. A new numbering of values or blocks is no change.
            pub(crate) fn run(
                self,
                $buffers: &mut Buffers,
                $cx: &Context<'_>,
                $ipo: Interprocedural<'_>,
                $work: &mut Work,
            ) -> bool {
                match self {
                    $(Self::$pass => $run,)*
                }
            }
        }
    };
}

passes! { |buffers, cx, ipo, work|
    /// Replaces calls with their callees.
    Inline "inline" buffers.inliner.run(cx, ipo, work);
    /// Splits small structs and arrays into their members.
    Split "split" split::run(cx, work);
    /// Splits slots into variables, and builds SSA for them.
    Promote "promote" buffers.promoter.run(cx, work);
    /// Folds, numbers values, forwards loads, drops stores and decides branches.
    Simplify "simplify" buffers.simplifier.run(cx, ipo, work);
    /// Removes dead code, and joins blocks.
    Sweep "sweep" buffers.sweep.run(work, |callee| ipo.is_pure(cx, callee));
    /// Drops needless handlers, and turns a throw that its own function catches into a jump.
    Handlers "handlers" handlers::run(cx, ipo, work);
    /// Turns a function's last call of itself into a loop.
    TailRecursion "tail-recursion" tail_recursion::run(cx, ipo.own, work);
    /// Splits the block parameters that hold two halves in one integer.
    Unpack "unpack" unpack::run(work);
    /// Replaces a switch with branches or with arithmetic, where that is less work.
    LowerSwitches "lower-switches" switches::run(work);
    /// Sends an edge past a branch that it decides.
    Thread "thread" thread::run(cx, work);
    /// Replaces a branch around a little arithmetic with selects.
    IfConvert "if-convert" if_convert::run(work);
    /// Moves the test of a loop to its bottom.
    Rotate "rotate" rotate::run(cx, work);
    /// Unrolls a short loop wholly.
    Unroll "unroll" unroll::run(cx, work);
    /// Moves what does not change out of a loop.
    Hoist "hoist" buffers.hoister.run(cx, ipo, work);
    /// Keeps what a loop loads and stores in a parameter.
    Carry "carry" carry::run(cx, ipo, work);
    /// Replaces a loop that only counts, fills or copies.
    CollapseLoops "collapse-loops" collapse::run(cx, ipo, work);
    /// Has a short loop do several turns between its tests.
    Widen "unroll-partly" widen::run(cx, work);
    /// Does once what several blocks do last.
    MergeTails "merge-tails" merge_tails::run(cx, work);
    /// Makes two branches of one on an `and` or an `or`.
    ShortCircuit "short-circuit" short_circuit::run(work);
    /// Moves an instruction to the block that uses it.
    Sink "sink" buffers.sinker.run(cx, work);
    /// Lets slots that are never in use together share their bytes.
    ShareSlots "share-slots" share_slots::run(cx, work);
    /// Gives each block parameter and select of a reference the most exact type that its values have.
    Refine "refine" refine::run(cx, work);
    /// Replaces the structs and arrays that do not escape with their fields.
    Scalarise "scalarise" scalarise::run(cx, work);
    /// Gives the default answer to each `is_constant` and `object_size` that is still open.
    CloseQueries "close-queries" queries::close(work);
}

impl Pass {
    /// The pass that the command line calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|pass| pass.name() == name)
    }
}
