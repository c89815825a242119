//! Watches emitted code from outside: it records every branch, address, call target, bulk length and
//! operand of a division. It shares nothing with the checker.

use mirl_tests::Val;
use wasm_encoder::InstructionSink;

use crate::instrument::{self, Gap};

/// What a test's `@f(%n: i32, %s: i32, %p: ptr) -> i32` is run by. The first 16 bytes at `%p`, and `@key`, come of the secret.
pub(super) const DRIVER: &str = "
data @buffer align 8 = zeros 64
data @key secret align 4 = zeros 4
export func @run(%n: i32, %s: i32) -> i32 {
  mem.fill @buffer, 3, i32 64
  %byte = trunc %s to i8
  mem.fill @buffer, %byte, i32 16
  store @key, %s
  %result = call @f(%n, %s, @buffer)
  ret %result
}
";
pub(super) const PUBLICS: [i32; 3] = [0, 3, 13];
pub(super) const SECRETS: [i32; 4] = [0, 1, 0x5a3c_96e7, -2];

/// How many operands an instruction takes, and the depths of those that show in its timing.
fn watched(name: &str) -> (u32, &'static [usize]) {
    let name = name.split([' ', '{']).next().unwrap();
    match name {
        "If" | "BrIf" | "BrTable" | "Select" | "CallIndirect" | "ReturnCallIndirect" => (1, &[0]),
        "MemoryCopy" => (3, &[0, 1, 2]),
        "MemoryFill" => (3, &[0, 2]),
        _ if name.contains("Store") || name.contains("Load") && name.ends_with("Lane") => (2, &[1]),
        _ if name.contains("Load") => (1, &[0]),
        _ if name.contains("Div")
            || name.contains("Rem")
            || name.starts_with('F') && name.ends_with("Mul") =>
        {
            (2, &[0, 1])
        }
        _ => (0, &[]),
    }
}

fn watch(gap: &Gap<'_>, out: &mut Vec<u8>) {
    let ((count, depths), mut out) =
        (watched(&format!("{:?}", gap.next)), InstructionSink::new(out));
    let Some(locals) = gap.copy_operands(&mut out, count) else { return };
    for &depth in depths {
        out.i32_const(gap.offset as i32);
        gap.push_bits(&mut out, locals[depth]);
        out.call(gap.probe);
    }
}

pub(super) struct Runs {
    /// For each public input and each secret; `None` for a trap.
    pub(super) results: Vec<Option<i32>>,
    /// Whether the record of some public input differs between secrets.
    pub(super) shows_secret: bool,
}

pub(super) fn run_all(wasm: &[u8]) -> Runs {
    let (mut runner, reports) = instrument::start(&instrument::rewrite(wasm, watch));
    let mut runs = Runs { results: Vec::new(), shows_secret: false };
    for public in PUBLICS {
        let records = SECRETS.map(|secret| {
            runs.results.push(
                runner
                    .call("run", &[Val::I32(public), Val::I32(secret)])
                    .ok()
                    .map(|results| results[0].unwrap_i32()),
            );
            std::mem::take(&mut *reports.lock().unwrap())
        });
        runs.shows_secret |= records.iter().any(|record| *record != records[0]);
    }
    runs
}
