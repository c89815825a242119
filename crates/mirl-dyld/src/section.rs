//! What a user sees of a section: how much room it needs, and where it will run.

use crate::Error;

/// Names a section of a [`Linker`](crate::Linker), and of the images that it makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId(pub(crate) usize);

/// What a program may do with a section. None is both writable and executable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Access {
    /// Read and execute.
    Execute,
    /// Only read.
    Read,
    /// Read and write.
    Write,
}

/// A part of an object that takes room in the running program.
///
/// Beside those of the file, an object has a section `.got` if it needs a global offset table, and a
/// section `COMMON` for each common symbol.
#[derive(Clone, Copy, Debug)]
pub struct Section<'data> {
    pub(crate) id: SectionId,
    pub(crate) object: &'data str,
    pub(crate) name: &'data str,
    pub(crate) access: Access,
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    pub(crate) address: Option<u64>,
    /// Whether it is all zeros, which no file holds.
    pub(crate) is_blank: bool,
}

impl<'data> Section<'data> {
    /// What stands for the section in calls to the linker and its images.
    pub fn id(&self) -> SectionId {
        self.id
    }

    /// The name of the section's object.
    pub fn object(&self) -> &'data str {
        self.object
    }

    /// The section's name in its object, such as `.text`.
    pub fn name(&self) -> &'data str {
        self.name
    }

    /// What the program may do with the section.
    pub fn access(&self) -> Access {
        self.access
    }

    /// The room that the section needs, with all the stubs that its branches could need.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// A power of two, of which the section's address must be a multiple.
    pub fn align(&self) -> u64 {
        self.alignment
    }

    /// Where the section will run, once that has been said.
    pub fn address(&self) -> Option<u64> {
        self.address
    }

    pub(crate) fn misplaced(&self, reason: impl Into<String>) -> Error {
        let (object, section) = (self.object.to_owned(), self.name.to_owned());
        Error::Placement { object, section, reason: reason.into() }
    }
}
