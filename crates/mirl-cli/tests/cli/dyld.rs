//! `mirl dyld`.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

use crate::{Folder, assert_has};

/// A folder with `count.o`, for x86-64. Its function `count` returns 40 plus its first argument.
fn folder() -> Folder {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let text = object.section_id(StandardSection::Text);
    object.append_section_data(text, &[0x8d, 0x47, 40, 0xc3], 1); // lea eax, [rdi + 40]; ret
    object.add_symbol(Symbol {
        name: "count".into(),
        value: 0,
        size: 4,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(text),
        flags: SymbolFlags::None,
    });
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("count.o"), object.write().unwrap()).unwrap();
    folder
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_result_of_the_entry_is_the_exit_code() {
    let folder = folder();
    assert_eq!(folder.mirl("dyld count.o --entry count -- a b").messages(43), "");
    assert_has(&folder.mirl("dyld count.o").messages(1), &["defines the function `main`"]);
    folder.mirl("dyld count.o --entry count --base 0x400000 -o count").bytes();
    // A shell runs it, so that the file's mode counts as it does for a user.
    let mut shell = std::process::Command::new("sh");
    let status = shell.args(["-c", "./count a"]).current_dir(&folder.0).status().unwrap();
    assert_eq!(status.code(), Some(42));
}

#[test]
fn a_refusal_leaves_an_older_output() {
    let folder = folder();
    folder.write("out", "older");
    let twice = folder.mirl("dyld count.o count.o --base 4096 -o out").messages(1);
    assert_has(&twice, &["`count` is already defined in count.o"]);
    assert_has(&folder.mirl("dyld hello.mirl --base 0 -o out").messages(1), &["hello.mirl", "ELF"]);
    assert_has(&folder.mirl("dyld count.o -o out").messages(2), &["--base"]);
    assert_eq!(folder.read("out"), b"older");
}
