//! Single instructions, against answers worked out by hand or given by Rust's own arithmetic.

use mirl_interp::{Error, Interpreter, Trap};
use mirl_ir::{Module, Target};

/// Checks each line `INSTRUCTION = TYPE: LITERAL`: the instruction gives the bits of the literal.
#[track_caller]
fn check(lines: &str) {
    for line in lines.lines() {
        let (instruction, result) = line.split_once(" = ").unwrap();
        let (ty, literal) = result.split_once(": ").unwrap();
        let found = evaluate(&format!("%result = {instruction}"), ty);
        assert_eq!(found, evaluate(&format!("%result = opaque {ty} {literal}"), ty), "{line}");
    }
}

fn evaluate(line: &str, ty: &str) -> Result<mirl_interp::Bits, Trap> {
    let module =
        Module::parse(&format!("mirl 1\nfunc @f() -> {ty} {{\n{line}\nret %result\n}}")).unwrap();
    match Interpreter::new(&module, &Target::named("wasm32").unwrap()).unwrap().call("f", &[]) {
        Ok(mut results) => Ok(results.remove(0)),
        Err(Error::Trapped { trap, .. }) => Err(trap),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn integers_wrap_and_clamp_at_their_own_width() {
    check(
        "sdiv i7 -7, 2 = i7: -3
         srem i65 -7, 2 = i65: -1
         shl i3 1, 4 = i3: 2
         ashr i13 -8, 15 = i13: -2
         rotl i3 6, 1 = i3: 5
         fshr i8 0x12, 0x34, 12 = i8: 0x23
         clz i129 0 = i129: 129
         bswap i24 0x010203 = i24: 0x030201
         abs i8 -128 = i8: -128
         ssub.sat i7 -60, 9 = i7: -64
         smul.overflow i1 -1, -1 = i1: true
         smul.fixed i16 -32768, -32768 = i16: 32767
         dot.halves i16 0xff02, 0x0304 = i16: 5
         trunc.usat i16 -5 to i8 = i8: 0",
    );
}

#[test]
fn floats_round_once() {
    check(
        "fadd f16 2048, 1 = f16: 2048
         fmin f32 0.0, -0.0 = f32: -0.0
         fmax.num f64 nan, -1 = f64: -1
         fsub f64 inf, inf = f64: nan
         fneg f32 nan:0x1 = f32: -nan:0x1
         nearest f128 2.5 = f128: 2
         round f32 -2.5 = f32: -3
         powi f64 2, -3 = f64: 0.125
         frexp.exponent f32 0x1p-149 = i32: -148
         uitofp i129 0x1000001000000000000000001 to f32 = f32: 0x1.000002p96
         fptosi.sat f16 -inf to i96 = i96: 0x800000000000000000000000
         fptoui f32 -0.9 to i3 = i3: 0",
    );
}

#[test]
fn square_roots_are_correctly_rounded() {
    for number in [2.0, 3.0, 0.1, 5e-324, 1e-310, f64::MAX, 1.0 + f64::EPSILON, -0.0] {
        check(&format!("sqrt f64 {number:e} = f64: {:e}", f64::sqrt(number)));
    }
}

#[test]
fn lane_zero_is_the_lowest() {
    check(
        "bitcast <3 x i1> <true, true, false> to i3 = i3: 3
         shuffle <2 x i8> <1, 2>, <3, 4>, <3, 0, 2> = <3 x i8>: <4, 1, 3>
         swizzle <3 x i8> <1, 2, 3>, <2, 3, 0> = <3 x i8>: <3, 0, 1>
         reduce.smin <3 x i4> <1, 15, 7> = i4: -1",
    );
}

#[test]
fn a_lane_out_of_range_leaves_the_others_alone() {
    let lines =
        "%both = fptoui unchecked <2 x f32> <nan, 3> to <2 x i8>\n%result = extract %both, 1";
    assert_eq!(evaluate(lines, "i8"), Ok(3.into()));
}

#[test]
fn operands_out_of_range_trap() {
    let trap = |instruction| evaluate(&format!("%result = {instruction}"), "i7").unwrap_err();
    assert_eq!(trap("urem i7 1, 0"), Trap::DivisionByZero);
    assert_eq!(trap("srem i7 -64, -1"), Trap::DivisionOverflow);
    assert_eq!(trap("fptosi f32 64 to i7"), Trap::Conversion);
    assert_eq!(trap("load i7 null"), Trap::OutOfBounds(0));
}
