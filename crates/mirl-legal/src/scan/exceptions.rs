//! Calls with handlers, and throws.
//!
//! A machine's handler gets the whole payload and has no room for code. So each one leads to a *landing pad*, which
//! puts the stack pointer back, assembles the payload, and jumps to the source's handler. Handlers that differ only in
//! their ordinary arguments share a pad, so that a back end can put their calls in one scope.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::internal::{Body, Inst, Origin};
use mirl_ir::{Block, Catch, Convention, EdgeArg, Features, Flags, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Scan;
use crate::Context;
use crate::emit::Values;
use crate::emit::branch::{Handler, Jump};
use crate::expand::call::{receive, send};
use crate::expand::memory::stack::{set_stack_top, stack_top};
use crate::ops::Ops;
use crate::val::{Val, Vals};

/// What a landing pad does: it catches, and passes these arguments to a block of the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Landing {
    catch: Catch,
    to: Block,
    /// `None` for an ordinary value, which each handler gives to the pad.
    args: SmallVec<[Option<Caught>; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Caught {
    Payload(u32),
    Exception,
}

#[derive(Debug)]
struct Pad {
    landing: Landing,
    /// The pad's block, and the arguments that the machine gives it.
    entry: Jump,
}

/// The landing pads of one function.
#[derive(Debug, Default)]
pub(super) struct Pads {
    pads: Vec<Pad>,
    positions: FxHashMap<Landing, usize>,
    /// Whether the top of the stack is not always the frame's base, so that each handler has to pass it on.
    moves_stack: bool,
    /// Whether a promise not to throw lets a call stand among those that have handlers. Theirs would take a forced
    /// exception of that call, be it by its tag or as a catch-all.
    trusts_promises: bool,
}

impl Pads {
    #[inline]
    pub(super) fn new(cx: &Context<'_>, source: &Body) -> Self {
        if !source.has_handlers() {
            return Self::default();
        }
        let moves =
            |value| matches!(source.opcode(value), Opcode::StackAlloc | Opcode::StackRestore);
        Self {
            moves_stack: source.values().any(moves),
            trusts_promises: !cx.traits.has_forced_tags,
            ..Self::default()
        }
    }

    /// The flags that `call` of the source has in legal IR, if it has no handlers.
    #[inline]
    pub(super) fn flags_of(&self, module: &Module, call: &Inst) -> Flags {
        let is_silent = self.trusts_promises && module.promises_not_to_throw(call);
        if is_silent { Flags::NOTHROW } else { Flags::empty() }
    }

    /// A jump to the pad for `landing`, so far with just what the machine gives it.
    fn entry(&mut self, ops: &mut Ops<'_>, landing: Landing) -> Jump {
        let position = *self.positions.entry(landing.clone()).or_insert(self.pads.len());
        if position == self.pads.len() {
            let entry = Jump { to: ops.out.add_block(), args: caught_values(ops, &landing) };
            self.pads.push(Pad { landing, entry });
        }
        self.pads[position].entry.clone()
    }

    /// Writes the code of every pad.
    pub(super) fn finish(self, ops: &mut Ops<'_>, source: &Body) {
        for Pad { landing, entry } in &self.pads {
            ops.out.body_mut().cursor = Origin::default();
            ops.out.switch_to(entry.to);
            let args = receive_arguments(ops, source, entry.to, landing);
            let top = match self.moves_stack {
                true => ops.add_param(entry.to, ops.pointer),
                false => Val::whole(ops.pointer, ops.out.frame_base()),
            };
            if !ops.cx.module.is_standalone() {
                set_stack_top(ops, top);
            }
            let jump = ops.jump_with(landing.to, &args);
            ops.out.jump(&jump);
        }
    }
}

fn payload_of(module: &Module, catch: Catch) -> &[Type] {
    catch.tag().and_then(|tag| module.tag(tag)).map_or(&[], |tag| &tag.payload)
}

/// The machine values of the whole payload, and then the exception if that is wanted.
fn caught_values(ops: &mut Ops<'_>, landing: &Landing) -> Values {
    let (cx, body) = (ops.cx, ops.out.body_mut());
    let payload = payload_of(cx.module, landing.catch).iter();
    let types = payload.flat_map(|&ty| cx.abi.machine_values(Convention::Fast, ty));
    let mut values: Values =
        types.zip(0..).map(|(ty, position)| body.payload(position, ty)).collect();
    values.extend(landing.args.contains(&Some(Caught::Exception)).then(|| body.exception()));
    if values.len() > 1 {
        ops.require(Features::MULTIVALUE, "a handler that gets several values");
    }
    values
}

/// Gives `pad` its parameters, and returns the arguments for the source's handler.
fn receive_arguments(ops: &mut Ops<'_>, source: &Body, pad: Block, landing: &Landing) -> Vals {
    let mut next = |ops: &mut Ops<'_>, ty| ops.out.body_mut().add_param(pad, ty);
    let types = payload_of(ops.cx.module, landing.catch).iter();
    let payload: Vals =
        types.map(|&ty| receive(ops, Convention::Fast, ty.into(), &mut next)).collect();
    let wants_exception = landing.args.contains(&Some(Caught::Exception));
    let exception = wants_exception.then(|| ops.add_param(pad, Type::EXN));
    let argument = |(arg, &param): (&Option<Caught>, &Value)| match *arg {
        Some(Caught::Payload(position)) => payload[position as usize],
        Some(Caught::Exception) => exception.expect("the pad takes the exception"),
        None => ops.add_param(pad, ops.lowered_type(source.ty(param))),
    };
    landing.args.iter().zip(source.params(landing.to)).map(argument).collect()
}

impl Scan<'_, '_> {
    /// Makes the call that ends `block`, and goes on in the block that it returns to.
    pub(super) fn invoke(&mut self, block: Block) {
        let (source, module) = (self.source, self.ops.cx.module);
        let call = source.terminator(block);
        let may_throw = !module.promises_not_to_throw(source.inst(call));
        let is_protected =
            source.handlers(block).any(|(_, catch)| may_throw || module.is_forced(catch));
        if !is_protected || self.calls_null(call) {
            return self.call(call);
        }
        let (handlers, site) = (self.handlers(block), self.call_site(call));
        let results = self.frame.invoke(self.ops, &site, &handlers);
        source.results(call).zip(results).for_each(|(result, val)| self.values.set(result, val));
    }

    /// Ends `block` with its throw.
    pub(super) fn throw(&mut self, block: Block) {
        let throw = self.source.terminator(block);
        let (inst, operands) =
            (self.source.inst(throw), self.operands(self.source.operands(throw)));
        self.ops.require_exceptions();
        let mut values = Values::new();
        for (&val, &operand) in operands.iter().zip(self.source.operands(throw)) {
            send(self.ops, Convention::Fast, self.source.ty(operand).into(), val, &mut values);
        }
        let handlers = self.handlers(block);
        let inst = self.ops.out.body_mut().with_operands(*inst, &values);
        self.ops.out.terminate(inst);
        self.ops.out.add_handlers(&handlers);
    }

    /// The handlers of `block`, up to the first that takes everything.
    fn handlers(&mut self, block: Block) -> Vec<Handler> {
        let (source, mut handlers, mut top) = (self.source, Vec::new(), None);
        for (edge, catch) in source.handlers(block) {
            self.ops.require_exceptions();
            let caught = |&arg: &Value| match source.edge_arg(block, arg) {
                EdgeArg::Payload(position) => Some(Caught::Payload(position)),
                EdgeArg::Exception => Some(Caught::Exception),
                EdgeArg::Value(_) | EdgeArg::Result(_) => None,
            };
            let (to, args) = (source.destination(edge), source.args(edge));
            let landing = Landing { catch, to, args: args.iter().map(caught).collect() };
            let mut jump = self.pads.entry(self.ops, landing);
            for &arg in args.iter().filter(|arg| caught(arg).is_none()) {
                let arg = self.operand(arg);
                self.ops.flatten(arg, false, &mut jump.args);
            }
            if self.pads.moves_stack {
                jump.args.push(top.get_or_insert_with(|| stack_top(self.ops)).value());
            }
            handlers.push(Handler { catch, jump });
            if catch == Catch::All {
                break;
            }
        }
        handlers
    }
}
