//! Checks a comparison of two tags that stops at the first difference, and prints the leak.

use mirl_ir::{Module, Target};

const TEXT: &str = "mirl 1
export func @equal(%secret: ptr, %given: ptr) -> i1 constant_time [*0] {
entry:
  br next(i32 0)
next(%index: i32):
  %own = ptr.add %secret, %index
  %other = ptr.add %given, %index
  %a = load i8 %own
  %b = load i8 %other
  %differs = icmp.ne %a, %b
  br_if %differs, done(false), same
same:
  %further = add %index, 1
  %is_last = icmp.eq %further, 16
  br_if %is_last, done(true), next(%further)
done(%are_equal: i1):
  ret %are_equal
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::parse(TEXT)?;
    module.describe_by_text("equal.mirl", TEXT);
    let report =
        mirl_ct::check(&module, &Target::named("wasm32")?).map_err(|errors| errors[0].clone())?;
    println!("{:?}", report.verdict());
    report.findings().iter().for_each(|finding| println!("{finding}"));
    Ok(())
}
