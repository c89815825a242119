//! References, tables, declared memories and relaxed SIMD, against what WebAssembly's specification says.

use mirl_interp::{Error, Interpreter, Trap};
use mirl_ir::{Module, Target};

const DECLARATIONS: &str = "mirl 1
heap $shape open = struct { size: mut i32 }
heap $circle extends $shape = struct { size: mut i32, tiny: i8 }
heap $halves = array mut i16
heap $code open = func () -> i32
heap $special extends $code = func () -> i32
var @later: ref $shape readonly = struct.new $circle(add(var.get @earlier, 1), -1)
var @earlier: i32 readonly = 41
var @started: i32 = 0
table @functions: funcref minimum 2 maximum 3
memory @memory minimum 1 maximum 2
segment @first = \"abcd\" at @memory, 0
segment @second = \"x\" at @memory, 1
segment @filled: funcref = [ref @seven] at @functions, 0
segment @spare = \"\\x01\\x02\\x03\\x04\\x05\"
func @seven() -> i32 type $special {
  ret 7
}
func @begin() start {
  var.set @started, 3
  ret
}
";

/// What `%r`, an `i32`, is after some statements, which `/` separates.
fn result(statements: &str) -> Result<i32, Trap> {
    let text =
        format!("{DECLARATIONS}func @f() -> i32 {{\n{}\nret %r\n}}", statements.replace('/', "\n"));
    let module = Module::parse(&text).unwrap_or_else(|error| panic!("{statements}: {error}"));
    match Interpreter::new(&module, &Target::named("wasm32").unwrap()).unwrap().call("f", &[]) {
        Ok(results) => Ok(results[0].low_u64() as i32),
        Err(Error::Trapped { trap, .. }) => Err(trap),
        Err(error) => panic!("{statements}: {error}"),
    }
}

fn check(cases: &[(&str, Result<i32, Trap>)]) {
    for (statements, expected) in cases {
        assert_eq!(&result(statements), expected, "{statements}");
    }
}

#[test]
fn a_module_is_instantiated_in_order() {
    check(&[
        ("%s = var.get @later / %r = struct.get %s, size", Ok(42)),
        ("%r = var.get @started", Ok(3)),
        ("%r = memory.load i32 @memory, 0", Ok(i32::from_le_bytes(*b"axcd"))),
        ("memory.init @memory, @first, 0, 0, 1 / %r = var.get @started", Err(Trap::OutOfRange(0))),
    ]);
    let module =
        Module::parse("mirl 1\nmemory @memory\nsegment @late = \"\" at @memory, 1").unwrap();
    let error = Interpreter::new(&module, &Target::named("wasm32").unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "in `late`: the range at 1 passes the end");
}

#[test]
fn objects_have_their_types() {
    check(&[
        ("%s = var.get @later / %t = ref.test %s is ref $circle / %r = zext %t to i32", Ok(1)),
        (
            "%s = struct.new $shape 1 / ref.cast %s to ref $circle / %r = struct.get %s, 0",
            Err(Trap::Cast),
        ),
        ("%r = struct.get ref null $shape null, 0", Err(Trap::Null)),
        (
            "%r = struct.get unchecked ref null $shape null, 0",
            Err(Trap::Unchecked(mirl_ir::Opcode::StructGet)),
        ),
        ("%r = struct.get ref $shape any, 0", Err(Trap::Mistyped(mirl_ir::Opcode::StructGet))),
        ("%i = ref.i31 0x40000000 / %r = i31.get_s %i", Ok(-0x4000_0000)),
        ("%i = ref.i31 -1 / %r = i31.get_u %i", Ok(i32::MAX)),
        (
            "%a = array.new_segment $halves @spare, 1, 2 / %e = array.get %a, 1 / %r = zext %e to i32",
            Ok(0x504),
        ),
        (
            "%a = array.new_segment $halves @spare, 2, 2 / %r = array.len %a",
            Err(Trap::OutOfRange(2)),
        ),
        ("%a = array.new $halves 0, -1 / %r = array.len %a", Err(Trap::HeapExhausted)),
    ]);
}

#[test]
fn tables_and_memories_have_their_bounds() {
    check(&[
        ("%r = call_indirect @functions[0]() : () -> i32 type $code", Ok(7)),
        ("%r = call_indirect @functions[0]() : () -> i32", Err(Trap::CallType("seven".into()))),
        ("%r = call_indirect @functions[1]() : () -> i32", Err(Trap::Null)),
        ("table.grow @functions, null, 1 / %r = table.grow @functions, null, 1", Ok(-1)),
        ("%r = memory.load i32 @memory + 1, -1", Err(Trap::OutOfRange(1 << 32))),
        ("%r = memory.load atomic i32 @memory + 1, 0", Err(Trap::Misaligned(1))),
        ("memory.fill @memory, 65536, 0, 0 / %r = memory.grow_by @memory, 1", Ok(1)),
        ("%r = memory.atomic wait @memory, 0, i32 0, 0", Err(Trap::Unshared)),
        ("%r = srem.wrapping i32 0x80000000, -1", Ok(0)),
    ]);
}

#[test]
fn relaxed_vectors_follow_the_deterministic_profile() {
    let bytes = "%b = splat <16 x i8> -128";
    check(&[
        (
            &format!(
                "{bytes} / %v = relaxed i32x4.dot_i8x16_i7x16_add_s %b, %b, <1, 1, 1, 1> / %r = extract %v, 3"
            ),
            Ok(65535),
        ),
        ("%v = relaxed i32x4.trunc_f64x2_s_zero <nan, 1e30> / %r = extract %v, 1", Ok(i32::MAX)),
        (
            "%x = splat <4 x f32> 3 / %y = relaxed f32x4.nmadd %x, %x, %x / %v = relaxed i32x4.trunc_f32x4_s %y / %r = extract %v, 0",
            Ok(-6),
        ),
    ]);
}
