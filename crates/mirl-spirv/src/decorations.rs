//! Finds the decorations of an id, its own and those of its groups.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::section::Section;
use crate::{Id, Module, Op};

#[derive(Clone, Debug, Default)]
pub(crate) struct Decorations {
    /// For a target and a decoration, the offset of the first instruction that joins them.
    own: FxHashMap<(Id, u32), usize>,
    groups: FxHashMap<Id, Vec<Id>>,
    /// The ids that have a decoration, or a member that has one.
    targets: FxHashSet<Id>,
}

impl Decorations {
    pub(crate) fn of(module: &Module) -> Self {
        let mut found = Self::default();
        for instruction in module.section(Section::Annotations) {
            match (instruction.op(), instruction.operands()) {
                (Op::Decorate | Op::DecorateId | Op::DecorateString, &[target, decoration, ..]) => {
                    found.own.entry((target, decoration)).or_insert(instruction.offset());
                    found.targets.insert(target);
                }
                (Op::GroupDecorate, &[group, ref targets @ ..]) => {
                    for &target in targets {
                        found.groups.entry(target).or_default().push(group);
                    }
                    found.targets.extend(targets);
                }
                (Op::GroupMemberDecorate, [_, members @ ..]) => {
                    found.targets.extend(members.iter().step_by(2));
                }
                (_, operands) => found.targets.extend(operands.first()),
            }
        }
        found
    }

    /// The offset of the instruction that gives `target` this decoration.
    pub(crate) fn find(&self, target: Id, decoration: u32) -> Option<usize> {
        let mut holders =
            [&target].into_iter().chain(self.groups.get(&target).into_iter().flatten());
        holders.find_map(|&holder| self.own.get(&(holder, decoration)).copied())
    }

    pub(crate) fn has_any(&self, target: Id) -> bool {
        self.targets.contains(&target)
    }
}
