//! The body of one function: values, blocks and edges in flat, reusable buffers.
//!
//! An instruction and its first result are one [`Value`]. Constants, addresses and parameters are values
//! that stand in no block, so they dominate whatever can name them. The first block is the entry; its
//! parameters are the function's, and no edge leads to it.
//!
//! Nothing here checks anything: that is the verifier's job.

mod call;
mod constants;
mod fields;
mod handlers;
mod inst;
mod origin;
mod view;

use std::sync::LazyLock;

use cranelift_entity::{EntityList, EntityRef, ListPool, PrimaryMap};
use rustc_hash::FxHashMap;

pub use self::call::{CallInfo, Callee};
pub use self::handlers::Catch;
pub use self::inst::{Flags, Immediate, Inst};
pub use self::origin::Origin;
pub use self::view::{BodyView, Definition, EdgeArg, FunctionBody};
use crate::debug::body_info::BodyDebugInfo;
use crate::ids::{Edge, SignatureRef};
use crate::notes::Notes;
use crate::spelling::LocalNames;
use crate::{Block, Opcode, Signature, Slot, Type, Value};

/// Room in the frame for `count` values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackSlot {
    /// The type of an element.
    pub ty: Type,
    /// The number of elements.
    pub count: u64,
    /// The alignment in bytes, a power of two, if it is not the type's.
    pub align: Option<u32>,
    /// Where in the frame the slot belongs.
    pub role: SlotRole,
}

impl StackSlot {
    /// A slot with these fields.
    #[doc(hidden)]
    pub fn new(ty: Type, count: u64, align: Option<u32>, role: SlotRole) -> Self {
        Self { ty, count, align, role }
    }
}

/// What a slot is to a stack protector. Slots lie in this order, so a buffer that overflows meets a canary first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SlotRole {
    /// A slot that is neither a buffer nor a canary.
    Plain,
    /// A slot that may be overrun.
    Buffer,
    /// A slot that is checked before the function returns.
    Canary,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Node {
    inst: Inst,
    ty: Type,
    origin: Origin,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct BlockData {
    params: EntityList<Value>,
    insts: EntityList<Value>,
    first_edge: u32,
    edge_count: u32,
}

#[derive(Clone, Debug, PartialEq)]
struct EdgeData {
    to: Block,
    args: EntityList<Value>,
}

/// How a person wrote a body, which means nothing to the compiler.
#[derive(Clone, Debug, Default, PartialEq)]
struct Written {
    names: LocalNames,
    notes: Notes,
}

/// The instructions of one function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    nodes: PrimaryMap<Value, Node>,
    blocks: PrimaryMap<Block, BlockData>,
    edges: PrimaryMap<Edge, EdgeData>,
    /// What each edge catches, up to the last that is a handler.
    catches: Vec<Option<Catch>>,
    /// Lists that grow: the parameters and instructions of blocks, and the arguments of edges.
    lists: ListPool<Value>,
    operands: Vec<Value>,
    constant_words: Vec<u64>,
    signatures: PrimaryMap<SignatureRef, Signature>,
    known_signatures: FxHashMap<Signature, SignatureRef>,
    /// Most bodies have none, and are moved and copied often.
    written: Option<Box<Written>>,
    /// The function's stack slots.
    pub slots: PrimaryMap<Slot, StackSlot>,
    /// The place given to each value that is made from now on.
    pub cursor: Origin,
    /// What a debugger should know.
    pub debug_info: Option<Box<BodyDebugInfo>>,
}

impl Body {
    /// Empties the body and keeps its buffers.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.blocks.clear();
        self.edges.clear();
        self.catches.clear();
        self.lists.clear();
        self.operands.clear();
        self.constant_words.clear();
        self.signatures.clear();
        self.known_signatures.clear();
        self.slots.clear();
        self.written = None;
        self.cursor = Origin::default();
        self.debug_info = None;
    }

    /// A copy whose tables have no room to spare. It takes the debug info and the names along.
    pub(crate) fn take_copy(&mut self) -> Self {
        let (written, debug_info) = (self.written.take(), self.debug_info.take());
        Self { written, debug_info, ..self.clone() }
    }

    /// The name that `value` was given, if it has one.
    pub fn value_name(&self, value: Value) -> Option<&str> {
        self.written.as_ref()?.names.values.get(value.index())
    }

    /// Whether any value may have a name.
    #[inline]
    pub fn has_names(&self) -> bool {
        self.written.is_some()
    }

    /// Gives `value` a name. For the text form, no two of a body may be the same.
    pub fn set_value_name(&mut self, value: Value, name: &str) {
        self.names_mut().values.set(value.index(), name);
    }

    pub(crate) fn names(&self) -> &LocalNames {
        &self.written().names
    }

    pub(crate) fn names_mut(&mut self) -> &mut LocalNames {
        &mut self.written.get_or_insert_default().names
    }

    pub(crate) fn notes(&self) -> &Notes {
        &self.written().notes
    }

    pub(crate) fn notes_mut(&mut self) -> &mut Notes {
        &mut self.written.get_or_insert_default().notes
    }

    fn written(&self) -> &Written {
        static NOTHING: LazyLock<Written> = LazyLock::new(Written::default);
        self.written.as_deref().unwrap_or(&NOTHING)
    }
}

/// Values.
impl Body {
    /// How many values there are.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// Every value, used or not.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        self.nodes.keys()
    }

    /// The instruction that defines `value`.
    #[inline]
    pub fn inst(&self, value: Value) -> &Inst {
        &self.nodes[value].inst
    }

    /// The opcode of that instruction.
    #[inline]
    pub fn opcode(&self, value: Value) -> Opcode {
        self.nodes[value].inst.opcode
    }

    /// The type of `value`; `void` for an instruction without results.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    /// Where `value` was written.
    #[inline]
    pub fn origin(&self, value: Value) -> Origin {
        self.nodes[value].origin
    }

    /// Changes where `value` was written.
    #[inline]
    pub fn set_origin(&mut self, value: Value, origin: Origin) {
        self.nodes[value].origin = origin;
    }

    /// The operands of an instruction, without the arguments of its edges.
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        let inst = &self.nodes[value].inst;
        match inst.opcode.arity() {
            Some(arity) => &inst.words[..arity.into()],
            None => &self.operands[inst.list_start()..][..inst.list_len()],
        }
    }

    /// The operands of an instruction, to be changed.
    #[inline]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.nodes[value].inst;
        match inst.opcode.arity() {
            Some(arity) => &mut inst.words[..arity.into()],
            None => &mut self.operands[inst.list_start()..][..inst.list_len()],
        }
    }

    /// An instruction whose opcode takes a list.
    #[inline]
    pub fn list(&mut self, opcode: Opcode, operands: impl IntoIterator<Item = Value>) -> Inst {
        debug_assert_eq!(opcode.arity(), None, "{opcode}");
        let start = self.operands.len();
        self.operands.extend(operands);
        Inst::raw(opcode, [start as u32, (self.operands.len() - start) as u32, 0])
    }

    /// An instruction of any opcode, with as many operands as that takes.
    #[inline]
    pub fn instruction(&mut self, opcode: Opcode, operands: &[Value]) -> Inst {
        match opcode.arity() {
            Some(_) => Inst::new(opcode, operands),
            None => self.list(opcode, operands.iter().copied()),
        }
    }

    /// The same instruction with other operands, as many as its opcode takes.
    #[inline]
    pub fn with_operands(&mut self, mut inst: Inst, operands: &[Value]) -> Inst {
        match inst.opcode.arity() {
            Some(_) => {
                inst.words.iter_mut().zip(operands).for_each(|(word, &operand)| *word = operand)
            }
            None => inst.words[..2]
                .copy_from_slice(&self.list(inst.opcode, operands.iter().copied()).words[..2]),
        }
        inst
    }

    /// Replaces each operand and edge argument in `block` with what `change` gives for it.
    #[inline]
    pub fn map_uses(&mut self, block: Block, mut change: impl FnMut(&mut Self, Value) -> Value) {
        for position in 0..self.insts(block).len() {
            let inst = self.insts(block)[position];
            for position in 0..self.operands(inst).len() {
                self.operands_mut(inst)[position] = change(self, self.operands(inst)[position]);
            }
        }
        for edge in self.edges(block) {
            for position in 0..self.args(edge).len() {
                self.args_mut(edge)[position] = change(self, self.args(edge)[position]);
            }
        }
    }

    /// Makes a value without placing it in a block.
    #[inline]
    pub fn make(&mut self, inst: Inst, ty: Type) -> Value {
        self.nodes.push(Node { inst, ty, origin: self.cursor })
    }

    /// Gives `value` another definition, here at the cursor. This is how a reader settles a forward reference.
    #[inline]
    pub fn redefine(&mut self, value: Value, inst: Inst, ty: Type) {
        self.nodes[value] = Node { inst, ty, origin: self.cursor };
    }

    /// The instruction that defines `value`, to be changed.
    #[inline]
    pub fn inst_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.nodes[value].inst
    }

    /// Changes the type of `value`.
    #[inline]
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.nodes[value].ty = ty;
    }

    /// Adds a further result to `call`. A call's results are consecutive values, so this follows the call,
    /// or its last result, at once.
    pub fn add_result(&mut self, call: Value, ty: Type) -> Value {
        let position = (self.nodes.len() - call.index()) as u32;
        self.make(Inst::raw(Opcode::Result, [0, 0, position]), ty)
    }

    /// The call that gives a `Result`.
    #[inline]
    pub fn call_of(&self, result: Value) -> Value {
        Value::from_bits(result.as_bits().wrapping_sub(self.inst(result).immediate()))
    }

    /// Every result of an instruction.
    pub fn results(
        &self,
        inst: Value,
    ) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        let later = self.nodes.values().as_slice()[inst.index() + 1..].iter();
        let extra = later.take_while(|node| node.inst.opcode == Opcode::Result).count();
        let count = if self.ty(inst) == Type::VOID { 0 } else { 1 + extra };
        (inst.index()..inst.index() + count).map(Value::new)
    }

    /// Whether `inst` is a `ret` of exactly the results of `call`.
    pub fn returns_results_of(&self, inst: Value, call: Value) -> bool {
        self.opcode(inst) == Opcode::Ret
            && self.results(call).eq(self.operands(inst).iter().copied())
    }

    /// Enters the signature of an indirect call in the body's table.
    pub fn import_signature(&mut self, signature: &Signature) -> SignatureRef {
        if let Some(&known) = self.known_signatures.get(signature) {
            return known;
        }
        let reference = self.signatures.push(signature.clone());
        self.known_signatures.insert(signature.clone(), reference);
        reference
    }

    /// Changes each signature of the table. Distinct ones must stay distinct.
    pub(crate) fn map_signatures(&mut self, change: impl Fn(&mut Signature)) {
        self.known_signatures.clear();
        for (reference, signature) in &mut self.signatures {
            change(signature);
            self.known_signatures.insert(signature.clone(), reference);
        }
    }

    /// The signatures of the body's indirect calls.
    #[inline]
    pub fn signatures(&self) -> &PrimaryMap<SignatureRef, Signature> {
        &self.signatures
    }
}

/// Blocks.
impl Body {
    /// The block where the function starts.
    #[inline]
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    /// How many blocks there are, reachable or not.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Every block, in the order of their making.
    #[inline]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        self.blocks.keys()
    }

    /// Adds an empty block.
    #[inline]
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Adds a parameter to `block`.
    #[inline]
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.any(ty);
        self.attach_param(block, param);
        param
    }

    /// Turns `value` into the next parameter of `block`.
    #[inline]
    pub fn attach_param(&mut self, block: Block, value: Value) {
        let position = self.blocks[block].params.push(value, &mut self.lists);
        self.nodes[value].inst = Inst::raw(Opcode::Param, [block.as_bits(), 0, position as u32]);
    }

    /// Takes every parameter from `block`. Those that stay in use must be attached again.
    pub fn clear_params(&mut self, block: Block) {
        self.blocks[block].params.clear(&mut self.lists);
    }

    /// The parameters of `block`.
    #[inline]
    pub fn params(&self, block: Block) -> &[Value] {
        self.blocks[block].params.as_slice(&self.lists)
    }

    /// The block that a `Param` belongs to.
    #[inline]
    pub fn block_of_param(&self, param: Value) -> Block {
        Block::from_bits(self.inst(param).words[0].as_bits())
    }

    /// The instructions of `block`, in order. In a valid body the last one, and only that, is a terminator.
    #[inline]
    pub fn insts(&self, block: Block) -> &[Value] {
        self.blocks[block].insts.as_slice(&self.lists)
    }

    /// The terminator of a block of a valid body.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self.insts(block).last().expect("a verified block has a terminator")
    }

    /// Puts an instruction that was made earlier at the end of `block`.
    #[inline]
    pub fn place(&mut self, block: Block, value: Value) {
        self.blocks[block].insts.push(value, &mut self.lists);
    }

    /// Makes an instruction at the end of `block`.
    #[inline]
    pub fn append(&mut self, block: Block, inst: Inst, ty: Type) -> Value {
        let value = self.make(inst, ty);
        self.place(block, value);
        value
    }

    /// Replaces the instructions of `block`.
    #[inline]
    pub fn set_insts(&mut self, block: Block, insts: &[Value]) {
        self.blocks[block].insts.clear(&mut self.lists);
        self.blocks[block].insts = EntityList::from_slice(insts, &mut self.lists);
    }
}

/// Edges.
impl Body {
    /// How many edges were ever added.
    #[inline]
    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// Adds a successor to the terminator of `from`. A block's edges are added one after another, with none
    /// of another block between them.
    #[inline]
    pub fn add_edge(&mut self, from: Block, to: Block, args: &[Value]) -> Edge {
        let args = match args {
            [] => EntityList::new(),
            _ => EntityList::from_slice(args, &mut self.lists),
        };
        let edge = self.edges.push(EdgeData { to, args });
        let block = &mut self.blocks[from];
        if block.edge_count == 0 {
            block.first_edge = edge.as_bits();
        }
        assert_eq!(
            block.first_edge + block.edge_count,
            edge.as_bits(),
            "a block's edges are consecutive"
        );
        block.edge_count += 1;
        edge
    }

    /// Takes every successor from `block`.
    #[inline]
    pub fn clear_edges(&mut self, block: Block) {
        self.blocks[block].edge_count = 0;
    }

    /// Takes every successor from `block` but one.
    #[inline]
    pub fn keep_only_edge(&mut self, block: Block, edge: Edge) {
        (self.blocks[block].first_edge, self.blocks[block].edge_count) = (edge.as_bits(), 1);
    }

    /// Gives all the successors of one block to another, which has none.
    pub fn move_edges(&mut self, from: Block, to: Block) {
        let count = std::mem::take(&mut self.blocks[from].edge_count);
        (self.blocks[to].first_edge, self.blocks[to].edge_count) =
            (self.blocks[from].first_edge, count);
    }

    /// The edges that leave `block`, in the order that its terminator's shape states.
    #[inline]
    pub fn edges(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Edge> + ExactSizeIterator + Clone + use<> {
        let BlockData { first_edge, edge_count, .. } = self.blocks[block];
        (first_edge..first_edge + edge_count).map(Edge::from_bits)
    }

    /// The edge at `position` among those that leave `block`.
    #[inline]
    pub fn edge(&self, block: Block, position: usize) -> Edge {
        debug_assert!(position < self.blocks[block].edge_count as usize);
        Edge::from_bits(self.blocks[block].first_edge + position as u32)
    }

    /// Where `edge` leads.
    #[inline]
    pub fn destination(&self, edge: Edge) -> Block {
        self.edges[edge].to
    }

    /// Makes `edge` lead elsewhere, with the same arguments.
    #[inline]
    pub fn set_destination(&mut self, edge: Edge, to: Block) {
        self.edges[edge].to = to;
    }

    /// The values that `edge` gives to the parameters of its destination.
    #[inline]
    pub fn args(&self, edge: Edge) -> &[Value] {
        self.edges[edge].args.as_slice(&self.lists)
    }

    /// The arguments of `edge`, to be changed.
    #[inline]
    pub fn args_mut(&mut self, edge: Edge) -> &mut [Value] {
        self.edges[edge].args.as_mut_slice(&mut self.lists)
    }

    /// Adds an argument to `edge`.
    #[inline]
    pub fn add_arg(&mut self, edge: Edge, arg: Value) {
        self.edges[edge].args.push(arg, &mut self.lists);
    }

    /// Replaces the arguments of `edge`.
    #[inline]
    pub fn set_args(&mut self, edge: Edge, args: &[Value]) {
        self.edges[edge].args.clear(&mut self.lists);
        self.edges[edge].args = EntityList::from_slice(args, &mut self.lists);
    }
}
