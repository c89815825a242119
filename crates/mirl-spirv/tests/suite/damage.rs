//! A damaged module gets an error with its place, and never a panic.

use std::num::NonZeroU32;

use mirl_spirv::passes::{ClampIndices, CountBlocks, LimitLoops, StripDebug};
use mirl_spirv::{Module, Op, Pass};

use crate::{BOUND, RICH, START, module, words};

fn message(words: Vec<u32>) -> String {
    Module::from_words(words).unwrap_err().to_string()
}

#[test]
fn each_fault_has_its_word_and_cause() {
    for (text, expected) in [
        ("Capability", "word 5: OpCapability lacks an operand"),
        ("Name 1 1633771873", "word 7: a string of OpName has no end"),
        ("TypeVoid 100", "word 5: %100 is 0, or not below the header's bound"),
        ("TypeVoid 1; TypeBool 1", "word 7: %1 is defined twice"),
        ("MemoryModel 0 1; TypeVector 1 2 4", "word 10: %2 is never defined"),
        ("Label 1", "word 5: OpLabel cannot stand here"),
        ("Capability 1", "word 7: the module lacks OpMemoryModel"),
        (&format!("{START} Label 20; FunctionEnd"), "word 46: OpFunctionEnd cannot stand here"),
    ] {
        assert_eq!(message(words(text)), expected);
    }
    let header = words("");
    assert_eq!(
        message([&header[..], &[17]].concat()),
        "word 5: OpCapability has a length of 0 words"
    );
    assert_eq!(message(header[..3].to_vec()), "word 3: the module ends inside its header");
    assert!(message(vec![1; 9]).starts_with("word 0: this is not a SPIR-V binary"));
}

#[test]
fn a_module_that_is_cut_is_refused() {
    let module = module(RICH);
    let before_entry_point = module.instructions().find(|at| at.op() == Op::EntryPoint).unwrap();
    let bytes = module.to_bytes();
    for length in (0..bytes.len()).filter(|&length| length != 4 * before_entry_point.offset()) {
        assert!(Module::from_bytes(&bytes[..length]).unwrap_err().offset() <= length / 4);
    }
}

#[test]
fn mutations_are_refused_or_rewritten() {
    let mut passes: [&mut dyn Pass; 4] = [
        &mut CountBlocks::new(0),
        &mut ClampIndices::new(),
        &mut LimitLoops::new(NonZeroU32::MIN),
        &mut StripDebug::new(),
    ];
    let (original, mut random, mut rewritten) = (words(RICH), fastrand::Rng::with_seed(1), 0);
    for _ in 0..8000 {
        let mut words = original.clone();
        for _ in 0..random.usize(1..4) {
            let word = &mut words[random.usize(5..original.len())];
            *word = match random.u8(..4) {
                0 => *word ^ 1 << random.u32(..32),
                1 => *word & !0xffff | random.u32(..404),
                _ => random.u32(..BOUND / 2),
            };
        }
        let Ok(module) = Module::from_words(words) else { continue };
        rewritten += passes.iter_mut().filter_map(|pass| module.transform(*pass).ok()).count();
    }
    assert!(rewritten > 2000, "{rewritten}");
}
