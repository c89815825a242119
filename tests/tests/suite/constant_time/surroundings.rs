//! Secrets that come by way of what surrounds a constant-time function: its callers, other objects, other
//! threads and earlier calls. Each leak has a twin that differs in little, and is clean.

use mirl::ct::Verdict::{self, Clean, Leak, Unread};
use mirl::{Error, Features, Module, OptLevel, Options, OutputKind, Target, Warning};

const KEY: &str = "data @key secret align 4 = zeros 16";
/// Leaks `%x`.
const DIVIDE: &str = "%quotient = udiv 1000, %x | ret %quotient | }";
/// Leaks what its parameter points to, which is not marked.
const USE: &str = "func @use(%p: ptr) -> i32 constant_time { | %x = load i32 %p | %q = udiv 1000, %x | ret %q | }";
const LOG: &str = "import func @log()";

/// The check of the input, and that of each compilation, must all come to `expected`. Lines have `|` between them.
#[track_caller]
pub(super) fn assert_verdict(expected: Verdict, parts: &[&str]) {
    let text = format!("mirl 1\n{}\n", parts.join("\n").replace('|', "\n"));
    let module = Module::parse(&text)
        .unwrap_or_else(|error| panic!("{error} at `{:.40}`", &text[error.offset()..]));
    let row = Target::named("wasm32-wasip1-threads").unwrap();
    let more = module.features().unwrap_or_default() | Features::TAIL_CALL;
    let row = row.clone().with_features(row.features() | more);
    let options = Options::new().target(row).output(OutputKind::Object).threads(1);
    let report = mirl::check_constant_time(&module, &options).unwrap();
    assert_eq!(report.verdict(), expected, "{text}{report:#?}");
    for level in [OptLevel::None, OptLevel::Speed, OptLevel::Size] {
        let compiled = mirl::compile(&module, &options.clone().level(level));
        let verdict = match compiled.as_ref().map(|compiled| compiled.warnings()) {
            Ok([Warning::ConstantTime]) => Clean,
            Ok(_) => Unread,
            Err(Error::Leak(_)) => Leak,
            Err(error) => panic!("{error}"),
        };
        assert_eq!(verdict, expected, "at {level:?}\n{text}");
    }
}

#[test]
fn a_definition_that_may_be_replaced_is_not_relied_on() {
    let caller =
        "export func @f(%k: i32) -> i32 constant_time [0] { | %r = call @g(%k) | ret %r | }";
    let same = "(%k: i32) -> i32 inline never { | ret %k | }";
    for (linkage, verdict) in [("", Clean), ("export", Clean), ("weak", Unread), ("shared", Unread)]
    {
        assert_verdict(verdict, &[caller, &format!("{linkage} func @g{same}")]);
        assert_verdict(verdict, &[caller, &format!("func @h{same} | {linkage} alias @g = @h")]);
    }
    let indirect = "export func @f(%k: i32) -> i32 constant_time [0] { | %g = load ptr @table | %r = call_indirect %g(%k) : (i32) -> i32 | ret %r | }";
    for (linkage, verdict) in [("", Clean), ("weak", Unread)] {
        let table = format!("{linkage} data @table readonly align 4 = @h | func @h{same}");
        assert_verdict(verdict, &[indirect, &table]);
    }
}

#[test]
fn a_weak_callee_may_read_any_global() {
    let caller = "export func @f() -> i32 constant_time { | %r = call @g() | ret %r | }";
    let callee = ["weak func @g() -> i32 { | %x = load i32 @key", DIVIDE].join("|");
    assert_verdict(Unread, &[caller, &callee, KEY]);
    assert_verdict(Clean, &[caller, &callee, &KEY.replace("secret", "")]);
}

#[test]
fn only_the_c_library_is_known_by_name() {
    let caller =
        "export func @f(%p: ptr) constant_time [*0] { | %r = call @memset(%p, 0, 16) | ret | }";
    let own = "weak func @memset(%p: ptr, %byte: i32, %size: i32) -> ptr { | ret %p | }";
    let import = "import func @memset(ptr, i32, i32) -> ptr";
    assert_verdict(Clean, &[caller, import]);
    assert_verdict(Unread, &[caller, own]);
    assert_verdict(Unread, &[caller, &format!("{import} import_module \"host\"")]);

    let caller = "export func @f(%a: f64) -> f64 constant_time { | %r = sin %a | ret %r | }";
    let own = "export func @sin(%a: f64) -> f64 { | %k = load f64 @key, align 4 | %r = fdiv %a, %k | ret %r | }";
    assert_verdict(Clean, &[caller, KEY]);
    assert_verdict(Unread, &[caller, KEY, own]);
}

#[test]
fn an_import_may_read_what_is_visible_and_call_back() {
    let f = "export func @f(%k: i32) constant_time [0] { | store @state, %k | call @log() | store @state, i32 0 | ret | }";
    let state = "data @state align 4 = zeros 4";
    let reader = ["func @read() -> i32 { | %x = load i32 @state", DIVIDE].join("|");
    for (verdict, others) in [
        (Clean, state.to_owned()),
        (Unread, format!("export {state}")),
        (Unread, format!("{state} | export alias @other = @state")),
        (Unread, format!("{state} | export data @pointer align 4 = @state")),
        (Unread, format!("{state} | export func @where() -> ptr {{ | ret @state | }}")),
        (Unread, format!("{state} | export {reader}")),
        (Unread, format!("{state} | {reader} | export data @hook align 4 = @read")),
        (Clean, format!("{state} | export func @clear() {{ | store @state, i32 0 | ret | }}")),
    ] {
        assert_verdict(verdict, &[f, LOG, &others]);
    }
}

#[test]
fn an_import_may_keep_a_pointer() {
    let f = |shown| {
        format!(
            "export func @f(%k: i32) constant_time [0] {{ | %a = slot i32 | %b = slot i32 | call @keep({shown}) | store volatile %a, %k | call @log() | ret | }} | import func @keep(ptr) | {LOG}"
        )
    };
    assert_verdict(Unread, &[&f("%a")]);
    assert_verdict(Clean, &[&f("%b")]);
}

#[test]
fn a_pointer_that_is_saved_is_followed() {
    let current = "data @current align 4 = [null]";
    let user =
        "export func @f() -> i32 constant_time { | %p = load ptr @current | %x = load i32 %p";
    let saver = |marks, saved| {
        format!("export func @save(%p: ptr) {marks} {{ | store @current, {saved} | ret | }}")
    };
    for (verdict, marks, saved) in [
        (Leak, "constant_time", "@key"),
        (Leak, "", "@key"),
        (Unread, "constant_time [*0]", "%p"),
        (Clean, "constant_time", "%p"),
    ] {
        assert_verdict(verdict, &[KEY, current, user, DIVIDE, &saver(marks, saved)]);
    }
    let user = "export func @f(%context: ptr) -> i32 constant_time { | %p = load ptr %context | %x = load i32 %p";
    let saver = |marks| {
        format!(
            "export func @save(%context: ptr, %p: ptr) constant_time {marks} {{ | store %context, %p | ret | }}"
        )
    };
    assert_verdict(Unread, &[user, DIVIDE, &saver("[*1]")]);
    assert_verdict(Clean, &[user, DIVIDE, &saver("")]);
}

#[test]
fn a_pointer_of_unknown_origin_may_lead_to_an_escaped_global() {
    let f = "data @current align 4 = [null] | export func @f(%k: i32) -> i32 constant_time [0] { | %p = load ptr @current";
    let state = "data @state align 4 = zeros 4";
    for body in ["store %p, %k | %x = load i32 @state", "store @state, %k | %x = load i32 %p"] {
        assert_verdict(Unread, &[f, body, DIVIDE, &format!("export {state}")]);
        assert_verdict(Clean, &[f, body, DIVIDE, state]);
    }
}

#[test]
fn a_cursor_may_point_into_its_own_context() {
    let f = |marks| {
        format!(
            "export func @f(%context: ptr, %k: i32, %other: ptr) -> i32 constant_time {marks} {{ | entry: | %cursor = load ptr %context | %buffer = ptr.add %context, 4"
        )
    };
    assert_verdict(Unread, &[&f("[1]"), "store %cursor, %k | %x = load i32 %buffer", DIVIDE]);
    assert_verdict(Clean, &[&f("[1]"), "store %cursor, %k | %x = load i32 %other", DIVIDE]);
    assert_verdict(Unread, &[&f("[*0[4..]]"), "%x = load i32 %cursor", DIVIDE]);
    assert_verdict(Clean, &[&f("[*2]"), "%x = load i32 %cursor", DIVIDE]);
    let overwritten = "store %buffer, i32 0 | store %cursor, i32 1 | %v = load i32 %buffer | %c = icmp.eq %v, 0 | br_if %c, done, more | done: | ret 0 | more: | %x = add %k, 1";
    assert_verdict(Leak, &[&f("[1]"), overwritten, DIVIDE]);
}

#[test]
fn what_a_caller_passes_is_followed() {
    let by_value = ["func @divide(%x: i32) -> i32 constant_time {", DIVIDE].join("|");
    let derive = "func @derive(%out: ptr, %k: i32) constant_time [1] { | store %out, %k | ret | }";
    let pass = "func @pass(%p: ptr) -> i32 inline never { | %r = call @use(%p) | ret %r | }";
    let get = "func @get() -> i32 inline never { | %v = load i32 @key | ret %v | }";
    let down = "func @down(%p: ptr, %n: i32) -> i32 { | entry: | %c = icmp.eq %n, 0 | br_if %c, last, more | more: | %m = sub %n, 1 | %r = call @down(%p, %m) | %h = lshr %r, 1 | ret %h | last: | %s = call @use(%p) | ret %s | }";
    let hook = "export data @hook align 4 = @use";
    for (verdict, body, others) in [
        (Leak, "%r = call @use(@key)", ""),
        (Clean, "%v = load i32 @key | store volatile %room, %v | %r = call @use(%given)", ""),
        (Leak, "mem.copy %room, @key, i32 4 | %r = call @use(%room)", ""),
        (Leak, "%r = call @pass(@key)", pass),
        (Leak, "%v = call @get() | %r = call @divide(%v)", &format!("{get} | {by_value}")),
        (Unread, "call @derive(%room, %n) | %r = call @pass(%room)", &format!("{derive} | {pass}")),
        (Clean, "call @derive(%room, %n) | %r = call @use(%given)", derive),
        (Unread, "%r = call @down(@key, 70)", down),
        (Unread, "%g = inttoptr %n to ptr | %r = call_indirect %g(@key) : (ptr) -> i32", hook),
        (Unread, "call @copy(%room, @key) | %r = call @use(%room)", "import func @copy(ptr, ptr)"),
    ] {
        let head = "export func @main(%n: i32, %given: ptr) -> i32 { | %room = slot i32";
        assert_verdict(verdict, &[KEY, USE, head, body, "ret %r | }", others]);
    }
}

#[test]
fn unchecked_code_may_move_a_secret_between_globals() {
    let f = "data @copy align 4 = zeros 4 | export func @f() -> i32 constant_time { | %x = load i32 @copy";
    let mover = |moved| {
        format!(
            "export func @move(%n: i32) {{ | %v = load i32 @key | store @copy, {moved} | ret | }}"
        )
    };
    assert_verdict(Leak, &[KEY, f, DIVIDE, &mover("%v")]);
    assert_verdict(Clean, &[KEY, f, DIVIDE, &mover("%n")]);
}

#[test]
fn other_threads_may_end_a_wait() {
    let wait = |place, how| {
        format!(
            "data @flag align 4 = zeros 4 | func @fence() inline never {{ | fence | ret | }} | export func @f(%x: i32, %p: ptr) -> i32 constant_time [0] {{ | entry: | %own = slot i32 | store {place}, i32 0 | br wait | wait: | {how} {place} | %c = icmp.eq %v, 0 | br_if %c, wait, done | done: | {DIVIDE}"
        )
    };
    for how in ["%v = load atomic i32", "%v = load volatile i32", "call @fence() | %v = load i32"] {
        assert_verdict(Leak, &[&wait("@flag", how)]);
        assert_verdict(Leak, &[&wait("%p", how)]);
        assert_verdict(Clean, &[&wait("%own", how)]);
    }
}

#[test]
fn another_thread_may_see_a_secret_that_is_wiped_later() {
    let reader = "data @state align 4 = zeros 4 | export func @read() -> i32 constant_time { | %x = load i32 @state";
    let writer = |between| {
        format!(
            "export func @f(%k: i32) constant_time [0] {{ | store @state, %k | {between} | store @state, i32 0 | ret | }}"
        )
    };
    assert_verdict(Leak, &[reader, DIVIDE, &writer("fence")]);
    assert_verdict(Clean, &[reader, DIVIDE, &writer("")]);
}

#[test]
fn a_tail_call_returns_to_the_caller_before() {
    let callees = "func @same(%v: i32) -> i32 inline never { | ret %v | } | func @jump(%v: i32) -> i32 inline never { | %r = call musttail @same(%v) | ret %r | }";
    let f = |arg| {
        format!(
            "export func @f(%k: i32, %n: i32) -> i32 constant_time [0] {{ | %x = call @jump({arg})"
        )
    };
    assert_verdict(Leak, &[callees, &f("%k"), DIVIDE]);
    assert_verdict(Clean, &[callees, &f("%n"), DIVIDE]);
}

#[test]
fn an_address_that_is_lost_is_not_taken_for_a_public_one() {
    let f = "export func @f(%p: ptr) -> i32 constant_time [*0] {";
    let load = "%x = load i32 %q";
    let declassified = "%held = load ptr %p | %q = declassify %held";
    // A shift in the place of the `mul` would be folded into one wide mask, which keeps the address.
    let byte = |n| {
        format!(
            "%s{n} = lshr %a, {n} | %b{n} = and %s{n}, 127 | %c{n} = mul %b{n}, 257 | %d{} = or %d{n}, %c{n} |",
            n + 8
        )
    };
    let rebuilt = format!(
        "%a = ptrtoint %p to i32 | %d8 = and %a, 255 | {} %q = inttoptr %d32 to ptr",
        [8, 16, 24].map(byte).concat()
    );
    assert_verdict(Unread, &[f, declassified, load, DIVIDE]);
    assert_verdict(Unread, &[f, &rebuilt, load, DIVIDE]);
}

#[test]
fn a_slot_that_was_never_written_may_hold_an_old_secret() {
    let f = "export func @f(%n: i32) -> i32 constant_time { | %room = slot i32, count 2";
    let read = "%x = load volatile i32 %room";
    assert_verdict(Unread, &[f, "store volatile %room + 4, %n", read, DIVIDE]);
    assert_verdict(Clean, &[f, "store volatile %room, %n", read, DIVIDE]);
}

#[test]
fn an_aggregate_is_selected_by_its_address() {
    let f = "export func @f(%c: i1, %p: ptr, %q: ptr) constant_time [0] { | %a = load [32 x i32] %p | %b = load [32 x i32] %q | %r = select %c, %a, %b | store %p, %r | ret | }";
    assert_verdict(Leak, &[f]);
}

#[test]
fn a_secret_arm_of_a_caller_stays_apart_from_a_public_one() {
    let arm = |name: &str, from: &str, to: &str| {
        format!(
            "{name}: | %{name}0 = load i32 {from} | %{name}1 = mul %{name}0, 12345 | %{name}2 = xor %{name}1, 777
             %{name}3 = add %{name}2, %v | %{name}4 = mul %{name}3, %v | store {to}, %{name}4 | br merge"
        )
    };
    let data =
        ["seed", "hidden", "shown"].map(|it| format!("data @{it} align 4 = zeros 16")).join("|");
    let start = "export func @f(%c: i1, %v: i32) -> i32 { | entry: | br_if %c, a, b";
    let end = "merge: | %r = call @use(@shown) | ret %r | }";
    for (to, verdict) in [("@hidden", Clean), ("@shown", Leak)] {
        let arms = [arm("a", "@key", to), arm("b", "@seed", "@shown")].join("|");
        assert_verdict(verdict, &[KEY, USE, &data, start, &arms, end]);
    }
}
