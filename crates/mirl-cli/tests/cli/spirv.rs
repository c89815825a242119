//! `mirl spirv`.

use crate::{Folder, assert_has};

/// A function `%3` named `f"`, with the one block `%4`.
const SHADER: [&[u32]; 10] = [
    &[0x0723_0203, 0x0001_0000, 7, 5, 0],
    &[0x2_0011, 1],
    &[0x3_000e, 0, 1],
    &[0x3_0005, 3, 0x2266],
    &[0x2_0013, 1],
    &[0x3_0021, 2, 1],
    &[0x5_0036, 1, 3, 0, 2],
    &[0x2_00f8, 4],
    &[0x1_00fd],
    &[0x1_0038],
];

fn folder() -> Folder {
    let folder = Folder::new();
    let bytes: Vec<_> = SHADER.concat().into_iter().flat_map(u32::to_le_bytes).collect();
    std::fs::write(folder.0.path().join("a.spv"), &bytes).unwrap();
    std::fs::write(folder.0.path().join("cut.spv"), &bytes[..36]).unwrap();
    folder
}

#[test]
fn passes_run_in_order_and_counters_are_json() {
    let folder = folder();
    assert_eq!(folder.mirl("spirv a.spv -o -").bytes(), folder.read("a.spv"));
    assert_eq!(
        folder.mirl("spirv a.spv --pass count-blocks --counter-set 2 -o b.spv").text(),
        r#"{"binding":0,"counters":[{"block":4,"function":3,"name":"f\""}],"set":2}"#.to_owned()
            + "\n"
    );
    let line = "spirv a.spv --pass strip-debug --pass count-blocks --report r.json -o -";
    assert!(folder.mirl(line).bytes().len() > folder.read("a.spv").len());
    assert_has(str::from_utf8(&folder.read("r.json")).unwrap(), &[r#""name":null"#]);
}

#[test]
fn wrong_calls_and_damage_are_told_apart() {
    let folder = folder();
    assert_has(&folder.mirl("spirv a.spv --pass inline").messages(2), &["'inline'", "limit-loops"]);
    assert_has(&folder.mirl("spirv a.spv --loop-limit 0").messages(2), &["--loop-limit"]);
    assert_has(&folder.mirl("spirv a.spv --pass count-blocks -o -").messages(2), &["--report"]);
    let messages = folder.mirl("spirv cut.spv -o b.spv").messages(1);
    assert_has(&messages, &["cut.spv", "word 7: the module ends inside OpMemoryModel"]);
    assert!(!folder.0.path().join("b.spv").exists());
}
