//! One small function for each rule. `%n` is public; `%s`, `@key` and the first 16 bytes at `%p` are secret.

use mirl::ct::{Cause, Verdict};
use mirl::{Error, Module, OptLevel, Options, OutputKind, Warning};

use super::{assert_hides_secrets, builds, check, leaks_unchecked, module};

/// The lines of `f` have `|` between them, and further declarations follow `||`.
pub(super) fn case(text: &str) -> Module {
    let (body, others) = text.split_once("||").unwrap_or((text, ""));
    let head = "export func @f(%n: i32, %s: i32, %p: ptr) -> i32 constant_time [1, *2[0..16]]";
    module(&format!("mirl 1\n{head} {{\n{body}\n}}\n{others}\n").replace('|', "\n"))
}

/// Ends a case with an access that `%x` steers.
const INDEX_BY_X: &str =
    "%i = and %x, 15 | %at = ptr.add %p, %i | %b = load volatile i8 %at | ret 0";

pub(super) fn steered(start: &str, others: &str) -> Module {
    case(&format!("{start} | {INDEX_BY_X} || {others}"))
}

pub(super) fn assert_leaks(module: &Module, cause: &Cause) {
    assert_eq!(
        check(module).findings().first().map(|first| first.cause()),
        Some(cause),
        "{module}"
    );
    assert!(builds(module).iter().all(|build| matches!(build, Err(Error::Leak(_)))), "{module}");
    assert!(leaks_unchecked(module), "{module}");
}

pub(super) fn assert_clean(module: &Module) {
    assert_eq!(check(module).findings(), [], "{module}");
    builds(module).into_iter().for_each(|build| {
        assert_hides_secrets(module, &build.unwrap_or_else(|error| panic!("{error}\n{module}")))
    });
}

#[test]
fn each_kind_of_leak_is_found_and_is_real() {
    let callees = "func @a() -> i32 { | ret 1 | } | func @b() -> i32 { | ret 2 | }";
    for (cause, text) in [
        (Cause::Branch, "%c = icmp.eq %s, 0 | br_if %c, yes, no | yes: | ret 1 | no: | ret %n"),
        (
            Cause::Branch,
            "switch %s, no [0: yes, 1: one] | yes: | ret 1 | one: | ret 7 | no: | ret %n",
        ),
        (Cause::Branch, "%c = icmp.eq %s, 1 | trap_if %c | ret 0"),
        (Cause::Address, "%c = icmp.eq %s, 0 | %at = select %c, %p, @key | store %at, %n | ret 0"),
        (Cause::Length, "%length = and %s, 7 | mem.fill %p, 0, %length | ret 0"),
        (Cause::Division, "%q = udiv %s, 3329 | ret %q"),
        (
            Cause::Division,
            "%w = zext %s to i128 | %q = urem %w, 10 | %r = trunc %q to i32 | ret %r",
        ),
        (
            Cause::Float,
            "%x = bitcast %s to f32 | %y = fmul %x, %x | %r = bitcast %y to i32 | ret %r",
        ),
        (
            Cause::CallTarget,
            &format!(
                "%c = icmp.eq %s, 0 | %g = select %c, @a, @b | %r = call_indirect %g() : () -> i32 | ret %r || {callees}"
            ),
        ),
    ] {
        assert_leaks(&case(text), &cause);
    }
}

#[test]
fn a_secret_is_followed_everywhere() {
    let copy = "func @copy(%to: ptr, %from: ptr) inline never { | %v = load i32 %from | store %to, %v | ret | }";
    for (start, others) in [
        ("%x = load i32 @key", ""),
        ("%q = ptr.add %p, 14 | %x = load i32 %q", ""),
        ("%room = slot i32 | call @copy(%room, %p) | %x = load i32 %room", copy),
        ("%room = slot i32, count 8 | mem.copy %room, %p, i32 32 | %x = load i32 %room + 12", ""),
        (
            "%k = and %n, 16 | %q = ptr.add %p, 16 | %r = ptr.add %q, %k | store %r, %s | %x = load i32 %q",
            "",
        ),
        (
            "%cell = slot ptr | store volatile %cell, %p | %q = load volatile ptr %cell | %x = load i32 %q",
            "",
        ),
        (
            "%a = ptrtoint %p to i32 | %m = xor %a, %n | %o = xor %m, %n | %q = inttoptr %o to ptr | %x = load i32 %q",
            "",
        ),
        ("%q = load ptr @table | %x = load i32 %q", "export data @table align 4 = @key"),
        (
            "%g = load ptr @table | %x = call_indirect %g() : () -> i32",
            "data @table readonly align 4 = @get | func @get() -> i32 { | %v = load i32 @key | ret %v | }",
        ),
        (
            "%x = call @second(%n, %s)",
            "func @second(%a: i32, ...) -> i32 { | %list = slot ptr | %first = va.start | store %list, %first | %v = va.arg i32 %list | ret %v | }",
        ),
        ("%room = stack.alloc i32 16 | store %room, %s | %x = load volatile i32 %room", ""),
        (
            "%pair = make [2 x i32] %n, %s | %x = call @last(%pair)",
            "func @last(%v: [2 x i32]) -> i32 inline never { | %r = extract %v, 1 | ret %r | }",
        ),
        (
            "entry: | br turn(i32 0, %n, %n) | turn(%k: i32, %u: i32, %x: i32): | %next = add %k, 1 | %c = icmp.ult %k, 5 | br_if %c, turn(%next, %s, %u), done | done:",
            "",
        ),
        // What one call leaves, the next finds.
        ("%x = var.get @left | var.set @left, %s", "var @left: i32 = 0"),
    ] {
        assert_leaks(&steered(start, others), &Cause::Address);
    }
}

#[test]
fn what_is_public_stays_so() {
    let fill = |test: &str| {
        format!(
            "entry: | br turn(i32 0) | turn(%k: i32): | %q = ptr.add %p, %k | store %q, %s | %next = add %k, 4 | %c = {test} | br_if %c, turn(%next), done | done: | %r = ptr.add %p, 16 | %x = load i32 %r"
        )
    };
    let clamp = "%c = icmp.ult %n, 12 | %k = select %c, %n, 12 | %q = ptr.add %p, %k | store %q, %s, align 1 | %r = ptr.add %p, 16 | %x = load i32 %r";
    for start in [
        &fill("icmp.ne %next, 16"),
        &fill("icmp.ult %k, 12"),
        clamp,
        "store %p, %n | %x = load volatile i32 %p",
        "%room = slot i32, count 8 | %q = ptr.add %p, 12 | mem.copy %room, %q, i32 8 | %x = load volatile i32 %room + 4",
        "%zero = and %s, 0x100 | %none = lshr %zero, 9 | %x = declassify %none",
    ] {
        assert_clean(&steered(start, ""));
    }
}

#[test]
fn selects_and_wide_arithmetic_take_no_branch() {
    let choose = |ty: &str, bits: &str| {
        format!(
            "%c = icmp.slt %s, %n | %a = sext %s to {bits} | %b = xor %a, 77 | %x = bitcast %a to {ty} | %y = bitcast %b to {ty} | %z = select %c, %x, %y | %w = bitcast %z to {bits} | %r = trunc %w to i32 | ret %r"
        )
    };
    for text in [
        &choose("f64", "i64"),
        &choose("<4 x i32>", "i128"),
        "%c = icmp.slt %s, %n | %x = bitcast %s to f32 | %z = select %c, %x, 1.0 | %r = bitcast %z to i32 | ret %r",
        "%a = sext %s to i200 | %b = rotl %a, %a | %r = trunc %b to i32 | ret %r",
        "%a = trunc %s to i24 | %b = lshr %a, %a | %r = zext %b to i32 | ret %r",
        "%a = sext %s to i256 | %b = mul %a, %a | %c = shl %b, %a | %d = smax %c, %b | %e = clz %d | %r = trunc %e to i32 | ret %r",
    ] {
        assert_clean(&case(text));
    }
}

#[test]
fn what_cannot_be_seen_into_is_never_clean() {
    let down = "func @down(%k: i32, %v: i32) -> i32 { | entry: | %c = icmp.eq %k, 0 | br_if %c, done, more | more: | %less = sub %k, 1 | %r = call @down(%less, %v) | ret %r | done: | ret %v | }";
    for (cause, text) in [
        (Cause::Import("send".to_owned()), "call @send(%p) | ret 0 || import func @send(ptr)"),
        (
            Cause::Import("own".to_owned()),
            "call @own(%s) | ret 0 || weak func @own(%v: i32) { | ret | }",
        ),
        (Cause::UnknownCallee, "%g = inttoptr %n to ptr | call_indirect %g(%s) : (i32) | ret 0"),
        (Cause::Recursion, &format!("%r = call @down(%n, %s) | ret %r || {down}")),
    ] {
        let module = case(text);
        assert_eq!(
            (check(&module).verdict(), check(&module).findings()[0].cause()),
            (Verdict::Unread, &cause)
        );
        let compiled = mirl::compile(&module, &Options::new().output(OutputKind::Object)).unwrap();
        assert!(
            matches!(compiled.warnings(), [Warning::ConstantTime, Warning::Unread(finding)] if *finding.cause() == cause),
            "{module}"
        );
    }
    assert_eq!(
        check(&case("call @log(%n) | ret %s || import func @log(i32)")).verdict(),
        Verdict::Clean
    );
}

#[test]
fn the_c_library_is_known_by_name() {
    let library =
        "import func @memcmp(ptr, ptr, i32) -> i32 | import func @memcpy(ptr, ptr, i32) -> ptr";
    let compare = |offset| {
        case(&format!(
            "%room = slot i8, count 32 | %to = call @memcpy(%room, %p, 32) | %r = call @memcmp(%room + {offset}, %room + 24, 8) | ret %r || {library}"
        ))
    };
    assert_eq!(check(&compare(12)).findings()[0].cause(), &Cause::Comparison);
    assert_eq!(check(&compare(16)).verdict(), Verdict::Clean);
}

#[test]
fn a_leak_shows_its_path_and_callers_and_can_be_allowed() {
    let module = case(
        "%v = load i32 %p | %w = add %v, 1 | %r = call @third(%w) | ret %r || func @third(%a: i32) -> i32 { | %q = udiv %a, 3 | ret %q | }",
    );
    let expected = "a division depends on a secret, in `third` at case.mirl:9\nthe secret is what parameter 2 of `f` points to\n\
                    it passes through `f` at case.mirl:3\nit passes through `f` at case.mirl:4\ncalled from `f` at case.mirl:5";
    for level in [OptLevel::None, OptLevel::Speed] {
        assert_eq!(
            mirl::compile(&module, &Options::new().level(level)).unwrap_err().to_string(),
            expected
        );
        assert!(
            mirl::compile(&module, &Options::new().level(level).allow_leak("third", 9)).is_ok()
        );
        assert!(
            mirl::compile(&module, &Options::new().level(level).allow_leak("third", 10)).is_err()
        );
    }
}

/// Each level calls the next twice, so only one run for each context gets to the end.
#[test]
fn a_callee_is_run_once_for_each_context() {
    let level = |n| {
        format!(
            "func @g{n}(%x: i32) -> i32 {{ | %y = call @g{0}(%x) | %z = call @g{0}(%y) | ret %z | }} | ",
            n + 1
        )
    };
    let callees = |depth| {
        format!(
            "{}func @g{depth}(%x: i32) -> i32 {{ | ret %x | }}",
            (0..depth).map(level).collect::<String>()
        )
    };
    assert_eq!(
        check(&case(&format!("%r = call @g0(%s) | ret %r || {}", callees(60)))).verdict(),
        Verdict::Clean
    );
    assert_eq!(
        check(&case(&format!("%r = call @g0(%s) | ret %r || {}", callees(5000)))).verdict(),
        Verdict::Unread
    );
}

#[test]
fn marks_are_kept_by_the_text_and_checked_by_the_verifier() {
    let text = "mirl 1\n\nvar @v: i32 secret = 0\nimport func @f(i32, ptr, ptr) constant_time [0, *1, *2[4..8], *2[16..]]\n";
    assert_eq!(Module::parse(text).unwrap().to_string(), text);
    for wrong in ["[3]", "[*0]"] {
        let module =
            Module::parse(&format!("mirl 1\nimport func @f(i32) constant_time {wrong}")).unwrap();
        assert!(module.verify().unwrap_err()[0].to_string().contains("is not a parameter"));
    }
}

#[test]
fn a_difference_of_addresses_leads_to_the_data_that_it_counts_up_to() {
    let start = "%distance = load i32 @link | %to = ptr.add @link, %distance | %x = load i32 %to";
    assert_leaks(
        &steered(start, "data @link align 4 readonly = i32 @key - @link"),
        &Cause::Address,
    );
}
