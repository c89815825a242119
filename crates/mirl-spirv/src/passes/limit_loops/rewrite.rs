//! Writes a function's blocks by its plan. A phi in each header counts the turns that are complete.

use rustc_hash::FxHashMap;
use spirv::LoopControl;

use super::plan::{Loop, Plan};
use super::stranded::{Stranded, is_plain_data, value_on_new_edge};
use crate::{Error, Id, Instruction, Op, Transformer};

/// A loop, with the ids of its count before and after the turn.
#[derive(Clone, Copy)]
struct Counted {
    shape: Loop,
    turns: Id,
    next: Id,
}

pub(super) struct Rewriter<'a> {
    plan: &'a Plan<'a>,
    limit: u32,
    return_type: Id,
    stranded: Stranded,
    by_header: FxHashMap<usize, Counted>,
    by_gate: FxHashMap<usize, Counted>,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        function: Instruction<'_>,
        plan: &'a Plan<'a>,
        limit: u32,
        out: &mut Transformer<'_>,
    ) -> Result<Self, Error> {
        let (mut by_header, mut by_gate) = (FxHashMap::default(), FxHashMap::default());
        for &shape in &plan.loops {
            let counted = Counted { shape, turns: out.fresh_id(), next: out.fresh_id() };
            by_header.insert(shape.header, counted);
            if by_gate.insert(shape.gate, counted).is_some() {
                return Err(plan.blocks[shape.gate].head[0].refuse("this block leaves two loops"));
            }
        }
        Ok(Self {
            plan,
            limit,
            return_type: function.words()[1],
            stranded: Stranded::find(plan, out)?,
            by_header,
            by_gate,
        })
    }

    pub(super) fn write(&self, out: &mut Transformer<'_>) {
        for (index, block) in self.plan.blocks.iter().enumerate() {
            out.keep(block.head[0]);
            if let Some(counted) = self.by_header.get(&index) {
                self.count(counted, out);
            }
            block.head[1..].iter().for_each(|&at| self.instruction(index, at, out));
            self.stranded.load(index, out);
            block.body.iter().for_each(|&at| self.instruction(index, at, out));
            self.stranded.store(index, out);

            // The test must come before any merge instruction.
            let gate = self.by_gate.get(&index).zip(block.branch());
            let gate = gate.map(|(counted, branch)| (branch, self.gate(counted, branch, out)));
            for &at in block.tail {
                match &gate {
                    Some((branch, operands)) if at == *branch => {
                        out.emit(Op::BranchConditional, operands)
                    }
                    _ => self.instruction(index, at, out),
                }
            }
        }
    }

    fn count(&self, counted: &Counted, out: &mut Transformer<'_>) {
        let (uint, zero) = (out.ty(Op::TypeInt, &[32, 0]), out.uint(0));
        let Loop { header, latch, .. } = counted.shape;
        let mut words = vec![uint, counted.turns];
        for &from in self.plan.predecessors[header].iter().chain(self.plan.new_edges.get(&header)) {
            let turns = if from == latch { counted.next } else { zero };
            words.extend([turns, self.plan.blocks[from].label]);
        }
        out.emit(Op::Phi, &words);
    }

    /// Writes the test, and gives the operands of the conditional branch that replaces `branch`.
    fn gate(
        &self,
        counted: &Counted,
        branch: Instruction<'_>,
        out: &mut Transformer<'_>,
    ) -> Vec<u32> {
        let Counted { shape, turns, next } = *counted;
        let (uint, boolean) = (out.ty(Op::TypeInt, &[32, 0]), out.ty(Op::TypeBool, &[]));
        let (one, limit) = (out.uint(1), out.uint(self.limit));
        out.emit(Op::IAdd, &[uint, next, turns, one]);
        let complete = [if shape.gate == shape.latch { next } else { turns }, limit];
        let [header, merge] = [shape.header, shape.merge].map(|it| self.plan.blocks[it].label);
        if self.plan.new_edges.contains_key(&shape.merge) {
            return vec![out.value(Op::ULessThan, boolean, &complete), header, merge];
        }
        let mut operands = self.stranded.operands(self.plan, shape.gate, branch);
        let (comparison, junction) = if operands[1] == merge {
            (Op::UGreaterThanEqual, Op::LogicalOr)
        } else {
            (Op::ULessThan, Op::LogicalAnd)
        };
        let test = out.value(comparison, boolean, &complete);
        operands[0] = out.value(junction, boolean, &[operands[0], test]);
        operands
    }

    fn instruction(&self, block: usize, at: Instruction<'_>, out: &mut Transformer<'_>) {
        let mut operands = self.stranded.operands(self.plan, block, at);
        let results = &at.words()[1..at.words().len() - operands.len()];
        match at.op() {
            Op::Unreachable if self.plan.is_woken(block) => return self.leave_function(out),
            Op::LoopMerge => withdraw_promises(&mut operands),
            Op::Phi if let Some(&latch) = self.plan.new_edges.get(&block) => {
                let value = value_on_new_edge(at).map(|value| self.stranded.copy(latch, value));
                let value = value.unwrap_or_else(|| some_value(results[0], out));
                operands.extend([value, self.plan.blocks[latch].label]);
            }
            _ => {}
        }
        out.emit(at.op(), &[results, &operands].concat());
    }

    fn leave_function(&self, out: &mut Transformer<'_>) {
        if out.module().definition(self.return_type).is_some_and(|ty| ty.op() == Op::TypeVoid) {
            return out.emit(Op::Return, &[]);
        }
        let value = some_value(self.return_type, out);
        out.emit(Op::ReturnValue, &[value]);
    }
}

/// Zero, if the type has one.
fn some_value(ty: Id, out: &mut Transformer<'_>) -> Id {
    let op = if is_plain_data(out.module(), ty) { Op::ConstantNull } else { Op::Undef };
    out.constant(op, ty, &[])
}

/// A loop may now take fewer turns than its `OpLoopMerge` says.
fn withdraw_promises(operands: &mut [u32]) {
    let [_, _, control, parameters @ ..] = operands else { return };
    // These have one parameter each, in this order.
    let weakest = [
        (LoopControl::DEPENDENCY_LENGTH, None),
        (LoopControl::MIN_ITERATIONS, Some(0)),
        (LoopControl::MAX_ITERATIONS, None),
        (LoopControl::ITERATION_MULTIPLE, Some(1)),
    ];
    let present = weakest.into_iter().filter(|(flag, _)| *control & flag.bits() != 0);
    for (parameter, (_, value)) in parameters.iter_mut().zip(present) {
        *parameter = value.unwrap_or(*parameter);
    }
}
