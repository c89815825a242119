//! The URL by which a module finds the file that has its DWARF.

use std::path::{self, Component, Path, PathBuf};

/// The relative URL of `file`, as seen from `module`.
pub(super) fn url(module: &Path, file: &Path) -> String {
    let [module, file] = [module, file].map(resolved);
    let folder = module.parent().unwrap_or(&module);
    let common = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(common).map(|_| "..".to_owned());
    Vec::from_iter(up.chain(file.components().skip(common).map(segment))).join("/")
}

/// An absolute path without `..` or a symbolic link among its folders, as far as those exist.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let exact = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    exact().unwrap_or(path)
}

/// A name as a part of a URL's path, by RFC 3986.
fn segment(name: Component<'_>) -> String {
    let encode = |&byte: &u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    name.as_os_str().as_encoded_bytes().iter().map(encode).collect()
}
