//! Recognises an input by its content, and reads it.

use mirl::Module;
use mirl_ir::internal::Program;
use mirl_llvm::LlvmModule;

use crate::failure::Failure;
use crate::source::Source;

#[derive(Debug)]
pub(crate) enum Input<'s> {
    Mirl(Box<Module>),
    /// Its bodies are still unread.
    Llvm(Box<LlvmModule<'s>>),
}

impl<'s> Input<'s> {
    /// With `debug`, LLVM's metadata is read, and mirl text that states no debug facts is its own source.
    pub(crate) fn read(source: &'s Source, debug: bool) -> Result<Self, Failure> {
        if source.is_wasm() {
            return Err(Failure::at(
                source,
                None,
                "this is WebAssembly already; mirl compiles mirl text and LLVM IR text",
            ));
        }
        if is_mirl_text(source) {
            let text = source.text()?;
            let mut module = Module::parse(text)
                .map_err(|error| Failure::at(source, Some(error.offset()), error))?;
            if debug && module.debug().is_empty() {
                module.describe_by_text(&source.name, text);
                module
                    .debug_mut()
                    .set_directory(&std::env::current_dir().unwrap_or_default().to_string_lossy());
            }
            return Ok(Self::Mirl(module.into()));
        }
        let read = if debug { mirl_llvm::read_with_debug } else { mirl_llvm::read };
        read(&source.bytes)
            .map(|module| Self::Llvm(module.into()))
            .map_err(|error| llvm_failure(source, &error))
    }

    /// The declarations.
    pub(crate) fn module(&self) -> &Module {
        match self {
            Self::Mirl(module) => module,
            Self::Llvm(module) => module.module(),
        }
    }

    /// The module with all its bodies.
    pub(crate) fn into_module(self, source: &Source) -> Result<Module, Failure> {
        match self {
            Self::Mirl(module) => Ok(*module),
            Self::Llvm(module) => {
                module.into_module().map_err(|error| llvm_failure(source, &error))
            }
        }
    }
}

fn llvm_failure(source: &Source, error: &mirl_llvm::Error) -> Failure {
    Failure::at(source, Some(error.offset()), error)
}

/// Both languages have `;` comments, and mirl's first word is `mirl`. The name of the file only decides whose
/// error a file gets that starts like neither.
fn is_mirl_text(source: &Source) -> bool {
    let text = source.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&source.bytes);
    let mut lines = text.split(|&byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b";")).unwrap_or_default();
    let starts_like_llvm =
        ["source_filename", "target triple", "target datalayout", "define", "declare"]
            .iter()
            .any(|word| first.starts_with(word.as_bytes()));
    first.starts_with(b"mirl") || source.name.ends_with(".mirl") && !starts_like_llvm
}
