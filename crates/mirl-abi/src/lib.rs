#![doc = include_str!("../README.md")]
#![deny(clippy::wildcard_enum_match_arm)]

mod areas;
mod call;
mod classify;
mod machine_type;
mod parts;
mod signature;

use mirl_ir::internal::Cells;
use mirl_ir::{AbiKind, Cell, Features, Layouts, Target, Type, Types};

pub use areas::Area;
pub use call::{AbiError, CallLayout, Location};
pub use classify::Passing;
pub use machine_type::MachineType;
pub use parts::Parts;

/// The calling convention for the types of one module on one target.
///
/// [`Abi::call`] checks the types that it is given. The other methods are the legaliser's inner loop, and take
/// those of a verified module: they panic on an aggregate from elsewhere.
#[derive(Clone, Debug)]
pub struct Abi {
    layouts: Layouts,
    cells: Cells,
    /// How each aggregate travels in C.
    aggregates: Vec<Passing>,
    pointer: Type,
    features: Features,
}

impl Abi {
    /// Classifies all of `types`.
    pub fn new(types: &Types, target: &Target) -> Self {
        let layouts = Layouts::new(types, target);
        let aggregates = match target.abi() {
            AbiKind::BasicC => classify::aggregates(types, &layouts),
        };
        let cells = Cells::new(types, &layouts);
        Self {
            layouts,
            cells,
            aggregates,
            pointer: target.pointer_int(),
            features: target.features(),
        }
    }

    /// The sizes and alignments that the classification rests on.
    #[inline]
    pub fn layouts(&self) -> &Layouts {
        &self.layouts
    }

    /// The cells of `ty`, if it is an aggregate that is small enough to live outside memory.
    #[inline]
    pub fn cells(&self, ty: Type) -> Option<&[Cell]> {
        self.cells.of(ty)
    }

    /// Whether a value of the module can have the type `ty`.
    fn knows(&self, ty: Type) -> bool {
        ty != Type::VOID && ty.aggregate_index().is_none_or(|index| index < self.aggregates.len())
    }
}
