//! All the errors of one verification, as one error that `?` can pass on.

use std::fmt;
use std::ops::Deref;

use rustc_hash::FxHashSet;

use super::VerifyError;
use crate::body::Body;
use crate::notes::Anchor;
use crate::{Block, Item, Module, Symbol, Value};

/// Every broken rule, in order. It is a slice of [`VerifyError`]s, and shows as one line for each.
///
/// With `{:#}` or `{:?}`, and so in the panic of an `unwrap`, the [listing](Self::listing) follows.
#[derive(Clone, PartialEq, Eq)]
pub struct VerifyErrors {
    errors: Vec<VerifyError>,
    listing: Option<String>,
}

impl VerifyErrors {
    /// The text of the function that a builder or an editor failed to finish, with each mistake as a comment.
    /// The module does not hold that body.
    pub fn listing(&self) -> Option<&str> {
        self.listing.as_deref()
    }

    /// The same errors, with the listing of the body that they lie in.
    #[cold]
    pub(crate) fn with_listing(
        mut self,
        module: &Module,
        function: Symbol,
        mut body: Body,
    ) -> Self {
        let placed: FxHashSet<_> =
            body.blocks().flat_map(|block| body.insts(block)).copied().collect();
        for error in &self.errors {
            // An instruction that was refused stands in no block, so its block stands in.
            let inst =
                error.instruction().map(Value::untagged).filter(|inst| placed.contains(inst));
            let block = error.block().map_or(body.entry(), Block::untagged);
            let anchor = inst.map_or(Anchor::Block(block), Anchor::Value);
            body.notes_mut().add_comment(anchor, &format!("error: {}", error.cause()));
        }
        let is_function =
            module.get(function).is_some_and(|own| matches!(own.item, Item::Function(_)));
        self.listing = is_function.then(|| module.display_function(function, &body));
        self
    }
}

impl fmt::Display for VerifyErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Lines(&self.errors))?;
        match &self.listing {
            Some(listing) if f.alternate() => write!(f, "\n\n{}", listing.trim_end()),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for VerifyErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:#}")
    }
}

impl std::error::Error for VerifyErrors {}

/// Shows its items one to a line.
#[derive(Debug)]
pub struct Lines<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Lines<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, error)| {
            write!(f, "{}{error}", if index > 0 { "\n" } else { "" })
        })
    }
}

#[doc(hidden)]
impl From<Vec<VerifyError>> for VerifyErrors {
    fn from(errors: Vec<VerifyError>) -> Self {
        Self { errors, listing: None }
    }
}

impl Deref for VerifyErrors {
    type Target = [VerifyError];

    fn deref(&self) -> &[VerifyError] {
        &self.errors
    }
}

impl IntoIterator for VerifyErrors {
    type Item = VerifyError;
    type IntoIter = std::vec::IntoIter<VerifyError>;

    fn into_iter(self) -> Self::IntoIter {
        self.errors.into_iter()
    }
}

impl<'a> IntoIterator for &'a VerifyErrors {
    type Item = &'a VerifyError;
    type IntoIter = std::slice::Iter<'a, VerifyError>;

    fn into_iter(self) -> Self::IntoIter {
        self.errors.iter()
    }
}

#[doc(hidden)]
impl Extend<VerifyError> for VerifyErrors {
    fn extend<I: IntoIterator<Item = VerifyError>>(&mut self, errors: I) {
        self.errors.extend(errors);
    }
}
