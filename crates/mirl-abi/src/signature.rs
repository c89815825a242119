//! The machine type of a signature.

use mirl_ir::{Convention, Features, Param, Signature, Type};

use crate::{Abi, Passing};

/// Engines refuse functions with more results.
const MAX_RESULTS: usize = 1000;

impl Abi {
    /// The machine type of a function: the address of its results if they need one, the parts of each
    /// parameter, and the address of its variadic area if it has one.
    pub fn lower(&self, signature: &Signature) -> Signature {
        let mut lowered = Signature::default();
        lowered.heap_type = signature.heap_type;
        let extend = |machine: &mut Vec<Param>, declared: &[Param]| {
            for value in declared {
                let values = self.machine_values(signature.convention, value.ty);
                values.for_each(|ty| machine.push(ty.into()));
            }
        };
        if self.returns_in_memory(signature) {
            lowered.params.push(self.pointer.into());
        } else {
            extend(&mut lowered.results, &signature.results);
        }
        extend(&mut lowered.params, &signature.params);
        lowered.params.extend(signature.variadic.then_some(Param::from(self.pointer)));
        lowered
    }

    /// Whether the results go to an address that the caller gives, laid out as the fields of a struct.
    ///
    /// C has no functions with several results. They are machine values, as the cells of an expanded result are,
    /// where the target has `multivalue` and none of them travels by reference.
    #[inline]
    pub fn returns_in_memory(&self, signature: &Signature) -> bool {
        match signature.results.as_slice() {
            [] => false,
            [only] if self.passing(signature.convention, only.ty) != Passing::Expanded => {
                self.result(only.ty) == Passing::ByReference
            }
            results => !self.can_return(signature.convention, results),
        }
    }

    fn can_return(&self, convention: Convention, results: &[Param]) -> bool {
        let mut count = 0;
        for result in results {
            if self.passing(convention, result.ty) == Passing::ByReference {
                return false;
            }
            count += self.machine_values(convention, result.ty).count();
        }
        let is_one_value = results.len() == 1 && count <= 1;
        is_one_value || self.features.contains(Features::MULTIVALUE) && count <= MAX_RESULTS
    }

    /// The type of each machine value in which an argument of type `ty` travels.
    #[inline]
    #[doc(hidden)]
    pub fn machine_values(&self, convention: Convention, ty: Type) -> impl Iterator<Item = Type> {
        let (whole, cells) = match self.passing(convention, ty) {
            Passing::Ignored => (Type::VOID, None),
            Passing::Direct(scalar) => (scalar, None),
            Passing::ByReference => (Type::PTR, None),
            Passing::Expanded => (Type::VOID, self.cells(ty)),
        };
        let parts = |ty| {
            let parts = self.parts(ty);
            std::iter::repeat_n(parts.ty, parts.count as usize)
        };
        parts(whole).chain(cells.unwrap_or_default().iter().flat_map(move |cell| parts(cell.ty)))
    }
}
