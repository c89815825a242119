//! Writes one random instruction. The opcode table drives it: a new row of a known shape needs no work here.

use std::sync::LazyLock;

use mirl_ir::internal::{Class, Properties, Shape, Width};
use mirl_ir::{Flags, Opcode, Type, Value};

use super::palette::{self, int_of, vector_of};
use super::random::Random;
use super::writer::{MAX_BITS, Writer};

/// The opcodes that a statement starts from, each as often as its weight.
static STATEMENTS: LazyLock<Vec<Opcode>> = LazyLock::new(|| {
    Opcode::all().flat_map(|opcode| std::iter::repeat_n(opcode, weight(opcode))).collect()
});

/// What real programs are mostly made of, and so what the rules of folding look for.
const EVERYDAY: [Opcode; 24] = {
    use Opcode::*;
    [
        Add, Sub, Mul, And, Or, Xor, Shl, Lshr, Ashr, Udiv, Urem, Sdiv, Trunc, Zext, Sext, Eq, Ne,
        Ult, Slt, Sge, Select, Load, Store, Bitcast,
    ]
};

/// The opcodes that one program favours, if any. With few of them, each often meets each.
pub(super) fn favourites(random: &mut Random) -> Vec<Opcode> {
    match random.below(3) {
        0 => random.several(4..16, |random| random.pick(&EVERYDAY)),
        1 => random.several(3..9, |random| random.pick(&STATEMENTS)),
        _ => Vec::new(),
    }
}

/// Shapes that have few opcodes and many forms come up more often.
fn weight(opcode: Opcode) -> usize {
    use Shape::*;
    match opcode.shape() {
        Floating | Lowered(_) | Terminator(_) => 0,
        // These have programs of their own.
        Declared(..) => 0,
        _ if matches!(opcode, Opcode::SremWrapping | Opcode::RootToPtr | Opcode::PtrToRoot) => 0,
        Load | Store | Select => 12,
        Extract | Insert | Make | Shuffle | Call | CallIndirect => 7,
        Convert(..) | Copy | Fill | Splat => 4,
        Unary(Class::Int) | Binary(Class::Int) | Ternary(Class::Int) | Test(Class::Int) => 3,
        Test(Class::IntOrPtr) | Binary(Class::Float) | PtrAdd => 2,
        _ => 1,
    }
}

fn only_changes_sign(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Fneg | Opcode::Fabs | Opcode::Copysign)
}

/// The typing rules that hold for one opcode, and not for all of its shape.
fn takes(opcode: Opcode, ty: Type) -> bool {
    use Opcode::*;
    match opcode {
        Bswap => ty.lane_bits().is_multiple_of(8),
        UaddHalves | SaddHalves | DotHalves => ty.lane_bits().is_multiple_of(2),
        Swizzle => ty.is_vector(),
        _ => true,
    }
}

impl Writer<'_> {
    pub(super) fn statements(&mut self, count: usize) {
        for _ in 0..count {
            self.use_exceptions();
            // An opcode that has no place here writes nothing, and another gets its turn.
            while let opcode = self.next_opcode()
                && self.statement(opcode).is_none()
            {}
        }
    }

    fn next_opcode(&mut self) -> Opcode {
        let favourite = self.random.choose(self.world.favourites.iter().copied());
        favourite
            .filter(|_| !self.random.one_in(8))
            .unwrap_or_else(|| self.random.pick(&STATEMENTS))
    }

    fn statement(&mut self, opcode: Opcode) -> Option<()> {
        use Shape::*;
        let value = match opcode.shape() {
            _ if opcode == Opcode::MemoryGrow => return self.effect(opcode),
            Unary(class) | Binary(class) | Ternary(class) | Test(class) => {
                let ty = self.type_of(class);
                self.uniform(opcode, ty)?
            }
            Scale | Exponent => self.scaling(opcode)?,
            Convert(_, _, Width::SameTotal) => self.bitcast(),
            Convert(from, to, width) => self.conversion(opcode, from, to, width)?,
            PtrAdd => {
                let pointer = self.type_of(Class::Ptr);
                let types = [pointer, pointer.with_lane_type(palette::int(self.random))];
                self.plain(opcode, &types)
            }
            Select => self.selection(),
            Reduce(class) => {
                let ty = self.known_type(|ty| ty.is_vector() && class.contains(ty))?;
                self.plain(opcode, &[ty])
            }
            Splat => {
                let ty = self.known_type(Type::is_vector)?;
                let lane = self.value(ty.lane_type());
                self.builder.typed_instruction(opcode, ty, &[lane])
            }
            Shuffle => self.shuffle()?,
            Make => {
                let ty = self.known_type(|ty| !ty.is_scalar())?;
                self.aggregate(ty)
            }
            Extract | Insert => self.member(opcode)?,
            Call | CallIndirect => return self.call_statement(opcode),
            _ => return self.effect(opcode),
        };
        self.produce(value);
        Some(())
    }

    /// A truth value that is about as often true as false.
    pub(super) fn condition(&mut self, like: Type) -> Value {
        let tested = if like.is_vector() { like } else { self.scalar_of(Class::Scalar) };
        let suits = |opcode: &Opcode| matches!(opcode.shape(), Shape::Test(class) if class.contains(tested));
        let test =
            self.random.choose(Opcode::all().filter(suits)).filter(|_| !self.random.one_in(4));
        let tested = test.and_then(|opcode| self.uniform(opcode, tested));
        tested.unwrap_or_else(|| self.value(like.with_lane_type(Type::I1)))
    }

    fn plain(&mut self, opcode: Opcode, types: &[Type]) -> Value {
        let operands = self.values(types.iter().copied());
        self.builder.instruction(opcode, &operands)
    }

    /// Whether both the interpreter and a final module can compute `opcode` on `ty`.
    fn is_available(&self, opcode: Opcode, ty: Type) -> bool {
        let is_transcendental = (Opcode::Sin..=Opcode::Pow).contains(&opcode);
        (self.can_compute(ty)
            || only_changes_sign(opcode)
            || matches!(opcode, Opcode::Freeze | Opcode::Opaque | Opcode::Declassify))
            && (self.world.palette.has_library || !opcode.summary().contains("library"))
            && !(is_transcendental && ty.lane_type() == Type::F128)
    }

    /// An operation whose operands all have the type `ty`.
    fn uniform(&mut self, opcode: Opcode, ty: Type) -> Option<Value> {
        if !takes(opcode, ty) || !self.is_available(opcode, ty) {
            return None;
        }
        let mut operands = self.values(std::iter::repeat_n(ty, opcode.arity()?.into()));
        let mut flags = Flags::empty();
        if opcode.is(Properties::MAY_TRAP) {
            flags = self.guard_division(opcode, &mut operands);
        } else if opcode.allowed_flags().contains(Flags::NOWRAP) && self.random.one_in(4) {
            flags = self.prevent_wrap(opcode, &mut operands);
        } else if opcode == Opcode::Swizzle && self.random.one_in(2) {
            operands[1] =
                self.with_number(Opcode::And, operands[1], 2 * i64::from(ty.lane_count()) - 1);
        } else if opcode.allowed_flags().contains(Flags::UNCHECKED) {
            flags = self.vary_shift(&mut operands[1]);
        } else if opcode == Opcode::Copysign {
            operands[1] = self.determined(operands[1]);
        }
        let value = self.builder.with_flags(flags).instruction(opcode, &operands);
        if only_changes_sign(opcode) && self.exact.contains(&operands[0]) {
            self.exact.push(value);
        }
        Some(value)
    }

    fn scaling(&mut self, opcode: Opcode) -> Option<Value> {
        let ty = self.type_of(Class::Float);
        let types = [ty, ty.with_lane_type(Type::I32)];
        let types = &types[..opcode.arity()?.into()];
        self.is_available(opcode, ty).then(|| self.plain(opcode, types))
    }

    fn conversion(
        &mut self,
        opcode: Opcode,
        from: Class,
        to: Class,
        width: Width,
    ) -> Option<Value> {
        let source = self.type_of(from);
        let suits = |lane: Type| match width {
            Width::Narrower => lane.bits() < source.lane_bits(),
            Width::Wider => lane.bits() > source.lane_bits(),
            _ => true,
        };
        // Vectors most often change to lanes of the same, half or twice the width.
        let near = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64].into_iter();
        let near = near.filter(|lane| source.is_vector() && lane.bits() <= 2 * source.lane_bits());
        let near = near.filter(|lane| to.contains(*lane) && 2 * lane.bits() >= source.lane_bits());
        let lanes = near.chain([self.scalar_of(to), palette::scalar(self.random, to)]);
        let lanes = lanes.filter(|lane| lane.bits() * source.lane_count() <= 2 * MAX_BITS);
        let target = source.with_lane_type(self.random.choose(lanes.filter(|&lane| suits(lane)))?);
        if !(self.can_compute(source) && self.can_compute(target)) {
            return None;
        }
        let operand = self.value(source);
        Some(match opcode.is(Properties::MAY_TRAP) && !self.takes_risk() {
            true => self.guarded_conversion(opcode, operand, target),
            false => self.builder.convert(opcode, target, operand),
        })
    }

    fn bitcast(&mut self) -> Value {
        let source = self.type_of(Class::Number);
        let total = source.bits();
        let lanes = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, int_of(total.into())];
        let lanes = lanes.into_iter().chain([Type::F16, Type::F32, Type::F64, Type::F128]);
        let lanes =
            lanes.filter(|lane| total.is_multiple_of(lane.bits()) && total / lane.bits() <= 32);
        let lane = self.random.choose(lanes).expect("the integer of the whole width is among them");
        let target = if lane.bits() == total { lane } else { vector_of(lane, total / lane.bits()) };
        let operand = self.value(source);
        let operand = self.determined(operand);
        let value = self.builder.convert(Opcode::Bitcast, target, operand);
        self.exact.push(value);
        value
    }

    fn selection(&mut self) -> Value {
        let ty = self.any_type();
        let is_by_lane = ty.is_vector() && !self.random.one_in(3);
        let (then, otherwise) = (self.value(ty), self.value(ty));
        let condition = self.condition(if is_by_lane { ty } else { Type::I1 });
        self.select(condition, then, otherwise)
    }

    fn shuffle(&mut self) -> Option<Value> {
        let ty = self.known_type(Type::is_vector)?;
        let count = ty.lane_count();
        let picked =
            self.random.pick(&[count, count, count, count.div_ceil(2), (2 * count).min(32), 3]);
        // A run of lanes takes a half, or joins two vectors.
        let (is_run, mut next) =
            (self.random.one_in(3), u64::from(self.random.pick(&[0, 1, count / 2])));
        let indices = self.lanes(vector_of(Type::I32, picked), |random| {
            next += 1;
            (if is_run { next - 1 } else { random.word() } % u64::from(2 * count)).into()
        });
        let (first, second) = (self.value(ty), self.value(ty));
        Some(self.builder.ternary(Opcode::Shuffle, first, second, indices))
    }

    fn member(&mut self, opcode: Opcode) -> Option<Value> {
        let ty = self.known_type(|ty| !ty.is_scalar())?;
        let members = self.members(ty);
        let (index, member) = self.random.choose(members)?;
        let whole = self.value(ty);
        let index = match ty.is_vector() && self.random.one_in(3) {
            true => self.bounded(ty.lane_count().into()),
            false => self.number(Type::I32, index as i64),
        };
        if opcode == Opcode::Extract {
            return Some(self.builder.binary(opcode, whole, index));
        }
        let member = self.value(member);
        let member = if self.is_union(ty) { self.determined(member) } else { member };
        Some(self.builder.ternary(opcode, whole, index, member))
    }
}
