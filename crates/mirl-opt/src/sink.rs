//! Moves a pure instruction into the one block that uses it, within the same loop.
//!
//! There it runs only if it is needed, and its value can stay on the operand stack. A load moves only into a block that
//! follows its own at once, past no write. Within its block, it moves past stores to other places. An allocation
//! moves only into such a block too, which cannot run more often than its own. Cost: one backward sweep.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Opcode, Value};

use crate::alias::{Aliases, Clobber, Place, is_ordered};
use crate::provenance::Provenance;
use crate::work::{Context, Known, Work, is_movable};

/// How many instructions a load passes within its block.
const MAX_DELAY: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Users {
    #[default]
    None,
    In(Block),
    Scattered,
}

#[derive(Debug, Default)]
pub(crate) struct Sinker {
    users: SecondaryMap<Value, Users>,
    /// The instructions that go to the start of a block, the last first.
    moved: Vec<(Block, Value)>,
    /// The loads that have moved within their blocks.
    delayed: Vec<Value>,
    insts: Vec<Value>,
}

impl Sinker {
    pub(crate) fn run(&mut self, cx: &Context<'_>, work: &mut Work) -> bool {
        if work.body.block_count() == 1 && !work.is_naive {
            return false;
        }
        work.analyse(Known::Loops);
        self.users.clear();
        self.users.resize(work.body.value_count());
        for position in (0..work.cfg.order().len()).rev() {
            self.visit(cx, work, work.cfg.order()[position]);
        }
        self.moved.reverse();
        self.moved.sort_by_key(|&(block, _)| block);
        for arrivals in self.moved.chunk_by(|a, b| a.0 == b.0) {
            self.insts.clear();
            self.insts.extend(arrivals.iter().map(|&(_, value)| value));
            self.insts.extend_from_slice(work.body.insts(arrivals[0].0));
            work.body.set_insts(arrivals[0].0, &self.insts);
        }
        let has_changed = !self.moved.is_empty() || !self.delayed.is_empty();
        let moved = self.moved.drain(..).map(|(_, value)| value);
        moved.chain(self.delayed.drain(..)).for_each(|value| work.body.forget_site(value));
        has_changed
    }

    fn visit(&mut self, cx: &Context<'_>, work: &mut Work, block: Block) {
        let body = &work.body;
        self.note(body.edges(block).flat_map(|edge| body.args(edge)), block);
        self.insts.clear();
        let (mut is_before_write, delayed) = (false, self.delayed.len());
        for &value in body.insts(block).iter().rev() {
            let inst = body.inst(value);
            let is_load =
                inst.opcode == Opcode::Load && !is_ordered(inst) && !body.ty(value).is_aggregate();
            let is_free_load = is_load && !is_before_write;
            let follows = |user| matches!(work.cfg.incoming(user), [only] if only.from == block);
            is_before_write = is_before_write || Clobber::of(cx, body, value).is_some();
            let destination = match self.users[value] {
                Users::In(user)
                    if user != block
                        && (is_movable(body, value)
                            || !inst.has_effect()
                                && body.is_immutable_read(cx.module.types(), value)
                            || work.has_references && is_unchecked_division(inst)
                            || (is_free_load || inst.opcode == Opcode::StructNew)
                                && follows(user))
                        && work.loops.innermost(user) == work.loops.innermost(block) =>
                {
                    user
                }
                _ => block,
            };
            if destination != block {
                self.moved.push((destination, value));
            } else if is_load
                && is_before_write
                && let Some(user) = first_user_past_stores(cx, body, value, &self.insts)
            {
                self.insts.insert(user + 1, value);
                self.delayed.push(value);
            } else {
                self.insts.push(value);
            }
            self.note(body.operands(value).iter(), destination);
        }
        if self.insts.len() < body.insts(block).len() || self.delayed.len() > delayed {
            self.insts.reverse();
            work.body.set_insts(block, &self.insts);
        }
    }

    #[inline]
    fn note<'v>(&mut self, used: impl Iterator<Item = &'v Value>, block: Block) {
        for &value in used {
            let users = &mut self.users[value];
            *users = if *users == Users::None || *users == Users::In(block) {
                Users::In(block)
            } else {
                Users::Scattered
            };
        }
    }
}

/// Such a division may run later than it stands, though never earlier.
fn is_unchecked_division(inst: &Inst) -> bool {
    matches!(inst.opcode, Opcode::Udiv | Opcode::Sdiv | Opcode::Urem | Opcode::Srem)
        && !inst.has_effect()
}

/// The position in `later`, which has the last first, of the first user of `load`, if stores lie between and it can pass them.
fn first_user_past_stores(
    cx: &Context<'_>,
    body: &Body,
    load: Value,
    later: &[Value],
) -> Option<usize> {
    let (place, mut has_passed_store) = (Place::of_access(cx, body, load), false);
    let aliases = Aliases { cx, body, provenance: &Provenance::default() };
    for (position, &value) in later.iter().enumerate().rev().take(MAX_DELAY) {
        let inst = body.inst(value);
        match inst.opcode {
            _ if body.operands(value).contains(&load) => {
                return (has_passed_store && place.cannot_trap(cx, body)).then_some(position);
            }
            _ if is_ordered(inst) => return None,
            Opcode::Store if !aliases.may_overlap(Place::of_access(cx, body, value), place) => {
                has_passed_store = true;
            }
            opcode if opcode == Opcode::Load || is_movable(body, value) => {}
            _ => return None,
        }
    }
    None
}
