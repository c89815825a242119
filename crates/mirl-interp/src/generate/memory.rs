//! Writes the instructions that touch memory, the stack or globals.
//!
//! Invariant: every byte of a region is determined at all times, so any part of it may be read as any type.

use mirl_ir::internal::{Class, FieldKind, Shape};
use mirl_ir::{Aggregate, Flags, Opcode, Slot, Symbol, Threading, Type, Value};

use super::palette;
use super::writer::Writer;
use crate::Bits;

pub(super) const REGION_BYTES: u64 = 96;
pub(super) const REGION_ALIGN: u32 = 16;
/// How many regions may be open at once, which bounds the nesting of statements.
const MAX_PLACES: usize = 6;

/// The start of a region.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Global(Symbol),
    Slot(Slot),
    Pointer(Value),
}

impl Writer<'_> {
    /// Writes a statement around `opcode`, unless that is written only along with another.
    pub(super) fn effect(&mut self, opcode: Opcode) -> Option<()> {
        match (opcode, opcode.shape()) {
            (_, Shape::Load) => self.load()?,
            (_, Shape::Store) => self.store()?,
            (_, Shape::Copy | Shape::Fill) => self.bulk(opcode),
            (_, Shape::Update(class)) => self.update(opcode, class),
            (_, Shape::Exchange) => self.update(opcode, Class::IntOrPtr),
            (_, Shape::GetGlobal | Shape::SetGlobal) => self.variable(opcode),
            (Opcode::AtomicWait | Opcode::AtomicNotify, _) => self.wait_or_notify(opcode)?,
            (Opcode::MemoryGrow, _) => self.grow()?,
            (Opcode::LifetimeStart, _) if self.places.len() < MAX_PLACES => self.short_lived_slot(),
            (Opcode::StackAlloc, _) if self.places.len() < MAX_PLACES => self.dynamic_region(),
            (Opcode::IsConstant, _) => {
                // Either answer is right, so both lead to the same value.
                let value = self.value(Type::I64);
                let (answer, same) =
                    (self.builder.unary(opcode, value), self.builder.unary(Opcode::Opaque, value));
                let chosen = self.select(answer, value, same);
                self.produce(chosen);
            }
            (Opcode::ObjectSizeMax | Opcode::ObjectSizeMin, _) => self.object_size(opcode),
            (Opcode::Fence, _) => _ = self.builder.instruction(opcode, &[]),
            (Opcode::Barrier, _) => {
                let known = self.random.choose(self.scope.values.iter().copied());
                self.builder.instruction(opcode, known.as_slice());
            }
            (Opcode::TrapIf, _) => {
                let condition =
                    if self.takes_risk() { self.condition(Type::I1) } else { self.never() };
                self.builder.unary(opcode, condition);
            }
            _ => return None,
        }
        Some(())
    }

    /// Observes only that the answer is a bound, since how tight it is depends on the optimiser.
    fn object_size(&mut self, opcode: Opcode) {
        let (place, offset) = (self.random.pick(&self.places), self.random.below(REGION_BYTES));
        let address = self.address_in(place, offset);
        let bound = self.builder.unary(opcode, address);
        let test = if opcode == Opcode::ObjectSizeMax { Opcode::Uge } else { Opcode::Ule };
        let holds = self.with_number(test, bound, (REGION_BYTES - offset) as i64);
        self.produce(holds);
    }

    pub(super) fn new_slot(&mut self) -> Place {
        let align = self.random.pick(&[REGION_ALIGN, REGION_ALIGN, 64]);
        Place::Slot(self.builder.create_slot(Type::I8, REGION_BYTES, Some(align)))
    }

    /// Gives a new region its contents, and lets statements use it.
    pub(super) fn open(&mut self, place: Place) {
        let source = self.random.pick(&self.places);
        let (to, from) = (self.start_of(place), self.start_of(source));
        let length = self.number(Type::I32, REGION_BYTES as i64);
        self.builder.with_align(REGION_ALIGN).ternary(Opcode::MemCopy, to, from, length);
        self.places.push(place);
    }

    /// Adds a region to the checksum.
    pub(super) fn digest(&mut self, place: Place) {
        if self.world.has_plain_addresses && matches!(place, Place::Slot(_)) {
            for _ in 0..4 {
                let ty = self.scalar_of(Class::Int);
                let address = self.address(place, self.world.palette.layouts.of(ty).size, 1);
                let part = self.builder.with_align(1).load(ty, address);
                self.pending.push(part);
            }
            return self.observe_pending();
        }
        let args = [self.start_of(place), self.number(Type::I32, REGION_BYTES as i64)];
        self.builder.call(self.world.digest, &args);
    }

    pub(super) fn start_of(&mut self, place: Place) -> Value {
        self.address_in(place, 0)
    }

    fn address_in(&mut self, place: Place, offset: u64) -> Value {
        match place {
            Place::Global(symbol) => self.builder.address(symbol, offset as i64),
            Place::Slot(slot) => self.builder.slot_address(slot, offset as i64),
            Place::Pointer(start) if offset == 0 => start,
            Place::Pointer(start) => {
                let ty = self.type_for(offset);
                let offset = self.number(ty, offset as i64);
                self.advance(start, offset)
            }
        }
    }

    fn advance(&mut self, address: Value, offset: Value) -> Value {
        let flags = self.sometimes(2, Flags::NOWRAP) | self.sometimes(2, Flags::INBOUNDS);
        self.builder.with_flags(flags).binary(Opcode::PtrAdd, address, offset)
    }

    /// The address of `size` bytes in a region, aligned to `align`, in one of the ways to compute it.
    fn address(&mut self, place: Place, size: u64, align: u32) -> Value {
        let choices = (REGION_BYTES - size) / u64::from(align) + 1;
        // Accesses crowd at the start, where they often overlap.
        let crowd = self.random.pick(&[choices.min(3), choices]);
        let offset = self.random.below(crowd) * u64::from(align);
        match self.random.below(7) {
            _ if self.world.has_plain_addresses => self.address_in(place, offset),
            3 => {
                let index = self.scaled_index(offset / u64::from(align), align);
                let start = self.start_of(place);
                self.advance(start, index)
            }
            0 => {
                let ty = self.type_for(REGION_BYTES);
                let offset =
                    self.input_from(ty, |random| (random.below(crowd) * u64::from(align)).into());
                let start = self.start_of(place);
                self.advance(start, offset)
            }
            1 => {
                let (end, ty) = (self.address_in(place, REGION_BYTES), self.type_for(REGION_BYTES));
                let back = self.number(ty, offset as i64 - REGION_BYTES as i64);
                self.builder.binary(Opcode::PtrAdd, end, back)
            }
            2 => {
                let other = self.random.pick(&self.places);
                let (first, second) = (self.start_of(place), self.start_of(other));
                let condition = self.condition(Type::I1);
                let start = self.select(condition, first, second);
                self.address_in(Place::Pointer(start), offset)
            }
            _ => self.address_in(place, offset),
        }
    }

    /// An offset of at most `most` units, as `(input + constant) * unit`. The sum may wrap, unless it says not.
    fn scaled_index(&mut self, most: u64, unit: u32) -> Value {
        let ty = self.type_for(REGION_BYTES);
        let least = self.random.below(most + 1) as i64;
        let addend = self.random.pick(&[least, least, 0, -3, 1000]);
        let spread = most + 1 - least as u64;
        let input = self.input_from(ty, |random| {
            Bits::wrap(least + random.below(spread) as i64 - addend, ty.bits().into())
        });
        let can_wrap = !(0..=least).contains(&addend);
        let flags = if can_wrap { Flags::empty() } else { self.sometimes(2, Flags::NOWRAP) };
        let addend = self.number(self.ty(input), addend);
        let index = self.builder.with_flags(flags).binary(Opcode::Add, input, addend);
        let flags = self.sometimes(2, Flags::NOWRAP);
        let (opcode, scale) =
            if self.random.one_in(2) { (Opcode::Mul, unit) } else { (Opcode::Shl, unit.ilog2()) };
        let scale = self.number(self.ty(index), scale.into());
        self.builder.with_flags(flags).binary(opcode, index, scale)
    }

    /// An address for an access of `ty`, with the flags and the alignment that the access states.
    fn access(&mut self, ty: Type) -> (Value, Flags, Option<u32>) {
        let (layout, place) = (self.world.palette.layouts.of(ty), self.random.pick(&self.places));
        let align = self.random.pick(&[1, 2, layout.align, layout.align]).min(REGION_ALIGN);
        let address = self.address(place, layout.size, align);
        let stated = (align != layout.align).then_some(align);
        let can_be_atomic = stated.is_none() && self.can_be_atomic(ty);
        let atomic = if can_be_atomic { self.sometimes(6, Flags::ATOMIC) } else { Flags::empty() };
        (address, atomic | self.sometimes(8, Flags::VOLATILE), stated)
    }

    fn region_type(&mut self) -> Option<Type> {
        let layouts = &self.world.palette.layouts;
        self.known_type(|ty| layouts.of(ty).size <= REGION_BYTES)
    }

    fn load(&mut self) -> Option<()> {
        let ty = self.region_type()?;
        let (address, flags, align) = self.access(ty);
        let value = self.builder.with_flags(flags).with_align(align).load(ty, address);
        self.exact.push(value);
        self.produce(value);
        Some(())
    }

    fn store(&mut self) -> Option<()> {
        let ty = self.region_type()?;
        let value = self.value(ty);
        if ty.is_aggregate() || self.random.one_in(6) {
            self.pass_through_slot(value);
        } else {
            let (value, (address, flags, align)) = (self.determined(value), self.access(ty));
            self.builder.with_flags(flags).with_align(align).store(address, value);
        }
        Some(())
    }

    /// Stores `value` in a slot of its own, where padding does no harm, and reads it or a field back.
    fn pass_through_slot(&mut self, value: Value) {
        let ty = self.ty(value);
        let slot = self.builder.create_slot(ty, 1, None);
        let start = self.builder.slot_address(slot, 0);
        self.builder.store(start, value);
        let mut members = self.members(ty);
        members.retain(|&(index, _)| match self.builder.module().types().get(ty) {
            Some(Aggregate::Struct(record)) => {
                record.fields[index as usize].kind() == FieldKind::Plain
            }
            other => matches!(other, Some(Aggregate::Array(..))),
        });
        let layouts = &self.world.palette.layouts;
        let fields = members.iter().filter_map(|&(index, member)| {
            Some((layouts.member_bit_offset(ty, index)? / 8, member))
        });
        let (offset, part) = self.random.choose(fields.chain([(0, ty)])).unwrap_or((0, ty));
        let address = self.builder.slot_address(slot, offset as i64);
        let loaded = self.builder.with_align(1).load(part, address);
        self.produce(loaded);
    }

    fn bulk(&mut self, opcode: Opcode) {
        let most = self.random.pick(&[1, 4, 9, 17, 33, REGION_BYTES / 2]);
        let (ty, align) = (self.type_for(most), self.random.pick(&[1, 1, 4, 8, REGION_ALIGN]));
        let length = match self.random.below(most + 1) {
            _ if self.random.one_in(3) => {
                self.input_from(ty, |random| random.below(most + 1).into())
            }
            length => self.number(ty, length as i64),
        };
        let (first, second) = (self.random.pick(&self.places), self.random.pick(&self.places));
        let (to, from) = match opcode {
            Opcode::MemFill => (self.address(first, most, align), self.value(Type::I8)),
            Opcode::MemMove => {
                (self.address(first, most, align), self.address(second, most, align))
            }
            // The halves of regions are the same or disjoint.
            _ => {
                let [to, from] = [(); 2].map(|()| self.random.pick(&[0, REGION_BYTES / 2]));
                (self.address_in(first, to), self.address_in(second, from))
            }
        };
        let flags = self.sometimes(8, Flags::VOLATILE);
        self.builder.with_flags(flags).with_align(align).ternary(opcode, to, from, length);
    }

    fn is_threaded(&self) -> bool {
        self.world.target.threading() != Threading::Single
    }

    fn can_be_atomic(&self, ty: Type) -> bool {
        let is_machine_width = matches!(self.lane_width(ty), 8 | 16 | 32 | 64);
        ty.is_scalar() && (is_machine_width || !self.is_threaded())
    }

    fn atomic_address(&mut self, ty: Type) -> Value {
        let (layout, place) = (self.world.palette.layouts.of(ty), self.random.pick(&self.places));
        self.address(place, layout.size, layout.align)
    }

    fn update(&mut self, opcode: Opcode, class: Class) {
        let ty = Some(self.scalar_of(class))
            .filter(|&ty| self.can_be_atomic(ty) && self.can_compute(ty));
        let ty = ty.unwrap_or(if class == Class::Float { Type::F32 } else { Type::I16 });
        let (address, operand) = (self.atomic_address(ty), self.value(ty));
        let old = if opcode == Opcode::AtomicCas {
            let expected = self.likely_contents(ty, address);
            self.builder.ternary(opcode, address, expected, operand)
        } else {
            self.builder.binary(opcode, address, operand)
        };
        if ty.is_float() {
            let new = self.builder.load(ty, address);
            let new = self.determined(new);
            self.builder.store(address, new);
        }
        self.produce(old);
    }

    /// A value that memory holds at `address` about half of the time.
    fn likely_contents(&mut self, ty: Type, address: Value) -> Value {
        let (held, other) = (self.builder.load(ty, address), self.value(ty));
        let condition = self.condition(Type::I1);
        self.select(condition, held, other)
    }

    fn wait_or_notify(&mut self, opcode: Opcode) -> Option<()> {
        (self.is_threaded() || opcode == Opcode::AtomicNotify).then_some(())?;
        let ty = self.random.pick(&[Type::I32, Type::I64]);
        let address = self.atomic_address(ty);
        let operands = match opcode {
            Opcode::AtomicWait => {
                vec![address, self.likely_contents(ty, address), self.number(Type::I64, 0)]
            }
            _ => vec![address, self.value(Type::I32)],
        };
        let answer = self.builder.instruction(opcode, &operands);
        self.produce(answer);
        Some(())
    }

    fn variable(&mut self, opcode: Opcode) {
        let (variable, ty) = self.random.pick(&self.world.variables);
        let old = self.builder.get_global(variable);
        if opcode == Opcode::GlobalSet {
            let new = self.value(ty);
            self.builder.set_global(variable, new);
        }
        self.produce(old);
    }

    /// The size of memory depends on its layout, so only differences are observed, and failure.
    fn grow(&mut self) -> Option<()> {
        let ty = Some(palette::int(self.random)).filter(|ty| ty.bits() > 1)?;
        let before = self.builder.typed_instruction(Opcode::MemorySize, ty, &[]);
        let too_many = (ty.bits() > 62 && self.random.one_in(2)).then_some(1 << 62);
        let pages = too_many.unwrap_or(self.random.below(2) as i64);
        let pages = self.number(ty, pages);
        let old = self.builder.unary(Opcode::MemoryGrow, pages);
        let after = self.builder.typed_instruction(Opcode::MemorySize, ty, &[]);
        let answer =
            if too_many.is_some() { old } else { self.builder.binary(Opcode::Sub, old, before) };
        let added = self.builder.binary(Opcode::Sub, after, before);
        self.produce(answer);
        self.produce(added);
        Some(())
    }

    fn short_lived_slot(&mut self) {
        let place = self.new_slot();
        let start = self.start_of(place);
        self.builder.unary(Opcode::LifetimeStart, start);
        self.use_briefly(place);
        self.builder.unary(Opcode::LifetimeEnd, start);
    }

    fn dynamic_region(&mut self) {
        let top = self.random.one_in(2).then(|| self.builder.instruction(Opcode::StackSave, &[]));
        let ty = self.type_for(2 * REGION_BYTES);
        let size = self.input_from(ty, |random| (REGION_BYTES + random.below(REGION_BYTES)).into());
        let align = self.random.one_in(2).then(|| self.random.pick(&[REGION_ALIGN, 128]));
        let start = self.builder.with_align(align).unary(Opcode::StackAlloc, size);
        self.use_briefly(Place::Pointer(start));
        if let Some(top) = top {
            self.builder.unary(Opcode::StackRestore, top);
        }
    }

    fn use_briefly(&mut self, place: Place) {
        self.open(place);
        self.statements(3);
        self.digest(place);
        self.places.pop();
    }
}
