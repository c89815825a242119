//! The bytes of an input, and the name that messages give it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memmap2::MmapOptions;

use crate::failure::Failure;
use crate::file_id::FileId;
use crate::foreign;

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    /// They stay until the process ends.
    pub(crate) bytes: &'static [u8],
    pub(crate) id: Option<FileId>,
    /// The text that the bytes encode, once it is asked for. None if they are malformed.
    decoded: OnceCell<Option<Cow<'static, str>>>,
}

/// A smaller file is read: that is as quick.
const MIN_MAPPED_BYTES: u64 = 128 << 10;

fn read_all(mut input: impl Read) -> io::Result<&'static [u8]> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    Ok(bytes.leak())
}

/// Mapping spares the kernel a copy and a zeroed page for each page of input. `docs/performance.md` has the gain.
#[expect(unsafe_code)]
fn read_file(path: &Path) -> io::Result<&'static [u8]> {
    let file = File::open(path)?;
    if file.metadata()?.len() >= MIN_MAPPED_BYTES {
        // SAFETY: the map is only read, and mirl replaces files by renaming, so it never writes to this one.
        // As with other compilers and linkers, no other program may change an input while it is compiled.
        if let Ok(map) = unsafe { MmapOptions::new().populate().map(&file) } {
            return Ok(Box::leak(Box::new(map)));
        }
    }
    read_all(file)
}

/// Whether a path stands for standard input or output.
pub(crate) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Source {
    pub(crate) fn new(name: String, bytes: &'static [u8]) -> Self {
        Self { name, bytes, id: None, decoded: OnceCell::new() }
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let (name, bytes, id) = if is_standard(path) {
            ("<stdin>".to_owned(), read_all(io::stdin()), FileId::of_descriptor(0))
        } else {
            (path.display().to_string(), read_file(path), FileId::of_path(path))
        };
        id.iter().for_each(FileId::mark_as_input);
        match bytes {
            Ok(bytes) => Ok(Self { id, ..Self::new(name, bytes) }),
            Err(error) => Err(Failure::new(format_args!("cannot read {name}: {error}"))),
        }
    }

    /// Whether this is LLVM bitcode, in which offsets count bits.
    pub(crate) fn is_bitcode(&self) -> bool {
        mirl_llvm::is_bitcode(self.bytes)
    }

    /// Whether this is WebAssembly in its binary form. The name tells only for a file that ends within the first bytes.
    pub(crate) fn is_wasm(&self) -> bool {
        mirl::wasm::is_wasm(self.bytes)
            || self.name.ends_with(".wasm") && b"\0asm".starts_with(self.bytes)
    }

    /// UTF-8, or UTF-16 after a byte-order mark. The mark is no part of the text.
    fn decoded(&self) -> Option<&str> {
        if self.is_bitcode() || self.is_wasm() {
            return None;
        }
        let decode = || {
            let (text, _, is_malformed) = encoding_rs::UTF_8.decode(self.bytes);
            (!is_malformed).then_some(text)
        };
        self.decoded.get_or_init(decode).as_deref()
    }

    /// What the offsets of messages count in: the text, or the bytes if they are malformed.
    pub(crate) fn text_or_bytes(&self) -> &[u8] {
        self.decoded().map_or(self.bytes, str::as_bytes)
    }

    /// The same, for a reader of text that checks the encoding only as far as it needs to.
    pub(crate) fn text_bytes(&self) -> Result<&[u8], Failure> {
        let text = self.text_or_bytes();
        foreign::not_text(text).map_or(Ok(text), |it| Err(Failure::at(self, None, it)))
    }

    pub(crate) fn text(&self) -> Result<&str, Failure> {
        self.text_bytes()?;
        self.decoded().ok_or_else(|| {
            let offset = encoding_rs::Encoding::utf8_valid_up_to(self.bytes);
            Failure::at(self, Some(offset), "this is not UTF-8; save the file as UTF-8")
        })
    }
}
