//! The way of a secret, as a finding shows it. The verdicts are tested where the emitted code can be run.

use mirl_ir::{Module, Target};

#[test]
fn each_leak_on_a_long_way_shows_its_start_and_its_end() {
    const STEPS: u32 = 2000;
    let divisions: String = (0..STEPS).map(|n| format!("%v{} = udiv %v{n}, 3\n", n + 1)).collect();
    let text = format!("mirl 1\nexport func @f(%v0: i32) constant_time [0] {{\n{divisions}ret\n}}");
    let mut module = Module::parse(&text).unwrap();
    module.describe_by_text("long.mirl", &text);
    let report = mirl_ct::check(&module, &Target::named("wasm32").unwrap()).unwrap();

    assert_eq!(report.findings().len(), STEPS as usize);
    for (finding, line) in report.findings().iter().zip(3..) {
        let shown = finding.path().iter().map(|place| place.line.as_ref().unwrap().1);
        let expected = (3..line).filter(|&earlier| earlier < 7 || earlier + 4 >= line);
        assert!(shown.eq(expected), "{finding}");
    }
}
