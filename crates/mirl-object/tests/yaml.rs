//! The YAML form as a user writes it: macros, documents, numbers for words, and the place of each fault.

use mirl_object::{File, YamlOptions};

/// A document whose sections start on line 4.
fn document(sections: &str) -> String {
    format!("--- !WASM\nFileHeader: {{ Version: 1 }}\nSections:\n{sections}\n")
}

/// The bytes after the header.
fn bytes(text: &str, options: &YamlOptions) -> Vec<u8> {
    File::from_yaml(text, options).unwrap().to_bytes().split_off(8)
}

fn error(text: &str) -> String {
    File::from_yaml(text, &YamlOptions::new()).unwrap_err().to_string()
}

#[test]
fn a_size_is_padded_unless_its_width_is_stated() {
    let text = document(
        "- { Type: START, StartFunction: 7 }\n- { Type: 12, Count: 0x10, HeaderSecSizeEncodingLen: 2 }",
    );
    assert_eq!(bytes(&text, &YamlOptions::new()), b"\x08\x81\x80\x80\x80\x00\x07\x0c\x81\x00\x10");
}

#[test]
fn macros_take_their_values_or_defaults() {
    let text = document(
        "- { Type: FUNCTION, HeaderSecSizeEncodingLen: 1, FunctionTypes: [[[A]], [[B=2]], [[C=3]]] }",
    );
    let options = YamlOptions::new().define("A", "1").define("C", "010");
    assert_eq!(bytes(&text, &options), [3, 4, 3, 1, 2, 8]);
}

#[test]
fn a_document_is_chosen_by_its_number() {
    let text = "--- !ELF\nOther: 1\n".to_owned() + &document("- { Type: START, StartFunction: 2 }");
    assert_eq!(bytes(&text, &YamlOptions::new().document(2)).last(), Some(&2));
    let error = File::from_yaml(&text, &YamlOptions::new().document(3)).unwrap_err();
    assert_eq!(error.cause().to_string(), "there is no document 3, as the text has 2");
}

#[test]
fn text_is_read_as_people_save_it() {
    let text = document(
        "- Type: TYPE\n  Signatures:\n  - Index: 0\n    ParamTypes:\n    ReturnTypes: [ I32 ]",
    );
    let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n").replace(": ", ":\t"));
    assert_eq!(bytes(&saved, &YamlOptions::new()), bytes(&text, &YamlOptions::new()));
}

#[test]
fn each_fault_has_its_line_and_column() {
    let faults = [
        "- Type: CODE\n- Type: TYPE",
        "- { Type: CUSTOM, Name: name }\n- { Type: CUSTOM, Name: linking, Version: 2 }",
        "- Type: TYPES",
        "- Type: TYPE\n  Signature: []",
        "- Type: START\n  Type: START",
        "- Type: DATACOUNT",
        "- Type: DATACOUNT\n  Count: -1",
        "- Type: START\n  HeaderSecSizeEncodingLen: 0",
        "- Type: IMPORT\n  Imports:\n  - { Module: a, Field: b, Kind: EVENT }",
        "- Type: IMPORT\n  Imports:\n  - { Module: a, Field: b, Kind: FUNCTION, SigIndex: 0 }\n\
         - Type: CODE\n  Functions:\n  - { Index: 0, Locals: [], Body: 0B }",
        "- Type: GLOBAL\n  Globals:\n  - { Index: 0, Type: I32, Mutable: false, InitExpr: { Opcode: I32_ADD } }",
        "- Type: CUSTOM\n  Name: linking\n  Version: 2\n  SymbolTable:\n  - { Index: 0, Kind: LABEL }",
        "- Type: MEMORY\n  Memories:\n  - { Flags: [ HAS_MIN ], Minimum: 1 }",
        "- { Type: CUSTOM, Name: notes, Payload: ABC }",
        "- &first { Type: START }\n- *first",
        "- { Type: START",
    ];
    let others = ["", "--- !ELF\nFileHeader: {}", "int main() {}"].map(error);
    insta::assert_snapshot!(
        [&faults.map(|sections| error(&document(sections)))[..], &others].concat().join("\n")
    );
}

#[test]
fn deep_nesting_is_an_error_like_any_other() {
    assert_eq!(error(&document(&"- ".repeat(100_000))), "4:3: expected a mapping");
    assert!(error(&document(&" [".repeat(100_000))).starts_with("4:"));
}

#[test]
fn what_has_no_words_is_refused() {
    let file = File::from_bytes(b"\0asm\x01\0\0\0\x0a\x06\x01\x04\x01\x01\x00\x0b").unwrap();
    assert_eq!(
        file.to_yaml().unwrap_err().to_string(),
        "the YAML form cannot express the locals of a function"
    );
}

#[test]
fn the_types_of_the_collector_have_keys_and_words() {
    let types = |group: u8| {
        document(&format!(
            "- Type: TYPE
  HeaderSecSizeEncodingLen: 1
  Signatures:
  - {{ Index: 0, RecGroup: {group}, Final: false, Fields: [ {{ Type: REF NULL 1, Mutable: true }} ] }}
  - {{ Index: 1, Element: {{ Type: I8, Mutable: false }} }}
  - {{ Index: 2, SuperType: 0, ParamTypes: [ REF ANY, NULLREF ], ReturnTypes: [ REF 64 ] }}"
        ))
    };
    let group = b"\x4e\x02\x50\x00\x5f\x01\x63\x01\x01\x5e\x78\x00";
    let function = b"\x4f\x01\x00\x60\x02\x64\x6e\x71\x01\x64\xc0\x00";
    assert_eq!(
        bytes(&types(2), &YamlOptions::new()),
        [&b"\x01\x19\x02"[..], group, function].concat()
    );
    assert_eq!(
        error(&types(4)),
        "7:5: expected as many types as `RecGroup` says, with no group among them"
    );
}

#[test]
fn the_names_that_llvm_has_no_keys_for_follow_in_a_document_of_their_own() {
    let section = "- { Type: CUSTOM, HeaderSecSizeEncodingLen: 1, Name: name }";
    let names =
        "--- !NAMES\nModuleName: m\nLocalNames: [{ Index: 3, Names: [{ Index: 2, Name: x }] }]\n";
    let file = File::from_yaml(&(document(section) + names), &YamlOptions::new()).unwrap();
    assert_eq!(file.to_bytes()[8..], *b"\0\x11\x04name\0\x02\x01m\x02\x06\x01\x03\x01\x02\x01x");
    let text = file.to_yaml().unwrap();
    assert!(text.contains("name\n...\n--- !NAMES\nModuleName:      m\nLocalNames:\n"), "{text}");
    assert!(error(&(document("") + names)).ends_with("a `name` section in the document before"));
}
