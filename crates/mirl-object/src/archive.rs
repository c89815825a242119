//! Archives of objects, as `ar` makes them.
//!
//! Cost: with an index, no member is looked at until it is asked for. Without one, each is read once more.

use std::borrow::Cow;

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveOffset};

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
#[derive(Clone, Debug)]
pub struct Member<'a> {
    /// Its file name.
    pub name: Cow<'a, str>,
    /// Its contents.
    pub bytes: &'a [u8],
    /// Where its contents start, which tells it from a member of the same name.
    pub offset: u64,
}

/// How to find the member that defines a symbol.
#[derive(Clone, Copy, Debug)]
pub struct MemberRef<'a>(Found<'a>);

#[derive(Clone, Copy, Debug)]
enum Found<'a> {
    InIndex(ArchiveOffset),
    ByReading { name: &'a [u8], bytes: &'a [u8], offset: u64 },
}

impl<'a> Archive<'a> {
    /// Reads the head of an archive. Gives none if `bytes` are something else.
    pub fn read(bytes: &'a [u8]) -> Result<Option<Self>, ObjectError> {
        if bytes.starts_with(&THIN_MAGIC) {
            return Err(ObjectError::Unsupported { what: "a thin archive" });
        }
        let file = bytes.starts_with(&MAGIC).then(|| ArchiveFile::parse(bytes));
        Ok(file.transpose().map_err(fault)?.map(|file| Self { file, bytes }))
    }

    /// The members that hold code. Others, such as a compiler's notes, are passed over.
    pub fn objects(&self) -> Result<Vec<MemberRef<'a>>, ObjectError> {
        let mut objects = Vec::new();
        for member in self.file.members() {
            let member = member.map_err(fault)?;
            let bytes = member.data(self.bytes).map_err(fault)?;
            if bytes.starts_with(binary::MAGIC) || bytes.starts_with(binary::BITCODE_MAGIC) {
                objects.push(self.found(&member)?);
            }
        }
        Ok(objects)
    }

    /// Each symbol that a member offers to other objects, in the order of the members.
    pub fn definitions(&self) -> Result<Vec<(Cow<'a, str>, MemberRef<'a>)>, ObjectError> {
        let mut definitions = Vec::new();
        for symbol in self.file.symbols().map_err(fault)?.into_iter().flatten() {
            let symbol = symbol.map_err(fault)?;
            definitions.push((
                String::from_utf8_lossy(symbol.name()),
                MemberRef(Found::InIndex(symbol.offset())),
            ));
        }
        // An `ar` that does not know wasm writes no index, or an empty one.
        if definitions.is_empty() {
            for found in self.objects()? {
                let Member { name, bytes, .. } = self.member(found)?;
                let in_member =
                    |cause| ObjectError::Member { name: name.into(), cause: Box::new(cause) };
                let symbols = Object::read(bytes).map_err(in_member)?.symbols.into_iter();
                definitions.extend(
                    symbols.filter(|symbol| symbol.is_offered()).map(|symbol| (symbol.name, found)),
                );
            }
        }
        Ok(definitions)
    }

    /// The name and bytes of a member.
    pub fn member(&self, member: MemberRef<'a>) -> Result<Member<'a>, ObjectError> {
        match member.0 {
            Found::InIndex(offset) => {
                self.member(self.found(&self.file.member(offset).map_err(fault)?)?)
            }
            Found::ByReading { name, bytes, offset } => {
                Ok(Member { name: String::from_utf8_lossy(name), bytes, offset })
            }
        }
    }

    fn found(&self, member: &ArchiveMember<'a>) -> Result<MemberRef<'a>, ObjectError> {
        let (bytes, (offset, _)) = (member.data(self.bytes).map_err(fault)?, member.file_range());
        Ok(MemberRef(Found::ByReading { name: member.name(), bytes, offset }))
    }
}

fn fault(error: object::Error) -> ObjectError {
    ObjectError::Archive { fault: error.to_string() }
}
