//! Every flag that `wasm-ld` lists is taken, or refused by name with a reason.

use crate::context::TestContext;
use crate::{Result, tool};

const MOST_REFUSED: usize = 10;

/// A value for each flag that does not take a number or any text.
const VALUES: [(&str, &str); 8] = [
    ("--build-id", "sha1"),
    ("--color-diagnostics", "never"),
    ("--page-size", "65536"),
    ("--rsp-quoting", "posix"),
    ("--unresolved-symbols", "ignore-all"),
    ("--global-base", "65536"),
    ("-m", "wasm32"),
    ("-z", "stack-size=16"),
];

pub(super) fn check(cx: &TestContext) -> Result {
    let help = tool::output(tool::linker().arg("--help"))?;
    let forms = Vec::from_iter(help.lines().filter(|line| line.starts_with("  -")).map(str::trim));
    let mut refused = Vec::new();
    for form in &forms {
        let (name, rest) = form.split_at(form.find([' ', '=', '<']).unwrap_or(form.len()));
        let value = VALUES.iter().find(|row| row.0 == name).map_or("1", |row| row.1);
        let words = match rest.as_bytes() {
            [b'=', ..] => vec![format!("{name}={value}")],
            [b'<', ..] => vec![format!("{name}{value}")],
            [b' ', b'<', ..] => vec![name.to_owned(), value.to_owned()],
            _ => vec![name.to_owned()],
        };
        let outcome = cx.mirl("link").arg("--version").args(words).output()?;
        let message = String::from_utf8_lossy(&outcome.stderr);
        if message.contains(&format!("`{name}` is refused: ")) {
            refused.push(name);
        } else if !outcome.status.success() {
            return Err(
                format!("`{name}` is neither taken nor refused with a reason: {message}").into()
            );
        }
    }
    if forms.is_empty() || refused.len() > MOST_REFUSED {
        return Err(
            format!("of {} flags of wasm-ld, these are refused: {refused:?}", forms.len()).into()
        );
    }
    println!("of {} flags of wasm-ld, only these are refused: {}", forms.len(), refused.join(" "));
    Ok(())
}
