//! How a global or a function links.

use mirl_ir::{Declaration, Item, Linkage, Visibility};

use crate::error::{Error, Result};

/// What text says in the words before the type of a global or a function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Qualifiers {
    pub(crate) linkage: Option<Linkage>,
    pub(crate) hidden: bool,
    /// The file holds a copy of a definition that belongs to another object.
    pub(crate) copy_of_import: bool,
    pub(crate) appending: bool,
    /// The linkage is `common`, which is a kind of weak.
    pub(crate) common: bool,
    pub(crate) unnamed_address: bool,
    pub(crate) thread_local: bool,
    pub(crate) externally_initialized: bool,
    pub(crate) address_space: u64,
}

impl Qualifiers {
    /// Only LLVM's own lists may be `appending`.
    pub(super) fn admit(&self, at: usize) -> Result<()> {
        if self.appending { Err(Error::unsupported(at, "the linkage `appending`")) } else { Ok(()) }
    }

    /// Whether a global with these words goes without an initializer.
    pub(crate) fn is_external(&self) -> bool {
        self.linkage.is_some_and(|linkage| !linkage.is_definition())
    }

    pub(super) fn declaration(&self, item: impl Into<Item>, has_contents: bool) -> Declaration {
        let linkage = match (has_contents && !self.copy_of_import, self.linkage) {
            (true, Some(linkage)) if linkage.is_definition() => linkage,
            (true, _) => Linkage::Export,
            (false, Some(Linkage::WeakImport)) => Linkage::WeakImport,
            (false, _) => Linkage::Import,
        };
        let mut declaration = Declaration::new(item, linkage);
        declaration.unnamed_address = self.unnamed_address;
        if self.hidden {
            declaration.visibility = Visibility::Hidden;
        }
        declaration
    }
}
