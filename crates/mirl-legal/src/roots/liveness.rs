//! Finds the roots that are live across each safepoint, and into each block.
//!
//! Cost: the size of the answer, which is what has to be saved. A function for which that passes a limit is refused.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Liveness};
use mirl_ir::{Block, Flags, HeapType, Item, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Obstacle;
use crate::emit::MAX_VALUES;
use crate::legal::Legal;
use crate::{Context, Unsupported};

/// The most pairs of a root and a place where it is live.
const MAX_PAIRS: usize = 16 * MAX_VALUES;

/// Where the *saved* roots are live: those that are live across any safepoint. Each list is sorted.
#[derive(Default)]
pub(super) struct LiveRoots {
    /// How many safepoints each value is live across.
    crossings: SecondaryMap<Value, u32>,
    /// Without the block's parameters.
    pub(super) live_in: SecondaryMap<Block, Vec<Value>>,
    pub(super) across: FxHashMap<Value, Vec<Value>>,
    /// For each loop with a safepoint that is not cold and has roots across it, the most such roots.
    pub(super) pressure: SecondaryMap<Block, usize>,
    /// The safepoints from which on only cold calls need the frame.
    pub(super) closing: FxHashSet<Value>,
    pub(super) first_safepoint: Option<Value>,
    /// A safepoint that some root is live across.
    pub(super) first_crossed: Option<Value>,
    pairs: usize,
}

impl LiveRoots {
    pub(super) fn new(cx: &Context<'_>, legal: &Legal, roots: &[Value]) -> Result<Self, Obstacle> {
        let (body, mut live) = (&legal.body, Self::default());
        let mut insts = legal.cfg.order().iter().flat_map(|&block| body.insts(block)).copied();
        live.first_safepoint = insts.find(|&inst| is_safepoint(cx, body, inst));
        let Some(first) = live.first_safepoint else { return Ok(live) };
        let too_large = || (first, Unsupported::TooLarge(MAX_VALUES));

        let mut is_followed = SecondaryMap::<Value, bool>::new();
        let exceptions =
            body.values().filter(|&value| cx.traits.throws_roots && is_exception(body, value));
        let movable = roots.iter().copied().filter(|&root| !is_constant(cx, body, root));
        movable.chain(exceptions).for_each(|value| is_followed[value] = true);
        live.find_live_in(legal, &is_followed).ok_or_else(too_large)?;
        for &block in legal.cfg.order() {
            live.find_crossings(cx, legal, block, &is_followed)?;
            (live.pairs <= MAX_PAIRS).then_some(()).ok_or_else(too_large)?;
        }
        live.live_in.values_mut().for_each(|roots| roots.retain(|&root| live.crossings[root] > 0));
        for &header in legal.cfg.order().iter().rev().filter(|&&block| legal.loops.is_header(block))
        {
            if let Some(outer) = legal.loops.enclosing(header) {
                live.pressure[outer] = live.pressure[outer].max(live.pressure[header]);
            }
        }
        live.find_closing(cx, legal);
        Ok(live)
    }

    pub(super) fn is_saved(&self, value: Value) -> bool {
        self.crossings[value] > 0
    }

    /// `roots`, with those first that are likely to stay longest in the frame.
    pub(super) fn by_lifetime(&self, roots: &[Value]) -> Vec<Value> {
        let mut sorted = roots.to_vec();
        sorted.sort_by_key(|&root| std::cmp::Reverse(self.crossings[root]));
        sorted
    }

    fn find_closing(&mut self, cx: &Context<'_>, legal: &Legal) {
        let (body, order) = (&legal.body, legal.cfg.order());
        let needs_frame = |&inst: &Value| {
            self.across
                .get(&inst)
                .is_some_and(|roots| !roots.is_empty() && !is_cold(cx, body, inst))
        };
        let mut pending: Vec<Block> = order
            .iter()
            .copied()
            .filter(|&block| body.insts(block).iter().any(needs_frame))
            .collect();
        let mut is_needed_later = SecondaryMap::<Block, bool>::new();
        while let Some(block) = pending.pop() {
            let predecessors = legal.cfg.incoming(block).iter().map(|incoming| incoming.from);
            pending.extend(
                predecessors.filter(|&from| !std::mem::replace(&mut is_needed_later[from], true)),
            );
        }
        let last = order.iter().filter(|&&block| !is_needed_later[block]);
        let last = last.flat_map(|&block| {
            body.insts(block).iter().rev().take_while(|inst| !needs_frame(inst))
        });
        let is_free = |&inst: &Value| {
            self.across.get(&inst).is_some_and(Vec::is_empty) && !is_cold(cx, body, inst)
        };
        self.closing = last.copied().filter(is_free).collect();
    }

    fn find_live_in(
        &mut self,
        legal: &Legal,
        is_followed: &SecondaryMap<Value, bool>,
    ) -> Option<()> {
        let (body, mut definitions, mut uses) = (&legal.body, FxHashMap::default(), Vec::new());
        for &block in legal.cfg.order() {
            let results = body.insts(block).iter().flat_map(|&inst| body.results(inst));
            let defined = body.params(block).iter().copied().chain(results);
            definitions
                .extend(defined.filter(|&value| is_followed[value]).map(|value| (value, block)));
            let operands = body.insts(block).iter().flat_map(|&inst| body.operands(inst));
            let args = body.edges(block).flat_map(|edge| body.args(edge));
            uses.extend(
                operands.chain(args).filter(|&&used| is_followed[used]).map(|&used| (used, block)),
            );
        }
        uses.sort_unstable();
        let mut liveness = Liveness::default();
        liveness.prepare(&legal.cfg);
        for uses in uses.chunk_by(|a, b| a.0 == b.0) {
            let (root, blocks) = (uses[0].0, uses.iter().map(|&(_, block)| block));
            self.pairs +=
                liveness.compute(&legal.cfg, definitions[&root], blocks, MAX_PAIRS - self.pairs)?;
            liveness.live_in().iter().for_each(|&block| self.live_in[block].push(root));
        }
        Some(())
    }

    fn find_crossings(
        &mut self,
        cx: &Context<'_>,
        legal: &Legal,
        block: Block,
        is_followed: &SecondaryMap<Value, bool>,
    ) -> Result<(), Obstacle> {
        let body = &legal.body;
        let after = body
            .edges(block)
            .flat_map(|edge| self.live_in[body.destination(edge)].iter().chain(body.args(edge)));
        let mut live: BTreeSet<Value> =
            after.copied().filter(|&value| is_followed[value]).collect();
        for &inst in body.insts(block).iter().rev() {
            body.results(inst).for_each(|result| _ = live.remove(&result));
            if is_safepoint(cx, body, inst) {
                if live.iter().any(|&value| is_exception(body, value)) {
                    return Err((inst, Unsupported::RootInException));
                }
                live.iter().for_each(|&root| self.crossings[root] += 1);
                self.first_crossed = self.first_crossed.or((!live.is_empty()).then_some(inst));
                if let Some(header) = legal.loops.innermost(block)
                    && !is_cold(cx, body, inst)
                    && !is_retried(legal, block, inst, header)
                {
                    self.pressure[header] = self.pressure[header].max(live.len());
                }
                self.pairs += live.len();
                self.across.insert(inst, live.iter().copied().collect());
                if self.pairs > MAX_PAIRS {
                    return Ok(());
                }
            }
            live.extend(body.operands(inst).iter().filter(|&&operand| is_followed[operand]));
        }
        Ok(())
    }
}

/// A tail call has left the function before anything moves.
fn is_safepoint(cx: &Context<'_>, body: &Body, inst: Value) -> bool {
    cx.is_safepoint(body, inst) && !body.inst(inst).flags.contains(Flags::MUST_TAIL)
}

/// Whether `call` calls a function that says it is seldom called.
pub(super) fn is_cold(cx: &Context<'_>, body: &Body, call: Value) -> bool {
    let callee = body.inst(call).direct_callee().and_then(|callee| cx.module.resolved_item(callee));
    matches!(callee, Some(Item::Function(function)) if function.cold)
}

/// Whether the loop at `header` goes on after `call`, in `block`, only if that throws.
fn is_retried(legal: &Legal, block: Block, call: Value, header: Block) -> bool {
    let body = &legal.body;
    let mut returns = body.edges(block).filter(|&edge| body.catch(edge).is_none());
    let leaves = |edge| {
        legal.loops.at_depth(body.destination(edge), legal.loops.depth(header)) != Some(header)
    };
    call == body.terminator(block) && returns.all(leaves)
}

/// Whether `root` points to constant data, which lies in no heap.
fn is_constant(cx: &Context<'_>, body: &Body, root: Value) -> bool {
    let source =
        (body.opcode(root) == Opcode::PtrToRoot).then(|| body.inst(body.inst(root).operand(0)));
    let data = source
        .filter(|inst| inst.opcode == Opcode::Address)
        .and_then(|inst| cx.module.resolved_item(inst.symbol()));
    matches!(data, Some(Item::Data(data)) if data.constant)
}

/// Whether `value` is an exception that some instruction or block defines.
fn is_exception(body: &Body, value: Value) -> bool {
    body.ty(value).heap_type() == Some(HeapType::Exn)
        && !body.opcode(value).is_literal()
        && !body.is_edge_defined(value)
}
