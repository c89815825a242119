//! What users stored with any release still opens. `stored/` has a folder for each version of the formats,
//! and those files never change.

use std::path::Path;

use crate::{Folder, assert_has};

#[test]
fn files_of_the_first_formats_open() {
    let folder = Folder::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/1");
    for name in ["module.mirl", "row.ron", "object.yaml", "object.o"] {
        std::fs::copy(stored.join(name), folder.0.path().join(name)).unwrap();
    }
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
