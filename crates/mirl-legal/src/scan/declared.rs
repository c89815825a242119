//! The instructions on references, tables and declared memories. Most stay what they are, on machine values.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Features, Flags, HeapType, Type, Value};

use super::Scan;
use crate::Unsupported;
use crate::emit::Values;
use crate::expand::memory::declared::{load_declared, store_declared};
use crate::val::{Upper, Val};

/// The feature that an opcode of the shape `Declared` needs in legal IR, whatever its types.
pub(crate) fn feature_of(opcode: Opcode) -> Features {
    match opcode {
        MemorySizeOf | MemoryGrowBy => Features::empty(),
        RefIsNull | TableGet | TableSet | TableSize | TableGrow | TableFill => {
            Features::REFERENCE_TYPES
        }
        RefCast => Features::FUNCTION_REFERENCES,
        TableCopy | TableInit | SegmentDrop | MemoryInit => Features::BULK_MEMORY,
        MemoryFill | MemoryCopy => Features::BULK_MEMORY_OPT,
        MemoryAtomic => Features::ATOMICS,
        Relaxed => Features::RELAXED_SIMD,
        _ => Features::GC,
    }
}

impl Scan<'_, '_> {
    /// Lowers `value`, whose result is a `ty`. One without a result gives a meaningless `Val`.
    pub(super) fn declared(&mut self, value: Value, inst: &Inst, ty: Type) -> Val {
        let (source, operands) = (self.source, self.source.operands(value));
        let on_roots = || source.ty(operands[0]) == Type::ROOT;
        self.ops.out.legal_mut().has_declared = true;
        match inst.opcode {
            MemoryLoad => {
                let address = self.operand(operands[1]);
                load_declared(self.ops, inst, source.inst(operands[0]), address, ty)
            }
            MemoryStore => {
                let (address, val) = (self.operand(operands[1]), self.operand(operands[2]));
                store_declared(self.ops, inst, source.inst(operands[0]), address, val);
                Val::default()
            }
            RefIsNull if on_roots() => {
                let root = self.operand(operands[0]);
                self.ops.compare(Eq, root, 0)
            }
            RefEq if on_roots() => {
                let (a, b) = (self.operand(operands[0]), self.operand(operands[1]));
                self.ops.compare(Eq, a, b)
            }
            RefTest => self.test(inst),
            RefCast => self.cast(inst, source.ty(value)),
            StructGet | StructSet | ArrayGet | ArraySet | ArrayFill
                if self.is_bottom(operands[0]) =>
            {
                self.trapped(ty)
            }
            ArrayCopy if self.is_bottom(operands[0]) || self.is_bottom(operands[2]) => {
                self.trapped(ty)
            }
            ArrayInit if self.is_bottom(operands[1]) => self.trapped(ty),
            _ => self.same_on_machine(*inst, operands, ty),
        }
    }

    /// Whether `value` is a reference whose type has only null.
    pub(super) fn is_bottom(&mut self, value: Value) -> bool {
        let is_bottom = |ty: Type| ty.heap_type().is_some_and(HeapType::is_bottom);
        let ty = self.source.ty(value);
        // Its lowered value may have a more exact type.
        ty.is_reference() && (is_bottom(ty) || is_bottom(self.legal_type(value)))
    }

    fn legal_type(&mut self, reference: Value) -> Type {
        let value = self.operand(reference).value();
        self.ops.out.body().ty(value)
    }

    fn trapped(&mut self, ty: Type) -> Val {
        self.ops.trap();
        if ty == Type::VOID { Val::default() } else { self.ops.any(ty) }
    }

    fn same_on_machine(&mut self, mut inst: Inst, operands: &[Value], ty: Type) -> Val {
        self.ops.require(feature_of(inst.opcode), inst.opcode.name());
        let mut values = Values::new();
        for &operand in operands {
            match self.source.as_entity(operand) {
                Some(symbol) => values
                    .push(self.ops.out.body_mut().entity(symbol, self.source.inst(operand).bits())),
                None => self.pass(operand, &mut values),
            }
        }
        if ty.is_vector() {
            self.ops.check(self.ops.cx.check_type(ty));
        }
        if !self.ops.out.is_accepted() {
            return self.trapped(ty);
        }
        if inst.opcode == MemoryAtomic {
            inst.set_part_bytes((self.source.ty(operands[2]).bits() / 8) as u8);
        }
        let inst = self.cheapest_form(inst, &values);
        if ty == Type::VOID {
            return Val::whole(ty, self.ops.out.emit(inst, ty));
        }
        self.ops.assemble(ty, Upper::ZEROS, &mut |ops, machine| ops.out.emit(inst, machine))
    }

    /// `inst` on the machine values `operands`, without the zeros and the checks that it does not need.
    fn cheapest_form(&mut self, inst: Inst, operands: &[Value]) -> Inst {
        let body = self.ops.out.body_mut();
        // `any` is no zero here: a field without null has no default.
        let is_zero = |&value: &Value| {
            body.opcode(value) == Const && (0..2).all(|word| body.constant_word(value, word) == 0)
        };
        match inst.opcode {
            StructNew if !operands.is_empty() && operands.iter().all(is_zero) => {
                Inst::new(StructNewDefault, &[])
            }
            ArrayNew if is_zero(&operands[0]) => Inst::new(ArrayNewDefault, &operands[1..]),
            StructGet | ArrayLen | I31GetS | I31GetU if !body.ty(operands[0]).is_nullable() => {
                body.with_operands(inst.with_flags(Flags::UNCHECKED), operands)
            }
            _ => body.with_operands(inst, operands),
        }
    }

    /// Appends the one machine value of `operand`. The machine ignores the spare bits of a narrow integer.
    fn pass(&mut self, operand: Value, values: &mut Values) {
        let val = self.operand(operand);
        if val.ty.is_vector() {
            self.ops.check(self.ops.cx.check_type(val.ty));
            self.ops.flatten(val, false, values);
        } else {
            values.push(val.value());
        }
    }

    fn test(&mut self, inst: &Inst) -> Val {
        let (reference, ty) = (inst.operand(0), inst.tested_type());
        if !self.is_known_as(reference, ty) {
            self.check_target(ty);
            return self.same_on_machine(*inst, &[reference], Type::I1);
        }
        if ty.is_nullable() {
            return self.ops.int(Type::I1, 1);
        }
        let is_null = self.is_null(reference);
        self.ops.compare(Eq, is_null, 0)
    }

    fn cast(&mut self, inst: &Inst, ty: Type) -> Val {
        let (reference, lowered) = (inst.operand(0), self.ops.lowered_type(ty));
        let (is_checked, is_known) = (inst.has_effect(), self.is_known_as(reference, ty));
        let own = self.legal_type(reference);
        if is_checked && !is_known {
            self.ops.require(Features::GC, inst.opcode.name());
            self.check_target(ty);
        }
        if !self.ops.cx.module.types().is_subtype(own, lowered) {
            // Where only null has to be ruled out, the machine has a cheaper instruction, which keeps the heap type.
            let only_null = self.ops.cx.module.types().is_subtype(own, lowered.with_null(true));
            if !only_null {
                self.ops.require(Features::GC, inst.opcode.name());
            }
            self.ops.out.legal_mut().has_null_casts |= only_null && !is_checked;
            return self.same_on_machine(
                *inst,
                &[reference],
                if only_null { own.with_null(false) } else { lowered },
            );
        }
        let is_erased = lowered.is_nullable() && !ty.is_nullable();
        if is_checked && is_erased && self.source.ty(reference).is_nullable() {
            let is_null = self.is_null(reference);
            self.ops.trap_if(is_null);
        }
        self.operand(reference)
    }

    /// Whether the type of `reference` says that it is a `ty`, unless it is null.
    fn is_known_as(&self, reference: Value, ty: Type) -> bool {
        self.ops.cx.module.types().is_subtype(self.source.ty(reference), ty.with_null(true))
    }

    fn is_null(&mut self, reference: Value) -> Val {
        self.same_on_machine(Inst::new(RefIsNull, &[reference]), &[reference], Type::I1)
    }

    /// Refuses a type that the machine cannot test for.
    fn check_target(&mut self, ty: Type) {
        let cx = self.ops.cx;
        self.ops.require_reference(ty);
        if let Some(other) = ty.heap_type().and_then(|heap| cx.heap.collision(heap)) {
            let [own, other] =
                [ty.with_null(false), other.reference()].map(|ty| cx.module.type_name(ty));
            self.ops.out.refuse(Unsupported::SameMachineType(own, other));
        }
    }
}
