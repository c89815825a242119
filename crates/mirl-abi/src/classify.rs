//! Whether a value travels as itself, by its address, or not at all.

use mirl_ir::internal::FieldKind;
use mirl_ir::{Aggregate, Convention, Layouts, Type, TypeKind, Types};

use crate::Abi;

/// How one argument or result travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// Not at all, as the value holds nothing.
    Ignored,
    /// As the [parts](Abi::parts) of this scalar or vector, which is the whole of the value.
    Direct(Type),
    /// By address. An argument is a copy that the callee may change; a result's address is the first parameter.
    ByReference,
    /// As the parts of each of its [cells](Abi::cells) in turn, with zeros in their spare bits. Never in C.
    Expanded,
}

impl Abi {
    /// How an argument of type `ty` travels in `convention`.
    #[inline]
    pub fn passing(&self, convention: Convention, ty: Type) -> Passing {
        let in_c = self.argument(ty);
        match convention {
            Convention::Fast if in_c == Passing::ByReference && self.cells(ty).is_some() => {
                Passing::Expanded
            }
            Convention::Fast | Convention::C => in_c,
        }
    }

    /// How an argument of type `ty` travels in C, as a variadic one always does.
    #[inline]
    pub fn argument(&self, ty: Type) -> Passing {
        passing(&self.aggregates, ty)
    }

    /// How a function's only result travels in C.
    #[inline]
    pub fn result(&self, ty: Type) -> Passing {
        match self.argument(ty) {
            Passing::Direct(scalar) if self.parts(scalar).count > 1 => Passing::ByReference,
            passing @ (Passing::Ignored
            | Passing::Direct(_)
            | Passing::ByReference
            | Passing::Expanded) => passing,
        }
    }
}

#[inline]
fn passing(aggregates: &[Passing], ty: Type) -> Passing {
    match ty.kind() {
        TypeKind::Void => Passing::Ignored,
        TypeKind::Int(_)
        | TypeKind::Float(_)
        | TypeKind::Ptr
        | TypeKind::Vector { .. }
        | TypeKind::Root
        | TypeKind::Reference { .. } => Passing::Direct(ty),
        TypeKind::Aggregate => aggregates[ty.aggregate_index().expect("an aggregate has an index")],
    }
}

/// Classifies every aggregate. Members come first in the table, so their answers are at hand.
pub(crate) fn aggregates(types: &Types, layouts: &Layouts) -> Vec<Passing> {
    let mut known = Vec::new();
    for (ty, aggregate) in types.iter() {
        let contents = match aggregate {
            Aggregate::Array(_, 0) => Passing::Ignored,
            Aggregate::Array(element, _) => passing(&known, *element),
            Aggregate::Struct(record) | Aggregate::Union(record) => {
                record.fields.iter().fold(Passing::Ignored, |so_far, field| match field.kind() {
                    FieldKind::Padding(_) => so_far,
                    FieldKind::Flexible => Passing::ByReference,
                    FieldKind::Plain | FieldKind::Bits(_) => {
                        together(so_far, passing(&known, field.declared_type()))
                    }
                })
            }
            _ => unreachable!("{ty} is of a kind of aggregate that the ABI does not know"),
        };
        // Further elements, padding or a larger alignment all show in the size.
        known.push(match contents {
            Passing::Direct(scalar) if layouts.of(scalar).size != layouts.of(ty).size => {
                Passing::ByReference
            }
            Passing::Ignored | Passing::Direct(_) | Passing::ByReference | Passing::Expanded => {
                contents
            }
        });
    }
    known
}

fn together(first: Passing, second: Passing) -> Passing {
    match (first, second) {
        (Passing::Ignored, only) | (only, Passing::Ignored) => only,
        (Passing::Direct(_) | Passing::ByReference | Passing::Expanded, _) => Passing::ByReference,
    }
}
