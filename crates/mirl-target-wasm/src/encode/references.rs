//! Types in code, and the instructions on references, structs and arrays.

use mirl_abi::MachineType;
use mirl_ir::{Features, HeapType, Opcode, Symbol, Type, Value};
use mirl_object::RelocKind;
use mirl_object::internal::REF_FUNC;
use wasm_encoder::Encode;

use super::Encoder;
use crate::encoded::Referent;
use crate::stackify::Step;
use crate::types::{heap_of, heap_type, val_type};

const TYPED_SELECT: u8 = 0x1c;
const REF_NULL: u8 = 0xd0;
const NULLABLE_TYPE: u8 = 0x63;
const NON_NULL_TYPE: u8 = 0x64;

/// The prefix of the opcodes below.
const GC: u8 = 0xfb;
const STRUCT_NEW: u32 = 0;
const STRUCT_NEW_DEFAULT: u32 = 1;
/// The reads of a packed field follow: with its sign, and then with zeros.
const STRUCT_GET: u32 = 2;
const STRUCT_SET: u32 = 5;
const ARRAY_NEW: u32 = 6;
const ARRAY_NEW_DEFAULT: u32 = 7;
const ARRAY_NEW_FIXED: u32 = 8;
/// The same for a segment of references follows.
const ARRAY_NEW_DATA: u32 = 9;
/// As for [`STRUCT_GET`].
const ARRAY_GET: u32 = 11;
const ARRAY_SET: u32 = 14;
const ARRAY_FILL: u32 = 16;
const ARRAY_COPY: u32 = 17;
/// As for [`ARRAY_NEW_DATA`].
const ARRAY_INIT_DATA: u32 = 18;
/// The same for a nullable type follows each of these two.
const REF_TEST: u32 = 20;
const REF_CAST: u32 = 22;
const BR_ON_CAST: u32 = 24;
const BR_ON_CAST_FAIL: u32 = 25;

/// The flags of a branch on a cast.
const FROM_NULLABLE: u8 = 1;
const TO_NULLABLE: u8 = 2;

impl Encoder<'_> {
    #[inline]
    pub(super) fn value_type(&mut self, ty: MachineType) {
        match val_type(ty).byte() {
            Some(byte) => self.out.bytes.push(byte),
            None => {
                self.out.bytes.push(if ty.ty().is_nullable() {
                    NULLABLE_TYPE
                } else {
                    NON_NULL_TYPE
                });
                self.heap_type(heap_of(ty.ty()));
            }
        }
    }

    fn heap_type(&mut self, heap: HeapType) {
        match heap_type(heap) {
            mirl_object::HeapType::Abstract(kind) => self.out.bytes.push(kind as u8),
            mirl_object::HeapType::Concrete(_) => self.defined_type(RelocKind::TypeIndexSleb, heap),
        }
    }

    pub(super) fn defined_type(&mut self, kind: RelocKind, heap: HeapType) {
        self.index_of(kind, Referent::HeapType(heap.id().expect("the module defines the type")));
    }

    /// A bottom type serves for any defined one, and is never longer.
    #[inline(never)]
    pub(super) fn null(&mut self, ty: Type) {
        let (cx, mut heap) = (self.plan.cx, heap_of(ty));
        if heap.id().is_some() && cx.target().features().contains(Features::GC) {
            let is_function = cx.module().types().top(heap) == HeapType::Func;
            heap = if is_function { HeapType::NoFunc } else { HeapType::None };
        }
        self.out.bytes.push(REF_NULL);
        self.heap_type(heap);
    }

    #[inline(never)]
    pub(super) fn function_reference(&mut self, function: Symbol) {
        self.out.bytes.push(REF_FUNC);
        self.index_of(RelocKind::FunctionIndexLeb, Referent::Symbol(function));
    }

    #[inline(never)]
    pub(super) fn typed_select(&mut self, ty: Type) {
        self.indexed(TYPED_SELECT, 1);
        self.value_type(MachineType::Reference(ty));
    }

    /// Writes a `ref.test`, a `ref.cast` or a `ref.convert`.
    #[inline(never)]
    pub(super) fn conversion_of_reference(&mut self, value: Value) {
        let body = &self.plan.legal.body;
        let (inst, ty) = (body.inst(value), body.ty(value));
        if inst.opcode == Opcode::RefTest {
            self.against_type(REF_TEST, inst.tested_type());
        } else if inst.opcode == Opcode::RefConvert {
            let (is_external, mut sink) = (heap_of(ty) == HeapType::Extern, self.sink());
            _ = if is_external { sink.extern_convert_any() } else { sink.any_convert_extern() };
        } else if body.ty(inst.operand(0)).with_null(false) == ty {
            self.sink().ref_as_non_null();
        } else {
            self.against_type(REF_CAST, ty);
        }
    }

    fn against_type(&mut self, opcode: u32, ty: Type) {
        self.prefixed(GC, opcode + u32::from(ty.is_nullable()));
        self.heap_type(heap_of(ty));
    }

    /// The type that is cast from is the top of its hierarchy, which fits any operand in one byte.
    pub(super) fn branch_on_cast(&mut self, test: Value, on_success: bool, depth: u32) {
        let inst = self.plan.legal.body.inst(test);
        if inst.opcode == Opcode::RefIsNull {
            let mut sink = self.sink();
            _ = if on_success { sink.br_on_non_null(depth) } else { sink.br_on_null(depth) };
            return;
        }
        let ty = inst.tested_type();
        self.prefixed(GC, if on_success { BR_ON_CAST } else { BR_ON_CAST_FAIL });
        self.indexed(FROM_NULLABLE | if ty.is_nullable() { TO_NULLABLE } else { 0 }, depth);
        self.heap_type(self.plan.cx.module().types().top(heap_of(ty)));
        self.heap_type(heap_of(ty));
    }

    /// Writes an instruction that names the type of a struct or an array.
    #[inline(never)]
    #[expect(clippy::wildcard_enum_match_arm, reason = "`select` names every opcode")]
    pub(super) fn on_object(&mut self, value: Value, following: &mut &[Step]) {
        use Opcode::*;
        let (module, body) = (self.plan.cx.module(), &self.plan.legal.body);
        let (inst, operands) = (body.inst(value), body.operands(value));
        let segment = || body.inst(operands[0]).symbol();
        let holds_references = || u32::from(self.holds_references(segment()));
        let (opcode, object) = match inst.opcode {
            StructNew => (STRUCT_NEW, value),
            StructNewDefault => (STRUCT_NEW_DEFAULT, value),
            ArrayNew => (ARRAY_NEW, value),
            ArrayNewDefault => (ARRAY_NEW_DEFAULT, value),
            ArrayNewFixed => (ARRAY_NEW_FIXED, value),
            ArrayNewSegment => (ARRAY_NEW_DATA + holds_references(), value),
            StructGet => {
                let field = module.types().heap_field(body.ty(operands[0]), inst.immediate());
                (
                    STRUCT_GET + self.unpacking(field.expect("it is verified").ty, following),
                    operands[0],
                )
            }
            ArrayGet => {
                let element = module.types().heap_element(body.ty(operands[0]));
                (
                    ARRAY_GET + self.unpacking(element.expect("it is verified").ty, following),
                    operands[0],
                )
            }
            StructSet => (STRUCT_SET, operands[0]),
            ArraySet => (ARRAY_SET, operands[0]),
            ArrayFill => (ARRAY_FILL, operands[0]),
            ArrayCopy => (ARRAY_COPY, operands[0]),
            ArrayInit => (ARRAY_INIT_DATA + holds_references(), operands[1]),
            opcode => unreachable!("`{opcode}` names no struct or array"),
        };
        self.prefixed(GC, opcode);
        self.defined_type(RelocKind::TypeOperandLeb, heap_of(body.ty(object)));
        match inst.opcode {
            StructGet | StructSet => inst.immediate().encode(&mut self.out.bytes),
            ArrayNewFixed => operands.len().encode(&mut self.out.bytes),
            ArrayNewSegment | ArrayInit => self.entity(segment()),
            ArrayCopy => {
                self.defined_type(RelocKind::TypeOperandLeb, heap_of(body.ty(operands[2])))
            }
            _ => {}
        }
    }

    /// What is added to the opcode that reads a field of type `ty`. It takes in an extension of the sign that follows.
    fn unpacking(&self, ty: Type, following: &mut &[Step]) -> u32 {
        if !matches!(ty, Type::I8 | Type::I16) {
            return 0;
        }
        let user = following.first().and_then(|step| step.instruction());
        let is_signed = user.map(|user| self.plan.legal.body.inst(user)).is_some_and(|user| {
            user.opcode == Opcode::SextPart && u32::from(user.part_bytes()) * 8 == ty.bits()
        });
        if is_signed {
            following.split_off_first();
        }
        if is_signed { 1 } else { 2 }
    }
}
