//! Replaces calls with the bodies of their callees, which are optimised already.
//!
//! A callee is inlined if it is about as small as the call, if it is small and the call is in a loop, or if
//! this is its only use. Cost: the size of the result, which a budget keeps in step with the input.

use mirl_ir::internal::{Body, BodyDebugInfo, Inst};
use mirl_ir::{Block, Flags, Inlining, Item, Opcode, Type, Value};

use crate::copy::Copier;
use crate::function::{Function, cost};
use crate::interprocedural::Interprocedural;
use crate::reachable::is_discardable;
use crate::work::{Context, Goal, Known, TAIL_FLAGS, Work, is_literal};

/// How much more than the call a callee may cost: anywhere, and in a loop.
const ALLOWANCE: u32 = 2;
const LOOP_ALLOWANCE: u32 = 24;
/// What a constant argument is expected to save.
const CONSTANT_BONUS: u32 = 2;
/// The most that a callee may cost if this is its only use, or if it asks to be inlined.
const MAX_COST: u32 = 2000;
/// The most that one function may grow. Engines compile huge functions slowly.
const MAX_GROWTH: u32 = 20_000;
/// The most that one frame may grow unasked: in a recursion, each level pays for it.
const MAX_FRAME_GROWTH: u64 = 512;

#[derive(Debug, Default)]
pub(crate) struct Inliner {
    copier: Copier,
    insts: Vec<Value>,
    growth: u32,
    frame_growth: u64,
}

impl Inliner {
    pub(crate) fn run(
        &mut self,
        cx: &Context<'_>,
        ipo: Interprocedural<'_>,
        work: &mut Work,
    ) -> bool {
        let mut callees = ipo.functions[ipo.own].iter().flat_map(|own| &own.callees);
        if !callees.any(|&callee| ipo.callee(cx, callee).is_some()) {
            return false;
        }
        work.analyse(Known::Loops);
        (self.growth, self.frame_growth) = (0, 0);
        let block_count = work.body.block_count();
        for &block in work.cfg.order() {
            self.inline_in(cx, ipo, &mut work.body, block, work.loops.depth(block) > 0);
        }
        let has_changed = work.body.block_count() > block_count;
        if has_changed {
            work.graph_changed();
        }
        has_changed
    }

    fn inline_in(
        &mut self,
        cx: &Context<'_>,
        ipo: Interprocedural<'_>,
        body: &mut Body,
        block: Block,
        is_in_loop: bool,
    ) {
        let mut insts = std::mem::take(&mut self.insts);
        insts.clear();
        insts.extend_from_slice(body.insts(block));
        let bindings = body.replace_bindings(block, &[]);
        let (mut current, mut start, mut later) = (block, 0, &bindings[..]);
        for (position, &call) in insts.iter().enumerate() {
            let Some(callee) = self.choose(cx, ipo, body, call, is_in_loop) else { continue };
            let rest = body.add_block();
            body.move_edges(current, rest);
            body.set_insts(current, &insts[start..position]);
            body.replace_bindings(current, BodyDebugInfo::take_due(&mut later, body.origin(call)));
            let tail = tail_flags(body, call, insts[position + 1]);
            self.splice(body, current, (call, tail), &callee.body, rest);
            (current, start) = (rest, position + 1);
        }
        if current != block {
            body.set_insts(current, &insts[start..]);
        }
        body.replace_bindings(current, later);
        self.insts = insts;
    }

    #[inline]
    fn choose<'a>(
        &mut self,
        cx: &Context<'_>,
        ipo: Interprocedural<'a>,
        body: &Body,
        call: Value,
        is_in_loop: bool,
    ) -> Option<&'a Function> {
        let inst = body.inst(call);
        let symbol = inst.direct_callee()?;
        let (callee, declaration) = (ipo.callee(cx, symbol)?, cx.module.declaration(symbol));
        let Item::Function(attributes) = &declaration.item else { return None };
        let constants =
            body.operands(call).iter().filter(|&&arg| is_literal(body, arg)).count() as u32;
        let affordable = match (attributes.inlining, cx.goal) {
            // Its secret annotations hold for its own code, and would be lost in a copy.
            _ if attributes.constant_time.is_some() => return None,
            _ if attributes.diagnoses_calls() => return None,
            (Inlining::Never, _) => return None,
            (Inlining::Always, _) => MAX_COST,
            _ if callee.has_canary => return None,
            _ if ipo.is_used_once(symbol) && is_discardable(declaration) => MAX_COST,
            (_, Goal::Size) => cost(body, call),
            _ => {
                cost(body, call)
                    + constants * CONSTANT_BONUS
                    + if is_in_loop { LOOP_ALLOWANCE } else { ALLOWANCE }
            }
        };
        let (growth, frame_growth) = (
            self.growth.saturating_add(callee.cost),
            self.frame_growth.saturating_add(callee.frame_bytes),
        );
        let is_possible = !callee.needs_own_frame && !attributes.signature.variadic;
        // Jumps and conversions cost nothing, but copying them takes time.
        let is_small =
            callee.cost <= affordable && callee.body.value_count() <= 16 + 4 * affordable as usize;
        let frame_fits =
            frame_growth <= MAX_FRAME_GROWTH || attributes.inlining == Inlining::Always;
        // A required tail call frees the caller's frame, which would now last through the callee's own calls.
        let keeps_large_frame = inst.flags.contains(Flags::MUST_TAIL)
            && ipo.functions[ipo.own]
                .as_ref()
                .is_some_and(|own| own.needs_own_frame || own.frame_bytes > MAX_FRAME_GROWTH);
        if !is_possible || keeps_large_frame || !is_small || growth > MAX_GROWTH || !frame_fits {
            return None;
        }
        (self.growth, self.frame_growth) = (growth, frame_growth);
        Some(callee)
    }

    /// Has `from` go on with a copy of `callee`, whose returns jump to `rest`. The call's results become its parameters.
    /// If the call is a tail call, those of the callee stay tail calls: the program may count on them not to grow the stack.
    fn splice(
        &mut self,
        body: &mut Body,
        from: Block,
        (call, tail): (Value, Flags),
        callee: &Body,
        rest: Block,
    ) {
        self.copier.start(callee, body, Some(call));
        for (&param, &arg) in callee.params(callee.entry()).iter().zip(body.operands(call)) {
            self.copier.define(param, arg);
        }
        for result in body.results(call) {
            body.attach_param(rest, result);
        }
        let first = body.block_count() as u32 - 1;
        let copy_of = |block: Block| {
            if block == callee.entry() { from } else { Block::from_bits(first + block.as_bits()) }
        };
        for block in callee.blocks().skip(1) {
            let copy = body.add_block();
            for &param in callee.params(block) {
                self.copier.define(param, body.add_param(copy, callee.ty(param)));
            }
        }
        for block in callee.blocks() {
            self.copier.enter(block);
            let own_tail = match *callee.insts(block) {
                [.., last, ret] if tail != Flags::empty() => tail_flags(callee, last, ret),
                _ => Flags::empty(),
            };
            for &inst in callee.insts(block) {
                if own_tail != Flags::empty() {
                    let copy = self.copier.instruction(callee, body, copy_of(block), inst);
                    if !tail.contains(Flags::MUST_TAIL)
                        && callee.inst(inst).flags.contains(Flags::MUST_TAIL)
                    {
                        body.inst_mut(copy).flags = Flags::TAIL;
                    }
                } else if callee.opcode(inst) == Opcode::Ret {
                    self.copier.locate(callee, body, copy_of(block), inst);
                    let results =
                        self.copier.values(callee, body, callee.operands(inst).iter().copied());
                    body.append(copy_of(block), Inst::new(Opcode::Br, &[]), Type::VOID);
                    body.add_edge(copy_of(block), rest, results);
                } else {
                    // A tail call promised to leave the callee's frame alone, but not the caller's.
                    let copy = self.copier.instruction(callee, body, copy_of(block), inst);
                    body.inst_mut(copy).flags = callee.inst(inst).flags.difference(TAIL_FLAGS);
                }
            }
            self.copier.leave(callee, body, copy_of(block));
            for edge in callee.edges(block) {
                let args = self.copier.values(callee, body, callee.args(edge).iter().copied());
                body.add_edge(copy_of(block), copy_of(callee.destination(edge)), args);
            }
        }
        self.copier.finish(callee, body);
    }
}

/// The flags by which `call` may or must become a jump; none unless `next` returns just its results.
fn tail_flags(body: &Body, call: Value, next: Value) -> Flags {
    let flags = body.inst(call).flags.intersection(TAIL_FLAGS);
    if body.returns_results_of(next, call) { flags } else { Flags::empty() }
}
