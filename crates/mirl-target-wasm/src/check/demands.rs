//! Proves that locals and the stack hold what each block takes them to hold.
//!
//! A *demand* says that a location holds a value when a block starts. It is passed back along each incoming
//! edge, where a parameter becomes its argument, until some code has put that value there or the function's
//! own parameters, or the zeros in its other locals, meet it. A value of an earlier turn of a loop cannot pass for the present one: the demand
//! for it also takes the way that enters the loop, on which it does not exist yet.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fault, Listing};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Location {
    Local(u32),
    /// Counted from the bottom.
    Stack(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Value(Value),
    Number(u32),
    /// Whatever stood there when the block started.
    Initial(Location),
}

/// What a location holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Contents {
    source: Source,
    pub(super) is_negated: bool,
}

impl Contents {
    fn new(source: Source) -> Self {
        Self { source, is_negated: false }
    }

    pub(super) fn value(value: Value) -> Self {
        Self::new(Source::Value(value))
    }

    pub(super) fn number(number: u32) -> Self {
        Self::new(Source::Number(number))
    }

    pub(super) fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    pub(super) fn as_number(self) -> Option<u32> {
        match self {
            Self { source: Source::Number(number), is_negated: false } => Some(number),
            _ => None,
        }
    }
}

/// The stack, and the locals that some code has written.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub(super) stack: Vec<Contents>,
    pub(super) locals: FxHashMap<u32, Contents>,
}

impl State {
    /// The state in which a block starts.
    pub(super) fn initial(height: usize) -> Self {
        let stack = (0..height).map(|index| Contents::new(Source::Initial(Location::Stack(index))));
        Self { stack: stack.collect(), ..Self::default() }
    }

    pub(super) fn pop(&mut self) -> Contents {
        self.stack.pop().expect("the stack has been validated")
    }
}

/// What the code of an edge leaves to its destination.
#[derive(Clone, Debug)]
struct Passage {
    from: Block,
    edge: Edge,
    state: State,
}

#[derive(Debug, Default)]
pub(super) struct Demands {
    /// The locals that each block writes before its terminator.
    written: SecondaryMap<Block, FxHashMap<u32, Contents>>,
    incoming: SecondaryMap<Block, Vec<Passage>>,
    made: FxHashSet<(Block, Location, Value)>,
    pending: Vec<(Block, Location, Value)>,
}

impl Demands {
    /// Keeps what `block` has written, and returns its stack.
    pub(super) fn end_block(&mut self, block: Block, state: State) -> Vec<Contents> {
        self.written[block] = state.locals;
        state.stack
    }

    pub(super) fn end_edge(&mut self, from: Block, edge: Edge, to: Block, state: State) {
        self.incoming[to].push(Passage { from, edge, state });
    }

    /// What `location` holds in `state`, which is that of `block` or of one of its edges.
    pub(super) fn read(&self, block: Block, state: &State, location: Location) -> Contents {
        match location {
            Location::Stack(index) => state.stack[index],
            Location::Local(local) => {
                let written = state.locals.get(&local).or_else(|| self.written[block].get(&local));
                written.copied().unwrap_or(Contents::new(Source::Initial(location)))
            }
        }
    }

    /// Requires that `contents`, as they stand in `block`, are `value`.
    pub(super) fn hold(
        &mut self,
        body: &Body,
        block: Block,
        contents: Contents,
        value: Value,
    ) -> Result<(), Fault> {
        let value = before_casts(body, value);
        match contents {
            Contents { source: Source::Value(held), is_negated: false }
                if body.is_same_value(before_casts(body, held), value) => {}
            Contents { source: Source::Initial(location), is_negated: false } => {
                let demand = (block, location, value);
                self.pending.extend(self.made.insert(demand).then_some(demand));
            }
            _ => return Err(Fault::Operand(block, value)),
        }
        Ok(())
    }

    /// Gives up, with no fault, once it has made more demands than `budget`.
    pub(super) fn prove(
        mut self,
        body: &Body,
        listing: &Listing,
        budget: usize,
    ) -> Result<(), Fault> {
        let incoming = std::mem::take(&mut self.incoming);
        while let Some((block, location, value)) = self.pending.pop()
            && self.made.len() <= budget
        {
            let is_param =
                body.opcode(value) == Opcode::Param && body.block_of_param(value) == block;
            let position = is_param.then(|| body.inst(value).immediate());
            let starts_as_zero = |local| {
                local as usize >= body.params(block).len() && !listing.frame_locals.contains(&local)
            };
            let is_there_at_first = || match location {
                Location::Local(local) => {
                    position == Some(local) || starts_as_zero(local) && body.is_zero_bits(value)
                }
                Location::Stack(_) => false,
            };
            if block == body.entry() && !is_there_at_first() {
                return Err(Fault::Operand(block, value));
            }
            for Passage { from, edge, state } in &incoming[block] {
                let passed = position.map_or(value, |position| body.args(*edge)[position as usize]);
                self.hold(body, *from, self.read(*from, state, location), passed)?;
            }
        }
        Ok(())
    }
}

/// An unchecked cast changes nothing but a type, and types are checked apart.
fn before_casts(body: &Body, mut value: Value) -> Value {
    while body.opcode(value) == Opcode::RefCast && !body.inst(value).has_effect() {
        value = body.inst(value).operand(0);
    }
    value
}
