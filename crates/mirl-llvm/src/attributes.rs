//! What the attributes of values and functions, and the flags of instructions, mean to mirl.
//!
//! Both decoders hand over an attribute as LLVM spells it, so each is acted on in one place. The
//! [vocabulary](crate::vocabulary) says which are taken at all.

use mirl_ir::{Extension, Features, Inlining};

use crate::convention::SwiftParams;
use crate::error::{Error, Result};
use crate::index::features_of;
use crate::limits::MAX_ALIGN;
use crate::name::text_of;
use crate::types::Ty;
use crate::vocabulary::Class;

bitflags::bitflags! {
    /// What an instruction promises about its operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Promises: u8 {
        /// `nuw`
        const NO_UNSIGNED_WRAP = 1;
        /// `nsw`; of a `getelementptr`, `nusw` or `inbounds`.
        const NO_SIGNED_WRAP = 2;
        /// `disjoint`
        const DISJOINT = 4;
        /// `inbounds`
        const IN_BOUNDS = 8;
    }
}

/// What an attribute that is a keyword may come with.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Argument {
    /// Nothing, or nothing that mirl reads.
    None,
    Number(u64),
    Type(Ty),
}

/// What matters about a parameter, an argument or a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ValueAttributes {
    pub(crate) extension: Extension,
    pub(crate) align: Option<u32>,
    /// The type behind a pointer of which the callee gets its own copy.
    pub(crate) by_value: Option<Ty>,
    pub(crate) noalias: bool,
    pub(crate) swift_role: SwiftParams,
}

impl ValueAttributes {
    /// Whether a function reaches what this parameter points to through nothing else.
    pub(crate) fn is_unaliased(&self) -> bool {
        self.noalias || self.by_value.is_some()
    }

    /// Takes the attribute `word`, which stands at `at`.
    #[inline]
    pub(crate) fn add(&mut self, word: &[u8], argument: Argument, at: usize) -> Result<()> {
        match (word, argument) {
            (b"signext", _) => self.extension = Extension::Sign,
            (b"zeroext", _) => self.extension = Extension::Zero,
            (b"noalias", _) => self.noalias = true,
            (b"swiftself", _) => self.swift_role |= SwiftParams::SELF,
            (b"swifterror", _) => self.swift_role |= SwiftParams::ERROR,
            (b"align", Argument::Number(bytes)) => self.align = Some(known_alignment(bytes, at)?),
            (b"byval", Argument::Type(ty)) => self.by_value = Some(ty),
            (b"align" | b"byval", _) => {
                return Err(Error::invalid(at, "this attribute needs an argument"));
            }
            _ => Class::ValueAttribute.admit(word, at)?,
        }
        Ok(())
    }
}

/// An alignment as a promise about an address: a smaller one is as true.
#[inline(always)]
pub(crate) fn known_alignment(bytes: u64, at: usize) -> Result<u32> {
    if bytes.is_power_of_two() {
        Ok(bytes.min(MAX_ALIGN.into()) as u32)
    } else {
        Err(Error::invalid(at, "an alignment must be a power of two"))
    }
}

/// An alignment as a demand.
pub(crate) fn required_alignment(bytes: u64, at: usize) -> Result<u32> {
    if bytes > MAX_ALIGN.into() {
        return Err(Error::limit(at, "the alignment", MAX_ALIGN));
    }
    known_alignment(bytes, at)
}

/// Refuses an attribute in quotes, unless it is honoured or safe to ignore.
pub(crate) fn admit_string(key: &[u8], at: usize) -> Result<()> {
    let listed = if key.starts_with(b"no-builtin-") { b"no-builtins" } else { key };
    Class::StringAttribute.admit(listed, at)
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
}

/// A `target-cpu`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Processor {
    pub(crate) features: Features,
    pub(crate) is_generic: bool,
}

/// What matters about a function.
#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionAttributes {
    pub(crate) inlining: Option<Inlining>,
    pub(crate) has_inline_hint: bool,
    pub(crate) cold: bool,
    pub(crate) nounwind: bool,
    pub(crate) unprototyped: bool,
    pub(crate) import_module: Option<String>,
    pub(crate) import_name: Option<String>,
    pub(crate) export_name: Option<String>,
    pub(crate) processor: Option<Processor>,
    pub(crate) features: Option<FeatureChanges>,
    pub(crate) forbids_tail_calls: bool,
    pub(crate) call_error: Option<String>,
    pub(crate) call_warning: Option<String>,
    pub(crate) protection: Option<Protection>,
    /// How long an array must be for [`Protection::Basic`].
    pub(crate) buffer_size: Option<u64>,
    pub(crate) hooks: Hooks,
    /// The hooks that only the function's own code calls, and no inlined copy of it.
    pub(crate) late_hooks: Hooks,
}

/// The names of the functions that another calls when it starts and when it returns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hooks {
    pub(crate) entry: Option<String>,
    pub(crate) exit: Option<String>,
}

impl Hooks {
    pub(crate) fn any(&self) -> bool {
        self.entry.is_some() || self.exit.is_some()
    }
}

impl FunctionAttributes {
    /// Takes the attribute `word`, which stands at `at`.
    pub(crate) fn add_keyword(&mut self, word: &[u8], at: usize) -> Result<()> {
        let mut protect = |level| self.protection = self.protection.max(Some(level));
        match word {
            b"noinline" => self.inlining = Some(Inlining::Never),
            b"alwaysinline" => self.inlining = Some(Inlining::Always),
            b"inlinehint" => self.has_inline_hint = true,
            b"cold" => self.cold = true,
            b"nounwind" => self.nounwind = true,
            b"ssp" => protect(Protection::Basic),
            b"sspstrong" => protect(Protection::Strong),
            b"sspreq" => protect(Protection::Required),
            _ => Class::FunctionAttribute.admit(word, at)?,
        }
        Ok(())
    }

    /// Takes the attribute `"key"="value"`, which stands at `at`.
    pub(crate) fn add_string(&mut self, key: &[u8], value: &[u8], at: usize) -> Result<()> {
        admit_string(key, at)?;
        let text = || text_of(value, at).map(|text| Some(text.to_owned()));
        let hook = || if value.is_empty() { Ok(None) } else { text() };
        match key {
            b"no-prototype" => self.unprototyped = true,
            b"wasm-import-module" => self.import_module = text()?,
            b"wasm-import-name" => self.import_name = text()?,
            b"wasm-export-name" => self.export_name = text()?,
            b"target-cpu" => {
                let is_generic = value == b"generic";
                self.processor = Some(Processor { features: features_of(value), is_generic });
            }
            b"target-features" => self.features = Some(feature_changes(value)),
            b"disable-tail-calls" => self.forbids_tail_calls = value == b"true",
            b"dontcall-error" => self.call_error = text()?,
            b"dontcall-warn" => self.call_warning = text()?,
            b"instrument-function-entry" => self.hooks.entry = hook()?,
            b"instrument-function-exit" => self.hooks.exit = hook()?,
            b"instrument-function-entry-inlined" => self.late_hooks.entry = hook()?,
            b"instrument-function-exit-inlined" => self.late_hooks.exit = hook()?,
            b"stack-protector-buffer-size" => {
                let size = str::from_utf8(value).ok().and_then(|digits| digits.parse().ok());
                self.buffer_size =
                    Some(size.ok_or_else(|| Error::invalid(at, "this size is no number"))?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds the attributes of a group.
    pub(crate) fn include(&mut self, group: &Self) {
        fn take<T: Clone>(own: &mut Option<T>, stated: &Option<T>) {
            if stated.is_some() {
                own.clone_from(stated);
            }
        }
        take(&mut self.inlining, &group.inlining);
        take(&mut self.import_module, &group.import_module);
        take(&mut self.import_name, &group.import_name);
        take(&mut self.export_name, &group.export_name);
        take(&mut self.processor, &group.processor);
        take(&mut self.features, &group.features);
        take(&mut self.call_error, &group.call_error);
        take(&mut self.call_warning, &group.call_warning);
        take(&mut self.buffer_size, &group.buffer_size);
        take(&mut self.hooks.entry, &group.hooks.entry);
        take(&mut self.hooks.exit, &group.hooks.exit);
        take(&mut self.late_hooks.entry, &group.late_hooks.entry);
        take(&mut self.late_hooks.exit, &group.late_hooks.exit);
        self.has_inline_hint |= group.has_inline_hint;
        self.cold |= group.cold;
        self.nounwind |= group.nounwind;
        self.unprototyped |= group.unprototyped;
        self.forbids_tail_calls |= group.forbids_tail_calls;
        self.protection = self.protection.max(group.protection);
    }
}

/// A feature only allows something, so those that mirl has no use for are ignored.
fn feature_changes(list: &[u8]) -> FeatureChanges {
    let mut changes = FeatureChanges::default();
    for change in list.split(|&byte| byte == b',') {
        let FeatureChanges { on, off } = &mut changes;
        let Some((&sign, name)) = change.split_first() else { continue };
        match (sign, str::from_utf8(name).ok().and_then(Features::from_name)) {
            (b'+', Some(feature)) => (*on, *off) = (*on | feature, off.difference(feature)),
            (b'-', Some(feature)) => (*on, *off) = (on.difference(feature), *off | feature),
            _ => {}
        }
    }
    changes
}
