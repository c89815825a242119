//! Lists the promised API of each library crate, by the paths that users write, so that a change shows in review.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use public_api::{Builder, PublicApi, PublicItem};
use serde::Deserialize;

use crate::{Result, generated, tool};

/// Automatic traits that say nothing to a user. `Send` and `Sync` are listed.
const UNLISTED_TRAITS: [&str; 4] = ["Freeze", "Unpin", "UnsafeUnpin", "UnwindSafe"];

pub(crate) fn run(root: &Path, check: bool) -> Result {
    let libraries = tool::files(root, "crates/*/src/lib.rs")?;
    let names: Vec<_> =
        libraries.iter().filter_map(|path| path.iter().nth_back(2)?.to_str()).collect();

    // rustdoc's JSON is unstable. Asking for it makes build scripts run again, so it has its own folder.
    let folder = tool::scratch("api")?;
    let mut rustdoc = tool::cargo(root);
    rustdoc.args(["doc", "--locked", "--no-deps", "--all-features", "--target-dir"]).arg(&folder);
    let packages = names.iter().map(|&name| if name == "mirl" { "mirl-backend" } else { name });
    rustdoc.args(packages.flat_map(|package| ["--package", package]));
    rustdoc.env("RUSTC_BOOTSTRAP", "1");
    tool::output(rustdoc.env("RUSTDOCFLAGS", "-Z unstable-options --output-format json"))?;

    let read =
        |name: &&str| Crate::read(&folder.join("doc").join(name.replace('-', "_") + ".json"));
    let crates = names.iter().map(read).collect::<Result<Vec<_>>>()?;
    let public_paths = crates.iter().flat_map(Crate::public_paths).collect();
    for (name, library) in names.iter().zip(&crates) {
        let listing = library.listing(&public_paths)?;
        generated::update(root, &format!("api/{name}.txt"), &listing, "api", check)?;
    }
    println!("the API of {} crates is as listed", names.len());
    Ok(())
}

/// What rustdoc says of one crate.
struct Crate {
    api: PublicApi,
    /// Where each item is defined, by its id.
    definitions: HashMap<u32, Definition>,
}

#[derive(Deserialize)]
struct Definition {
    path: Vec<String>,
}

impl Crate {
    fn read(json: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Index {
            paths: HashMap<u32, Definition>,
        }
        let api = Builder::from_rustdoc_json(json).omit_blanket_impls(true).build();
        let api =
            api.map_err(|error| format!("the listing needs the rustdoc of Rust 1.95: {error}"))?;
        let index: Index = serde_json::from_slice(&fs::read(json)?)?;
        Ok(Self { api, definitions: index.paths })
    }

    /// For each type and trait, the path where it is defined and the one that users write.
    fn public_paths(&self) -> impl Iterator<Item = (String, String)> {
        self.api.items().filter_map(|item| {
            let text = item.to_string();
            let (_, rest) = ["pub struct ", "pub enum ", "pub trait ", "pub type "]
                .into_iter()
                .find_map(|opening| text.split_once(opening))?;
            let public = paths_in(rest).next()?.1;
            Some((self.definitions.get(&item.id().0)?.path.join("::"), public.to_owned()))
        })
    }

    fn listing(&self, public_paths: &HashMap<String, String>) -> Result<String> {
        let is_trait_impl = |item: &&PublicItem| {
            let text = item.to_string();
            text.starts_with("impl") && text.contains(" for ")
        };
        let trait_impls: HashSet<_> =
            self.api.items().filter(is_trait_impl).map(PublicItem::id).collect();
        let defined: HashSet<String> =
            self.definitions.values().map(|it| it.path.join("::")).collect();
        let mut listing = String::new();
        for item in self.api.items() {
            let text = item.to_string();
            let repeats_trait =
                item.parent_id().is_some_and(|parent| trait_impls.contains(&parent))
                    && text.starts_with("pub fn");
            let is_unlisted =
                UNLISTED_TRAITS.iter().any(|name| text.contains(&format!("{name} for ")));
            if !repeats_trait && !is_unlisted {
                listing += &with_public_paths(&text, public_paths, &defined)?;
                listing.push('\n');
            }
        }
        Ok(listing)
    }
}

/// Spells each type of `line` as users do. One that they cannot name, or that is another library's, is an error.
fn with_public_paths(
    line: &str,
    public_paths: &HashMap<String, String>,
    defined: &HashSet<String>,
) -> Result<String> {
    let (mut spelled, mut copied) = (String::new(), 0);
    // The first path of an item that is no `impl` is its own, and is public already.
    for (start, path) in paths_in(line).skip(usize::from(!line.starts_with("impl"))) {
        let is_standard = ["core::", "alloc::", "std::"].iter().any(|root| path.starts_with(root));
        let is_public = || public_paths.values().any(|public| public == path);
        match public_paths.get(path) {
            Some(public) => {
                spelled.extend([&line[copied..start], public]);
                copied = start + path.len();
            }
            None if is_standard || is_public() || !defined.contains(path) => {}
            None => {
                return Err(format!(
                    "`{path}` is not part of mirl's public API, but shows in: {line}"
                )
                .into());
            }
        }
    }
    Ok(spelled + &line[copied..])
}

/// Each path of several segments, with its offset.
fn paths_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':'));
    let with_offsets = words.scan(0, |next, word| {
        Some((std::mem::replace(next, *next + word.len() + 1), word.trim_end_matches(':')))
    });
    with_offsets.filter(|(_, word)| word.contains("::") && !word.starts_with(':'))
}
