//! The two sets of front ends. Each module in `modules/` names one, and the linker drops what only the other uses.

use mirl::{Compiled, Error, Module, Options};

use crate::input::{Input, Language, NAME, unreadable};

/// The languages that a [`Session`](crate::Session) reads.
#[derive(Clone, Copy)]
pub struct FrontEnds {
    pub(crate) read: fn(&Input) -> Result<Module, Error>,
    pub(crate) compile: fn(&Input, &Options) -> Result<Compiled, Error>,
    pub(crate) demangler: Option<fn(&str) -> Option<String>>,
}

impl FrontEnds {
    /// mirl text alone.
    pub const MIRL: Self = Self { read: read_mirl, compile: compile_whole, demangler: None };
    /// Also LLVM IR, WebAssembly and Toy, and the mangled names of C++ and Rust.
    pub const ALL: Self =
        Self { read: read_any, compile: compile_any, demangler: Some(mirl::demangle::symbol) };
}

fn read_mirl(input: &Input) -> Result<Module, Error> {
    let text = input.text()?;
    let mut module = Module::parse(text).map_err(unreadable)?;
    // A leak is reported, and allowed, by its line.
    if module.constant_time_functions().next().is_some() {
        module.verify()?;
        module.describe_by_text(NAME, text);
    }
    Ok(module)
}

fn compile_whole(input: &Input, options: &Options) -> Result<Compiled, Error> {
    mirl::compile(&input.module()?, options)
}

fn read_any(input: &Input) -> Result<Module, Error> {
    match input.language {
        Language::Mirl => read_mirl(input),
        Language::Toy => toy::translate(NAME, input.text()?).map_err(toy_error),
        Language::Binary if input.is_wasm() => {
            mirl::wasm::read(&input.bytes).and_then(|it| it.into_module()).map_err(unreadable)
        }
        Language::Llvm | Language::Binary => {
            mirl_llvm::read(&input.bytes).and_then(|it| it.into_module()).map_err(unreadable)
        }
    }
}

/// As in `mirl emit`, the bodies of LLVM IR and of WebAssembly are read only as they are compiled.
fn compile_any(input: &Input, options: &Options) -> Result<Compiled, Error> {
    match input.language {
        Language::Mirl | Language::Toy => compile_whole(input, options),
        Language::Binary if input.is_wasm() => mirl::rewrite(&input.bytes, options),
        Language::Llvm | Language::Binary => {
            mirl::compile_source(&mirl_llvm::read(&input.bytes).map_err(unreadable)?, options)
        }
    }
}

fn toy_error(error: Box<dyn std::error::Error>) -> Error {
    match error.downcast::<toy::syntax::Mistake>() {
        Ok(mistake) => unreadable(*mistake),
        Err(other) => unreadable(other.to_string()),
    }
}
