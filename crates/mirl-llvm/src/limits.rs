//! The stated limits on input. They bound recursion, and how much IR a few bytes can ask for.

/// How deeply types, constants and aliases may nest.
pub(crate) const MAX_NESTING: u32 = 256;
/// How many scalars an aggregate may hold when it is a value. In memory it may hold any number.
pub(crate) const MAX_LEAVES: u64 = 4096;
/// The width of the widest vector.
pub(crate) const MAX_VECTOR_BITS: u32 = 1 << 16;
/// The size of the largest type.
pub(crate) const MAX_TYPE_BYTES: u64 = 1 << 62;
/// The greatest alignment of a global or a stack slot.
pub(crate) const MAX_ALIGN: u32 = 1 << 31;
/// How many constants, parameters and bytes of names each bit of bitcode may stand for.
pub(crate) const MAX_EXPANSION_PER_BIT: u64 = 64;
/// The size of the largest file of bitcode. An origin of mirl's IR can name each of its bits, and so can a `usize`.
pub(crate) const MAX_BITCODE_BYTES: u32 = if usize::BITS < 64 { 128 << 20 } else { 448 << 20 };
