//! Splits text into words as clang does, in response files and in its list of jobs.
//!
//! Unlike in a shell, a backslash escapes any character, within either kind of quotes too, and there are no comments.

use std::ffi::OsString;

/// Takes the words up to the first line end that is not quoted, and that line end, off the front of `text`.
pub(super) fn take_line(text: &mut &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    while let Some(&byte) = text.split_off_first() {
        match (byte, quote) {
            (b'\\', _) => word.get_or_insert_default().extend(text.split_off_first()),
            (b'"' | b'\'', None) => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            _ if quote == Some(byte) => quote = None,
            (b'\n', None) => break,
            (b' ' | b'\t' | b'\r', None) => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(os_string).collect()
}

pub(super) fn split(mut text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    while !text.is_empty() {
        words.extend(take_line(&mut text));
    }
    words
}

/// The words as a line of clang's list.
pub(super) fn join<'a>(words: impl IntoIterator<Item = &'a OsString>) -> String {
    let mut line = String::new();
    for word in words {
        line += " \"";
        for character in word.to_string_lossy().chars() {
            if matches!(character, '"' | '\\' | '$') {
                line.push('\\');
            }
            line.push(character);
        }
        line.push('"');
    }
    line
}

#[cfg(unix)]
fn os_string(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

/// Here clang writes UTF-8.
#[cfg(not(unix))]
fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
