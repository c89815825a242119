//! Repairs the uses that a new edge has cut off from their definitions.
//!
//! Such a value goes through a variable that starts as zero. The block that defines it stores it last,
//! and each block that is cut off loads it first. A phi uses its value in the block that it comes from.

use rustc_hash::FxHashMap;

use super::dominators::Dominators;
use super::plan::Plan;
use crate::{Error, Id, Instruction, Module, Op, Transformer};

/// How many types are looked at to decide whether one is plain data.
const MAX_TYPE_PARTS: usize = 1 << 12;

#[derive(Default)]
pub(super) struct Stranded {
    /// For each value, its variable.
    variables: FxHashMap<Id, Id>,
    /// For a block and a value, what stands for the value there.
    copies: FxHashMap<(usize, Id), Id>,
    /// For each block, the words of its `OpLoad`s and of its `OpStore`s.
    loads: FxHashMap<usize, Vec<[u32; 3]>>,
    stores: FxHashMap<usize, Vec<[u32; 2]>>,
}

impl Stranded {
    pub(super) fn find(plan: &Plan<'_>, out: &mut Transformer<'_>) -> Result<Self, Error> {
        let mut stranded = Self::default();
        let Some((_, dominators)) = &plan.change else { return Ok(stranded) };
        let homes = homes(plan, out.module());

        for (index, block) in plan.blocks.iter().enumerate() {
            for at in block.instructions() {
                let mut uses: Vec<_> =
                    uses(plan, index, at).map(|(b, i)| (b, at.operands()[i])).collect();
                if at.op() == Op::Phi {
                    uses.extend(plan.new_edges.get(&index).copied().zip(value_on_new_edge(at)));
                }
                for (block, value) in uses {
                    if let Some(&home) =
                        homes.get(&value).filter(|&&it| is_cut(dominators, it, block))
                    {
                        stranded.carry(at, value, home, block, out)?;
                    }
                }
            }
        }
        Ok(stranded)
    }

    fn carry(
        &mut self,
        user: Instruction<'_>,
        value: Id,
        home: usize,
        block: usize,
        out: &mut Transformer<'_>,
    ) -> Result<(), Error> {
        let module = out.module();
        let ty = module.definition(value).and_then(Instruction::result_type);
        let Some(ty) = ty.filter(|&ty| is_plain_data(module, ty) && user.op().name().is_some())
        else {
            return Err(
                user.refuse(format!("%{value} cannot be carried out of a loop that is cut short"))
            );
        };
        let variable = *self.variables.entry(value).or_insert_with(|| {
            let zero = out.constant(Op::ConstantNull, ty, &[]);
            let variable = out.local_variable(ty, Some(zero));
            self.stores.entry(home).or_default().push([variable, value]);
            variable
        });
        self.copies.entry((block, value)).or_insert_with(|| {
            let copy = out.fresh_id();
            self.loads.entry(block).or_default().push([ty, copy, variable]);
            copy
        });
        Ok(())
    }

    /// What stands for `value` in a block.
    pub(super) fn copy(&self, block: usize, value: Id) -> Id {
        self.copies.get(&(block, value)).copied().unwrap_or(value)
    }

    /// The operands of an instruction of `block`, with copies for the stranded values.
    pub(super) fn operands(&self, plan: &Plan<'_>, block: usize, at: Instruction<'_>) -> Vec<u32> {
        let mut operands = at.operands().to_vec();
        if !self.copies.is_empty() {
            for (block, index) in uses(plan, block, at) {
                operands[index] = self.copy(block, operands[index]);
            }
        }
        operands
    }

    pub(super) fn load(&self, block: usize, out: &mut Transformer<'_>) {
        self.loads.get(&block).into_iter().flatten().for_each(|words| out.emit(Op::Load, words));
    }

    pub(super) fn store(&self, block: usize, out: &mut Transformer<'_>) {
        self.stores.get(&block).into_iter().flatten().for_each(|words| out.emit(Op::Store, words));
    }
}

/// A phi takes, from a loop that is cut short, what it takes from its first predecessor.
pub(super) fn value_on_new_edge(phi: Instruction<'_>) -> Option<Id> {
    phi.operands().first().copied()
}

fn is_cut(dominators: &Dominators, home: usize, user: usize) -> bool {
    dominators.is_reachable(user) && !dominators.dominates(home, user)
}

/// The block that defines each value. An unknown opcode may define any id that nothing else does.
fn homes(plan: &Plan<'_>, module: &Module) -> FxHashMap<Id, usize> {
    let mut homes = FxHashMap::default();
    for (index, block) in plan.blocks.iter().enumerate() {
        for at in block.instructions().skip(1) {
            homes.extend(at.result().map(|value| (value, index)));
            if at.op().name().is_none() {
                let ids = at.operands().iter().take(2).filter(|&&id| id < module.bound());
                for &id in ids.filter(|&&id| id != 0 && module.definition(id).is_none()) {
                    homes.entry(id).or_insert(index);
                }
            }
        }
    }
    homes
}

/// The indices of the operands that may be values, each with the block in which it is needed.
fn uses(
    plan: &Plan<'_>,
    block: usize,
    at: Instruction<'_>,
) -> impl Iterator<Item = (usize, usize)> {
    let operands = at.operands();
    let here = |index| (block, index);
    let uses: Vec<_> = match at.op() {
        Op::Phi => {
            let sources = operands.iter().enumerate().skip(1).step_by(2);
            sources
                .filter_map(|(index, label)| Some((*plan.indices.get(label)?, index - 1)))
                .collect()
        }
        Op::ExtInst => (2..operands.len()).map(here).collect(),
        op if op.name().is_none() => (0..operands.len()).map(here).collect(),
        _ => at.id_operands().map(here).collect(),
    };
    uses.into_iter()
}

/// Whether a variable can hold this type, and zero is one of its values.
pub(super) fn is_plain_data(module: &Module, ty: Id) -> bool {
    let mut parts = vec![ty];
    for _ in 0..MAX_TYPE_PARTS {
        let Some(part) = parts.pop() else { return true };
        match module.definition(part).map(|it| (it.op(), it.operands())) {
            Some((Op::TypeBool | Op::TypeInt | Op::TypeFloat, _)) => {}
            Some((Op::TypeVector | Op::TypeMatrix | Op::TypeArray, operands)) => {
                parts.push(operands[0])
            }
            Some((Op::TypeStruct, members)) if parts.len() + members.len() < MAX_TYPE_PARTS => {
                parts.extend(members)
            }
            _ => return false,
        }
    }
    false
}
