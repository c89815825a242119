//! What crosses a module's border besides functions: wasm globals, data and custom sections.

use mirl::{Options, OutputKind};
use mirl_tests::{Case, Runner, Val};
use wasmparser::{Parser, Payload};
use wasmtime::{Global, GlobalType, Mutability, ValType};

#[test]
fn wasm_globals_are_imported_and_exported() {
    let case = Case::parse(
        r#"mirl 1
import var @step: i64 readonly import_module "host" import_name "stride"
export var @total: i64 export_name "total" = 100
export func @advance() {
entry:
  %step = var.get @step
  %total = var.get @total
  %sum = add %total, %step
  var.set @total, %sum
  ret
}"#,
    );
    let mut runner = Runner::with_imports(&case.compile(Options::new()), |linker, store| {
        let ty = GlobalType::new(ValType::I64, Mutability::Const);
        let step = Global::new(&mut *store, ty, Val::I64(11)).unwrap();
        linker.define(store, "host", "stride", step).unwrap();
    });
    runner.call("advance", &[]).unwrap();
    runner.call("advance", &[]).unwrap();
    assert_eq!(runner.global("total").i64(), Some(122));
}

#[test]
fn imported_data_is_left_to_a_linker() {
    let case = Case::parse(
        "mirl 1\nimport data @elsewhere\nexport func @f() -> ptr {\nentry:\nret @elsewhere + 4\n}\n",
    );
    let object = case.compile(Options::new().output(OutputKind::Object));
    let linking = custom_section(&object, "linking");
    assert!(linking.windows(9).any(|bytes| bytes == b"elsewhere"));
    assert!(!custom_section(&object, "reloc.CODE").is_empty());
    let message = mirl::compile(case.module(), &Options::new()).unwrap_err().to_string();
    assert!(message.contains("`elsewhere`"), "{message}");
}

#[test]
fn weak_data_that_nobody_defines_is_null() {
    let case = Case::parse(
        "; run: f() = 0\nmirl 1\nweak import data @maybe\nexport func @f() -> ptr {\nentry:\nret @maybe\n}\n",
    );
    case.assert_behaviour(&case.compile(Options::new()));
}

#[test]
fn custom_sections_of_one_name_are_joined() {
    let case = Case::parse("mirl 1\nsection \"notes\" = \"a\\0\"\nsection \"notes\" = \"\\xff\"\n");
    for output in [OutputKind::Module, OutputKind::Object] {
        assert_eq!(
            custom_section(&case.compile(Options::new().output(output)), "notes"),
            b"a\0\xff"
        );
    }
}

/// The contents of the sections of this name.
fn custom_section(wasm: &[u8], name: &str) -> Vec<u8> {
    let contents = Parser::new(0).parse_all(wasm).filter_map(|payload| match payload.unwrap() {
        Payload::CustomSection(section) if section.name() == name => Some(section.data()),
        _ => None,
    });
    contents.flatten().copied().collect()
}
