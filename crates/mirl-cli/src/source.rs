//! The bytes of an input, and the name that messages give it.

use std::io::{self, Read};
use std::path::Path;

use crate::failure::Failure;

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

/// Whether a path stands for standard input or output.
pub(crate) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Source {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let (name, bytes) = if is_standard(path) {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), std::fs::read(path))
        };
        match bytes {
            Ok(bytes) => Ok(Self { name, bytes }),
            Err(error) => Err(Failure::new(format_args!("cannot read {name}: {error}"))),
        }
    }

    pub(crate) fn text(&self) -> Result<&str, Failure> {
        str::from_utf8(&self.bytes).map_err(|error| {
            Failure::at(
                self,
                Some(error.valid_up_to()),
                "this is not UTF-8; save the file as UTF-8",
            )
        })
    }

    pub(crate) fn is_wasm(&self) -> bool {
        self.bytes.starts_with(b"\0asm")
    }
}
