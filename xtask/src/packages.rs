//! Packages each crate, and builds from the packages as a stranger would: the program without its features, and a
//! library's examples in a project that depends on that crate, on those below it, and on nothing else.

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
    version: String,
    /// `None` if any registry may have it.
    publish: Option<Vec<String>>,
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
    /// The folder that its archive holds.
    fn unpacked(&self) -> String {
        format!("{}-{}", self.name, self.version)
    }

    fn targets(&self, kind: &str) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(move |target| target.kind.iter().any(|own| own == kind))
    }
}

pub(crate) fn run(root: &Path) -> Result {
    let query = ["metadata", "--format-version=1", "--no-deps"];
    let metadata: Metadata = serde_json::from_str(&tool::output(tool::cargo(root).args(query))?)?;
    let packages: Vec<&Package> =
        metadata.packages.iter().filter(|package| package.publish.is_none()).collect();
    let folder = tool::scratch("packages")?;
    unpack(root, &packages, &folder)?;

    let (libraries, programs): (Vec<&Package>, Vec<&Package>) =
        packages.iter().partition(|package| package.targets("lib").next().is_some());
    let libraries: BTreeMap<&str, &Package> =
        libraries.into_iter().map(|library| (library.name.as_str(), library)).collect();
    let mut members: Vec<String> = programs.into_iter().map(Package::unpacked).collect();
    let mut patches = String::new();
    for library in libraries.values() {
        if library.targets("example").next().is_none() {
            return Err(format!("{} has no example", library.name).into());
        }
        let member = format!("uses-{}", library.name);
        fs::create_dir_all(folder.join(&member))?;
        fs::write(
            folder.join(&member).join("Cargo.toml"),
            manifest(&member, library, &libraries)?,
        )?;
        members.push(member);
        patches += &format!("{}.path = '{}'\n", library.name, library.unpacked());
    }
    // The projects share a workspace, so that each library is built once. The patches stand in for a registry.
    let outside: Vec<String> = libraries.values().map(|library| library.unpacked()).collect();
    let workspace = format!(
        "[workspace]\nresolver = '3'\nmembers = {members:?}\nexclude = {outside:?}\n\
         [profile.dev]\ndebug = false\n[patch.crates-io]\n{patches}"
    );
    fs::write(folder.join("Cargo.toml"), workspace)?;
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let check = ["check", "--workspace", "--no-default-features", "--bins", "--examples"];
    tool::output(tool::cargo(&folder).args(check).args(["--target-dir", "target"]))?;
    println!("{} crates package, and build from their packages", packages.len());
    Ok(())
}

/// Makes the archive of each package, and unpacks that in `folder`.
fn unpack(root: &Path, packages: &[&Package], folder: &Path) -> Result {
    let mut package = tool::cargo(root);
    package.args(["package", "--no-verify", "--allow-dirty", "--target-dir"]).arg(folder);
    tool::output(package.args(packages.iter().flat_map(|it| ["--package", &it.name])))?;
    for package in packages {
        let files = folder.join(package.unpacked());
        if files.exists() {
            fs::remove_dir_all(&files)?;
        }
        // The archive's times are fixed, so with those cargo would take a changed file for an old one.
        let mut tar = tool::command("tar --extract --gzip --touch --file");
        tool::output(tar.arg(format!("package/{}.crate", package.unpacked())).current_dir(folder))?;
        for name in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
            if !files.join(name).is_file() {
                return Err(format!("the package {} has no {name}", package.name).into());
            }
        }
    }
    Ok(())
}

/// A project that has nothing but the examples in the package of `library`.
fn manifest(name: &str, library: &Package, libraries: &BTreeMap<&str, &Package>) -> Result<String> {
    let mut manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let mut features = Vec::new();
    for example in library.targets("example") {
        let source = example.src_path.strip_prefix(library.manifest_path.with_file_name(""))?;
        let path = serde_json::json!(Path::new("..").join(library.unpacked()).join(source));
        manifest += &format!("[[example]]\nname = '{name}-{}'\npath = {path}\n", example.name);
        manifest += &format!("crate-type = {:?}\n", example.crate_types);
        features.extend(&example.required_features);
    }
    for below in layers(library, libraries) {
        let version = &libraries[below].version;
        let features = if below == library.name { &features[..] } else { &[] };
        manifest +=
            &format!("[dependencies.{below}]\nversion = '{version}'\nfeatures = {features:?}\n");
    }
    Ok(manifest)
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
