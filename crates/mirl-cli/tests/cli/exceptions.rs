//! Tags and exceptions under each verb.

use crate::{Folder, assert_has};

const FEATURE: &str = "--feature +exception-handling";

/// A module whose function `@fail` throws `@error`, which `declaration` declares.
fn thrower(declaration: &str) -> String {
    format!("mirl 1\n{declaration}\nexport func @fail(%x: i32) {{\n  throw @error(%x, 2.5)\n}}\n")
}

fn catcher(declaration: &str) -> String {
    format!(
        "mirl 1\n{declaration}\nimport func @fail(i32)\nexport func @ask() -> i32 {{\nentry:\n\
         invoke @fail(42), done(0) [@error: done(payload 0), all: done(-1)]\n\
         done(%r: i32):\n  ret %r\n}}\n"
    )
}

#[test]
fn an_uncaught_exception_is_told_with_its_tag_and_payload() {
    let folder = Folder::new();
    for (declaration, flags, tag) in [
        ("tag @error(i32, f64)", "", "the tag `error`"),
        ("tag @error(i32, f64)", "-g", "the tag `error`"),
        ("export tag @error(i32, f64) export_name \"tag 0\"", "", "the tag `tag 0`"),
        (
            "import tag @error(i32, f64) import_module \"m\" import_name \"theirs\"",
            "",
            "the tag `theirs`",
        ),
        ("export tag @first()\ntag @error(i32, f64)", "--strip-all", "tag 1"),
        ("export tag @error(i32, f64) export_name \"a\\n\\u{1b}b\"", "", "the tag `a\\n\\u{1b}b`"),
    ] {
        folder.write("x.mirl", &thrower(declaration));
        let messages =
            folder.mirl(&format!("run x.mirl {FEATURE} {flags} --invoke fail -- -7")).messages(1);
        assert_has(
            &messages,
            &[&format!("uncaught exception with {tag} and the payload (-7, 2.5)")],
        );
    }
}

#[test]
fn a_refusal_names_the_flag() {
    let folder = Folder::new();
    folder.write("x.mirl", &thrower("tag @error(i32, f64)"));
    assert_has(&folder.mirl("emit x.mirl").messages(1), &["x.mirl:2", &format!("`{FEATURE}`")]);
    folder.write("x.mirl", &catcher("tag @error(i32, f64)"));
    let messages = folder.mirl(&format!("emit x.mirl -c {FEATURE},-multivalue")).messages(1);
    assert_has(&messages, &["x.mirl:6", "`--feature +multivalue`"]);
}

#[test]
fn two_objects_share_a_tag_unless_it_is_local() {
    let folder = Folder::new();
    for (target, thrown, caught, answer, is_exported) in [
        ("wasm32", "export", "import", "42\n", true),
        ("wasm64", "export", "import", "42\n", true),
        ("wasm32", "export hidden", "import", "42\n", false),
        ("wasm32", "weak hidden", "weak hidden", "42\n", false),
        ("wasm32", "weak", "export", "42\n", true),
        ("wasm32", "", "", "-1\n", false),
    ] {
        folder.write("a.mirl", &thrower(&format!("{thrown} tag @error(i32, f64)")));
        folder.write("b.mirl", &catcher(&format!("{caught} tag @error(i32, f64)")));
        for name in ["a", "b"] {
            folder.mirl(&format!("emit {name}.mirl -c --target {target} {FEATURE}")).bytes();
            folder.mirl(&format!("obj2yaml {name}.o -o {name}.yaml")).bytes();
            let again = folder.mirl(&format!("yaml2obj {name}.yaml -o -")).bytes();
            assert!(again == folder.read(&format!("{name}.o")), "{name}, with `{thrown}`");
        }
        folder.mirl(&format!("link -m {target} a.o b.o -e ask -o x.wasm")).bytes();
        assert_eq!(folder.mirl("run x.wasm --invoke ask").text(), answer, "with `{thrown}`");
        let wat = wasmprinter::print_bytes(folder.read("x.wasm")).unwrap();
        assert_has(&wat, &["(tag $error"]);
        assert_eq!(wat.contains("(export \"error\" (tag"), is_exported, "{wat}");
    }
}

#[test]
fn objects_must_agree_on_a_payload() {
    let folder = Folder::new();
    folder.write("a.mirl", &thrower("export tag @error(i32, f64)"));
    folder.write("b.mirl", &catcher("import tag @error(i32)"));
    folder.mirl(&format!("emit a.mirl -c {FEATURE}")).bytes();
    folder.mirl(&format!("emit b.mirl -c {FEATURE}")).bytes();
    assert_has(
        &folder.mirl("link a.o b.o -e ask -o x.wasm").messages(1),
        &["`error`", "b.o", "is a tag `", "but a tag `"],
    );
}

#[test]
fn the_verbs_that_show_a_module_know_exceptions() {
    let folder = Folder::new();
    folder.write("x.mirl", include_str!("../../../../tests/tests/suite/programs/exceptions.mirl"));
    folder.mirl("verify x.mirl").bytes();
    assert_has(&folder.mirl("cfg x.mirl").text(), &["[label=\"catch\"]", "throw_ref %caught"]);
    assert_has(&folder.mirl("emit x.mirl --size-report").messages(0), &["irreducible"]);
    let abi = folder.piped("", ["abi", "(exn, i32) -> exn"]).text();
    assert_has(&abi, &["(exn, i32) -> (exn)", "argument 0, exn: as a reference"]);
}
