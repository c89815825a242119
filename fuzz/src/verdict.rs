//! What became of one input, and its form as a line between the two processes.

use std::fmt::{self, Display};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Accepted,
    /// With an error, as bad input should be.
    Refused,
    Fault(Fault),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    /// The same for all inputs that show one mistake, as far as can be told.
    pub(crate) kind: String,
    pub(crate) detail: String,
}

impl Fault {
    /// A fault whose kind is its message, but for numbers and quoted names.
    pub(crate) fn new(message: impl Display) -> Self {
        let detail = message.to_string();
        let unquoted = detail.lines().next().unwrap_or_default().split('`').step_by(2);
        let words = unquoted.flat_map(str::split_whitespace);
        let words = words.filter(|word| !word.contains(|it: char| it.is_ascii_digit()));
        Self { kind: words.take(12).collect::<Vec<_>>().join(" "), detail }
    }
}

impl Verdict {
    /// Any line that is no verdict is the last words of a process.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["accepted"] => Some(Self::Accepted),
            ["refused"] => Some(Self::Refused),
            ["fault", kind, detail] => {
                Some(Self::Fault(Fault { kind: kind.into(), detail: detail.into() }))
            }
            _ => None,
        }
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accepted => f.write_str("accepted"),
            Self::Refused => f.write_str("refused"),
            Self::Fault(Fault { kind, detail }) => {
                write!(f, "fault\t{kind}\t{}", detail.replace(char::is_control, " "))
            }
        }
    }
}
