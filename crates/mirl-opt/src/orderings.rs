//! The ways in which two integers can be ordered, as a set. A comparison is the set in which it holds.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Value;
use mirl_ir::internal::{Body, signed};

use crate::work::mask;

/// How many instructions may lie between a three-way comparison and the comparisons that it is made of.
const MAX_DEPTH: u32 = 5;

/// A bit for each of: equal; less, unsigned and signed; less only unsigned; less only signed; and greater in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Orderings(u8);

const COMPARISONS: [(Opcode, u8); 10] = [
    (Eq, 0b00001),
    (Ne, 0b11110),
    (Ult, 0b00110),
    (Ule, 0b00111),
    (Ugt, 0b11000),
    (Uge, 0b11001),
    (Slt, 0b01010),
    (Sle, 0b01011),
    (Sgt, 0b10100),
    (Sge, 0b10101),
];

impl Orderings {
    pub(crate) const ALL: Self = Self(0b11111);
    const COUNT: usize = 5;

    /// The orderings in which a comparison of integers holds.
    #[inline]
    pub(crate) fn of(opcode: Opcode) -> Option<Self> {
        COMPARISONS.iter().find(|&&(own, _)| own == opcode).map(|&(_, bits)| Self(bits))
    }

    /// The comparison that holds in just these.
    pub(crate) fn comparison(self) -> Option<Opcode> {
        COMPARISONS.iter().find(|&&(_, bits)| bits == self.0).map(|&(opcode, _)| opcode)
    }

    #[inline]
    pub(crate) fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// If one of these holds, whether one of `test` does.
    #[inline]
    pub(crate) fn decides(self, test: Self) -> Option<bool> {
        if self.without(test).is_empty() {
            Some(true)
        } else {
            self.and(test).is_empty().then_some(false)
        }
    }
}

/// An integer that follows from how two others are ordered, as the result of `cmp` or `<=>` does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ThreeWay {
    pub(crate) operands: [Value; 2],
    values: [u64; Orderings::COUNT],
}

impl ThreeWay {
    pub(crate) fn of(body: &Body, value: Value) -> Option<Self> {
        let mut operands = None;
        let values = table(body, value, &mut operands, MAX_DEPTH)?;
        Some(Self { operands: operands?, values })
    }

    /// The orderings in which the integer passes `test`.
    pub(crate) fn such_that(self, test: impl Fn(u64) -> bool) -> Orderings {
        Orderings((0..).zip(self.values).map(|(bit, value)| u8::from(test(value)) << bit).sum())
    }

    /// The integer in each ordering.
    pub(crate) fn values(self) -> [u64; Orderings::COUNT] {
        self.values
    }
}

/// What `value` is in each ordering of `operands`, which the first comparison that is met settles.
fn table(
    body: &Body,
    value: Value,
    operands: &mut Option<[Value; 2]>,
    depth: u32,
) -> Option<[u64; Orderings::COUNT]> {
    let (inst, ty) = (body.inst(value), body.ty(value));
    let width = (ty.is_int() && ty.bits() <= 64).then(|| ty.bits())?;
    if let Some(holds) = Orderings::of(inst.opcode) {
        let own = [inst.operand(0), inst.operand(1)];
        let holds = match *operands.get_or_insert(own) {
            known if known == own => holds,
            [a, b] if [b, a] == own => Orderings::of(inst.opcode.swapped()?)?,
            _ => return None,
        };
        return Some(std::array::from_fn(|bit| (holds.0 >> bit & 1).into()));
    }
    let mut operand = |index| table(body, inst.operand(index), operands, depth.checked_sub(1)?);
    let values = match inst.opcode {
        Const => [inst.bits(); Orderings::COUNT],
        Zext | Trunc => operand(0)?,
        Sext => operand(0)?.map(|bits| signed(bits, body.ty(inst.operand(0)).bits()) as u64),
        Add | Sub | And | Or | Xor => {
            let (a, b) = (operand(0)?, operand(1)?);
            std::array::from_fn(|at| inst.opcode.evaluate(a[at], b[at], width).unwrap_or_default())
        }
        Select => {
            let (truth, yes, no) = (operand(0)?, operand(1)?, operand(2)?);
            std::array::from_fn(|at| if truth[at] != 0 { yes[at] } else { no[at] })
        }
        _ => return None,
    };
    Some(values.map(|bits| bits & mask(width)))
}
