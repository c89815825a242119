//! The output's types, constants and global variables.
//!
//! Invariant: each is written once, and before its first use. Those that a pass asks for wait until the
//! end of the section, unless it asks while it visits this section: then they are written at once.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::section::Section;
use crate::{Cause, Id, Instruction, Module, Op};

/// An opcode, a result type if it has one, and operands.
pub(crate) type Key = (Op, Option<Id>, Vec<u32>);

#[derive(Debug, Default)]
pub(crate) struct Declarations {
    /// Filled from the input when it is first needed.
    shared: Option<FxHashMap<Key, Id>>,
    /// The shared ids that the pass has been given.
    pub(crate) requested: FxHashSet<Id>,
    written: FxHashSet<Id>,
}

impl Declarations {
    /// The ids of the types and constants that may serve whoever asks for their like.
    pub(crate) fn shared(&mut self, module: &Module) -> &mut FxHashMap<Key, Id> {
        self.shared.get_or_insert_with(|| {
            let mut shared = FxHashMap::default();
            for at in module.section(Section::Declarations) {
                if let Some(id) = at.result().filter(|&id| may_share(module, at, id)) {
                    shared.entry(key(at)).or_insert(id);
                }
            }
            shared
        })
    }

    /// A declaration that the pass changes cannot also serve as what it was.
    pub(crate) fn note_emitted(
        &mut self,
        module: &Module,
        new: Instruction<'_>,
    ) -> Result<(), Cause> {
        let Some(id) = new.result() else { return Ok(()) };
        self.written.insert(id);
        let Some(old) = module.definition(id).filter(|old| old.words() != new.words()) else {
            return Ok(());
        };
        if self.requested.contains(&id) {
            return Err(Cause::Refused(format!("the pass both reuses and changes %{id}")));
        }
        self.shared(module).remove(&key(old));
        Ok(())
    }

    /// Appends those of `words`' instructions that are not yet written.
    pub(crate) fn write(&mut self, words: &[u32], to: &mut Vec<u32>) {
        for at in Instruction::all(words, 0) {
            if at.result().is_none_or(|id| self.written.insert(id)) {
                to.extend_from_slice(at.words());
            }
        }
    }
}

fn key(at: Instruction<'_>) -> Key {
    (at.op(), at.result_type(), at.operands().to_vec())
}

/// A decoration sets a declaration apart, but only some types may be declared twice.
fn may_share(module: &Module, at: Instruction<'_>, id: Id) -> bool {
    let may_repeat = at.result_type().is_some()
        || matches!(
            at.op(),
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer
        );
    !(may_repeat && module.decorations().has_any(id))
}
