//! What a check finds.

use std::fmt;

/// The outcome of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing that shows in timing depends on a secret.
    Clean,
    /// No leak was found, but a secret goes where the check cannot follow.
    Unread,
    /// Something depends on a secret.
    Leak,
}

/// All that a check found.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) findings: Vec<Finding>,
}

impl Report {
    /// The worst that any finding means.
    pub fn verdict(&self) -> Verdict {
        match self.findings.first() {
            None => Verdict::Clean,
            Some(first) if first.cause.is_leak() => Verdict::Leak,
            Some(_) => Verdict::Unread,
        }
    }

    /// The leaks, and then the places that could not be read.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

/// What is wrong at some place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// A branch, a switch, a trap or the choice of a handler depends on a secret.
    Branch,
    /// The address of an access depends on a secret.
    Address,
    /// The target of a call depends on a secret.
    CallTarget,
    /// The length of a copy, a fill or an allocation depends on a secret.
    Length,
    /// An operand of a division or a remainder depends on a secret.
    Division,
    /// An operand of a float operation depends on a secret.
    Float,
    /// What `memcmp` or `bcmp` compares depends on a secret.
    Comparison,
    /// An operand of an atomic operation that waits or tries again depends on a secret.
    Atomic,
    /// A secret may get to the function of this name, whose body is not there or may be replaced.
    Import(String),
    /// A secret may get to a function that is not known.
    UnknownCallee,
    /// A secret may get to a call that is recursive, or nested too deeply.
    Recursion,
    /// The function takes more steps than a check may.
    TooLarge,
    /// This leak cannot be ruled out: a secret may get there by a way that the check cannot follow.
    Inconclusive(Box<Cause>),
    /// An access may touch any object, since its address was secret or is put together from parts of one.
    UnknownAddress,
}

impl Cause {
    /// Whether the cause is a leak, and not a place that could not be read.
    pub fn is_leak(&self) -> bool {
        !matches!(
            self,
            Self::Import(_)
                | Self::UnknownCallee
                | Self::Recursion
                | Self::TooLarge
                | Self::Inconclusive(_)
                | Self::UnknownAddress
        )
    }

    /// One word for the cause, which programs may rely on.
    pub fn name(&self) -> &'static str {
        self.words().0
    }

    fn words(&self) -> (&'static str, &'static str) {
        match self {
            Self::Branch => ("branch", "a branch depends on a secret"),
            Self::Address => ("address", "an address depends on a secret"),
            Self::CallTarget => ("call-target", "the target of a call depends on a secret"),
            Self::Length => ("length", "a length depends on a secret"),
            Self::Division => ("division", "a division depends on a secret"),
            Self::Float => ("float", "a float operation depends on a secret"),
            Self::Comparison => {
                ("comparison", "memory that holds a secret is compared up to its first difference")
            }
            Self::Atomic => {
                ("atomic", "an atomic operation that may wait or try again depends on a secret")
            }
            Self::Import(_) => ("import", "a secret may get to a function that cannot be checked"),
            Self::UnknownCallee => {
                ("unknown-callee", "a secret may get to a function that is not known")
            }
            Self::Recursion => (
                "recursion",
                "a secret may get to a recursive or deeply nested call, which is not checked",
            ),
            Self::TooLarge => ("too-large", "the function is too large to be checked"),
            Self::Inconclusive(_) => ("inconclusive", "it cannot be ruled out that"),
            Self::UnknownAddress => ("unknown-address", "it is not known where an address leads"),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.words().1)?;
        match self {
            Self::Import(name) => write!(f, ": `{name}`"),
            Self::Inconclusive(leak) => write!(f, " {leak}"),
            _ => Ok(()),
        }
    }
}

/// Where an instruction stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Place {
    /// The function that the instruction is written in: that of the source if it has a location, and else the symbol.
    pub function: String,
    /// The instruction's file and line, if it has a location.
    pub line: Option<(String, u32)>,
    /// The instruction's byte offset in the text of the IR, if it was read from one.
    pub offset: Option<usize>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.function)?;
        self.line.iter().try_for_each(|(file, line)| write!(f, " at {file}:{line}"))
    }
}

/// A leak, or a place that could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub(crate) cause: Cause,
    pub(crate) place: Place,
    pub(crate) secret: Option<String>,
    pub(crate) path: Vec<Place>,
    pub(crate) callers: Vec<Place>,
}

impl Finding {
    /// What is wrong.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }

    /// The instruction at fault.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Words for a secret that gets there, if one is known to.
    pub fn secret(&self) -> Option<&str> {
        self.secret.as_deref()
    }

    /// Places that this secret passes on its way, in order. Of a long way, only the start and the end.
    pub fn path(&self) -> &[Place] {
        &self.path
    }

    /// The calls that lead there, inlined ones too, the innermost first.
    pub fn callers(&self) -> &[Place] {
        &self.callers
    }
}

/// The cause and place on one line, then a line for each step of the path and each caller.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, in {}", self.cause, self.place)?;
        self.secret.iter().try_for_each(|secret| write!(f, "\nthe secret is {secret}"))?;
        self.path.iter().try_for_each(|place| write!(f, "\nit passes through {place}"))?;
        self.callers.iter().try_for_each(|place| write!(f, "\ncalled from {place}"))
    }
}
