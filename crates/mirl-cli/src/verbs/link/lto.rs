//! Link-time optimisation: the LLVM bitcode of a link becomes one module, so that the optimiser sees all of it.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;

use mirl::{
    Features, Linkage, MergeError, Module, ModuleSource, OptLevel, Options, OutputKind, Preempted,
    Visibility,
};
use mirl_link::{IrCompilation, IrDefinition, IrSymbols, LinkTimeCompiler, Resolutions};
use mirl_llvm::{LlvmModule, ReadOptions};
use mirl_object::Object;

use crate::{failure, input};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Compiles the bitcode of a link.
#[derive(Clone, Copy, Debug)]
pub(super) struct BitcodeCompiler {
    pub(super) level: OptLevel,
    /// Zero for one on each core.
    pub(super) threads: usize,
    /// Those that all bitcode gets, besides what any of it states.
    pub(super) features: Features,
}

impl Default for BitcodeCompiler {
    fn default() -> Self {
        Self { level: OptLevel::Speed, threads: 0, features: Features::empty() }
    }
}

impl LinkTimeCompiler for BitcodeCompiler {
    fn accepts(&self, bytes: &[u8]) -> bool {
        mirl_llvm::is_bitcode(bytes)
    }

    fn start<'a>(&self, keeps_debug_info: bool) -> Box<dyn IrCompilation<'a> + 'a> {
        Box::new(Compilation { compiler: *self, keeps_debug_info, inputs: Vec::new() })
    }
}

/// The bitcode that a link has taken so far, of which only the declarations have been read.
struct Compilation<'a> {
    compiler: BitcodeCompiler,
    keeps_debug_info: bool,
    inputs: Vec<(String, LlvmModule<'a>)>,
}

/// What becomes one object.
struct Unit<'n> {
    name: &'n str,
    module: Module,
}

impl<'a> IrCompilation<'a> for Compilation<'a> {
    fn add(&mut self, name: &str, bytes: &'a [u8]) -> Result<IrSymbols> {
        let options =
            ReadOptions::new().debug(self.keeps_debug_info).enable(self.compiler.features);
        let source = options.read(bytes).map_err(|error| refusal(name, &error))?;
        let symbols = external_symbols(source.module());
        self.inputs.push((name.to_owned(), source));
        Ok(symbols)
    }

    fn compile(&self, resolutions: &Resolutions<'_>) -> Result<Vec<(String, Object<'static>)>> {
        let mut units = self.merge(resolutions)?;
        let mut mentions = HashMap::<String, usize>::new();
        for Unit { module, .. } in units.iter().filter(|_| units.len() > 1) {
            let external =
                module.symbols().filter(|&it| module.declaration(it).linkage != Linkage::Local);
            external.for_each(|it| *mentions.entry(module.name(it).to_owned()).or_default() += 1);
        }
        for unit in &mut units {
            settle(&mut unit.module, |name, is_hidden| {
                let joins_units = mentions.get(name).is_some_and(|&count| count > 1);
                resolutions.needs(name, is_hidden) || joins_units || mirl::is_libcall(name)
            });
        }
        units.iter().map(|unit| self.object(unit)).collect()
    }
}

impl Compilation<'_> {
    /// Merges all into the first unit, except inputs that clash with it: the linker has its own rules and messages for those.
    fn merge(&self, resolutions: &Resolutions<'_>) -> Result<Vec<Unit<'_>>> {
        let name = if let [(only, _)] = &self.inputs[..] { only } else { "the bitcode" };
        let mut units = vec![Unit { name, module: Module::new() }];
        for (number, (name, source)) in self.inputs.iter().enumerate() {
            let preempted = preempted(source.module(), number, resolutions);
            let mut outcome = absorb(&mut units[0].module, source, &preempted);
            if let Err(
                MergeError::Duplicate(_) | MergeError::Mismatch { .. } | MergeError::Layout { .. },
            ) = outcome
            {
                let mut module = Module::new();
                outcome = absorb(&mut module, source, &preempted);
                units.push(Unit { name, module });
            }
            outcome.map_err(|error| match &error {
                MergeError::Read(cause) if let Some(cause) = cause.downcast_ref() => {
                    refusal(name, cause)
                }
                _ => format!("{name}: {error}").into(),
            })?;
        }
        Ok(units)
    }

    fn object(&self, Unit { name, module }: &Unit<'_>) -> Result<(String, Object<'static>)> {
        let BitcodeCompiler { level, threads, features } = self.compiler;
        let options = Options::new()
            .output(OutputKind::Object)
            .level(level)
            .threads(threads)
            .enable(features)
            .pic(false);
        let compiled = mirl::compile_source(module, &options.debug(!module.debug().is_empty()));
        let compiled = compiled.map_err(|error| format!("{name}: {error}"))?;
        compiled.warnings().iter().for_each(failure::warn);
        // Like those of the other inputs, the bytes stay until the process ends.
        Ok(((*name).to_owned(), Object::read(compiled.into_bytes().leak())?))
    }
}

fn external_symbols(module: &Module) -> IrSymbols {
    let (mut symbols, mut comdats) = (IrSymbols::default(), BTreeSet::new());
    for symbol in module.symbols() {
        let (name, declaration) = (module.name(symbol), module.declaration(symbol));
        let comdat = declaration.comdat.map(|comdat| module.comdat_name(comdat));
        comdats.extend(comdat);
        match declaration.linkage {
            Linkage::Local | Linkage::WeakImport => {}
            Linkage::Import => symbols.undefined.push(name.to_owned()),
            Linkage::Export | Linkage::Weak | Linkage::LinkOnce => {
                let mut definition = IrDefinition::new(name);
                definition.is_weak = declaration.linkage != Linkage::Export;
                definition.comdat = comdat.map(str::to_owned);
                symbols.defined.push(definition);
            }
        }
    }
    symbols.comdats.extend(comdats.into_iter().map(str::to_owned));
    symbols
}

/// What `module`, which is the input with this `number`, has lost to others.
fn preempted(module: &Module, number: usize, resolutions: &Resolutions<'_>) -> Preempted {
    let mut lost = Preempted::default();
    lost.symbols
        .extend(module.symbols().filter(|&it| !resolutions.prevails(number, module.name(it))));
    lost.comdats.extend(
        module.comdats().filter(|&it| !resolutions.keeps_comdat(number, module.comdat_name(it))),
    );
    lost
}

/// Adds to `whole` what prevails of `source`, and its features.
fn absorb(
    whole: &mut Module,
    source: &LlvmModule<'_>,
    preempted: &Preempted,
) -> std::result::Result<(), MergeError> {
    whole.merge_except(source, preempted)?;
    let stated = source.module().features().into_iter().chain(whole.features());
    if let Some(features) = stated.reduce(Features::enable) {
        whole.set_features(features);
    }
    Ok(())
}

/// Every definition that is left has prevailed, so none is weak or in a comdat any longer. It stays external only if
/// it has an export name, or `is_needed` says so of its name and whether it is hidden.
fn settle(module: &mut Module, is_needed: impl Fn(&str, bool) -> bool) {
    for symbol in module.symbols() {
        let declaration = module.declaration(symbol);
        let linkage = match declaration.linkage {
            linkage if !linkage.is_external_definition() => linkage,
            _ if declaration.export_name.is_some() => Linkage::Export,
            _ if is_needed(module.name(symbol), declaration.visibility == Visibility::Hidden) => {
                Linkage::Export
            }
            _ => Linkage::Local,
        };
        let declaration = module.declaration_mut(symbol);
        (declaration.linkage, declaration.comdat) = (linkage, None);
    }
}

fn refusal(name: &str, error: &mirl_llvm::Error) -> Box<dyn Error> {
    format!("{name}, at bit {}: {}", error.offset(), input::llvm_message(error)).into()
}
