//! Texts that do not parse, each with its place and its message.

use mirl_ir::Module;

/// Each text with `▸` at the place of its error, and the message below it.
fn errors(before: &str, texts: &[&str], after: &str) -> String {
    let describe = |text: &&str| {
        let whole = format!("{before}{text}{after}");
        let error = Module::parse(&whole).expect_err(text);
        let (left, right) = text.split_at(error.offset() - before.len());
        format!("{}\n    {error}\n", format!("{left}▸{right}").replace('\n', " ⏎ "))
    };
    texts.iter().map(describe).collect()
}

#[test]
fn version() {
    let texts = [
        "",
        "func @f()",
        "mirl",
        "mirl 0",
        "mirl 2\n# new syntax",
        "mirl 1.5",
        "mirl 1 2",
        "\0asm",
    ];
    insta::assert_snapshot!(errors("", &texts, ""));
}

#[test]
fn declarations() {
    let texts = [
        "fn @f()",
        "}",
        "func f()",
        "func @ ()",
        "func @\"\\xff\"()",
        "func @f(i32 i32)",
        "func @f(..., i32)",
        "func @f() readonly",
        "func @f() retained retained",
        "func @f() inline maybe",
        "func @f()\nvar @f: i32",
        "func @f() {\nret\nfunc @g() {\nret\n}",
        "target \"a\"\ntarget \"b\"",
        "features [\"simd\"]",
        "data @d",
        "data @d = \"open",
        "data @d = \"a\\q\"",
        "data @d = \"\\x+1\"",
        "data @d = \"\\u{d800}\"",
        "data @d = 5",
        "data @d = i129 5",
        "data @d = @nowhere",
        "data @d align 3 = []",
        "data @d = zeros -1",
        "var @v: i32 = 1.5",
        "alias @a = @a - 1",
        "type $t = i32",
        "type $t = struct { $t }",
        "type $t = struct { i0 }",
        "type $t = struct { <0 x i8> }",
        "type $t = struct { i8:9 }",
        "type $t = union { [i8] }",
        "type $t = [1 x i8]\ntype $t = [2 x i8]",
    ];
    insta::assert_snapshot!(errors("mirl 1\n", &texts, "\n"));
}

#[test]
fn instructions() {
    let texts = [
        "%a = plus %x, 1",
        "%a = is_zero %x",
        "%a = const i32 1",
        "%a = add %x",
        "%a = add %x 1",
        "%a = add i32 %x, 1",
        "%a = add %y, 1",
        "%a = add %x + 4, 1",
        "%a = add 1, 2",
        "%a = add %a, 1",
        "%a = add %x, 4294967296",
        "%a = add %x, -2147483649",
        "%a = add %x, 1 # one",
        "%a = add <2 x i8> <1, 2, 3>, any",
        "%a = fneg f32 1e39",
        "%a = fneg f32 nan:0x800000",
        "%a = ptr.add null, 0x80000000",
        "%a = zext %x",
        "%a = load null",
        "%a: i8 = load i32 null",
        "%x = clz %x",
        "%a = store null, %x",
        "%a, %b = call @f(1)",
        "call @d()",
        "call_indirect null()",
        "br nowhere",
        "ret\nret",
        "entry(%a: i32):",
        "a:\na:",
        "switch %x, a [1 a]",
    ];
    insta::assert_snapshot!(errors("mirl 1\ndata @d = []\nfunc @f(%x: i32) {\n", &texts, "\n}\n"));
}
