//! Builds each crate's examples as a stranger would: in a project outside the workspace, which depends on that
//! crate and on those below it, and on nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Result, tool};

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    /// `None` for an ordinary one.
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    crate_types: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

impl Package {
    fn targets(&self, kind: &str) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(move |target| target.kind.iter().any(|own| own == kind))
    }
}

pub(crate) fn run(root: &Path) -> Result {
    let query = ["metadata", "--format-version=1", "--no-deps"];
    let metadata: Metadata = serde_json::from_str(&tool::output(tool::cargo(root).args(query))?)?;
    let crates = root.join("crates").canonicalize()?;
    let libraries: BTreeMap<&str, &Package> = (metadata.packages.iter())
        .filter(|package| package.manifest_path.starts_with(&crates))
        .filter(|package| package.targets("lib").next().is_some())
        .map(|package| (package.name.as_str(), package))
        .collect();

    let folder = tool::scratch("strangers")?;
    let mut members = Vec::new();
    for library in libraries.values() {
        if library.targets("example").next().is_none() {
            return Err(format!("{} has no example", library.name).into());
        }
        let member = format!("uses-{}", library.name);
        fs::create_dir_all(folder.join(&member))?;
        fs::write(folder.join(&member).join("Cargo.toml"), manifest(&member, library, &libraries))?;
        members.push(member);
    }
    // The projects share a workspace of their own, so that each library is built once.
    let workspace = format!(
        "[workspace]\nresolver = '3'\nmembers = {members:?}\n[profile.dev]\ndebug = false\n"
    );
    fs::write(folder.join("Cargo.toml"), workspace)?;
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    tool::output(tool::cargo(&folder).args([
        "check",
        "--workspace",
        "--examples",
        "--target-dir",
        "target",
    ]))?;
    println!("the examples of {} crates build outside the workspace", members.len());
    Ok(())
}

/// A project that has nothing but the examples of `library`.
fn manifest(name: &str, library: &Package, libraries: &BTreeMap<&str, &Package>) -> String {
    let quote = |text: &Path| serde_json::json!(text);
    let mut manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let mut features = Vec::new();
    for example in library.targets("example") {
        let (own, path) = (format!("{name}-{}", example.name), quote(&example.src_path));
        manifest += &format!("[[example]]\nname = '{own}'\npath = {path}\n");
        manifest += &format!("crate-type = {:?}\n", example.crate_types);
        features.extend(&example.required_features);
    }
    for below in layers(library, libraries) {
        let path = quote(&libraries[below].manifest_path.with_file_name(""));
        let features = if below == library.name { &features[..] } else { &[] };
        manifest += &format!("[dependencies.{below}]\npath = {path}\nfeatures = {features:?}\n");
    }
    manifest
}

/// The library itself, and the crates of mirl that it needs, directly or not.
fn layers<'a>(library: &'a Package, libraries: &BTreeMap<&str, &'a Package>) -> BTreeSet<&'a str> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![library]);
    while let Some(package) = pending.pop() {
        if found.insert(package.name.as_str()) {
            let needed = package.dependencies.iter().filter(|dependency| dependency.kind.is_none());
            pending.extend(needed.filter_map(|dependency| libraries.get(dependency.name.as_str())));
        }
    }
    found
}
