//! A target is data. A pass reads what the row states, and never its name.

mod features;
mod machine;
mod read;
mod row;
mod triple;

use std::sync::OnceLock;

pub use self::features::{Capabilities, Features};
pub use self::machine::{AbiKind, DivisionOutcome, Host, NanRule};
use self::row::{Row, ThreadLocalModel};
use crate::Type;

const BUILT_IN: [&str; 5] = [
    include_str!("../../targets/wasm32.ron"),
    include_str!("../../targets/wasm64.ron"),
    include_str!("../../targets/wasm32-wasip1.ron"),
    include_str!("../../targets/wasm32-wasip1-threads.ron"),
    include_str!("../../targets/wasm32-emscripten.ron"),
];

/// The machine and the host that a module is compiled for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(Row);

/// What a target says about threads, with its present features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threading {
    /// The row has no address model.
    Unstated,
    /// One thread runs.
    Single,
    /// Threads run.
    Threaded {
        /// Whether there is a model for thread-locals.
        thread_locals: bool,
    },
}

/// When the addresses of a module's data and functions are fixed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum RelocationModel {
    /// Addresses are fixed when the module is linked.
    #[default]
    Static,
    /// Addresses are fixed when the module is loaded, perhaps beside other modules. The code is position-independent.
    Pic,
}

/// Why there is no such target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// No built-in row has this name or triple.
    #[error("no target is called `{0}`; the built-in ones are {names}", names = built_in_names())]
    Unknown(String),
    /// The text is not a row.
    #[error("{cause}")]
    #[non_exhaustive]
    Syntax {
        /// The byte offset of the place in the text.
        offset: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A field has a value that cannot be.
    #[error("`{field}` must be {expected}")]
    #[non_exhaustive]
    Field {
        /// The field's path.
        field: &'static str,
        /// What it may hold.
        expected: &'static str,
    },
}

fn built_in_names() -> String {
    Target::built_in().map(|target| target.0.name).collect::<Vec<_>>().join(", ")
}

impl Target {
    /// Every row that comes with mirl.
    pub fn built_in() -> impl Iterator<Item = Self> {
        (0..BUILT_IN.len()).map(|index| Self::built_in_at(index).clone())
    }

    /// Reading a row takes longer than compiling a small function, so each is read once, when it is needed.
    fn built_in_at(index: usize) -> &'static Self {
        static READ: [OnceLock<Target>; BUILT_IN.len()] = [const { OnceLock::new() }; _];
        READ[index]
            .get_or_init(|| Self::from_ron(BUILT_IN[index]).expect("the built-in rows are valid"))
    }

    /// The built-in row with this name, or for this LLVM triple.
    pub fn named(name: &str) -> Result<Self, TargetError> {
        let (quoted, all) = (format!("\"{name}\""), 0..BUILT_IN.len());
        let likely = all.clone().filter(|&index| BUILT_IN[index].contains(&quoted));
        let mut rows = likely.chain(all).map(Self::built_in_at);
        let is_meant = |Self(row): &&Self| {
            row.name == name || row.triples.iter().any(|own| triple::are_alike(own, name))
        };
        rows.find(is_meant).cloned().ok_or_else(|| TargetError::Unknown(name.to_owned()))
    }

    /// Reads a row that is written in RON.
    pub fn from_ron(text: &str) -> Result<Self, TargetError> {
        read::row(text).map(Self)
    }

    /// The row's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The kind of machine. Each layer names the capabilities that it needs, and refuses a row that lacks one.
    pub fn capabilities(&self) -> Capabilities {
        self.0.capabilities
    }

    /// The extensions that the output may use.
    #[inline]
    pub fn features(&self) -> Features {
        self.0.features
    }

    /// The same target with these features on as well.
    #[must_use]
    pub fn enable(mut self, features: Features) -> Self {
        self.0.features = self.0.features.enable(features);
        self
    }

    /// The same target with these features off, and the others as they were.
    #[must_use]
    pub fn disable(mut self, features: Features) -> Self {
        self.0.features = self.0.features.disable(features);
        self
    }

    /// The same target with exactly these features, and so with all others off.
    #[must_use]
    pub fn with_features(mut self, features: Features) -> Self {
        self.0.features = Features::empty().enable(features);
        self
    }

    /// When addresses are fixed. A row starts as [static](RelocationModel::Static).
    #[inline]
    pub fn relocation_model(&self) -> RelocationModel {
        self.0.relocation_model
    }

    /// The same target with this relocation model.
    #[must_use]
    pub fn with_relocation_model(mut self, model: RelocationModel) -> Self {
        self.0.relocation_model = model;
        self
    }

    /// The width of a pointer.
    #[inline]
    pub fn pointer_bits(&self) -> u32 {
        self.0.layout.pointer_bits
    }

    /// The integer that is as wide as a pointer.
    #[inline]
    pub fn pointer_int(&self) -> Type {
        Type::int(self.pointer_bits()).expect("the width was checked when the row was read")
    }

    /// The greatest alignment of a scalar, in bytes.
    pub fn max_scalar_align(&self) -> u32 {
        self.0.layout.max_scalar_align
    }

    /// The greatest alignment of a float, in bytes.
    pub fn max_float_align(&self) -> u32 {
        self.0.layout.max_float_align.unwrap_or(self.max_scalar_align())
    }

    /// The alignment of the stack pointer, in bytes.
    pub fn stack_align(&self) -> u32 {
        self.0.layout.stack_align
    }

    /// How arguments and results travel: the row's `abi`.
    pub fn abi(&self) -> AbiKind {
        self.0.abi
    }

    /// What a division or a remainder by zero does.
    pub fn division_by_zero(&self) -> DivisionOutcome {
        self.0.division.by_zero
    }

    /// What signed division of MIN by -1 does.
    pub fn quotient_overflow(&self) -> DivisionOutcome {
        self.0.division.quotient_overflow
    }

    /// What the signed remainder of MIN by -1 does.
    pub fn remainder_overflow(&self) -> DivisionOutcome {
        self.0.division.remainder_overflow
    }

    /// Which NaN the machine's arithmetic gives.
    pub fn nan(&self) -> NanRule {
        self.0.nan
    }

    /// Whether threads run, with the present features.
    pub fn threading(&self) -> Threading {
        match &self.0.address_model {
            None => Threading::Unstated,
            Some(model) if !self.features().intersects(model.one_thread_unless) => {
                Threading::Single
            }
            Some(model) => {
                Threading::Threaded { thread_locals: !model.thread_local_models.is_empty() }
            }
        }
    }

    /// Whether a module may use the thread-locals of another.
    pub fn shares_thread_locals(&self) -> bool {
        let mut models = self.0.address_model.iter().flat_map(|it| &it.thread_local_models);
        models.any(|&model| model == ThreadLocalModel::GeneralDynamic)
    }

    /// The surroundings of a final module, if the row states them.
    pub fn host(&self) -> Option<&Host> {
        self.0.host.as_ref()
    }
}
