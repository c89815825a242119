//! Replaces calls with the bodies of their callees, which are optimised already.
//!
//! `policy` says how much a call's place is worth, and `estimate` what would be left of the callee there.
//! Cost: the size of the result, which a budget keeps in step with the input, and a bounded look at each callee.

mod estimate;
mod policy;
mod splice;

use mirl_ir::internal::{Body, BodyDebugInfo, Inst};
use mirl_ir::{Block, Opcode, Type, Value};

use self::policy::{Policy, candidate};
use self::splice::{Site, splice, tail_flags};
use crate::copy::Copier;
use crate::frequency::Frequencies;
use crate::interprocedural::Interprocedural;
use crate::throws::handlers_of;
use crate::work::{Context, Known, Work, is_telling};

#[derive(Debug, Default)]
pub(crate) struct Inliner {
    copier: Copier,
    policy: Policy,
    insts: Vec<Value>,
    frequencies: Frequencies,
}

impl Inliner {
    pub(crate) fn run(
        &mut self,
        cx: &Context<'_>,
        ipo: Interprocedural<'_>,
        work: &mut Work,
    ) -> bool {
        let body = &work.body;
        let mut callees = body.values().filter_map(|value| body.inst(value).direct_callee());
        if !callees.any(|callee| candidate(cx, ipo, work.is_naive, callee).is_some()) {
            return false;
        }
        work.analyse(Known::Loops);
        self.frequencies.compute(cx, work);
        self.policy.start(cx, ipo, work);
        let block_count = work.body.block_count();
        for &block in work.cfg.order() {
            self.inline_in(cx, ipo, &mut work.body, block, self.frequencies.of(block));
        }
        let has_changed = work.body.block_count() > block_count;
        if has_changed {
            let taken = self.policy.naive_values;
            work.is_naive |= taken > 0 && is_telling(taken, work.body.value_count());
            work.has_references |= self.policy.has_references;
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
        frequency: u32,
    ) {
        if body.insts(block).iter().all(|&inst| body.inst(inst).direct_callee().is_none()) {
            return;
        }
        let mut insts = std::mem::take(&mut self.insts);
        insts.clear();
        insts.extend_from_slice(body.insts(block));
        let bindings = body.replace_bindings(block, &[]);
        let (mut current, mut start, mut later) = (block, 0, &bindings[..]);
        for position in 0..insts.len() {
            let call = insts[position];
            let Some(callee) = self.policy.choose(cx, ipo, body, (current, call), frequency) else {
                continue;
            };
            let (rest, mut handlers) = (body.add_block(), Vec::new());
            body.move_edges(current, rest);
            if position + 1 == insts.len() {
                // The callee's returns lead to a jump along the edge of the `invoke`.
                handlers = handlers_of(body, rest);
                body.keep_only_edge(rest, body.edge(rest, 0));
                body.cursor = body.origin(call);
                insts.push(body.make(Inst::new(Opcode::Br, &[]), Type::VOID));
            }
            body.set_insts(current, &insts[start..position]);
            body.replace_bindings(current, BodyDebugInfo::take_due(&mut later, body.origin(call)));
            let tail = tail_flags(body, call, insts[position + 1]);
            let site = Site { call, tail, handlers: &handlers, from: current, rest };
            let is_caught = |inner: &Inst| ipo.throws(cx, inner).reaches(cx, &handlers);
            splice(&mut self.copier, body, site, &callee.body, is_caught);
            (current, start) = (rest, position + 1);
        }
        if current != block {
            body.set_insts(current, &insts[start..]);
        }
        body.replace_bindings(current, later);
        self.insts = insts;
    }
}
