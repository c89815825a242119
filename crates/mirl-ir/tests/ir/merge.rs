//! Merging modules.

use mirl_ir::{Linkage, MergeError, Module};

fn parse(lines: &str) -> Module {
    Module::parse(&format!("mirl 1\n{lines}\n")).unwrap()
}

/// The text of the merged module, which is valid and reads back.
fn merged(own: &str, other: &str) -> String {
    let mut module = parse(own);
    module.merge(&parse(other)).unwrap();
    let text = module.to_string();
    assert_eq!(module.verify(), Ok(()), "{text}");
    assert_eq!(Module::parse(&text).unwrap().to_string(), text);
    text.lines().skip(1).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn clash(own: &str, other: &str) -> String {
    let mut module = parse(own);
    let before = module.to_string();
    let extras = "type $extra = struct { i8 }\ndata @extra = i8 1\nsection \"extra\" = \"\"";
    let error = module.merge(&parse(&format!("{extras}\n{other}"))).unwrap_err();
    assert_eq!(module.to_string(), before);
    error.to_string()
}

#[test]
fn the_stronger_declaration_stays_and_of_equal_ones_the_first() {
    let ranks = [("weak import", 0), ("import", 1), ("weak", 2), ("shared", 2), ("export", 3)];
    let line = |(linkage, rank), value| match rank {
        0 | 1 => format!("{linkage} data @x"),
        _ => format!("{linkage} data @x = i8 {value}"),
    };
    for (own, other) in ranks.into_iter().flat_map(|own| ranks.map(|other| (own, other))) {
        let (first, second) = (line(own, 1), line(other, 2));
        match (own.1, other.1) {
            (3, 3) => assert_eq!(clash(&first, &second), "@x is defined twice"),
            _ => {
                assert_eq!(&merged(&first, &second), if other.1 > own.1 { &second } else { &first })
            }
        }
    }
}

#[test]
fn everything_that_is_added_names_what_it_named() {
    let own = r#"
        type $pair = struct { i32, i32 }
        import func @make(i8) -> $pair
        export func @log() { ret }
        func @helper() { ret }
        data @cursor = i8 1
        !a = debug.file "a.toy"
        !main = debug.function "main" !a 1"#;
    let other = r#"
        target "wasm32-wasip1"
        type $pair = struct { f64 }
        type $two = struct { i32, i32 }
        type $both = union { $pair, [2 x $two] }
        import func @log()
        data @table comdat "group" = [@helper, @text + 1, i32 @text - @table]
        data @text = "hello"
        export var @cursor: ptr = @text + 2
        alias @world = @text + 3
        func @helper() { trap }
        export hidden func @make(%x: i8 zext) -> $two {
          %room = slot $both
          debug.at !make 4:2
          call @log()
          %made = call_indirect @helper(%room) : (ptr) -> $two
          ret %made
        }
        constructor @helper priority 7
        section "notes" = "abc"
        debug.unit c "/runtime"
        !b = debug.file "b.c"
        !make = debug.function "make" !b 3"#;
    insta::assert_snapshot!(merged(own, other));
}

#[test]
fn an_alias_stays_with_a_definition_that_loses_its_name() {
    let (weak, strong) =
        ("weak func @f() { trap }\nexport alias @a = @f", "export func @f() { ret }");
    for text in [merged(weak, strong), merged(strong, weak)] {
        for part in [
            "export func @f() {\nblock0:\n  ret",
            "alias @a = @f.2",
            "\nfunc @f.2() {\nblock0:\n  trap",
        ] {
            assert!(text.contains(part), "{text}");
        }
    }
}

#[test]
fn one_copy_of_a_comdat_stays_and_is_constructed_once() {
    let group = |value| {
        format!(
            "export data @x comdat \"x\" = i8 {value}\nfunc @init() comdat \"x\" {{ ret }}\nconstructor @init"
        )
    };
    let text = merged(&group(1), &group(2));
    assert!(text.contains("= i8 1") && !text.contains("= i8 2"), "{text}");
    assert_eq!(text.matches("constructor").count(), 1);
}

#[test]
fn an_import_keeps_its_demands() {
    assert_eq!(
        merged("import data @x export_name \"y\" retained secret", "export data @x = i8 1"),
        "export data @x secret export_name \"y\" retained = i8 1"
    );
    let text =
        merged("import func @f() import_module \"m\"", "import func @f() inline_only { ret }");
    assert!(text.contains("import_module \"m\"") && text.contains("  ret"), "{text}");
}

#[test]
fn clashes() {
    let errors = [
        ("import func @f(i32)", "type $p = struct { i64 }\nexport func @f($p) { ret }"),
        ("import func @f()", "export data @f = i8 1"),
        ("import data @x", "export data @x thread_local = i8 1"),
        ("import var @x: i32", "export var @x: i32 readonly = 1"),
        ("import func @f() import_module \"a\"", "import func @f() import_module \"b\""),
        ("import func @f() export_name \"a\"", "export func @f() export_name \"b\" { ret }"),
        ("target \"wasm32\"", "target \"wasm64\""),
        ("", "func @f() -> i32 { ret }"),
    ];
    insta::assert_snapshot!(errors.map(|(own, other)| clash(own, other)).join("\n"));
}

#[test]
fn a_merge_into_a_fork_arrives_with_its_patch() {
    let (own, other) = ("weak func @f() { trap }", "func @g() { ret }\nexport alias @f = @g");
    let (mut module, mut direct) = (parse(own), parse(own));
    direct.merge(&parse(other)).unwrap();
    let mut fork = module.fork();
    fork.merge(&parse(other)).unwrap();
    let patch = fork.finish();
    module.apply(patch).unwrap();
    assert_eq!((module.verify(), module.to_string()), (Ok(()), direct.to_string()));

    let outcome = module.fork().merge(&parse("import func @g()"));
    assert!(matches!(outcome, Err(MergeError::InheritedName(_))));
}

#[test]
fn only_hidden_definitions_that_nothing_outside_needs_become_local() {
    let mut module = parse(
        "shared hidden data @a comdat \"a\" = i8 1
         export hidden data @b = i8 1
         export data @c = i8 1
         import hidden data @d",
    );
    module.internalise(|name| name == "b");
    let linkages: Vec<_> = module.symbols().map(|own| module.declaration(own).linkage).collect();
    assert_eq!(linkages, [Linkage::Local, Linkage::Export, Linkage::Export, Linkage::Import]);
    assert_eq!(module.declaration(module.find("a").unwrap()).comdat, None);
}

#[test]
fn a_definition_that_loses_takes_its_export_name_with_it() {
    let (weak, strong) = ("weak data @x export_name \"y\" = i8 1", "export data @x = i8 2");
    assert_eq!(merged(weak, strong), strong);
    assert_eq!(merged(strong, weak), strong);
}

#[test]
fn a_tag_is_one_symbol_wherever_it_is_thrown_or_caught() {
    let own = "tag @private()\nimport tag @error(i32) forced";
    let other = "type $pair = struct { i8, i8 }
        export tag @error(i32)
        tag @private($pair)
        export func @f() {
          throw @private(any) [@error: done, @private: done]
        done:
          ret
        }";
    let text = merged(own, other);
    for part in [
        "export tag @error(i32) forced",
        "tag @private.2($pair)",
        "throw @private.2(any) [@error: done, @private.2: done]",
    ] {
        assert!(text.contains(part), "{text}");
    }
    let message = clash("import tag @error(i64)", "export tag @error(i32)");
    assert!(message.contains("a tag (i64)") && message.contains("a tag (i32)"), "{message}");
}
