//! Reads a stub library: a list of the symbols that the host has, each with those that it needs of the module.
//!
//! ```text
//! #STUB
//! emscripten_log: malloc, free
//! emscripten_get_now
//! ```

use crate::error::LinkError;

/// The name of a symbol, and the names that it needs, with commas between them.
pub(super) type Stub<'a> = (&'a str, &'a str);

/// The entries of the stub library `name`. Returns `None` if `bytes` are something else.
pub(super) fn read<'a>(
    name: &str,
    bytes: &'a [u8],
) -> Result<Option<impl Iterator<Item = Stub<'a>> + use<'a>>, LinkError> {
    if !bytes.starts_with(b"#STUB") {
        return Ok(None);
    }
    let text = str::from_utf8(bytes).map_err(|cause| LinkError::Malformed {
        object: name.to_owned(),
        cause: cause.to_string(),
    })?;
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    Ok(Some(
        lines.map(|line| {
            line.split_once(':').map_or((line, ""), |(name, needs)| (name.trim(), needs))
        }),
    ))
}

/// The names in the second part of a [`Stub`].
pub(super) fn needs(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|name| !name.is_empty())
}
