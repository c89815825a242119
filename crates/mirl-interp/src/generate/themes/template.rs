//! Text with holes. A brace that no space follows opens one, and holes nest.
//!
//! | Hole | Becomes |
//! |---|---|
//! | `{a\|b}` | One of the choices |
//! | `{1..9}` | A number in the range |
//! | `{?TYPE}` | An operand of that type, or of a subtype |
//! | `{name=HOLE}`, `{name}` | What the hole becomes, and the same again |

use std::collections::HashMap;

use crate::generate::random::Random;

pub(super) type Names = HashMap<String, String>;

/// What the holes are filled from.
pub(super) trait Source {
    fn random(&mut self) -> &mut Random;
    fn operand(&mut self, ty: &str) -> String;
}

/// Declarations have no operands.
impl Source for Random {
    fn random(&mut self) -> &mut Random {
        self
    }

    fn operand(&mut self, ty: &str) -> String {
        unreachable!("a {ty} is asked for outside a function")
    }
}

pub(super) fn expand(source: &mut impl Source, names: &mut Names, mut template: &str) -> String {
    let mut text = String::new();
    while let Some((before, after)) = template.split_once('{') {
        text += before;
        if after.starts_with(char::is_whitespace) {
            text.push('{');
            template = after;
        } else {
            let end = outermost(after, '}').next().expect("a hole is closed");
            text += &fill(source, names, &after[..end]);
            template = &after[end + 1..];
        }
    }
    text + template
}

fn fill(source: &mut impl Source, names: &mut Names, hole: &str) -> String {
    if let Some((name, rest)) =
        hole.split_once('=').filter(|(name, _)| name.chars().all(char::is_alphabetic))
    {
        let text = fill(source, names, rest);
        names.insert(name.to_owned(), text.clone());
        return text;
    }
    let ends = Vec::from_iter(outermost(hole, '|').chain([hole.len()]));
    if ends.len() > 1 {
        let choice = source.random().within(0..ends.len());
        let start = choice.checked_sub(1).map_or(0, |before| ends[before] + 1);
        return expand(source, names, &hole[start..ends[choice]]);
    }
    if let Some(ty) = hole.strip_prefix('?') {
        let ty = expand(source, names, ty);
        return source.operand(&ty);
    }
    match hole
        .split_once("..")
        .and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?))
    {
        Some(range) => source.random().within(range).to_string(),
        None => names[hole].clone(),
    }
}

/// The positions of `wanted` in `text` that lie in no hole.
fn outermost(text: &str, wanted: char) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    text.char_indices().filter_map(move |(position, found)| {
        let is_wanted = depth == 0 && found == wanted;
        depth += i32::from(found == '{') - i32::from(found == '}');
        is_wanted.then_some(position)
    })
}
