//! Refuses a module that engines would refuse for its size.
//!
//! The limits are those of the WebAssembly JavaScript API. Where that has raised one, the earlier
//! value stands, as engines in use still have it. The table needs no limit of its own: it has at most
//! one slot for each function.

use crate::error::LinkError;
use crate::exports::Exports;
use crate::layout::Layout;
use crate::options::Options;
use crate::program::{GlobalSource, Program, Target};

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    ModuleBytes,
    Types,
    Parameters,
    Results,
    Imports,
    Exports,
    NameBytes,
    Functions,
    BodyBytes,
    Globals,
    Tags,
    DataSegments,
}

impl Limit {
    /// The most that is allowed, and of what.
    const fn row(self) -> (u64, &'static str) {
        match self {
            Self::ModuleBytes => (1 << 30, "bytes"),
            Self::Types => (1_000_000, "types"),
            Self::Parameters => (1_000, "parameters in one type"),
            Self::Results => (1_000, "results in one type"),
            Self::Imports => (100_000, "imports"),
            Self::Exports => (100_000, "exports"),
            Self::NameBytes => (100_000, "bytes in the name of an import or export"),
            Self::Functions => (1_000_000, "functions"),
            Self::BodyBytes => (7_654_321, "bytes of code in one function"),
            Self::Globals => (1_000_000, "globals"),
            Self::Tags => (1_000_000, "tags"),
            Self::DataSegments => (100_000, "data segments"),
        }
    }

    pub(crate) const fn most(self) -> u64 {
        self.row().0
    }

    pub(crate) fn check(self, needed: u64) -> Result<(), LinkError> {
        let (limit, what) = self.row();
        if needed > limit { Err(LinkError::EngineLimit { what, needed, limit }) } else { Ok(()) }
    }
}

/// Checks all but the size of the module, which is known only once it is written.
pub(crate) fn check(
    program: &Program<'_>,
    exports: &Exports<'_>,
    layout: &Layout,
    options: &Options,
) -> Result<(), LinkError> {
    let indices = &layout.indices;
    let types = indices.types.order.iter().map(|&id| &program.types[id]);
    let functions = indices.functions.order.iter().filter_map(|&id| program.functions[id].import());
    let globals = indices.globals.order.iter().filter_map(|&id| match program.globals[id].source {
        GlobalSource::Import(import) => Some(import),
        _ => None,
    });
    let tags = indices.tags.order.iter().filter_map(|&id| program.tags[id].import);
    let imports = functions.chain(globals).chain(tags).map(|import| (import.module, import.name));
    let imports: Vec<_> = imports.chain(program.memory_import).collect();
    let exported: Vec<_> = exports.iter().map(|(name, _)| name).chain(exports.memory).collect();
    let names = imports.iter().flat_map(|(module, name)| [module, name]).chain(&exported);
    let addresses = exports.iter().filter(|(_, target)| matches!(target, Target::Data(_))).count();

    let needs = [
        (Limit::Types, types.len()),
        (Limit::Parameters, types.clone().map(|ty| ty.params().len()).max().unwrap_or(0)),
        (Limit::Results, types.map(|ty| ty.results().len()).max().unwrap_or(0)),
        (Limit::Imports, imports.len() + usize::from(options.import_table)),
        (Limit::Exports, exported.len()),
        (Limit::NameBytes, names.map(|name| name.len()).max().unwrap_or(0)),
        (Limit::Functions, indices.functions.order.len()),
        (Limit::BodyBytes, layout.code.largest_body),
        (Limit::Globals, indices.globals.order.len() + indices.pointers.len() + addresses),
        (Limit::Tags, indices.tags.order.len()),
    ];
    needs.into_iter().try_for_each(|(limit, needed)| limit.check(needed as u64))
}
