//! Which values may stand where another type is expected. Only references have subtypes.
//!
//! Cost: a walk up the supertypes, of which there are at most [`HeapType::MAX_DEPTH`].

#![deny(clippy::wildcard_enum_match_arm)]

use super::{Composite, HeapDefinition, HeapField, HeapType};
use crate::{Param, Signature, Type, Types};

/// Subtyping.
impl Types {
    /// Whether a value of type `sub` may stand wherever a `sup` is expected.
    #[inline]
    pub fn is_subtype(&self, sub: Type, sup: Type) -> bool {
        sub == sup || self.is_proper_subtype(sub, sup)
    }

    #[inline(never)]
    fn is_proper_subtype(&self, sub: Type, sup: Type) -> bool {
        let Some((lower, upper)) = sub.heap_type().zip(sup.heap_type()) else { return false };
        (sup.is_nullable() || !sub.is_nullable()) && self.is_heap_subtype(lower, upper)
    }

    /// Whether every object of `sub` is one of `sup`.
    pub fn is_heap_subtype(&self, sub: HeapType, sup: HeapType) -> bool {
        match sub.is_bottom() {
            true => self.top(sub) == self.top(sup),
            false => self.upward(sub).any(|above| above == sup),
        }
    }

    /// The most exact type that both have, if there is one.
    pub fn common_supertype(&self, a: Type, b: Type) -> Option<Type> {
        let Some((first, second)) = a.heap_type().zip(b.heap_type()) else {
            return (a == b).then_some(a);
        };
        let heap = match self.is_heap_subtype(first, second) {
            true => second,
            false => self.upward(first).find(|&above| self.is_heap_subtype(second, above))?,
        };
        Some(Type::reference(heap, a.is_nullable() || b.is_nullable()))
    }

    /// The top of the hierarchy of `heap`: `Any`, `Func`, `Extern` or `Exn`.
    pub fn top(&self, heap: HeapType) -> HeapType {
        use HeapType::*;
        match heap {
            Any | Eq | I31 | Struct | Array | None => Any,
            Func | NoFunc => Func,
            Extern | NoExtern => Extern,
            Exn | NoExn => Exn,
            Defined(_) => {
                self.definition(heap).and_then(HeapDefinition::signature).map_or(Any, |_| Func)
            }
        }
    }

    /// `heap`, and then each type above it. A bottom has no one such line.
    fn upward(&self, heap: HeapType) -> impl Iterator<Item = HeapType> {
        use HeapType::{
            Any, Array, Defined, Eq, Exn, Extern, Func, I31, NoExn, NoExtern, NoFunc, Struct,
        };
        std::iter::successors(Some(heap), |&heap| match heap {
            Any | Func | Extern | Exn | HeapType::None | NoFunc | NoExtern | NoExn => None,
            Eq => Some(Any),
            I31 | Struct | Array => Some(Eq),
            Defined(_) => self.definition(heap).map(|own| {
                own.supertype.unwrap_or(match own.composite {
                    Composite::Struct(_) => Struct,
                    Composite::Array(_) => Array,
                    Composite::Function(_) => Func,
                })
            }),
        })
    }

    /// Whether a function with the signature `sub` can be called as one with `sup`.
    #[doc(hidden)]
    pub fn is_subsignature(&self, sub: &Signature, sup: &Signature) -> bool {
        (sub.variadic, sub.convention) == (sup.variadic, sup.convention)
            && self.are_subtypes(&sup.params, &sub.params)
            && self.are_subtypes(&sub.results, &sup.results)
    }

    /// Whether values that travel as `sub` can be taken for those that travel as `sup`.
    #[doc(hidden)]
    pub fn are_subtypes(&self, sub: &[Param], sup: &[Param]) -> bool {
        let fits = |(sub, sup): (&Param, &Param)| {
            sub.extension == sup.extension && self.is_subtype(sub.ty, sup.ty)
        };
        sub.len() == sup.len() && sub.iter().zip(sup).all(fits)
    }

    /// Why `sub` cannot extend `sup`, if it cannot.
    pub(super) fn misfit(&self, sub: &Composite, sup: &Composite) -> Option<String> {
        const RULE: &str = "must be as mutable, and have the same type or, if immutable, a subtype";
        let fits = |sub: &HeapField, sup: &HeapField| {
            sub.mutable == sup.mutable
                && (sub.ty == sup.ty || !sub.mutable && self.is_subtype(sub.ty, sup.ty))
        };
        match (sub, sup) {
            (Composite::Struct(own), Composite::Struct(inherited))
                if own.len() < inherited.len() =>
            {
                Some("it must start with all the fields of that".to_owned())
            }
            (Composite::Struct(own), Composite::Struct(inherited)) => {
                let position = own.iter().zip(inherited).position(|(sub, sup)| !fits(sub, sup))?;
                Some(format!("field {position} {RULE}"))
            }
            (Composite::Array(own), Composite::Array(inherited)) => {
                (!fits(own, inherited)).then(|| format!("the element {RULE}"))
            }
            (Composite::Function(own), Composite::Function(inherited)) => {
                (!self.is_subsignature(own, inherited)).then(|| {
                    "it must take all that the other takes, and give only what the other gives"
                        .to_owned()
                })
            }
            (Composite::Struct(_) | Composite::Array(_) | Composite::Function(_), _) => {
                Some("they are not both structs, arrays or function types".to_owned())
            }
        }
    }
}
