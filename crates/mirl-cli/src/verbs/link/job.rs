//! What the flags of a link ask for.

use std::path::PathBuf;
use std::sync::Arc;

use mirl_link::{ExportScope, Options};

use super::lto::BitcodeCompiler;
use crate::failure::Failure;
use crate::libraries::{self, Linkable};

/// Where `wasm-ld` starts the data if no stack lies below it.
const LOWEST_IMAGE_BASE: u64 = 1024;

#[derive(Debug, Default)]
pub(crate) struct Job {
    pub(crate) options: Options,
    /// Each with whether it stands after `--whole-archive`.
    pub(super) inputs: Vec<(Named, bool)>,
    pub(super) folders: Vec<PathBuf>,
    pub(super) output: PathBuf,
    pub(super) fatal_warnings: bool,
    pub(super) version: Option<Version>,
    /// A file of the names that may stay undefined.
    pub(super) undefined_list: Option<PathBuf>,
    pub(super) is_whole: bool,
    pub(super) compiler: BitcodeCompiler,
    pub(super) global_base: Option<u64>,
    /// Whether a flag has said what the entry is, and whether one has said how the memory is exported.
    pub(super) states_entry: bool,
    pub(super) states_memory_export: bool,
}

#[derive(Debug)]
pub(super) enum Named {
    File(PathBuf),
    Library(String),
}

/// When the version is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Version {
    BeforeLinking,
    Instead,
}

impl Job {
    pub(super) fn add(&mut self, input: Named) {
        self.inputs.push((input, self.is_whole));
    }

    /// Nothing takes back `--export-all`.
    pub(super) fn scope(&mut self, scope: ExportScope) {
        if self.options.export_scope != ExportScope::All {
            self.options.export_scope = scope;
        }
    }

    pub(super) fn entry(&mut self, name: Option<String>) {
        (self.states_entry, self.options.entry) = (true, name);
    }

    pub(super) fn export_memory(&mut self, name: Option<&str>) {
        (self.states_memory_export, self.options.export_memory) = (true, name.map(str::to_owned));
    }

    /// Settles where the data starts, which depends on several flags.
    pub(super) fn place_data(&mut self) -> Result<(), String> {
        let options = &mut self.options;
        match self.global_base {
            Some(base) if options.stack_first && base < options.stack_size => {
                return Err(
                    "--global-base lies within the stack; raise it, or add --no-stack-first".into(),
                );
            }
            Some(base) => options.image_base = base,
            None if options.stack_first => {}
            None => options.image_base = options.image_base.max(LOWEST_IMAGE_BASE),
        }
        Ok(())
    }

    /// Has the link compile its inputs that are bitcode, once all flags are known.
    pub(super) fn allow_bitcode(&mut self) {
        self.options.compiler = Some(Arc::new(self.compiler));
    }

    /// Reads the objects and archives.
    pub(super) fn read_inputs(&self) -> Result<Vec<Linkable>, Failure> {
        let read = |(named, is_whole): &(Named, bool)| {
            let file = match named {
                Named::File(path) => Linkable::read(path),
                Named::Library(name) => Linkable::read(&libraries::find(name, &self.folders)?),
            };
            Ok(file?.whole(*is_whole))
        };
        self.inputs.iter().map(read).collect()
    }

    /// Reads the names that may stay undefined.
    pub(super) fn read_undefined_list(&mut self) -> Result<(), Failure> {
        if let Some(path) = &self.undefined_list {
            self.options.allowed_undefined = libraries::read_names(path)?;
        }
        Ok(())
    }

    /// Fails if the link has warnings, and they are fatal.
    pub(crate) fn check_warnings(&self, has_warnings: bool) -> Result<(), Failure> {
        if self.fatal_warnings && has_warnings {
            return Err(Failure::new("--fatal-warnings makes that an error"));
        }
        Ok(())
    }
}
