//! Each file in `translation/` is read, verified and pinned as mirl's text.

use mirl_ir::{BodyReader, ModuleSource};

fn translate(text: &[u8]) -> String {
    let module = mirl_llvm::read(text).unwrap().into_module().unwrap();
    module.verify().unwrap();
    module.to_string()
}

#[test]
fn translation() {
    insta::glob!("translation/*.ll", |path| {
        insta::assert_snapshot!(translate(&std::fs::read(path).unwrap()));
    });
}

#[test]
fn the_layout_of_the_text_changes_nothing() {
    insta::glob!("translation/*.ll", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let spaced =
            text.replace("\n  ", "\n\t").replace(", ", " ,\t").replace('\n', " ; { \"\r\n ");
        assert_eq!(translate(format!("\u{feff}{spaced}").as_bytes()), translate(text.as_bytes()));
    });
}

#[test]
fn a_reader_recovers_from_a_bad_body() {
    let text = b"define void @bad() { call void @good(i32 %missing, i32 add (i32 ?)) }
                 define i32 @good(i32 %x) { ret i32 %x }";
    let program = mirl_llvm::read(text).unwrap();
    let [bad, good] = ["bad", "good"].map(|name| program.module().find(name).unwrap());
    let mut reader = program.reader();
    assert!(reader.read(bad).is_err());
    let body = reader.read(good).unwrap().unwrap();
    let ret = body.terminator(body.entry()).unwrap();
    assert_eq!(body.operands(ret), body.params(body.entry()));
    assert!(text[body.offset(ret).unwrap()..].starts_with(b"ret i32 %x"));
}

#[test]
fn features_stay_open_unless_a_function_states_them() {
    let module = mirl_llvm::read(br#"define void @f() "target-cpu"="generic" { ret void }"#);
    assert_eq!(module.unwrap().module().features(), None);
}
