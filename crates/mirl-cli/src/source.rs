//! The bytes of an input, and the name that messages give it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::{Mmap, MmapOptions};

use crate::failure::Failure;
use crate::file_id::FileId;
use crate::foreign;

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) bytes: Bytes,
    pub(crate) id: Option<FileId>,
}

/// A smaller file is read: that is as quick.
const MIN_MAPPED_BYTES: u64 = 128 << 10;

#[derive(Debug)]
pub(crate) enum Bytes {
    Read(Vec<u8>),
    Mapped(Mmap),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

impl Bytes {
    fn read(mut input: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        input.read_to_end(&mut bytes).map(|_| Self::Read(bytes))
    }

    /// Mapping spares the kernel a copy and a zeroed page for each page of input. `docs/performance.md` has the gain.
    #[expect(unsafe_code)]
    fn of_file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.len() >= MIN_MAPPED_BYTES {
            // SAFETY: the map is only read, and mirl replaces files by renaming, so it never writes to this one.
            // As with other compilers and linkers, no other program may change an input while it is compiled.
            if let Ok(map) = unsafe { MmapOptions::new().populate().map(&file) } {
                return Ok(Self::Mapped(map));
            }
        }
        Self::read(file)
    }
}

/// Whether a path stands for standard input or output.
pub(crate) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Source {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let (name, bytes, id) = if is_standard(path) {
            ("<stdin>".to_owned(), Bytes::read(io::stdin()), FileId::of_descriptor(0))
        } else {
            (path.display().to_string(), Bytes::of_file(path), FileId::of_path(path))
        };
        id.iter().for_each(FileId::mark_as_input);
        match bytes {
            Ok(bytes) => Ok(Self { name, bytes, id }),
            Err(error) => Err(Failure::new(format_args!("cannot read {name}: {error}"))),
        }
    }

    /// The bytes, for a reader of text that checks their encoding as far as it needs to.
    pub(crate) fn text_bytes(&self) -> Result<&[u8], Failure> {
        foreign::not_text(&self.bytes)
            .map_or(Ok(&self.bytes), |it| Err(Failure::at(self, None, it)))
    }

    pub(crate) fn text(&self) -> Result<&str, Failure> {
        str::from_utf8(self.text_bytes()?).map_err(|error| {
            Failure::at(
                self,
                Some(error.valid_up_to()),
                "this is not UTF-8; save the file as UTF-8",
            )
        })
    }
}
