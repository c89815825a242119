//! The code that is checked. It is either the IR of front ends, or what the legaliser makes of that.

use std::ops::Range as Bytes;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{Item, Layouts, Linkage, Module, Opcode, Secrets, Symbol, Target, Type, Value};

use crate::fact::Fact;
use crate::provenance::{Object, Provenance};
use crate::range::Range;

/// A module, with the bodies that the walk may enter.
#[derive(Debug)]
pub struct Program<'a> {
    pub(crate) module: &'a Module,
    pub(crate) layouts: Layouts,
    pub(crate) pointer_bits: u32,
    /// Every function that goes into the output.
    pub functions: SecondaryMap<Symbol, Option<Function<'a>>>,
    /// The functions and lines at which a leak is no finding.
    pub allowed: &'a [(String, u32)],
    /// A function of the module that a float operation may run as its libcall.
    pub own_libcall: Option<Symbol>,
    /// Whether the bodies are the legaliser's, whose types are machine types.
    pub is_legal: bool,
}

/// Which definition a symbol stands for once it is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    /// This module's.
    Final,
    /// One with the same meaning as this module's, which may have been compiled to other branches.
    Equivalent,
    /// This module's, or any other.
    Weak,
    Import,
}

/// The functions of `<string.h>` that compilers themselves call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StringFunction {
    Copy,
    Fill,
    Compare,
}

impl<'a> Program<'a> {
    /// A program with no bodies yet.
    pub fn new(module: &'a Module, target: &Target) -> Self {
        Self {
            module,
            layouts: Layouts::new(module.types(), target),
            pointer_bits: target.pointer_bits(),
            functions: SecondaryMap::new(),
            allowed: &[],
            own_libcall: None,
            is_legal: false,
        }
    }

    pub(crate) fn function(&self, symbol: Symbol) -> &Function<'a> {
        self.functions[symbol].as_ref().expect("only a function with a body is entered")
    }

    pub(crate) fn body(&self, function: Symbol) -> &'a Body {
        self.function(function).body
    }

    pub(crate) fn is_constant_time(&self, function: Symbol) -> bool {
        secrets(self.module, function).is_some()
    }

    /// Whether a store into `object` can be valid.
    pub(crate) fn is_writable(&self, object: Object) -> bool {
        let Object::Symbol(symbol) = object else { return true };
        match &self.module.declaration(symbol).item {
            Item::Data(data) => !data.constant,
            item => matches!(item, Item::Global(_)),
        }
    }

    pub(crate) fn binding(&self, symbol: Symbol) -> Binding {
        let declaration = self.module.declaration(symbol);
        match declaration.linkage {
            Linkage::Local => Binding::Final,
            Linkage::Export if declaration.comdat.is_none() => Binding::Final,
            Linkage::LinkOnce => Binding::Equivalent,
            linkage if linkage.is_definition() => Binding::Weak,
            _ => Binding::Import,
        }
    }

    /// The symbol itself, or what it is an alias of.
    pub(crate) fn aliasee(&self, symbol: Symbol) -> Symbol {
        if let Item::Alias(alias) = &self.module.declaration(symbol).item {
            alias.of
        } else {
            symbol
        }
    }

    pub(crate) fn address_of(&self, symbol: Symbol, offset: i64) -> Fact {
        let (base, may_lead_elsewhere) = match &self.module.declaration(symbol).item {
            Item::Alias(alias) => (alias.offset, self.binding(symbol) != Binding::Final),
            // The linker defines these as the bounds of a section, where other globals lie.
            Item::Data(_) if self.binding(symbol) == Binding::Import => {
                let name = self.module.name(symbol);
                (0, name.starts_with("__start_") || name.starts_with("__stop_"))
            }
            _ => (0, false),
        };
        let offset = Range::just(i128::from(base) + i128::from(offset));
        let own = Fact::pointer(Object::Symbol(self.aliasee(symbol)), offset);
        own.leading_to(if may_lead_elsewhere { Provenance::ESCAPED } else { Provenance::NONE })
    }

    /// What `function` does, if it is the C library's: neither this module's own nor the host's.
    pub(crate) fn string_function(&self, function: Symbol) -> Option<StringFunction> {
        let is_libc = self.binding(function) == Binding::Import
            && self.module.declaration(function).import.is_none()
            && self.module.signature(function)?.params.len() == 3;
        match self.module.name(function) {
            "memcpy" | "memmove" if is_libc => Some(StringFunction::Copy),
            "memset" if is_libc => Some(StringFunction::Fill),
            "memcmp" | "bcmp" if is_libc => Some(StringFunction::Compare),
            _ => None,
        }
    }
}

/// A verified body.
#[derive(Clone, Debug)]
pub struct Function<'a> {
    pub(crate) body: &'a Body,
    /// One for each parameter of the body.
    pub inputs: Vec<Input>,
    /// How many values the body returns.
    pub result_count: usize,
    /// Whether it is compiled as constant-time code is. Constant-time code cannot rely on any other.
    pub is_guarded: bool,
    /// For a `simd` or a `call.routine`, the operation that it carries out.
    pub operations: SecondaryMap<Value, Option<Opcode>>,
}

impl<'a> Function<'a> {
    /// The function `symbol`, with the signature and the marks that the module gives it.
    pub fn new(module: &Module, symbol: Symbol, body: &'a Body) -> Self {
        let signature = module.signature(symbol).expect("it is a function");
        let unmarked = Secrets::new();
        let secrets = secrets(module, symbol).unwrap_or(&unmarked);
        let inputs = signature.params.iter().enumerate().map(|(position, param)| {
            let own = secrets.pointees().iter().filter(|(own, _)| *own as usize == position);
            Input {
                position,
                is_secret: secrets.values().contains(&(position as u32)),
                pointee: (param.ty == Type::PTR)
                    .then(|| own.map(|(_, bytes)| bytes.clone()).collect()),
            }
        });
        Self {
            body,
            inputs: inputs.collect(),
            result_count: signature.results.len(),
            is_guarded: true,
            operations: SecondaryMap::new(),
        }
    }
}

/// What the marks of a function say of one parameter.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The position that messages name.
    pub position: usize,
    /// Whether the value is secret.
    pub is_secret: bool,
    /// If it is a pointer, the secret bytes behind it. A range that ends at `u64::MAX` has no end.
    pub pointee: Option<Vec<Bytes<u64>>>,
}

fn secrets(module: &Module, function: Symbol) -> Option<&Secrets> {
    let Item::Function(function) = &module.declaration(function).item else { return None };
    function.constant_time.as_ref()
}
