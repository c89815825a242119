//! LLVM bitcode, as the input of a compilation and of a link.

use std::fs;
use std::path::Path;

use crate::{Folder, assert_has};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

impl Folder {
    /// It also has the kept bitcode, and the text of each.
    fn with_bitcode() -> Self {
        let (folder, root) = (Self::new(), Path::new(ROOT));
        for source in [
            "crates/mirl-llvm/tests/bitcode",
            "crates/mirl-llvm/tests/translation",
            "tests/tests/suite/debug/cases",
        ] {
            for file in fs::read_dir(root.join(source)).unwrap().map(Result::unwrap) {
                fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
            }
        }
        folder
    }

    /// Makes an archive with no index.
    fn archive(&self, name: &str, members: &[&str]) {
        let mut bytes = b"!<arch>\n".to_vec();
        for member in members {
            let contents = self.read(member);
            bytes.extend(format!("{:<48}{:<10}`\n", format!("{member}/"), contents.len()).bytes());
            bytes.extend(contents);
            bytes.resize(bytes.len().next_multiple_of(2), b'\n');
        }
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn linked(&self, words: &str) -> String {
        wasmprinter::print_bytes(self.mirl(&format!("link {words} -o -")).bytes()).unwrap()
    }
}

#[test]
fn text_and_bitcode_give_the_same_object() {
    let folder = Folder::with_bitcode();
    let of_llvm_22 = [
        "addresses",
        "aggregates",
        "calls",
        "control",
        "exceptions",
        "globals",
        "intrinsics",
        "swift",
        "wasm64",
        "records",
        "rare",
    ];
    let pairs = of_llvm_22
        .map(|name| (name, "ll"))
        .into_iter()
        .chain([("clang-15", "txt"), ("zig", "txt")]);
    for (name, text) in pairs {
        for flags in ["-g", "-O2"] {
            let object = |extension| {
                folder
                    .mirl(&format!("emit {name}.{extension} {flags} --feature +tail-call -c -o -"))
                    .bytes()
            };
            assert!(object(text) == object("bc"), "{name} {flags}");
        }
    }
    assert_has(&folder.mirl("opt clang-15.bc -g -o -").text(), &["\"sums\"", "\"minus\""]);
}

#[test]
fn a_fault_in_bitcode_is_shown_by_its_function_and_its_bit() {
    let folder = Folder::with_bitcode();
    for line in ["emit refused.bc -c", "fmt refused.bc -o -", "link refused.bc --no-entry"] {
        assert_has(
            &folder.mirl(line).messages(1),
            &["function `type`", "`x86_fp80`", "refused.bc, at bit "],
        );
    }
    assert_has(&folder.mirl("link llvm-14.bc").messages(1), &["llvm-14.bc", "LLVM14."]);
}

#[test]
fn a_flag_tells_the_reader_of_exceptions() {
    let (folder, flag) = (Folder::with_bitcode(), "--feature +exception-handling");
    for line in ["emit featureless.ll", "link featureless.bc --entry raise"] {
        let line = format!("{line} -o -");
        assert_has(&folder.mirl(&line).messages(1), &["`llvm.wasm.throw`", flag]);
        let module = wasmprinter::print_bytes(folder.mirl(&format!("{line} {flag}")).bytes());
        assert_has(&module.unwrap(), &["(tag ", "throw "]);
    }
    let shared = folder.mirl(&format!("emit featureless.ll {flag} --pic -c -o -")).bytes();
    assert_has(&wasmprinter::print_bytes(shared).unwrap(), &["\"__cpp_exception\" (tag"]);
    folder.write(
        "jump.ll",
        "target triple = \"wasm32-wasip1\"
         declare i32 @setjmp(ptr)
         define i32 @f(ptr %p) { %value = call i32 @setjmp(ptr %p)  ret i32 %value }",
    );
    assert_has(&folder.mirl("emit jump.ll -o -").messages(1), &["`setjmp`", flag]);
}

#[test]
fn the_bitcode_of_a_link_is_optimised_as_one_module() {
    let folder = Folder::with_bitcode();
    folder.archive("libcallee.a", &["control.bc", "callee.bc"]);
    for inputs in
        ["caller.bc callee.bc", "caller.bc -L. -lcallee", "libcallee.a caller.bc -plugin-opt=O3"]
    {
        let module = folder.linked(&format!("{inputs} --entry ask"));
        assert!(module.contains("i32.const 42") && !module.contains("$answer"), "{module}");
    }
    assert_has(&folder.linked("caller.bc callee.bc --entry ask --lto-O0"), &["call $answer"]);
    assert_has(
        &folder.linked("caller.bc callee.bc --entry ask --export spare"),
        &["(export \"spare\""],
    );
    assert_has(&folder.linked("callee.bc --no-entry --export-all"), &["(export \"answer\""]);
    assert_has(&folder.mirl("link caller.bc --entry ask").messages(1), &["`answer`", "caller.bc"]);
    let twice = folder.mirl("link callee.bc callee.bc --no-entry").messages(1);
    assert_has(&twice, &["`answer`", "callee.bc"]);
}

#[test]
fn objects_and_bitcode_call_each_other() {
    let folder = Folder::with_bitcode();
    folder.mirl("emit caller.ll -c").bytes();
    folder.mirl("emit callee.ll -c").bytes();
    for inputs in ["caller.o callee.bc", "caller.bc callee.o"] {
        assert_has(
            &folder.linked(&format!("{inputs} --entry ask")),
            &["call $answer", "i32.const 42"],
        );
    }
    let module = folder.mirl("emit caller.ll callee.bc --export ask -o -").bytes();
    assert_has(&wasmprinter::print_bytes(module).unwrap(), &["call $answer"]);
}

#[test]
fn a_libcall_may_take_a_member_that_uses_the_bitcode() {
    let folder = Folder::with_bitcode();
    folder.mirl("emit libcall.ll -c").bytes();
    for member in ["libcall.bc", "libcall.o"] {
        folder.archive("libm.a", &[member]);
        let module = folder.linked("caller.bc callee.bc libm.a --no-entry --export remainder");
        assert_has(
            &module,
            &["call $fmod", if member == "libcall.o" { "call $spare" } else { "(;=7;)" }],
        );
    }
}

#[test]
fn the_first_weak_definition_wins_in_bitcode_and_objects_alike() {
    let folder = Folder::with_bitcode();
    folder.mirl("emit weak-late.ll -c").bytes();
    for (inputs, winner) in [
        ("weak-early.bc weak-late.o", "1001"),
        ("weak-early.bc weak-late.bc", "1001"),
        ("weak-late.o weak-early.bc", "1002"),
        ("weak-late.bc weak-early.bc", "1002"),
    ] {
        assert_has(&folder.linked(&format!("caller.bc {inputs} --entry ask")), &[winner]);
    }
}

/// Each way to link two inputs in this order, as bitcode or as objects.
fn mixtures(folder: &Folder, [first, second]: [&str; 2]) -> [String; 4] {
    for name in [first, second] {
        folder.mirl(&format!("emit {name}.ll -c")).bytes();
    }
    [("bc", "bc"), ("bc", "o"), ("o", "bc"), ("o", "o")]
        .map(|(one, other)| format!("{first}.{one} {second}.{other}"))
}

#[test]
fn common_symbols_link_unless_their_sizes_differ() {
    let folder = Folder::with_bitcode();
    for inputs in mixtures(&folder, ["common-small", "common-large"]) {
        let messages = folder.mirl(&format!("link {inputs} --no-entry")).messages(1);
        assert_has(&messages, &["`table.common`"]);
    }
    folder.write("set.ll", "@table = global [100 x i32] zeroinitializer");
    folder.mirl("emit set.ll -c").bytes();
    for inputs in mixtures(&folder, ["common-large"; 2]) {
        let module = folder.linked(&format!("{inputs} set.o --no-entry --export table"));
        assert_has(&module, &["(export \"table\""]);
    }
}

#[test]
fn only_the_first_copy_of_a_comdat_stays_with_its_local_members() {
    let folder = Folder::with_bitcode();
    for inputs in mixtures(&folder, ["comdat-first", "comdat-second"]) {
        let module = folder.linked(&format!("{inputs} --no-entry --export first --export second"));
        assert!(module.contains("2001") && !module.contains("2002"), "{inputs}: {module}");
    }
}

#[test]
fn optimised_objects_name_no_local_member_of_a_comdat_from_outside() {
    let folder = Folder::with_bitcode();
    for name in ["first", "second"] {
        folder.mirl(&format!("emit -O2 -c comdat-{name}.ll -o {name}.o")).bytes();
    }
    let module = folder.linked("first.o second.o --no-entry --export first --export second");
    assert!(module.contains("2001") && !module.contains("2002"), "{module}");
}

#[test]
fn a_definition_that_loses_exports_nothing_and_keeps_its_alias() {
    let folder = Folder::with_bitcode();
    for order in [["weak-exported", "callee"], ["callee", "weak-exported"]] {
        for inputs in mixtures(&folder, order) {
            let module =
                folder.linked(&format!("caller.bc {inputs} --entry ask --export original"));
            assert!(!module.contains("fallback"), "{inputs}: {module}");
            assert_has(&module, &["i32.const 42", "i32.const 1003"]);
        }
    }
    assert_has(&folder.linked("weak-exported.bc --no-entry"), &["(export \"fallback\""]);
}

#[test]
fn a_link_once_definition_stays_for_an_object_that_uses_it() {
    let folder = Folder::with_bitcode();
    folder.mirl("emit caller.ll -c").bytes();
    assert_has(&folder.linked("caller.o link-once.bc --entry ask"), &["1004"]);
}

#[test]
fn emscriptens_longjmp_is_refused_only_for_bitcode_that_jumps() {
    let folder = Folder::with_bitcode();
    let flags = "--no-entry -mllvm -enable-emscripten-sjlj";
    assert_has(
        &folder.linked(&format!("caller.bc callee.bc --export ask {flags}")),
        &["i32.const 42"],
    );
    assert_has(
        &folder.mirl(&format!("link callee.bc exceptions.bc {flags}")).messages(1),
        &["exceptions.bc uses `setjmp`", "-sSUPPORT_LONGJMP=wasm"],
    );
}

#[test]
fn for_emscripten_what_is_used_is_exported_unless_it_is_local() {
    let folder = Folder::with_bitcode();
    folder.mirl("emit keepalive.ll -c").bytes();
    for input in ["keepalive.bc", "keepalive.o"] {
        let module = folder.linked(&format!("{input} --no-entry"));
        assert_has(&module, &["(export \"alive\" (func", "(export \"source\" (global"]);
        assert!(!module.contains("(export \"own\"") && !module.contains("plain"), "{module}");
    }
}
