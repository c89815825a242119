//! mirl's half of each random call, made with the builder.

use mirl::{FunctionBuilder, Linkage, Module, Opcode, Signature, Symbol, Type, Value};

use super::random::{Argument, Call, Contents, Sample};
use crate::Result;

pub(super) fn define(module: &mut Module, calls: &[Call]) -> Result {
    let expect =
        module.declare_function("expect", Linkage::Import, Signature::new([Type::I32], []))?;
    for (index, call) in calls.iter().enumerate() {
        let mut declare = |name: &str, linkage, signature| {
            module.declare_function(&format!("{name}{index}"), linkage, signature)
        };
        let c_callee = declare("c_callee", Linkage::Import, signature(call))?;
        let callee = declare("mirl_callee", Linkage::Export, signature(call))?;
        let caller = declare("mirl_caller", Linkage::Export, Signature::default())?;
        Half { builder: FunctionBuilder::new(module, callee), expect }.callee(call)?;
        Half { builder: FunctionBuilder::new(module, caller), expect }.caller(call, c_callee)?;
    }
    Ok(())
}

fn signature(call: &Call) -> Signature {
    let (params, result) = (call.fixed.iter(), call.result.iter());
    let mut signature = Signature::new(params.map(Argument::param), result.map(Argument::param));
    signature.variadic = !call.variadic.is_empty();
    signature
}

/// A caller or a callee.
struct Half<'a> {
    builder: FunctionBuilder<'a>,
    expect: Symbol,
}

impl Half<'_> {
    fn caller(mut self, call: &Call, callee: Symbol) -> Result {
        let args: Vec<_> = call.arguments().map(|argument| self.make(&argument.sample)).collect();
        for (value, result) in self.builder.call(callee, &args).into_iter().zip(&call.result) {
            self.check(value, &result.sample);
        }
        self.finish(&[])
    }

    fn callee(mut self, call: &Call) -> Result {
        let mut values = self.builder.block_params(self.builder.entry_block()).to_vec();
        if !call.variadic.is_empty() {
            let list = self.builder.create_slot(Type::PTR, 1, None);
            let list = self.builder.slot_address(list, 0);
            let first = self.builder.instruction(Opcode::VaStart, &[]);
            self.builder.store(list, first);
            values.extend(call.variadic.iter().map(|argument| {
                self.builder.typed_instruction(Opcode::VaArg, argument.sample.ty, &[list])
            }));
        }
        for (value, argument) in values.into_iter().zip(call.arguments()) {
            self.check(value, &argument.sample);
        }
        let result = call.result.as_ref().map(|result| self.make(&result.sample));
        self.finish(result.as_slice())
    }

    fn finish(mut self, results: &[Value]) -> Result {
        self.builder.ret(results);
        Ok(self.builder.finish().map_err(mirl::Error::from)?)
    }

    fn make(&mut self, sample: &Sample) -> Value {
        match &sample.contents {
            Contents::Bits(bits) => self.constant(sample.ty, *bits),
            Contents::Members(members) => {
                let blank = self.builder.any(sample.ty);
                members.iter().fold(blank, |whole, (index, member)| {
                    let (index, member) = (self.index(*index), self.make(member));
                    self.builder.ternary(Opcode::Insert, whole, index, member)
                })
            }
        }
    }

    fn check(&mut self, value: Value, sample: &Sample) {
        match &sample.contents {
            Contents::Bits(bits) => self.check_bits(value, sample.ty, *bits),
            Contents::Members(members) => {
                for (index, member) in members {
                    let index = self.index(*index);
                    let value = self.builder.binary(Opcode::Extract, value, index);
                    self.check(value, member);
                }
            }
        }
    }

    fn check_bits(&mut self, value: Value, ty: Type, bits: u128) {
        let (found, ty) = match Type::int(ty.bits()).filter(|_| ty.is_float()) {
            Some(integer) => (self.builder.convert(Opcode::Bitcast, integer, value), integer),
            None => (value, ty),
        };
        let expected = self.constant(ty, bits);
        let is_equal = self.builder.binary(Opcode::Eq, found, expected);
        let holds = self.builder.convert(Opcode::Zext, Type::I32, is_equal);
        self.builder.call(self.expect, &[holds]);
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Value {
        let words = [bits as u64, (bits >> 64) as u64];
        self.builder.constant(ty, &words[..if ty.bits() > 64 { 2 } else { 1 }])
    }

    fn index(&mut self, index: u64) -> Value {
        self.constant(Type::I32, index.into())
    }
}
