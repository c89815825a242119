//! Follows the addresses of a function's slots and pointer parameters, to find those that go nowhere else.
//!
//! Such an object is a *root*. It is *captured* if its address is stored, returned, turned into an integer, merged
//! with another, or given to a callee that may do any of that. Every pointer to a root that is not captured is known.
//! Cost: one sweep, and a second look at the edges that lead back.

use mirl_ir::analysis::Cfg;
use mirl_ir::internal::{Body, Shape};
use mirl_ir::{Block, Flags, Opcode, Slot, Symbol, Type, Value};

use crate::alias::is_ordered;

/// How many instructions that are newer than the analysis are looked through.
const MAX_NEW_STEPS: usize = 8;

/// A slot, by its number, or a parameter, by its position after those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Root(u32);

/// Where a pointer comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Source {
    /// Not from a root, unless that is captured.
    #[default]
    Elsewhere,
    Root(Root),
    /// From anywhere.
    Unknown,
}

#[derive(Clone, Copy, Debug, Default)]
struct State {
    is_captured: bool,
    /// Whether anything but a write or a lifetime marker names it.
    is_read: bool,
    /// Whether only this function's pointers can lead to it: it is a slot, or `noalias`.
    is_own: bool,
    /// Whether a pointer is chosen between it and null. Such a one reaches nothing else, unless it `is_stepped`.
    meets_null: bool,
    /// Whether a pointer to it may be moved without `inbounds`, which leads from null to any address.
    is_stepped: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Provenance {
    sources: Vec<Source>,
    roots: Vec<State>,
    slot_count: usize,
}

impl Provenance {
    /// Knows nothing.
    pub(crate) fn clear(&mut self) {
        self.sources.clear();
        self.roots.clear();
    }

    /// `captures` says whether a callee may capture the argument at a position.
    pub(crate) fn compute(
        &mut self,
        body: &Body,
        cfg: &Cfg,
        noalias: &[u32],
        captures: impl Fn(Symbol, usize) -> bool,
    ) {
        self.clear();
        self.sources.resize(body.value_count(), Source::Elsewhere);
        self.slot_count = body.slots.len();
        self.roots.resize(self.slot_count, State { is_own: true, ..State::default() });
        for &param in body.params(body.entry()) {
            if body.ty(param) == Type::PTR {
                self.sources[param.index()] = Source::Root(Root(self.roots.len() as u32));
            }
            self.roots.push(State::default());
        }
        noalias.iter().for_each(|&at| self.roots[self.slot_count + at as usize].is_own = true);

        for &block in cfg.order() {
            self.merge_forward_edges(body, cfg, block);
            body.insts(block).iter().for_each(|&inst| self.instruction(body, inst, &captures));
        }
        for &block in cfg.order() {
            self.check_edges(body, block);
        }
        self.roots.iter_mut().for_each(|it| it.is_captured |= it.meets_null && it.is_stepped);
    }

    #[inline]
    pub(crate) fn source(&self, body: &Body, mut pointer: Value) -> Source {
        for _ in 0..MAX_NEW_STEPS {
            let inst = body.inst(pointer);
            match (inst.opcode, self.sources.get(pointer.index())) {
                _ if self.sources.is_empty() => break,
                (Opcode::SlotAddress, _) => return Source::Root(Root(inst.slot().as_bits())),
                (_, Some(&source)) => return source,
                (Opcode::PtrAdd, None) => pointer = inst.operand(0),
                (opcode, None) if opcode.is_literal() => return Source::Elsewhere,
                (_, None) => break,
            }
        }
        Source::Unknown
    }

    /// The root of `pointer`, if no pointer of another source can reach that.
    #[inline]
    pub(crate) fn private_root(&self, body: &Body, pointer: Value) -> Option<Root> {
        let Source::Root(root) = self.source(body, pointer) else { return None };
        let State { is_captured, is_own, .. } = self.roots[root.0 as usize];
        (is_own && !is_captured).then_some(root)
    }

    /// Whether `pointer` may lead to a private root.
    #[inline]
    pub(crate) fn may_reach(&self, body: &Body, pointer: Value, root: Root) -> bool {
        match self.source(body, pointer) {
            Source::Elsewhere => false,
            Source::Root(own) => own == root,
            Source::Unknown => true,
        }
    }

    /// Whether `pointer` leads to a slot that nothing reads.
    #[inline]
    pub(crate) fn is_never_read(&self, body: &Body, pointer: Value) -> bool {
        let root = self.private_root(body, pointer).map(|root| root.0 as usize);
        root.is_some_and(|root| root < self.slot_count && !self.roots[root].is_read)
    }

    /// The slot that `root` is, unless it is a parameter.
    #[inline]
    pub(crate) fn slot(&self, root: Root) -> Option<Slot> {
        ((root.0 as usize) < self.slot_count).then(|| Slot::from_bits(root.0))
    }

    pub(crate) fn is_noalias(&self, position: usize) -> bool {
        self.roots.get(self.slot_count + position).is_some_and(|state| state.is_own)
    }

    /// A bit for each of the first 64 parameters that is not captured.
    pub(crate) fn uncaptured_params(&self) -> u64 {
        let params = self.roots.iter().skip(self.slot_count).take(64).enumerate();
        params.map(|(position, state)| u64::from(!state.is_captured) << position).sum()
    }

    #[inline]
    fn mark(&mut self, source: Source, change: impl FnOnce(&mut State)) {
        if let Source::Root(root) = source {
            change(&mut self.roots[root.0 as usize]);
        }
    }

    /// Guesses that a parameter has the source of its first argument that points anywhere.
    fn merge_forward_edges(&mut self, body: &Body, cfg: &Cfg, block: Block) {
        for (position, &param) in body.params(block).iter().enumerate() {
            if body.ty(param) == Type::PTR {
                let mut args = cfg.incoming(block).iter().map(|it| body.args(it.edge)[position]);
                if let Some(arg) = args.find(|&arg| !points_nowhere(body, arg)) {
                    self.sources[param.index()] = self.source(body, arg);
                }
            }
        }
    }

    /// Captures the roots about which that guess was wrong.
    fn check_edges(&mut self, body: &Body, block: Block) {
        for edge in body.edges(block) {
            for (&param, &arg) in body.params(body.destination(edge)).iter().zip(body.args(edge)) {
                if body.ty(param) == Type::PTR {
                    self.agree(body, self.sources[param.index()], arg);
                }
            }
        }
    }

    fn agree(&mut self, body: &Body, merged: Source, input: Value) {
        let source = self.source(body, input);
        if points_nowhere(body, input) {
            self.mark(merged, |it| it.meets_null |= body.opcode(input) != Opcode::Any);
        } else if source != merged {
            self.mark(source, |it| it.is_captured = true);
            self.mark(merged, |it| it.is_captured = true);
        }
    }

    #[inline]
    fn instruction(&mut self, body: &Body, value: Value, captures: impl Fn(Symbol, usize) -> bool) {
        let (inst, operands) = (body.inst(value), body.operands(value));
        let written = match inst.opcode {
            Opcode::LifetimeStart | Opcode::LifetimeEnd => return,
            Opcode::PtrAdd => {
                self.sources[value.index()] = self.source(body, operands[0]);
                let is_free =
                    !inst.flags.contains(Flags::INBOUNDS) && may_be_null(body, operands[0]);
                return self.mark(self.sources[value.index()], |it| it.is_stepped |= is_free);
            }
            Opcode::Select if body.ty(value) == Type::PTR => {
                let first = 1 + usize::from(points_nowhere(body, operands[1]));
                self.sources[value.index()] = self.source(body, operands[first]);
                self.agree(body, self.sources[value.index()], operands[1]);
                return self.agree(body, self.sources[value.index()], operands[2]);
            }
            Opcode::Store | Opcode::MemCopy | Opcode::MemMove | Opcode::MemFill => {
                usize::from(!is_ordered(inst))
            }
            _ => 0,
        };
        for (position, &operand) in operands.iter().enumerate().skip(written) {
            if body.ty(operand) == Type::PTR
                && let Source::Root(root) = self.source(body, operand)
            {
                let is_address = match inst.opcode {
                    Opcode::Load | Opcode::MemCopy | Opcode::MemMove | Opcode::MemFill => true,
                    Opcode::Store => position == 0,
                    opcode => matches!(opcode.shape(), Shape::Test(_)),
                };
                let state = &mut self.roots[root.0 as usize];
                state.is_read = true;
                state.is_stepped |= !is_address && may_be_null(body, operand);
                state.is_captured |=
                    !is_address && inst.direct_callee().is_none_or(|it| captures(it, position));
            }
        }
    }
}

fn points_nowhere(body: &Body, pointer: Value) -> bool {
    body.opcode(pointer) == Opcode::Any || body.as_constant(pointer) == Some(0)
}

fn may_be_null(body: &Body, pointer: Value) -> bool {
    body.opcode(pointer) != Opcode::SlotAddress
}
