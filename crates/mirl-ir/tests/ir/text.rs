//! The text form on texts that are right.

use mirl_ir::Module;

#[test]
fn valid_texts_verify_and_print_as_they_are() {
    insta::glob!("valid/*.mirl", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let module =
            Module::parse(&text).map_err(|e| (e.to_string(), &text[e.offset()..])).unwrap();
        assert_eq!(module.verify(), Ok(()));
        for (a, b) in module.to_string().lines().zip(text.lines()) {
            assert_eq!(a, b);
        }
        assert_eq!(module.to_string(), text);
    });
}
