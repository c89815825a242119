//! What the linker asks of a compiler, for the inputs that are IR and not yet objects.

use std::error::Error;
use std::fmt::Debug;

use mirl_object::Object;
use rustc_hash::FxHashSet;

use crate::options::{ExportScope, Options, OutputKind};
use crate::prevail::{Owner, Winners};

/// A compiler for link-time optimisation. The linker decides which modules of IR a link takes, as it does for objects,
/// and then has them compiled together.
pub trait LinkTimeCompiler: Debug + Send + Sync {
    /// Whether an input or a member of an archive is IR for this compiler. Only its first bytes should decide.
    fn accepts(&self, bytes: &[u8]) -> bool;

    /// Starts a compilation that has no modules yet.
    fn start<'a>(&self, keeps_debug_info: bool) -> Box<dyn IrCompilation<'a> + 'a>;
}

/// The modules of IR that one link has taken. They are numbered from zero, in the order in which they are added.
pub trait IrCompilation<'a> {
    /// Takes a module, which messages call `name`, and tells its external symbols.
    fn add(&mut self, name: &str, bytes: &'a [u8]) -> Result<IrSymbols, Box<dyn Error>>;

    /// Compiles the modules to objects, each with a name for messages. They must have each definition that prevails and
    /// is needed, outside any comdat, and none that has lost. Only one that [stays weak](Resolutions::keeps_weak) or
    /// [is wrapped](Resolutions::is_wrapped) may be weak.
    ///
    /// It is called again if those objects take members out of archives that change the `resolutions`.
    fn compile(
        &self,
        resolutions: &Resolutions<'_>,
    ) -> Result<Vec<(String, Object<'static>)>, Box<dyn Error>>;
}

/// The names by which a module of IR meets the rest of a link.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct IrSymbols {
    /// What the module defines, except locals.
    pub defined: Vec<IrDefinition>,
    /// What the module needs, except weakly.
    pub undefined: Vec<String>,
    /// The module's comdats that have members, local or not.
    pub comdats: Vec<String>,
}

/// A definition in a module of IR that other inputs can name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IrDefinition {
    /// The symbol.
    pub name: String,
    /// Whether the definition gives way to a strong one, and to an earlier weak one.
    pub is_weak: bool,
    /// The comdat that the definition belongs to.
    pub comdat: Option<String>,
}

impl IrDefinition {
    /// A strong definition outside any comdat.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), is_weak: false, comdat: None }
    }
}

/// Which definitions in the modules of IR prevail, and which of those the rest of the link uses.
#[derive(Debug)]
pub struct Resolutions<'a> {
    pub(crate) winners: Winners<'a>,
    /// The names that IR defines and something else mentions.
    pub(crate) used: FxHashSet<&'a str>,
    pub(crate) options: &'a Options,
    pub(crate) exports_visible: bool,
    pub(crate) has_loader: bool,
}

impl Resolutions<'_> {
    /// Whether the definition of `name` in the module with this number prevails. Two strong ones both do, and the
    /// linker reports them once they are objects.
    pub fn prevails(&self, module: usize, name: &str) -> bool {
        !self.winners.lost.contains(&(module, name))
    }

    /// Whether the copy of the comdat `name` in the module with this number is the one that is kept.
    pub fn keeps_comdat(&self, module: usize, name: &str) -> bool {
        self.winners.comdats.get(name) == Some(&Owner::Ir(module))
    }

    /// Whether the definition of `name` must stay external: an object defines or uses that name, or the options ask for it.
    pub fn needs(&self, name: &str, is_hidden: bool) -> bool {
        let is_exported = match self.options.export_scope {
            ExportScope::All => true,
            ExportScope::Visible => !is_hidden,
            ExportScope::Marked => self.exports_visible && !is_hidden,
        };
        is_exported
            || self.keeps_weak(is_hidden)
            || self.options.keep_unreached
            || self.used.contains(name)
    }

    /// Whether a weak definition that has prevailed must stay weak, because a later link or a loader may replace it.
    pub fn keeps_weak(&self, is_hidden: bool) -> bool {
        let Options { output, symbolic, .. } = *self.options;
        output == OutputKind::Object || output == OutputKind::Shared && !symbolic && !is_hidden
    }

    /// Whether the linker sends the references to `name` elsewhere, so that nothing may be assumed of their target.
    pub fn is_wrapped(&self, name: &str) -> bool {
        self.options.wrapped.iter().any(|wrapped| wrapped == name)
    }

    /// Whether the code must be position-independent.
    pub fn needs_pic(&self) -> bool {
        self.options.output.is_position_independent()
    }

    /// Whether IR that asks to be position-independent must be, because a loader or a later link may rely on that.
    pub fn may_need_pic(&self) -> bool {
        self.has_loader || self.options.output == OutputKind::Object
    }
}
