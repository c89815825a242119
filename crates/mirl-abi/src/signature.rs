//! A whole signature: its machine type, the area for its results, and the buffer for its variadic part.

use mirl_ir::{Features, Layout, Param, Signature, Type};

use crate::{Abi, Passing};

/// Engines refuse functions with more results.
const MAX_RESULTS: u32 = 1000;
/// Every variadic argument takes at least this many bytes, and is aligned to them.
const VARIADIC_SLOT: u32 = 4;

impl Abi {
    /// The machine type of a function: the address of its results if they need one, the pieces of each
    /// parameter, and the address of its variadic buffer if it has one.
    pub fn lower(&self, signature: &Signature) -> Signature {
        let mut lowered = Signature::default();
        if self.returns_in_memory(signature) {
            lowered.params.push(self.pointer.into());
        } else {
            lowered
                .results
                .extend(signature.results.iter().flat_map(|result| self.machine_values(result.ty)));
        }
        lowered
            .params
            .extend(signature.params.iter().flat_map(|param| self.machine_values(param.ty)));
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
                        Passing::Direct(scalar) => count.checked_add(self.pieces(scalar).count),
                        Passing::ByReference => None,
                    });
                !self.features.contains(Features::MULTIVALUE)
                    || count.is_none_or(|count| count > MAX_RESULTS)
            }
        }
    }

    /// The room that a variadic argument takes in the buffer, which lies in the caller's frame. Each argument
    /// starts at the next multiple of its alignment. One that travels by reference takes that of a pointer.
    pub fn variadic_slot(&self, ty: Type) -> Option<Layout> {
        let mut layout = match self.argument(ty) {
            Passing::Ignored => return None,
            Passing::Direct(scalar) => self.layouts.of(scalar),
            Passing::ByReference => self.layouts.of(self.pointer),
        };
        layout.align = layout.align.max(VARIADIC_SLOT);
        layout.size = layout.size.max(VARIADIC_SLOT.into());
        Some(layout)
    }

    fn machine_values(&self, ty: Type) -> impl Iterator<Item = Param> {
        let (ty, count) = match self.argument(ty) {
            Passing::Ignored => (ty, 0),
            Passing::Direct(scalar) => (self.pieces(scalar).ty, self.pieces(scalar).count),
            Passing::ByReference => (self.pointer, 1),
        };
        std::iter::repeat_n(ty.into(), count as usize)
    }
}
