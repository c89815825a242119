//! The types of the golden tables, as C and mirl spell them.

use mirl::Target;

/// The members that mirl's spellings below refer to.
const MEMBERS: &str = "
type $empty = struct {}
type $wrapped = struct { i64 }
type $complex = struct { f32, f32 }";

/// The text of a module that declares `void f(T)`.
pub(super) fn function_taking(spelling: &str, target: &Target) -> String {
    let (definition, param) = match spelling {
        "long" => (String::new(), target.pointer_int().to_string()),
        record if record.ends_with('}') => (format!("type $t = {record}"), "$t".to_owned()),
        other => (String::new(), other.to_owned()),
    };
    format!("mirl 1{MEMBERS}\n{definition}\nimport func @f({param})\n")
}

pub(super) const TYPES: &[(&str, &str)] = &[
    // Scalars.
    ("_Bool", "i1 zext"),
    ("signed char", "i8 sext"),
    ("unsigned char", "i8 zext"),
    ("short", "i16 sext"),
    ("unsigned short", "i16 zext"),
    ("int", "i32"),
    ("long", "long"),
    ("long long", "i64"),
    ("__int128", "i128"),
    ("void *", "ptr"),
    ("float", "f32"),
    ("double", "f64"),
    ("long double", "f128"),
    ("_Complex float", "$complex"),
    ("_Complex double", "struct { f64, f64 }"),
    // Vectors.
    ("char __attribute__((vector_size(4)))", "<4 x i8>"),
    ("int __attribute__((vector_size(8)))", "<2 x i32>"),
    ("float __attribute__((vector_size(16)))", "<4 x f32>"),
    ("int __attribute__((vector_size(32)))", "<8 x i32>"),
    ("float __attribute__((ext_vector_type(3)))", "<3 x f32>"),
    // Records that hold nothing.
    ("struct {}", "$empty"),
    ("union {}", "union {}"),
    ("struct { struct {} e; }", "struct { $empty }"),
    ("struct { struct {} e[4]; }", "struct { [4 x $empty] }"),
    ("struct { int z[0]; }", "struct { [0 x i32] }"),
    ("struct { int : 3; }", "struct { pad i32:3 }"),
    // Records that hold one scalar.
    ("struct { _Bool a; }", "struct { i1 }"),
    ("struct { char a; }", "struct { i8 }"),
    ("struct { unsigned short a; }", "struct { i16 }"),
    ("struct { void *a; }", "struct { ptr }"),
    ("struct { float a; }", "struct { f32 }"),
    ("struct { double a; }", "struct { f64 }"),
    ("struct { __int128 a; }", "struct { i128 }"),
    ("struct { long double a; }", "struct { f128 }"),
    ("struct { float __attribute__((vector_size(16))) a; }", "struct { <4 x f32> }"),
    ("struct { struct { long long a; } s; }", "struct { $wrapped }"),
    ("union { float a; }", "union { f32 }"),
    ("struct { float a[1]; }", "struct { [1 x f32] }"),
    ("struct { float a[1][1]; }", "struct { [1 x [1 x f32]] }"),
    ("struct { struct {} e; float a; }", "struct { $empty, f32 }"),
    ("struct { float a; int z[0]; }", "struct { f32, [0 x i32] }"),
    ("struct { float a; double z[0]; }", "struct { f32, [0 x f64] }"),
    ("struct { float a; int z[]; }", "struct { f32, [i32] }"),
    ("struct __attribute__((packed)) { double a; }", "struct packed { f64 }"),
    ("struct __attribute__((aligned(16))) { float a; }", "struct align 16 { f32 }"),
    // Bit-fields.
    ("struct { int a : 3; }", "struct { i32:3 }"),
    ("struct { long long a : 3; }", "struct { i64:3 }"),
    ("struct { int a : 3; int b : 30; }", "struct { i32:3, i32:30 }"),
    ("struct { int : 0; float a; }", "struct { pad i32:0, f32 }"),
    ("struct { int : 3; float a; }", "struct { pad i32:3, f32 }"),
    ("struct { char a; int : 0; char b; }", "struct { i8, pad i32:0, i8 }"),
    ("struct __attribute__((packed)) { int a : 3; }", "struct packed { i32:3 }"),
    // Records that hold more.
    ("struct { char a; char b; }", "struct { i8, i8 }"),
    ("struct { float a; float b; }", "struct { f32, f32 }"),
    ("struct { float a[2]; }", "struct { [2 x f32] }"),
    ("struct { _Complex float a; }", "struct { $complex }"),
    ("struct { char a; double b; short c; }", "struct { i8, f64, i16 }"),
    ("struct __attribute__((packed)) { char a; int b; }", "struct packed { i8, i32 }"),
    ("union { int a; int b; }", "union { i32, i32 }"),
    ("union { float a; int b; }", "union { f32, i32 }"),
];
