//! What the flags of a link ask for.

use std::path::PathBuf;
use std::sync::Arc;

use mirl_link::{ExportScope, LinkError, Options, OutputKind};

use super::build_id::BuildId;
use super::lto::BitcodeCompiler;
use super::reports::Reports;
use crate::failure::Failure;
use crate::libraries::{self, Linkable, Mode};

/// Where `wasm-ld` starts the data if no stack lies below it.
const LOWEST_IMAGE_BASE: u64 = 1024;

#[derive(Debug, Default)]
pub(crate) struct Job {
    pub(crate) options: Options,
    pub(super) inputs: Vec<(Named, Mode)>,
    pub(super) folders: Vec<PathBuf>,
    pub(super) output: PathBuf,
    pub(super) fatal_warnings: bool,
    pub(super) warns_of_unresolved: bool,
    /// How many errors are shown. Zero for all.
    pub(super) error_limit: usize,
    pub(super) version: Option<Version>,
    pub(super) asks_for_help: bool,
    pub(super) reports: Reports,
    pub(super) build_id: Option<BuildId>,
    /// The file that takes the DWARF.
    pub(super) debug_file: Option<PathBuf>,
    /// A file of the names that may stay undefined.
    pub(super) undefined_list: Option<PathBuf>,
    /// For the inputs that follow.
    pub(super) mode: Mode,
    pub(super) compiler: BitcodeCompiler,
    pub(super) global_base: Option<u64>,
    /// The flags that ask for a kind of output.
    pub(super) is_shared: bool,
    pub(super) is_pie: bool,
    pub(super) is_relocatable: bool,
    /// Whether flags have said what the entry is, what is exported, and how the memory is exported.
    pub(super) states_entry: bool,
    pub(super) states_scope: bool,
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
        self.inputs.push((input, self.mode));
    }

    /// Nothing takes back `--export-all`.
    pub(super) fn scope(&mut self, scope: ExportScope) {
        self.states_scope = true;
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

    /// Settles the kind of output, and the defaults that follow from it.
    pub(super) fn choose_output(&mut self) -> Result<(), String> {
        let options = &mut self.options;
        let (flag, kind) = match (self.is_shared, self.is_pie, self.is_relocatable) {
            (false, false, false) => return Ok(()),
            (true, false, false) => ("--shared", OutputKind::Shared),
            (false, true, false) => ("--pie", OutputKind::Pie),
            (false, false, true) => ("--relocatable", OutputKind::Object),
            _ => return Err("only one of --shared, --pie and --relocatable may be given".into()),
        };
        options.output = kind;
        if kind != OutputKind::Pie && !self.states_entry {
            options.entry = None;
        }
        if kind == OutputKind::Shared && !self.states_scope {
            options.export_scope = ExportScope::Visible;
        }
        let is_object = kind == OutputKind::Object;
        let conflicts = [
            ("--global-base", self.global_base.is_some()),
            ("--table-base", options.table_base != Options::default().table_base),
            (
                "--export-memory",
                kind != OutputKind::Pie
                    && self.states_memory_export
                    && options.export_memory.is_some(),
            ),
            ("--entry", is_object && options.entry.is_some()),
            ("--export", is_object && !options.exports.is_empty()),
            ("--build-id", is_object && self.build_id.is_some()),
            ("--separate-dwarf", is_object && self.debug_file.is_some()),
            ("--Map", is_object && self.reports.map.is_some()),
        ];
        let conflict = conflicts.into_iter().find(|&(_, is_given)| is_given);
        conflict.map_or(Ok(()), |(other, _)| Err(format!("{other} has no meaning with {flag}")))
    }

    /// Settles where the data starts, which depends on several flags.
    pub(super) fn place_data(&mut self) -> Result<(), String> {
        let options = &mut self.options;
        if !options.growable_memory && options.max_memory.is_some() {
            return Err("--max-memory has no meaning with --no-growable-memory".into());
        }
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
        self.options.compiler = Some(Arc::new(self.compiler.clone()));
    }

    /// Reads the objects and archives.
    pub(super) fn read_inputs(&self) -> Result<Vec<Linkable>, Failure> {
        let mut files = Vec::new();
        for &(ref named, mode) in &self.inputs {
            let is_dynamic =
                mode.is_dynamic.unwrap_or(self.options.output.is_position_independent());
            let path = match named {
                Named::File(path) => path.clone(),
                Named::Library(name) => libraries::find(name, &self.folders, is_dynamic)?,
            };
            files.append(&mut Linkable::read_all(
                &path,
                Mode { is_dynamic: Some(is_dynamic), ..mode },
            )?);
        }
        Ok(files)
    }

    /// The errors of a link, as far as they are shown.
    pub(super) fn failure(&self, error: &LinkError) -> Failure {
        let errors = error.each();
        let limit =
            if self.error_limit == 0 { errors.len() } else { self.error_limit.min(errors.len()) };
        let rest = (limit < errors.len())
            .then(|| format!("and {} more; --error-limit=0 shows all", errors.len() - limit));
        Failure::of_each(errors[..limit].iter().map(LinkError::to_string).chain(rest))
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
