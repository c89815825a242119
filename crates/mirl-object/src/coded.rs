//! Enumerations that are a byte in the binary form and a word in YAML.

use wasm_encoder::ValType;

/// A type whose values are the rows of a table.
pub(crate) trait Coded: Copy + PartialEq + 'static {
    /// What a message calls such a value.
    const WHAT: &'static str;
    /// Each value, with its byte and its word.
    const ROWS: &'static [(Self, u8, &'static str)];

    #[inline]
    fn from_code(code: u8) -> Option<Self> {
        let in_place = Self::ROWS.get(usize::from(code)).filter(|row| row.1 == code);
        in_place.or_else(|| Self::ROWS.iter().find(|row| row.1 == code)).map(|row| row.0)
    }

    fn word(self) -> &'static str {
        Self::ROWS.iter().find(|row| row.0 == self).map_or("", |row| row.2)
    }
}

/// Defines an enum together with its table.
macro_rules! coded {
    ($(#[$doc:meta])* $vis:vis enum $name:ident: $what:literal {
        $($(#[$row_doc:meta])* $variant:ident = $code:literal $word:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        $vis enum $name {
            $($(#[$row_doc])* $variant = $code,)*
        }

        impl $crate::coded::Coded for $name {
            const WHAT: &'static str = $what;
            const ROWS: &'static [(Self, u8, &'static str)] = &[$((Self::$variant, $code, $word),)*];
        }
    };
}
pub(crate) use coded;

impl Coded for ValType {
    const WHAT: &'static str = "value type";
    const ROWS: &'static [(Self, u8, &'static str)] = &[
        (Self::I32, 0x7f, "I32"),
        (Self::I64, 0x7e, "I64"),
        (Self::F32, 0x7d, "F32"),
        (Self::F64, 0x7c, "F64"),
        (Self::V128, 0x7b, "V128"),
        (Self::FUNCREF, 0x70, "FUNCREF"),
        (Self::EXTERNREF, 0x6f, "EXTERNREF"),
        (Self::EXNREF, 0x69, "EXNREF"),
    ];
}
