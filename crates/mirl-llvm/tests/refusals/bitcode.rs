//! Bitcode that is damaged, of another version, or beyond mirl.

use mirl_ir::{BodyReader, ModuleSource};
use mirl_llvm::Cause;

use crate::{Random, refusal};

const CONTROL: &[u8] = include_bytes!("../bitcode/control.bc");

/// Whether `bitcode` is refused, by the reader or by the verifier.
fn is_refused(bitcode: &[u8]) -> bool {
    match mirl_llvm::ReadOptions::new()
        .debug(true)
        .read(bitcode)
        .and_then(|file| file.into_module())
    {
        Ok(module) => module.verify().is_err(),
        Err(error) => {
            assert!(error.offset() <= bitcode.len() * 8, "{error}");
            true
        }
    }
}

#[test]
fn bitcode_that_is_cut_short_anywhere_is_refused() {
    assert!(!is_refused(CONTROL));
    for length in 4..CONTROL.len() {
        let error = refusal(&CONTROL[..length]);
        assert!(matches!(error.cause(), Cause::Malformed(_)), "{length}: {error}");
    }
}

#[test]
fn damaged_bitcode_never_panics() {
    const MUTANTS: usize = 150;
    insta::glob!("..", "bitcode/*.bc", |path| {
        let bitcode = std::fs::read(path).unwrap();
        let mut random = Random(bitcode.len() as u64);
        let is_noticed = |_: &usize| {
            let mut mutant = bitcode.clone();
            mutant[4 + random.below(bitcode.len() - 4)] ^= 1 << random.below(8);
            is_refused(&mutant)
        };
        assert!((0..MUTANTS).filter(is_noticed).count() > MUTANTS / 10);
    });
}

#[test]
fn a_wrapper_and_padding_change_nothing() {
    let header = [0x0B17_C0DE, 0, 20, CONTROL.len() as u32, 0].map(u32::to_le_bytes).concat();
    let text = |bytes: &[u8]| mirl_llvm::read(bytes).unwrap().into_module().unwrap().to_string();
    assert_eq!(text(&[&header, CONTROL, &[0; 12]].concat()), text(CONTROL));
    assert_eq!(text(&[CONTROL, b"\n"].concat()), text(CONTROL));
    assert!(matches!(refusal(&[&header, &CONTROL[..100]].concat()).cause(), Cause::Malformed(_)));
    assert!(refusal(&CONTROL.repeat(2)).to_string().contains("several modules"));
}

#[test]
fn another_version_is_refused_with_its_producer() {
    let error = refusal(include_bytes!("../bitcode/llvm-14.bc"));
    assert!(
        matches!(error.cause(), Cause::Version(name) if name.starts_with("`LLVM14.")),
        "{error}"
    );

    // The name is stored with six bits for each character, in which `22` is this. It becomes `23`.
    let (mut newer, twenty_two) = (CONTROL.to_vec(), 54 << 6 | 54);
    let start = u128::from_le_bytes(*CONTROL[12..].first_chunk().unwrap());
    let place = (0..116).find(|shift| start >> shift & 0xFFF == twenty_two).unwrap();
    newer[12..28].copy_from_slice(&(start + (1 << (place + 6))).to_le_bytes());
    assert!(refusal(&newer).to_string().starts_with("this bitcode is from `LLVM23."));
}

#[test]
fn a_body_is_refused_in_the_words_of_text_and_with_its_function() {
    let bitcode = include_bytes!("../bitcode/refused.bc");
    let files = [&include_bytes!("../bitcode/refused.ll")[..], bitcode]
        .map(|bytes| mirl_llvm::read(bytes).unwrap());
    let (module, mut readers) = (files[1].module(), files.each_ref().map(|file| file.reader()));
    let mut last_offset = 0;
    for function in module.defined_functions() {
        let [of_text, error] =
            readers.each_mut().map(|reader| reader.read(function).map(drop).unwrap_err());
        assert_eq!(
            (error.cause(), error.function()),
            (of_text.cause(), Some(module.name(function)))
        );
        assert!((last_offset + 1..bitcode.len() * 8).contains(&error.offset()));
        last_offset = error.offset();
    }
    assert_eq!(
        refusal(include_bytes!("../bitcode/attachment.bc")).to_string(),
        "in the function `f`: the kind of metadata `pcsections` is not supported"
    );
}
