//! Block parameters that only ever get one value, and what is known of the bits of the others.

use mirl_ir::Opcode::{self, *};
use mirl_ir::{Block, EdgeArg, Value};
use smallvec::SmallVec;

use super::{Walk, is_small_int, ones};
use crate::work::is_literal;

/// How many parameters of a loop's blocks are followed, in search of a value that comes round unchanged.
const MAX_WEB: usize = 32;
/// How many edges are looked at in that search.
const MAX_EDGES: usize = 256;

impl Walk<'_> {
    pub(super) fn settle_params(&mut self) {
        for position in 0..self.body.params(self.block).len() {
            let param = self.body.params(self.block)[position];
            let (replacement, possible) = (
                self.only_argument(param, position).or_else(|| self.equal_counter(position)),
                self.possible_in(param, position),
            );
            let info = self.info(param);
            (info.replacement, info.zeros) = (replacement.into(), !possible);
        }
    }

    /// The one value that a parameter gets on every edge that may be taken, other than itself.
    fn only_argument(&mut self, param: Value, position: usize) -> Option<Value> {
        let (mut only, mut later) = (None, SmallVec::<[Value; 4]>::new());
        for incoming in self.cfg.incoming(self.block) {
            let arg = self.body.args(incoming.edge)[position];
            let EdgeArg::Value(arg) = self.body.edge_arg(incoming.from, arg) else { return None };
            if self.is_retreating(incoming) {
                later.push(arg);
            } else if self.state.is_taken[incoming.edge] && *only.get_or_insert(arg) != arg {
                return None;
            }
        }
        only.filter(|&value| self.are_all(later, param, value))
    }

    /// An earlier parameter of a loop's header that starts and steps as the one at `position` does.
    fn equal_counter(&mut self, position: usize) -> Option<Value> {
        let &[entry, back] = self.cfg.incoming(self.block) else { return None };
        let counter = |at: usize| {
            let (param, next) = (self.body.params(self.block)[at], self.body.args(back.edge)[at]);
            let (_, step) =
                self.with_constant(next, Add).filter(|&(stepped, _)| stepped == param)?;
            Some((self.body.args(entry.edge)[at], step))
        };
        let own = counter(position).filter(|_| !self.is_retreating(&entry))?;
        let other =
            (position.saturating_sub(MAX_WEB)..position).find(|&at| counter(at) == Some(own))?;
        // The one that stays may promise only what both did.
        let [kept, dropped] = [other, position].map(|at| self.body.args(back.edge)[at]);
        self.body.inst_mut(kept).flags =
            self.body.inst(kept).flags.intersection(self.body.inst(dropped).flags);
        self.has_changed = true;
        Some(self.replacement(self.body.params(self.block)[other]))
    }

    /// Whether each of `pending`, from blocks that are still to be visited, is `value` if `param` is.
    fn are_all(&mut self, mut pending: SmallVec<[Value; 4]>, param: Value, value: Value) -> bool {
        let (mut web, mut budget) = (SmallVec::<[Value; 8]>::from_slice(&[param]), MAX_EDGES);
        while let Some(arg) = pending.pop() {
            let arg = if is_literal(self.body, arg) {
                self.intern(arg)
            } else {
                self.info(arg).replacement.expand().unwrap_or(arg)
            };
            if arg == value || web.contains(&arg) {
                continue;
            }
            let Some(block) = self.later_block_of(arg).filter(|_| web.len() < MAX_WEB) else {
                return false;
            };
            let Some(left) = budget.checked_sub(self.cfg.incoming(block).len()) else {
                return false;
            };
            let position = self.body.inst(arg).immediate() as usize;
            pending.extend(
                self.cfg.incoming(block).iter().map(|it| self.body.args(it.edge)[position]),
            );
            web.push(arg);
            budget = left;
        }
        true
    }

    /// The block that `value` is a parameter of, if that comes after the block in hand.
    fn later_block_of(&self, value: Value) -> Option<Block> {
        let block = (self.body.opcode(value) == Param).then(|| self.body.block_of_param(value))?;
        (self.cfg.rank(block) > self.cfg.rank(self.block)).then_some(block)
    }

    /// The bits of a parameter that may be set.
    fn possible_in(&self, param: Value, position: usize) -> u64 {
        let ty = self.body.ty(param);
        let mut possible = if is_small_int(ty) { 0 } else { return u64::MAX };
        for incoming in self.cfg.incoming(self.block) {
            let arg = self.body.args(incoming.edge)[position];
            if self.is_retreating(incoming) {
                let counted = self.counted_up(param, arg, incoming.from, possible);
                possible |= counted.or_else(|| self.possible_ahead(param, arg)).unwrap_or(u64::MAX);
            } else if self.state.is_taken[incoming.edge] {
                possible |= self.possible(arg);
            }
            if possible & ones(ty) == ones(ty) {
                break;
            }
        }
        possible
    }

    /// The bits that `next`, from a block that is still to be visited, may have besides those of `param`.
    /// WebAssembly has no narrow integers, so only code that was read from it takes bytes round a loop as words.
    fn possible_ahead(&self, param: Value, next: Value) -> Option<u64> {
        self.cx.module.is_standalone().then_some(())?;
        let mut pending = SmallVec::<[Value; 8]>::from_slice(&[next]);
        let (mut web, mut possible) = (SmallVec::<[Value; 8]>::from_slice(&[param]), 0);
        while let Some(value) = pending.pop() {
            if web.contains(&value) {
                continue;
            }
            if let Some(block) = self.later_block_of(value) {
                let (incoming, position) =
                    (self.cfg.incoming(block), self.body.inst(value).immediate());
                (web.len() < MAX_WEB && incoming.len() <= MAX_WEB).then_some(())?;
                pending
                    .extend(incoming.iter().map(|it| self.body.args(it.edge)[position as usize]));
                web.push(value);
                continue;
            }
            possible |= match (self.operand_of(value, Zext), self.with_constant(value, And)) {
                (Some(narrow), _) => ones(self.body.ty(narrow)),
                (_, Some((_, mask))) => mask,
                (None, None) => self.possible(value),
            };
            (possible != ones(self.body.ty(param))).then_some(())?;
        }
        Some(possible)
    }

    /// The bits that `next` may have, if it is `counter + 1` and the loop goes on only below a bound.
    fn counted_up(&self, counter: Value, next: Value, latch: Block, so_far: u64) -> Option<u64> {
        self.with_constant(next, Add).filter(|&sum| sum == (counter, 1))?;
        let sign = ones(self.body.ty(counter)) / 2 + 1;
        // The test is at the top, and leads to the latch, or is the latch's own.
        let tests = [(self.block, counter), (latch, next)];
        let (opcode, bound) = tests.into_iter().find_map(|(block, tested)| {
            let (opcode, a, bound) = self.test_on_the_way(block, latch)?;
            (a == tested && matches!(opcode, Slt | Ult)).then_some((opcode, bound))
        })?;
        let greatest = match (self.body.as_constant(bound), opcode) {
            _ if so_far >= sign - 1 || self.cfg.incoming(self.block).len() > 2 => return None,
            (Some(bits), _) if bits & sign == 0 => bits,
            (_, Slt) => sign - 1,
            _ => return None,
        };
        Some(u64::MAX.checked_shr(greatest.leading_zeros()).unwrap_or(0))
    }

    /// The comparison that ends `block`, as it holds whenever `latch` goes back to the block in hand.
    fn test_on_the_way(&self, block: Block, latch: Block) -> Option<(Opcode, Value, Value)> {
        let condition = self.operand_of(self.body.terminator(block), BrIf)?;
        let &[a, b] = self.body.operands(condition) else { return None };
        let leads_on = |position| {
            let to = self.body.destination(self.body.edge(block, position));
            if block == latch {
                to == self.block
            } else {
                self.cfg.incoming(to).len() == 1 && self.dominators.dominates(to, latch)
            }
        };
        match (leads_on(0), leads_on(1)) {
            (true, false) => Some((self.body.opcode(condition), a, b)),
            (false, true) => Some((self.body.opcode(condition).negated()?, a, b)),
            _ => None,
        }
    }
}
