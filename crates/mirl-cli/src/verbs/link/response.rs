//! Replaces each `@FILE` on a command line by the words in that file, which are quoted as for a POSIX shell.

use std::path::Path;

use crate::failure::Failure;
use crate::source::Source;

/// This also ends a file that names itself.
const MAX_FILES: usize = 1000;

pub(super) fn expand(words: &[String]) -> Result<Vec<String>, Failure> {
    let (mut expanded, mut files) = (Vec::new(), 0);
    let mut pending: Vec<_> = words.iter().rev().cloned().collect();
    while let Some(word) = pending.pop() {
        let Some(path) = word.strip_prefix('@') else {
            expanded.push(word);
            continue;
        };
        let source = Source::read(Path::new(path))?;
        files += 1;
        if files > MAX_FILES {
            let message = format_args!(
                "there are more than {MAX_FILES} response files; does one name itself?"
            );
            return Err(Failure::at(&source, None, message));
        }
        let inner = shlex::split(&mirl_text::normalise(source.text()?))
            .ok_or_else(|| Failure::at(&source, None, "a quotation is not closed"))?;
        pending.extend(inner.into_iter().rev());
    }
    Ok(expanded)
}
