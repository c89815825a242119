//! Link-time optimisation: the LLVM bitcode of a link becomes one module, so that the optimiser sees all of it.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;

use mirl::{
    Features, Item, Linkage, MergeError, Module, ModuleSource, OptLevel, Options, OutputKind,
    Preempted, RelocationModel, Visibility,
};
use mirl_link::{IrCompilation, IrDefinition, IrSymbols, LinkTimeCompiler, Resolutions};
use mirl_llvm::{LlvmModule, ReadOptions};
use mirl_object::Object;

use crate::{failure, input};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Compiles the bitcode of a link.
#[derive(Clone, Debug)]
pub(super) struct BitcodeCompiler {
    pub(super) level: OptLevel,
    /// Zero for one on each core.
    pub(super) threads: usize,
    /// Those that all bitcode gets, besides what any of it states.
    pub(super) features: Features,
    /// Whether `setjmp` and `longjmp` are to go through JavaScript, which Emscripten asks for on every link by default.
    pub(super) asks_for_js_longjmp: bool,
    /// An option of LLVM's that mirl cannot follow.
    pub(super) unknown_option: Option<String>,
}

/// Options of LLVM's that drivers pass, and that change only how good the code is, or which form its exceptions have.
const TUNING: [&str; 6] = [
    "combiner-global-alias-analysis",
    "disable-lsr",
    "mcpu",
    "rotation-max-header-size",
    "wasm-use-legacy-eh",
    "inline-threshold",
];

/// The functions whose users `-enable-emscripten-sjlj` rewrites. It leaves all other code as it is.
const JUMPS: [&str; 5] = ["setjmp", "_setjmp", "longjmp", "_longjmp", "emscripten_longjmp"];

impl BitcodeCompiler {
    pub(super) fn add_llvm_option(&mut self, option: String) {
        let text = option.trim_start_matches('-');
        let features = match text.split_once('=').unwrap_or((text, "")) {
            ("wasm-enable-eh" | "wasm-enable-sjlj", "") | ("exception-model", "wasm") => {
                vec!["exception-handling"]
            }
            ("enable-emscripten-sjlj", "") => return self.asks_for_js_longjmp = true,
            ("mattr", list) => list.split(',').filter_map(|name| name.strip_prefix('+')).collect(),
            (name, _) if TUNING.contains(&name) => Vec::new(),
            _ => return self.unknown_option = Some(option),
        };
        // A feature that mirl does not know is one that it does not use.
        self.features = features
            .into_iter()
            .filter_map(Features::from_name)
            .fold(self.features, Features::enable);
    }
}

impl Default for BitcodeCompiler {
    fn default() -> Self {
        Self {
            level: OptLevel::Speed,
            threads: 0,
            features: Features::empty(),
            asks_for_js_longjmp: false,
            unknown_option: None,
        }
    }
}

impl LinkTimeCompiler for BitcodeCompiler {
    fn accepts(&self, bytes: &[u8]) -> bool {
        mirl_llvm::is_bitcode(bytes)
    }

    fn start<'a>(&self, keeps_debug_info: bool) -> Box<dyn IrCompilation<'a> + 'a> {
        Box::new(Compilation { compiler: self.clone(), keeps_debug_info, inputs: Vec::new() })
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
        if self.compiler.asks_for_js_longjmp
            && let Some(jump) = JUMPS.iter().find(|jump| source.module().find(jump).is_some())
        {
            return Err(format!(
                "{name} uses `{jump}`, which mirl cannot compile as `-mllvm -enable-emscripten-sjlj` asks; \
                 build with `-sSUPPORT_LONGJMP=wasm`, or that file without `-flto`"
            )
            .into());
        }
        let symbols = external_symbols(source.module());
        self.inputs.push((name.to_owned(), source));
        Ok(symbols)
    }

    fn compile(&self, resolutions: &Resolutions<'_>) -> Result<Vec<(String, Object<'static>)>> {
        if let Some(option) = &self.compiler.unknown_option {
            return Err(format!("bitcode cannot be compiled as `-mllvm {option}` asks").into());
        }
        let mut units = self.merge(resolutions)?;
        let mut mentions = HashMap::<String, usize>::new();
        for Unit { module, .. } in units.iter().filter(|_| units.len() > 1) {
            let external =
                module.symbols().filter(|&it| module.declaration(it).linkage != Linkage::Local);
            external.for_each(|it| *mentions.entry(module.name(it).to_owned()).or_default() += 1);
        }
        for unit in &mut units {
            settle(&mut unit.module, resolutions, |name, is_hidden| {
                let joins_units = mentions.get(name).is_some_and(|&count| count > 1);
                resolutions.needs(name, is_hidden) || joins_units || mirl::is_libcall(name)
            });
        }
        let states_pic = self
            .inputs
            .iter()
            .any(|(_, it)| it.module().relocation_model() == RelocationModel::Pic);
        let is_pic = resolutions.needs_pic() || states_pic && resolutions.may_need_pic();
        units.iter().map(|unit| self.object(unit, is_pic)).collect()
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

    fn object(
        &self,
        Unit { name, module }: &Unit<'_>,
        is_pic: bool,
    ) -> Result<(String, Object<'static>)> {
        let BitcodeCompiler { level, threads, features, .. } = self.compiler;
        let options = Options::new()
            .output(OutputKind::Object)
            .level(level)
            .threads(threads)
            .enable(features)
            .pic(is_pic);
        let compiled = mirl::compile_source(module, &options.debug(!module.debug().is_empty()));
        let compiled = compiled.map_err(|error| format!("{name}: {error}"))?;
        compiled.warnings().iter().for_each(failure::warn);
        // Like those of the other inputs, the bytes stay until the process ends.
        Ok(((*name).to_owned(), Object::from_bytes(compiled.into_bytes().leak())?))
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
            // The object will say whether it defines such a tag or needs it.
            Linkage::LinkOnce if matches!(declaration.item, Item::Tag(_)) => {}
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

/// Every definition that is left has prevailed, so none is in a comdat any longer, and none is weak unless something
/// may still replace it. It stays external only if it has an export name, or `is_needed` says so of its name and whether
/// it is hidden.
fn settle(
    module: &mut Module,
    resolutions: &Resolutions<'_>,
    is_needed: impl Fn(&str, bool) -> bool,
) {
    for symbol in module.symbols() {
        let (name, declaration) = (module.name(symbol), module.declaration(symbol));
        let is_hidden = declaration.visibility == Visibility::Hidden;
        let linkage = match declaration.linkage {
            linkage if !linkage.is_external_definition() => linkage,
            // Position-independent code only refers to such a tag, so that all modules catch the same exceptions.
            Linkage::LinkOnce if matches!(declaration.item, Item::Tag(_)) => Linkage::LinkOnce,
            _ if resolutions.is_wrapped(name) => Linkage::Weak,
            Linkage::Weak | Linkage::LinkOnce if resolutions.keeps_weak(is_hidden) => Linkage::Weak,
            _ if declaration.export_name.is_some() || is_needed(name, is_hidden) => Linkage::Export,
            _ => Linkage::Local,
        };
        let declaration = module.declaration_mut(symbol);
        (declaration.linkage, declaration.comdat) = (linkage, None);
    }
}

fn refusal(name: &str, error: &mirl_llvm::Error) -> Box<dyn Error> {
    format!("{name}, at bit {}: {}", error.offset(), input::llvm_message(error)).into()
}
