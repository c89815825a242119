//! What can be asked of an opcode. The answers come from its row in [`table`].

mod relaxed;
mod table;

use bitflags::bitflags;

pub use self::relaxed::Relaxed;
pub use self::table::Opcode;
use self::table::{ALL, ARITIES, PROPERTIES, ROWS, TERMINATOR_KINDS};
use crate::Flags;
use crate::shape::Shape;

bitflags! {
    /// What code motion and folding need to know about an opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u16 {
        /// The first two operands can change places.
        const COMMUTES = 1;
        /// It traps on some operands, unless it is `unchecked`.
        const MAY_TRAP = 1 << 1;
        /// Its result depends on memory or other state.
        const READS = 1 << 2;
        /// It changes memory or other state.
        const WRITES = 1 << 3;
        /// It ends a block. Its shape says so.
        const TERMINATES = 1 << 4;
        /// Its values stand in no block. Its shape says so.
        const FLOATS = 1 << 5;
        /// Its values are constants or addresses.
        const LITERAL = 1 << 6;
        /// It calls a function.
        const CALLS = 1 << 7;
        /// Its immediate is a symbol.
        const NAMES_SYMBOL = 1 << 8;
        /// Its result is a new object each time that it runs. So it may be dropped, but never shared or repeated.
        const ALLOCATES = 1 << 9;
    }
}

impl Properties {
    /// The properties that follow from a shape. A `Fixed`, `Declared` or `Lowered` row states its own.
    #[deny(clippy::wildcard_enum_match_arm)]
    const fn of_shape(shape: Shape) -> Self {
        use Shape::*;
        use TerminatorKind::*;
        match shape {
            Terminator(Jump | Branch | Switch | Table | Return | Trap | Unreachable) => {
                Self::TERMINATES
            }
            Terminator(Invoke) => Self::TERMINATES.union(Self::CALLS),
            Terminator(Throw) => Self::TERMINATES,
            Floating => Self::FLOATS,
            Call => Self::CALLS.union(Self::NAMES_SYMBOL),
            CallIndirect => Self::CALLS,
            GetGlobal | SetGlobal => Self::NAMES_SYMBOL,
            Unary(_) | Binary(_) | Ternary(_) | Test(_) | Convert(..) | Scale | Exponent
            | PtrAdd | Select | Reduce(_) | Splat | Shuffle | Make | Extract | Insert | Load
            | Store | Update(_) | Exchange | Wait | Copy | Fill | Allocate | Query
            | NextArgument | Fixed(..) | Consume | Declared(..) | Lowered(_) => Self::empty(),
        }
    }
}

/// Where an opcode may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// In the IR that front ends write and the optimiser improves. The legaliser replaces it.
    Source,
    /// In legal IR alone.
    Legal,
    /// In the IR of front ends and in legal IR.
    Both,
}

/// How a block ends. Match it whole, so that a new terminator fails to compile where it needs a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TerminatorKind {
    /// `br`: no operand, and one edge.
    Jump,
    /// `br_if`: a condition, with the edge for true and then that for false.
    Branch,
    /// `switch`: an integer and distinct constants, with the default edge and then one edge per constant.
    Switch,
    /// `br_table`, in legal IR: an index, with the default edge and then those that its table picks from.
    Table,
    /// `ret`: the function's results, and no edge.
    Return,
    /// `trap`: no operand and no edge.
    Trap,
    /// `unreachable`: no operand and no edge.
    Unreachable,
    /// `invoke` and `invoke_indirect`: a [call](crate::BodyView::call_info), with the edge that it returns to and then
    /// its [handlers](crate::BodyView::catch).
    Invoke,
    /// `throw`, with a payload, and `throw_ref`, with an exception. Each edge is a [handler](crate::BodyView::catch).
    Throw,
}

struct Row {
    name: &'static str,
    summary: &'static str,
    shape: Shape,
    stage: Stage,
    /// Empty if they are the shape's.
    operand_names: &'static [&'static str],
    flags: Flags,
}

impl Opcode {
    /// Every opcode, in the order of the manual.
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied()
    }

    /// The opcode's name in the text form.
    pub fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    /// What the opcode does, in a sentence or two.
    pub fn summary(self) -> &'static str {
        ROWS[self as usize].summary.trim_start()
    }

    /// The flags that an instruction with this opcode may carry.
    #[inline]
    pub fn allowed_flags(self) -> Flags {
        ROWS[self as usize].flags
    }

    /// Whether an instruction with this opcode may state an alignment.
    pub fn takes_alignment(self) -> bool {
        self.shape().has_alignment() || matches!(self, Self::MemoryLoad | Self::MemoryStore)
    }

    /// Where the opcode may stand.
    #[inline]
    pub fn stage(self) -> Stage {
        ROWS[self as usize].stage
    }

    /// The names of the operands, in order. Where there is no fixed [arity](Self::arity), a plural stands for a list.
    pub fn operand_names(self) -> &'static [&'static str] {
        match ROWS[self as usize].operand_names {
            [] => self.shape().operand_names(),
            own => own,
        }
    }

    /// How many operands there are; `None` for a list.
    #[inline]
    pub fn arity(self) -> Option<u8> {
        ARITIES[self as usize]
    }

    /// How the opcode ends a block, if it does.
    #[inline]
    pub fn terminator_kind(self) -> Option<TerminatorKind> {
        TERMINATOR_KINDS[self as usize]
    }

    /// Whether values of this opcode stand in no block: literals, parameters, the later results of a call, and what a handler gets.
    #[inline]
    #[doc(hidden)]
    pub fn is_floating(self) -> bool {
        self.is(Properties::FLOATS)
    }

    /// Whether values of this opcode are constants or addresses, which are spelled out at each use.
    #[inline]
    pub fn is_literal(self) -> bool {
        self.is(Properties::LITERAL)
    }

    #[doc(hidden)]
    #[inline]
    pub fn shape(self) -> Shape {
        ROWS[self as usize].shape
    }

    /// Whether the opcode has any of `properties`.
    #[doc(hidden)]
    #[inline]
    pub fn is(self, properties: Properties) -> bool {
        PROPERTIES[self as usize].intersects(properties)
    }

    /// If the opcode asks what the compiler knows, the answer for when it knows nothing.
    #[doc(hidden)]
    #[inline]
    pub fn default_answer(self) -> Option<u64> {
        match self {
            Self::IsConstant | Self::ObjectSizeMin => Some(0),
            Self::ObjectSizeMax => Some(u64::MAX),
            _ => None,
        }
    }

    /// The opcode that gives the same result with the first two operands exchanged.
    #[inline]
    #[doc(hidden)]
    pub fn swapped(self) -> Option<Self> {
        use Opcode::*;
        const MIRRORS: [(Opcode, Opcode); 8] = [
            (Ult, Ugt),
            (Ule, Uge),
            (Slt, Sgt),
            (Sle, Sge),
            (Folt, Fogt),
            (Fole, Foge),
            (Fult, Fugt),
            (Fule, Fuge),
        ];
        if self.is(Properties::COMMUTES) { Some(self) } else { self.partner(&MIRRORS) }
    }

    /// The comparison that gives the opposite answer.
    #[inline]
    #[doc(hidden)]
    pub fn negated(self) -> Option<Self> {
        use Opcode::*;
        const OPPOSITES: [(Opcode, Opcode); 12] = [
            (Eq, Ne),
            (Ult, Uge),
            (Ule, Ugt),
            (Slt, Sge),
            (Sle, Sgt),
            (Foeq, Fune),
            (Fone, Fueq),
            (Folt, Fuge),
            (Fole, Fugt),
            (Fogt, Fule),
            (Foge, Fult),
            (Ford, Funo),
        ];
        self.partner(&OPPOSITES)
    }

    #[inline]
    fn partner(self, pairs: &[(Self, Self)]) -> Option<Self> {
        pairs.iter().find_map(|&(a, b)| if a == self { Some(b) } else { (b == self).then_some(a) })
    }
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_is_found_by_name_and_names_its_operands() {
        for opcode in Opcode::all() {
            assert_eq!(Opcode::from_name(opcode.name()), Some(opcode));
            let names = opcode.operand_names().len();
            assert!(opcode.arity().map_or(names > 0, |arity| names == arity.into()), "{opcode}");
        }
    }

    #[test]
    fn an_opcode_without_a_typing_rule_is_legal_only() {
        let lowered = Opcode::all().filter(|opcode| matches!(opcode.shape(), Shape::Lowered(_)));
        lowered.for_each(|opcode| assert_eq!(opcode.stage(), Stage::Legal, "{opcode}"));
    }
}
