//! Times the loading of an object with 200,000 relocations.

use std::fs;

use crate::context::TestContext;
use crate::tool::command;
use crate::{Result, benchmark};

/// Each has four relocations.
const FUNCTIONS: usize = 50_000;

pub(super) fn measure(cx: &TestContext) -> Result {
    let source = cx.scratch.join("relocations.s");
    fs::write(&source, assembly())?;
    let object = cx.compile("clang-22", &source)?;
    let mut jitlink = command("llvm-jitlink-22 -noexec");
    jitlink.arg(&object);
    benchmark::compare(("mirl dyld", cx.dyld(&[object])), ("llvm-jitlink", jitlink))
}

/// Global functions and variables that refer to each other by PLT32, PC32, GOTPCREL and 64.
fn assembly() -> String {
    let functions = (0..FUNCTIONS).map(|i| {
        let other = (i * 7919 + 1) % FUNCTIONS;
        format!(
            ".text\n.globl f{i}, v{i}\nf{i}: call f{other}\nlea v{i}(%rip), %rax\n\
             mov v{other}@GOTPCREL(%rip), %rax\nret\n.data\nv{i}: .quad f{other}\n"
        )
    });
    functions.chain([".text\n.globl main\nmain: xor %eax, %eax\nret\n".to_owned()]).collect()
}
