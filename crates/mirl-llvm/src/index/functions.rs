//! Declares each function from its header.

use std::borrow::Cow;

use mirl_ir::{Declaration, Function, Import, Inlining, Item, Linkage, Signature, Symbol, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::linkage::{Qualifiers, comdat_name};
use super::outline::{FunctionText, Named, Outline};
use super::startup::ORIGINAL_MAIN;
use super::target::FeatureUnion;
use super::{Definition, Global, Index, Namer};
use crate::body::{Intrinsic, TlsGlobal};
use crate::error::{Error, Result};
use crate::syntax::{Cursor, FunctionAttributes, Name, unescape_text};
use crate::types::{Ty, Types};

type Groups<'a> = FxHashMap<Name<'a>, FunctionAttributes<'a>>;

/// The functions that need more work once all symbols are known.
#[derive(Debug, Default)]
pub(super) struct Unfinished<'a> {
    pub(super) instrumented: Vec<(Symbol, FunctionAttributes<'a>)>,
    /// The imports that have a body here, and say that they must be inlined.
    pub(super) always_inlined: Vec<Symbol>,
    /// What the declared intrinsics read.
    pub(super) tls_globals: Vec<TlsGlobal>,
    pub(super) unprototyped: FxHashSet<Symbol>,
    pub(super) renamed_main: Option<Symbol>,
}

struct Header<'a> {
    qualifiers: Qualifiers,
    result: Ty,
    params: Cursor<'a>,
    signature: Signature,
    noalias: Vec<u32>,
    attributes: FunctionAttributes<'a>,
    comdat: Option<Cow<'a, str>>,
}

impl<'a> Index<'a> {
    pub(super) fn declare_functions(
        &mut self,
        outline: &Outline<'a>,
        namer: &mut Namer<'_, 'a>,
    ) -> Result<Unfinished<'a>> {
        let groups = outline.attribute_groups.iter().map(read_group).collect::<Result<Groups>>()?;
        let mut features = FeatureUnion::default();
        let mut unfinished = Unfinished::default();
        self.definitions.reserve(outline.functions.len());
        for text in &outline.functions {
            if text.name.is_reserved() {
                self.declare_intrinsic(text, &mut unfinished)?;
                continue;
            }
            let header = Header::read(text, &mut self.types, &groups)?;
            if text.body.is_some() {
                features.add(&header.attributes);
            }
            self.declare_function(text, header, namer, &mut unfinished)?;
        }
        if let Some(features) = features.stated() {
            self.module.set_features(features);
        }
        Ok(unfinished)
    }

    /// An intrinsic that mirl lacks is refused only where it is called.
    fn declare_intrinsic(
        &mut self,
        text: &FunctionText<'a>,
        unfinished: &mut Unfinished<'a>,
    ) -> Result<()> {
        if text.body.is_some() {
            return Err(Error::invalid(text.at, "an intrinsic cannot be defined"));
        }
        if let Some(intrinsic) = Intrinsic::named(text.name) {
            self.globals.insert(text.name, Global::Intrinsic(intrinsic));
            if let Intrinsic::TlsGlobal(global) = intrinsic {
                unfinished.tls_globals.push(global);
            }
        }
        Ok(())
    }

    fn declare_function(
        &mut self,
        text: &FunctionText<'a>,
        header: Header<'a>,
        namer: &mut Namer<'_, 'a>,
        unfinished: &mut Unfinished<'a>,
    ) -> Result<()> {
        let Header { qualifiers, result, params, mut signature, noalias, attributes, comdat } =
            header;
        let unprototyped = attributes.unprototyped && text.body.is_none();
        signature.variadic &= !unprototyped;
        let is_plain_main =
            text.name == Name::Text(b"main") && signature == Signature::new([], [Type::I32]);
        let mut function = with_attributes(Function::new(signature), &attributes, text.at)?;
        function.noalias = if text.body.is_some() { noalias } else { Vec::new() };
        function.inline_only = qualifiers.copy_of_import && text.body.is_some();
        let must_inline = function.inline_only && function.inlining == Inlining::Always;
        let mut declaration = qualifiers.declaration(function, text.body.is_some());
        name_for_host(&mut declaration, &attributes, text.at)?;
        let is_defined = declaration.linkage.is_definition();
        declaration.comdat = comdat.filter(|_| is_defined).map(|name| self.module.comdat(&name));

        let renamed = is_plain_main
            && declaration.linkage != Linkage::Local
            && !namer.is_taken(ORIGINAL_MAIN);
        let name =
            if renamed { ORIGINAL_MAIN.into() } else { namer.output_name(text.name, text.at)? };
        let symbol = self.declare(text.name, &name, declaration, text.at)?;
        if let Some(body) = text.body {
            let definition = Definition {
                name: text.name,
                result,
                params,
                body,
                has_exceptions: attributes.features.is_some_and(|features| features.has_exceptions),
                forbids_tail_calls: attributes.forbids_tail_calls,
            };
            self.definitions.insert(symbol, definition);
            if attributes.protection.is_some()
                || attributes.hooks.any()
                || attributes.late_hooks.any()
            {
                unfinished.instrumented.push((symbol, attributes));
            }
            unfinished.always_inlined.extend(must_inline.then_some(symbol));
            unfinished.renamed_main =
                unfinished.renamed_main.or((renamed && is_defined).then_some(symbol));
        }
        if unprototyped {
            unfinished.unprototyped.insert(symbol);
        }
        Ok(())
    }

    /// Moves the body of an import to a private function. C lets a program count on `always_inline`, and define
    /// such a function nowhere else, so its calls must link even where nothing is inlined.
    pub(super) fn add_private_copy(&mut self, import: Symbol) {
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

    pub(super) fn declare_tls_global(&mut self, global: TlsGlobal) {
        let is_base = global == TlsGlobal::Base;
        let mut item =
            mirl_ir::Global::new(if is_base { Type::PTR } else { self.types.pointer_int() });
        item.mutable = is_base;
        self.find_or_declare(global.name(), Declaration::new(item, Linkage::Import));
    }
}

fn text_of(spelling: Option<&[u8]>, at: usize) -> Result<Option<String>> {
    spelling.map(|spelling| unescape_text(spelling, at).map(Cow::into_owned)).transpose()
}

fn with_attributes(
    mut function: Function,
    attributes: &FunctionAttributes<'_>,
    at: usize,
) -> Result<Function> {
    // An inlined copy would call hooks that only the function's own code may.
    let unasked = match attributes.has_inline_hint {
        _ if attributes.late_hooks.any() => Inlining::Never,
        true => Inlining::Hint,
        false => Inlining::Auto,
    };
    function.cold = attributes.cold;
    function.inlining = attributes.inlining.unwrap_or(unasked);
    function.call_error = text_of(attributes.call_error, at)?;
    function.call_warning = text_of(attributes.call_warning, at)?;
    Ok(function)
}

/// Sets the names under which a function is imported or exported.
fn name_for_host(
    declaration: &mut Declaration,
    attributes: &FunctionAttributes<'_>,
    at: usize,
) -> Result<()> {
    let text = |spelling| text_of(spelling, at);
    if declaration.linkage.is_definition() {
        declaration.export_name = text(attributes.export_name)?;
    } else if attributes.import_module.or(attributes.import_name).is_some() {
        let mut import = Import::default();
        // As for llc, a name alone is one in `env`, whatever the target's module is.
        import.module = text(attributes.import_module.or(Some(b"env")))?;
        import.name = text(attributes.import_name)?;
        declaration.import = Some(import);
    }
    Ok(())
}

fn read_group<'a>(group: &Named<'a>) -> Result<(Name<'a>, FunctionAttributes<'a>)> {
    let mut cursor = group.cursor;
    let mut attributes = FunctionAttributes::default();
    cursor.expect(b'{')?;
    while !cursor.eat(b'}') {
        cursor.function_attribute(&mut attributes)?;
    }
    cursor.expect_end()?;
    Ok((group.name, attributes))
}

impl<'a> Header<'a> {
    fn read(text: &FunctionText<'a>, types: &mut Types<'a>, groups: &Groups<'a>) -> Result<Self> {
        let mut cursor = text.header;
        while cursor.peek() == b'!' {
            cursor.skip_attachment()?;
        }
        let qualifiers = Qualifiers::read(&mut cursor)?;
        let mut signature = Signature::default();
        let result = cursor.result(types, &mut signature)?;
        cursor.name(b'@')?;
        let params = cursor;
        let mut noalias = Vec::new();
        cursor.parameters(types, &mut signature, |_, leaves, attributes| {
            if attributes.noalias || attributes.by_value.is_some() {
                noalias.extend(leaves.map(|leaf| leaf as u32));
            }
        })?;
        noalias.retain(|&position| signature.params[position as usize].ty == Type::PTR);
        let attributes = FunctionAttributes::default();
        let mut header =
            Self { qualifiers, result, params, signature, noalias, attributes, comdat: None };
        while !cursor.at_end() {
            header.read_suffix(&mut cursor, text.name, groups)?;
        }
        Ok(header)
    }

    /// Reads one of the things that follow the parameters.
    fn read_suffix(
        &mut self,
        cursor: &mut Cursor<'a>,
        name: Name<'a>,
        groups: &Groups<'a>,
    ) -> Result<()> {
        match (cursor.peek(), cursor.peek_word()) {
            (b'!', _) => cursor.skip_attachment()?,
            (b'#', _) => {
                if let Some(group) = groups.get(&cursor.name(b'#')?) {
                    self.attributes.include(group);
                }
            }
            (_, b"addrspace") => cursor.expect_default_address_space()?,
            (_, b"gc" | b"prefix" | b"prologue") => return Err(cursor.unsupported("a function's")),
            (_, b"unnamed_addr") => {
                self.qualifiers.unnamed_address = cursor.eat_keyword("unnamed_addr")
            }
            (_, b"local_unnamed_addr") => _ = cursor.word(),
            (_, b"comdat") => {
                cursor.word();
                self.comdat = Some(comdat_name(cursor, name)?);
            }
            // Code has no address, so neither its place nor its alignment can be seen.
            (_, b"align" | b"section" | b"partition") => {
                cursor.word();
                cursor.skip_token()?;
            }
            // Nothing unwinds, so it is never called.
            (_, b"personality") => {
                cursor.word();
                cursor.leaf_type()?;
                cursor.eat(b'@');
                cursor.skip_token()?;
            }
            _ => cursor.function_attribute(&mut self.attributes)?,
        }
        Ok(())
    }
}
