//! Link-time optimisation: the LLVM bitcode of a link becomes one module, so that the optimiser sees all of it.

use std::collections::HashSet;
use std::error::Error;

use mirl::{
    Features, Linkage, MergeError, Module, ModuleSource, OptLevel, Options, OutputKind, Visibility,
};
use mirl_link::{IrModule, IrSymbols, LinkTimeCompiler, Uses};
use mirl_llvm::LlvmModule;
use mirl_object::Object;

use crate::failure;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Compiles the bitcode of a link.
#[derive(Clone, Copy, Debug)]
pub(super) struct BitcodeCompiler {
    pub(super) level: OptLevel,
    /// Zero for one on each core.
    pub(super) threads: usize,
}

impl Default for BitcodeCompiler {
    fn default() -> Self {
        Self { level: OptLevel::Speed, threads: 0 }
    }
}

impl LinkTimeCompiler for BitcodeCompiler {
    fn accepts(&self, bytes: &[u8]) -> bool {
        mirl_llvm::is_bitcode(bytes)
    }

    fn symbols(&self, input: IrModule<'_>) -> Result<IrSymbols> {
        let (source, mut symbols) = (read(input, false)?, IrSymbols::default());
        let module = source.module();
        for symbol in module.symbols() {
            match module.declaration(symbol).linkage {
                Linkage::Local | Linkage::WeakImport => {}
                Linkage::Import => symbols.undefined.push(module.name(symbol).to_owned()),
                _ => symbols.defined.push(module.name(symbol).to_owned()),
            }
        }
        Ok(symbols)
    }

    fn compile(
        &self,
        inputs: &[IrModule<'_>],
        uses: &Uses<'_>,
    ) -> Result<Vec<(String, Object<'static>)>> {
        let (mut whole, mut features) = (Module::new(), None::<Features>);
        let (mut objects, mut named_apart, mut weak_apart) =
            (Vec::new(), HashSet::new(), HashSet::<String>::new());
        for &input in inputs {
            let source = read(input, uses.keeps_debug_info())?;
            let module = source.module();
            // The merged module comes first, so it must not take a weak definition that one apart has made before.
            let is_late = weak_definitions(module).any(|name| weak_apart.contains(name));
            if !is_late && merge(&mut whole, input, &source)? {
                features = module.features().into_iter().chain(features).reduce(Features::enable);
            } else {
                let is_merged = |name| {
                    whole.find(name).is_some_and(|it| is_shared(whole.declaration(it).linkage))
                };
                weak_apart.extend(
                    weak_definitions(module).filter(|&name| !is_merged(name)).map(str::to_owned),
                );
                named_apart.extend(module.symbols().map(|symbol| module.name(symbol).to_owned()));
                objects.push(self.object(input.name, &source)?);
            }
        }
        if let Some(features) = features {
            whole.set_features(features);
        }
        internalize(&mut whole, |name, is_hidden| {
            uses.needs(name, is_hidden) || named_apart.contains(name) || mirl::is_libcall(name)
        });
        let name = if let [only] = inputs { only.name } else { "the bitcode" };
        objects.insert(0, self.object(name, &whole)?);
        Ok(objects)
    }
}

impl BitcodeCompiler {
    fn object(&self, name: &str, source: &impl ModuleSource) -> Result<(String, Object<'static>)> {
        let options =
            Options::new().output(OutputKind::Object).level(self.level).threads(self.threads);
        let compiled =
            mirl::compile_source(source, &options.debug(!source.module().debug().is_empty()));
        let compiled = compiled.map_err(|error| format!("{name}: {error}"))?;
        compiled.warnings().iter().for_each(failure::warn);
        // Like those of the other inputs, the bytes stay until the process ends.
        Ok((name.to_owned(), Object::read(compiled.into_bytes().leak())?))
    }
}

/// Says whether `source` has been merged. The linker has its own rules and messages for one that clashes.
fn merge(whole: &mut Module, input: IrModule<'_>, source: &LlvmModule<'_>) -> Result<bool> {
    match whole.merge(source) {
        Ok(_) => Ok(true),
        Err(MergeError::Duplicate(_) | MergeError::Mismatch { .. } | MergeError::Layout { .. }) => {
            Ok(false)
        }
        Err(MergeError::Read(ref error)) if let Some(error) = error.downcast_ref() => {
            Err(refusal(input, error))
        }
        Err(error) => Err(format!("{}: {error}", input.name).into()),
    }
}

fn is_shared(linkage: Linkage) -> bool {
    linkage.is_definition() && linkage != Linkage::Local
}

fn weak_definitions(module: &Module) -> impl Iterator<Item = &str> {
    let weak = module.symbols().filter(|&it| module.declaration(it).linkage == Linkage::Weak);
    weak.map(|symbol| module.name(symbol))
}

fn read<'a>(input: IrModule<'a>, debug: bool) -> Result<LlvmModule<'a>> {
    let read = if debug { mirl_llvm::read_with_debug } else { mirl_llvm::read };
    read(input.bytes).map_err(|error| refusal(input, &error))
}

fn refusal(input: IrModule<'_>, error: &mirl_llvm::Error) -> Box<dyn Error> {
    format!("{}, at bit {}: {error}", input.name, error.offset()).into()
}

/// Makes each definition local, unless it has an export name, or `is_needed` says so of its name and whether it is hidden.
fn internalize(module: &mut Module, is_needed: impl Fn(&str, bool) -> bool) {
    let mut kept = HashSet::new();
    for symbol in module.symbols() {
        let (name, declaration) = (module.name(symbol), module.declaration(symbol));
        if declaration.export_name.is_some()
            || is_needed(name, declaration.visibility == Visibility::Hidden)
        {
            kept.insert(name.to_owned());
        } else if is_shared(declaration.linkage) {
            module.declaration_mut(symbol).visibility = Visibility::Hidden;
        }
    }
    module.internalize(|name| kept.contains(name));
}
