//! Secrets in structs, arrays, tables and declared memories. `%n` is public and `%s` is secret.

use mirl::ct::Cause;
use mirl::{Error, Module, Options};
use mirl_tests::LEVELS;

use super::check;

fn module(head: &str, body: &str) -> Module {
    Module::parse(&format!("mirl 1\n{head} {{\n{body}\n}}\n").replace('|', "\n")).unwrap()
}

/// The check of the input and that of each compilation agree on `expected`.
#[track_caller]
fn assert_finds(module: &Module, expected: Option<Cause>) {
    let first = |report: &mirl::ct::Report| report.findings().first().map(|it| it.cause().clone());
    assert_eq!(first(&check(module)), expected, "{module}");
    for level in LEVELS {
        let found = match mirl::compile(module, &Options::new().level(level)) {
            Ok(compiled) => {
                assert_eq!(compiled.warnings().len(), 1, "{module}");
                None
            }
            Err(Error::Leak(report)) => first(&report),
            Err(error) => panic!("{error}\n{module}"),
        };
        assert_eq!(found, expected, "{level:?}\n{module}");
    }
}

#[test]
fn references_leak_by_what_an_engine_does_with_them() {
    let head = r#"features ["gc"] | heap $cell = struct { mut i32, mut anyref } | heap $words = array mut i32
        export table @t: funcref minimum 4
        export func @f(%n: i32, %s: i32, %c: ref $cell, %d: ref $cell, %w: ref $words) -> anyref constant_time [1]"#;
    for (cause, body) in [
        (
            None,
            "array.set %w, %n, %s | %x = array.get %w, 0 | struct.set %c, 0, %x | %r = struct.get %d, 1 | ret %r",
        ),
        (None, "%r = ref.i31 %s | %x = i31.get_u %r | array.fill %w, 0, %x, %n | ret %r"),
        (
            Some(Cause::Address),
            "struct.set %c, 0, %s | %x = struct.get %d, 0 | array.set %w, %x, 0 | ret null",
        ),
        (Some(Cause::Address), "table.set @t, %s, null | ret null"),
        (Some(Cause::Length), "%r = array.new $words 0, %s | ret %r"),
        (Some(Cause::Length), "array.copy %w, 0, %w, 1, %s | ret null"),
        (Some(Cause::CallTarget), "call_indirect @t[%s]() : () | ret null"),
        (Some(Cause::Branch), "%z = icmp.eq %s, 0 | %r = select %z, %c, %d | ret %r"),
        (Some(Cause::Branch), "%r = ref.i31 %s | struct.set %c, 1, %r | ret null"),
    ] {
        assert_finds(&module(head, body), cause);
    }
}

#[test]
fn a_standalone_module_has_integers_for_pointers_and_frames() {
    let head = r#"features ["bulk-memory", "multimemory"] | standalone | memory @m minimum 1 | memory @other minimum 1
        var @top: i32 display_name "__stack_pointer" = 4096 | export "m" = @m | export "other" = @other
        export func @f(%n: i32, %p: i32) -> i32 constant_time [*1[0..4]]"#;
    let spill = "%s = memory.load i32 @m, %p | %sp = var.get @top | %fp = sub %sp, 16 \
        | memory.store @m + 4, %fp, %s | memory.store @m + 8, %fp, %n";
    for (cause, start) in [
        (None, "%x = memory.load i32 @m + 4, %p"),
        (Some(Cause::Address), "%x = memory.load i32 @m, %p"),
        (None, &format!("{spill} | %x = memory.load i32 @m + 8, %fp")),
        (Some(Cause::Address), &format!("{spill} | %x = memory.load i32 @m + 4, %fp")),
        (Some(Cause::Address), "memory.store @other, %p, %n | %x = memory.load i32 @m, %p"),
        (Some(Cause::Address), "memory.copy @m, @m, %n, %p, 4 | %x = memory.load i32 @m, %n"),
    ] {
        assert_finds(
            &module(head, &format!("{start} | %y = memory.load i32 @m, %x | ret %y")),
            cause,
        );
    }
}
