//! `cargo package` builds each package alone, where the rest of the repository is out of reach.

use std::fs;
use std::path::{Path, PathBuf};

fn matching(folder: &Path, pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = glob::Pattern::escape(folder.to_str().unwrap());
    glob::glob(&format!("{folder}/{pattern}")).unwrap().map(Result::unwrap)
}

fn files_included_by(source: &Path) -> Vec<PathBuf> {
    let text = fs::read_to_string(source).unwrap();
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let openings = ["#[path = \"", "include!(\"", "include_str!(\"", "include_bytes!(\""];
    lines
        .filter_map(|line| openings.iter().find_map(|opening| line.split_once(opening)))
        .map(|(_, rest)| source.with_file_name(rest.split('"').next().unwrap()))
        .map(|file| file.canonicalize().unwrap())
        .collect()
}

#[test]
fn no_source_includes_a_file_from_outside_its_package() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let patterns = ["crates/*/src", "examples/*/src", "*/src"];
    let mut checked = 0;
    for sources in patterns.iter().flat_map(|pattern| matching(&root, pattern)) {
        let package = sources.parent().unwrap().canonicalize().unwrap();
        for source in matching(&sources, "**/*.rs") {
            for file in files_included_by(&source) {
                assert!(file.starts_with(&package), "{source:?} includes {file:?}");
                checked += 1;
            }
        }
    }
    assert_ne!(checked, 0);
}

#[test]
fn no_example_names_an_internal_module_and_neither_does_the_program() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for pattern in
        ["crates/*/examples/**/*.rs", "examples/*/src/**/*.rs", "crates/mirl-cli/src/**/*.rs"]
    {
        let sources: Vec<_> = matching(&root, pattern).collect();
        assert!(!sources.is_empty(), "{pattern}");
        for source in sources {
            assert!(!fs::read_to_string(&source).unwrap().contains("::internal"), "{source:?}");
        }
    }
}
