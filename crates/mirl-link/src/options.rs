//! What the host of a module expects of it.

use std::sync::Arc;

use mirl_object::internal::{DEFAULT_IMPORT_MODULE, FIRST_TABLE_SLOT};
use mirl_object::{FEATURES_SECTION, NAME_SECTION, PAGE_SIZE, PRODUCERS_SECTION};

use crate::lto::LinkTimeCompiler;

/// The choices of a link that the objects do not make.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What kind of file the link makes.
    pub output: OutputKind,
    /// Whether the module has only what its objects state, as it also does if one of them
    /// [is standalone](mirl_object::Object::set_standalone). It gets no default memory, no table of functions, and none
    /// of the linker's symbols and code. The options for those, the [`entry`](Self::entry) and
    /// [`Input::export_visible`](crate::Input::export_visible) do not apply.
    pub standalone: bool,
    /// Whether the objects must be for wasm64, or for wasm32. By default they only have to agree.
    pub wasm64: Option<bool>,
    /// The function that starts the program. It is exported, and it is an error if no object defines it.
    pub entry: Option<String>,
    /// Which symbols are exported without being named here.
    pub export_scope: ExportScope,
    /// More symbols to export. They may be the linker's own, such as `__heap_base`.
    pub exports: Vec<String>,
    /// More symbols to export, if they are defined.
    pub optional_exports: Vec<String>,
    /// Symbols to keep, if they are defined, even if nothing refers to them.
    pub keep_symbols: Vec<String>,
    /// Whether to keep the functions and data that nothing reaches.
    pub keep_unreached: bool,
    /// Whether an undefined symbol is no error. Then data is null, and anything else is imported.
    pub allow_undefined: bool,
    /// Whether an undefined function, global or tag is imported. Data is left to [`unresolved`](Self::unresolved).
    pub import_undefined: bool,
    /// What becomes of an undefined symbol that nothing else lets pass.
    pub unresolved: Unresolved,
    /// Symbols that may stay undefined as with [`allow_undefined`](Self::allow_undefined), even if others may not. They are imported from `env`.
    pub allowed_undefined: Vec<String>,
    /// Where imports come from, unless they name a module. The default is `env`.
    pub import_module: String,
    /// All that the host has in that module, if it is a fixed set. Any other name is undefined unless it states a
    /// module, or comes from `env` if undefined symbols are allowed.
    pub import_names: Option<Arc<[String]>>,
    /// Whether the first of several strong definitions prevails. By default they are an error.
    pub allow_duplicates: bool,
    /// For each `NAME` here, references to `NAME` go to `__wrap_NAME`, and those to `__real_NAME` go to `NAME`.
    pub wrapped: Vec<String>,
    /// Whether a shared library uses its own definitions, even if another module has the same names.
    pub symbolic: bool,
    /// Whether a function of a shared library has the type that the library states, and not that of its first
    /// call. That is the default.
    pub check_library_types: bool,
    /// The folders in which a dynamic loader looks for the libraries that the module needs.
    pub runtime_path: Vec<String>,

    /// All the features that the objects may use, and that the module states. By default, those that they do use.
    pub features: Option<Vec<String>>,
    /// More features for the module to state.
    pub extra_features: Vec<String>,
    /// Whether it is an error if the objects and the options disagree on a feature. That is the default.
    pub check_features: bool,

    /// Where data starts. It is raised to a multiple of 16, and as far as a stack below it needs.
    /// The default is one page.
    pub image_base: u64,
    /// The bytes of the stack, rounded up to a multiple of 16. The default is one page.
    pub stack_size: u64,
    /// Whether the stack starts at address 0, below the data, so that an overflow traps. That is the default.
    pub stack_first: bool,
    /// Whether equal strings, and one that ends another, share their bytes. That is the default.
    pub merge_strings: bool,
    /// The bytes that the memory starts with, rounded up to whole pages. The default is as few as will do.
    pub initial_memory: Option<u64>,
    /// The least bytes that the memory starts with after `__heap_base`.
    pub initial_heap: u64,
    /// Whether the memory may grow. That is the default.
    pub growable_memory: bool,
    /// The most bytes that the memory may grow to, rounded down to whole pages.
    /// A shared memory must have a maximum, which is by default 4 GiB, or 16 GiB for wasm64.
    pub max_memory: Option<u64>,
    /// Whether threads share the memory.
    pub shared_memory: bool,
    /// The module and the name to import the memory from. By default the module has its own.
    pub import_memory: Option<(String, String)>,
    /// The name to export the memory by. The default is `memory`. A shared library exports none.
    pub export_memory: Option<String>,
    /// Whether the table of functions is imported, as `env.__indirect_function_table`.
    pub import_table: bool,
    /// Whether the table of functions is exported, as `__indirect_function_table`.
    pub export_table: bool,
    /// Whether the table of functions may grow.
    pub growable_table: bool,
    /// The slot of the first function in the table. It is raised to 1, which is the default.
    pub table_base: u32,

    /// Which custom sections to leave out.
    pub strip: Strip,
    /// Custom sections that stay whatever `strip` says.
    pub keep_sections: Vec<String>,
    /// Whether the module has a `producers` section, with what those of the objects name.
    pub merge_producers: bool,
    /// Whether the module keeps its relocations and a table of symbols, for tools that rewrite it.
    pub emit_relocs: bool,
    /// The name of the module in its name section.
    pub module_name: Option<String>,
    /// The URL of a file that has the module's DWARF. The module then has only this URL, in its section
    /// `external_debug_info`, and [`Linked::debug_file`](crate::Linked::debug_file) is that file.
    pub external_debug_info: Option<String>,
    /// What makes the names of symbols readable, in messages and in the name section.
    pub demangler: Option<Demangler>,

    /// What compiles the inputs that are IR. Without one, those are refused.
    pub compiler: Option<Arc<dyn LinkTimeCompiler>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            output: OutputKind::Static,
            standalone: false,
            wasm64: None,
            entry: None,
            export_scope: ExportScope::Marked,
            exports: Vec::new(),
            optional_exports: Vec::new(),
            keep_symbols: Vec::new(),
            keep_unreached: false,
            allow_undefined: false,
            import_undefined: false,
            unresolved: Unresolved::Error,
            allowed_undefined: Vec::new(),
            import_module: DEFAULT_IMPORT_MODULE.to_owned(),
            import_names: None,
            allow_duplicates: false,
            wrapped: Vec::new(),
            symbolic: false,
            check_library_types: true,
            runtime_path: Vec::new(),
            features: None,
            extra_features: Vec::new(),
            check_features: true,
            image_base: PAGE_SIZE,
            stack_size: PAGE_SIZE,
            stack_first: true,
            merge_strings: true,
            initial_memory: None,
            initial_heap: 0,
            growable_memory: true,
            max_memory: None,
            shared_memory: false,
            import_memory: None,
            export_memory: Some("memory".to_owned()),
            import_table: false,
            export_table: false,
            growable_table: false,
            table_base: FIRST_TABLE_SLOT,
            strip: Strip::Nothing,
            keep_sections: Vec::new(),
            merge_producers: false,
            emit_relocs: false,
            module_name: None,
            external_debug_info: None,
            demangler: None,
            compiler: None,
        }
    }
}

impl Options {
    /// Whether `name` may come from [`import_module`](Self::import_module).
    pub(crate) fn host_has(&self, name: &str) -> bool {
        self.import_names.as_ref().is_none_or(|names| names.iter().any(|own| own == name))
    }

    /// Whether the module may have a custom section of this name.
    pub(crate) fn keeps_section(&self, name: &str) -> bool {
        // Bitcode for a later link-time optimiser, and the command that made it.
        !matches!(name, ".llvmbc" | ".llvmcmd") && self.keeps_standalone_section(name)
    }

    /// The same for a standalone module, which is no longer on its way through a compiler.
    pub(crate) fn keeps_standalone_section(&self, name: &str) -> bool {
        let is_wanted = match name {
            // Hints for the engine, at offsets that shortening the code would make wrong.
            _ if name.starts_with("metadata.code.") => return false,
            FEATURES_SECTION | NAME_SECTION | PRODUCERS_SECTION => self.strip != Strip::All,
            _ => self.strip == Strip::Nothing || !name.starts_with(".debug_"),
        };
        is_wanted || self.keep_sections.iter().any(|kept| kept == name)
    }
}

/// Returns the name that the source has for a symbol, if the symbol's name is mangled.
pub type Demangler = fn(&str) -> Option<String>;

/// What a link makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// A module whose addresses are fixed.
    #[default]
    Static,
    /// A position-independent executable. A dynamic loader gives it its stack, its table, and its place in the memory,
    /// so the options for those do not apply.
    Pie,
    /// A shared library. It differs from [`Pie`](Self::Pie) in that it always imports the memory, and another module may
    /// replace its definitions that are neither local nor hidden.
    Shared,
    /// A relocatable object that holds all the others. Only [`link`](crate::link) and
    /// [`Linker::merge`](crate::Linker::merge) make it.
    Object,
}

impl OutputKind {
    /// Whether the output is a module that can be loaded at any address, so that its objects must be
    /// position-independent.
    pub fn is_position_independent(self) -> bool {
        matches!(self, Self::Pie | Self::Shared)
    }
}

/// What becomes of an undefined symbol that is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unresolved {
    /// The link fails.
    Error,
    /// As [`Ignore`](Self::Ignore), with a warning.
    Warn,
    /// The symbol is null, and a call of it traps. Position-independent output imports it instead.
    Ignore,
    /// The symbol is imported, and so is its address. The module then needs a dynamic loader.
    ImportDynamic,
}

/// Which symbols a module exports of its own accord. A local one is never among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportScope {
    /// The symbols that have the export flag in their objects.
    Marked,
    /// The marked symbols, and every definition that is not hidden.
    Visible,
    /// Every definition, hidden or not, and the linker's own symbols.
    All,
}

/// Which custom sections a module goes without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strip {
    /// No section.
    Nothing,
    /// The sections of DWARF.
    Debug,
    /// The sections of DWARF, the names, the producers, and the list of features.
    All,
}
