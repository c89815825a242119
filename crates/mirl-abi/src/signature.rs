//! The machine type of a signature.

use mirl_ir::{Features, Param, Signature, Type};

use crate::{Abi, Passing};

/// Engines refuse functions with more results.
const MAX_RESULTS: u32 = 1000;

impl Abi {
    /// The machine type of a function: the address of its results if they need one, the parts of each
    /// parameter, and the address of its variadic area if it has one.
    pub fn lower(&self, signature: &Signature) -> Signature {
        let mut lowered = Signature::default();
        if self.returns_in_memory(signature) {
            lowered.params.push(self.pointer.into());
        } else {
            lowered.results.extend(
                signature
                    .results
                    .iter()
                    .flat_map(|result| self.machine_values(result.ty))
                    .map(Param::from),
            );
        }
        lowered.params.extend(
            signature
                .params
                .iter()
                .flat_map(|param| self.machine_values(param.ty))
                .map(Param::from),
        );
        lowered.params.extend(signature.variadic.then_some(Param::from(self.pointer)));
        lowered
    }

    /// Whether the results go to an address that the caller gives, laid out as the fields of a struct.
    ///
    /// C has no functions with several results. They are machine values where the target has `multivalue`
    /// and none of them travels by reference.
    #[inline]
    pub fn returns_in_memory(&self, signature: &Signature) -> bool {
        match signature.results.as_slice() {
            [] => false,
            [only] => self.result(only.ty) == Passing::ByReference,
            several => {
                let count =
                    several.iter().try_fold(0u32, |count, result| match self.argument(result.ty) {
                        Passing::Ignored => Some(count),
                        Passing::Direct(scalar) => count.checked_add(self.parts(scalar).count),
                        Passing::ByReference => None,
                    });
                !self.features.contains(Features::MULTIVALUE)
                    || count.is_none_or(|count| count > MAX_RESULTS)
            }
        }
    }

    /// The type of each machine value in which an argument of type `ty` travels.
    #[inline]
    pub fn machine_values(&self, ty: Type) -> impl ExactSizeIterator<Item = Type> + use<> {
        let (ty, count) = match self.argument(ty) {
            Passing::Ignored => (ty, 0),
            Passing::Direct(scalar) => (self.parts(scalar).ty, self.parts(scalar).count),
            Passing::ByReference => (self.pointer, 1),
        };
        std::iter::repeat_n(ty, count as usize)
    }
}
