//! Where a function has a frame of roots, and where it needs none.

use mirl::{Compiler, ExportScope, OptLevel, Options, OutputKind};
use mirl_tests::{Case, LEVELS};

/// A collector that moves each root in the innermost frame by 100, and `keep`, which holds one across an indirect call.
fn program(callee: &str) -> Case {
    Case::parse(&format!(
        "mirl 1
        var @frames: ptr root_frames
        data @callees align 4 = [@callee, @other]
        func @collect() {{
          %frame = var.get @frames
          %place = ptr.add %frame, 8
          %old = load i32 %place
          %new = add %old, 100
          store %place, %new
          ret
        }}
        func @callee() {{
          {callee}
          ret
        }}
        func @other(%unused: i32) {{
          call @collect()
          ret
        }}
        export func @keep(%object: root) -> root {{
          %callee = load volatile ptr @callees
          call_indirect %callee() : ()
          ret %object
        }}"
    ))
}

/// Whether `keep` links a frame.
fn has_frame(case: &Case, options: Options) -> bool {
    let compiled = mirl::compile(case.module(), &options).unwrap();
    wasmprinter::print_bytes(compiled.bytes()).unwrap().contains("global.set")
}

#[test]
fn an_indirect_call_collects_if_a_function_that_it_may_reach_does() {
    for level in LEVELS {
        let mut compiler = Compiler::new(Options::new().level(level));
        for (callee, expected) in [("", 8), ("call @collect()", 108), ("", 8)] {
            let compiled = compiler.compile(program(callee).module()).unwrap();
            let run = format!("; run: keep(8) = {expected}\nmirl 1");
            Case::parse(&run).assert_behaviour(compiled.bytes());
        }
        assert!(!has_frame(&program(""), Options::new().level(level)));
    }
}

#[test]
fn an_indirect_call_collects_if_others_can_fill_the_table() {
    for options in [
        Options::new().output(OutputKind::Object),
        Options::new().link(|link| link.export_table = true),
        Options::new().link(|link| link.import_table = true),
        Options::new().link(|link| link.export_scope = ExportScope::All),
        Options::new().link(|link| link.exports.push("__indirect_function_table".into())),
    ] {
        assert!(has_frame(&program(""), options));
    }
}

#[test]
fn only_a_root_of_constant_data_is_left_out() {
    for (attribute, is_saved) in [("readonly", false), ("", true)] {
        let case = Case::parse(&format!(
            "mirl 1
            var @frames: ptr root_frames
            import func @collect()
            data @object {attribute} align 4 = [zeros 8]
            export func @keep() -> root {{
              %object = ptrtoroot @object
              call @collect()
              ret %object
            }}"
        ));
        assert_eq!(has_frame(&case, Options::new().level(OptLevel::None)), is_saved);
    }
}
