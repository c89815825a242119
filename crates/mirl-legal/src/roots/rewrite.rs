//! Takes the state of the frame of values through the blocks, in reverse postorder.
//!
//! A block starts in the state of its cheapest predecessor, and each other edge gets the code that leads there. A loop
//! that collects starts with its roots in the frame, and any other with them in locals. A handler has no room for code,
//! so it gets a landing pad of its own, which leaves the frame for good.

use cranelift_entity::SecondaryMap;
use mirl_ir::{Block, Edge, Flags, Opcode, Value};
use rustc_hash::FxHashMap;

use super::frame::{Frame, set_innermost};
use super::liveness::{LiveRoots, is_cold};
use super::state::State;
use crate::emit::branch::Jump;
use crate::ops::Ops;
use crate::val::Val;

/// The state at the end of a block.
#[derive(Clone, Default)]
struct Exit {
    state: State,
    /// Whether each way there from the last merge passes a cold call.
    is_cold: bool,
}

/// Handlers share a new landing pad if they agree on the old one, the state, and the saved roots that they pass.
type PadKey = (Block, State, Vec<Option<Value>>);

struct Rewriter<'a, 'm> {
    ops: &'a mut Ops<'m>,
    live: &'a LiveRoots,
    frame: Frame,
    /// What takes the place of each `roottoptr` and `ptrtoroot`.
    renamed: SecondaryMap<Value, Option<Value>>,
    entries: SecondaryMap<Block, State>,
    exits: SecondaryMap<Block, Option<Exit>>,
    pads: FxHashMap<PadKey, Block>,
    links: Links,
}

/// The frames that a function makes innermost again.
#[derive(Default)]
pub(super) struct Links {
    /// When it leaves: the caller's, if it has frames of memory.
    pub(super) callers: Option<Val>,
    /// When it catches: the innermost while its frame of values is not pushed.
    pub(super) outer: Option<Val>,
}

pub(super) fn rewrite(ops: &mut Ops<'_>, live: &LiveRoots, links: Links) {
    let (frame, (renamed, entries, exits, pads)) = (Frame::new(ops), Default::default());
    let order = ops.out.legal().cfg.order().to_vec();
    let mut rewriter = Rewriter { ops, live, frame, renamed, entries, exits, pads, links };
    order.iter().for_each(|&block| rewriter.block(block));
    for &block in &order {
        if rewriter.ops.out.is_too_large() {
            return;
        }
        rewriter.ops.out.body().edges(block).for_each(|edge| rewriter.edge(block, edge));
    }
    rewriter.frame.finish(ops);
}

impl Rewriter<'_, '_> {
    fn block(&mut self, block: Block) {
        let mut exit = self.entry(block);
        self.entries[block] = exit.state.clone();
        self.ops.out.switch_to(block);
        for param in self.ops.out.body().params(block).to_vec() {
            self.define(param, param);
        }
        for inst in self.ops.out.body().insts(block).to_vec() {
            if self.ops.out.is_too_large() {
                break;
            }
            self.ops.out.body_mut().cursor = self.ops.out.body().origin(inst);
            self.instruction(inst, &mut exit);
        }
        self.ops.out.close();
        self.exits[block] = Some(exit);
    }

    /// The state in which `block` starts.
    fn entry(&self, block: Block) -> Exit {
        let (legal, live) = (self.ops.out.legal(), &self.live.live_in[block]);
        let incoming = legal.cfg.incoming(block);
        let known = incoming.iter().filter_map(|incoming| self.exits[incoming.from].as_ref());
        let Some(cheapest) = known.min_by_key(|exit| (exit.is_cold, exit.state.is_pushed)) else {
            return Exit::default();
        };
        if legal.body.catch(incoming[0].edge).is_some() {
            return Exit { state: State::default(), is_cold: true };
        }
        let mut state = cheapest.state.restricted_to(live);
        match self.live.pressure[block] {
            _ if !legal.loops.is_header(block) => return Exit { state, is_cold: cheapest.is_cold },
            0 => state.stale.clear(),
            most => {
                // A gap would have to be cleared on each turn.
                state.entries.retain(Option::is_some);
                state = state.saving(&self.live.by_lifetime(live), live);
                (state.is_pushed, state.count) = (true, (most == live.len()).then_some(most));
                state.stale.clone_from(live);
            }
        }
        Exit { state, is_cold: false }
    }

    fn instruction(&mut self, inst: Value, Exit { state, is_cold: was_cold }: &mut Exit) {
        let (opcode, flags) =
            (self.ops.out.body().opcode(inst), self.ops.out.body().inst(inst).flags);
        if let Opcode::RootToPtr | Opcode::PtrToRoot = opcode {
            let value = self.read(self.ops.out.body().inst(inst).operand(0), state);
            self.renamed[inst] = Some(value);
            return self.define(inst, value);
        }
        let across = self.live.across.get(&inst);
        if let Some(across) = across {
            self.save(inst, across, state);
            *was_cold |= is_cold(self.ops.cx, self.ops.out.body(), inst);
        }
        for position in 0..self.ops.out.body().operands(inst).len() {
            let value = self.read(self.ops.out.body().operands(inst)[position], state);
            self.ops.out.body_mut().operands_mut(inst)[position] = value;
        }
        if opcode == Opcode::Ret || flags.contains(Flags::MUST_TAIL) {
            self.pop(state, &[]);
            self.links.callers.into_iter().for_each(|callers| set_innermost(self.ops, callers));
        } else if let Opcode::StackSave | Opcode::StackRestore = opcode {
            self.pop(state, &state.stale.clone());
        }
        self.ops.out.place(inst);
        across.into_iter().for_each(|across| state.stale.clone_from(across));
        self.ops.out.body().results(inst).for_each(|result| self.define(result, result));
    }

    /// Puts the roots that are live `across` a call into the frame.
    fn save(&mut self, call: Value, across: &[Value], state: &mut State) {
        // An argument that dies here may lose its entry.
        for operand in self.ops.out.body().operands(call).to_vec() {
            if across.binary_search(&operand).is_err() {
                self.read(operand, state);
            }
        }
        if self.live.closing.contains(&call) {
            return self.pop(state, &[]);
        }
        let saving = state.saving(&self.live.by_lifetime(across), across);
        self.frame.change(self.ops, state, &saving, across);
        self.frame.clear_gaps(self.ops, &saving);
        *state = saving;
    }

    fn pop(&mut self, state: &mut State, needed: &[Value]) {
        self.frame.change(self.ops, &std::mem::take(state), state, needed);
    }

    fn define(&mut self, root: Value, value: Value) {
        if self.live.is_saved(root) {
            self.frame.define(self.ops, root, value);
        }
    }

    fn read(&mut self, value: Value, state: &mut State) -> Value {
        match self.live.is_saved(value) {
            true => self.frame.read(self.ops, state, value),
            false => self.renamed[value].unwrap_or(value),
        }
    }

    /// Gives `edge` its code and its arguments.
    fn edge(&mut self, from: Block, edge: Edge) {
        let body = self.ops.out.body();
        let (to, args, terminator) =
            (body.destination(edge), body.args(edge).to_vec(), body.terminator(from));
        let (is_handler, is_only) =
            (body.catch(edge).is_some(), body.opcode(terminator) == Opcode::Br);
        let mut needed = self.live.live_in[to].clone();
        needed.extend(args.iter().filter(|&&arg| self.live.is_saved(arg)));
        needed.sort_unstable();
        let mut state = self.exits[from]
            .as_ref()
            .expect("each block has been rewritten")
            .state
            .restricted_to(&needed);
        self.ops.out.body_mut().cursor = self.ops.out.body().origin(terminator);
        if is_handler && self.links.outer.is_some() {
            return self.handler(edge, state, &needed);
        }

        // The code goes before a jump, and else into a block of its own.
        let has_code = args.iter().any(|&arg| state.is_stale(arg))
            || !leads_to(&state, &self.entries[to], &needed);
        let block = if has_code && !is_only { self.ops.out.add_block() } else { from };
        self.ops.out.switch_to(block);
        if has_code && is_only {
            let insts = self.ops.out.body().insts(from).to_vec();
            insts[..insts.len() - 1].iter().for_each(|&inst| self.ops.out.place(inst));
        }
        let args = args.iter().map(|&arg| self.read(arg, &mut state)).collect();
        let jump = Jump { to, args };
        if has_code {
            self.frame.change(self.ops, &state, &self.entries[to], &needed);
        }
        if block != from {
            self.ops.out.jump(&jump);
            self.ops.out.body_mut().set_destination(edge, block);
            return self.ops.out.body_mut().set_args(edge, &[]);
        }
        if has_code {
            self.ops.out.place(terminator);
            self.ops.out.close();
        }
        self.ops.out.body_mut().set_args(edge, &jump.args);
    }

    /// Leads a handler through a new landing pad, which puts the innermost frame back.
    fn handler(&mut self, edge: Edge, state: State, needed: &[Value]) {
        let body = self.ops.out.body();
        let (old, args) = (body.destination(edge), body.args(edge).to_vec());
        let saved: Vec<Option<Value>> =
            args.iter().map(|&arg| self.live.is_saved(arg).then_some(arg)).collect();
        let key = (old, State { count: None, ..state }, saved);
        let pad = match self.pads.get(&key) {
            Some(&pad) => pad,
            None => self.new_pad(key, needed),
        };
        let passed = args.iter().filter(|&&arg| !self.live.is_saved(arg));
        let passed: Vec<Value> = passed.map(|&arg| self.renamed[arg].unwrap_or(arg)).collect();
        self.ops.out.body_mut().set_destination(edge, pad);
        self.ops.out.body_mut().set_args(edge, &passed);
    }

    fn new_pad(&mut self, key: PadKey, needed: &[Value]) -> Block {
        let ((old, state, saved), pad) = (&key, self.ops.out.add_block());
        self.ops.out.switch_to(pad);
        match state.is_pushed {
            true => self.frame.unwind(self.ops, state, needed),
            false => set_innermost(
                self.ops,
                self.links.outer.expect("a function that catches knows its frames"),
            ),
        }
        let mut jump = Jump::from(*old);
        for (position, root) in saved.iter().enumerate() {
            let ty = self.ops.out.body().ty(self.ops.out.body().params(*old)[position]);
            jump.args.push(match *root {
                Some(root) => self.read(root, &mut State::default()),
                None => self.ops.out.body_mut().add_param(pad, ty),
            });
        }
        self.ops.out.jump(&jump);
        self.pads.insert(key, pad);
        pad
    }
}

/// Whether a block that starts in the state `to` can follow `from` with no code between them.
fn leads_to(from: &State, to: &State, needed: &[Value]) -> bool {
    let holds = |(position, entry): (usize, &Option<Value>)| {
        entry.is_none() || from.entries.get(position) == Some(entry)
    };
    from.is_pushed == to.is_pushed
        && to.count.is_none_or(|count| from.count == Some(count))
        && to.entries.iter().enumerate().all(holds)
        && needed.iter().all(|&root| !from.is_stale(root) || to.is_stale(root))
}
