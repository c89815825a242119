//! Turns the edges of unwinding into handlers.
//!
//! - A `cleanuppad` is a handler for everything. A rethrow that unwinds to one is a branch that passes the exception.
//! - A `catchswitch` is no block at all. Whatever unwinds to it gets a handler for the tag of its `catchpad`, and then
//!   those of the pad that it unwinds to. Where phis lie on the way, a *relay* block passes their arguments on.
//!
//! Cost: linear. There are two tags, so nothing gets more than three handlers, and those of a pad are found once.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Catch, Edge, Opcode, Symbol, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::split::Splitter;
use super::ssa::{self, Redefinition};
use super::{Funclets, Pad, PadKind, Unwind, is_throw};
use crate::error::{Error, Result};

/// One way into a pad. The block takes the arguments of the pad's phis, any payload, and the exception.
#[derive(Clone, Copy)]
struct Handler {
    catch: Catch,
    to: Block,
}

type Handlers = SmallVec<[Handler; 3]>;

#[derive(Clone)]
enum State {
    Unseen,
    /// Its handlers wait for those of the pad that it unwinds to.
    Waiting,
    Known(Handlers),
}

struct Connector<'a> {
    body: &'a mut Body,
    pads: &'a [Pad],
    /// The number of the pad that starts a block.
    numbers: FxHashMap<Block, usize>,
    states: Vec<State>,
    redefinitions: Vec<Redefinition>,
    /// The arguments that all handlers share: the payload and the exception.
    caught: [Value; 2],
}

/// Calls of `setjmps` get no handlers.
pub(super) fn connect(body: &mut Body, funclets: &Funclets, setjmps: &[Symbol]) -> Result<()> {
    let Funclets { pads, unwinds, rethrows, throwing, .. } = funclets;
    for &(throw, at) in rethrows {
        let token = body.as_constant(body.operands(throw)[0]);
        let pad = token.and_then(|number| pads.get(usize::try_from(number).ok()?));
        let pad = pad.filter(|pad| pad.kind != PadKind::Switch);
        body.operands_mut(throw)[0] =
            pad.ok_or_else(|| Error::invalid(at, "this token is no funclet's"))?.exception;
    }
    let mut connector = Connector::new(body, pads);
    for number in 0..pads.len() {
        connector.resolve(number)?;
    }
    for unwind in unwinds {
        connector.connect(unwind, setjmps)?;
    }
    let redefinitions = connector.redefinitions;
    throwing.iter().for_each(|&block| end_at_throw(body, block));
    if !redefinitions.is_empty() {
        ssa::repair(body, &redefinitions);
    }
    Ok(())
}

impl<'a> Connector<'a> {
    fn new(body: &'a mut Body, pads: &'a [Pad]) -> Self {
        let mut states = vec![State::Unseen; pads.len()];
        for (pad, state) in pads.iter().zip(&mut states) {
            if pad.kind != PadKind::Switch {
                let caught = [pad.payload, pad.exception];
                taken(pad.catch, &caught).iter().for_each(|&it| body.attach_param(pad.block, it));
                *state = State::Known(smallvec![Handler { catch: pad.catch, to: pad.block }]);
            }
        }
        body.cursor = Default::default();
        let caught = [body.payload(0, Type::PTR), body.exception()];
        let numbers = pads.iter().map(|pad| pad.block).zip(0..).collect();
        Self { body, pads, numbers, states, redefinitions: Vec::new(), caught }
    }

    /// The pad that an `edge` of unwinding leads to, which is stated at `at`.
    fn unwinds_to(&self, edge: Edge, at: usize) -> Result<usize> {
        let pad = self.numbers.get(&self.body.destination(edge)).copied();
        pad.filter(|&pad| self.pads[pad].kind != PadKind::Catch).ok_or_else(|| {
            Error::invalid(at, "this must unwind to a `cleanuppad` or a `catchswitch`")
        })
    }

    /// The handlers of a pad that has been resolved.
    fn handlers(&self, pad: usize) -> Handlers {
        match &self.states[pad] {
            State::Known(handlers) => handlers.clone(),
            State::Unseen | State::Waiting => unreachable!("outer pads are resolved first"),
        }
    }

    /// Finds the handlers of `pad`, and first those of the pads that it unwinds to.
    fn resolve(&mut self, pad: usize) -> Result<()> {
        let (mut waiting, mut next) = (Vec::new(), Some(pad));
        while let Some(pad) = next {
            let Pad { block, at, .. } = self.pads[pad];
            match self.states[pad] {
                State::Known(_) => break,
                State::Waiting => return Err(Error::invalid(at, "this pad unwinds to itself")),
                State::Unseen => self.states[pad] = State::Waiting,
            }
            let unwind = self.body.edges(block).nth(1);
            next = unwind.map(|edge| self.unwinds_to(edge, at)).transpose()?;
            waiting.push((pad, unwind.zip(next)));
        }
        for (pad, outer) in waiting.into_iter().rev() {
            self.states[pad] = State::Known(self.dissolve_switch(pad, outer)?);
        }
        Ok(())
    }

    /// Gives the handlers of a `catchswitch`, and takes its edges away.
    fn dissolve_switch(&mut self, pad: usize, outer: Option<(Edge, usize)>) -> Result<Handlers> {
        let Pad { block, at, .. } = self.pads[pad];
        let edge = self.body.edge(block, 0);
        let catch_pad = self.numbers.get(&self.body.destination(edge)).copied();
        let catch_pad = catch_pad
            .filter(|&pad| self.pads[pad].kind == PadKind::Catch)
            .ok_or_else(|| Error::invalid(at, "a handler must start with a `catchpad`"))?;
        let own = self.handlers(catch_pad)[0];
        let mut handlers = smallvec![self.relay(block, edge, own)];
        if let Some((edge, outer)) = outer.filter(|_| own.catch != Catch::All) {
            let others = self.handlers(outer).into_iter().filter(|it| it.catch != own.catch);
            Handlers::extend(&mut handlers, others.map(|other| self.relay(block, edge, other)));
        }
        self.body.clear_edges(block);
        Ok(handlers)
    }

    /// A way into the `catchswitch` in `block` that leaves it by `edge`, and goes on to `next`.
    fn relay(&mut self, block: Block, edge: Edge, next: Handler) -> Handler {
        let body = &mut *self.body;
        let (phis, mut args) = (body.params(block).to_vec(), body.args(edge).to_vec());
        if phis.is_empty() && args.is_empty() {
            return next;
        }
        body.cursor = body.origin(body.terminator(block));
        let relay = body.add_block();
        for of in phis {
            let value = body.add_param(relay, body.ty(of));
            self.redefinitions.push(Redefinition { of, block: relay, value });
        }
        let caught = taken(next.catch, &[Type::PTR, Type::EXN]);
        args.extend(caught.iter().map(|&ty| body.add_param(relay, ty)));
        body.append(relay, Inst::new(Opcode::Br, &[]), Type::VOID);
        body.add_edge(relay, next.to, &args);
        Handler { to: relay, ..next }
    }

    fn connect(&mut self, unwind: &Unwind, setjmps: &[Symbol]) -> Result<()> {
        let &Unwind { block, at, thrower } = unwind;
        let edge = self.body.edges(block).next_back().expect("the block unwinds");
        let handlers = self.handlers(self.unwinds_to(edge, at)?);
        let body = &mut *self.body;
        let phi_args = body.args(edge).to_vec();
        body.keep_only_edge(block, body.edge(block, 0));
        let is_setjmp =
            |call| body.inst(call).direct_callee().is_some_and(|it| setjmps.contains(&it));
        let Some(thrower) = thrower.filter(|&call| !is_setjmp(call)) else { return Ok(()) };

        if is_throw(body.opcode(thrower)) {
            let kept = body.insts(block).iter().copied().take_while(|&inst| inst != thrower);
            let kept: Vec<Value> = kept.chain([thrower]).collect();
            body.set_insts(block, &kept);
            body.clear_edges(block);
        } else {
            let (mut splitter, insts) = Splitter::new(body, block);
            for inst in insts {
                if inst == thrower { _ = splitter.invoke(inst) } else { splitter.place(inst) }
            }
            splitter.finish();
        }
        if let (Opcode::ThrowRef, Handler { catch: Catch::All, to }) =
            (body.opcode(thrower), handlers[0])
        {
            let args = [&phi_args, body.operands(thrower)].concat();
            *body.inst_mut(thrower) = Inst::new(Opcode::Br, &[]);
            body.add_edge(block, to, &args);
            return Ok(());
        }
        for Handler { catch, to } in handlers {
            body.add_handler(block, catch, to, &[&phi_args, taken(catch, &self.caught)].concat());
        }
        Ok(())
    }
}

/// What a handler gets, of a payload and an exception.
fn taken<T>(catch: Catch, both: &[T; 2]) -> &[T] {
    match catch {
        Catch::Tag(_) => both,
        Catch::All => &both[1..],
    }
}

/// Makes the first throw in `block` its terminator. What follows may define values, so it moves to a dead block.
fn end_at_throw(body: &mut Body, block: Block) {
    let last = body.terminator(block);
    let is_early_throw = |body: &Body, inst| inst != last && is_throw(body.opcode(inst));
    let (mut splitter, insts) = Splitter::new(body, block);
    for inst in insts {
        if !is_early_throw(splitter.body, inst) {
            splitter.place(inst);
        } else if splitter.block == block {
            splitter.place(inst);
            splitter.cut();
        }
    }
    splitter.finish();
}
