//! Compiles a module again and again, and each time only the functions whose code may have changed.
//!
//! Invariant: all that is kept is right for the last module that was seen. What a new module makes wrong is dropped
//! before anything is compiled, so a failure leaves nothing stale behind.

mod bodies;
mod changes;
mod code;

use std::fmt;

use mirl_ir::{Module, Symbol, Target};
use mirl_legal::Context;

pub(crate) use self::bodies::KeptBodies;
use self::changes::Changes;
pub(crate) use self::code::{Entry, KeptCode};
use crate::compiled::Compiled;
use crate::error::Error;
use crate::options::Options;
use crate::pipeline;

/// Keeps the functions that it has compiled, so that the next compilation does only what an edit calls for, and links.
///
/// The output is the same bytes as that of [`compile`](crate::compile). Nothing has to be said of what was edited.
/// Functions are matched by their [`Symbol`]s, so a module that is changed in place gains most, and one that is built
/// anew gains as long as it declares its symbols and types in the same order.
///
/// ```
/// use mirl::{Compiler, FunctionBuilder, Module, Options, Type};
///
/// let mut module = Module::parse(
///     "mirl 1
///      func @answer() -> i32 {
///        ret 41
///      }
///      export func @ask() -> i32 {
///        %it = call @answer()
///        ret %it
///      }",
/// )?;
/// let mut compiler = Compiler::new(Options::new());
/// compiler.compile(&module)?;
///
/// let answer = module.find("answer").unwrap();
/// let mut builder = FunctionBuilder::replace(&mut module, answer);
/// let better = builder.iconst(Type::I32, 42);
/// builder.ret(&[better]);
/// builder.finish()?;
/// let compiled = compiler.compile(&module)?;
/// assert_eq!(compiler.recompiled(), [answer]);
/// assert_eq!(compiled.bytes(), mirl::compile(&module, &Options::new())?.bytes());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Compiler {
    options: Options,
    kept: Kept,
}

impl Compiler {
    /// A compiler that has nothing yet. Every compilation has these `options`.
    pub fn new(options: Options) -> Self {
        Self { options, kept: Kept::default() }
    }

    /// Verifies a module and compiles it. Only what is compiled anew is [printed](Options::print_after).
    ///
    /// # Errors
    /// Those of [`compile`](crate::compile). The compiler can go on after any of them.
    pub fn compile(&mut self, module: &Module) -> Result<Compiled, Error> {
        self.kept.code.recompiled.clear();
        pipeline::run(module, &self.options, Some(&mut self.kept))
    }

    /// The functions whose code the last compilation had to make, in order.
    pub fn recompiled(&self) -> &[Symbol] {
        &self.kept.code.recompiled
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").field("options", &self.options).finish_non_exhaustive()
    }
}

/// What outlives one compilation.
#[derive(Default)]
pub(crate) struct Kept {
    /// A copy of a module shares its tables and bodies, and costs nothing until one of the two changes.
    last: Option<(Module, Target)>,
    bodies: KeptBodies,
    code: KeptCode,
}

impl Kept {
    /// Drops all that does not hold for the module of `cx`, and gives what is left.
    pub(crate) fn follow(&mut self, cx: &Context<'_>) -> (&mut KeptBodies, &mut KeptCode) {
        let last = self.last.take().filter(|(_, target)| target == cx.target());
        match last.and_then(|(module, _)| Changes::between(&module, cx.module(), cx.target())) {
            Some(changes) => {
                self.bodies.forget(&changes);
                self.code.forget(&changes);
            }
            None => *self = Self::default(),
        }
        self.last = Some((cx.module().clone(), cx.target().clone()));
        (&mut self.bodies, &mut self.code)
    }
}
