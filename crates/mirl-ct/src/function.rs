//! One function that is checked: either the IR of a front end, or what the legaliser makes of that.

use std::borrow::Cow;
use std::ops::Range as Bytes;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Module, Opcode, Secrets, Symbol, Type, Value};

use crate::symbols::secrets;

/// A verified body.
#[derive(Clone, Debug)]
pub struct Function<'a> {
    pub(crate) body: Cow<'a, Body>,
    /// One for each parameter of the body.
    pub inputs: Vec<Input>,
    /// How many values the body returns.
    pub result_count: usize,
    /// For a `simd` or a `call.libcall`, the operation that it carries out.
    pub operations: SecondaryMap<Value, Option<Opcode>>,
}

impl<'a> Function<'a> {
    /// The function `symbol`, with the signature and the secret annotations that the module gives it.
    pub fn new(module: &Module, symbol: Symbol, body: &'a Body) -> Self {
        let signature = module.signature(symbol).expect("it is a function");
        let none = Secrets::new();
        let secrets = secrets(module, symbol).unwrap_or(&none);
        let inputs = signature.params.iter().enumerate().map(|(position, param)| {
            let own = secrets.pointees().iter().filter(|(own, _)| *own as usize == position);
            Input {
                position,
                is_secret: secrets.values().contains(&(position as u32)),
                // In a standalone module, only an annotation tells an address from any other integer.
                pointee: (param.ty == Type::PTR || own.clone().next().is_some())
                    .then(|| own.map(|(_, bytes)| bytes.clone()).collect()),
            }
        });
        Self {
            body: Cow::Borrowed(body),
            inputs: inputs.collect(),
            result_count: signature.results.len(),
            operations: SecondaryMap::new(),
        }
    }

    /// The same function, with its own copy of the body.
    pub fn into_owned(self) -> Function<'static> {
        let Self { body, inputs, result_count, operations } = self;
        Function { body: Cow::Owned(body.into_owned()), inputs, result_count, operations }
    }

    /// Stands in for a function that could not be loaded, until the check ends with that error.
    pub(crate) fn unloadable() -> Self {
        let mut body = Body::default();
        let entry = body.add_block();
        body.append(entry, Inst::new(Opcode::Unreachable, &[]), Type::VOID);
        let (inputs, result_count, operations) = Default::default();
        Self { body: Cow::Owned(body), inputs, result_count, operations }
    }
}

/// What the secret annotations of a function say of one parameter.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The position that messages name.
    pub position: usize,
    /// Whether the value is secret.
    pub is_secret: bool,
    /// If it is a pointer, the secret bytes behind it. A range that ends at `u64::MAX` has no end.
    pub pointee: Option<Vec<Bytes<u64>>>,
}
