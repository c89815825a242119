//! Enumerations that are a byte in the binary form and a word in YAML.

/// A type whose values are the rows of a table.
pub(crate) trait Coded: Copy + PartialEq + 'static {
    /// What an error message calls a value of the type.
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
