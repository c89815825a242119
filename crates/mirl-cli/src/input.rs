//! Recognises an input by its content, and reads it.

use mirl::wasm::WasmModule;
use mirl::{Features, Item, Module, ModuleSource, Symbol};
use mirl_llvm::{Cause, LlvmModule, ReadOptions};

use crate::failure::{self, Failure, with_feature_flag};
use crate::foreign;
use crate::source::Source;

#[derive(Debug)]
pub(crate) enum Input<'s> {
    Mirl(Box<Module>),
    /// LLVM IR, whose bodies are still unread.
    Llvm(Box<LlvmModule<'s>>),
    /// A WebAssembly module, whose bodies are still untranslated.
    Wasm(Box<WasmModule<'s>>),
}

impl<'s> Input<'s> {
    /// With `debug`, LLVM's metadata and DWARF's line tables are read, and mirl text that states no debug info is its own source.
    pub(crate) fn read(source: &'s Source, debug: bool) -> Result<Self, Failure> {
        Self::read_for(source, debug, Features::empty())
    }

    /// The same, for a compilation with the `enabled` features, whatever the input states.
    pub(crate) fn read_for(
        source: &'s Source,
        debug: bool,
        enabled: Features,
    ) -> Result<Self, Failure> {
        if source.is_wasm() {
            let read = mirl::wasm::ReadOptions::new().debug(debug).read(source.bytes);
            return read.map(|it| Self::Wasm(it.into())).map_err(|it| wasm_failure(source, &it));
        }
        if source.is_bitcode() {
            return Self::parse(source, false, debug, enabled);
        }
        let first_line = first_line(source.text_bytes()?);
        // Only a file that cannot be read is suspected, so IR may have any name.
        Self::parse(source, is_mirl_text(&source.name, first_line), debug, enabled).map_err(
            |failure| {
                let language = foreign::other_language(&source.name, first_line);
                language.map_or(failure, |advice| Failure::at(source, None, advice))
            },
        )
    }

    fn parse(
        source: &'s Source,
        is_mirl_text: bool,
        debug: bool,
        enabled: Features,
    ) -> Result<Self, Failure> {
        if is_mirl_text {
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
        ReadOptions::new()
            .debug(debug)
            .enable(enabled)
            .read(source.text_or_bytes())
            .map(|module| Self::Llvm(module.into()))
            .map_err(|error| llvm_failure(source, &error))
    }

    /// Whether it is mirl text, which is also what `fmt` and `opt` write.
    pub(crate) fn is_mirl_text(&self) -> bool {
        matches!(self, Self::Mirl(_))
    }

    /// The declarations.
    pub(crate) fn module(&self) -> &Module {
        match self {
            Self::Mirl(module) => module,
            Self::Llvm(module) => module.module(),
            Self::Wasm(module) => module.module(),
        }
    }

    /// Tells the user what the input holds and no output will.
    pub(crate) fn warn_of_losses(&self) {
        if let Self::Wasm(module) = self {
            module.dropped().iter().for_each(failure::warn);
        }
    }

    /// The module with all its bodies.
    pub(crate) fn into_module(self, source: &Source) -> Result<Module, Failure> {
        match self {
            Self::Mirl(module) => Ok(*module),
            Self::Llvm(module) => {
                module.into_module().map_err(|error| llvm_failure(source, &error))
            }
            Self::Wasm(module) => {
                module.into_module().map_err(|error| wasm_failure(source, &error))
            }
        }
    }

    /// The module with all its bodies, if it breaks no rule of the IR.
    pub(crate) fn into_verified_module(self, source: &Source) -> Result<Module, Failure> {
        let module = self.into_module(source)?;
        module.verify().map_err(|errors| Failure::of_compilation(source, &errors.into()))?;
        Ok(module)
    }
}

/// The function with a body that the command line calls `name`, with or without its `@`, or that is exported so.
pub(crate) fn defined_function(module: &Module, name: &str) -> Result<Symbol, Failure> {
    let symbol = module.find(name).or_else(|| module.find(name.strip_prefix('@')?));
    let aliased = |symbol| match &module.declaration(symbol).item {
        Item::Alias(alias) => alias.of,
        _ => symbol,
    };
    symbol
        .or_else(|| module.find_export(name))
        .map(aliased)
        .filter(|&symbol| module.declaration(symbol).needs_body())
        .ok_or_else(|| Failure::wrong_call(format_args!("the input defines no function `{name}`")))
}

pub(crate) fn llvm_failure(source: &Source, error: &mirl_llvm::Error) -> Failure {
    Failure::at(source, Some(error.offset()), llvm_message(error))
}

pub(crate) fn wasm_failure(source: &Source, error: &mirl::wasm::Error) -> Failure {
    Failure::at(source, Some(error.offset()), error)
}

/// What the reader says, with the flag that would help.
pub(crate) fn llvm_message(error: &mirl_llvm::Error) -> String {
    match error.cause() {
        Cause::Feature { feature, .. } => with_feature_flag(error, feature),
        _ => error.to_string(),
    }
}

/// The first line that is neither blank nor a comment, which starts with `;` in both languages.
fn first_line(text: &[u8]) -> &[u8] {
    let mut lines = mirl_text::lines(text).map(|line| text[line].trim_ascii());
    lines.find(|line| !line.is_empty() && !line.starts_with(b";")).unwrap_or_default()
}

/// mirl's first word is `mirl`. The other words and the name only decide whose error a faulty file gets.
fn is_mirl_text(name: &str, first_line: &[u8]) -> bool {
    let starts = |words: &[&str]| words.iter().any(|word| first_line.starts_with(word.as_bytes()));
    let starts_like_llvm =
        starts(&["source_filename", "target triple", "target datalayout", "define", "declare"]);
    starts(&["mirl", "func ", "export ", "import "]) || name.ends_with(".mirl") && !starts_like_llvm
}
