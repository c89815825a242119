//! Where a value comes from, in 32 bits.

use std::fmt;
use std::num::NonZeroU32;

/// Stored numbers from here up are sites, and those below are offsets.
const FIRST_SITE: u32 = 0xF000_0000;

/// Where something was written: a byte offset in the text of the IR, a site of its body's
/// [debug info](crate::internal::BodyDebugInfo), or neither. It knows which, so one is never read as the other.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Origin(Option<NonZeroU32>);

impl Origin {
    /// The place at `offset` in the text. Past 3.75 GiB, places are unknown.
    #[inline]
    pub fn at(offset: usize) -> Self {
        let stored = u32::try_from(offset + 1).ok().filter(|&stored| stored < FIRST_SITE);
        Self(stored.and_then(NonZeroU32::new))
    }

    /// The site of this number. Past 2^28 sites in one body, places are unknown.
    #[inline]
    pub fn at_site(site: usize) -> Self {
        let stored = u32::try_from(site).ok().and_then(|site| site.checked_add(FIRST_SITE));
        Self(stored.and_then(NonZeroU32::new))
    }

    /// The byte offset, if this is one.
    #[inline]
    pub fn offset(self) -> Option<usize> {
        self.0.filter(|stored| stored.get() < FIRST_SITE).map(|stored| stored.get() as usize - 1)
    }

    /// The number of the site, if this is one.
    #[inline]
    pub fn site(self) -> Option<usize> {
        self.0?.get().checked_sub(FIRST_SITE).map(|site| site as usize)
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.offset(), self.site()) {
            (Some(offset), _) => write!(f, "offset {offset}"),
            (_, Some(site)) => write!(f, "site {site}"),
            (None, None) => f.write_str("unknown"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_is_never_read_as_a_site() {
        let read = |origin: Origin| (origin.offset(), origin.site());
        assert_eq!(read(Origin::at(0)), (Some(0), None));
        assert_eq!(read(Origin::at_site(0)), (None, Some(0)));
        assert_eq!(read(Origin::at(FIRST_SITE as usize - 1)), (None, None));
        assert_eq!(read(Origin::at_site(1 << 28)), (None, None));
    }
}
