//! Decides which calls are inlined. All sizes are in the units of [`cost`].

use mirl_ir::internal::Body;
use mirl_ir::{Block, Flags, Inlining, Opcode, Symbol, Value};

use super::estimate::Estimator;
use crate::frequency::ONCE;
use crate::function::{Function, cost};
use crate::interprocedural::{Interprocedural, MANY};
use crate::reachable::is_discardable;
use crate::work::{Context, Goal, Work};

/// The most that a callee may cost if this is its only use, or if it must be inlined.
const MAX_COST: u32 = 2000;
/// What a function costs besides its code: its header, and the passing of its parameters.
const OVERHEAD: u32 = 4;
/// The most that one function may grow. Engines compile huge functions slowly.
const MAX_GROWTH: u32 = 20_000;
/// The most that one frame may grow unasked, and that of a function which calls itself: each level pays for it.
const MAX_FRAME_GROWTH: u64 = 2048;
const MAX_RECURSIVE_FRAME_GROWTH: u64 = 512;

/// How much growth speed is worth: so much for each time that the call is expected to run, within bounds.
struct Rate {
    per_run: u32,
    least: u32,
    most: u32,
}

const NOTHING: Rate = Rate { per_run: 0, least: 0, most: 0 };
const USUAL: Rate = Rate { per_run: 12, least: 4, most: 60 };
const HINTED: Rate = Rate { per_run: 30, least: 10, most: 100 };
/// For a call that an earlier optimiser has left, though it may not have seen the callee.
const SECOND_OPINION: Rate = Rate { per_run: 3, least: 2, most: 24 };

#[derive(Debug, Default)]
pub(super) struct Policy {
    estimator: Estimator,
    /// How much the function in hand may still grow.
    room: u32,
    frame_room: u64,
    is_naive: bool,
    /// How many values of naive callees it has taken.
    pub(super) naive_values: usize,
    /// Whether it has taken code with references.
    pub(super) has_references: bool,
}

impl Policy {
    pub(super) fn start(&mut self, cx: &Context<'_>, ipo: Interprocedural<'_>, work: &Work) {
        let (admitted, body) = (ipo.admitted(), &work.body);
        (self.is_naive, self.naive_values, self.has_references) = (work.is_naive, 0, false);
        let growth = body.value_count().saturating_sub(admitted.body.value_count());
        self.room = MAX_GROWTH.saturating_sub(growth.try_into().unwrap_or(u32::MAX));
        let frame =
            body.slots.values().map(|&slot| cx.slot_size(slot)).fold(0, u64::saturating_add);
        let is_recursive = admitted.callees.contains(&ipo.own);
        let most = if is_recursive { MAX_RECURSIVE_FRAME_GROWTH } else { MAX_FRAME_GROWTH };
        self.frame_room = most.saturating_sub(frame.saturating_sub(admitted.frame_bytes));
    }

    /// The body that is to take the place of `call`, if any.
    #[inline]
    pub(super) fn choose<'a>(
        &mut self,
        cx: &Context<'_>,
        ipo: Interprocedural<'a>,
        body: &Body,
        (block, call): (Block, Value),
        frequency: u32,
    ) -> Option<&'a Function> {
        let symbol = body.inst(call).direct_callee()?;
        let callee = candidate(cx, ipo, self.is_naive, symbol)?;
        let attributes = cx.attributes(symbol)?;
        let is_demanded = attributes.inlining == Inlining::Always;
        // A required tail call frees the caller's frame, which would now last through the callee's own calls.
        let keeps_large_frame = body.inst(call).flags.contains(Flags::MUST_TAIL)
            && (ipo.admitted().needs_own_frame
                || ipo.admitted().frame_bytes > MAX_RECURSIVE_FRAME_GROWTH);
        // The secret annotations of a constant-time function hold for its own code, and would be lost in a copy.
        let is_possible = !callee.needs_own_frame
            && !callee.shapes_root_frames
            && !keeps_large_frame
            && !attributes.signature.variadic
            && attributes.constant_time.is_none()
            && !attributes.diagnoses_calls()
            && attributes.inlining != Inlining::Never;
        let repeated = repeated_handlers(body, block, call, callee);
        let fits = callee.cost.saturating_add(repeated) <= self.room.min(MAX_COST)
            // Jumps and conversions cost nothing, but copying them takes time.
            && callee.body.value_count() <= 16 + 4 * MAX_COST as usize
            && (is_demanded || callee.frame_bytes <= self.frame_room && !callee.has_canary);
        // Each round would peel one more level off a recursion.
        if !is_possible || !fits || !is_demanded && callee.callees.contains(&symbol) {
            return None;
        }
        let copies =
            if is_discardable(cx.module.declaration(symbol)) { ipo.copies(symbol) } else { MANY };
        if !is_demanded && copies > 1 {
            let limit =
                cost(body, call) + self.allowance(cx, ipo, (symbol, callee), copies, frequency)?;
            self.estimator.fits(cx, callee, body, call, limit).then_some(())?;
        }
        let is_in_comdat = cx.module.declaration(symbol).comdat.is_some();
        if is_in_comdat && !callee.named().all(|named| cx.may_name(ipo.own, named)) {
            return None;
        }
        self.room -=
            (callee.cost + repeated).max(callee.body.value_count() as u32 / 4).min(self.room);
        self.frame_room = self.frame_room.saturating_sub(callee.frame_bytes);
        self.naive_values += if callee.is_naive { callee.body.value_count() } else { 0 };
        self.has_references |= callee.has_references;
        Some(callee)
    }

    /// How much larger than the call the inlined code may be.
    fn allowance(
        &self,
        cx: &Context<'_>,
        ipo: Interprocedural<'_>,
        (symbol, callee): (Symbol, &Function),
        copies: u32,
        frequency: u32,
    ) -> Option<u32> {
        let attributes = cx.attributes(symbol)?;
        // If every call is inlined, the function itself goes.
        let share = if copies < MANY { (callee.cost + OVERHEAD) / copies } else { 0 };
        let is_cold = frequency == 0 || attributes.cold || cx.attributes(ipo.own)?.cold;
        let rate = match attributes.inlining {
            _ if cx.goal == Goal::Size || is_cold => NOTHING,
            Inlining::Hint if callee.is_naive || self.is_naive => HINTED,
            _ if self.is_naive => USUAL,
            _ => SECOND_OPINION,
        };
        let earned = u64::from(frequency) * u64::from(rate.per_run) / u64::from(ONCE);
        Some(share + earned.clamp(rate.least.into(), rate.most.into()) as u32)
    }
}

/// The body of `symbol`, unless an earlier optimiser has had both it and the caller, and it is too large to think again.
#[inline]
pub(super) fn candidate<'a>(
    cx: &Context<'_>,
    ipo: Interprocedural<'a>,
    is_caller_naive: bool,
    symbol: Symbol,
) -> Option<&'a Function> {
    let is_demanded = || cx.attributes(symbol).is_some_and(|it| it.inlining == Inlining::Always);
    // That optimiser saw one object of a module that has been linked since, and so not that this is the only call.
    let is_only_call = || {
        cx.module.is_standalone()
            && is_discardable(cx.module.declaration(symbol))
            && ipo.copies(symbol) == 1
    };
    ipo.callee(cx, symbol)
        .filter(|callee| is_caller_naive || !callee.is_settled() || is_demanded() || is_only_call())
}

/// What it takes to give the handlers of `call`, if that ends `block` as an `invoke`, to each call of `callee`.
fn repeated_handlers(body: &Body, block: Block, call: Value, callee: &Function) -> u32 {
    if body.opcode(call) != Opcode::Invoke {
        return 0;
    }
    let each: usize = body.handlers(block).map(|(edge, _)| 1 + body.args(edge).len()).sum();
    let count = callee.body.values().filter(|&value| callee.body.inst(value).is_call()).count();
    (each * count / 4).try_into().unwrap_or(u32::MAX)
}
