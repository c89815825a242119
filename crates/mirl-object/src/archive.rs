//! Archives of objects, as `ar` makes them.
//!
//! Cost: of a member that the index lists, only the header is looked at until the member is asked for.
//! Any other is read once more.

use std::borrow::Cow;
use std::collections::HashMap;

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::ArchiveFile;

use crate::binary;
use crate::error::ObjectError;
use crate::model::Object;

/// An archive whose members are still unread.
#[derive(Clone, Copy, Debug)]
pub struct Archive<'a> {
    file: ArchiveFile<'a>,
    bytes: &'a [u8],
}

/// One file in an archive.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    name: &'a [u8],
    bytes: &'a [u8],
    offset: u64,
}

impl<'a> Member<'a> {
    /// A file that is in no archive, but is to be taken as a member would be. It has no name.
    pub fn standalone(bytes: &'a [u8]) -> Self {
        Self { name: b"", bytes, offset: 0 }
    }

    /// Whether the member is WebAssembly or LLVM bitcode.
    pub fn holds_code(&self) -> bool {
        self.bytes.starts_with(binary::MAGIC) || self.bytes.starts_with(binary::BITCODE_MAGIC)
    }

    /// The member's file name.
    pub fn name(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.name)
    }

    /// The member's contents, for [`Object::from_bytes`].
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Where the contents start in the archive. It tells apart members of one name.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The names of the external definitions of a member that is an object.
    pub fn definitions(&self) -> Result<impl Iterator<Item = Cow<'a, str>> + use<'a>, ObjectError> {
        let in_member =
            |cause| ObjectError::Member { name: self.name().into(), cause: Box::new(cause) };
        let symbols = Object::from_bytes(self.bytes).map_err(in_member)?.symbols.into_iter();
        Ok(symbols.filter(|symbol| symbol.is_external_definition()).map(|symbol| symbol.name))
    }
}

impl<'a> Archive<'a> {
    /// Reads the head of an archive. Returns `None` if `bytes` are something else.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Option<Self>, ObjectError> {
        if bytes.starts_with(&THIN_MAGIC) {
            return Err(ObjectError::Unsupported { what: "a thin archive" });
        }
        let file = bytes.starts_with(&MAGIC).then(|| ArchiveFile::parse(bytes));
        Ok(file.transpose().map_err(fault)?.map(|file| Self { file, bytes }))
    }

    /// The paths of the members of a thin archive, which count from its folder. Returns `None` if `bytes` are
    /// something else.
    pub fn thin_members(bytes: &'a [u8]) -> Result<Option<Vec<&'a str>>, ObjectError> {
        if !bytes.starts_with(&THIN_MAGIC) {
            return Ok(None);
        }
        let paths = ArchiveFile::parse(bytes).map_err(fault)?.members().map(|member| {
            str::from_utf8(member.map_err(fault)?.name())
                .map_err(|_| ObjectError::Unsupported { what: "a member whose path is not UTF-8" })
        });
        paths.collect::<Result<_, _>>().map(Some)
    }

    /// The members that hold code. Others, such as a compiler's notes or native objects, are passed over.
    pub fn objects(&self) -> Result<Vec<Member<'a>>, ObjectError> {
        let mut objects = Vec::new();
        for member in self.file.members() {
            let member = member.map_err(fault)?;
            let bytes = member.data(self.bytes).map_err(fault)?;
            let member = Member { name: member.name(), bytes, offset: member.file_range().0 };
            objects.extend(member.holds_code().then_some(member));
        }
        Ok(objects)
    }

    /// The name of each external definition with its member, in the order of the members.
    pub fn definitions(&self) -> Result<Vec<(Cow<'a, str>, Member<'a>)>, ObjectError> {
        let mut definitions = Vec::new();
        for (member, listed) in self.indexed_objects()? {
            match listed {
                Some(names) => definitions.extend(names.into_iter().map(|name| (name, member))),
                None => definitions.extend(member.definitions()?.map(|name| (name, member))),
            }
        }
        Ok(definitions)
    }

    /// The [objects](Self::objects), each with the names that the index lists for it, if it lists any. An `ar` that
    /// does not know wasm lists only the native members, or writes no index.
    #[expect(clippy::type_complexity)]
    #[doc(hidden)]
    pub fn indexed_objects(
        &self,
    ) -> Result<Vec<(Member<'a>, Option<Vec<Cow<'a, str>>>)>, ObjectError> {
        let mut index = self.index()?;
        Ok(self
            .objects()?
            .into_iter()
            .map(|member| (member, index.remove(&member.offset)))
            .collect())
    }

    /// The names that the index lists, by the offset of their member's contents.
    fn index(&self) -> Result<HashMap<u64, Vec<Cow<'a, str>>>, ObjectError> {
        let symbols = self.file.symbols().map_err(fault)?.into_iter().flatten();
        let symbols = symbols.collect::<Result<Vec<_>, _>>().map_err(fault)?;
        let mut index = HashMap::<_, Vec<_>>::new();
        for run in symbols.chunk_by(|a, b| a.offset().0 == b.offset().0) {
            let (offset, _) = self.file.member(run[0].offset()).map_err(fault)?.file_range();
            let names = run.iter().map(|symbol| String::from_utf8_lossy(symbol.name()));
            index.entry(offset).or_default().extend(names);
        }
        Ok(index)
    }
}

fn fault(error: object::Error) -> ObjectError {
    ObjectError::Archive { fault: error.to_string() }
}
