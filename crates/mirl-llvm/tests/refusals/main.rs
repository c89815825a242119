//! Bad input gives an error with its place and its cause, and never a panic.

mod bitcode;
mod exceptions;

use mirl_llvm::{Cause, Error};

fn refusal(text: &[u8]) -> Error {
    mirl_llvm::read(text).and_then(|file| file.into_module()).expect_err("the text was accepted")
}

/// Checks that `marked` is refused at its `^`, for `cause`.
#[track_caller]
fn check(marked: &str, cause: &str) {
    let error = refusal(marked.replace('^', "").as_bytes());
    assert_eq!((error.cause().to_string(), Some(error.offset())), (cause.into(), marked.find('^')));
}

#[track_caller]
fn check_body(marked: &str, cause: &str) {
    check(&format!("define void @f(i32 %x, ptr %p) {{\n{marked}\n  ret void\n}}"), cause);
}

#[test]
fn other_formats_and_machines() {
    assert_eq!(refusal(b"\xFF\xFE;\0").cause(), &Cause::Utf16);
    assert_eq!(refusal(b";\0 \0").cause(), &Cause::Utf16);
    check(
        r#"target triple = ^"x86_64-pc-linux-gnu""#,
        "the file is for `x86_64-pc-linux-gnu`, and mirl compiles only for wasm32 and wasm64: make it with `--target=wasm32-wasip1`",
    );
    check(
        r#"target datalayout = ^"e-p:32:32-f128:64""#,
        "the data layout entry `f128:64` is not supported",
    );
}

#[test]
fn a_comment_cannot_swallow_a_file_whose_lines_end_in_carriage_returns() {
    check("\n; note\r^oops\r", "expected a definition or a declaration, found `oops`");
}

#[test]
fn what_mirl_lacks_is_named() {
    check_body(
        "call void ^@llvm.coro.end.p0()",
        "the intrinsic `llvm.coro.end.p0` is not supported",
    );
    check_body(
        "call void ^@llvm.memcpy.element.unordered.atomic.p0()",
        "the intrinsic `llvm.memcpy.element.unordered.atomic.p0` is not supported",
    );
    check_body(
        r#"call void asm ^"nop", ""()"#,
        "inline assembly that is not empty is not supported",
    );
    check_body("%y = alloca ^x86_fp80", "the type `x86_fp80` is not supported");
    check_body(
        "%y = load ptr ^addrspace(2), ptr %p",
        "this use of `addrspace(2)` is not supported",
    );
    check_body("^%y = load ptr addrspace(10), ptr %p", "a reference in memory is not supported");
    check_body(
        "%y = alloca ptr addrspace(10)\n ^store ptr %y, ptr %p",
        "this use of the address of a reference is not supported",
    );
    check_body(
        "^%y = load i32, ptr addrspace(1) null",
        "this use of `addrspace(1)` is not supported",
    );
    check_body("%y = load i8^*, i8** %p", "a typed pointer, from before LLVM 15, is not supported");
    check_body(
        "call ^swifttailcc void @f()",
        "the calling convention `swifttailcc` is not supported",
    );
    check_body(
        "^call swiftcc void (...) @f()",
        "`swiftcc` with variadic arguments is not supported",
    );
    check_body(
        "^%y = load atomic i32, ptr %p seq_cst, align 1",
        "an atomic access that is not naturally aligned is not supported",
    );
    check(
        "@a = global i16 ^ptrtoint (ptr @a to i16)",
        "an initializer that no linker can compute is not supported",
    );
    check("$c = comdat ^largest", "the kind of comdat `largest` is not supported");
}

#[test]
fn a_word_that_is_refused_or_unknown_is_named() {
    for (marked, what) in [
        ("declare void @f() ^safestack", "the attribute `safestack`"),
        ("attributes #0 = { nounwind ^newfangled }", "the attribute `newfangled`"),
        (r#"attributes #0 = { ^"split-stack" }"#, "the attribute `split-stack`"),
        (r#"declare void @f(ptr ^"mine"="1")"#, "the attribute `mine`"),
        ("declare void @f(ptr ^nest)", "the attribute `nest`"),
        ("@g = global i8 0, ^sanitize_memtag", "the attribute `sanitize_memtag`"),
        ("@g = global i8 0, ^!pcsections !{}", "the kind of metadata `pcsections`"),
        ("define void @f() {\nret void, ^!mine !{}\n}", "the kind of metadata `mine`"),
        ("^!mine = !{}", "the named metadata `mine`"),
        ("!llvm.module.flags = !{!0}\n!0 = !{i32 4, !^\"kcfi\", i32 1}", "the module flag `kcfi`"),
        (r#"^define void @f() "instrument-function-entry"="g" { ret void }"#, "the hook `g`"),
    ] {
        check(marked, &format!("{what} is not supported"));
    }
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_refused() {
    let head = "@s = constant [8 x i8] c\"!9 #9 !a\" ; !8 !b !8\n";
    let rest = r#"define void @f() #0 {
  call void @llvm.trap() #1, !srcloc !2
  ret void
}
declare void @llvm.trap()
attributes #0 = { nounwind "target-cpu"="mvp" }
attributes #1 = { cold }
!llvm.module.flags = !{!0}
!llvm.ident = !{!1}
!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{!"a front end"}
!2 = distinct !{!3}
!3 = !{i64 7}"#;
    let text = format!("{head}{rest}");
    assert!(!is_refused(text.as_bytes()));
    for length in head.len() + 1..text.len() {
        assert!(is_refused(&text.as_bytes()[..length]), "{}", &text[..length]);
    }
    assert!(!is_refused(format!("{text}\n^0 = blockcount: 0").as_bytes()));
    check("declare void @f() ^#0", "`#0` is not defined: the file may be cut short");
}

#[test]
fn broken_rules() {
    check_body("%y = add i32 %x, ^%z", "`%z` is not defined");
    check_body("br label ^%nowhere", "`%nowhere` is not defined");
    check_body("call void ^@g()", "`@g` is not defined");
    check_body("^%x = add i32 1, 2", "`%x` is defined twice");
    check_body("%y = add i64 ^%x, 1", "a value of type i32 is used as i64");
    check_body("%y = add i32 %x ^1", "expected `,`, found `1`");
    check_body("%y = load i32, ptr %p, align ^3", "an alignment must be a power of two");
    check_body("top: br label ^%top", "no branch may lead to the entry block");
    check_body(
        "br label %a\na: ^%y = phi i32 [ 1, %0 ]\nbr label %a",
        "a phi of this block lacks an entry for a predecessor",
    );
    check("@a = global [2 x i8] [i8 1^]", "this constant does not fit its type");
    check("@a = global i8 1\n^stray", "expected the end of the line, found `stray`");
    check("%t = type { ^%t }", "`%t` is not defined");
    check("define void @f() ^{\n  ret void", "this body is never closed");
}

#[test]
fn limits() {
    let deep = 100_000;
    let chain: String = (0..deep).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect();
    for text in [
        format!("@a = global {}", "[1 x ".repeat(deep)),
        format!("{chain}%t{deep} = type {{}}"),
        format!("@a = global {}", "ptr getelementptr (i8, ".repeat(deep)),
        "@a = alias i8, ptr @b\n@b = alias i8, ptr @a".into(),
        "declare void @f([1000000000 x i8])".into(),
        "@a = external global [4000000000 x [4000000000 x i8]]".into(),
        "@a = global i4097 0".into(),
    ] {
        let error = refusal(text.as_bytes());
        assert!(matches!(error.cause(), Cause::Limit { .. }), "{error}");
    }
}

/// A seeded xorshift generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }
}

/// Changes a byte, or drops, replaces or repeats a word. Words get past the grammar more often.
fn mutate(text: &[u8], random: &mut Random) -> Vec<u8> {
    let mut words: Vec<&[u8]> = text.split_inclusive(|byte| b" \n(),".contains(byte)).collect();
    let (place, other) = (random.below(words.len()), words[random.below(words.len())]);
    match random.below(5) {
        0 => _ = words.remove(place),
        1 => words.insert(place, other),
        2 | 3 => words[place] = other,
        _ => {
            let mut bytes = text.to_vec();
            bytes[random.below(text.len())] = random.below(256) as u8;
            return bytes;
        }
    }
    words.concat()
}

/// Whether `text` is refused, by the reader or by the verifier.
fn is_refused(text: &[u8]) -> bool {
    match mirl_llvm::read(text).and_then(|file| file.into_module()) {
        Ok(module) => module.verify().is_err(),
        Err(error) => {
            assert!(error.offset() <= text.len(), "{error}");
            true
        }
    }
}

#[test]
fn damaged_files_never_panic() {
    const MUTANTS: usize = 1000;
    insta::glob!("..", "translation/*.ll", |path| {
        let text = std::fs::read(path).unwrap();
        let mut random = Random(text.len() as u64);
        let cut = (0..text.len()).filter(|&length| is_refused(&text[..length])).count();
        let mutated = (0..MUTANTS).filter(|_| is_refused(&mutate(&text, &mut random))).count();
        assert!(cut > text.len() / 2 && mutated > MUTANTS / 2, "{cut} and {mutated} refused");
    });
}

#[test]
fn a_line_as_llvm_prints_it_is_checked_like_any_other() {
    let check = |line: &str, cause| {
        check(&format!("define void @f(i32 %0, ptr %1) {{\n  {line}\n  ret void\n}}"), cause);
    };
    check("^%1 = load i32, ptr %1, align 4", "`%1` is defined twice");
    check("%3 = load i32, ptr ^%0, align 4", "a value of type i32 is used as ptr");
    check("%3 = load i32, ptr %1, align ^3", "an alignment must be a power of two");
    check("store i64 ^%0, ptr %1, align 8", "a value of type i32 is used as i64");
    check("%3 = add i32 %0, ^%1x", "`%1x` is not defined");
    check("%3 = icmp eq ptr %1, ^0", "expected a value of type ptr, found `0`");
}
