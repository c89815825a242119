//! The text form: round trips, other ways to write the same module, and damaged texts.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{
    Aggregate, Data, Initializer, Item, Linkage, Module, Opcode, Piece, Record, Signature, Type,
    Value,
};
use proptest::prelude::*;
use proptest::sample::{Index, select};

const SAMPLES: [&str; 6] = [
    include_str!("valid/constants.mirl"),
    include_str!("valid/declarations.mirl"),
    include_str!("valid/exceptions.mirl"),
    include_str!("valid/instructions.mirl"),
    include_str!("valid/names.mirl"),
    include_str!("valid/sum.mirl"),
];

#[track_caller]
fn parse(text: &str) -> Module {
    Module::parse(text).unwrap_or_else(|error| {
        let (before, after) = text.split_at(error.offset());
        panic!("{error}\n{before}<here>{after}")
    })
}

#[track_caller]
fn format(text: &str) -> String {
    parse(text).to_string()
}

#[test]
fn valid_texts_verify_and_print_as_they_are() {
    for text in SAMPLES {
        assert_eq!(parse(text).verify(), Ok(()));
        assert_eq!(format(text), text);
    }
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    for text in SAMPLES {
        let variants = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \t\n"),
            text.replace("\n  ", "\n\t"),
            text.replace("\n  ", "\n\u{a0}"),
            text.replace("\n\n", "\n\n\n\n"),
            format!("\u{feff}{text}"),
            format!("\n\n{text}\n\n"),
            text.trim_end().to_owned(),
        ];
        variants.iter().for_each(|variant| assert_eq!(format(variant), text));
    }
}

#[test]
fn a_loose_text_gets_the_one_layout() {
    insta::assert_snapshot!(format(
        r#"mirl 1
        constructor @"f"
        func @f ( ) -> ( ) { ret }
        data @d =
            ["a", "\u{e9}", zeros 1, zeros 2, @d-4, @d+0, i32 1_000, f64 0x1.8p3, f32 2, ]
        func @g(%x: i32, ; the first
                %y: i32) -> i32 ; the second
        {
          %sum = add %x,
             %y
          %late = slot i32
          br done
          done: ret %sum
        }"#
    ));
}

#[test]
fn made_up_names_keep_clear_of_given_ones() {
    let mut module = parse("mirl 1\ntype $t1 = struct {}\nfunc @f() {\nbr block0\nblock0:\nret\n}");
    module.types_mut().intern(Aggregate::Union(Record::new([Type::I8]))).unwrap();
    let text = module.to_string();
    assert!(text.contains("type $t1_ = union { i8 }") && text.contains("block0_:"), "{text}");
    assert_eq!(format(&text), text);
}

#[test]
fn an_invalid_body_is_refused_and_can_be_printed() {
    let mut module = Module::new();
    let function = module.declare_function("f", Linkage::Export, Signature::default()).unwrap();
    let mut body = Body::default();
    let entry = body.add_block();
    let (stray, frame) =
        (Value::from_bits(99), body.make(Inst::new(Opcode::FrameBase, &[]), Type::PTR));
    let mut load =
        Inst::new(Opcode::LoadPart, &[frame]).with_immediate(body.constant(Type::I32, 8).as_bits());
    load.set_part_bytes(2);
    let loaded = body.append(entry, load, Type::I32);
    body.append(entry, Inst::new(Opcode::IsZero, &[loaded]), Type::I32);
    let sum = body.append(entry, Inst::new(Opcode::Add, &[stray, loaded]), Type::I32);
    body.place(entry, sum);
    body.place(entry, stray);
    body.append(entry, Inst::new(Opcode::BrIf, &[sum]), Type::VOID);
    body.add_edge(entry, mirl_ir::Block::from_bits(7), &[stray]);
    module.set_body(function, body);
    let errors: String =
        module.verify().unwrap_err().iter().map(|error| format!("{error}\n")).collect();
    insta::assert_snapshot!(format!("{module}\n{errors}"));
}

#[test]
fn long_chains_and_deep_types_need_no_stack() {
    let depth = 50_000;
    let chain: String = (0..depth).map(|n| format!("%{n} = add %{}, 1\n", n + 1)).collect();
    let ty = format!("{}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
    let text = format(&format!("mirl 1\nfunc @f(%{depth}: i32, {ty}) {{\n{chain}ret\n}}"));
    assert!(text.contains(&ty) && text.contains("  %0 = add %1, 1\n"));
}

/// Prints scalars in data and reads them back.
fn assert_bits_survive(ty: Type, patterns: impl IntoIterator<Item = u128>) {
    let mut contents = Initializer::new();
    patterns.into_iter().for_each(|bits| _ = contents.scalar(ty, bits));
    let mut module = Module::new();
    let symbol = module.declare_data("d", Linkage::Local, Data::new(contents.clone(), 1)).unwrap();
    let Item::Data(read) = parse(&module.to_string()).declaration(symbol).item.clone() else {
        panic!()
    };
    let (read, written): (&[Piece], _) = (read.initializer.pieces(), contents.pieces());
    assert_eq!(read.len(), written.len());
    read.iter().zip(written).for_each(|(read, written)| assert_eq!(read, written));
}

#[test]
fn every_f16_survives() {
    assert_bits_survive(Type::F16, 0..1 << 16);
}

/// Overwrites, inserts or deletes a word, taking new ones from the same text.
fn damage(text: &str, edits: &[(Index, Index, u8)]) -> String {
    let mut words: Vec<&str> = text.split_inclusive([' ', '\n', ',', '(', ')']).collect();
    for (place, source, edit) in edits {
        let (place, word) = (place.index(words.len()), *source.get(&words));
        let is_alike = |other: &&str| {
            other.chars().last() == words[place].chars().last()
                && other.starts_with('%') == words[place].starts_with('%')
        };
        match edit {
            0 => words.insert(place, word),
            1 => _ = words.remove(place),
            2 => words[place] = &word[..word.floor_char_boundary(word.len() / 2)],
            _ => {
                words[place] =
                    source.get::<&str>(&words.iter().copied().filter(is_alike).collect::<Vec<_>>())
            }
        }
    }
    words.concat()
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn a_damaged_text_is_refused_or_has_a_stable_form(
        text in select(&SAMPLES[..]),
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), 0..6u8), 1..3),
    ) {
        let text = damage(text, &edits);
        match Module::parse(&text) {
            Err(error) => prop_assert!(text.is_char_boundary(error.offset())),
            Ok(module) => {
                let printed = module.to_string();
                let again = parse(&printed);
                prop_assert_eq!(again.to_string(), printed);
                let count = |module: &Module| module.verify().map_err(|errors| errors.len());
                prop_assert_eq!(count(&again), count(&module));
            }
        }
    }

    #[test]
    fn a_strange_number_is_refused_or_has_a_stable_form(
        ty in select(&["f16", "f64", "i7", "ptr"][..]),
        number in "-?(0x|nan:0x)?[0-9][0-9aepx._+-]{0,5}(9{9,20})?",
    ) {
        if let Ok(module) = Module::parse(&format!("mirl 1\ndata @d = {ty} {number}")) {
            prop_assert_eq!(format(&module.to_string()), module.to_string());
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn any_scalar_survives(bits: u128, width in 1..=128u32) {
        for ty in [Type::F32, Type::F64, Type::F128, Type::PTR, Type::int(width).unwrap()] {
            assert_bits_survive(ty, [bits, bits >> (width - 1), !(bits >> (width - 1))]);
        }
    }

    #[test]
    fn any_name_and_any_bytes_survive(name: String, bytes: Vec<u8>) {
        let mut module = Module::new();
        module.add_custom_section(&name, bytes);
        let symbol = module.declare_function(&name, Linkage::Import, Signature::default()).unwrap();
        let read = parse(&module.to_string());
        prop_assert_eq!((read.name(symbol), read.custom_sections()), (&*name, module.custom_sections()));
    }
}
