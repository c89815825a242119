//! Declares what stack protectors and the hooks at a function's entry and exit refer to.

use mirl_ir::{Data, Declaration, Function, Initializer, Linkage, Signature, Symbol, Type};

use super::Index;
use crate::attributes::{FunctionAttributes, Protection};
use crate::error::{Error, Result};
use crate::name::symbol_name;

/// How long an array of characters must be to be protected, where a function does not say.
const USUAL_BUFFER_SIZE: u64 = 8;

/// What is added to the body of one function.
#[derive(Clone, Debug)]
pub(crate) struct Instrumentation {
    pub(crate) protector: Option<Protector>,
    /// In the order in which they are called.
    pub(crate) entry_hooks: Vec<Hook>,
    pub(crate) exit_hooks: Vec<Hook>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Protector {
    pub(crate) level: Protection,
    pub(crate) buffer_size: u64,
    /// `__stack_chk_guard`, which holds the value of every canary.
    pub(crate) guard: Symbol,
    /// `__stack_chk_fail`.
    pub(crate) fail: Symbol,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hook {
    pub(crate) callee: Symbol,
    /// The function whose address it is given, before a return address, unless it takes nothing.
    pub(crate) subject: Option<Symbol>,
}

impl Index {
    pub(super) fn instrument(
        &mut self,
        function: Symbol,
        attributes: &FunctionAttributes,
    ) -> Result<()> {
        let FunctionAttributes { protection, buffer_size, ref hooks, ref late_hooks, .. } =
            *attributes;
        let protector = protection.map(|level| {
            let guard = Declaration::new(Data::new(Initializer::new(), 1), Linkage::Import);
            Protector {
                level,
                buffer_size: buffer_size.unwrap_or(USUAL_BUFFER_SIZE),
                guard: self.find_or_declare("__stack_chk_guard", guard),
                fail: self.import_procedure("__stack_chk_fail", &[]),
            }
        });
        let mut declare = |names: [&Option<String>; 2]| {
            names
                .into_iter()
                .flatten()
                .map(|name| self.hook(name.as_bytes(), function))
                .collect::<Result<_>>()
        };
        let entry_hooks = declare([&late_hooks.entry, &hooks.entry])?;
        let exit_hooks = declare([&hooks.exit, &late_hooks.exit])?;
        self.instrumented.insert(function, Instrumentation { protector, entry_hooks, exit_hooks });
        Ok(())
    }

    /// A hook's name decides what it takes, so only those that LLVM knows can be called.
    fn hook(&mut self, spelling: &[u8], function: Symbol) -> Result<Hook> {
        let at = self.module.declaration(function).origin.offset().unwrap_or(0);
        let name = symbol_name(spelling, at)?;
        let (params, subject): (&[Type], _) = match name {
            "__cyg_profile_func_enter" | "__cyg_profile_func_exit" => {
                (&[Type::PTR; 2], Some(function))
            }
            "__cyg_profile_func_enter_bare" | "mcount" | ".mcount" | "_mcount" | "__mcount" => {
                (&[], None)
            }
            _ => return Err(Error::unsupported_word(at, "the hook", spelling)),
        };
        Ok(Hook { callee: self.import_procedure(name, params), subject })
    }

    fn import_procedure(&mut self, name: &str, params: &[Type]) -> Symbol {
        let function = Function::new(Signature::new(params.iter().copied(), []));
        self.find_or_declare(name, Declaration::new(function, Linkage::Import))
    }
}
