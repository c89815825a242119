//! Moves a pure instruction into the one block that uses it, within the same loop.
//!
//! There it runs only if it is needed, and its value can stay on the operand stack. A load moves only into a block that
//! follows its own at once, past no write. Cost: one backward sweep.

use cranelift_entity::SecondaryMap;
use mirl_ir::{Block, Opcode, Value};

use crate::alias::{Clobber, is_ordered};
use crate::work::{Context, Known, Work, is_movable};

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
    insts: Vec<Value>,
}

impl Sinker {
    pub(crate) fn run(&mut self, cx: &Context<'_>, work: &mut Work) -> bool {
        if work.body.block_count() == 1 {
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
        let has_changed = !self.moved.is_empty();
        self.moved.drain(..).for_each(|(_, value)| work.body.forget_site(value));
        has_changed
    }

    fn visit(&mut self, cx: &Context<'_>, work: &mut Work, block: Block) {
        let body = &work.body;
        self.note(body.edges(block).flat_map(|edge| body.args(edge)), block);
        self.insts.clear();
        let mut is_before_write = false;
        for &value in body.insts(block).iter().rev() {
            let inst = body.inst(value);
            let is_free_load = inst.opcode == Opcode::Load
                && !is_ordered(inst)
                && !is_before_write
                && !body.ty(value).is_aggregate();
            let follows = |user| matches!(work.cfg.incoming(user), [only] if only.from == block);
            is_before_write = is_before_write || Clobber::of(cx, body, value).is_some();
            let destination = match self.users[value] {
                Users::In(user)
                    if user != block
                        && (is_movable(body, value) || is_free_load && follows(user))
                        && work.loops.innermost(user) == work.loops.innermost(block) =>
                {
                    user
                }
                _ => block,
            };
            if destination == block {
                self.insts.push(value)
            } else {
                self.moved.push((destination, value))
            }
            self.note(body.operands(value).iter(), destination);
        }
        if self.insts.len() < body.insts(block).len() {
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
