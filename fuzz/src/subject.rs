//! What can be fuzzed.

use std::path::Path;

use clap::ValueEnum;

/// A reader, or the compiler as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Subject {
    Mirl,
    Llvm,
    Bitcode,
    Row,
    Yaml,
    Object,
    Archive,
    Elf,
    Spirv,
    Wasm,
    Program,
    /// Random bytes, which decide a valid module.
    Smith,
}

impl Subject {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        Self::all().find(|subject| path.extension() == Some(subject.extension().as_ref()))
    }

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Mirl => "mirl",
            Self::Llvm => "ll",
            Self::Bitcode => "bc",
            Self::Row => "ron",
            Self::Yaml => "yaml",
            Self::Object => "o",
            Self::Archive => "a",
            Self::Elf => "elf",
            Self::Spirv => "spv",
            Self::Wasm => "wasm",
            Self::Program => "program",
            Self::Smith => "smith",
        }
    }

    /// Whether inputs are made from nothing, and run in an engine.
    pub(crate) fn is_generated(self) -> bool {
        matches!(self, Self::Program | Self::Smith)
    }

    pub(crate) fn is_text(self) -> bool {
        matches!(self, Self::Mirl | Self::Llvm | Self::Row | Self::Yaml | Self::Program)
    }
}
