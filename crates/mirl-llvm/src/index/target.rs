//! What a file says about its machine: the triple, the data layout and the features.

use mirl_ir::{Features, Module, RelocationModel, Type};

use crate::attributes::{FeatureChanges, FunctionAttributes};
use crate::error::{Cause, Error, Result, excerpt};
use crate::name::text_of;
use crate::types::DataLayout;
use crate::vocabulary::Class;

/// The triple and the data layout of a file, each after its offset. Either may be empty.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Target<'a> {
    pub(crate) triple: (usize, &'a [u8]),
    pub(crate) layout: (usize, &'a [u8]),
}

impl Target<'_> {
    /// Sets the module's target, and gives its data layout. A file that states nothing is wasm32.
    pub(crate) fn apply(self, module: &mut Module) -> Result<DataLayout> {
        let [triple, layout] = [self.triple, self.layout]
            .map(|stated| Some(stated).filter(|(_, text)| !text.is_empty()));
        let foreign = |at, text| Error::new(at, Cause::Target(excerpt(text)));
        let mut pointer_int = None;
        let is_emscripten = triple.is_some_and(|(_, it)| is_emscripten(it));
        let fp128_align = if is_emscripten { 8 } else { 16 };
        if let Some((at, triple)) = triple {
            pointer_int = Some(pointer_of_triple(triple).ok_or_else(|| foreign(at, triple))?);
            module.set_target(text_of(triple, at)?);
        }
        if let Some((at, layout)) = layout {
            let stated = pointer_of_layout(layout).ok_or_else(|| foreign(at, layout))?;
            if *pointer_int.get_or_insert(stated) != stated {
                return Err(Error::invalid(
                    at,
                    "the data layout and the triple differ on pointers",
                ));
            }
            if triple.is_none() && stated == Type::I64 {
                module.set_target("wasm64-unknown-unknown");
            }
            let is_known = |entry: &[u8]| is_usual(entry) || is_emscripten && entry == b"f128:64";
            if let Some(entry) = entries(layout).find(|entry| !is_known(entry)) {
                return Err(Error::unsupported_word(at, "the data layout entry", entry));
            }
        }
        Ok(DataLayout { pointer_int: pointer_int.unwrap_or(Type::I32), fp128_align })
    }
}

/// Checks the key of a module flag, and notes what it says about the machine.
pub(crate) fn apply_module_flag(module: &mut Module, key: &[u8], at: usize) -> Result<()> {
    // Front ends leave the flag out rather than give it the level zero.
    if key == b"PIC Level" {
        module.set_relocation_model(RelocationModel::Pic);
    }
    Class::ModuleFlag.admit(key, at)
}

fn entries(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'-')
}

pub(super) fn is_emscripten(triple: &[u8]) -> bool {
    entries(triple).any(|part| part == b"emscripten")
}

fn pointer_of_triple(triple: &[u8]) -> Option<Type> {
    match entries(triple).next()? {
        b"wasm32" => Some(Type::I32),
        b"wasm64" => Some(Type::I64),
        _ => None,
    }
}

fn pointer_of_layout(layout: &[u8]) -> Option<Type> {
    entries(layout).find_map(|entry| match entry {
        b"p:32:32" => Some(Type::I32),
        b"p:64:64" => Some(Type::I64),
        _ => None,
    })
}

/// Whether an entry of a data layout agrees with every layout that this crate knows.
fn is_usual(entry: &[u8]) -> bool {
    matches!(
        entry,
        b"e" | b"p:32:32"
            | b"p:64:64"
            | b"p10:8:8"
            | b"p20:8:8"
            | b"i64:64"
            | b"i128:128"
            | [b'm' | b'n' | b'S', ..]
    )
}

/// The features of a module: those that any of its functions has.
#[derive(Debug, Default)]
pub(super) struct FeatureUnion {
    features: Features,
    stated: bool,
}

impl FeatureUnion {
    pub(super) fn add(&mut self, function: &FunctionAttributes) {
        let processor = function
            .processor
            .map_or_else(|| features_of(b"generic"), |processor| processor.features);
        let FeatureChanges { on, off } = function.features.unwrap_or_default();
        self.features = self.features.enable(processor.difference(off) | on);
        self.stated |= function.features.is_some()
            || function.processor.is_some_and(|processor| !processor.is_generic);
    }

    /// `None` if the file leaves the choice to the target.
    pub(super) fn stated(&self) -> Option<Features> {
        self.stated.then_some(self.features)
    }
}

/// What LLVM 22 turns on for a `target-cpu`.
pub(crate) fn features_of(processor: &[u8]) -> Features {
    let lime1 = Features::BULK_MEMORY_OPT
        | Features::CALL_INDIRECT_OVERLONG
        | Features::MULTIVALUE
        | Features::MUTABLE_GLOBALS
        | Features::NONTRAPPING_FPTOINT
        | Features::SIGN_EXT;
    match processor {
        b"generic" | b"" => lime1 | Features::BULK_MEMORY | Features::REFERENCE_TYPES,
        b"lime1" => lime1 | Features::EXTENDED_CONST,
        b"bleeding-edge" => Features::all(),
        _ => Features::empty(),
    }
}
