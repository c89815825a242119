//! Lists the largest functions and data of an output.

use std::cmp::Reverse;

use mirl::Sizes;

use crate::{demangle, failure};

/// How many of each are named.
const LISTED: usize = 20;

pub(crate) fn tell(sizes: &Sizes, output_bytes: u64) {
    failure::tell(&format!("{output_bytes:>9}         the whole output"));
    list("functions", sizes.functions());
    list("data", sizes.data());
}

fn list(title: &str, sizes: &[(String, u64)]) {
    let total = sum(sizes);
    let row = |size: u64, name: &str| {
        let share = 100.0 * size as f64 / total.max(1) as f64;
        failure::tell(&format!("{size:>9} {share:5.1}%    {}", name.escape_debug()));
    };
    let mut sizes = sizes.to_vec();
    sizes.sort_by_key(|&(_, size)| Reverse(size));
    let (largest, rest) = sizes.split_at(sizes.len().min(LISTED));

    failure::tell(&format!("{total:>9}         {title}"));
    largest.iter().for_each(|(name, size)| row(*size, &demangle::readable(name)));
    if !rest.is_empty() {
        row(sum(rest), &format!("({} more)", rest.len()));
    }
}

fn sum(sizes: &[(String, u64)]) -> u64 {
    sizes.iter().map(|(_, size)| size).sum()
}
