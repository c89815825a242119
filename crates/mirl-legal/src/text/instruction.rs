//! One instruction as text: its results, its opcode and flags, its operands, and then its immediates.

use std::fmt::{self, Display, Formatter};

use mirl_ir::{
    Block, CallInfo, Callee, Catch, Immediate, Opcode, SignatureRef, Symbol, Type, Value,
};

use super::{label, list, machine_type, type_name, typed};
use crate::{LegalFunction, Simd};
use mirl_ir::internal::quote_name;

pub(super) struct Instruction<'a> {
    pub(super) function: LegalFunction<'a>,
    pub(super) block: Block,
    pub(super) inst: Value,
}

impl Display for Instruction<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (function, body, inst) = (self.function, self.function.body(), self.inst);
        if body.results(inst).len() > 0 {
            write!(f, "{} = ", list(body.results(inst).map(|result| typed(function, result))))?;
        }
        write!(f, "{}", body.opcode(inst))?;
        body.flags(inst).names().try_for_each(|flag| write!(f, " {flag}"))?;
        if let Some(operation) = function.simd(inst) {
            write!(f, " {}", operation.name())?;
        }
        let fields = match body.call_info(inst) {
            Some(call) => list([self.call(call)].into_iter().chain(self.edges())),
            None => list(self.operands().into_iter().chain(self.immediates()).chain(self.edges())),
        };
        if fields.is_empty() { Ok(()) } else { write!(f, " {fields}") }
    }
}

impl Instruction<'_> {
    fn call(&self, call: CallInfo<'_>) -> String {
        let args = list(call.args.iter().map(|&arg| self.value(arg)));
        match call.callee {
            Callee::Direct(symbol) => format!("{}({args})", self.symbol(symbol)),
            Callee::Libcall(number) => {
                format!(
                    "{}({args})",
                    quote_name('@', &self.function.libcalls()[number as usize].name)
                )
            }
            Callee::Indirect { address: callee, signature }
            | Callee::Reference { reference: callee, signature } => {
                format!("{}({args}) as {}", self.value(callee), self.signature(signature))
            }
            Callee::Table { table, index, signature } => {
                format!(
                    "{}[{}]({args}) as {}",
                    self.symbol(table),
                    self.value(index),
                    self.signature(signature)
                )
            }
        }
    }

    fn signature(&self, signature: SignatureRef) -> String {
        let signature = self.function.body().signature(signature);
        machine_type(&signature.params, &signature.results)
    }

    /// The global that is accessed, or the tag that is thrown, comes first. An address has its displacement after it.
    fn operands(&self) -> Vec<String> {
        let body = self.function.body();
        let global = body.symbol(self.inst).map(|symbol| self.symbol(symbol));
        let operands = body.operands(self.inst).iter().map(|&operand| self.value(operand));
        let mut fields: Vec<_> = global.into_iter().chain(operands).collect();
        if let Some(displacement) = self.function.displacement(self.inst) {
            let offset = body.as_constant(displacement).map(|bits| bits.to_string());
            fields[0] =
                format!("[{} + {}]", fields[0], offset.unwrap_or_else(|| self.value(displacement)));
        }
        fields
    }

    fn immediates(&self) -> impl Iterator<Item = String> {
        let (function, inst) = (self.function, self.inst);
        let lane = function.simd(inst).and_then(|operation| match operation {
            Simd::Extract(lane) | Simd::Replace(lane) => Some(lane),
            Simd::Plain(_) | Simd::Extra(_) | Simd::Splat => None,
        });
        let immediates = [
            function.body().immediate(inst).map(|immediate| match immediate {
                Immediate::Field(position) => format!("field {position}"),
                Immediate::Type(ty) => ty.to_string(),
                Immediate::Atomic(operation) => operation.to_string(),
                Immediate::Relaxed(operation) => operation.name().to_owned(),
            }),
            lane.map(|lane| format!("lane {lane}")),
            function.size(inst).map(|bytes| format!("size {bytes}")),
            function.body().align(inst).map(|bytes| format!("align {bytes}")),
            function.shuffle_indices(inst).map(|indices| format!("{indices:?}")),
            function.table(inst).map(|table| format!("{table:?}")),
        ];
        immediates.into_iter().flatten()
    }

    fn edges(&self) -> impl Iterator<Item = String> {
        let body = &self.function.storage().body;
        let is_terminator = body.opcode(self.inst).terminator_kind().is_some();
        let edges = body.edges(self.block).filter(move |_| is_terminator);
        edges.map(|edge| {
            let to =
                label(body.destination(edge), body.args(edge).iter().map(|&arg| self.value(arg)));
            match body.catch(edge) {
                Some(Catch::Tag(tag)) => format!("{}: {to}", self.symbol(tag)),
                Some(Catch::All) => format!("all: {to}"),
                None => to,
            }
        })
    }

    /// A value where it is used. A literal is spelled out.
    fn value(&self, value: Value) -> String {
        let body = &self.function.storage().body;
        let (inst, ty) = (body.inst(value), body.ty(value));
        let at_offset = |base: String| {
            if inst.offset() == 0 { base } else { format!("{base}{:+}", inst.offset()) }
        };
        match inst.opcode {
            Opcode::Const if ty.is_reference() => format!("{ty} null"),
            Opcode::Address if ty.is_reference() => format!("ref {}", self.symbol(inst.symbol())),
            Opcode::Entity if inst.bits() > 0 => {
                format!("{}+{}", self.symbol(inst.symbol()), inst.bits())
            }
            Opcode::Entity => self.symbol(inst.symbol()),
            Opcode::Const => format!(
                "{} {}",
                type_name(ty),
                number(ty, [0, 1].map(|word| body.constant_word(value, word)))
            ),
            Opcode::Any => format!("{} any", type_name(ty)),
            Opcode::Address => at_offset(self.symbol(inst.symbol())),
            Opcode::SlotAddress => at_offset(inst.slot().to_string()),
            Opcode::FrameBase | Opcode::Exception => inst.opcode.to_string(),
            Opcode::Payload => format!("{} {}", inst.opcode, inst.immediate()),
            _ => value.to_string(),
        }
    }

    fn symbol(&self, symbol: Symbol) -> String {
        quote_name('@', self.function.context().module.name(symbol))
    }
}

/// An integer is signed, and a float has the fewest digits that give its bits. A NaN and a vector show their bits.
fn number(ty: Type, [low, high]: [u64; 2]) -> String {
    let (single, double) = (f32::from_bits(low as u32), f64::from_bits(low));
    match ty {
        Type::I32 => (low as i32).to_string(),
        Type::I64 => (low as i64).to_string(),
        Type::F32 if !single.is_nan() => format!("{single:?}"),
        Type::F64 if !double.is_nan() => format!("{double:?}"),
        _ => format!("{:#x}", u128::from(high) << 64 | u128::from(low)),
    }
}
