//! The attributes of parameters, results and functions. Few of them change the code; the rest are skipped.

use mirl_ir::{Extension, Features, Inlining};

use super::Cursor;
use crate::error::Result;
use crate::types::{Ty, Types};

/// What matters about a parameter, an argument or a result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ValueAttributes {
    pub(crate) extension: Extension,
    pub(crate) align: Option<u32>,
    /// The type behind a pointer of which the callee gets its own copy.
    pub(crate) by_value: Option<Ty>,
}

/// What matters about a function. Strings keep their escapes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FunctionAttributes<'a> {
    pub(crate) inlining: Option<Inlining>,
    pub(crate) unprototyped: bool,
    pub(crate) import_module: Option<&'a [u8]>,
    pub(crate) import_name: Option<&'a [u8]>,
    pub(crate) export_name: Option<&'a [u8]>,
    pub(crate) processor: Option<&'a [u8]>,
    /// The features that are turned on, and those that are turned off.
    pub(crate) features: Option<(Features, Features)>,
}

impl FunctionAttributes<'_> {
    /// Adds the attributes of a group.
    pub(crate) fn include(&mut self, group: &Self) {
        self.inlining = group.inlining.or(self.inlining);
        self.unprototyped |= group.unprototyped;
        self.import_module = group.import_module.or(self.import_module);
        self.import_name = group.import_name.or(self.import_name);
        self.export_name = group.export_name.or(self.export_name);
        self.processor = group.processor.or(self.processor);
        self.features = group.features.or(self.features);
    }
}

impl<'a> Cursor<'a> {
    /// The attributes after the type of a parameter or an argument, or before that of a result.
    #[inline]
    pub(crate) fn value_attributes(&mut self, types: &mut Types<'a>) -> Result<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        while self.peek().is_ascii_lowercase() || self.peek() == b'"' {
            if !self.eat_keyword("noundef") && !self.value_attribute(types, &mut attributes)? {
                break;
            }
        }
        Ok(attributes)
    }

    fn value_attribute(
        &mut self,
        types: &mut Types<'a>,
        into: &mut ValueAttributes,
    ) -> Result<bool> {
        match self.peek_word() {
            b"" => _ = self.string_attribute()?,
            word @ (b"signext" | b"zeroext") => {
                self.advance(word.len());
                into.extension = if word == b"signext" { Extension::Sign } else { Extension::Zero };
            }
            word @ b"align" => {
                self.advance(word.len());
                into.align = Some(self.known_alignment()?);
            }
            word @ b"byval" => {
                self.advance(word.len());
                self.expect(b'(')?;
                into.by_value = Some(self.ty(types)?);
                self.expect(b')')?;
            }
            word @ (b"nonnull"
            | b"noalias"
            | b"nocapture"
            | b"captures"
            | b"readonly"
            | b"readnone"
            | b"writeonly"
            | b"writable"
            | b"dereferenceable"
            | b"dereferenceable_or_null"
            | b"range"
            | b"nofpclass"
            | b"initializes"
            | b"sret"
            | b"byref"
            | b"returned"
            | b"dead_on_unwind"
            | b"dead_on_return"
            | b"immarg"
            | b"elementtype"
            | b"allocptr"
            | b"allocalign"
            | b"nofree"
            | b"noext"
            | b"inreg"
            | b"alignstack") => {
                self.advance(word.len());
                self.skip_brackets(b'(', b')')?;
            }
            b"inalloca" | b"preallocated" | b"nest" | b"swiftself" | b"swifterror"
            | b"swiftasync" => return Err(self.unsupported("the attribute")),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `"key"` or `"key"="value"`.
    fn string_attribute(&mut self) -> Result<(&'a [u8], &'a [u8])> {
        let key = self.string()?;
        Ok((key, if self.eat(b'=') { self.string()? } else { b"" }))
    }

    /// One attribute of a function, spelled out.
    pub(crate) fn function_attribute(&mut self, into: &mut FunctionAttributes<'a>) -> Result<()> {
        if self.peek() == b'"' {
            match self.string_attribute()? {
                (b"no-prototype", _) => into.unprototyped = true,
                (b"wasm-import-module", value) => into.import_module = Some(value),
                (b"wasm-import-name", value) => into.import_name = Some(value),
                (b"wasm-export-name", value) => into.export_name = Some(value),
                (b"target-cpu", value) => into.processor = Some(value),
                (b"target-features", value) => into.features = Some(feature_changes(value)),
                _ => {}
            }
            return Ok(());
        }
        match self.peek_word() {
            b"noinline" => into.inlining = Some(Inlining::Never),
            b"alwaysinline" => into.inlining = Some(Inlining::Always),
            [b'a'..=b'z', ..] => {}
            _ => return Err(self.expected("an attribute")),
        }
        self.word();
        if self.eat(b'=') {
            self.number()?;
        }
        self.skip_brackets(b'(', b')')
    }

    /// Skips the attributes after the arguments of a call. Those that are spelled out are known by
    /// name, since any other word starts the next instruction.
    #[inline]
    pub(crate) fn skip_call_attributes(&mut self) -> Result<()> {
        loop {
            if self.peek() == b'#' && self.peek_at(1).is_ascii_digit() {
                self.name(b'#')?;
            } else if is_call_attribute(self.peek_word())
                && self.peek_at(self.peek_word().len()) != b':'
            {
                self.function_attribute(&mut FunctionAttributes::default())?;
            } else {
                return Ok(());
            }
        }
    }

    /// Skips a calling convention. WebAssembly passes arguments in the same way under all that it has.
    #[inline]
    pub(crate) fn skip_calling_convention(&mut self) -> Result<()> {
        match self.peek_word() {
            word @ (b"ccc" | b"fastcc" | b"coldcc" | b"preserve_mostcc" | b"preserve_allcc"
            | b"cxx_fast_tlscc") => self.advance(word.len()),
            [.., b'c', b'c'] => return Err(self.unsupported("the calling convention")),
            _ => {}
        }
        Ok(())
    }

    /// Skips the promises of an instruction that mirl has no use for, such as `nsw` and `fast`.
    #[inline]
    pub(crate) fn skip_flags(&mut self) {
        while matches!(self.peek(), b'a'..=b'f' | b'n' | b'r' | b's') {
            match self.peek_word() {
                word @ (b"nsw" | b"nuw" | b"exact" | b"disjoint" | b"nneg" | b"samesign"
                | b"fast" | b"nnan" | b"ninf" | b"nsz" | b"arcp" | b"contract" | b"afn"
                | b"reassoc") => self.advance(word.len()),
                _ => return,
            }
        }
    }
}

fn is_call_attribute(word: &[u8]) -> bool {
    matches!(
        word,
        b"nounwind"
            | b"noreturn"
            | b"noinline"
            | b"alwaysinline"
            | b"nobuiltin"
            | b"builtin"
            | b"cold"
            | b"memory"
            | b"readnone"
            | b"readonly"
            | b"willreturn"
            | b"nomerge"
            | b"optsize"
            | b"minsize"
    )
}

/// What a list such as `+simd128,-sign-ext` turns on and off. Names that mirl does not know are ignored.
fn feature_changes(list: &[u8]) -> (Features, Features) {
    let (mut on, mut off) = (Features::empty(), Features::empty());
    for change in list.split(|&byte| byte == b',') {
        let Some((&sign, name)) = change.split_first() else { continue };
        match (sign, std::str::from_utf8(name).ok().and_then(Features::from_name)) {
            (b'+', Some(feature)) => (on, off) = (on | feature, off.difference(feature)),
            (b'-', Some(feature)) => (on, off) = (on.difference(feature), off | feature),
            _ => {}
        }
    }
    (on, off)
}
