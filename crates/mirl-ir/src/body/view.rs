//! How code outside mirl holds and reads a body, without seeing how it is stored.

use super::{Body, CallInfo, Catch, Flags, Immediate, StackSlot};
use crate::ids::{Edge, SignatureRef};
use crate::opcode::Properties;
use crate::{Block, Opcode, Signature, Slot, Symbol, Type, Value};

/// A body that belongs to no module yet. The default one has no block.
#[derive(Clone, Debug, Default)]
pub struct FunctionBody(Body);

impl FunctionBody {
    /// Reads the body.
    pub fn view(&self) -> BodyView<'_> {
        BodyView(&self.0)
    }

    #[doc(hidden)]
    pub fn into_storage(self) -> Body {
        self.0
    }
}

#[doc(hidden)]
impl From<Body> for FunctionBody {
    fn from(body: Body) -> Self {
        Self(body)
    }
}

/// Reads the body of one function.
///
/// An instruction and its first result are one [`Value`]. Constants, addresses and parameters are values that
/// stand in no block. A method may panic on an id from another body, and only a body that does not verify holds one.
#[derive(Clone, Copy, Debug)]
pub struct BodyView<'a>(&'a Body);

#[doc(hidden)]
impl<'a> From<&'a Body> for BodyView<'a> {
    #[inline]
    fn from(body: &'a Body) -> Self {
        Self(body)
    }
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The value is a constant or an address, and is defined everywhere.
    Literal,
    /// The value is the parameter at this position of a block.
    Param(Block, u32),
    /// The value is the result at this position of an instruction. The first result is the instruction itself.
    Result(Value, u32),
    /// It is what a handler gets: an [`EdgeArg::Payload`] or an [`EdgeArg::Exception`].
    Caught,
}

/// What an edge gives to a parameter of its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeArg {
    /// A value that is defined before the terminator.
    Value(Value),
    /// The result at this position of the terminator itself. It exists only on the edge that an `invoke` returns to.
    Result(u32),
    /// The value at this position of the payload that the edge, a handler with a tag, has caught.
    Payload(u32),
    /// The exception that the edge, a handler, has caught.
    Exception,
}

/// Blocks and edges.
impl<'a> BodyView<'a> {
    /// The block where the function starts. Its parameters are the function's.
    pub fn entry(self) -> Block {
        self.0.entry()
    }

    /// Every block, reachable or not, by rising [index](Block::index).
    pub fn blocks(self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        self.0.blocks()
    }

    /// How many blocks there are.
    pub fn block_count(self) -> usize {
        self.0.block_count()
    }

    /// The parameters of `block`.
    pub fn params(self, block: Block) -> &'a [Value] {
        self.0.params(block)
    }

    /// The instructions of `block`, in order, with its terminator.
    pub fn instructions(self, block: Block) -> &'a [Value] {
        self.0.insts(block)
    }

    /// The terminator of `block`. In a body that verifies, every block has one.
    pub fn terminator(self, block: Block) -> Option<Value> {
        self.0
            .insts(block)
            .last()
            .copied()
            .filter(|&last| self.opcode(last).is(Properties::TERMINATES))
    }

    /// The edges that leave `block`, in the order that its terminator's [kind](crate::TerminatorKind) states.
    pub fn edges(
        self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Edge> + ExactSizeIterator + Clone + use<> {
        self.0.edges(block)
    }

    /// Where `edge` leads.
    pub fn destination(self, edge: Edge) -> Block {
        self.0.destination(edge)
    }

    /// What `edge` catches, if it is a handler. The first handler of a terminator that matches an exception gets it.
    pub fn catch(self, edge: Edge) -> Option<Catch> {
        self.0.catch(edge)
    }

    /// What `edge`, which leaves `from`, gives to the parameters of its destination.
    pub fn edge_args(
        self,
        from: Block,
        edge: Edge,
    ) -> impl ExactSizeIterator<Item = EdgeArg> + use<'a> {
        self.0.args(edge).iter().map(move |&arg| self.0.edge_arg(from, arg))
    }
}

/// Values and instructions.
impl<'a> BodyView<'a> {
    /// Every value, by rising [index](Value::index). That includes those which no block holds any more.
    pub fn values(self) -> impl Iterator<Item = Value> + use<> {
        self.0.values()
    }

    /// How many values there are.
    pub fn value_count(self) -> usize {
        self.0.value_count()
    }

    /// What defines `value`.
    pub fn definition(self, value: Value) -> Definition {
        let inst = self.0.inst(value);
        match inst.opcode {
            Opcode::Param => Definition::Param(self.0.block_of_param(value), inst.immediate()),
            Opcode::Result => Definition::Result(self.0.call_of(value), inst.immediate()),
            Opcode::Payload | Opcode::Exception => Definition::Caught,
            opcode if opcode.is_literal() => Definition::Literal,
            _ => Definition::Result(value, 0),
        }
    }

    /// The opcode of `value`.
    pub fn opcode(self, value: Value) -> Opcode {
        self.0.opcode(value)
    }

    /// The type of `value`; `void` for an instruction without results.
    pub fn ty(self, value: Value) -> Type {
        self.0.ty(value)
    }

    /// The operands of `inst`, which its opcode [names](Opcode::operand_names). The arguments of edges are not among them.
    pub fn operands(self, inst: Value) -> &'a [Value] {
        self.0.operands(inst)
    }

    /// Every result of `inst`.
    pub fn results(
        self,
        inst: Value,
    ) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        self.0.results(inst)
    }

    /// The flags of `inst`.
    pub fn flags(self, inst: Value) -> Flags {
        self.0.inst(inst).flags
    }

    /// The alignment in bytes that `inst` states, if any.
    pub fn align(self, inst: Value) -> Option<u32> {
        self.0.inst(inst).align()
    }

    /// Whether `inst` must run even if its result is unused: it writes, may trap, is volatile or atomic, or ends a block.
    pub fn has_effect(self, inst: Value) -> bool {
        self.0.inst(inst).has_effect()
    }

    /// Whether the result of `inst` depends on memory or other state.
    pub fn reads_state(self, inst: Value) -> bool {
        self.opcode(inst).is(Properties::READS)
    }

    /// The callee and the arguments of `inst`, if it is a call.
    pub fn call_info(self, inst: Value) -> Option<CallInfo<'a>> {
        self.0.call_info(inst)
    }

    /// The signature that an [indirect call](crate::Callee::Indirect) names.
    pub fn signature(self, signature: SignatureRef) -> &'a Signature {
        &self.0.signatures()[signature]
    }

    /// The symbol that `value` names: a callee, a global, a tag, or that of an address or an entity.
    pub fn symbol(self, value: Value) -> Option<Symbol> {
        self.0.inst(value).named_symbol()
    }

    /// The field, the type or the operation that `inst` names, if its opcode has such an immediate.
    pub fn immediate(self, inst: Value) -> Option<Immediate> {
        self.0.inst(inst).typed_immediate()
    }

    /// The byte offset at which `value` was written, if the body was read from text.
    pub fn offset(self, value: Value) -> Option<usize> {
        self.0.text_origin(self.0.origin(value)).offset()
    }
}

/// Literals and slots.
impl<'a> BodyView<'a> {
    /// The bits of `value`, if it is a constant of at most 64 bits.
    pub fn as_constant(self, value: Value) -> Option<u64> {
        self.0.as_constant(value)
    }

    /// The bits of `value` as 64-bit words with the lowest first, if it is a constant. Lane 0 is the lowest.
    pub fn as_constant_words(self, value: Value) -> Option<impl Iterator<Item = u64> + use<'a>> {
        let words = 0..self.ty(value).constant_bits().div_ceil(64);
        (self.opcode(value) == Opcode::Const)
            .then(|| words.map(move |word| self.0.constant_word(value, word)))
    }

    /// The symbol and the offset from it, if `value` is the address of one.
    pub fn as_address(self, value: Value) -> Option<(Symbol, i64)> {
        let inst = self.0.inst(value);
        (inst.opcode == Opcode::Address).then(|| (inst.symbol(), inst.offset()))
    }

    /// The table, memory or segment and the offset, if `value` is an [entity](Opcode::Entity).
    pub fn as_entity(self, value: Value) -> Option<(Symbol, u64)> {
        self.0.as_entity(value).map(|symbol| (symbol, self.0.inst(value).bits()))
    }

    /// The slot and the offset into it, if `value` is the address of one.
    pub fn as_slot_address(self, value: Value) -> Option<(Slot, i64)> {
        let inst = self.0.inst(value);
        (inst.opcode == Opcode::SlotAddress).then(|| (inst.slot(), inst.offset()))
    }

    /// The stack slots, by rising [index](Slot::index).
    pub fn slots(self) -> impl ExactSizeIterator<Item = (Slot, StackSlot)> + use<'a> {
        self.0.slots.iter().map(|(slot, &room)| (slot, room))
    }

    /// A copy of the body.
    pub fn to_body(self) -> FunctionBody {
        FunctionBody(self.0.clone())
    }

    #[doc(hidden)]
    #[inline]
    pub fn storage(self) -> &'a Body {
        self.0
    }
}
