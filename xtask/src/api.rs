//! Lists the promised API of each library crate, so that a change to it shows in review.

use std::collections::HashSet;
use std::path::Path;

use public_api::{Builder, PublicItem};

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
    rustdoc.args(names.iter().flat_map(|name| ["--package", name]));
    rustdoc.env("RUSTC_BOOTSTRAP", "1");
    tool::output(rustdoc.env("RUSTDOCFLAGS", "-Z unstable-options --output-format json"))?;

    for name in &names {
        let json = folder.join("doc").join(name.replace('-', "_")).with_extension("json");
        generated::update(root, &format!("api/{name}.txt"), &listing(&json)?, "api", check)?;
    }
    println!("the API of {} crates is as listed", names.len());
    Ok(())
}

fn listing(json: &Path) -> Result<String> {
    let api = Builder::from_rustdoc_json(json).omit_blanket_impls(true).build();
    let api =
        api.map_err(|error| format!("the listing needs the rustdoc of Rust 1.95: {error}"))?;
    let is_trait_impl = |item: &&PublicItem| {
        let text = item.to_string();
        text.starts_with("impl") && text.contains(" for ")
    };
    let trait_impls: HashSet<_> = api.items().filter(is_trait_impl).map(PublicItem::id).collect();
    let lines = api.items().filter_map(|item| {
        let text = item.to_string();
        let repeats_trait = item.parent_id().is_some_and(|parent| trait_impls.contains(&parent))
            && text.starts_with("pub fn");
        let is_unlisted = UNLISTED_TRAITS.iter().any(|name| text.contains(&format!("{name} for ")));
        (!repeats_trait && !is_unlisted).then(|| text + "\n")
    });
    Ok(lines.collect())
}
