//! Wasm globals that start as an address, and literals that share one.

use mirl::{LinkInput, Options, OutputKind};
use mirl_tests::{Case, LEVELS, Runner};

const GLOBALS: &str = r#"
; run: byte() = 99
; run: early() = 99
; run: apply() = 7
; run: are_distinct() = 1
type $pair = struct { i32, i32 }
data @text = "abcd"
data @seen = i8 0
var @cursor: ptr = @text + 2
var @handler: ptr = @sum
var @first: ptr = @one
var @second: ptr = @other
constructor @look priority 0

func @look() {
  %at = var.get @cursor
  %byte = load i8 %at
  store @seen, %byte
  ret
}

func @one() { ret }
func @other() { ret }

func @sum(%pair: $pair) -> i32 {
  %a = extract %pair, 0
  %b = extract %pair, 1
  %sum = add %a, %b
  ret %sum
}

export func @byte() -> i32 {
  %at = var.get @cursor
  %byte = load i8 %at
  %wide = zext %byte to i32
  ret %wide
}

export func @early() -> i32 {
  %byte = load i8 @seen
  %wide = zext %byte to i32
  ret %wide
}

export func @apply() -> i32 {
  %handler = var.get @handler
  %pair = make $pair 3, 4
  %sum = call_indirect %handler(%pair) : ($pair) -> i32
  ret %sum
}

export func @are_distinct() -> i32 {
  %first = var.get @first
  %second = var.get @second
  %differ = icmp.ne %first, %second
  %wide = zext %differ to i32
  ret %wide
}
"#;

#[test]
fn a_global_starts_as_the_address_of_data_or_of_a_function() {
    for target in ["wasm32", "wasm64"] {
        let head = format!("mirl 1\ntarget \"{target}\"\n");
        let case = Case::parse(&format!("{head}{GLOBALS}"));
        assert!(case.module().to_string().contains("var @cursor: ptr = @text + 2\n"));
        for level in LEVELS {
            let options = Options::new().level(level);
            case.assert_behaviour(&case.compile(options.clone()));
            case.assert_behaviour(&case.compile(options.clone().pic(true)));

            let object = LinkInput::new("a.o", case.compile(options.output(OutputKind::Object)));
            let exports = ["byte", "early", "apply", "are_distinct"].map(String::from);
            let options = Options::new().link(move |link| link.exports.extend(exports.clone()));
            case.assert_behaviour(&Case::parse(&head).compile(options.link_with(object)));
        }
        let mut interpreter = mirl_interp::Interpreter::new(case.module(), &case.target()).unwrap();
        let results = interpreter.call("byte", &[]).unwrap();
        assert_eq!(results[0].low_u64(), 99);
    }
}

#[test]
fn a_final_module_needs_no_code_for_such_a_global() {
    let case = Case::parse("mirl 1\ndata @x = \"ab\"\nexport var @start: ptr readonly = @x + 1\n");
    let wasm = case.compile(Options::new());
    assert_eq!(Runner::new(&wasm).global("start").i32(), Some(65537));
    assert!(!wasmprinter::print_bytes(&wasm).unwrap().contains("(func"));
}

#[test]
fn an_address_that_a_global_cannot_have_is_refused() {
    let refusal = |lines: &str| {
        let module = mirl::Module::parse(&format!("mirl 1\ndata @x = i8 1\n{lines}\n")).unwrap();
        mirl::compile(&module, &Options::new().output(OutputKind::Object)).unwrap_err().to_string()
    };
    let threads = "target \"wasm32-wasip1-threads\"";
    for (lines, cause) in [
        ("var @v: ptr readonly = @x", "it is readonly"),
        ("weak var @v: ptr = @x", "may take its place"),
        (&format!("{threads}\nvar @v: ptr = @x"), "each thread has its own"),
        (&format!("{threads}\ndata @t thread_local = i8 1\nvar @v: ptr = @t"), "thread-local"),
        ("var @v: i32 = @x", "cannot have the type i32"),
        ("import var @v: ptr = @x", "an initial value"),
        ("var @v: ptr = @v", "has no address"),
    ] {
        assert!(refusal(lines).contains(cause), "{}", refusal(lines));
    }
}

#[test]
fn equal_literals_share_their_bytes_with_or_without_a_final_zero() {
    let text = r#"mirl 1
; run: last() = 0
data @a readonly unnamed_address = "needle"
data @b readonly unnamed_address = "needle"
data @c readonly unnamed_address = "needle\0"
data @d readonly unnamed_address = ["needle", zeros 1]
data @e readonly unnamed_address align 4 = [i32 6, "thread"]
data @f readonly unnamed_address align 4 = [i32 6, "thread"]
data @named readonly = "button"
data @written unnamed_address = "button"
data @literal readonly unnamed_address = "button"
export data @all = [@a, @b, @c, @d, @e, @f, @named, @written, @literal]

export func @last() -> i32 {
  %byte = load volatile i8 @c + 6
  %wide = zext %byte to i32
  ret %wide
}
"#;
    let case = Case::parse(text);
    for output in [OutputKind::Module, OutputKind::Object] {
        let wasm = case.compile(Options::new().output(output));
        let count = |word: &[u8]| wasm.windows(word.len()).filter(|&found| found == word).count();
        assert_eq!([b"needle", b"thread", b"button"].map(|word| count(word)), [1, 1, 3]);
    }
    case.assert_behaviour(&case.compile(Options::new()));
}
