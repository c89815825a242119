//! One instruction, in 16 bytes.

use bitflags::bitflags;

use crate::flag_set::flag_set;
use crate::ids::SignatureRef;
use crate::opcode::Properties;
use crate::{Opcode, Relaxed, Slot, Symbol, Type, Value};

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    struct Bits: u8 {
        const UNCHECKED = 1;
        const NOWRAP = 1 << 1;
        const VOLATILE = 1 << 2;
        const ATOMIC = 1 << 3;
        const TAIL = 1 << 4;
        const MUST_TAIL = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NOTHROW = 1 << 7;
    }
}

flag_set! {
    /// A front end's promises and demands about one instruction.
    Flags(Bits) {
        /// The operands are in range. If they are not, a shift or conversion gives an arbitrary value,
        /// and a division, a cast or an access through a reference does that or traps.
        UNCHECKED "unchecked";
        /// The result, with the operands read as unsigned, does not wrap. If it does, it is arbitrary.
        NOWRAP "nowrap";
        /// The access happens as written, and in order with others of its kind.
        VOLATILE "volatile";
        /// The access is indivisible and sequentially consistent. Its address is naturally aligned.
        ATOMIC "atomic";
        /// The callee does not touch the caller's frame, so the call may become a jump.
        TAIL "tail";
        /// As `TAIL`, and the call must become a jump. A `ret` of its results follows it.
        MUST_TAIL "musttail";
        /// The address and the result lie in one object or at its end, and that is smaller than half of the address
        /// space. If they do not, the result is arbitrary. An access at the result stays within that object.
        INBOUNDS "inbounds";
        /// The callee throws nothing, unless with a [forced](crate::Tag::forced) tag.
        NOTHROW "nothrow";
    }
}

/// What an instruction names besides its operands, a symbol and a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Immediate {
    /// The position of the field that a `struct.get` or a `struct.set` accesses.
    Field(u32),
    /// The type that a `ref.test` asks for.
    Type(Type),
    /// The opcode whose work a `memory.atomic` does.
    Atomic(Opcode),
    /// What a `relaxed` does.
    Relaxed(Relaxed),
}

impl Immediate {
    /// The immediate as an instruction holds it.
    #[doc(hidden)]
    pub fn bits(self) -> u32 {
        match self {
            Self::Field(position) => position,
            Self::Type(ty) => ty.to_immediate(),
            Self::Atomic(opcode) => opcode as u32,
            Self::Relaxed(operation) => operation as u32,
        }
    }
}

/// An opcode with its operands and immediates. Its type is kept beside it, in the [`Body`](super::Body).
///
/// The three words hold up to three operands, or the place and length of an operand list. The last one,
/// where it is free, holds an immediate: a symbol, a signature or an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// What the instruction does.
    pub opcode: Opcode,
    /// A subset of the opcode's allowed flags.
    pub flags: Flags,
    /// The alignment and the [part](Self::part_bytes), as the digits of a number in base `SIZE_BASE`. Each is one more than
    /// its logarithm, or zero if there is none.
    sizes: u8,
    pub(super) words: [Value; 3],
}

const SIZE_BASE: u8 = 33;
const _: () = assert!(size_of::<Inst>() == 16);

impl Inst {
    /// An instruction with as many operands as its opcode has. [`Body::list`](super::Body::list) makes the others.
    #[inline]
    pub fn new(opcode: Opcode, operands: &[Value]) -> Self {
        debug_assert_eq!(opcode.arity().map(usize::from), Some(operands.len()), "{opcode}");
        let word = |index: usize| operands.get(index).copied().unwrap_or(Value::from_bits(0));
        Self { words: [word(0), word(1), word(2)], ..Self::raw(opcode, [0; 3]) }
    }

    #[inline]
    pub(super) fn raw(opcode: Opcode, words: [u32; 3]) -> Self {
        Self { opcode, flags: Flags::empty(), sizes: 0, words: words.map(Value::from_bits) }
    }

    #[inline]
    pub(super) fn wide(opcode: Opcode, bits: u64, immediate: u32) -> Self {
        Self::raw(opcode, [bits as u32, (bits >> 32) as u32, immediate])
    }

    /// The same instruction with these flags.
    #[inline]
    #[must_use]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The same instruction, stating an alignment of `bytes`, a power of two.
    #[inline]
    #[must_use]
    pub fn with_align(self, bytes: u32) -> Self {
        let digit = bytes.trailing_zeros().min(31) as u8 + 1;
        Self { sizes: self.sizes - self.sizes % SIZE_BASE + digit, ..self }
    }

    /// Has a lowered opcode work on so many bytes: none, or a power of two up to 16.
    #[inline]
    pub fn set_part_bytes(&mut self, bytes: u8) {
        debug_assert!(bytes <= 16 && bytes.count_ones() <= 1);
        self.sizes = self.sizes % SIZE_BASE + SIZE_BASE * (8 - bytes.leading_zeros() as u8);
    }

    /// How many bytes a lowered opcode works on.
    #[inline]
    pub fn part_bytes(&self) -> u8 {
        1 << (self.sizes / SIZE_BASE) >> 1
    }

    /// The same instruction with an immediate. It has a list, or at most two operands.
    #[inline]
    #[must_use]
    pub fn with_immediate(mut self, immediate: u32) -> Self {
        debug_assert_ne!(self.opcode.arity(), Some(3));
        self.words[2] = Value::from_bits(immediate);
        self
    }

    /// The same instruction, naming a function or a global.
    #[inline]
    #[must_use]
    pub fn with_symbol(self, symbol: Symbol) -> Self {
        self.with_immediate(symbol.as_bits())
    }

    /// The same instruction, naming a signature.
    #[inline]
    #[must_use]
    pub fn with_signature(self, signature: SignatureRef) -> Self {
        self.with_immediate(signature.as_bits())
    }

    /// The operand at `index` of an instruction that has no list.
    #[inline]
    pub fn operand(&self, index: usize) -> Value {
        debug_assert!(
            self.opcode.arity().is_some_and(|arity| index < arity.into()),
            "{}",
            self.opcode
        );
        self.words[index]
    }

    /// Where the list of operands starts in the body's pool.
    #[inline]
    pub(super) fn list_start(&self) -> usize {
        self.words[0].as_bits() as usize
    }

    /// How many operands the list has.
    #[inline]
    pub(super) fn list_len(&self) -> usize {
        self.words[1].as_bits() as usize
    }

    /// The stated alignment in bytes. Without one, a load or store has its type's, a copy or fill has 1,
    /// and `stack.alloc` has the stack's.
    #[inline]
    pub fn align(&self) -> Option<u32> {
        (self.sizes % SIZE_BASE).checked_sub(1).map(|log| 1 << log)
    }

    /// The immediate: a lowered access's offset, or the position of a `Param`, a `Result` or a `Payload`.
    #[inline]
    pub fn immediate(&self) -> u32 {
        self.words[2].as_bits()
    }

    /// What the immediate means, for an opcode that has such a one.
    pub fn typed_immediate(&self) -> Option<Immediate> {
        let bits = self.immediate();
        match self.opcode {
            Opcode::StructGet | Opcode::StructSet => Some(Immediate::Field(bits)),
            Opcode::RefTest => Some(Immediate::Type(Type::from_immediate(bits))),
            Opcode::MemoryAtomic => Opcode::all().nth(bits as usize).map(Immediate::Atomic),
            Opcode::Relaxed => Relaxed::all().nth(bits as usize).map(Immediate::Relaxed),
            _ => None,
        }
    }

    /// The type that a `ref.test` asks for.
    #[inline]
    pub fn tested_type(&self) -> Type {
        Type::from_immediate(self.immediate())
    }

    /// The symbol of an `Address`, an `Entity`, a call, a `throw` or an access to a global.
    #[inline]
    pub fn symbol(&self) -> Symbol {
        Symbol::from_bits(self.immediate())
    }

    /// The slot of a `SlotAddress`.
    #[inline]
    pub fn slot(&self) -> Slot {
        Slot::from_bits(self.immediate())
    }

    /// The signature of an indirect call.
    #[inline]
    pub fn signature(&self) -> SignatureRef {
        SignatureRef::from_bits(self.immediate())
    }

    /// The constant that an `Address` or `SlotAddress` adds.
    #[inline]
    pub fn offset(&self) -> i64 {
        self.bits() as i64
    }

    /// The bits of a `Const` of at most 64 bits, or the offset of an `Entity`.
    #[inline]
    pub fn bits(&self) -> u64 {
        u64::from(self.words[0].as_bits()) | u64::from(self.words[1].as_bits()) << 32
    }

    /// Whether the immediate of a lowered instruction is the displacement of an access.
    #[inline]
    pub fn has_displacement(&self) -> bool {
        self.sizes >= SIZE_BASE
            && self.opcode.is(Properties::READS.union(Properties::WRITES))
            && matches!(self.opcode.arity(), Some(1 | 2))
    }

    /// Whether the instruction is an atomic load or store.
    #[inline]
    pub fn is_atomic(&self) -> bool {
        self.flags.contains(Flags::ATOMIC)
    }

    /// Whether the instruction must run even if its result is unused, and in order with others like it.
    #[inline]
    pub fn has_effect(&self) -> bool {
        // Every pass asks, and no branch predictor can guess, so nothing here short-circuits.
        self.opcode.is(Properties::WRITES.union(Properties::TERMINATES))
            | self.flags.intersects(Flags::VOLATILE.union(Flags::ATOMIC))
            | self.opcode.is(Properties::MAY_TRAP) & !self.flags.contains(Flags::UNCHECKED)
    }
}
