//! Terminators, and what a branch tells of the values that it compares.

use mirl_ir::{Block, Edge, Opcode, TerminatorKind, Value};

use super::flow::Frame;
use super::{Handover, Walked, pointer_count};
use crate::fact::Fact;
use crate::range::Range;
use crate::report::Cause;

/// How many ranges that branches have told of are kept.
const MAX_ASSUMED: usize = 32;

impl Frame<'_, '_> {
    pub(super) fn terminator(&mut self, block: Block, terminator: Value) -> Walked {
        use TerminatorKind::*;
        let kind = self.body.opcode(terminator).terminator_kind().expect("it ends its block");
        let operands = self.body.operands(terminator);
        let facts = || Vec::from_iter(operands.iter().map(|&operand| self.fact(operand)));
        match kind {
            Return => self.leave(facts())?,
            Branch | Switch | Table => {
                self.require_public(terminator, &self.fact(operands[0]), Cause::Branch);
            }
            Invoke => {
                if self.call(terminator, &facts())? {
                    self.take(block, self.body.edge(block, 0))?;
                }
                return self.unwind(terminator, Some(block));
            }
            Throw => {
                self.throw(terminator, facts())?;
                return self.unwind(terminator, Some(block));
            }
            Jump | Trap | Unreachable => {}
        }
        let before = self.state.assumed.clone();
        for (position, edge) in self.body.edges(block).enumerate() {
            if kind != Branch || self.assume(operands[0], position == 0, Some(edge)) {
                self.take(block, edge)?;
            }
            self.state.assumed.clone_from(&before);
        }
        Ok(())
    }

    /// Returns `values` from the function.
    pub(super) fn leave(&mut self, values: Vec<Fact>) -> Walked {
        let arriving = Handover { values, memory: self.state.memory.clone() };
        let joined = self.checker.either(self.exits.returned.take(), arriving);
        let steps = joined.memory.size() + pointer_count(&joined.values);
        self.exits.returned = Some(joined);
        self.checker.spend(steps)
    }

    /// Narrows ranges to where `condition` is so, and says whether it can be. `edge` is then taken, if one is.
    pub(super) fn assume(&mut self, condition: Value, is_true: bool, edge: Option<Edge>) -> bool {
        let (opcode, operands) = (self.body.opcode(condition), self.body.operands(condition));
        let test = if is_true { Some(opcode) } else { opcode.negated() };
        match (test.filter(|&test| is_comparison(test)), operands) {
            (Some(test), &[left, right]) if !self.body.ty(condition).is_vector() => {
                let swapped = test.swapped().expect("a comparison has a mirror");
                self.narrow(left, test, Some(right), edge)
                    && self.narrow(right, swapped, Some(left), None)
            }
            (_, &[tested]) if opcode == Opcode::IsZero => {
                self.narrow(tested, if is_true { Opcode::Eq } else { Opcode::Ne }, None, edge)
            }
            _ => self.narrow(condition, if is_true { Opcode::Ne } else { Opcode::Eq }, None, edge),
        }
    }

    /// Narrows `value` to where it passes `test` against `other`, or against zero.
    fn narrow(
        &mut self,
        value: Value,
        mut test: Opcode,
        other: Option<Value>,
        edge: Option<Edge>,
    ) -> bool {
        use Opcode::*;
        let (own, bound) = (
            self.fact(value),
            other.map_or(Fact::number(Range::just(0)), |other| self.fact(other)),
        );
        let are_offsets = own.shares_object(&bound);
        let Some(width) = self
            .width(value)
            .filter(|_| are_offsets || own.targets.is_empty() && bound.targets.is_empty())
        else {
            return true;
        };
        if test == Ne && edge.is_some_and(|edge| self.counts_up_to(value, other, bound.range, edge))
        {
            test = Slt;
        }
        let is_signed = are_offsets
            || matches!(test, Slt | Sle | Sgt | Sge)
            || matches!(test, Eq | Ne) && own.range.low < 0 && own.range != Range::ANY;
        let [own, bound] = [own.range, bound.range]
            .map(|range| if is_signed { range.signed(width) } else { range.unsigned(width) });
        self.thresholds
            .extend([bound.low, bound.high].into_iter().flat_map(|end| end - 1..=end + 1));
        let narrowed = match (test, bound.constant()) {
            (Eq, _) => own.clipped(bound.low, bound.high),
            (Ne, Some(avoided)) if avoided == own.low => own.clipped(avoided + 1, own.high),
            (Ne, Some(avoided)) if avoided == own.high => own.clipped(own.low, avoided - 1),
            (Ne, _) => Some(own),
            (Ult | Slt | Ule | Sle, _) => {
                own.clipped(own.low, bound.high - i128::from(matches!(test, Ult | Slt)))
            }
            _ => own.clipped(bound.low + i128::from(matches!(test, Ugt | Sgt)), own.high),
        };
        if let Some(narrowed) = narrowed.filter(|&narrowed| narrowed != own) {
            let assumed = &mut self.state.assumed;
            assumed.retain(|&(known, _)| known != value);
            assumed.drain(..assumed.len().saturating_sub(MAX_ASSUMED - 1));
            assumed.push((value, narrowed.wrapped(width)));
        }
        narrowed.is_some()
    }

    /// Whether `next` is a loop's counter plus one, which starts below a `limit` that the loop does not change,
    /// and `edge` is the loop's only way back. Then it has not passed the limit unless it has met it.
    fn counts_up_to(&self, next: Value, limit: Option<Value>, limits: Range, edge: Edge) -> bool {
        let (body, header) = (self.body, self.body.destination(edge));
        let (Some((counter, 1)), Some(limit), Some(width), &[entry, back]) =
            (self.constant_sum(next), limit, self.width(next), self.graph.cfg.incoming(header))
        else {
            return false;
        };
        let Some(position) = body.params(header).iter().position(|&param| param == counter) else {
            return false;
        };

        let Some(first) = self.known(body.args(entry.edge)[position]) else { return false };
        back.edge == edge
            && body.args(edge)[position] == next
            && self.graph.dominators.dominates(header, back.from)
            && self.graph.definitions[limit].is_none_or(|defining| {
                defining != header && self.graph.dominators.dominates(defining, header)
            })
            && first.range.signed(width).high < limits.signed(width).low
    }
}

fn is_comparison(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Eq | Ne | Ult | Ule | Ugt | Uge | Slt | Sle | Sgt | Sge)
}
