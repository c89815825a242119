#![doc = include_str!("../README.md")]

use std::borrow::Cow;
use std::ops::Range;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The offset at which the first line of `text` starts.
pub fn start(text: &[u8]) -> usize {
    if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
}

/// The length of the line that `text` starts with, without its end.
#[inline]
pub fn line_length(text: &[u8]) -> usize {
    memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}

/// The offset of the last byte of `text` that ends a line.
#[inline]
pub fn last_line_end(text: &[u8]) -> Option<usize> {
    memchr::memrchr2(b'\n', b'\r', text)
}

/// The range of each line of `text`, without its end. After a last line end comes an empty line.
pub fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let line_from = |start: usize| start..start + line_length(&text[start..]);
    std::iter::successors(Some(line_from(start(text))), move |line| match text[line.end..] {
        [] => None,
        [b'\r', b'\n', ..] => Some(line_from(line.end + 2)),
        _ => Some(line_from(line.end + 1)),
    })
}

/// The lines of `text` with LF between them, for a parser that knows no other line end and no mark.
pub fn normalise(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text[start(text.as_bytes())..].into();
    }
    lines(text.as_bytes()).map(|line| &text[line]).collect::<Vec<_>>().join("\n").into()
}

/// Converts between offsets in a text and its lines. Lines and columns count from 1.
#[derive(Clone, Debug)]
pub struct LineIndex<'t> {
    text: &'t [u8],
    starts: Vec<usize>,
}

impl<'t> LineIndex<'t> {
    /// Indexes `text`, which need not be valid UTF-8.
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, starts: lines(text).map(|line| line.start).collect() }
    }

    /// The line that holds `offset`, or whose end does.
    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset).max(1)
    }

    /// The range of a line, without its end. It is empty for a line that the text does not have.
    pub fn range(&self, line: usize) -> Range<usize> {
        let start = self.starts.get(line.wrapping_sub(1)).copied().unwrap_or(self.text.len());
        let next = self.starts.get(line).copied().filter(|&next| next > start);
        match next {
            Some(next) if self.text[start..next].ends_with(b"\r\n") => start..next - 2,
            Some(next) => start..next - 1,
            None => start..self.text.len(),
        }
    }

    /// The offset of a column that is counted in characters, or the end of a line that is shorter.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let range = self.range(line);
        let is_continuation = |byte: u8| byte & 0xc0 == 0x80;
        let mut characters = range.clone().filter(|&at| !is_continuation(self.text[at]));
        characters.nth(column.saturating_sub(1)).unwrap_or(range.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_has_the_same_lines() {
        for (mark, end) in [("", "\n"), ("", "\r"), ("\u{feff}", "\r\n"), ("\u{feff}", "\n")] {
            let text = [mark, "a", end, end, "é!", end].concat();
            let index = LineIndex::new(text.as_bytes());
            assert_eq!(
                [0, 1, 2, 3, 4, 5].map(|line| &text[index.range(line)]),
                ["", "a", "", "é!", "", ""]
            );
            let last = text.find('!').unwrap();
            assert_eq!(
                [0, last, text.len() - 1, text.len()].map(|at| index.line_of(at)),
                [1, 3, 3, 4]
            );
            assert_eq!([2, 9].map(|column| index.offset(3, column)), [last, last + 1]);
            assert_eq!(normalise(&text), "a\n\né!\n");
        }
    }
}
