//! Where globals go in an object and a module.

use mirl::{Options, OutputKind};
use mirl_tests::{Case, LEVELS, Runner};

fn refusal(text: &str) -> String {
    let options = Options::new().output(OutputKind::Object);
    mirl::compile(Case::parse(text).module(), &options).unwrap_err().to_string()
}

fn check_at_each_level(text: &str) {
    let case = Case::parse(text);
    for level in LEVELS {
        case.assert_behaviour(&case.compile(Options::new().level(level)));
    }
}

#[test]
fn the_globals_of_a_named_section_stay_together_and_in_order() {
    check_at_each_level(
        r#"mirl 1
; run: bytes() = 12
; run: second() = 2
data @first section "entries" = i8 1
data @between retained = [i32 9, i32 9]
data @unused align 4 readonly section "entries" = i32 2
data @zeroed align 4 section "entries" = zeros 4
import data @__start_entries
import data @__stop_entries

export func @bytes() -> i32 {
  %start = ptrtoint @__start_entries to i32
  %stop = ptrtoint @__stop_entries to i32
  %bytes = sub %stop, %start
  ret %bytes
}

export func @second() -> i32 {
  %value = load volatile i32 @first + 4
  ret %value
}
"#,
    );
}

#[test]
fn a_difference_within_one_section_may_have_any_width_and_lie_anywhere() {
    let text = r#"mirl 1
; run: narrow() = 65531
; run: wide() = 9
data @a section "s" = "12345"
data @b section "s" = "6"
data @distances align 8 readonly = [i64 @b - @a + 4, i16 @a - @b]

export func @narrow() -> i32 {
  %distance = load i16 @distances + 8
  %wide = zext %distance to i32
  ret %wide
}

export func @wide() -> i64 {
  %distance = load i64 @distances
  ret %distance
}
"#;
    check_at_each_level(text);
    assert!(Case::parse(text).module().to_string().contains("[i64 @b - @a + 4, i16 @a - @b]"));
}

#[test]
fn a_difference_that_no_linker_can_compute_is_refused() {
    let holding = |piece| {
        refusal(&format!(
            "mirl 1\nimport func @f()\nimport data @far\ndata @a = i8 1\ndata @b = i8 2\ndata @x = {piece}\n"
        ))
    };
    for piece in ["i32 @a - @b", "i64 @a - @x"] {
        assert!(holding(piece).starts_with("`x` holds a difference"), "{piece}");
    }
    assert!(holding("i32 @f - @x").contains("@f"));
    assert!(holding("i32 @x - @far").contains("defined here"));
    assert!(holding("f32 @a - @x").contains("a difference of addresses"));
}

#[test]
fn visible_data_is_exported_as_its_address() {
    let case =
        Case::parse("mirl 1\nexport data @shown = i8 1\nexport hidden data @kept_inside = i8 2\n");
    let wasm = case.compile(Options::new());
    assert_eq!(Runner::new(&wasm).global("shown").i32(), Some(65536));
    assert!(!wasmprinter::print_bytes(&wasm).unwrap().contains("kept_inside"));
}

#[test]
fn data_keeps_its_export_name_through_an_object() {
    let text = "mirl 1\ndata @inner export_name \"outer\" = i8 1\n";
    let object = Case::parse(text).compile(Options::new().output(OutputKind::Object));
    let options = Options::new().link_with(mirl::LinkInput::new("a.o", object));
    let wasm = Case::parse("mirl 1\n").compile(options);
    assert_eq!(Runner::new(&wasm).global("outer").i32(), Some(65536));
    assert!(refusal(&text.replace("data", "weak data")).contains("export name of `inner`"));
}

#[test]
fn the_records_of_coverage_are_no_part_of_the_memory() {
    let text = "mirl 1\ndata @record retained section \"__llvm_covfun\" = [\"ab\", zeros 1]\n";
    let wat = wasmprinter::print_bytes(Case::parse(text).compile(Options::new())).unwrap();
    assert!(wat.contains(r#"(@custom "__llvm_covfun""#) && wat.contains(r#""ab\00""#), "{wat}");
    assert!(!wat.contains("(data"), "{wat}");
    assert!(refusal(&format!("{text}data @pointer = @record\n")).contains("has no address"));
}
