//! Exceptions without their feature, and funclets that break LLVM's rules.

use mirl_ir::Features;
use mirl_llvm::ReadOptions;

use crate::{check, check_body};

#[track_caller]
fn check_funclets(marked: &str, cause: &str) {
    let head = r#"declare ptr @llvm.wasm.get.exception(token)
        define void @f(ptr %p) "target-features"="+exception-handling" personality ptr @f {"#;
    check(&format!("{head}\n{marked}\ndone: ret void\n}}"), cause);
}

#[test]
fn the_missing_feature_is_named() {
    for (marked, word) in [
        ("br label %b\nb: ^%c = cleanuppad within none []", "cleanuppad"),
        ("^%s = catchswitch within none [label %b] unwind to caller", "catchswitch"),
        ("^call void @llvm.wasm.throw(i32 0, ptr %p)", "llvm.wasm.throw"),
        (r#"^call void %p() [ "funclet"(token %c) ]"#, "funclet"),
    ] {
        check_body(marked, &format!("`{word}` needs the feature `exception-handling`"));
    }
}

#[test]
fn setjmp_is_lowered_only_with_the_feature() {
    let text = b"declare i32 @setjmp(ptr)
                 define i32 @f(ptr %p) { %value = call i32 @setjmp(ptr %p)  ret i32 %value }";
    let translate = |features| {
        ReadOptions::new().enable(features).read(text).unwrap().into_module().unwrap().to_string()
    };
    assert!(translate(Features::EXCEPTION_HANDLING).contains("call @__wasm_setjmp("));
    assert!(translate(Features::empty()).contains("call @setjmp("));
}

#[test]
fn funclets_that_break_the_rules() {
    let switch = "br label %done\na: %s = catchswitch within none [label %b] unwind to caller";
    for (marked, cause) in [
        (
            "br label %done\na: ^%x = landingpad i32 cleanup\nunreachable",
            "with the feature `exception-handling`, `landingpad` in place of funclets is not supported",
        ),
        (
            "^%c = cleanuppad within none []",
            "a pad must follow the phis of a block other than the entry",
        ),
        (
            "invoke void %p() to label %done unwind label ^%done",
            "this must unwind to a `cleanuppad` or a `catchswitch`",
        ),
        (
            "br label %done\na: ^%s = catchswitch within none [label %done] unwind label %a",
            "this pad unwinds to itself",
        ),
        (
            "br label %done\na: ^%s = catchswitch within none [label %done] unwind to caller",
            "a handler must start with a `catchpad`",
        ),
        (
            "br label %done\na: ^%s = catchswitch within none [label %b, label %b] unwind to caller",
            "a `catchswitch` without exactly one handler is not supported",
        ),
        (
            &format!("{switch}\nb: ^%c = catchpad within %s [ptr %p]"),
            "the type of an exception must be a global or null",
        ),
        (
            &format!("{switch}\nb: ^cleanupret from %s unwind to caller"),
            "this token is no funclet's",
        ),
        (
            &format!("{switch}\nb: ^%e = call ptr @llvm.wasm.get.exception(token %s)"),
            "this must follow the `catchpad` that it names",
        ),
        ("^call void @llvm.wasm.rethrow()", "a rethrow must name its pad in a `funclet` bundle"),
        ("^call void @llvm.wasm.throw(i32 2, ptr %p)", "the number of a tag must be 0 or 1"),
        (
            "^call void @llvm.wasm.throw(i32 1, ptr %p)",
            "`llvm.wasm.throw` without its declaration or a personality is not supported",
        ),
    ] {
        check_funclets(marked, cause);
    }
}
