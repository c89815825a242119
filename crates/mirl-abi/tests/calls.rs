//! Where arguments and results travel. The tables in `golden` compare many more types with clang.

use mirl_abi::Location::*;
use mirl_abi::MachineType::*;
use mirl_abi::{Abi, AbiError, Area, CallLayout, Passing};
use mirl_ir::{Aggregate, Features, Field, Record, Signature, Target, Type, Types};

fn wasm32() -> Target {
    Target::named("wasm32").unwrap()
}

fn record(types: &mut Types, fields: &[Type]) -> Type {
    types.intern(Aggregate::Struct(Record::new(fields.iter().copied()))).unwrap()
}

fn call(types: &Types, target: &Target, params: &[Type], results: &[Type]) -> CallLayout {
    let signature = Signature::new(params.iter().copied(), results.iter().copied());
    Abi::new(types, target).call(&signature, &[]).unwrap()
}

fn size_and_align(area: Option<Area>) -> Option<(u64, u32)> {
    area.map(|area| (area.size(), area.align()))
}

#[test]
fn a_scalar_takes_as_many_machine_values_as_it_fills() {
    let params = [Type::I1, Type::F16, Type::int(33).unwrap(), Type::F128, Type::F32, Type::PTR];
    let call = call(&Types::default(), &wasm32(), &params, &[Type::F64]);
    assert_eq!(call.machine_params(), [I32, I32, I64, I64, I64, F32, I32]);
    assert_eq!(call.arguments(), [0..1, 1..2, 2..3, 3..5, 5..6, 6..7].map(Direct));
    assert_eq!((call.machine_results(), call.results()), (&[F64][..], &[Direct(0..1)][..]));
    assert_eq!((call.result_area(), call.variadic_area()), (None, None));
}

#[test]
fn an_aggregate_is_nothing_or_its_only_scalar_or_an_address() {
    let mut types = Types::default();
    let empty = record(&mut types, &[]);
    let single = record(&mut types, &[empty, Type::F32]);
    let pair = record(&mut types, &[single, single]);
    let call = call(&types, &Target::named("wasm64").unwrap(), &[empty, single, pair], &[empty]);
    assert_eq!(call.machine_params(), [F32, I64]);
    assert_eq!(call.arguments(), [Ignored, Direct(0..1), ByReference(1)]);
    assert_eq!(call.results(), [Ignored]);
}

#[test]
fn padding_or_a_flexible_array_makes_a_single_scalar_travel_by_reference() {
    let mut types = Types::default();
    let padded = Record::new([Type::I32]).aligned(16);
    let flexible = Record::new([Type::I32.into(), Field::flexible(Type::I8)]);
    let records = [padded, flexible].map(|record| types.intern(Aggregate::Struct(record)).unwrap());
    let abi = Abi::new(&types, &wasm32());
    assert_eq!(records.map(|ty| abi.argument(ty)), [Passing::ByReference; 2]);
}

#[test]
fn the_address_of_the_result_area_comes_first() {
    let call = call(&Types::default(), &wasm32(), &[Type::F32], &[Type::I128]);
    assert_eq!((call.machine_params(), call.machine_results()), (&[I32, F32][..], &[][..]));
    assert_eq!((call.arguments(), call.results()), (&[Direct(1..2)][..], &[InResultArea(0)][..]));
    assert_eq!(size_and_align(call.result_area()), Some((16, 16)));
}

#[test]
fn several_results_are_machine_values_only_under_multivalue() {
    let results = [Type::I8, Type::I128, Type::F32];
    let with = call(&Types::default(), &wasm32(), &[], &results);
    assert_eq!(with.machine_results(), [I32, I64, I64, F32]);
    assert_eq!(with.results(), [0..1, 1..3, 3..4].map(Direct));

    let without =
        call(&Types::default(), &wasm32().with_features(Features::empty()), &[], &results);
    assert_eq!(without.results(), [0, 16, 32].map(InResultArea));
    assert_eq!(size_and_align(without.result_area()), Some((36, 16)));
}

#[test]
fn a_vector_travels_in_registers_only_under_simd128() {
    let vectors = [Type::F32.by(2).unwrap(), Type::I64.by(4).unwrap()];
    let with = call(&Types::default(), &wasm32().with_features(Features::SIMD128), &vectors, &[]);
    assert_eq!(with.machine_params(), [V128; 3]);
    let without = call(&Types::default(), &wasm32(), &vectors, &[]);
    assert_eq!(without.machine_params(), [F32, F32, I64, I64, I64, I64]);
}

#[test]
fn variadic_arguments_lie_aligned_in_their_area() {
    let mut types = Types::default();
    let (empty, pair) = (record(&mut types, &[]), record(&mut types, &[Type::I64, Type::I64]));
    let printf = Signature::new([Type::PTR], [Type::I32]).variadic();
    let call =
        Abi::new(&types, &wasm32()).call(&printf, &[Type::I8, empty, Type::F64, pair]).unwrap();
    assert_eq!(call.machine_params(), [I32, I32]);
    assert_eq!(
        call.arguments(),
        [
            Direct(0..1),
            InVariadicArea(0),
            Ignored,
            InVariadicArea(8),
            ByReferenceInVariadicArea(16)
        ]
    );
    assert_eq!(size_and_align(call.variadic_area()), Some((20, 8)));
}

#[test]
fn a_call_that_cannot_be_is_an_error() {
    let abi = Abi::new(&Types::default(), &wasm32());
    let foreign = record(&mut Types::default(), &[Type::I32]);
    for ty in [foreign, Type::VOID] {
        assert_eq!(abi.call(&Signature::new([ty], []), &[]), Err(AbiError::UnknownType(ty)));
        let variadic = Signature::default().variadic();
        assert_eq!(abi.call(&variadic, &[ty]), Err(AbiError::UnknownType(ty)));
    }
    assert_eq!(abi.call(&Signature::default(), &[Type::I32]), Err(AbiError::NotVariadic));
}
