//! What users stored with any release still opens. `stored/` has a folder for each version of the formats,
//! and those files never change.

use std::path::Path;

use crate::{Folder, assert_has};

fn folder_with(names: &[&str]) -> Folder {
    let folder = Folder::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/1");
    for name in names {
        std::fs::copy(stored.join(name), folder.0.path().join(name)).unwrap();
    }
    folder
}

#[test]
fn files_of_the_first_formats_open() {
    let folder = folder_with(&["module.mirl", "row.ron", "object.yaml", "object.o"]);
    assert_eq!(folder.mirl("yaml2obj object.yaml -o -").bytes(), folder.read("object.o"));
    for line in ["emit module.mirl --target row.ron", "link object.o --no-entry --export=sum"] {
        let module = folder.mirl(&format!("{line} -o -")).bytes();
        let wat = wasmprinter::print_bytes(&module).unwrap();
        assert_has(
            &wat,
            &["(import \"host\" \"log\"", "(export \"sum\"", "call_indirect", "stored"],
        );
    }
}

/// Heap types, tags, tables and memories, whose objects go beyond the tool conventions.
#[cfg(feature = "run")]
#[test]
fn files_with_the_extensions_of_the_first_formats_open() {
    let folder = folder_with(&["extensions.mirl", "extensions.yaml", "extensions.o"]);
    assert_eq!(folder.mirl("yaml2obj extensions.yaml -o -").bytes(), folder.read("extensions.o"));
    folder.mirl("link extensions.o --no-entry -o linked.wasm").bytes();
    for name in ["extensions.mirl", "linked.wasm"] {
        assert_eq!(folder.mirl(&format!("run {name} --invoke answer")).text(), "42\n");
    }
}
