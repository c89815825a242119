//! Writes the machine's vector instructions, and fuses the pairs that it has one instruction for.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Type, Value};
use smallvec::SmallVec;

use super::{Emitter, REGISTER, V128, Values};
use crate::simd::{Extra, Simd};

const WIDENING_PRODUCTS: [(Extra, Extra); 4] = [
    (Extra::ZextLow, Extra::UmulLow),
    (Extra::ZextHigh, Extra::UmulHigh),
    (Extra::SextLow, Extra::SmulLow),
    (Extra::SextHigh, Extra::SmulHigh),
];

impl Emitter<'_> {
    pub(crate) fn simd(
        &mut self,
        operation: impl Into<Simd>,
        lane_bytes: u8,
        operands: &[Value],
        ty: Type,
    ) -> Value {
        let mut inst = self.legal.body.list(Opcode::Vector, operands.iter().copied());
        inst.set_part_bytes(lane_bytes);
        self.emit(inst.with_immediate(operation.into().to_immediate()), ty)
    }

    pub(crate) fn register_constant(&mut self, bits: u128) -> Value {
        self.legal.body.constant_from_words(V128, &[bits as u64, (bits >> 64) as u64])
    }

    pub(crate) fn is_zero_register(&self, register: Value) -> bool {
        let body = &self.legal.body;
        body.opcode(register) == Const
            && body.constant_word(register, 0) | body.constant_word(register, 1) == 0
    }

    /// The operands of `value`, if it is this instruction on lanes of this size.
    pub(crate) fn made_by(
        &self,
        value: Value,
        operation: impl Into<Simd>,
        lane_bytes: u8,
    ) -> Option<Values> {
        let inst = self.legal.body.inst(value);
        let is_match = Simd::of(inst) == Some(operation.into()) && inst.part_bytes() == lane_bytes;
        is_match.then(|| self.legal.body.operands(value).into())
    }

    pub(crate) fn simd_bitwise(&mut self, opcode: Opcode, bytes: u8, a: Value, b: Value) -> Value {
        let without = |(kept, other)| Some([kept, self.made_by(other, Extra::Not, bytes)?[0]]);
        match [(a, b), (b, a)].into_iter().find_map(without).filter(|_| opcode == And) {
            Some(operands) => self.simd(Extra::AndNot, bytes, &operands, V128),
            None => self.simd(opcode, bytes, &[a, b], V128),
        }
    }

    pub(crate) fn simd_product(&mut self, bytes: u8, a: Value, b: Value) -> Value {
        let fused = WIDENING_PRODUCTS.into_iter().find_map(|(widening, product)| {
            Some((
                product.into(),
                [self.made_by(a, widening, bytes)?[0], self.made_by(b, widening, bytes)?[0]],
            ))
        });
        let (operation, operands) = fused.unwrap_or((Simd::Plain(Mul), [a, b]));
        self.simd(operation, bytes, &operands, V128)
    }

    /// A register that starts with the bytes `wanted`. The first shuffle reads two sources, each later one another.
    pub(crate) fn gather_register(
        &mut self,
        sources: &[Value],
        wanted: impl Iterator<Item = usize>,
    ) -> Value {
        let mut wanted: SmallVec<[(Value, u8); REGISTER]> =
            wanted.map(|byte| (sources[byte / REGISTER], (byte % REGISTER) as u8)).collect();
        if let Some(whole) = self.with_zeros_above(&wanted) {
            return whole;
        }
        loop {
            let first = wanted[0].0;
            let other = wanted.iter().map(|&(source, _)| source).find(|&source| source != first);
            if other.is_none()
                && wanted.iter().zip(0..).all(|(&(_, byte), position)| byte == position)
            {
                return first;
            }
            let (second, mut indices) = (other.unwrap_or(first), [0; REGISTER]);
            for (index, &(source, byte)) in indices.iter_mut().zip(&wanted) {
                *index = if source == first { byte } else { byte + REGISTER as u8 };
            }
            let indices = self.register_constant(u128::from_le_bytes(indices));
            let shuffled = self.emit(
                Inst::new(Opcode::ByteShuffle, &[first, second]).with_immediate(indices.as_bits()),
                V128,
            );
            for (entry, position) in
                wanted.iter_mut().zip(0..).filter(|(entry, _)| [first, second].contains(&entry.0))
            {
                *entry = (shuffled, position);
            }
        }
    }

    /// The register that `wanted` is, if that asks for zeros above the lower half of a conversion which leaves them there.
    /// That is how such a conversion is read from WebAssembly.
    fn with_zeros_above(&self, wanted: &[(Value, u8)]) -> Option<Value> {
        let ((lower, upper), first) = (wanted.split_at_checked(REGISTER / 2)?, wanted[0].0);
        let narrows = [(Fptrunc, 4), (FptosiSat, 8), (FptouiSat, 8)]
            .into_iter()
            .any(|(opcode, bytes)| self.made_by(first, opcode, bytes).is_some());
        let is_whole = lower.iter().copied().eq((0..8).map(|byte| (first, byte)))
            && upper.iter().all(|&(source, _)| self.is_zero_register(source));
        (narrows && is_whole && self.cx.module.is_standalone()).then_some(first)
    }

    /// The register whose upper half was moved down to give the first `size` bytes of this one.
    pub(crate) fn moved_down(&self, register: Value, size: usize) -> Option<Value> {
        let (body, inst) = (&self.legal.body, self.legal.body.inst(register));
        let indices = (inst.opcode == Opcode::ByteShuffle && size <= 8)
            .then(|| self.legal.displacement(register))?;
        let is_upper_half = body.constant_word(indices, 0).to_le_bytes()[..size]
            .iter()
            .copied()
            .eq(8..8 + size as u8);
        is_upper_half.then(|| inst.operand(0))
    }
}
