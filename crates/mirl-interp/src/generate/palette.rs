//! The types of one program. There are few, so that one operation's result often suits the next.

use mirl_ir::internal::{Cells, Class};
use mirl_ir::{Aggregate, Field, Layouts, Record, Target, Type, Types};

use super::random::Random;

pub(super) const WIDTHS: [u32; 22] =
    [1, 2, 3, 7, 8, 13, 16, 24, 31, 32, 33, 40, 48, 63, 64, 65, 96, 127, 128, 129, 192, 256];
const USUAL_INTS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const FLOATS: [Type; 6] = [Type::F16, Type::F32, Type::F32, Type::F64, Type::F64, Type::F128];

pub(super) struct Palette {
    pub(super) types: Vec<Type>,
    pub(super) layouts: Layouts,
    pub(super) cells: Cells,
    /// Whether operations that call the C library are allowed.
    pub(super) has_library: bool,
}

impl Palette {
    pub(super) fn new(random: &mut Random, table: &mut Types, target: &Target) -> Self {
        let has_library = random.one_in(6);
        let mut types = random.several(1..4, int);
        types.extend(random.several(0..3, float));
        types.extend(has_library.then_some(Type::F128));
        types.extend(random.one_in(3).then_some(Type::PTR));
        if random.one_in(2) {
            types.extend(random.several(1..5, vector));
        }
        for _ in 0..random.pick(&[0, 0, 1, 2, 3]) {
            let aggregate = aggregate(random, table, &types);
            types.push(table.intern(aggregate).expect("the aggregate is well formed"));
        }
        let layouts = Layouts::new(table, target);
        Self { types, cells: Cells::new(table, &layouts), layouts, has_library }
    }

    pub(super) fn any(&self, random: &mut Random) -> Type {
        random.pick(&self.types)
    }
}

pub(super) fn int_of(bits: u64) -> Type {
    Type::int(bits as u32).expect("the width is in range")
}

pub(super) fn vector_of(lane: Type, lanes: u32) -> Type {
    lane.by(lanes).expect("the lane is a scalar")
}

pub(super) fn int(random: &mut Random) -> Type {
    match random.below(16) {
        0 => int_of(1 + random.below(200)),
        1..7 => random.pick(&USUAL_INTS),
        _ => int_of(random.pick(&WIDTHS).into()),
    }
}

pub(super) fn float(random: &mut Random) -> Type {
    random.pick(&FLOATS)
}

/// Any scalar of `class`.
pub(super) fn scalar(random: &mut Random, class: Class) -> Type {
    let candidates = [int(random), int(random), float(random), Type::PTR];
    random
        .choose(candidates.into_iter().filter(|&ty| class.contains(ty)))
        .expect("one is of the class")
}

/// Most often a vector that fills a machine register.
pub(super) fn vector(random: &mut Random) -> Type {
    let usual = if random.one_in(3) {
        random.pick(&[Type::F32, Type::F64])
    } else {
        random.pick(&USUAL_INTS)
    };
    match random.below(12) {
        0 => vector_of(Type::I1, random.pick(&[2, 3, 4, 8, 16])),
        1 | 2 => vector_of(scalar(random, Class::Scalar), random.pick(&[1, 2, 3, 4])),
        3 => vector_of(usual, random.pick(&[1, 2, 3, 5])),
        _ => vector_of(usual, random.pick(&[64, 128, 128, 128, 128, 256]) / usual.bits()),
    }
}

fn aggregate(random: &mut Random, table: &mut Types, members: &[Type]) -> Aggregate {
    match random.below(9) {
        // Too many cells to live outside memory.
        0 => Aggregate::Array(Type::I8, 17),
        1 | 2 => Aggregate::Array(random.pick(members), random.pick(&[0, 1, 1, 2, 3])),
        3 | 4 => Aggregate::Union(Record::new(random.several(1..4, |it| union_field(it, table)))),
        _ => {
            let mut fields = random.several(0..5, |random| struct_field(random, members));
            fields.extend(random.one_in(12).then(|| Field::flexible(Type::I16)));
            let mut record = Record::new(fields);
            record.packed = random.one_in(4);
            record.align = random.one_in(6).then(|| random.pick(&[2, 16, 32]));
            Aggregate::Struct(record)
        }
    }
}

fn struct_field(random: &mut Random, members: &[Type]) -> Field {
    match random.below(8) {
        0 => Field::padding(Type::I32, random.pick(&[0, 1, 5, 20])),
        1 | 2 => bit_field(random),
        _ => random.pick(members).into(),
    }
}

/// A field without padding, so that writing it leaves no byte arbitrary for the others to read.
fn union_field(random: &mut Random, table: &mut Types) -> Field {
    let others = [Type::I128, Type::PTR, vector_of(Type::I16, 8), vector_of(Type::F32, 2)];
    match random.below(6) {
        0 => bit_field(random),
        1 => float(random).into(),
        2 => random.pick(&others).into(),
        3 => {
            let packed = Record::new(random.several(1..4, |it| it.pick(&USUAL_INTS))).packed();
            let array = Aggregate::Array(random.pick(&USUAL_INTS), random.pick(&[2, 3, 3, 17]));
            let inner = if random.one_in(2) { Aggregate::Struct(packed) } else { array };
            table.intern(inner).expect("the aggregate is well formed").into()
        }
        _ => random.pick(&USUAL_INTS).into(),
    }
}

fn bit_field(random: &mut Random) -> Field {
    let declared = if random.one_in(8) { Type::I128 } else { random.pick(&USUAL_INTS) };
    Field::bits(declared, 1 + random.below(declared.bits().into()) as u32)
}
