//! Turns the symbols of C++ and Rust back into the names that their source has.
//!
//! ```
//! assert_eq!(mirl::demangle::readable("_Z4areaii"), "area(int, int)");
//! // The name section and the linker's messages then have such names.
//! let options = mirl::Options::new().link(|link| link.demangler = Some(mirl::demangle::symbol));
//! ```

use std::borrow::Cow;
use std::fmt::{self, Write};

use cpp_demangle::DemangleOptions;

/// A short symbol can stand for a name of any length. One that is longer than this stays mangled.
const MAX_BYTES: usize = 1 << 14;

/// The readable form of `name`, if that is mangled. A function that identical ones were folded into has all
/// their names, with `|` between them.
pub fn symbol(name: &str) -> Option<String> {
    if !name.starts_with("_Z") && !name.starts_with("_R") {
        return None;
    }
    let mut text = Bounded(String::with_capacity(2 * name.len()));
    for part in name.split('|') {
        if !text.0.is_empty() {
            text.write_char('|').ok()?;
        }
        match rustc_demangle::try_demangle(part) {
            Ok(rust) => write!(text, "{rust:#}").ok()?,
            Err(_) => cpp_demangle::Symbol::new(part)
                .ok()?
                .structured_demangle(&mut text, &DemangleOptions::new())
                .ok()?,
        }
    }
    Some(text.0)
}

/// The name of a symbol, or of a segment such as `.rodata.SYMBOL`, with the symbol demangled if it can be.
pub fn readable(name: &str) -> Cow<'_, str> {
    let start = if name.starts_with('.') { name.find("._").map_or(0, |dot| dot + 1) } else { 0 };
    let (section, own) = name.split_at(start);
    symbol(own).map_or(name.into(), |own| [section, &own].concat().into())
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}
