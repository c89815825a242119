//! The name of a symbol, quoted as in the text form of mirl IR.

use std::fmt::{self, Display, Formatter};

use unicode_ident::is_xid_continue;

pub(super) struct Name<'a>(pub(super) &'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_bare = |c| is_xid_continue(c) || c == '.' || c == '$';
        if !self.0.is_empty() && self.0.chars().all(is_bare) {
            return write!(f, "@{}", self.0);
        }
        f.write_str("@\"")?;
        for c in self.0.chars() {
            match c {
                '\n' | '\r' | '\t' | '\0' | '\\' | '"' => write!(f, "{}", c.escape_debug())?,
                _ if c == '\'' || is_xid_continue(c) || c.escape_debug().len() == 1 => {
                    write!(f, "{c}")?
                }
                _ => c
                    .encode_utf8(&mut [0; 4])
                    .bytes()
                    .try_for_each(|byte| write!(f, "\\x{byte:02x}"))?,
            }
        }
        f.write_str("\"")
    }
}
