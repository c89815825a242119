//! Removes what only a debugger reads. Two scans: the first finds what other instructions still need.

use rustc_hash::FxHashSet;

use crate::{Error, Id, Instruction, Op, Pass, Transformer};

const NON_SEMANTIC: &str = "NonSemantic.";
/// How the names of the instruction sets for debug information start.
const DEBUG_SETS: [&str; 3] = ["NonSemantic.Shader.DebugInfo.", "OpenCL.DebugInfo.", "DebugInfo"];

/// Removes names, lines, source text, and the extended instructions of debug information.
///
/// A string stays if something else uses it, as `debugPrintfEXT` does its format.
#[derive(Clone, Debug, Default)]
pub struct StripDebug {
    debug_sets: FxHashSet<Id>,
    /// The non-semantic sets that stay.
    other_sets: FxHashSet<Id>,
    used_strings: FxHashSet<Id>,
}

impl StripDebug {
    /// The pass. It has no options.
    pub fn new() -> Self {
        Self::default()
    }

    fn is_debug_info(&self, at: Instruction<'_>) -> bool {
        set_of(at).is_some_and(|set| self.debug_sets.contains(&set))
    }

    fn note_import(&mut self, import: Instruction<'_>) {
        let name = import.string(0);
        if DEBUG_SETS.iter().any(|start| name.starts_with(start)) {
            self.debug_sets.extend(import.result());
        } else if name.starts_with(NON_SEMANTIC) {
            self.other_sets.extend(import.result());
        }
    }

    /// Any operand of `user` may be an id.
    fn note_uses(&mut self, user: Instruction<'_>, out: &Transformer<'_>) -> Result<(), Error> {
        let arguments = &user.operands()[set_of(user).map_or(0, |_| 2)..];
        let has_only_ids = set_of(user).is_some_and(|set| self.other_sets.contains(&set));
        for used in arguments.iter().filter_map(|&word| out.module().definition(word)) {
            if used.op() == Op::String {
                self.used_strings.extend(used.result());
            } else if has_only_ids && self.is_debug_info(used) {
                return Err(user.refuse("another instruction set uses the debug information"));
            }
        }
        Ok(())
    }
}

/// The instruction set of an extended instruction.
fn set_of(at: Instruction<'_>) -> Option<Id> {
    matches!(at.op(), Op::ExtInst | Op::ExtInstWithForwardRefsKHR).then(|| at.operands()[0])
}

impl Pass for StripDebug {
    fn begin(&mut self, out: &mut Transformer<'_>) -> Result<(), Error> {
        *self = Self::new();
        for at in out.module().instructions() {
            if at.op() == Op::ExtInstImport {
                self.note_import(at);
            } else if at.op().name().is_none() || set_of(at).is_some() && !self.is_debug_info(at) {
                self.note_uses(at, out)?;
            }
        }
        Ok(())
    }

    fn visit(&mut self, at: Instruction<'_>, out: &mut Transformer<'_>) -> Result<(), Error> {
        let is_debug = match at.op() {
            Op::Name | Op::MemberName | Op::Line | Op::NoLine | Op::ModuleProcessed => true,
            Op::Source | Op::SourceContinued | Op::SourceExtension => true,
            Op::String => !self.used_strings.contains(&at.words()[1]),
            Op::ExtInstImport => self.debug_sets.contains(&at.words()[1]),
            Op::Extension => {
                self.other_sets.is_empty() && at.string(0) == "SPV_KHR_non_semantic_info"
            }
            _ => self.is_debug_info(at),
        };
        if !is_debug {
            out.keep(at);
        }
        Ok(())
    }
}
