//! Random programs about one thing: the engine's heap, declared memories, or roots.
//!
//! Each theme is a [book] of declarations and recipes. A function is a random graph of blocks, which is often
//! irreducible. The blocks are filled from the recipes, and pass a few variables to one another.

mod book;
mod function;
mod template;

use mirl_ir::{Features, Module, Target};

use self::book::Book;
use self::function::{Header, Writer};
use super::random::Random;

/// What a random program is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    /// Structs, arrays, `i31`, casts, calls through references, tables and constant expressions.
    References,
    /// Declared memories, segments and globals, in a module that may be standalone.
    Memories,
    /// A heap in linear memory. Once it is compiled, each allocation moves all objects and poisons their old places.
    Roots,
}

impl Theme {
    /// Every theme.
    pub const ALL: [Self; 3] = [Self::References, Self::Memories, Self::Roots];

    /// `target` with the features that the theme's programs need.
    pub fn target(self, target: Target) -> Target {
        let own = match self {
            Self::References => Features::GC | Features::EXTENDED_CONST | Features::BULK_MEMORY,
            Self::Memories => {
                Features::MULTIMEMORY
                    | Features::BULK_MEMORY
                    | Features::ATOMICS
                    | Features::RELAXED_SIMD
            }
            Self::Roots => Features::empty(),
        };
        let common = Features::EXCEPTION_HANDLING
            | Features::MULTIVALUE
            | Features::REFERENCE_TYPES
            | Features::TAIL_CALL;
        let features = target.features().enable(own | common);
        target.with_features(features)
    }

    /// The program that `seed` stands for, on a [target](Self::target) of the theme. Its entry is that of any other.
    pub fn generate(self, seed: u64, target: &Target) -> Module {
        let mut random = Random::new(seed);
        let source = match self {
            Self::References => include_str!("references.txt"),
            Self::Memories => include_str!("memories.txt"),
            Self::Roots => include_str!("roots.txt"),
        };
        let book = Book::new(source, &mut random, target);
        let mut text = book.declarations.clone();
        let mut headers = Vec::from_iter(
            (0..random.within(2..6)).map(|number| Header::random(&book, &mut random, number)),
        );
        // A function calls those before it. Each cycle passes one whose address is taken.
        for header in &book.called_indirectly {
            headers.insert(random.within(0..headers.len() + 1), header.clone());
        }
        headers.push(Header::main());
        for position in 0..headers.len() {
            text += &Writer::function(&book, &mut random, &headers[position], &headers[..position]);
        }
        Module::parse(&text)
            .unwrap_or_else(|error| panic!("{error}, at `{:.80}`", &text[error.offset()..]))
    }
}
