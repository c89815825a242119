//! Makes random calls: their types, and a value for every scalar in them.

use fastrand::Rng;
use mirl::abi::{Abi, Passing};
use mirl::{Aggregate, Extension, Features, Field, Param, Record, Target, Type, Types};

const INTEGERS: [Type; 5] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::I128];
const OTHER_SCALARS: [Type; 5] = [Type::I1, Type::F32, Type::F64, Type::F128, Type::PTR];
const LANES: [Type; 6] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];
const MAX_DEPTH: u32 = 2;

pub(super) struct Call {
    pub(super) fixed: Vec<Argument>,
    pub(super) variadic: Vec<Argument>,
    pub(super) result: Option<Argument>,
}

impl Call {
    pub(super) fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.fixed.iter().chain(&self.variadic)
    }
}

pub(super) struct Argument {
    pub(super) extension: Extension,
    pub(super) sample: Sample,
}

impl Argument {
    pub(super) fn param(&self) -> Param {
        Param::new(self.sample.ty, self.extension)
    }
}

/// A value.
pub(super) struct Sample {
    pub(super) ty: Type,
    pub(super) contents: Contents,
}

pub(super) enum Contents {
    Bits(u128),
    /// The members that hold a value, by index. A union has at most one.
    Members(Vec<(u64, Sample)>),
}

pub(super) fn calls(rng: &mut Rng, types: &mut Types, target: &Target, count: usize) -> Vec<Call> {
    let mut generator = Generator { rng, types, target };
    (0..count).map(|_| generator.call()).collect()
}

struct Generator<'a> {
    rng: &'a mut Rng,
    types: &'a mut Types,
    target: &'a Target,
}

impl Generator<'_> {
    fn call(&mut self) -> Call {
        let fixed = self.arguments(5);
        let mut variadic = if self.one_in(2) { self.arguments(6) } else { Vec::new() };
        variadic.retain(|argument| self.can_be_variadic(argument.sample.ty));
        Call { fixed, variadic, result: (!self.one_in(8)).then(|| self.argument()) }
    }

    /// C promotes narrow scalars. And where a value's layout is not that of its machine values,
    /// clang's `va_arg` does not look where clang's own caller puts it.
    fn can_be_variadic(&self, ty: Type) -> bool {
        let abi = Abi::new(self.types, self.target);
        match abi.argument(ty) {
            _ if [Type::I1, Type::I8, Type::I16, Type::F32].contains(&ty) => false,
            Passing::Ignored => abi.layouts().of(ty).size == 0 && abi.layouts().of(ty).align <= 4,
            Passing::Direct(only) if abi.layouts().of(only) != abi.layouts().of(ty) => false,
            Passing::Direct(only) if only.is_vector() => {
                only.bits() == 128 && self.target.features().contains(Features::SIMD128)
            }
            _ => true,
        }
    }

    fn arguments(&mut self, most: usize) -> Vec<Argument> {
        (0..self.rng.usize(1..=most)).map(|_| self.argument()).collect()
    }

    fn argument(&mut self) -> Argument {
        let ty = if self.one_in(3) { self.simple_type() } else { self.record(MAX_DEPTH) };
        let extension = match ty {
            Type::I8 | Type::I16 if self.one_in(2) => Extension::Sign,
            Type::I1 | Type::I8 | Type::I16 => Extension::Zero,
            _ => Extension::None,
        };
        Argument { extension, sample: self.sample(ty) }
    }

    fn simple_type(&mut self) -> Type {
        match self.rng.u32(..7) {
            0 => {
                let (lane, bits) = (self.pick(&LANES), self.pick(&[64, 128, 128, 256]));
                lane.by((bits / lane.bits()).max(2)).expect("a vector has few lanes")
            }
            1..=3 => self.pick(&INTEGERS),
            _ => self.pick(&OTHER_SCALARS),
        }
    }

    fn record(&mut self, depth: u32) -> Type {
        let fields: Vec<_> =
            (0..self.pick(&[0, 1, 1, 1, 2, 2, 3, 5])).map(|_| self.field(depth)).collect();
        let mut record = Record::new(fields);
        record.packed = self.one_in(6);
        record.align = self.one_in(8).then(|| self.pick(&[2, 8, 16, 32]));
        let kind = if self.one_in(4) { Aggregate::Union } else { Aggregate::Struct };
        self.intern(kind(record))
    }

    fn field(&mut self, depth: u32) -> Field {
        let unit = self.pick(&INTEGERS);
        match self.rng.u32(..16) {
            0 => Field::padding(unit, self.pick(&[0, 3, 8])),
            1..=3 => Field::bits(unit, self.rng.u32(1..=unit.bits())),
            4..=5 => {
                let array = Aggregate::Array(self.member_type(depth), self.rng.u64(..=3));
                self.intern(array).into()
            }
            _ => self.member_type(depth).into(),
        }
    }

    fn member_type(&mut self, depth: u32) -> Type {
        if depth > 0 && self.one_in(4) { self.record(depth - 1) } else { self.simple_type() }
    }

    fn sample(&mut self, ty: Type) -> Sample {
        let indices = match self.types.get(ty) {
            Some(Aggregate::Struct(record)) => 0..record.fields.len() as u64,
            Some(Aggregate::Union(record)) => {
                let active = self.rng.u64(..record.fields.len().max(1) as u64);
                active..active + 1
            }
            Some(Aggregate::Array(_, length)) => 0..*length,
            _ if ty.is_vector() => 0..ty.lane_count().into(),
            _ => {
                let width = if ty == Type::PTR { self.target.pointer_bits() } else { ty.bits() };
                return Sample { ty, contents: Contents::Bits(self.rng.u128(..) >> (128 - width)) };
            }
        };
        let members = indices
            .filter_map(|index| Some((index, self.sample(self.types.member_type(ty, index)?))));
        Sample { ty, contents: Contents::Members(members.collect()) }
    }

    fn intern(&mut self, aggregate: Aggregate) -> Type {
        self.types.intern(aggregate).expect("the aggregate is well formed")
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }
}
