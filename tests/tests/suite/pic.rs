//! Position-independent code: its addresses, and what the optimiser may not assume of another module's symbols.

use mirl::{Module, OptLevel, Options, OutputKind};
use mirl_tests::Case;

const PROGRAM: &str = r#"
; run: sum() = 15
mirl 1
pic

export data @visible readonly align 4 = i32 1
export hidden data @inside align 4 = [i32 0, i32 2]
export func @shown() -> i32 { ret 4 }
func @private() -> i32 { ret 8 }
export hidden data @chosen align 4 = [null]

export func @sum() -> i32 {
  %a = load i32 @visible
  %b = load i32 @inside + 4
  %c = call_indirect @shown() : () -> i32
  store @chosen, @private
  %function = load volatile ptr @chosen
  %d = call_indirect %function() : () -> i32
  %low = add %a, %b
  %high = add %c, %d
  %sum = add %low, %high
  ret %sum
}
"#;

fn object(case: &Case, options: Options) -> Vec<u8> {
    case.compile(options.level(OptLevel::Speed).output(OutputKind::Object))
}

#[test]
fn an_object_finds_what_is_visible_through_the_global_offset_table() {
    let case = Case::parse(PROGRAM);
    case.assert_behaviour(&case.compile(Options::new().level(OptLevel::Speed).pic(true)));
    let object = object(&case, Options::new());
    wasmparser::validate(&object).unwrap();
    let wat = wasmprinter::print_bytes(object).unwrap();
    let code = wat.lines().filter(|line| !line.trim_start().starts_with("(@custom"));
    insta::assert_snapshot!(code.collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_stated_model_holds_only_for_an_object_and_yields_to_the_caller() {
    let (stated, plain) = (Case::parse(PROGRAM), Case::parse(&PROGRAM.replace("\npic\n", "\n")));
    assert_eq!(stated.compile(Options::new()), plain.compile(Options::new()));
    assert_eq!(object(&stated, Options::new().pic(false)), object(&plain, Options::new()));
    assert_eq!(object(&stated, Options::new()), object(&plain, Options::new().pic(true)));
}

#[test]
fn optimised_ir_still_reads_what_another_module_may_define() {
    let mut module = Module::parse(PROGRAM).unwrap();
    mirl::optimise(&mut module, &Options::new().level(OptLevel::Speed)).unwrap();
    let text = module.to_string();
    for kept in ["\npic\n", "load i32 @visible", "call_indirect @shown"] {
        assert!(text.contains(kept), "{kept}: {text}");
    }
}
