//! Makes a failing input small, by taking out ever shorter runs of its lines, and then of its words or bytes.

use std::time::{Duration, Instant};

use crate::Result;

/// A fault that is slow to show is left larger.
const BUDGET: Duration = Duration::from_secs(30);

pub(crate) fn shrink(
    mut input: Vec<u8>,
    is_text: bool,
    mut still_fails: impl FnMut(&[u8]) -> Result<bool>,
) -> Result<Vec<u8>> {
    let deadline = Instant::now() + BUDGET;
    let piece_ends: &[fn(&u8) -> bool] =
        if is_text { &[|&byte| byte == b'\n', u8::is_ascii_whitespace] } else { &[|_| true] };
    loop {
        let before = input.len();
        for ends_piece in piece_ends {
            let pieces = input.split_inclusive(ends_piece).collect();
            input = remove_runs(pieces, deadline, &mut still_fails)?;
        }
        if input.len() == before {
            return Ok(input);
        }
    }
}

fn remove_runs(
    mut pieces: Vec<&[u8]>,
    deadline: Instant,
    still_fails: &mut impl FnMut(&[u8]) -> Result<bool>,
) -> Result<Vec<u8>> {
    let halves = (2..pieces.len().max(1).ilog2()).rev().map(|power| 1 << power);
    for run in halves.chain([3, 2, 1]) {
        // From the end, since a use goes more easily than its definition.
        let mut end = pieces.len();
        while end >= run && Instant::now() < deadline {
            let rest = [&pieces[..end - run], &pieces[end..]].concat();
            let is_spare = still_fails(&rest.concat())?;
            if is_spare {
                pieces = rest;
            }
            end -= if is_spare || run > 3 { run } else { 1 };
        }
    }
    Ok(pieces.concat())
}

#[test]
fn only_what_the_fault_needs_is_left() {
    let text = b"one two\nthree bad four\nfive\nworse six\n".to_vec();
    let has = |input: &[u8], word| String::from_utf8_lossy(input).contains(word);
    let shrunk = shrink(text, true, |input| Ok(has(input, "bad") && has(input, "worse")));
    assert_eq!(shrunk.unwrap(), b"bad worse ");
}
