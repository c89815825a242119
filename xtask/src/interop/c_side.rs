//! clang's half of each random call, as C text.
//!
//! The program exports `first_fault`, which gives the index of the first call that fails, or -1.

use mirl::{Aggregate, Extension, Field, Record, Type, Types};
use mirl_ir::internal::FieldKind;

use super::random::{Argument, Call, Contents, Sample};

const PRELUDE: &str = "\
#include <stdarg.h>
typedef _Bool i1;
typedef unsigned char i8;
typedef unsigned short i16;
typedef unsigned i32;
typedef unsigned long long i64;
typedef unsigned __int128 i128;
typedef float f32;
typedef double f64;
typedef long double f128;
typedef void *ptr;
static int held;
void expect(int holds) { held += holds; }
static int widened(int narrow) { volatile int whole = narrow; return whole; }
";

pub(super) fn program(types: &Types, calls: &[Call]) -> String {
    let typedefs: String = types.iter().map(|(ty, aggregate)| typedef(ty, aggregate)).collect();
    let (functions, runs): (String, String) = calls
        .iter()
        .enumerate()
        .map(|(index, call)| (functions(types, index, call), run(types, index, call)))
        .unzip();
    format!("{PRELUDE}{typedefs}{functions}\nint first_fault(void) {{\n{runs}  return -1;\n}}\n")
}

/// Counts the checks that hold, so that one that never runs is a fault too.
fn run(types: &Types, index: usize, call: &Call) -> String {
    let values = call.arguments().chain(&call.result);
    let checks: usize = values.map(|value| scalars(types, "", &value.sample).len()).sum();
    let direction = |caller: &str| {
        format!("  held = 0, {caller}{index}();\n  if (held != {checks}) return {index};\n")
    };
    direction("c_caller") + &direction("mirl_caller")
}

fn functions(types: &Types, index: usize, call: &Call) -> String {
    let named: Vec<_> =
        (0..).map(|position| format!("a{position}")).zip(call.arguments()).collect();
    let (fixed, variadic) = named.split_at(call.fixed.len());
    let params = fixed.iter().map(|(name, argument)| format!("{} {name}", param_type(argument)));
    let params = list(params.chain((!variadic.is_empty()).then(|| "...".to_owned())));
    let result = call.result.as_ref().map_or("void".to_owned(), param_type);

    let mut callee = String::new();
    if !variadic.is_empty() {
        callee += &format!("  va_list list;\n  va_start(list, a{});\n", fixed.len() - 1);
    }
    callee.extend(variadic.iter().map(|(name, argument)| {
        format!("  {0} {name} = va_arg(list, {0});\n", param_type(argument))
    }));
    callee.extend(named.iter().map(|(name, argument)| check(types, name, argument)));

    let mut caller: String =
        named.iter().map(|(name, argument)| make(types, name, argument)).collect();
    let args = list(named.iter().map(|(name, _)| name.clone()));
    if let Some(value) = &call.result {
        callee += &(make(types, "r", value) + "  return r;\n");
        caller += &format!("  {result} r = mirl_callee{index}({args});\n");
        caller += &check(types, "r", value);
    } else {
        caller += &format!("  mirl_callee{index}({args});\n");
    }
    format!(
        "\n{result} mirl_callee{index}({params});\nvoid mirl_caller{index}(void);\n\
         {result} c_callee{index}({params}) {{\n{callee}}}\n\
         void c_caller{index}(void) {{\n{caller}}}\n"
    )
}

fn make(types: &Types, name: &str, argument: &Argument) -> String {
    let assignments =
        scalars(types, name, &argument.sample).into_iter().map(|(place, ty, bits)| {
            let value = match ty {
                Type::PTR => format!("(ptr)(unsigned long){}", literal(bits)),
                _ if ty.is_float() => {
                    format!("__builtin_bit_cast({ty}, (i{}){})", ty.bits(), literal(bits))
                }
                _ => literal(bits),
            };
            format!("  {place} = {value};\n")
        });
    format!("  {} {name};\n{}", param_type(argument), assignments.collect::<String>())
}

fn check(types: &Types, name: &str, argument: &Argument) -> String {
    let check = |(place, ty, bits): (String, Type, u128)| {
        let (found, expected) = match ty {
            // All 32 bits of an extended value count.
            _ if argument.extension != Extension::None => {
                (format!("widened({place})"), format!("({}){bits}", param_type(argument)))
            }
            Type::PTR => (format!("(unsigned long){place}"), literal(bits)),
            _ if ty.is_float() => {
                (format!("__builtin_bit_cast(i{}, ({ty}){place})", ty.bits()), literal(bits))
            }
            _ => (place, literal(bits)),
        };
        format!("  expect({found} == {expected});\n")
    };
    scalars(types, name, &argument.sample).into_iter().map(check).collect()
}

/// Every scalar of the value at `place`: its own place, its type and its bits.
fn scalars(types: &Types, place: &str, sample: &Sample) -> Vec<(String, Type, u128)> {
    let member_place = |index: u64| match types.get(sample.ty) {
        Some(Aggregate::Struct(_) | Aggregate::Union(_)) => format!("{place}.m{index}"),
        _ => format!("{place}[{index}]"),
    };
    match &sample.contents {
        Contents::Bits(bits) => vec![(place.to_owned(), sample.ty, *bits)],
        Contents::Members(members) => members
            .iter()
            .flat_map(|(index, member)| scalars(types, &member_place(*index), member))
            .collect(),
    }
}

fn literal(bits: u128) -> String {
    match (bits >> 64, bits as u64) {
        (0, low) => format!("{low:#x}ull"),
        (high, low) => format!("((i128){high:#x}ull << 64 | {low:#x}ull)"),
    }
}

fn typedef(ty: Type, aggregate: &Aggregate) -> String {
    let name = type_name(ty);
    match aggregate {
        Aggregate::Struct(fields) => format!("typedef struct {} {name};\n", record(fields)),
        Aggregate::Union(fields) => format!("typedef union {} {name};\n", record(fields)),
        Aggregate::Array(element, length) => {
            format!("typedef {} {name}[{length}];\n", type_name(*element))
        }
        other => unreachable!("{other:?} is never generated"),
    }
}

fn record(record: &Record) -> String {
    let packed = record.packed.then(|| "packed".to_owned());
    let aligned = record.align.map(|bytes| format!("aligned({bytes})"));
    let fields: String = record.fields.iter().enumerate().map(field).collect();
    format!("__attribute__(({})) {{ {fields}}}", list(packed.into_iter().chain(aligned)))
}

fn field((index, field): (usize, &Field)) -> String {
    let ty = type_name(field.declared_type());
    match field.kind() {
        FieldKind::Plain => format!("{ty} m{index}; "),
        FieldKind::Bits(width) => format!("{ty} m{index} : {width}; "),
        FieldKind::Padding(width) => format!("{ty} : {width}; "),
        FieldKind::Flexible => format!("{ty} m{index}[]; "),
    }
}

fn param_type(argument: &Argument) -> String {
    match (argument.sample.ty, argument.extension) {
        (Type::I8, Extension::Sign) => "signed char".to_owned(),
        (Type::I16, Extension::Sign) => "short".to_owned(),
        (ty, _) => type_name(ty),
    }
}

fn type_name(ty: Type) -> String {
    match ty.aggregate_index() {
        Some(index) => format!("t{index}"),
        None if ty.is_vector() => {
            format!("typeof({} __attribute__((vector_size({}))))", ty.lane_type(), ty.bits() / 8)
        }
        None => ty.to_string(),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
