//! Sizes, alignments and offsets. The numbers are clang's.

use mirl_ir::{Layouts, Module, Target};

/// The size, the alignment, and the bit offset of each field.
fn layout(row: &str, record: &str) -> (u64, u32, Vec<u64>) {
    let module = Module::parse(&format!("mirl 1\ntype $t = {record}\n")).unwrap();
    let layouts = Layouts::new(module.types(), &Target::named(row).unwrap());
    let (ty, _) = module.types().iter().last().unwrap();
    let offsets = (0..).map_while(|index| layouts.member_bit_offset(ty, index));
    (layouts.of(ty).size, layouts.of(ty).align, offsets.collect())
}

#[test]
fn only_pointers_differ_between_the_widths() {
    assert_eq!(layout("wasm32", "struct { i8, ptr, i64 }"), (16, 8, vec![0, 32, 64]));
    assert_eq!(layout("wasm64", "struct { i8, ptr, i64 }"), (24, 8, vec![0, 64, 128]));
}

#[test]
fn a_bit_field_crosses_its_unit_only_if_packed() {
    assert_eq!(layout("wasm32", "struct { i32:3, i32:30 }"), (8, 4, vec![0, 32]));
    assert_eq!(layout("wasm32", "struct packed { i32:3, i32:30 }"), (5, 1, vec![0, 3]));
}

#[test]
fn an_unnamed_bit_field_moves_fields_but_adds_no_alignment() {
    assert_eq!(layout("wasm32", "struct { i8, pad i32:0, i8 }"), (5, 1, vec![0, 32, 32]));
}

#[test]
fn a_union_is_as_large_as_its_largest_field_rounded_up() {
    assert_eq!(layout("wasm32", "union { [5 x i8], i32 }"), (8, 4, vec![0, 0]));
}

#[test]
fn a_flexible_array_adds_alignment_but_no_size() {
    assert_eq!(layout("wasm32", "struct { i8, [f64] }"), (8, 8, vec![0, 64]));
}
