//! The types of each instruction. An opcode's shape is read for machine types, so the opcode table stays the one
//! place that says what an opcode takes.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::internal::{Class, Shape, Width};
use mirl_ir::{Features, Flags, Item, Opcode, TerminatorKind, Type, Value};

use super::error::{Rule, require};
use super::{Checker, Place};
use crate::MAX_TABLE_ENTRIES;

impl Checker<'_> {
    pub(super) fn typing(&self, inst: Value, place: Place) -> Result<(), Rule> {
        let (opcode, ty, pointer) = (self.body.opcode(inst), self.body.ty(inst), self.pointer);
        let is_last = place.1 + 1 == self.body.insts(place.0).len();
        require(is_last == opcode.terminator_kind().is_some(), Rule::Terminator)?;
        let first = self.operand_type(inst, 0);
        let on = |class| require(is_in(class, first), Rule::Operation);
        match opcode.shape() {
            Shape::Unary(_) if opcode == Opcode::MemoryGrow => self.is(inst, &[pointer], pointer),
            Shape::Unary(class) => on(class).and(self.is(inst, &[first], first)),
            Shape::Binary(class) => on(class).and(self.is(inst, &[first; 2], first)),
            Shape::Test(class) => on(class).and(self.is(inst, &[first; 2], Type::I32)),
            Shape::Convert(from, to, width) => require(
                is_in(from, first) && is_in(to, ty) && fits(width, first, ty),
                Rule::Operation,
            ),
            Shape::Load | Shape::Store | Shape::Update(_) | Shape::Exchange | Shape::Wait => {
                self.access(inst)
            }
            Shape::Fixed(..) if opcode == Opcode::AtomicNotify => self.access(inst),
            Shape::Fixed(..) if opcode == Opcode::Fence => {
                self.threads_run().and(self.is(inst, &[], Type::VOID))
            }
            Shape::Fixed(operands, result) => {
                let operands: Vec<_> = operands.iter().map(|&ty| self.held_as(ty)).collect();
                self.is(inst, &operands, self.held_as(result))
            }
            Shape::Copy => self.is(inst, &[pointer; 3], Type::VOID),
            Shape::Fill => self.is(inst, &[pointer, Type::I32, pointer], Type::VOID),
            Shape::Query => self.is(inst, &[], pointer),
            Shape::GetGlobal => self.is(inst, &[], self.global_type(inst, false)?),
            Shape::SetGlobal => self.is(inst, &[self.global_type(inst, true)?], Type::VOID),
            Shape::Call | Shape::CallIndirect => self.call(inst, place),
            Shape::Terminator(kind) => self.terminator(inst, kind, place),
            Shape::Declared(..) => self.declared(inst),
            Shape::Lowered(_) => self.lowered(inst, place),
            Shape::Floating
            | Shape::Ternary(_)
            | Shape::Scale
            | Shape::Exponent
            | Shape::PtrAdd
            | Shape::Select
            | Shape::Reduce(_)
            | Shape::Splat
            | Shape::Shuffle
            | Shape::Make
            | Shape::Extract
            | Shape::Insert
            | Shape::Allocate
            | Shape::NextArgument
            | Shape::Consume => Err(Rule::Stage),
        }
    }

    /// The opcodes that only legal IR has, whose rows state no typing rule.
    #[expect(clippy::wildcard_enum_match_arm, reason = "an opcode without a rule is refused")]
    fn lowered(&self, inst: Value, place: Place) -> Result<(), Rule> {
        let (first, bytes) = (self.operand_type(inst, 0), self.body.inst(inst).part_bytes());
        match self.body.opcode(inst) {
            Opcode::LoadPart | Opcode::StorePart => self.access(inst),
            Opcode::SextPart => require(is_part_of(bytes, first), Rule::Operation).and(self.is(
                inst,
                &[first],
                first,
            )),
            Opcode::IsZero => {
                require(first.is_int(), Rule::Operation).and(self.is(inst, &[first], Type::I32))
            }
            Opcode::MachineSelect => {
                let ty = if first.is_reference() { self.body.ty(inst) } else { first };
                self.is(inst, &[ty, ty, Type::I32], ty)
            }
            Opcode::StructNewDefault | Opcode::ArrayNewDefault => self.default_allocation(inst),
            Opcode::Add128 | Opcode::Sub128 => self.wide_arithmetic(inst, 4),
            Opcode::MulWideS | Opcode::MulWideU => self.wide_arithmetic(inst, 2),
            Opcode::StackMove => self.is(inst, &[self.pointer], Type::VOID),
            Opcode::ThreadBase | Opcode::MemoryBase | Opcode::TableBase => {
                self.is(inst, &[], self.pointer)
            }
            Opcode::Vector => self.simd(inst),
            Opcode::ByteShuffle => self.byte_shuffle(inst),
            Opcode::CallLibcall => self.call(inst, place),
            _ => Err(Rule::Operation),
        }
    }

    fn wide_arithmetic(&self, inst: Value, halves: usize) -> Result<(), Rule> {
        self.needs(Features::WIDE_ARITHMETIC)?;
        let (found, expected) = (self.body.operands(inst).iter().copied(), vec![Type::I64; halves]);
        self.have_types(found, expected, |found, expected| Rule::Operands { found, expected })?;
        self.gives(inst, [Type::I64; 2])
    }

    fn terminator(&self, inst: Value, kind: TerminatorKind, place: Place) -> Result<(), Rule> {
        let edges = self.body.edges(place.0);
        let has_edges = |count| require(edges.len() == count, Rule::Terminator);
        match kind {
            TerminatorKind::Jump => has_edges(1)?,
            TerminatorKind::Branch => has_edges(2).and(self.is(inst, &[Type::I32], Type::VOID))?,
            TerminatorKind::Table => {
                self.is(inst, &[Type::I32], Type::VOID)?;
                let table = self.function.table(inst).ok_or(Rule::Reference("table"))?;
                let greatest = table.iter().copied().max().unwrap_or(0) as usize;
                require(table.len() < MAX_TABLE_ENTRIES && greatest < edges.len(), Rule::Table)?;
            }
            TerminatorKind::Return => has_edges(0)
                .and(self.fits_signature(self.body.operands(inst), &self.signature.results))?,
            TerminatorKind::Trap | TerminatorKind::Unreachable => has_edges(0)?,
            TerminatorKind::Invoke => {
                require(edges.len() > 1, Rule::Terminator).and(self.call(inst, place))?
            }
            TerminatorKind::Throw => self.throw(inst)?,
            TerminatorKind::Switch => return Err(Rule::Stage),
        }
        for edge in edges {
            let (to, args) = (self.body.destination(edge), self.body.args(edge));
            let passed = &args[self.defined_by_edge(place.0, edge, kind)?..];
            passed.iter().try_for_each(|&arg| self.operand(arg, inst, place))?;
            let params = self.body.params(to).iter().map(|&param| self.body.ty(param));
            self.have_types(args.iter().copied(), params, |_, _| Rule::Edge(to))?;
        }
        Ok(())
    }

    /// The legaliser decides on each `tail` call, and marks every atomic access that has a displacement.
    pub(super) fn flags(&self, inst: Value) -> Result<(), Rule> {
        let inst = self.body.inst(inst);
        let mut allowed = inst.opcode.allowed_flags().difference(Flags::TAIL);
        if matches!(inst.opcode.shape(), Shape::Update(_)) {
            allowed = allowed | Flags::ATOMIC;
        }
        require(allowed.contains(inst.flags), Rule::Flags(inst.flags.difference(allowed)))
    }

    /// Whether `inst` has exactly these operands and this result.
    pub(super) fn is(&self, inst: Value, operands: &[Type], result: Type) -> Result<(), Rule> {
        let found = self.body.operands(inst).iter().copied();
        self.have_types(found, operands.iter().copied(), |found, expected| Rule::Operands {
            found,
            expected,
        })?;
        self.gives(inst, (result != Type::VOID).then_some(result))
    }

    pub(super) fn gives(
        &self,
        inst: Value,
        results: impl IntoIterator<Item = Type>,
    ) -> Result<(), Rule> {
        let found: Vec<Type> = self.body.results(inst).map(|result| self.body.ty(result)).collect();
        let expected: Vec<Type> = results.into_iter().collect();
        let fits = |(&found, &expected)| self.cx.module.types().is_subtype(expected, found);
        require(
            found.len() == expected.len() && found.iter().zip(&expected).all(fits),
            Rule::Results { found, expected },
        )
    }

    /// The type of the operand at `index`; `void` if there is none.
    pub(super) fn operand_type(&self, inst: Value, index: usize) -> Type {
        self.body.operands(inst).get(index).map_or(Type::VOID, |&operand| self.body.ty(operand))
    }

    fn global_type(&self, access: Value, is_written: bool) -> Result<Type, Rule> {
        match self.cx.module.resolved_item(self.body.inst(access).symbol()) {
            Some(Item::Global(global)) if global.mutable || !is_written => {
                Ok(self.held_as(global.ty))
            }
            Some(Item::Global(_)) => Err(Rule::Reference("mutable global")),
            Some(Item::Function(_) | Item::Data(_) | Item::Alias(_) | Item::Tag(_))
            | Some(Item::Table(_) | Item::Memory(_) | Item::Segment(_))
            | None => Err(Rule::Reference("global")),
        }
    }

    /// The machine type that holds a small scalar of the source.
    fn held_as(&self, ty: Type) -> Type {
        if ty == Type::VOID { ty } else { self.cx.abi.parts(ty).ty }
    }
}

/// Whether the machine type `ty` is in `class`. Only `simd` instructions compute on a `v128`.
fn is_in(class: Class, ty: Type) -> bool {
    match class {
        Class::Int | Class::Ptr | Class::IntOrPtr => ty.is_int(),
        Class::Float => ty.is_float(),
        Class::Number => ty.is_scalar(),
        Class::Scalar => true,
    }
}

fn fits(width: Width, from: Type, to: Type) -> bool {
    match width {
        Width::Narrower => to.bits() < from.bits(),
        Width::Wider => to.bits() > from.bits(),
        Width::SameTotal => to.bits() == from.bits() && to != from,
        Width::Free => true,
    }
}

/// Whether the machine can work on just the lowest `bytes` bytes of a `ty`.
pub(super) fn is_part_of(bytes: u8, ty: Type) -> bool {
    ty.is_int() && matches!(bytes, 1 | 2 | 4) && u32::from(bytes) * 8 < ty.bits()
}
