//! What is kept comes out as it went in.

use mirl_spirv::{Module, Pass};

use crate::{RICH, words};

struct Nothing;

impl Pass for Nothing {}

#[test]
fn every_version_and_byte_order_survives_with_unknown_opcodes_anywhere() {
    let lines: Vec<_> = RICH.split(';').collect();
    for place in 0..=lines.len() {
        let text = [&lines[..place], &["65000 77 4000000000"], &lines[place..]].concat().join(";");
        let mut words = words(&text);
        words[1] = 0x0001_0000 | (place as u32 % 9) << 8;
        for to_bytes in [u32::to_le_bytes, u32::to_be_bytes] {
            let bytes: Vec<_> = words.iter().copied().flat_map(to_bytes).collect();
            let module = Module::from_bytes(&bytes).unwrap();
            assert_eq!(module.version(), (1, place as u8 % 9));
            assert_eq!(module.transform(&mut Nothing).unwrap().to_bytes(), bytes);
            assert_eq!(module.transform_to_words(&mut Nothing).unwrap(), words);
        }
    }
}

#[test]
fn an_unknown_opcode_may_define_an_id_and_end_a_block() {
    let words = words(
        "MemoryModel 0 1; 65000 1; TypeFunction 2 1; Function 1 9 0 2; Label 3; 65001; FunctionEnd",
    );
    let module = Module::from_words(words.clone()).unwrap();
    assert_eq!(module.transform_to_words(&mut Nothing).unwrap(), words);
}

#[test]
fn ids_may_be_sparse() {
    let mut words = words("MemoryModel 0 1; TypeBool 4000000000; ConstantTrue 4000000000 1");
    words[3] = u32::MAX;
    let module = Module::from_words(words.clone()).unwrap();
    assert_eq!(module.type_of(1).unwrap().result(), Some(4_000_000_000));
    assert_eq!(module.transform_to_words(&mut Nothing).unwrap(), words);
}
