//! The layout of types, as a front end asks for it while it builds.
//!
//! Invariant: an answer ends up in the code as a plain number. So the first question fixes the data layout, and
//! the module is then refused for a target that has another.

use crate::aggregate::FieldKind;
use crate::layout::DataLayout;
use crate::{Layout, Layouts, Module, Target, Type, VerifyCause, VerifyError, VerifyErrors};

/// Layout. Each answer takes constant time, and is for the [stated target](Module::set_target), or else for `wasm32`.
impl Module {
    /// The layout of every type so far. From now on the module compiles only for targets that lay types out alike.
    pub fn layouts(&self) -> &Layouts {
        self.layout_is_fixed.get_or_init(|| ());
        &self.types.layouts
    }

    /// The size and the alignment of `ty`.
    ///
    /// # Panics
    /// If `ty` is an aggregate of another module.
    pub fn layout(&self, ty: Type) -> Layout {
        self.layouts().of(ty)
    }

    /// The offset in bytes of the member at `index` of an aggregate. A bit-field has none.
    pub fn member_offset(&self, ty: Type, index: u64) -> Option<u64> {
        let has_address = match self.types.get(ty)?.field(index)?.kind() {
            FieldKind::Plain | FieldKind::Flexible => true,
            FieldKind::Bits(_) | FieldKind::Padding(_) => false,
        };
        let bits = self.layouts().member_bit_offset(ty, index)?;
        (has_address && bits != u64::MAX).then_some(bits / 8)
    }

    /// The integer that is as wide as a pointer.
    pub fn pointer_int(&self) -> Type {
        Type::int(self.layouts().bits(Type::PTR)).expect("a pointer is as wide as some integer")
    }

    /// Lays types out as `target` does, which need not be built in.
    ///
    /// # Errors
    /// If the module has already answered by another layout.
    pub fn set_layout(&mut self, target: &Target) -> Result<(), VerifyErrors> {
        self.verify_layout(target)?;
        self.fix_layout(DataLayout::of(target));
        Ok(())
    }

    /// Checks that the sizes and offsets which the module has given out hold on `target`.
    pub fn verify_layout(&self, target: &Target) -> Result<(), VerifyErrors> {
        match (self.fixed_layout(), DataLayout::of(target)) {
            (Some(own), other) if own != other => {
                let cause = VerifyCause::Layout {
                    own: own.to_string(),
                    target: target.name().to_owned(),
                    other: other.to_string(),
                };
                Err(vec![VerifyError::of_module(cause)].into())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn fixed_layout(&self) -> Option<DataLayout> {
        self.layout_is_fixed.get().map(|()| self.types.layouts.data())
    }

    pub(crate) fn fix_layout(&mut self, data: DataLayout) {
        self.types.set_data_layout(data);
        self.layout_is_fixed = ().into();
    }
}
