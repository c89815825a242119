//! The terms in which every machine states its relocations.
//!
//! A relocation computes `operand - origin` and puts that in a field, or else aims a branch. Fields and
//! branches are pure functions of one word, so none can touch another byte.

use super::Unit;

/// What one type of relocation does.
#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) name: &'static str,
    pub(crate) action: Action,
}

#[derive(Debug)]
pub(crate) enum Action {
    /// A hint or a mark, which changes no byte.
    Nothing,
    Put(Operand, Origin, Field),
    Aim(Branch),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    /// The symbol, plus the addend.
    Symbol,
    /// The GOT slot that holds the symbol, plus the addend.
    Slot,
    /// The GOT slot that holds the sum of symbol and addend.
    SlotOfSum,
    /// The start of the GOT, plus the addend.
    Got,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Zero,
    /// The address of the field.
    Place,
    /// The 4 KiB page of the field.
    PlacePage,
    Got,
    GotPage,
}

/// Where a word keeps a value.
#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) unit: Unit,
    /// Finds the addend of a REL relocation in the word. There is none where the ABI has only RELA.
    pub(super) addend: Option<fn(u64) -> i64>,
    pub(crate) half: Option<Half>,
    /// The word with the value in it, if that fits.
    pub(crate) insert: fn(u64, i64) -> Option<u64>,
}

/// The part of a REL addend that a field holds, where it takes two fields to hold one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Half {
    High,
    Low,
}

/// An instruction that can go through a stub. On ARM, bit 0 of a destination selects Thumb.
#[derive(Debug)]
pub(crate) struct Branch {
    pub(crate) unit: Unit,
    pub(super) addend: Option<fn(u64) -> i64>,
    /// How far the program counter is ahead of the place. The addend makes up for that.
    pub(crate) bias: i64,
    /// Bit 0 of the destination, by the instruction alone. It counts if the symbol is not a function.
    pub(crate) stated_mode: fn(u64) -> u64,
    /// Where it enters a stub.
    pub(crate) stub_entry: u64,
    /// Where it goes for an absent weak symbol, from its place, if the ABI makes that a step forward.
    pub(crate) skip: Option<u64>,
    /// The word that goes from a place to a destination, if there is one.
    pub(crate) aim: fn(u64, u64, u64) -> Option<u64>,
}

impl Rule {
    /// The word that it changes.
    pub(crate) fn unit(&self) -> Option<Unit> {
        match self.action {
            Action::Nothing => None,
            Action::Put(_, _, Field { unit, .. }) | Action::Aim(Branch { unit, .. }) => Some(unit),
        }
    }

    pub(crate) fn implicit_addend(&self, word: u64) -> Option<i64> {
        match self.action {
            Action::Nothing => None,
            Action::Put(_, _, Field { addend, .. }) | Action::Aim(Branch { addend, .. }) => {
                addend.map(|addend| addend(word))
            }
        }
    }
}

/// Looks a type of relocation up in rows of `NAME | NAME => action`. The names are in the caller's `elf`.
macro_rules! rules {
    ($number:expr; $($($name:ident)|+ => $action:expr,)*) => {
        match $number {
            $($(elf::$name => {
                Some(&const { $crate::target::Rule { name: stringify!($name), action: $action } })
            })+)*
            _ => None,
        }
    };
}
pub(super) use rules;

impl Field {
    pub(super) const fn new(
        unit: Unit,
        addend: Option<fn(u64) -> i64>,
        insert: fn(u64, i64) -> Option<u64>,
    ) -> Self {
        Self { unit, addend, half: None, insert }
    }

    const fn word32(insert: fn(u64, i64) -> Option<u64>) -> Self {
        Self::new(Unit::Word32, Some(|word| sign_extend(word, 32)), insert)
    }
}

pub(super) const WORD64: Field =
    Field::new(Unit::Word64, Some(|word| word as i64), |_, value| Some(value as u64));
pub(super) const SIGNED32: Field = Field::word32(|_, value| signed(value, 32, 0));
pub(super) const UNSIGNED32: Field = Field::word32(|_, value| unsigned(value, 32, 0));
/// Signed or unsigned.
pub(super) const WORD32: Field =
    Field::word32(|_, value| signed(value, 32, 0).or(unsigned(value, 32, 0)));

/// `count` bits of `word`, from bit `low` up.
pub(super) fn bits(word: u64, low: u32, count: u32) -> u64 {
    word >> low & ((1 << count) - 1)
}

/// `word`, with the low `count` bits of `value` from bit `low` up.
pub(super) fn with_bits(word: u64, low: u32, count: u32, value: u64) -> u64 {
    word & !(((1 << count) - 1) << low) | bits(value, 0, count) << low
}

pub(super) fn sign_extend(word: u64, count: u32) -> i64 {
    ((word << (64 - count)) as i64) >> (64 - count)
}

/// The signed field of `count` bits that gives `value` when shifted left by `scale`.
pub(super) fn signed(value: i64, count: u32, scale: u32) -> Option<u64> {
    let field = bits(value as u64, scale, count);
    (sign_extend(field, count) << scale == value).then_some(field)
}

/// The unsigned field of `count` bits that gives `value` when shifted left by `scale`.
pub(super) fn unsigned(value: i64, count: u32, scale: u32) -> Option<u64> {
    let field = bits(value as u64, scale, count);
    (field << scale == value as u64).then_some(field)
}

pub(super) fn distance(from: u64, to: u64) -> i64 {
    to.wrapping_sub(from) as i64
}
