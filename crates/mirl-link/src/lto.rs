//! What the linker asks of a compiler, for the inputs that are IR and not yet objects.

use std::error::Error;
use std::fmt::Debug;

use mirl_object::Object;
use rustc_hash::FxHashSet;

use crate::options::{ExportScope, Options};

/// A compiler for link-time optimisation. The linker decides which modules of IR a link takes, as it does for objects,
/// and then has them compiled together.
pub trait LinkTimeCompiler: Debug + Send + Sync {
    /// Whether an input or a member of an archive is IR for this compiler. Only its first bytes should decide.
    fn accepts(&self, bytes: &[u8]) -> bool;

    /// The external symbols of one module.
    fn symbols(&self, module: IrModule<'_>) -> Result<IrSymbols, Box<dyn Error>>;

    /// Compiles the `modules` to objects, each with a name for messages.
    ///
    /// It is called again if those objects take members out of archives that are IR, or that use more of the modules.
    fn compile(
        &self,
        modules: &[IrModule<'_>],
        uses: &Uses<'_>,
    ) -> Result<Vec<(String, Object<'static>)>, Box<dyn Error>>;
}

/// An input or a member of an archive that a [`LinkTimeCompiler`] has accepted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IrModule<'a> {
    /// What messages call the module.
    pub name: &'a str,
    /// The module.
    pub bytes: &'a [u8],
}

/// The names by which a module of IR meets the rest of a link.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct IrSymbols {
    /// What it defines, except locals.
    pub defined: Vec<String>,
    /// What it needs, except weakly.
    pub undefined: Vec<String>,
}

/// What the rest of a link uses of its modules of IR. A compiler may make all else local.
#[derive(Debug)]
pub struct Uses<'a> {
    pub(crate) names: FxHashSet<&'a str>,
    pub(crate) options: &'a Options,
    pub(crate) exports_visible: bool,
}

impl Uses<'_> {
    /// Whether the definition of `name` must stay external: an object defines or uses that name, or the options ask for it.
    pub fn needs(&self, name: &str, is_hidden: bool) -> bool {
        let is_exported = match self.options.export_scope {
            ExportScope::All => true,
            ExportScope::Visible => !is_hidden,
            ExportScope::Marked => self.exports_visible && !is_hidden,
        };
        is_exported || self.options.keep_unreached || self.names.contains(name)
    }

    /// Whether the output keeps DWARF.
    pub fn keeps_debug_info(&self) -> bool {
        self.options.keeps_section(".debug_info")
    }
}
