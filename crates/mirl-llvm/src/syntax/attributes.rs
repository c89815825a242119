//! The attributes of parameters, results and functions. The [vocabulary](crate::vocabulary) says which are taken.

use mirl_ir::{Extension, Features, Inlining};

use super::Cursor;
use crate::error::Result;
use crate::types::{Ty, Types};
use crate::vocabulary::Class;

/// What matters about a parameter, an argument or a result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ValueAttributes {
    pub(crate) extension: Extension,
    pub(crate) align: Option<u32>,
    /// The type behind a pointer of which the callee gets its own copy.
    pub(crate) by_value: Option<Ty>,
    pub(crate) noalias: bool,
}

/// Which functions get a stack protector, the fewest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Protection {
    /// `ssp`: those with a long array of characters.
    Basic,
    /// `sspstrong`: those with any array, or a local whose address is taken.
    Strong,
    /// `sspreq`: all.
    Required,
}

/// A list of features, such as `+simd128,-sign-ext`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FeatureChanges {
    pub(crate) on: Features,
    pub(crate) off: Features,
    pub(crate) has_exceptions: bool,
}

/// What matters about a function. Strings keep their escapes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FunctionAttributes<'a> {
    pub(crate) inlining: Option<Inlining>,
    pub(crate) has_inline_hint: bool,
    pub(crate) cold: bool,
    pub(crate) unprototyped: bool,
    pub(crate) import_module: Option<&'a [u8]>,
    pub(crate) import_name: Option<&'a [u8]>,
    pub(crate) export_name: Option<&'a [u8]>,
    pub(crate) processor: Option<&'a [u8]>,
    pub(crate) features: Option<FeatureChanges>,
    pub(crate) forbids_tail_calls: bool,
    pub(crate) call_error: Option<&'a [u8]>,
    pub(crate) call_warning: Option<&'a [u8]>,
    pub(crate) protection: Option<Protection>,
    /// How long an array must be for [`Protection::Basic`].
    pub(crate) buffer_size: Option<u64>,
    pub(crate) hooks: Hooks<&'a [u8]>,
    /// The hooks that only the function's own code calls, and no inlined copy of it.
    pub(crate) late_hooks: Hooks<&'a [u8]>,
}

/// The functions that another calls when it starts and when it returns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hooks<T> {
    pub(crate) entry: Option<T>,
    pub(crate) exit: Option<T>,
}

impl<T> Default for Hooks<T> {
    fn default() -> Self {
        Self { entry: None, exit: None }
    }
}

impl<T> Hooks<T> {
    pub(crate) fn any(&self) -> bool {
        self.entry.is_some() || self.exit.is_some()
    }

    fn or(self, other: Self) -> Self {
        Self { entry: self.entry.or(other.entry), exit: self.exit.or(other.exit) }
    }
}

impl FunctionAttributes<'_> {
    /// Adds the attributes of a group.
    pub(crate) fn include(&mut self, group: &Self) {
        *self = Self {
            inlining: group.inlining.or(self.inlining),
            has_inline_hint: group.has_inline_hint | self.has_inline_hint,
            cold: group.cold | self.cold,
            unprototyped: group.unprototyped | self.unprototyped,
            import_module: group.import_module.or(self.import_module),
            import_name: group.import_name.or(self.import_name),
            export_name: group.export_name.or(self.export_name),
            processor: group.processor.or(self.processor),
            features: group.features.or(self.features),
            forbids_tail_calls: group.forbids_tail_calls | self.forbids_tail_calls,
            call_error: group.call_error.or(self.call_error),
            call_warning: group.call_warning.or(self.call_warning),
            protection: group.protection.max(self.protection),
            buffer_size: group.buffer_size.or(self.buffer_size),
            hooks: group.hooks.or(self.hooks),
            late_hooks: group.late_hooks.or(self.late_hooks),
        };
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
            word @ b"noalias" => {
                self.advance(word.len());
                into.noalias = true;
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
            word if Class::ValueAttribute.treatment(word).is_some() => {
                Class::ValueAttribute.admit(word, self.offset())?;
                self.advance(word.len());
                self.skip_brackets(b'(', b')')?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `"key"` or `"key"="value"`.
    fn string_attribute(&mut self) -> Result<(&'a [u8], &'a [u8])> {
        let (at, key) = (self.offset(), self.string()?);
        let listed = if key.starts_with(b"no-builtin-") { b"no-builtins" } else { key };
        Class::StringAttribute.admit(listed, at)?;
        Ok((key, if self.eat(b'=') { self.string()? } else { b"" }))
    }

    fn function_string_attribute(&mut self, into: &mut FunctionAttributes<'a>) -> Result<()> {
        let start = *self;
        let (key, value) = self.string_attribute()?;
        let hook = Some(value).filter(|name| !name.is_empty());
        match key {
            b"no-prototype" => into.unprototyped = true,
            b"wasm-import-module" => into.import_module = Some(value),
            b"wasm-import-name" => into.import_name = Some(value),
            b"wasm-export-name" => into.export_name = Some(value),
            b"target-cpu" => into.processor = Some(value),
            b"target-features" => into.features = Some(feature_changes(value)),
            b"disable-tail-calls" => into.forbids_tail_calls = value == b"true",
            b"dontcall-error" => into.call_error = Some(value),
            b"dontcall-warn" => into.call_warning = Some(value),
            b"instrument-function-entry" => into.hooks.entry = hook,
            b"instrument-function-exit" => into.hooks.exit = hook,
            b"instrument-function-entry-inlined" => into.late_hooks.entry = hook,
            b"instrument-function-exit-inlined" => into.late_hooks.exit = hook,
            b"stack-protector-buffer-size" => {
                let size = str::from_utf8(value).ok().and_then(|digits| digits.parse().ok());
                into.buffer_size =
                    Some(size.ok_or_else(|| start.invalid("this size is no number"))?);
            }
            _ => {}
        }
        Ok(())
    }

    /// One attribute of a function, spelled out.
    pub(crate) fn function_attribute(&mut self, into: &mut FunctionAttributes<'a>) -> Result<()> {
        let mut protect = |level| into.protection = into.protection.max(Some(level));
        match self.peek_word() {
            b"" if self.peek() == b'"' => return self.function_string_attribute(into),
            b"noinline" => into.inlining = Some(Inlining::Never),
            b"alwaysinline" => into.inlining = Some(Inlining::Always),
            b"inlinehint" => into.has_inline_hint = true,
            b"cold" => into.cold = true,
            b"ssp" => protect(Protection::Basic),
            b"sspstrong" => protect(Protection::Strong),
            b"sspreq" => protect(Protection::Required),
            word @ [b'a'..=b'z', ..] => Class::FunctionAttribute.admit(word, self.offset())?,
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
            } else if self.at_call_attribute() {
                self.function_attribute(&mut FunctionAttributes::default())?;
            } else {
                return Ok(());
            }
        }
    }

    /// Whether an attribute stands here, and not a label that is spelled like one.
    #[inline]
    fn at_call_attribute(&self) -> bool {
        let mut after = *self;
        let is_attribute = match self.peek() {
            b'"' => after.string().is_ok(),
            _ => Class::FunctionAttribute.treatment(after.word()).is_some(),
        };
        is_attribute && after.peek() != b':'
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
            let word = self.peek_word();
            if Class::Flag.treatment(word).is_none() {
                return;
            }
            self.advance(word.len());
        }
    }
}

/// A feature only allows something, so those that mirl has no use for are ignored.
fn feature_changes(list: &[u8]) -> FeatureChanges {
    let mut changes = FeatureChanges::default();
    for change in list.split(|&byte| byte == b',') {
        let FeatureChanges { on, off, has_exceptions } = &mut changes;
        let Some((&sign, name)) = change.split_first() else { continue };
        match (sign, str::from_utf8(name).ok().and_then(Features::from_name)) {
            (b'+', Some(feature)) => (*on, *off) = (*on | feature, off.difference(feature)),
            (b'-', Some(feature)) => (*on, *off) = (on.difference(feature), *off | feature),
            _ if name == b"exception-handling" => *has_exceptions = sign == b'+',
            _ => {}
        }
    }
    changes
}
