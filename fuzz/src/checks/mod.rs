//! What must hold of any input: it is refused with an error, or all that is made of it is sound.

mod binary;
mod compiler;
mod dwarf;
mod engine;
mod program;
mod wasm;

use std::fmt::Display;
use std::hint::black_box;
use std::path::Path;

use crate::subject::Subject;
use crate::verdict::{Fault, Verdict};

/// A check stops early with its verdict.
type Checked<T = ()> = Result<T, Verdict>;

pub(crate) fn check(subject: Subject, input: &[u8], mirl: &Path) -> Verdict {
    let text = || str::from_utf8(input).map_err(refused);
    let checked = match subject {
        Subject::Mirl => text().and_then(compiler::mirl_text),
        Subject::Llvm | Subject::Bitcode => compiler::llvm_ir(input),
        Subject::Row => text().and_then(compiler::row),
        Subject::Yaml => text().and_then(binary::yaml),
        Subject::Object => binary::object(input),
        Subject::Archive => binary::link(input),
        Subject::Elf => binary::elf(input),
        Subject::Spirv => binary::spirv(input),
        Subject::Wasm => wasm::rewrite(input),
        Subject::Smith => wasm::compare(input, mirl),
        Subject::Program => text().and_then(|text| program::check(text, mirl)),
    };
    checked.err().unwrap_or(Verdict::Accepted)
}

/// The message is written, since that can fail too.
fn refused(error: impl Display) -> Verdict {
    black_box(error.to_string());
    Verdict::Refused
}

fn fault<E: Display>(what: &str) -> impl Fn(E) -> Verdict {
    move |error| Verdict::Fault(Fault::new(format_args!("{what}: {error}")))
}

fn ensure(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(Verdict::Fault(Fault::new(otherwise))) }
}
