//! What every pass works with.

#![deny(clippy::wildcard_enum_match_arm)]

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::{Cfg, Dominators, Loops};
use mirl_ir::internal::{Body, Cells, Properties, Variables};
use mirl_ir::{
    Block, Edge, Features, Flags, Item, Layouts, Linkage, Module, Opcode, RelocationModel,
    Signature, StackSlot, Symbol, Target, TerminatorKind, Type, Value,
};

use crate::function::Function;
use crate::interprocedural::Interprocedural;
use crate::provenance::Provenance;
use crate::renaming::append_jump;

/// The flags of a call that promise to leave the caller's frame alone.
pub(crate) const TAIL_FLAGS: Flags = Flags::TAIL.union(Flags::MUST_TAIL);

/// What the code should be good at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// Fast code, at a moderate cost in size.
    Speed,
    /// Small code, at some cost in speed.
    Size,
}

/// What is known of the whole module: shared by all threads, and never changed.
#[derive(Debug)]
pub struct Context<'m> {
    pub(crate) module: &'m Module,
    pub(crate) layouts: Layouts,
    pub(crate) cells: Cells,
    pub(crate) pointer: Type,
    pub(crate) relocation_model: RelocationModel,
    pub(crate) goal: Goal,
    /// The width of the machine's vectors, if it has any.
    pub(crate) vector_bits: Option<u32>,
    /// The global that holds the frames of roots.
    pub(crate) root_frames: Option<Symbol>,
    /// The imports of the C library's `memcmp` and `bcmp`.
    memcmp: [Option<Symbol>; 2],
}

impl<'m> Context<'m> {
    /// The context for a verified module.
    pub fn new(module: &'m Module, target: &Target, goal: Goal) -> Self {
        let layouts = Layouts::new(module.types(), target);
        let cells = Cells::new(module.types(), &layouts);
        let pointer = target.pointer_int();
        let signature = Signature::new([Type::PTR, Type::PTR, pointer], [Type::I32]);
        let is_from_libc = |&symbol: &Symbol| {
            let declaration = module.declaration(symbol);
            declaration.linkage == Linkage::Import
                && declaration.import.is_none()
                && module.signature(symbol) == Some(&signature)
        };
        let memcmp = ["memcmp", "bcmp"].map(|name| module.find(name).filter(is_from_libc));
        let vector_bits = target.features().contains(Features::SIMD128).then_some(128);
        let relocation_model = target.relocation_model();
        Self {
            module,
            layouts,
            cells,
            pointer,
            relocation_model,
            goal,
            vector_bits,
            root_frames: module.root_frames(),
            memcmp,
        }
    }

    /// Whether `symbol` compares two ranges of bytes, and does nothing else.
    #[inline]
    pub(crate) fn is_memcmp(&self, symbol: Symbol) -> bool {
        self.memcmp.contains(&Some(symbol))
    }

    /// Whether a call of `symbol` may move the objects of roots, if `callee` is what is known of that.
    #[inline]
    pub(crate) fn may_collect(&self, symbol: Symbol, callee: Option<&Function>) -> bool {
        self.root_frames.is_none()
            || callee.is_none_or(|callee| callee.collects)
                && !self.is_memcmp(symbol)
                && self.attributes(symbol).is_none_or(|it| !it.nocollect)
    }

    /// The attributes of `symbol`, if it is a function and no alias.
    #[inline]
    pub(crate) fn attributes(&self, symbol: Symbol) -> Option<&'m mirl_ir::Function> {
        match &self.module.declaration(symbol).item {
            Item::Function(function) => Some(function),
            Item::Data(_)
            | Item::Global(_)
            | Item::Alias(_)
            | Item::Tag(_)
            | Item::Table(_)
            | Item::Memory(_)
            | Item::Segment(_) => None,
        }
    }

    /// Whether code of `function` may refer to `symbol`. A local member of a comdat is gone once a linker takes another
    /// object's copy of that comdat.
    pub(crate) fn may_name(&self, function: Symbol, symbol: Symbol) -> bool {
        let named = self.module.declaration(symbol);
        named.linkage != Linkage::Local
            || named
                .comdat
                .is_none_or(|comdat| self.module.declaration(function).comdat == Some(comdat))
    }

    /// The width of an integer of at most 64 bits, or of a pointer.
    #[inline]
    pub(crate) fn width(&self, ty: Type) -> Option<u32> {
        let ty = if ty == Type::PTR { self.pointer } else { ty };
        (ty.is_int() && ty.bits() <= 64).then(|| ty.bits())
    }

    /// How many bytes a slot has.
    #[inline]
    pub(crate) fn slot_size(&self, slot: StackSlot) -> u64 {
        self.layouts.of(slot.ty).size.saturating_mul(slot.count)
    }
}

/// The body in hand, with its analyses.
///
/// Between passes, all that can be reached is valid IR. Unused values and unreachable blocks may remain until
/// the next sweep.
#[derive(Debug)]
pub(crate) struct Work {
    pub(crate) body: Body,
    pub(crate) cfg: Cfg,
    pub(crate) dominators: Dominators,
    pub(crate) loops: Loops,
    /// Whether the code is as a front end writes it, with variables in slots or loops that test at the top. Any other
    /// has been through an optimiser, which has already weighed its calls and loops against its size.
    pub(crate) is_naive: bool,
    /// Whether the code may have [references or roots](crate::references::is_managed). Only gains depend on this.
    pub(crate) has_references: bool,
    /// Up to date only in a pass that has [asked for it](Self::trace_pointers).
    pub(crate) provenance: Provenance,
    /// Empty between passes.
    pub(crate) variables: Variables,
    known: Known,
}

/// Which analyses are up to date. Each needs those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Known {
    #[default]
    Nothing,
    Cfg,
    Dominators,
    Loops,
}

impl Default for Work {
    fn default() -> Self {
        let (body, cfg, dominators, loops, provenance, known) = Default::default();
        let variables = Variables::arbitrary_at_first();
        Self {
            body,
            cfg,
            dominators,
            loops,
            is_naive: false,
            has_references: false,
            provenance,
            variables,
            known,
        }
    }
}

impl Work {
    pub(crate) fn analyse(&mut self, wanted: Known) {
        let is_missing = |analysis| self.known < analysis && analysis <= wanted;
        if is_missing(Known::Cfg) {
            self.cfg.compute(&self.body);
        }
        if is_missing(Known::Dominators) {
            self.dominators.compute(&self.cfg);
        }
        if is_missing(Known::Loops) {
            self.loops.compute(&self.cfg, &self.dominators);
        }
        self.known = self.known.max(wanted);
    }

    /// Finds the private roots, if the function can have any or `is_forced`.
    pub(crate) fn trace_pointers(
        &mut self,
        cx: &Context<'_>,
        ipo: Interprocedural<'_>,
        is_forced: bool,
    ) {
        let noalias = &cx.attributes(ipo.own).expect("a body is a function's").noalias;
        if self.body.slots.is_empty() && noalias.is_empty() && !is_forced {
            return self.provenance.clear();
        }
        self.analyse(Known::Cfg);
        let captures = |callee, position| {
            !cx.is_memcmp(callee) && ipo.callee(cx, callee).is_none_or(|it| it.captures(position))
        };
        self.provenance.compute(&self.body, &self.cfg, noalias, captures);
    }

    /// Says that blocks or edges have changed.
    pub(crate) fn graph_changed(&mut self) {
        self.known = Known::Nothing;
    }

    /// Whether any edge leads back. This needs only the graph.
    pub(crate) fn has_cycle(&mut self) -> bool {
        self.analyse(Known::Cfg);
        self.cfg.order().iter().any(|&block| self.is_led_back_to(block))
    }

    /// Whether an edge leads back to `block`: it heads a loop, or lies in a cycle with several entries.
    #[inline]
    pub(crate) fn is_led_back_to(&self, block: Block) -> bool {
        let latest = self.cfg.incoming(block).last();
        latest.is_some_and(|latest| self.cfg.rank(latest.from) >= self.cfg.rank(block))
    }
}

/// Whether `module` defines structs, arrays or function types.
pub(crate) fn has_heap_types(module: &Module) -> bool {
    module.types().heap_types().next().is_some()
}

/// Whether `part` of a body is enough to make the `whole` [naive](Work::is_naive). Other optimisers leave a little undone.
pub(crate) fn is_telling(part: usize, whole: usize) -> bool {
    const LEAST_SHARE: usize = 16;
    part >= whole / LEAST_SHARE
}

/// The parameters of a block, and the results of its instructions.
#[inline]
pub(crate) fn defined_in(body: &Body, block: Block) -> impl Iterator<Item = Value> {
    let results = body.insts(block).iter().flat_map(|&inst| body.results(inst));
    body.params(block).iter().copied().chain(results)
}

/// How often each value is an operand or an argument.
pub(crate) fn count_uses(body: &Body, cfg: &Cfg) -> SecondaryMap<Value, u32> {
    let mut counts = SecondaryMap::with_capacity(body.value_count());
    for &block in cfg.order() {
        let operands = body.insts(block).iter().flat_map(|&inst| body.operands(inst));
        operands
            .chain(body.edges(block).flat_map(|edge| body.args(edge)))
            .for_each(|&it| counts[it] += 1);
    }
    counts
}

/// Whether an instruction may run anywhere that its operands are defined, any number of times.
#[inline]
pub(crate) fn is_movable(body: &Body, value: Value) -> bool {
    let (inst, ty) = (body.inst(value), body.ty(value));
    let is_pure = !inst.opcode.is(Properties::READS | Properties::WRITES | Properties::TERMINATES);
    // An unchecked division may still trap, while an unchecked conversion only gives an arbitrary value.
    let cannot_trap = !inst.opcode.is(Properties::MAY_TRAP)
        || matches!(inst.opcode, Opcode::Fptosi | Opcode::Fptoui) && !inst.has_effect();
    is_pure && cannot_trap && !ty.is_aggregate()
}

/// Whether a value is a constant or an address, and so is defined everywhere.
#[inline]
pub(crate) fn is_literal(body: &Body, value: Value) -> bool {
    body.opcode(value).is_literal()
}

/// Whether `edge` passes a result of its `invoke`, or what it has caught. Nothing can be computed from those before it.
pub(crate) fn defines_values(body: &Body, edge: Edge) -> bool {
    body.args(edge).iter().any(|&arg| body.is_edge_defined(arg))
}

/// Has `edges` reach `to` through a new block, which passes its parameters on.
pub(crate) fn add_block_before(
    body: &mut Body,
    to: Block,
    edges: impl IntoIterator<Item = Edge>,
) -> Block {
    let block = body.add_block();
    let types: Vec<_> = body.params(to).iter().map(|&param| body.ty(param)).collect();
    let params: Vec<Value> = types.into_iter().map(|ty| body.add_param(block, ty)).collect();
    append_jump(body, block, None);
    body.add_edge(block, to, &params);
    edges.into_iter().for_each(|edge| body.set_destination(edge, block));
    block
}

/// Whether a block does nothing but promise that control never gets there.
#[inline]
pub(crate) fn is_never_reached(body: &Body, block: Block) -> bool {
    matches!(*body.insts(block), [only] if body.opcode(only) == Opcode::Unreachable)
}

/// The operand that `make` puts at `index`, if that is among the first. It has none for a field that holds no value.
pub(crate) fn made_member(cx: &Context<'_>, body: &Body, make: Value, index: u64) -> Option<Value> {
    const MAX_INDEX: u64 = 256;
    let holds_value =
        |&earlier: &u64| cx.module.types().member_type(body.ty(make), earlier).is_some();
    let position = (index < MAX_INDEX).then(|| (0..index).filter(holds_value).count())?;
    body.operands(make).get(position).copied()
}

/// All the bits of a number of at most 64.
#[inline]
pub(crate) fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The position of the edge that a terminator takes if its first operand is known, where that decides it.
pub(crate) fn edge_for(body: &Body, terminator: Value, selector: Option<u64>) -> Option<usize> {
    use TerminatorKind::*;
    let selector = selector?;
    match body.opcode(terminator).terminator_kind()? {
        Branch => Some(usize::from(selector == 0)),
        Switch => {
            let mut cases = body.operands(terminator)[1..].iter();
            let case = cases.position(|&case| body.as_constant(case) == Some(selector));
            Some(case.map_or(0, |position| position + 1))
        }
        Jump | Table | Return | Trap | Unreachable | Invoke | Throw => None,
    }
}
