//! Checks the instructions on references, tables and declared memories, and calls through references and tables.

use super::VerifyCause;
use super::flow::Walk;
use crate::body::Immediate;
use crate::typing::Declared;
use crate::{Callee, HeapField, HeapType, Module, Opcode, Segment, Signature, Symbol, Type, Value};

/// What an opcode asks of an entity.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Table,
    /// A memory, with any offset that is an address in it.
    Place,
    Memory,
    Segment,
}

impl Kind {
    /// The entities of `opcode`, which are its first operands.
    fn of(opcode: Opcode) -> &'static [Self] {
        use Opcode::*;
        match opcode {
            TableGet | TableSet | TableSize | TableGrow | TableFill => &[Self::Table],
            TableCopy => &[Self::Table, Self::Table],
            TableInit => &[Self::Table, Self::Segment],
            MemoryLoad | MemoryStore | MemoryAtomic => &[Self::Place],
            MemorySizeOf | MemoryGrowBy | MemoryFill => &[Self::Memory],
            MemoryCopy => &[Self::Memory, Self::Memory],
            MemoryInit => &[Self::Memory, Self::Segment],
            ArrayNewSegment | ArrayInit | SegmentDrop => &[Self::Segment],
            _ => &[],
        }
    }

    fn fits(self, module: &Module, symbol: Symbol, offset: u64) -> bool {
        match self {
            Self::Table => module.table(symbol).is_some() && offset == 0,
            Self::Place => module.memory(symbol).is_some_and(|memory| {
                memory.limits.index == Type::I64 || u32::try_from(offset).is_ok()
            }),
            Self::Memory => module.memory(symbol).is_some() && offset == 0,
            Self::Segment => module.segment(symbol).is_some() && offset == 0,
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Table => "a table",
            Self::Place => "a memory, with an offset that its addresses can hold",
            Self::Memory => "a memory without an offset",
            Self::Segment => "a segment",
        }
    }
}

impl Walk<'_> {
    /// Whether the operand at `position` of `inst` is an entity, and has to be one. What it names is checked later.
    pub(super) fn is_entity_operand(&self, inst: Value, position: usize) -> bool {
        let (opcode, operands) = (self.body.opcode(inst), self.body.operands(inst));
        let is_callee = matches!(opcode, Opcode::CallIndirect | Opcode::InvokeIndirect)
            && position + 1 == operands.len();
        (is_callee || position < Kind::of(opcode).len())
            && operands[position].index() < self.body.value_count()
            && self.body.opcode(operands[position]) == Opcode::Entity
    }

    #[inline(never)]
    pub(super) fn declared(&mut self, value: Value) {
        let (rule, errors_before) =
            (Declared::new(self.module, self.body, value), self.report.count());
        self.stated_type(value);
        match rule.operand_count() {
            _ if self.report.count() > errors_before => return,
            Some(count) if count != rule.operands.len() => {
                return self.report.wrong_count("operand", rule.operands.len(), count as u64);
            }
            None if rule.operands.len() > HeapType::MAX_FIELDS => {
                return self.report.fail(VerifyCause::TooManyElements);
            }
            Some(_) | None => {}
        }
        for (&kind, &operand) in Kind::of(rule.inst.opcode).iter().zip(rule.operands) {
            self.expect_entity(operand, kind);
        }
        if self.report.count() == errors_before {
            self.choices(value, rule);
        }
        for (position, &operand) in rule.operands.iter().enumerate() {
            rule.operand_type(position).into_iter().for_each(|ty| self.expect(operand, ty));
        }
    }

    fn expect_entity(&mut self, operand: Value, kind: Kind) {
        let offset = self.body.inst(operand).bits();
        if !self
            .body
            .as_entity(operand)
            .is_some_and(|symbol| kind.fits(self.module, symbol, offset))
        {
            self.report.wrong_kind(operand, kind.words());
        }
    }

    /// Checks the type and the operation that the instruction itself states.
    fn stated_type(&mut self, value: Value) {
        use Opcode::*;
        let (types, inst, ty) = (self.module.types(), self.body.inst(value), self.body.ty(value));
        let is_reference = |ty: Type| ty.is_reference() && types.is_value_type(ty);
        let is_new = ty.is_reference() && !ty.is_nullable();
        let expected = match inst.opcode {
            RefTest if !is_reference(inst.tested_type()) => {
                return self.report.invalid_type("what a `ref.test` asks for", inst.tested_type());
            }
            MemoryAtomic if !inst.typed_immediate().is_some_and(is_machine_atomic) => {
                return self.report.fail(VerifyCause::AtomicOperation);
            }
            Relaxed if inst.typed_immediate().is_none() => {
                return self.report.fail(VerifyCause::Opcode(Relaxed));
            }
            RefCast if !is_reference(ty) => "a reference",
            RefConvert if !matches!(ty.heap_type(), Some(HeapType::Any | HeapType::Extern)) => {
                "a reference to `any` or `extern`"
            }
            StructNew if !(is_new && ty.heap_type().is_some_and(|heap| types.is_struct(heap))) => {
                "a reference to a defined struct, without null"
            }
            ArrayNew | ArrayNewFixed | ArrayNewSegment
                if !(is_new && types.heap_element(ty).is_some()) =>
            {
                "a reference to a defined array, without null"
            }
            _ => return,
        };
        self.report.wrong_class(value, expected);
    }

    /// Checks the operands whose types are their own choice, and what those and the entities must have in common.
    fn choices(&mut self, value: Value, rule: Declared<'_>) {
        use Opcode::*;
        let (module, operands) = (self.module, rule.operands);
        let segment = |position| rule.entity(position).and_then(|symbol| module.segment(symbol));
        match rule.inst.opcode {
            RefIsNull if !rule.found(0).is_reference() && rule.found(0) != Type::ROOT => {
                self.report.wrong_class(operands[0], "a reference or a root");
            }
            RefEq => {
                let ty =
                    if rule.found(0) == Type::ROOT { Type::ROOT } else { HeapType::Eq.nullable() };
                operands.iter().for_each(|&operand| self.expect(operand, ty));
            }
            StructGet | StructSet => self.field(rule),
            ArrayGet => _ = self.array(rule, 0, false),
            ArraySet | ArrayFill => _ = self.array(rule, 0, true),
            ArrayCopy => {
                let (to, from) = (self.array(rule, 0, true), self.array(rule, 2, false));
                self.expect_elements(operands[2], from, to);
            }
            ArrayInit => {
                let element = self.array(rule, 1, true);
                self.expect_segment(operands[0], segment(0), element);
            }
            ArrayNewSegment => {
                let element =
                    module.types().heap_element(self.body.ty(value)).map(|element| element.ty);
                self.expect_segment(operands[0], segment(0), element);
            }
            TableCopy => self.expect_elements(operands[1], rule.entry(1), rule.entry(0)),
            TableInit => self.expect_segment(operands[1], segment(1), rule.entry(0)),
            MemoryInit => self.expect_segment(operands[1], segment(1), Some(Type::I8)),
            MemoryLoad => self.expect_accessible(value, rule.inst.is_atomic()),
            MemoryStore => self.expect_accessible(operands[2], rule.inst.is_atomic()),
            MemoryAtomic if rule.inst.typed_immediate() != Some(Immediate::Atomic(AtomicWait)) => {
                self.expect_accessible(operands[2], true);
            }
            MemoryAtomic if !matches!(rule.found(2), Type::I32 | Type::I64) => {
                self.report.wrong_class(operands[2], "i32 or i64");
            }
            _ => {}
        }
    }

    fn field(&mut self, rule: Declared<'_>) {
        let (ty, position) = (rule.found(0), rule.inst.immediate());
        match (ty.heap_type(), rule.field()) {
            (Some(HeapType::None), _) => {}
            (_, Some(field)) if rule.inst.opcode == Opcode::StructSet => {
                self.expect_mutable(ty, field, position)
            }
            (_, Some(_)) => {}
            (Some(heap), None) if self.module.types().is_struct(heap) => {
                self.report.fail(VerifyCause::NoField { ty: self.module.type_name(ty), position });
            }
            (_, None) => {
                self.report.wrong_class(rule.operands[0], "a reference to a defined struct")
            }
        }
    }

    /// Checks that the operand at `position` is an array, and returns the type of an element if it has one.
    fn array(&mut self, rule: Declared<'_>, position: usize, is_written: bool) -> Option<Type> {
        let (ty, element) = (rule.found(position), rule.element(position));
        match element {
            Some(element) if is_written => self.expect_mutable(ty, element, 0),
            None if ty.heap_type() != Some(HeapType::None) => {
                self.report.wrong_class(rule.operands[position], "a reference to a defined array");
            }
            Some(_) | None => {}
        }
        element.map(|element| element.ty)
    }

    fn expect_mutable(&mut self, object: Type, field: &HeapField, position: u32) {
        if !field.mutable {
            let field = match (&field.name, self.module.types().heap_element(object)) {
                (_, Some(_)) => "an element".to_owned(),
                (Some(name), None) => format!("the field `{name}`"),
                (None, None) => format!("field {position}"),
            };
            self.report.fail(VerifyCause::Immutable { ty: self.module.type_name(object), field });
        }
    }

    /// Expects that the elements which `source` has can be copied to where a `wanted` belongs.
    fn expect_elements(&mut self, source: Value, found: Option<Type>, wanted: Option<Type>) {
        let (module, what) =
            (self.module, || format!("an element of {}", self.report.name(source)));
        if let Some((found, wanted)) =
            found.zip(wanted).filter(|&(sub, sup)| !module.types().is_subtype(sub, sup))
        {
            let [found, expected] = [found, wanted].map(|ty| module.type_name(ty));
            self.report.fail(VerifyCause::Type { what: what(), found, expected });
        }
    }

    /// Bytes fit any element that is no reference.
    fn expect_segment(&mut self, operand: Value, segment: Option<&Segment>, wanted: Option<Type>) {
        let bytes = wanted.filter(|ty| !ty.is_reference()).unwrap_or(Type::I8);
        self.expect_elements(
            operand,
            segment.map(|own| own.element_type().unwrap_or(bytes)),
            wanted,
        );
    }

    /// Expects what one machine instruction reads or writes, so that a store that traps has written nothing.
    fn expect_accessible(&mut self, value: Value, is_atomic: bool) {
        let ty = self.body.ty(value);
        let is_integer = |ty| matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64);
        let is_half_vector =
            ty.is_vector() && ty.bits() == 64 && is_integer(ty.lane_type()) && ty.lane_count() > 1;
        match is_atomic {
            _ if is_integer(ty) => {}
            true => self.report.wrong_class(value, "i8, i16, i32 or i64"),
            false if matches!(ty, Type::F32 | Type::F64) || ty.is_v128() || is_half_vector => {}
            false => self
                .report
                .wrong_class(value, "i8, i16, i32, i64, f32, f64 or a vector of 64 or 128 bits"),
        }
    }

    /// Checks what a call with this `signature` calls.
    pub(super) fn callee(&mut self, call: Value, callee: Callee, signature: &Signature) {
        let types = self.module.types();
        match callee {
            Callee::Direct(_) | Callee::Libcall(_) => {}
            Callee::Indirect { address, .. } => self.expect(address, Type::PTR),
            Callee::Reference { reference, .. } => {
                let heap = self.body.ty(reference).heap_type();
                let own = heap.and_then(|heap| types.definition(heap)?.signature());
                if heap != Some(HeapType::NoFunc)
                    && !own.is_some_and(|own| types.is_subsignature(own, signature))
                {
                    let expected = format!(
                        "a reference to a function type {}",
                        self.module.signature_name(signature)
                    );
                    self.report.wrong_class(reference, &expected);
                }
            }
            Callee::Table { table, index, .. } => {
                let entity = *self.body.operands(call).last().expect("it names the table");
                self.expect_entity(entity, Kind::Table);
                if let Some(table) = self.module.table(table) {
                    self.expect(index, table.limits.index);
                    self.expect_elements(entity, Some(table.element), Some(Type::FUNCREF));
                }
            }
        }
    }
}

fn is_machine_atomic(immediate: Immediate) -> bool {
    use Opcode::*;
    matches!(
        immediate,
        Immediate::Atomic(
            AtomicSwap
                | AtomicAdd
                | AtomicSub
                | AtomicAnd
                | AtomicOr
                | AtomicXor
                | AtomicCas
                | AtomicWait
                | AtomicNotify
        )
    )
}
