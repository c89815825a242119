//! The engine's structs and arrays. None is ever collected.

use mirl_ir::internal::Inst;
use mirl_ir::{HeapType, Opcode, Type};

use super::Interpreter;
use super::entities::range;
use super::references::Referent;
use crate::ops::Operand;
use crate::{Bits, Trap};

/// The most objects, fields and elements that an instance makes.
const MAX_CELLS: u64 = 1 << 25;

#[derive(Default)]
pub(super) struct Heap {
    objects: Vec<Object>,
    cells: u64,
}

struct Object {
    ty: HeapType,
    members: Vec<Bits>,
}

impl Heap {
    pub(super) fn allocate(
        &mut self,
        ty: HeapType,
        members: impl ExactSizeIterator<Item = Bits>,
    ) -> Result<Bits, Trap> {
        let cells = self.cells + 1 + members.len() as u64;
        self.cells = Some(cells).filter(|&cells| cells <= MAX_CELLS).ok_or(Trap::HeapExhausted)?;
        self.objects.push(Object { ty, members: members.collect() });
        Ok(Referent::Object(self.objects.len() as u32 - 1).into())
    }

    pub(super) fn type_of(&self, reference: &Bits) -> Option<HeapType> {
        Some(self.objects.get(position(reference)?)?.ty)
    }

    fn members(&mut self, reference: &Bits) -> Result<&mut [Bits], Trap> {
        let object = position(reference).and_then(|position| self.objects.get_mut(position));
        Ok(&mut object.ok_or(Trap::Null)?.members)
    }

    fn span(&mut self, reference: &Bits, start: u64, length: u64) -> Result<&mut [Bits], Trap> {
        let members = self.members(reference)?;
        let range = range(start, length, members.len())?;
        Ok(&mut members[range])
    }
}

fn position(reference: &Bits) -> Option<usize> {
    if let Referent::Object(position) = reference.into() { Some(position as usize) } else { None }
}

impl Interpreter<'_> {
    /// Runs an instruction on structs or arrays.
    pub(super) fn on_objects(
        &mut self,
        inst: &Inst,
        ty: Type,
        operands: &[Operand],
    ) -> Result<Bits, Trap> {
        use Opcode::{
            ArrayCopy, ArrayFill, ArrayGet, ArrayInit, ArrayLen, ArrayNew, ArrayNewFixed,
            ArrayNewSegment, ArraySet, StructGet, StructNew, StructSet,
        };
        let bits = |index: usize| &operands[index].bits;
        let number = |index: usize| bits(index).count();
        let made = || ty.heap_type().expect("an allocation gives a reference");
        match inst.opcode {
            StructNew | ArrayNewFixed => {
                return self.heap.allocate(made(), operands.iter().map(|it| it.bits.clone()));
            }
            ArrayNew => {
                let elements = std::iter::repeat_n(bits(0).clone(), number(1) as usize);
                return self.heap.allocate(made(), elements);
            }
            ArrayNewSegment => {
                let elements = self.segment_elements(bits(0), ty, number(1), number(2))?;
                return self.heap.allocate(made(), elements.into_iter());
            }
            StructGet => return Ok(self.heap.members(bits(0))?[inst.immediate() as usize].clone()),
            ArrayLen => return Ok((self.heap.members(bits(0))?.len() as u64).into()),
            ArrayGet => return Ok(self.heap.span(bits(0), number(1), 1)?[0].clone()),
            StructSet => self.heap.members(bits(0))?[inst.immediate() as usize].clone_from(bits(1)),
            ArraySet => self.heap.span(bits(0), number(1), 1)?.fill(bits(2).clone()),
            ArrayFill => self.heap.span(bits(0), number(1), number(3))?.fill(bits(2).clone()),
            ArrayCopy => {
                let elements = self.heap.span(bits(2), number(3), number(4))?.to_vec();
                self.heap.span(bits(0), number(1), number(4))?.clone_from_slice(&elements);
            }
            ArrayInit => {
                self.heap.members(bits(1))?;
                let elements =
                    self.segment_elements(bits(0), operands[1].ty, number(3), number(4))?;
                self.heap.span(bits(1), number(2), number(4))?.clone_from_slice(&elements);
            }
            opcode => unreachable!("{opcode} works on no object"),
        }
        Ok(Bits::default())
    }

    /// So many elements for an `array`, from an offset in bytes or references.
    fn segment_elements(
        &mut self,
        segment: &Bits,
        array: Type,
        offset: u64,
        count: u64,
    ) -> Result<Vec<Bits>, Trap> {
        let element = self.module.types().heap_element(array).expect("the array is defined").ty;
        if element.is_reference() {
            return Ok(self.entities.references(segment, offset, count)?.to_vec());
        }
        let size = self.evaluator.layouts.store_size(element);
        let bytes = self.entities.bytes(segment, offset, count * size)?;
        Ok(bytes.chunks(size as usize).map(Bits::from_bytes).collect())
    }
}
