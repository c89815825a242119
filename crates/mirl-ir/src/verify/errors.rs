//! All the errors of one verification, as one error that `?` can pass on.

use std::fmt;
use std::ops::Deref;

use super::VerifyError;

/// Every broken rule, in order. It is a slice of [`VerifyError`]s, and shows as one line for each.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", Lines(.0))]
pub struct VerifyErrors(Vec<VerifyError>);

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
        Self(errors)
    }
}

impl Deref for VerifyErrors {
    type Target = [VerifyError];

    fn deref(&self) -> &[VerifyError] {
        &self.0
    }
}

impl IntoIterator for VerifyErrors {
    type Item = VerifyError;
    type IntoIter = std::vec::IntoIter<VerifyError>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a VerifyErrors {
    type Item = &'a VerifyError;
    type IntoIter = std::slice::Iter<'a, VerifyError>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

#[doc(hidden)]
impl Extend<VerifyError> for VerifyErrors {
    fn extend<I: IntoIterator<Item = VerifyError>>(&mut self, errors: I) {
        self.0.extend(errors);
    }
}
