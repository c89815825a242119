//! A source value in machine values.
//!
//! | Type | Is held as |
//! |---|---|
//! | An integer of up to 64 bits, or `f16` | The low bits of an `i32` or `i64`, its *container* |
//! | A wider integer, or `f128` | `i64` limbs, the lowest first |
//! | A vector | Its lanes, or 128-bit registers if it is [packed](super::simd) |
//! | An aggregate | The address of a copy that is never written again |
//!
//! Invariant: a pointer has become an integer. The spare bits of a container hold what [`Upper`] says, and
//! across an edge they are zero.

use mirl_abi::Pieces;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Legaliser;
use super::simd::usual_lane_bytes;

pub(super) type Vals = SmallVec<[Val; 4]>;
pub(super) type Values = SmallVec<[Value; 8]>;

/// What is known of the spare bits of a container. Where there are none, both hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Upper {
    pub(super) zeros: bool,
    pub(super) signs: bool,
}

impl Upper {
    pub(super) const UNKNOWN: Self = Self { zeros: false, signs: false };
    pub(super) const ZEROS: Self = Self { zeros: true, signs: false };
    pub(super) const SIGNS: Self = Self { zeros: false, signs: true };
    pub(super) const BOTH: Self = Self { zeros: true, signs: true };

    /// What holds for both.
    pub(super) fn and(self, other: Self) -> Self {
        Self { zeros: self.zeros && other.zeros, signs: self.signs && other.signs }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Val {
    pub(super) ty: Type,
    /// The one machine value, or where the parts start.
    id: u32,
    pub(super) upper: Upper,
    /// For a packed vector, the bytes of a lane in its registers; else zero.
    lane_bytes: u8,
    /// Whether the scalars that it was packed from follow its registers among the parts.
    has_lanes: bool,
}

impl Val {
    #[inline]
    pub(super) fn new(ty: Type, value: Value, upper: Upper) -> Self {
        Self::whole(ty, value).retyped(ty, upper)
    }

    /// A value that fills its container.
    #[inline]
    pub(super) fn whole(ty: Type, value: Value) -> Self {
        Self { ty, id: value.as_bits(), upper: Upper::BOTH, lane_bytes: 0, has_lanes: false }
    }

    /// The same machine values, read as a type that has the same container.
    #[inline]
    pub(super) fn retyped(self, ty: Type, upper: Upper) -> Self {
        Self {
            ty,
            upper: if spare_bits(ty) == 0 || self.is_packed() { Upper::BOTH } else { upper },
            ..self
        }
    }

    /// The one machine value.
    #[inline]
    pub(super) fn value(self) -> Value {
        Value::from_bits(self.id)
    }

    #[inline]
    pub(super) fn bits(self) -> u32 {
        self.ty.lane_bits()
    }

    #[inline]
    pub(super) fn is_wide(self) -> bool {
        self.bits() > 64
    }

    #[inline]
    pub(super) fn is_packed(self) -> bool {
        self.lane_bytes > 0
    }

    pub(super) fn lane_bytes(self) -> u8 {
        self.lane_bytes
    }

    fn part_count(self) -> usize {
        match self.lane_bytes {
            0 => part_count(self.ty) as usize,
            bytes => (self.ty.lane_count() as usize * usize::from(bytes)).div_ceil(16),
        }
    }
}

/// The integer that holds a scalar's bits.
#[inline]
pub(super) fn container(ty: Type) -> Type {
    match ty.lane_bits() {
        ..=32 => Type::I32,
        bits => Type::working_int(bits.next_multiple_of(64)),
    }
}

#[inline]
pub(super) fn spare_bits(ty: Type) -> u32 {
    match ty.lane_bits() {
        0 => 0,
        bits @ ..=32 => 32 - bits,
        bits => bits.wrapping_neg() % 64,
    }
}

/// The number of lanes or limbs; zero for a type that is one machine value.
#[inline]
fn part_count(ty: Type) -> u32 {
    match ty.lane_bits() {
        _ if ty.is_vector() => ty.lane_count(),
        ..=64 => 0,
        bits => bits.div_ceil(64),
    }
}

/// The second operand of an operation: a value, or a number that takes the first one's type.
pub(super) trait Operand: Copy {
    fn val(self, legaliser: &mut Legaliser<'_>, ty: Type) -> Val;
}

impl Operand for Val {
    #[inline]
    fn val(self, _: &mut Legaliser<'_>, _: Type) -> Val {
        self
    }
}

impl Operand for i64 {
    fn val(self, legaliser: &mut Legaliser<'_>, ty: Type) -> Val {
        legaliser.int(ty, self)
    }
}

impl Legaliser<'_> {
    #[inline]
    pub(super) fn lowered_type(&self, ty: Type) -> Type {
        if ty.lane_type() == Type::PTR { ty.with_lane_type(self.pointer) } else { ty }
    }

    /// The type of the one machine value that holds a `ty`.
    #[inline]
    pub(super) fn machine_type(&self, ty: Type) -> Type {
        match ty {
            Type::F32 | Type::F64 => ty,
            _ if ty.is_aggregate() => self.pointer,
            _ => container(ty),
        }
    }

    pub(super) fn parts(&self, val: Val) -> Vals {
        Vals::from_slice(&self.parts[val.id as usize..][..val.part_count()])
    }

    pub(super) fn join(&mut self, ty: Type, parts: &[Val], upper: Upper) -> Val {
        debug_assert_eq!(parts.len(), part_count(ty) as usize);
        let id = self.parts.len() as u32;
        self.parts.extend_from_slice(parts);
        Val { id, ..Val::default() }.retyped(ty, upper)
    }

    /// A packed vector, with the scalars that it was made from if there are any.
    pub(super) fn join_packed(
        &mut self,
        ty: Type,
        lane_bytes: u8,
        registers: &[Value],
        lanes: &[Val],
    ) -> Val {
        let id = self.parts.len() as u32;
        self.parts.extend(registers.iter().map(|&register| Val::whole(Pieces::V128, register)));
        self.parts.extend_from_slice(lanes);
        Val { ty, id, upper: Upper::BOTH, lane_bytes, has_lanes: !lanes.is_empty() }
    }

    pub(super) fn known_lanes(&self, val: Val) -> Option<&[Val]> {
        val.has_lanes.then(|| {
            &self.parts[val.id as usize + val.part_count()..][..val.ty.lane_count() as usize]
        })
    }

    /// The `Val` of a source operand.
    #[inline(always)]
    pub(super) fn operand(&mut self, source: &Body, value: Value) -> Val {
        match self.vals[value] {
            Val { ty: Type::VOID, .. } => self.literal(source, value),
            known => known,
        }
    }

    /// Most literals take no instruction, and so serve every later use too.
    #[inline(never)]
    fn literal(&mut self, source: &Body, value: Value) -> Val {
        let emitted = self.insts.len();
        let val = match source.as_constant(value) {
            Some(bits) if source.ty(value) == Type::I32 => {
                Val::whole(Type::I32, self.out.body.constant(Type::I32, bits))
            }
            _ => self.floating(source, value),
        };
        if self.insts.len() == emitted {
            self.vals[value] = val;
        }
        val
    }

    #[inline(never)]
    fn floating(&mut self, source: &Body, value: Value) -> Val {
        let (inst, source_type) = (source.inst(value), source.ty(value));
        let ty = self.lowered_type(source_type);
        match inst.opcode {
            Opcode::Address => self.symbol_address(inst.symbol(), inst.offset()),
            Opcode::SlotAddress => self.slot_address(inst.slot(), inst.offset()),
            Opcode::Any => self.any(ty),
            _ if part_count(ty) == 0 => self.small_constant(ty, inst.bits()),
            _ => {
                let stride = source_type.constant_lane_bits();
                let lane = |lane| {
                    let word = |start: u32| {
                        source.constant_field(value, lane * stride + start, stride - start)
                    };
                    let words: SmallVec<[u64; 2]> = (0..stride).step_by(64).map(word).collect();
                    self.constant(ty.lane_type(), &words)
                };
                let lanes: Vals = (0..ty.lane_count()).map(lane).collect();
                self.vector(ty, &lanes)
            }
        }
    }

    /// The vector of these lanes, or for a scalar type the one lane.
    pub(super) fn vector(&mut self, ty: Type, lanes: &[Val]) -> Val {
        match ty.is_vector() {
            true if self.is_packed(ty) => self.pack(ty, lanes),
            true => self.join(ty, lanes, Upper::UNKNOWN),
            false => lanes[0],
        }
    }

    /// The vector with `lane` in every lane, or for a scalar type `lane` itself.
    pub(super) fn splat(&mut self, ty: Type, lane: Val) -> Val {
        self.vector(ty, &Vals::from_elem(lane, ty.lane_count() as usize))
    }

    pub(super) fn lane(&mut self, val: Val, index: usize) -> Val {
        match val.ty.is_vector() {
            true if val.is_packed() => self.packed_lane(val, index),
            true => self.parts[val.id as usize + index],
            false => val,
        }
    }

    /// The lanes of a vector, or a scalar as its own lane.
    pub(super) fn lanes(&mut self, val: Val) -> Vals {
        (0..val.ty.lane_count() as usize).map(|index| self.lane(val, index)).collect()
    }

    #[inline]
    pub(super) fn small_constant(&mut self, ty: Type, bits: u64) -> Val {
        let unused = 64 - ty.lane_bits();
        let value = self.out.body.constant(self.machine_type(ty), bits << unused >> unused);
        Val::new(ty, value, Upper { zeros: true, signs: (bits << unused) as i64 >= 0 })
    }

    /// A scalar constant from its words, cut to fit or widened with zeros; or a packed vector of it.
    pub(super) fn constant(&mut self, ty: Type, words: &[u64]) -> Val {
        let word = |index: u32| words.get(index as usize).copied().unwrap_or(0);
        match part_count(ty) {
            0 => self.small_constant(ty, word(0)),
            count if ty.is_vector() => {
                let lane = self.small_constant(ty.lane_type(), word(0));
                self.pack(ty, &Vals::from_elem(lane, count as usize))
            }
            count => {
                let mask =
                    |index| if index + 1 == count { u64::MAX >> spare_bits(ty) } else { u64::MAX };
                let limbs: Vals = (0..count)
                    .map(|index| self.small_constant(Type::I64, word(index) & mask(index)))
                    .collect();
                self.join(ty, &limbs, Upper::ZEROS)
            }
        }
    }

    pub(super) fn int(&mut self, ty: Type, number: i64) -> Val {
        let words = (0..ty.lane_bits().div_ceil(64))
            .map(|index| if index == 0 { number } else { number >> 63 } as u64);
        self.constant(ty, &words.collect::<SmallVec<[u64; 2]>>())
    }

    /// The scalar that has only the bit at `position` set.
    pub(super) fn single_bit(&mut self, ty: Type, position: u32) -> Val {
        let words =
            (0..=position / 64).map(|index| u64::from(index == position / 64) << (position % 64));
        self.constant(ty, &words.collect::<SmallVec<[u64; 2]>>())
    }

    #[inline]
    pub(super) fn as_constant(&self, val: Val) -> Option<u64> {
        if val.is_packed() {
            return self.as_constant(self.splatted(val)?);
        }
        if val.is_wide() {
            let limbs = self.parts(self.without_spare_limbs(val)?);
            return self.out.body.as_constant(limbs[0].value());
        }
        self.out.body.as_constant(val.value()).map(|bits| bits & u64::MAX >> (64 - val.bits()))
    }

    /// A wide value, if all limbs but its lowest are known to be zero.
    fn without_spare_limbs(&self, val: Val) -> Option<Val> {
        self.parts(val)[1..]
            .iter()
            .all(|limb| self.out.body.as_constant(limb.value()) == Some(0))
            .then_some(val)
    }

    pub(super) fn any(&mut self, ty: Type) -> Val {
        if ty.is_aggregate() {
            return self.temporary(ty);
        }
        if self.is_packed(ty) {
            let lane =
                if ty.lane_bits() == 1 { self.int(Type::I1, 0) } else { self.any(ty.lane_type()) };
            return self.splat(ty, lane);
        }
        // Spare bits are known to be zero only in a constant.
        let is_whole = spare_bits(ty) == 0;
        self.assemble(ty, Upper::BOTH, &mut |this, machine| {
            if is_whole { this.out.body.any(machine) } else { this.out.body.constant(machine, 0) }
        })
    }

    pub(super) fn add_param(&mut self, block: Block, ty: Type) -> Val {
        self.assemble(ty, Upper::ZEROS, &mut |this, machine| {
            this.out.body.add_param(block, machine)
        })
    }

    /// A `Val` from its machine values, which `next` gives in order when told their type.
    pub(super) fn assemble(
        &mut self,
        ty: Type,
        upper: Upper,
        next: &mut dyn FnMut(&mut Self, Type) -> Value,
    ) -> Val {
        match part_count(ty) {
            0 => Val::new(ty, next(self, self.machine_type(ty)), upper),
            _ if self.is_packed(ty) => {
                let registers: Values =
                    (0..self.cx.abi.pieces(ty).count).map(|_| next(self, Pieces::V128)).collect();
                self.receive_packed(ty, upper, &registers)
            }
            count => {
                let part = if ty.is_vector() { ty.lane_type() } else { Type::I64 };
                let parts: Vals = (0..count).map(|_| self.assemble(part, upper, next)).collect();
                self.join(ty, &parts, upper)
            }
        }
    }

    /// Appends the machine values of `val`, with their spare bits zero unless `signed`.
    pub(super) fn flatten(&mut self, val: Val, signed: bool, values: &mut Values) {
        if val.is_packed() {
            let val = self.with_lane_bytes(val, usual_lane_bytes(val.ty));
            return values.extend(self.registers(val));
        }
        let val = if val.ty.is_vector() { val } else { self.extend(val, signed) };
        if part_count(val.ty) == 0 {
            return values.push(val.value());
        }
        for part in self.parts(val) {
            self.flatten(part, signed, values);
        }
    }

    /// Applies `change` to each machine value of `val`.
    pub(super) fn map_values(
        &mut self,
        val: Val,
        mut change: impl FnMut(&mut Self, Value) -> Value,
    ) -> Val {
        let mut values = Values::new();
        self.flatten(val, false, &mut values);
        let mut values = values.into_iter();
        self.assemble(val.ty, Upper::ZEROS, &mut |this, _| {
            change(this, values.next().expect("the types agree"))
        })
    }

    /// `condition ? yes : no`, for a scalar condition and any type, or for packed vectors.
    pub(super) fn select(&mut self, condition: Val, yes: Val, no: impl Operand) -> Val {
        let no = no.val(self, yes.ty);
        if condition.is_packed() {
            return self.packed_select(condition, yes, no);
        }
        if yes.is_packed() {
            let (condition, no) =
                (self.extend(condition, false).value(), self.with_lane_bytes(no, yes.lane_bytes));
            let pairs = self.registers(yes).into_iter().zip(self.registers(no));
            let registers: Values =
                pairs.map(|(yes, no)| self.emit_select(condition, yes, no)).collect();
            return self.pack_registers(yes.ty, yes.lane_bytes, &registers);
        }
        let upper = yes.upper.and(no.upper);
        if part_count(yes.ty) == 0 {
            let condition = self.extend(condition, false).value();
            return Val::new(yes.ty, self.emit_select(condition, yes.value(), no.value()), upper);
        }
        let pairs = self.parts(yes).into_iter().zip(self.parts(no));
        let parts: Vals = pairs.map(|(yes, no)| self.select(condition, yes, no)).collect();
        self.join(yes.ty, &parts, upper)
    }
}
