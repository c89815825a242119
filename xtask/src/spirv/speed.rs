//! Times strip-debug beside `spirv-opt --strip-debug`, on a large generated shader.

use std::fs;

use crate::context::TestContext;
use crate::{Result, benchmark, tool};

const FUNCTIONS: usize = 5000;

pub(super) fn measure(cx: &TestContext) -> Result {
    let [source, module] = ["large.comp", "large.spv"].map(|name| cx.scratch.join(name));
    fs::write(&source, shader())?;
    tool::output(tool::command("glslangValidator -V -g -o").args([&module, &source]))?;
    println!("{} bytes", module.metadata()?.len());
    // mirl does not validate, so spirv-opt need not.
    let mut theirs = tool::command("spirv-opt --strip-debug --skip-validation -o");
    theirs.arg(cx.scratch.join("theirs.spv")).arg(&module);
    benchmark::compare(
        ("mirl spirv", cx.rewrite(&module, "--pass strip-debug")),
        ("spirv-opt", theirs),
    )
}

fn shader() -> String {
    let functions = (0..FUNCTIONS).map(|i| {
        format!(
            "int f{i}(int seed) {{\n  int sum = {i};\n  for (int turn = 0; turn < seed; turn++) {{\n    \
             if (values[turn] > sum)\n      sum += values[turn + seed] * 3;\n    else\n      \
             values[sum] ^= turn;\n  }}\n  return sum;\n}}\n"
        )
    });
    let calls = (0..FUNCTIONS).map(|i| format!("  values[{i}] = f{i}(values[0]);\n"));
    format!(
        "#version 450\nlayout(binding = 0) buffer Data {{ int values[]; }};\n{}void main() {{\n{}}}\n",
        functions.collect::<String>(),
        calls.collect::<String>()
    )
}
