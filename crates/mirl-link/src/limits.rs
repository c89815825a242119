//! The sizes beyond which engines refuse a module.
//!
//! The limits are those of the WebAssembly JavaScript API. Where that has raised one, the earlier
//! value stands, as engines in use still have it.

use crate::error::LinkError;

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
    TableSlots,
    DataSegments,
    Fields,
    Tables,
    Memories,
    Elements,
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
            Self::TableSlots => (10_000_000, "slots in its table"),
            Self::DataSegments => (100_000, "data segments"),
            Self::Fields => (10_000, "fields in one struct"),
            Self::Tables => (100_000, "tables"),
            Self::Memories => (100, "memories"),
            Self::Elements => (10_000_000, "elements in one segment"),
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
