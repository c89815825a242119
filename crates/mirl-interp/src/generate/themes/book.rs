//! The declarations and the recipes of a theme, as one program has them.
//!
//! The source is a [template](super::template) of declarations, and then sections that each start with a line:
//!
//! | Line | The section |
//! |---|---|
//! | `--- gives TYPE` | Leaves such a value in `%r#`, or is one line `= LITERAL` |
//! | `--- does` | Has an effect |
//! | `--- risks TYPE` | As `gives`, but may trap. Few programs have these. |
//! | `--- starts` | Opens each function |
//! | `--- defines NAME(TYPES) -> TYPE; ATTRIBUTES` | Is empty. The function is called indirectly. |
//!
//! Each `#` becomes a number that is new for that use of the section.

use std::collections::HashMap;

use mirl_ir::{Module, Target, Type, Types};

use super::function::Header;
use super::template::{Names, expand};
use crate::generate::random::Random;

/// What every theme has. The entry, which is the theme's own, calls `@main` and returns `@sum`.
const COMMON: &str = include_str!("common.txt");

#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub(super) gives: Option<&'static str>,
    pub(super) template: &'static str,
}

pub(super) struct Book {
    pub(super) declarations: String,
    /// What the declarations have chosen. `payload` is the type that `@thrown` carries.
    pub(super) names: Names,
    pub(super) recipes: Vec<Recipe>,
    pub(super) prologue: &'static str,
    pub(super) called_indirectly: Vec<Header>,
    /// The types that recipes give, each as often as it has recipes.
    pub(super) type_names: Vec<&'static str>,
    parsed: HashMap<&'static str, Type>,
    types: Types,
}

impl Book {
    pub(super) fn new(source: &'static str, random: &mut Random, target: &Target) -> Self {
        let word = [
            ("word", (target.pointer_bits() / 8).to_string()),
            ("intptr", target.pointer_int().to_string()),
        ];
        let mut names = Names::from(word.map(|(name, text)| (name.to_owned(), text)));
        let (mut declarations, mut recipes, mut prologue, mut called_indirectly) =
            (String::new(), Vec::new(), "", Vec::new());
        let is_risky = random.one_in(4);
        for part in [source, COMMON] {
            let mut sections = part.split("\n--- ");
            declarations +=
                &(expand(random, &mut names, sections.next().unwrap_or_default()) + "\n");
            for section in sections {
                let (line, template) = section.split_once('\n').unwrap_or((section, ""));
                match line.split_once(' ').unwrap_or((line, "")) {
                    ("risks", _) if !is_risky => {}
                    ("gives" | "risks", ty) => recipes.push(Recipe { gives: Some(ty), template }),
                    ("does", _) => recipes.push(Recipe { gives: None, template }),
                    ("starts", _) => prologue = template,
                    ("defines", header) => called_indirectly.push(Header::parse(header)),
                    _ => unreachable!("no section starts with `{line}`"),
                }
            }
        }
        let type_names = Vec::from_iter(recipes.iter().filter_map(|recipe| recipe.gives));
        // With a few favourites, each often meets each.
        let favourites = random.several(0..8, |random| random.pick(&recipes));
        recipes.extend(favourites.repeat(recipes.len() / 6));
        let (parsed, types) = parse_types(&declarations, &type_names);
        Self {
            declarations,
            names,
            recipes,
            prologue,
            called_indirectly,
            type_names,
            parsed,
            types,
        }
    }

    /// Both are types that some recipe gives.
    pub(super) fn is_subtype(&self, sub: &str, sup: &str) -> bool {
        let [sub, sup] = [sub, sup].map(|name| {
            *self.parsed.get(name).unwrap_or_else(|| panic!("no recipe gives a {name}"))
        });
        self.types.is_subtype(sub, sup)
    }
}

/// Reads `names` with the types of `declarations`, which end at the first empty line.
fn parse_types(declarations: &str, names: &[&'static str]) -> (HashMap<&'static str, Type>, Types) {
    let definitions = declarations.split("\n\n").next().unwrap_or_default();
    let text = format!("{definitions}\nimport func @all({})\n", names.join(", "));
    let module = Module::parse(&text)
        .unwrap_or_else(|error| panic!("{error}, at `{:.80}`", &text[error.offset()..]));
    let signature =
        module.find("all").and_then(|all| module.signature(all)).expect("it is declared");
    (names.iter().copied().zip(signature.types()).collect(), module.types().clone())
}
