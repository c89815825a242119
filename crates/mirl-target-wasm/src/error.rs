//! Why legal IR does not become an object.

use mirl_ir::internal::Origin;
use mirl_ir::{Capabilities, Item, Module, Symbol, Target};
use mirl_legal::MAX_TABLE_ENTRIES;

/// Something that WebAssembly or an engine has no room for, or a wrong use of this crate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EmitError {
    /// A function or data passes a limit.
    #[error("`{symbol}` needs {needed} {}, and the limit is {}", limit.unit(), limit.maximum())]
    #[non_exhaustive]
    Limit {
        /// The name of the function or the data.
        symbol: String,
        /// Which limit.
        limit: Limit,
        /// How much is needed.
        needed: u64,
        /// Where the symbol is declared in the source text.
        offset: Option<usize>,
    },
    /// The module has its own use for a name that the generated code needs.
    #[error(
        "`{0}` is declared with another type than the libcall or global of that name that the generated code needs"
    )]
    NameConflict(String),
    /// A mutable wasm global is imported or exported, and the feature for that is off.
    #[error("importing or exporting the mutable global `{0}` needs the feature `mutable-globals`")]
    MutableGlobal(String),
    /// A function or a global would be imported from the target's host, which has nothing of that name.
    #[error(
        "nothing defines `{name}`, and `{module}` has no such name: link with what does, such as \
         the C library (`-lc`), or state the module to import it from"
    )]
    #[non_exhaustive]
    UnknownImport {
        /// The name that it would be imported by.
        name: String,
        /// The host's module.
        module: String,
        /// Where it is declared in the source text.
        offset: Option<usize>,
    },
    /// This alias has an export name, and so has another symbol of its function.
    #[error("`{0}` gives its function a second export name, and an object can hold only one")]
    SecondExportName(String),
    /// This data has an export name of its own, and is weak or another symbol has that name.
    #[error(
        "an object cannot hold the export name of `{0}`: the data is weak, or a symbol has that name"
    )]
    DataExportName(String),
    /// Something refers to this data, which is written to a custom section and not to memory.
    #[error("`{0}` lies in a section that is not loaded, so it has no address")]
    NoAddress(String),
    /// Data holds a difference of addresses that WebAssembly has no relocation for.
    #[error(
        "`{symbol}` holds a difference that no linker can compute: both addresses must lie in one \
         section, or it must have 32 bits and count from the section that holds it"
    )]
    #[non_exhaustive]
    Difference {
        /// The name of the data.
        symbol: String,
        /// Where the data is declared in the source text.
        offset: Option<usize>,
    },
    /// A wasm global starts as an address, for which an object file needs a constructor, and none can set it.
    #[error(
        "`{symbol}` starts as an address, which in an object file takes a constructor, but {obstacle}"
    )]
    #[non_exhaustive]
    GlobalAddress {
        /// The name of the global.
        symbol: String,
        /// Why no constructor can set it.
        obstacle: &'static str,
        /// Where the global is declared in the source text.
        offset: Option<usize>,
    },
    /// Threads run, and this feature, which a shared memory needs, is off.
    #[error("a module with a shared memory needs the feature `{0}`")]
    SharedMemory(&'static str),
    /// The row describes another kind of machine.
    #[error("the target is no WebAssembly machine: it lacks the capabilities {0:?}")]
    Capabilities(Capabilities),
    /// The code that was made for a function does not do what its IR says. This is a fault in mirl.
    #[error("internal error: the code for `{symbol}` is wrong: {fault}")]
    #[non_exhaustive]
    Miscompiled {
        /// The function.
        symbol: String,
        /// What the checker found.
        fault: String,
    },
    /// This function was not added to the object, or this helper was not although something calls it.
    #[error("the function `{0}` has not been added to the object")]
    MissingFunction(String),
    /// This function or helper is added to the object a second time.
    #[error("the function `{0}` has been added to the object before")]
    DuplicateFunction(String),
    /// This function comes from another [`Context`](mirl_legal::Context), or the context leaves it out.
    #[error("`{0}` is not among the functions of this context")]
    ForeignFunction(String),
    /// Something refers to this definition, which [`Context::retain`](mirl_legal::Context::retain) left out.
    #[error("`{0}` is left out of the object, but something that is kept refers to it")]
    LeftOut(String),
    /// The debug information cannot be written.
    #[error(transparent)]
    Debug(#[from] mirl_dwarf::Error),
    /// The object cannot be written.
    #[error(transparent)]
    Object(#[from] mirl_object::ObjectError),
}

impl EmitError {
    pub(crate) fn difference(owner: Owner<'_>) -> Self {
        Self::Difference { symbol: owner.name.to_owned(), offset: owner.origin.offset() }
    }

    /// The error for the import `symbol`, if it states no module and `target` knows that its host lacks the name.
    #[doc(hidden)]
    pub fn unknown_import(module: &Module, symbol: Symbol, target: &Target) -> Option<Self> {
        let (declaration, host) = (module.declaration(symbol), target.host()?);
        let name = match &declaration.import {
            None => module.name(symbol),
            Some(import) => import.name.as_deref().filter(|_| import.module.is_none())?,
        };
        let is_import = match declaration.item {
            Item::Function(_)
            | Item::Global(_)
            | Item::Tag(_)
            | Item::Table(_)
            | Item::Memory(_) => !declaration.linkage.is_definition(),
            Item::Data(_) | Item::Alias(_) | Item::Segment(_) => false,
        };
        let is_unknown = is_import && host.import_names.as_ref()?.iter().all(|own| own != name);
        is_unknown.then(|| Self::UnknownImport {
            name: name.to_owned(),
            module: host.import_module.clone(),
            offset: declaration.origin.offset(),
        })
    }

    /// The byte offset of the place in the source text, if there is one.
    pub fn offset(&self) -> Option<usize> {
        let (Self::Limit { offset, .. }
        | Self::Difference { offset, .. }
        | Self::GlobalAddress { offset, .. }
        | Self::UnknownImport { offset, .. }) = self
        else {
            return None;
        };
        *offset
    }
}

/// The limits that engines agree on, and two of our own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Locals of a function, its parameters included.
    Locals,
    /// Parameters of a function, of a function type, of a call, of a tag or of a handler.
    Parameters,
    /// Bytes in the body of a function.
    BodyBytes,
    /// Bytes in the frame of a function.
    FrameBytes,
    /// Bytes in one item of data or in a named section, up to the last that is not zero.
    DataBytes,
    /// Blocks behind the dispatch of one cycle with several entries.
    LoopEntries,
    /// Handlers of one call or throw.
    Handlers,
}

impl Limit {
    /// The most that is allowed.
    pub fn maximum(self) -> u64 {
        match self {
            Self::Locals => 50_000,
            Self::Parameters => 1_000,
            Self::Handlers => 10_000,
            Self::LoopEntries => MAX_TABLE_ENTRIES as u64,
            Self::BodyBytes => 7_654_321,
            Self::FrameBytes => 1 << 30,
            Self::DataBytes => u32::MAX.into(),
        }
    }

    fn unit(self) -> &'static str {
        match self {
            Self::Locals => "locals",
            Self::Parameters => "parameters",
            Self::Handlers => "handlers for one call",
            Self::LoopEntries => "entries to one irreducible loop",
            Self::BodyBytes => "bytes of code",
            Self::FrameBytes => "bytes of frame",
            Self::DataBytes => "bytes of initialised data",
        }
    }

    pub(crate) fn check(self, needed: u64, owner: Owner<'_>) -> Result<(), EmitError> {
        if needed <= self.maximum() {
            return Ok(());
        }
        Err(EmitError::Limit {
            symbol: owner.name.to_owned(),
            limit: self,
            needed,
            offset: owner.origin.offset(),
        })
    }
}

/// What an error is about.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Owner<'a> {
    pub(crate) name: &'a str,
    pub(crate) origin: Origin,
}

impl<'a> Owner<'a> {
    pub(crate) fn of(module: &'a Module, symbol: Symbol) -> Self {
        Self { name: module.name(symbol), origin: module.declaration(symbol).origin }
    }
}
