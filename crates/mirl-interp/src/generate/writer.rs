//! The state while one body is written, and where operands come from.
//!
//! Invariant: each computed value is `pending` until an instruction consumes it or the checksum takes it.
//! A pointer in `scope` is a mere number; real addresses are [`Place`]s, and are never observed.

use mirl_ir::internal::Class;
use mirl_ir::{Aggregate, Flags, FunctionBuilder, Module, Opcode, Symbol, Type, Value, Var};

use super::inputs::Inputs;
use super::memory::Place;
use super::random::Random;
use super::{World, constants, palette};
use crate::Bits;

/// No further instruction is built on a wider result, or types would grow without end.
pub(super) const MAX_BITS: u32 = 512;

pub(super) struct Writer<'a> {
    pub(super) builder: FunctionBuilder<'a>,
    pub(super) world: &'a World<'a>,
    pub(super) random: &'a mut Random,
    pub(super) inputs: &'a mut Inputs,
    pub(super) scope: Scope,
    pub(super) pending: Vec<Value>,
    /// The floats whose bits are determined even if they are NaNs.
    pub(super) exact: Vec<Value>,
    /// The regions that the function may use wherever it is, and those of the present statement.
    pub(super) places: Vec<Place>,
    /// Where the function keeps its checksum, if not in the module's global.
    pub(super) own_sum: Option<Var>,
    pub(super) variables: Vec<(Var, Type)>,
    /// The function's position among the callees. It calls those after it.
    pub(super) position: usize,
    pub(super) calls_left: u32,
    /// How many `try`s and handlers are around the present place.
    pub(super) try_depth: u32,
    pub(super) kept_exception: Option<Var>,
}

/// The values that dominate the present place.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) values: Vec<Value>,
    pub(super) params: Vec<Value>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        module: &'a mut Module,
        function: Symbol,
        world: &'a World<'a>,
        random: &'a mut Random,
        inputs: &'a mut Inputs,
    ) -> Self {
        Self {
            builder: FunctionBuilder::new(module, function),
            world,
            random,
            inputs,
            scope: Scope::default(),
            pending: Vec::new(),
            exact: Vec::new(),
            places: world.regions.map(Place::Global).to_vec(),
            own_sum: None,
            variables: Vec::new(),
            position: 0,
            calls_left: 0,
            try_depth: 0,
            kept_exception: None,
        }
    }

    pub(super) fn finish(self) {
        self.builder.finish().expect("a generated body verifies");
    }

    pub(super) fn ty(&self, value: Value) -> Type {
        self.builder.value_type(value)
    }

    pub(super) fn lane_width(&self, ty: Type) -> u64 {
        self.world.palette.layouts.bits(ty.lane_type()).into()
    }

    /// Offers a computed value to later instructions, and to the checksum.
    pub(super) fn produce(&mut self, value: Value) {
        self.scope.values.push(value);
        self.pending.push(value);
    }

    /// A type that `suits`: that of a pending value, or else one of the palette.
    pub(super) fn known_type(&mut self, suits: impl Fn(Type) -> bool) -> Option<Type> {
        let pending = self.pending.iter().map(|&value| self.builder.value_type(value));
        let of_pending =
            self.random.choose(pending.filter(|&ty| suits(ty) && ty.bits() <= MAX_BITS));
        let of_palette = self.world.palette.types.iter().copied().filter(|&ty| suits(ty));
        of_pending.filter(|_| !self.random.one_in(4)).or_else(|| self.random.choose(of_palette))
    }

    pub(super) fn any_type(&mut self) -> Type {
        self.known_type(|_| true).expect("a palette is not empty")
    }

    /// A scalar or a vector of `class`.
    pub(super) fn type_of(&mut self, class: Class) -> Type {
        self.known_type(|ty| class.contains(ty))
            .unwrap_or_else(|| palette::scalar(self.random, class))
    }

    pub(super) fn scalar_of(&mut self, class: Class) -> Type {
        self.type_of(class).lane_type()
    }

    /// An operand of type `ty`.
    pub(super) fn value(&mut self, ty: Type) -> Value {
        let pending = self.pending.iter().rposition(|&value| self.ty(value) == ty);
        if let Some(position) = pending.filter(|_| !self.random.one_in(4)) {
            // Some stay pending, since the instruction that takes them may hide a wrong bit.
            let stays = self.random.one_in(4);
            return if stays { self.pending[position] } else { self.pending.remove(position) };
        }
        let known = self.scope.values.iter().filter(|&&it| self.builder.value_type(it) == ty);
        match (self.random.choose(known.copied()), self.random.below(8)) {
            (Some(value), 0..3) => value,
            _ if ty.is_aggregate() => self.aggregate(ty),
            _ if self.random.below(8) < self.world.constants_in_eight => self.constant(ty),
            _ => self.input(ty),
        }
    }

    pub(super) fn values(&mut self, types: impl IntoIterator<Item = Type>) -> Vec<Value> {
        types.into_iter().map(|ty| self.value(ty)).collect()
    }

    /// An integer or a vector of them, with `number` in every lane.
    pub(super) fn number(&mut self, ty: Type, number: i64) -> Value {
        let bits = Bits::wrap(number, ty.constant_lane_bits().into());
        self.lanes(ty, |_| bits.clone())
    }

    /// A constant, lane by lane.
    pub(super) fn lanes(&mut self, ty: Type, mut lane: impl FnMut(&mut Random) -> Bits) -> Value {
        let lanes = (0..ty.lane_count()).map(|_| lane(self.random));
        let bits = Bits::pack(lanes, ty.constant_lane_bits().into());
        self.builder.constant(ty, &bits.0.to_u64_digits())
    }

    /// A constant whose lanes are often all the same, as those of real programs are.
    pub(super) fn constant_from(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Random) -> Bits,
    ) -> Value {
        let common = self.random.one_in(2).then(|| lane(self.random));
        self.lanes(ty, |random| common.clone().unwrap_or_else(|| lane(random)))
    }

    fn constant(&mut self, ty: Type) -> Value {
        let width = self.lane_width(ty);
        let value =
            self.constant_from(ty, |random| constants::scalar(random, ty.lane_type(), width));
        self.exact.push(value);
        value
    }

    fn input(&mut self, ty: Type) -> Value {
        let width = self.lane_width(ty);
        self.input_from(ty, |random| {
            let lanes =
                (0..ty.lane_count()).map(|_| constants::scalar(random, ty.lane_type(), width));
            Bits::pack(lanes, width)
        })
    }

    /// A value that `cell` gives anew for each row of inputs. An integer's register may hold other bits above it.
    pub(super) fn input_from(
        &mut self,
        ty: Type,
        mut cell: impl FnMut(&mut Random) -> Bits,
    ) -> Value {
        if !ty.lane_type().is_int() || !self.random.one_in(3) {
            return self.load_input(ty, cell);
        }
        let width = self.lane_width(ty);
        let wider = (width + 1).next_power_of_two();
        let input = self.load_input(ty.with_lane_type(palette::int_of(wider)), |random| {
            let bits = cell(random);
            let lanes =
                (0..ty.lane_count().into()).map(|lane: u64| bits.field(lane * width, width));
            Bits::pack(
                lanes.map(|lane| constants::noise(random, wider).with_field(0, width, &lane)),
                wider,
            )
        });
        self.builder.convert(Opcode::Trunc, ty, input)
    }

    pub(super) fn load_input(
        &mut self,
        ty: Type,
        mut cell: impl FnMut(&mut Random) -> Bits,
    ) -> Value {
        let size = self.world.palette.layouts.of(ty).size;
        let offset = self.inputs.add(size, || cell(self.random));
        let (row, offset) =
            (self.builder.get_global(self.world.row), self.number(Type::I32, offset as i64));
        let address = self.builder.with_flags(Flags::NOWRAP).binary(Opcode::PtrAdd, row, offset);
        let value = self.builder.with_align(1).load(ty, address);
        self.exact.push(value);
        value
    }

    /// A new aggregate or vector.
    pub(super) fn aggregate(&mut self, ty: Type) -> Value {
        if self.is_union(ty) {
            let width = self.world.palette.layouts.of(ty).size * 8;
            return self.input_from(ty, |random| constants::noise(random, width));
        }
        let members = self.members(ty);
        let values = self.values(members.iter().map(|&(_, ty)| ty));
        if !self.random.one_in(3) {
            return self.builder.typed_instruction(Opcode::Make, ty, &values);
        }
        let empty = self.builder.any(ty);
        members.iter().zip(values).fold(empty, |whole, (&(index, _), member)| {
            let index = self.number(Type::I32, index as i64);
            self.builder.ternary(Opcode::Insert, whole, index, member)
        })
    }

    pub(super) fn is_union(&mut self, ty: Type) -> bool {
        matches!(self.builder.module().types().get(ty), Some(Aggregate::Union(_)))
    }

    /// The index and type of each member that holds a value.
    pub(super) fn members(&mut self, ty: Type) -> Vec<(u64, Type)> {
        let types = self.builder.module().types();
        let count = types.get(ty).map_or(ty.lane_count().into(), Aggregate::member_count);
        (0..count).filter_map(|index| Some((index, types.member_type(ty, index)?))).collect()
    }

    /// `value` combined with a constant that has `number` in every lane.
    pub(super) fn with_number(&mut self, opcode: Opcode, value: Value, number: i64) -> Value {
        let constant = self.number(self.ty(value), number);
        self.builder.binary(opcode, value, constant)
    }

    pub(super) fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.builder.ternary(Opcode::Select, condition, then, otherwise)
    }

    /// `flags` one time in `count`, and else none.
    pub(super) fn sometimes(&mut self, count: u64, flags: Flags) -> Flags {
        if self.random.one_in(count) { flags } else { Flags::empty() }
    }
}
