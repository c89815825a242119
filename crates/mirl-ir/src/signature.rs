//! What a function takes and gives, in the front end's types.

use crate::{HeapType, Type};

/// The parameters and results of a function, before any ABI is applied.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Signature {
    /// The fixed parameters.
    pub params: Vec<Param>,
    /// The results, of which there may be any number.
    pub results: Vec<Param>,
    /// Whether more arguments may follow the fixed ones.
    pub variadic: bool,
    /// How the arguments and results travel.
    pub convention: Convention,
    /// The function type that this is, unless it is the [plain](crate::Types::function_type) one.
    /// [`Types::signature_of`](crate::Types::signature_of) fills it in.
    pub heap_type: Option<HeapType>,
}

impl Signature {
    /// A signature in the C convention, with no variadic part.
    pub fn new<P: Into<Param>>(
        params: impl IntoIterator<Item = P>,
        results: impl IntoIterator<Item = P>,
    ) -> Self {
        let params = params.into_iter().map(Into::into).collect();
        Self { params, results: results.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// The same signature, with a variadic part.
    #[must_use]
    pub fn variadic(self) -> Self {
        Self { variadic: true, ..self }
    }

    /// The same signature, in the [fast convention](Convention::Fast).
    #[must_use]
    pub fn fast(self) -> Self {
        Self { convention: Convention::Fast, ..self }
    }

    /// The type of each parameter, and then of each result.
    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.params.iter().chain(&self.results).map(|value| value.ty)
    }

    /// Replaces each of those types, and the heap type as a reference.
    pub(crate) fn map_types(&mut self, change: impl Fn(Type) -> Type) {
        self.params
            .iter_mut()
            .chain(&mut self.results)
            .for_each(|value| value.ty = change(value.ty));
        self.heap_type = self.heap_type.and_then(|heap| change(heap.reference()).heap_type());
    }
}

/// A calling convention. A call and its callee must agree on it. The two differ only in how aggregates travel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Convention {
    /// The target's C ABI, in which most aggregates travel through memory.
    #[default]
    C,
    /// For a language's own functions: a small aggregate travels as several parameters or results, and so
    /// can go through a tail call.
    Fast,
}

/// A parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Param {
    /// The type of the parameter or the result.
    pub ty: Type,
    /// What the upper bits hold when a narrow integer travels in a wider one.
    pub extension: Extension,
}

impl Param {
    /// A parameter that states its extension.
    pub fn new(ty: Type, extension: Extension) -> Self {
        Self { ty, extension }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Self {
        Self::new(ty, Extension::None)
    }
}

/// What fills the upper bits of a widened integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Extension {
    /// Anything: the receiver does not look.
    #[default]
    None,
    /// Zeros, as for C's unsigned types and `_Bool`.
    Zero,
    /// Copies of the sign bit, as for C's signed types.
    Sign,
}
