//! What depends on how far the optimiser gets: queries, bodies of imports, and calls that must go.

use mirl::{Module, OptLevel, Options, OutputKind};
use mirl_tests::{Case, LEVELS, Runner};

fn llvm(text: &str) -> Module {
    mirl_llvm::read(text.as_bytes()).unwrap().into_module().unwrap()
}

/// The module as text and back, so that nothing here depends on a reader but mirl's own.
fn case(text: &str) -> Case {
    Case::parse(&llvm(text).to_string())
}

fn object(level: OptLevel) -> Options {
    Options::new().output(OutputKind::Object).level(level)
}

const QUERIES: &str = r#"
@table = global [24 x i8] zeroinitializer
@replaceable = weak global [24 x i8] zeroinitializer
define internal i32 @known(i32 %n, double %x, ptr %p) alwaysinline {
  %a = call i1 @llvm.is.constant.i32(i32 %n)
  %b = call i1 @llvm.is.constant.f64(double %x)
  %c = call i1 @llvm.is.constant.p0(ptr %p)
  %ab = and i1 %a, %b
  %all = and i1 %ab, %c
  %r = zext i1 %all to i32
  ret i32 %r
}
define internal i32 @most(ptr %p) alwaysinline {
  %r = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false, i1 true, i1 false)
  ret i32 %r
}
define internal i32 @least(ptr %p) alwaysinline {
  %r = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 true, i1 true, i1 false)
  ret i32 %r
}
define i32 @literals(i32 %n) {
  %r = call i32 @known(i32 3, double 1.0, ptr null)
  ret i32 %r
}
define i32 @parameter(i32 %n) {
  %r = call i32 @known(i32 %n, double 1.0, ptr null)
  ret i32 %r
}
define i32 @slot(i32 %n) {
  %b = alloca [10 x i8]
  %p = getelementptr i8, ptr %b, i32 3
  %r = call i32 @most(ptr %p)
  ret i32 %r
}
define i32 @global(i32 %n) {
  %r = call i32 @least(ptr getelementptr (i8, ptr @table, i32 4))
  ret i32 %r
}
define i32 @before(i32 %n) {
  %r = call i32 @most(ptr getelementptr (i8, ptr @table, i32 -4))
  ret i32 %r
}
define i32 @weak(i32 %n) {
  %r = call i32 @most(ptr @replaceable)
  ret i32 %r
}"#;

#[test]
fn queries_are_answered_after_inlining() {
    let names = ["literals", "parameter", "slot", "global", "before", "weak"];
    for level in LEVELS {
        let mut runner = Runner::new(&case(QUERIES).compile(Options::new().level(level)));
        let answers = names.map(|name| runner.call(name, &[3.into()]).unwrap()[0].unwrap_i32());
        let is_optimised = level != OptLevel::None;
        assert_eq!(
            answers,
            if is_optimised { [1, 0, 7, 20, 0, -1] } else { [0, 0, -1, 0, -1, -1] }
        );
    }
}

/// The idiom of fortified headers: only a constant that is out of range leaves the call.
fn guarded_call(attribute: &str, argument: &str) -> Case {
    case(&format!(
        r#"declare void @too_big() "{attribute}"="at most 9"
define internal void @check(i32 %n) alwaysinline {{
entry:
  %is_known = call i1 @llvm.is.constant.i32(i32 %n)
  br i1 %is_known, label %known, label %either
known:
  %is_big = icmp ugt i32 %n, 9
  br label %either
either:
  %is_bad = phi i1 [ false, %entry ], [ %is_big, %known ]
  br i1 %is_bad, label %bad, label %good
bad:
  call void @too_big()
  ret void
good:
  ret void
}}
define void @f(i32 %x) {{
  call void @check(i32 {argument})
  ret void
}}"#
    ))
}

#[test]
fn a_call_that_outlives_optimisation_gets_its_error_or_warning() {
    let compile = |attribute, argument| {
        mirl::compile(guarded_call(attribute, argument).module(), &object(OptLevel::Speed))
    };
    for argument in ["9", "%x"] {
        assert!(compile("dontcall-error", argument).unwrap().warnings().is_empty());
    }
    assert_eq!(
        compile("dontcall-error", "10").unwrap_err().to_string(),
        "`f`: it calls `too_big`, which must not be called: at most 9"
    );
    let warned = compile("dontcall-warn", "10").unwrap();
    let warnings: Vec<_> = warned.warnings().iter().map(ToString::to_string).collect();
    assert_eq!(warnings, ["`f` calls `too_big`, which should not be called: at most 9"]);
}

#[test]
fn the_body_of_an_import_is_inlined_and_never_emitted() {
    let case = case(
        "define available_externally i32 @twice(i32 %x) {
           %r = mul i32 %x, 77
           ret i32 %r
         }
         define ptr @address() {
           ret ptr @twice
         }
         define i32 @f(i32 %x) {
           %r = call i32 @twice(i32 %x)
           ret i32 %r
         }",
    );
    for (level, copies) in [(OptLevel::None, 0), (OptLevel::Speed, 1)] {
        let wat = wasmprinter::print_bytes(case.compile(object(level))).unwrap();
        assert!(wat.contains("(import \"env\" \"twice\""), "{wat}");
        assert_eq!(wat.matches("i32.const 77").count(), copies, "{wat}");
    }
}

#[test]
fn a_query_about_a_secret_is_no_leak() {
    let case = Case::parse(
        "mirl 1\nexport func @f(%key: i64) -> i32 constant_time [0] {\nentry:\n\
         %is_known = is_constant %key\nbr_if %is_known, yes, no\nyes:\nret 1\nno:\nret 0\n}\n",
    );
    let report = mirl::check_constant_time(case.module(), &Options::new()).unwrap();
    assert!(report.findings().is_empty(), "{report:?}");
}
