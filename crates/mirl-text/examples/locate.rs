//! Turns a byte offset into a line and a column, in a text whose lines end in three ways.

use mirl_text::LineIndex;

fn main() {
    let text = "first\r\nsecond\rthird\nthe fourth";
    let lines = LineIndex::new(text.as_bytes());
    for (offset, word) in text.match_indices("th") {
        let line = lines.line_of(offset);
        println!("`{word}` is at {line}:{}", offset - lines.range(line).start + 1);
    }
}
