//! Damages an input a little. Most changes to text keep its grammar, so that they reach what lies behind the reader.

use std::ops::Range;

use fastrand::Rng;

/// Numbers at which widths end.
const EDGES: [i128; 12] = [
    0,
    1 << 3,
    1 << 5,
    1 << 6,
    1 << 7,
    1 << 8,
    1 << 15,
    1 << 16,
    1 << 31,
    1 << 32,
    1 << 63,
    1 << 64,
];
const WIDTHS: [u32; 12] = [1, 7, 8, 16, 24, 32, 33, 64, 65, 128, 129, 256];
const ODD_TEXT: [&str; 14] =
    ["\r", "\n", "\t", "\0", "\u{feff}", "é", "𝄞", "\"", "\\", "(", "[", "{", "<", "-"];

/// One change to text. `donor` is another input of the same language.
pub(crate) fn text(random: &mut Rng, input: &mut Vec<u8>, donor: &[u8]) {
    let own = input.clone();
    let source = if random.u8(..4) == 0 { donor } else { &own };
    let (place, new) = match random.u8(..23) {
        0..9 => {
            let place = word(random, &own);
            (place.clone(), similar_word(random, &own[place], source).to_vec())
        }
        9..13 => other_number(random, &own),
        13..15 => (line(random, &own), Vec::new()),
        15 => (start(line(random, &own)), source[line(random, source)].to_vec()),
        16 => {
            let moved: Vec<_> = input.drain(line(random, &own)).collect();
            (start(line(random, input)), moved)
        }
        17 => (word(random, &own), source[span(random, source)].to_vec()),
        18 => {
            let place = span(random, &own);
            (place.clone(), own[place].repeat([0, 2, 3, 2000][random.usize(..4)]))
        }
        19 => (start(span(random, &own)), ODD_TEXT[random.usize(..ODD_TEXT.len())].into()),
        _ => (0..own.len(), retype(random, &own)),
    };
    input.splice(place, new);
}

/// One change to a binary file. Most keep its length, on which its offsets depend.
pub(crate) fn binary(random: &mut Rng, input: &mut Vec<u8>, donor: &[u8]) {
    let place = span(random, input);
    let Some(&byte) = input.get(place.start) else { return };
    let (at, new) = match random.u8(..16) {
        0..3 => (place.start, vec![byte ^ 1 << random.u8(..8)]),
        3..6 => (place.start, vec![byte.wrapping_add_signed(random.i8(-4..=4))]),
        6..8 => (place.start, vec![random.u8(..)]),
        8..10 => (place.start & !3, vec![random.u8(..64)]),
        10..12 => {
            let width = 1 << random.u8(..4);
            (place.start / width * width, edge(random).to_le_bytes()[..width].to_vec())
        }
        12 => (place.start, vec![0xff, 0xff, 0xff, 0xff, random.u8(..16)]),
        13 => (place.start, input[span(random, input)].to_vec()),
        14 => return drop(input.splice(start(place), donor[span(random, donor)].to_vec())),
        _ => return drop(input.drain(place)),
    };
    input[at..].iter_mut().zip(new).for_each(|(old, new)| *old = new);
}

/// One change to a file whose numbers are not aligned to bytes. Most spare the lengths of those, and so all that follows.
pub(crate) fn bits(random: &mut Rng, input: &mut Vec<u8>, donor: &[u8]) {
    let (place, count) = (random.usize(..=input.len() * 8), [1, 1, 2, 3, 5][random.usize(..5)]);
    if place + count > input.len() * 8 {
        return binary(random, input, donor);
    }
    for bit in (place..place + count).filter(|&bit| bit == place || random.bool()) {
        input[bit / 8] ^= 1 << (bit % 8);
    }
}

/// Changes one type of the IR throughout, which often leaves a function valid.
fn retype(random: &mut Rng, text: &[u8]) -> Vec<u8> {
    let old = random.choice(["i8", "i16", "i32", "i32", "i64", "f32", "f64", "float", "double"]);
    let old = old.unwrap_or_default();
    let scalar = match old.as_bytes() {
        [b'i', ..] => format!("i{}", WIDTHS[random.usize(..WIDTHS.len())]),
        [_, _, _] => ["f16", "f32", "f64", "f128"][random.usize(..4)].to_owned(),
        _ => ["half", "float", "double", "fp128"][random.usize(..4)].to_owned(),
    };
    let new =
        if random.u8(..3) == 0 { format!("<{} x {scalar}>", random.u8(1..=17)) } else { scalar };
    String::from_utf8_lossy(text).replace(old, &new).into()
}

fn edge(random: &mut Rng) -> i128 {
    EDGES[random.usize(..EDGES.len())] + random.i128(-1..=1)
}

fn other_number(random: &mut Rng, text: &[u8]) -> (Range<usize>, Vec<u8>) {
    let place = run_of(random, text, u8::is_ascii_digit);
    let old: i128 =
        String::from_utf8_lossy(&text[place.clone()]).parse::<u64>().unwrap_or(0).into();
    let new = match random.u8(..4) {
        0 => old + random.i128(-2..=2),
        1 => random.i128(0..=16),
        _ => edge(random),
    };
    (place, new.to_string().into())
}

/// A word that starts as `old` does, if a few tries find one: a value for a value, a type for a type.
fn similar_word<'a>(random: &mut Rng, old: &[u8], text: &'a [u8]) -> &'a [u8] {
    let tries = if random.u8(..4) == 0 { 0 } else { 30 };
    let mut words = std::iter::repeat_with(|| &text[word(random, text)]);
    let similar = words.by_ref().take(tries).find(|new| new.first() == old.first() && *new != old);
    similar.or_else(|| words.next()).unwrap_or_default()
}

fn word(random: &mut Rng, text: &[u8]) -> Range<usize> {
    run_of(random, text, |byte| byte.is_ascii_alphanumeric() || b"%@!#$._".contains(byte))
}

/// With its line feed.
fn line(random: &mut Rng, text: &[u8]) -> Range<usize> {
    let line = run_of(random, text, |&byte| byte != b'\n');
    line.start..text.len().min(line.end + 1)
}

/// A whole run of bytes that belong, at or after a random place.
fn run_of(random: &mut Rng, text: &[u8], belongs: fn(&u8) -> bool) -> Range<usize> {
    let from = random.usize(..=text.len());
    let inside = from + text[from..].iter().take_while(|byte| !belongs(byte)).count();
    let before = text[..inside].iter().rev().take_while(|byte| belongs(byte)).count();
    inside - before..inside + text[inside..].iter().take_while(|byte| belongs(byte)).count()
}

fn span(random: &mut Rng, bytes: &[u8]) -> Range<usize> {
    let from = random.usize(..=bytes.len());
    from..bytes.len().min(from + random.usize(1..=16))
}

fn start(place: Range<usize>) -> Range<usize> {
    place.start..place.start
}
