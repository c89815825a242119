//! The code that is checked. It is either the IR of front ends, or what the legaliser makes of that.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{Layouts, Module, Opcode, Signature, Symbol, Target, Type, Value};

/// A module, with the bodies that the walk may enter.
#[derive(Debug)]
pub struct Program<'a> {
    pub(crate) module: &'a Module,
    pub(crate) layouts: Layouts,
    pub(crate) pointer_bits: u32,
    /// Any other function is as unknown as an import.
    pub functions: SecondaryMap<Symbol, Option<Function<'a>>>,
    /// The functions and lines at which a leak is no finding.
    pub allowed: &'a [(String, u32)],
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
        }
    }

    pub(crate) fn body(&self, function: Symbol) -> &'a Body {
        self.functions[function].as_ref().expect("only a function with a body is entered").body
    }
}

/// A verified body.
#[derive(Clone, Debug)]
pub struct Function<'a> {
    pub(crate) body: &'a Body,
    /// For a `simd` or a `call.routine`, the operation that it carries out.
    pub operations: SecondaryMap<Value, Option<Opcode>>,
}

impl<'a> Function<'a> {
    /// A body with no such instructions.
    pub fn new(body: &'a Body) -> Self {
        Self { body, operations: SecondaryMap::new() }
    }
}

/// What a constant-time function is given in one parameter.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The position that messages name.
    pub position: usize,
    /// Whether the value is secret.
    pub is_secret: bool,
    /// If it is a pointer, the secret bytes behind it. A range that ends at `u64::MAX` has no end.
    pub pointee: Option<Vec<Range<u64>>>,
}

/// Each constant-time function, with what `lower` makes of the inputs that its marks state.
pub fn roots(
    module: &Module,
    lower: impl Fn(&Signature, Vec<Input>) -> Vec<Input>,
) -> Vec<(Symbol, Vec<Input>)> {
    let root = |(symbol, secrets): (Symbol, &mirl_ir::Secrets)| {
        let signature = module.signature(symbol).expect("it is a function");
        let inputs = signature.params.iter().enumerate().map(|(position, param)| {
            let own = secrets.pointees().iter().filter(|(own, _)| *own as usize == position);
            Input {
                position,
                is_secret: secrets.values().contains(&(position as u32)),
                pointee: (param.ty == Type::PTR)
                    .then(|| own.map(|(_, bytes)| bytes.clone()).collect()),
            }
        });
        (symbol, lower(signature, inputs.collect()))
    };
    module.constant_time_functions().map(root).collect()
}
