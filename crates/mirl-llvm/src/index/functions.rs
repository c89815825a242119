//! Declares each function from its header.

use mirl_ir::{
    Declaration, Features, Function, Import, Inlining, Item, Linkage, Signature, Symbol, Type,
};

use super::linkage::Qualifiers;
use super::startup::ORIGINAL_MAIN;
use super::target::FeatureUnion;
use super::{Declarer, Definition, Index};
use crate::attributes::FunctionAttributes;
use crate::convention::Convention;
use crate::error::{Error, Result};
use crate::name::{Name, symbol_name};
use crate::translate::{ExceptionIntrinsic, Intrinsic, TlsGlobal};
use crate::types::Ty;

/// All of a function but its body.
pub(crate) struct FunctionHeader<'h> {
    pub(crate) name: Name<'h>,
    pub(crate) at: usize,
    pub(crate) qualifiers: Qualifiers,
    pub(crate) convention: Convention,
    pub(crate) result: Ty,
    pub(crate) signature: Signature,
    /// The leaves of the parameters that [are unaliased](crate::attributes::ValueAttributes::is_unaliased).
    pub(crate) noalias: Vec<u32>,
    pub(crate) attributes: &'h FunctionAttributes,
    pub(crate) comdat: Option<&'h [u8]>,
    pub(crate) has_personality: bool,
    /// The decoder's number for the body, if there is one.
    pub(crate) body: Option<usize>,
}

/// What the functions need once all symbols are known.
#[derive(Debug, Default)]
pub(super) struct Unfinished {
    features: FeatureUnion,
    instrumented: Vec<(Symbol, FunctionAttributes)>,
    /// The imports that have a body here, and say that they must be inlined.
    always_inlined: Vec<Symbol>,
    /// What the declared intrinsics read.
    tls_globals: Vec<TlsGlobal>,
    exception_intrinsics: Vec<ExceptionIntrinsic>,
}

impl Unfinished {
    pub(super) fn finish(self, index: &mut Index, enabled: Features) -> Result<()> {
        if let Some(features) = self.features.stated() {
            index.module.set_features(features);
        }
        for (function, attributes) in &self.instrumented {
            index.instrument(*function, attributes)?;
        }
        self.always_inlined.into_iter().for_each(|import| index.add_private_copy(import));
        self.tls_globals.into_iter().for_each(|global| index.declare_tls_global(global));
        if (index.module.features().unwrap_or_default() | enabled)
            .contains(Features::EXCEPTION_HANDLING)
        {
            index.enable_exceptions(&self.exception_intrinsics);
        }
        Ok(())
    }
}

impl Declarer<'_> {
    /// Takes a function whose name [is reserved](Name::is_reserved). One that mirl lacks is refused only where it is called.
    pub(crate) fn intrinsic(
        &mut self,
        name: Name<'_>,
        has_body: bool,
        at: usize,
    ) -> Result<Option<Intrinsic>> {
        if has_body {
            return Err(Error::invalid(at, "an intrinsic cannot be defined"));
        }
        let intrinsic = Intrinsic::named(name);
        match intrinsic {
            Some(Intrinsic::TlsGlobal(global)) => self.unfinished.tls_globals.push(global),
            Some(Intrinsic::Exception(it)) => self.unfinished.exception_intrinsics.push(it),
            _ => {}
        }
        Ok(intrinsic)
    }

    /// Takes any other function.
    pub(crate) fn function(&mut self, header: FunctionHeader<'_>) -> Result<Symbol> {
        let FunctionHeader {
            name,
            at,
            qualifiers,
            convention,
            result,
            mut signature,
            mut noalias,
            attributes,
            comdat,
            has_personality,
            body,
        } = header;
        qualifiers.admit(at)?;
        let unprototyped = attributes.unprototyped && body.is_none();
        signature.variadic &= !unprototyped;
        let padding = convention.pad(&mut signature, at)?;
        let is_plain_main =
            name == Name::Text(b"main") && signature == Signature::new([], [Type::I32]);
        noalias.retain(|&leaf| body.is_some() && signature.params[leaf as usize].ty == Type::PTR);
        let mut function = with_attributes(Function::new(signature), attributes);
        function.noalias = noalias;
        function.inline_only = qualifiers.copy_of_import && body.is_some();
        let must_inline = function.inline_only && function.inlining == Inlining::Always;
        let mut declaration = qualifiers.declaration(function, body.is_some());
        name_for_host(&mut declaration, attributes);
        let is_defined = declaration.linkage.is_definition();
        if let Some(comdat) = comdat.filter(|_| is_defined) {
            declaration.comdat = Some(self.index.module.comdat(symbol_name(comdat, at)?));
        }

        let renamed = is_plain_main
            && declaration.linkage != Linkage::Local
            && !self.taken.contains(ORIGINAL_MAIN);
        let name = if renamed { Name::Text(ORIGINAL_MAIN.as_bytes()) } else { name };
        let symbol = self.declare(name, declaration, at)?;
        if let Some(body) = body {
            let forbids_tail_calls = attributes.forbids_tail_calls;
            let definition =
                Definition { body, at, result, padding, has_personality, forbids_tail_calls };
            self.index.definitions.insert(symbol, definition);
            self.unfinished.features.add(attributes);
            if attributes.protection.is_some()
                || attributes.hooks.any()
                || attributes.late_hooks.any()
            {
                self.unfinished.instrumented.push((symbol, attributes.clone()));
            }
            self.unfinished.always_inlined.extend(must_inline.then_some(symbol));
            if renamed && is_defined {
                self.index.renamed_main = Some(symbol);
            }
        }
        if unprototyped {
            self.index.unprototyped.insert(symbol);
        }
        Ok(symbol)
    }
}

impl Index {
    /// Moves the body of an import to a private function. C lets a program count on `always_inline`, and define
    /// such a function nowhere else, so its calls must link even where nothing is inlined.
    fn add_private_copy(&mut self, import: Symbol) {
        let Declaration { item, origin, .. } = self.module.declaration_mut(import);
        let Item::Function(function) = item else { return };
        function.inline_only = false;
        let mut declaration = Declaration::new(function.clone(), Linkage::Local);
        declaration.origin = *origin;
        let copy = self.declare_new(format!("{}.inline", self.module.name(import)), declaration);
        let definition = self.definitions.remove(&import);
        self.definitions.extend(definition.map(|definition| (copy, definition)));
        let instrumentation = self.instrumented.remove(&import);
        self.instrumented.extend(instrumentation.map(|added| (copy, added)));
        self.private_copies.insert(import, copy);
    }

    fn declare_tls_global(&mut self, global: TlsGlobal) {
        let is_base = global == TlsGlobal::Base;
        let mut item =
            mirl_ir::Global::new(if is_base { Type::PTR } else { self.types.pointer_int() });
        item.mutable = is_base;
        self.find_or_declare(global.name(), Declaration::new(item, Linkage::Import));
    }
}

fn with_attributes(mut function: Function, attributes: &FunctionAttributes) -> Function {
    // An inlined copy would call hooks that only the function's own code may.
    let unasked = match attributes.has_inline_hint {
        _ if attributes.late_hooks.any() => Inlining::Never,
        true => Inlining::Hint,
        false => Inlining::Auto,
    };
    function.cold = attributes.cold;
    function.nothrow = attributes.nounwind;
    function.inlining = attributes.inlining.unwrap_or(unasked);
    function.call_error.clone_from(&attributes.call_error);
    function.call_warning.clone_from(&attributes.call_warning);
    function
}

/// Sets the names under which a function is imported or exported.
fn name_for_host(declaration: &mut Declaration, attributes: &FunctionAttributes) {
    if declaration.linkage.is_definition() {
        declaration.export_name.clone_from(&attributes.export_name);
    } else if attributes.import_module.is_some() || attributes.import_name.is_some() {
        let mut import = Import::default();
        // As for llc, a name alone is one in `env`, whatever the target's module is.
        import.module = Some(attributes.import_module.as_deref().unwrap_or("env").to_owned());
        import.name.clone_from(&attributes.import_name);
        declaration.import = Some(import);
    }
}
