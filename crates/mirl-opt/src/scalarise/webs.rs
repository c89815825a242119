//! Escape analysis. Allocations, casts and block parameters that flow into one another form a *web*.
//!
//! A web escapes if it has any other value but null, or any use but accesses and tests that cannot trap. Edges copy
//! the fields of an object, so a web that is written also escapes if an object keeps its old name beyond an edge.

use cranelift_entity::SecondaryMap;
use mirl_ir::Opcode::*;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Flags, HeapType, Type, Types, Value};
use rustc_hash::FxHashMap;

use crate::references::{accessed_position, is_allocation, member_count};

/// The most fields and elements of a web that are read. Each may become a parameter of every merge.
const MAX_CELLS: usize = 16;
const MAX_KINDS: usize = 8;

/// What a value of a web may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Null,
    /// An object of exactly this type, with so many fields or elements.
    Object(Type, u32),
}

impl Kind {
    pub(super) fn of(body: &Body, value: Value) -> Option<Self> {
        match body.opcode(value) {
            Const => Some(Self::Null),
            _ => member_count(body, value).map(|count| Self::Object(body.ty(value), count)),
        }
    }

    pub(super) fn has_type(self, types: &Types, ty: Type) -> bool {
        match self {
            Self::Null => ty.is_nullable(),
            Self::Object(own, _) => types.is_subtype(own, ty),
        }
    }
}

/// A field or an element, under the highest type that has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cell {
    pub(super) owner: HeapType,
    pub(super) position: u32,
    pub(super) ty: Type,
}

/// The cell that a `get` or a `set` accesses, if that is always the same.
pub(super) fn cell_of(types: &Types, body: &Body, access: Value) -> Option<Cell> {
    let position = accessed_position(body, access)?;
    let in_type = |owner: HeapType| {
        let field = types
            .heap_element(owner.reference())
            .or(types.heap_field(owner.reference(), position))?;
        Some(Cell { owner, position, ty: field.ty })
    };
    let own = in_type(body.ty(body.operands(access)[0]).heap_type()?);
    std::iter::successors(own, |cell| in_type(types.definition(cell.owner)?.supertype?)).last()
}

#[derive(Default)]
pub(super) struct Web {
    kinds: Vec<Kind>,
    /// Those that are read.
    pub(super) cells: Vec<Cell>,
    escapes: bool,
    is_written: bool,
    /// Whether an object may have two names at once.
    is_shared: bool,
}

impl Web {
    /// The type of the tag, and then of each cell.
    pub(super) fn variable_types(&self) -> impl Iterator<Item = Type> {
        [Type::I32].into_iter().chain(self.cells.iter().map(|cell| cell.ty))
    }

    pub(super) fn position(&self, cell: Cell) -> Option<usize> {
        self.cells.iter().position(|&own| own == cell)
    }

    /// A bit for each kind that passes `test`.
    pub(super) fn tags(&self, test: impl Fn(Kind) -> bool) -> u64 {
        self.kinds.iter().enumerate().map(|(bit, &kind)| u64::from(test(kind)) << bit).sum()
    }

    /// The number of members, if all objects agree on it.
    pub(super) fn length(&self) -> Option<u32> {
        let mut counts = self
            .kinds
            .iter()
            .filter_map(|&kind| if let Kind::Object(_, count) = kind { Some(count) } else { None });
        counts.next().filter(|&first| counts.all(|count| count == first))
    }

    fn can_be_replaced(&self) -> bool {
        let loses_writes = self.is_written && self.is_shared;
        !self.escapes && !loses_writes && self.tags(|kind| kind != Kind::Null) != 0
    }

    fn add_source(&mut self, body: &Body, value: Value) {
        match Kind::of(body, value) {
            _ if body.opcode(value) == Any => {}
            Some(kind) if self.kinds.contains(&kind) => {}
            Some(kind) if self.kinds.len() < MAX_KINDS => self.kinds.push(kind),
            Some(_) | None => self.escapes = true,
        }
    }

    /// Notes that `user` has a value of the web as its first operand. `None` if that lets it escape.
    fn add_use(&mut self, types: &Types, body: &Body, user: Value) -> Option<()> {
        let inst = body.inst(user);
        let (ty, is_checked) =
            (body.ty(body.operands(user)[0]), !inst.flags.contains(Flags::UNCHECKED));
        let may_be = |test: &dyn Fn(Kind) -> bool| {
            is_checked && self.tags(|kind| kind.has_type(types, ty) && test(kind)) != 0
        };
        let may_trap = match inst.opcode {
            RefIsNull | RefTest => false,
            RefCast => may_be(&|kind| !kind.has_type(types, body.ty(user))),
            ArrayLen => self.length().is_none() || may_be(&|kind| kind == Kind::Null),
            StructGet | StructSet | ArrayGet | ArraySet => {
                let cell = cell_of(types, body, user)?;
                let may_miss = may_be(
                    &|kind| !matches!(kind, Kind::Object(_, count) if cell.position < count),
                );
                if matches!(inst.opcode, StructSet | ArraySet) {
                    self.is_written = true;
                } else if self.position(cell).is_none() {
                    (self.cells.len() < MAX_CELLS).then(|| self.cells.push(cell))?;
                }
                may_miss
            }
            _ => return None,
        };
        (!may_trap).then_some(())
    }
}

/// What is known of an allocation, a cast or a parameter.
#[derive(Clone, Copy)]
struct Member {
    /// The next on the way to the member that stands for the web.
    parent: Value,
    /// Itself, or what it is a cast of.
    name: Value,
    block: Block,
    /// For a name: whether another block uses it, and the last edge that passes it.
    is_used_elsewhere: bool,
    passed_by: Option<Edge>,
}

#[derive(Default)]
pub(super) struct Webs {
    members: SecondaryMap<Value, Option<Member>>,
    by_leader: FxHashMap<Value, Web>,
}

impl Webs {
    /// The webs that do not escape, if there are any. `blocks` are in reverse postorder.
    pub(super) fn find(types: &Types, body: &Body, blocks: &[Block]) -> Option<Self> {
        let mut webs = Self::default();
        blocks.iter().for_each(|&block| webs.declare(body, block));
        let flows = || blocks.iter().flat_map(|&block| flows(body, block));
        flows().for_each(|(from, to)| webs.join(from, to));
        for value in body.values() {
            let Some(leader) = webs.leader(value) else { continue };
            webs.member(value).parent = leader;
            let web = webs.by_leader.entry(leader).or_default();
            if is_allocation(body, value) {
                web.add_source(body, value);
            }
        }
        for (from, to) in flows() {
            if webs.members[from].is_none()
                && let Some(web) = webs.web(to)
            {
                web.add_source(body, from);
                // A cast of a literal has no variables to stand for.
                web.escapes |= body.opcode(to) == RefCast;
            }
        }
        blocks.iter().for_each(|&block| webs.add_uses(types, body, block));
        blocks
            .iter()
            .flat_map(|&block| body.edges(block))
            .for_each(|edge| webs.add_edge(body, edge));
        webs.by_leader.retain(|_, web| web.can_be_replaced());
        (!webs.by_leader.is_empty()).then_some(webs)
    }

    /// The web of `value`, if that does not escape.
    pub(super) fn of(&self, value: Value) -> Option<&Web> {
        self.by_leader.get(&self.members[value]?.parent)
    }

    /// The allocation or the parameter that `value` is, or is a cast of.
    pub(super) fn name(&self, value: Value) -> Value {
        self.members[value].map_or(value, |member| member.name)
    }

    fn member(&mut self, value: Value) -> &mut Member {
        self.members[value].as_mut().expect("it is a member")
    }

    fn web(&mut self, value: Value) -> Option<&mut Web> {
        self.by_leader.get_mut(&self.members[value]?.parent)
    }

    fn declare(&mut self, body: &Body, block: Block) {
        let params = body
            .params(block)
            .iter()
            .filter(|&&it| body.ty(it).is_reference() && block != body.entry());
        let insts = body
            .insts(block)
            .iter()
            .filter(|&&it| is_allocation(body, it) || body.opcode(it) == RefCast);
        for &value in params.chain(insts) {
            let source =
                (body.opcode(value) == RefCast).then(|| self.members[body.inst(value).operand(0)]);
            let name = source.flatten().map_or(value, |source| source.name);
            self.members[value] = Some(Member {
                parent: value,
                name,
                block,
                is_used_elsewhere: false,
                passed_by: None,
            });
        }
    }

    /// The member that stands for the web of `value`. Halves the path to it.
    fn leader(&mut self, mut value: Value) -> Option<Value> {
        while let parent = self.members[value]?.parent
            && parent != value
        {
            let next = self.member(parent).parent;
            self.member(value).parent = next;
            value = next;
        }
        Some(value)
    }

    fn join(&mut self, a: Value, b: Value) {
        if let Some((a, b)) = self.leader(a).zip(self.leader(b)) {
            self.member(b).parent = a;
        }
    }

    fn add_uses(&mut self, types: &Types, body: &Body, block: Block) {
        for &user in body.insts(block) {
            for (position, &operand) in body.operands(user).iter().enumerate() {
                self.note_block(operand, block);
                if let Some(web) = self.web(operand).filter(|web| !web.escapes) {
                    web.escapes = position > 0 || web.add_use(types, body, user).is_none();
                }
            }
        }
        body.edges(block)
            .flat_map(|edge| body.args(edge))
            .for_each(|&arg| self.note_block(arg, block));
    }

    fn note_block(&mut self, used: Value, block: Block) {
        if let Some(Member { name, .. }) = self.members[used] {
            let name = self.member(name);
            name.is_used_elsewhere |= name.block != block;
        }
    }

    fn add_edge(&mut self, body: &Body, edge: Edge) {
        for &arg in body.args(edge) {
            let Some(Member { name, .. }) = self.members[arg] else { continue };
            let name = self.member(name);
            let is_shared = name.passed_by.replace(edge) == Some(edge) || name.is_used_elsewhere;
            self.web(arg).into_iter().for_each(|web| web.is_shared |= is_shared);
        }
    }
}

/// Each value that a cast in `block`, or an edge out of it, gives to another.
fn flows(body: &Body, block: Block) -> impl Iterator<Item = (Value, Value)> {
    let casts = body.insts(block).iter().filter(|&&inst| body.opcode(inst) == RefCast);
    let passed = body
        .edges(block)
        .flat_map(|edge| body.args(edge).iter().zip(body.params(body.destination(edge))));
    casts
        .map(|&cast| (body.inst(cast).operand(0), cast))
        .chain(passed.map(|(&arg, &param)| (arg, param)))
}
