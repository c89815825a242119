//! What a pass is, and the order in which it sees a module.

use crate::section::Section;
use crate::{Error, Instruction, Module, Op, Transformer};

/// A rewriting of a module, run by [`Module::transform`].
///
/// A pass sees the functions first, and then the instructions before them, each in order.
pub trait Pass {
    /// Called before anything is visited. Here a pass may study the module and ask for additions.
    fn begin(&mut self, out: &mut Transformer<'_>) -> Result<(), Error> {
        _ = out;
        Ok(())
    }

    /// Writes what stands in the place of one instruction. If that is nothing, it is dropped.
    ///
    /// By default it is kept.
    fn visit(&mut self, at: Instruction<'_>, out: &mut Transformer<'_>) -> Result<(), Error> {
        out.keep(at);
        Ok(())
    }

    /// Writes what stands in the place of the instructions from an `OpFunction` to its `OpFunctionEnd`.
    ///
    /// By default each is [visited](Self::visit).
    fn visit_function(
        &mut self,
        function: &[Instruction<'_>],
        out: &mut Transformer<'_>,
    ) -> Result<(), Error> {
        function.iter().try_for_each(|&at| self.visit(at, out))
    }
}

pub(crate) fn run(module: &Module, pass: &mut (impl Pass + ?Sized)) -> Result<Vec<u32>, Error> {
    let mut out = Transformer::new(module);
    pass.begin(&mut out)?;

    let mut function = Vec::new();
    for at in module.section(Section::Functions) {
        if function.is_empty() && at.op() != Op::Function {
            out.write_for(Section::Functions, at, |out| pass.visit(at, out))?;
            continue;
        }
        function.push(at);
        if at.op() == Op::FunctionEnd {
            out.write_for(Section::Functions, function[0], |out| {
                pass.visit_function(&function, out)
            })?;
            function.clear();
        }
    }

    for section in Section::ALL.into_iter().filter(|&section| section != Section::Functions) {
        for at in module.section(section) {
            out.write_for(section, at, |out| pass.visit(at, out))?;
        }
    }
    out.finish()
}
