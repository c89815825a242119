//! Follows each access chain through its types, and finds the length that each index must stay below.
//!
//! A run-time array is measured through a pointer to the struct that ends in it. That pointer is made
//! from indices that are already clamped.

mod clamp;
mod composite;

use rustc_hash::FxHashMap;
use spirv::{Decoration, StorageClass};

use self::clamp::{Length, clamp, constant_value};
use crate::{Error, Id, Instruction, Module, Op, Pass, Transformer};

const NON_UNIFORM: u32 = Decoration::NonUniform as u32;
/// The specification's limit for an access chain. Each index may cost a copy of those before it.
const MAX_INDICES: usize = 255;

/// Clamps dynamic indices into arrays, run-time arrays, vectors and matrices, and constant ones where the length
/// is not constant.
///
/// An index that is too large becomes the last, and a negative one the first. Where no length can be
/// known, the index stays, and [`unclamped`](Self::unclamped) tells of it.
#[derive(Clone, Debug, Default)]
pub struct ClampIndices {
    /// For each pointer to a run-time array, the way to its struct.
    owners: FxHashMap<Id, Owner>,
    unclamped: Vec<usize>,
}

/// A struct in a buffer, whose last member is a run-time array.
#[derive(Clone, Debug)]
struct Owner {
    ty: Id,
    member: u32,
    storage_class: u32,
    /// A base pointer, and the indices that lead from it to the struct.
    chain: Vec<Id>,
}

/// What stands before the indices of an access chain, beside its base.
#[derive(Clone, Copy)]
struct Chain {
    /// The type of the pointee.
    is_untyped: bool,
    /// An index that steps over whole pointees.
    has_element: bool,
}

impl Chain {
    fn of(op: Op) -> Option<Self> {
        let (is_untyped, has_element) = match op {
            Op::AccessChain | Op::InBoundsAccessChain => (false, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (false, true),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => (true, false),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => (true, true),
            _ => return None,
        };
        Some(Self { is_untyped, has_element })
    }

    /// The position of the first index among the operands.
    fn first_index(self) -> usize {
        1 + usize::from(self.is_untyped) + usize::from(self.has_element)
    }
}

impl ClampIndices {
    /// The pass. It has no options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The word offsets, in the input of the last run, of the instructions with an index that was left:
    /// one into a descriptor array without a size, through a physical pointer, or into an unknown type.
    pub fn unclamped(&self) -> &[usize] {
        &self.unclamped
    }

    fn leave(&mut self, at: Instruction<'_>) {
        if self.unclamped.last() != Some(&at.offset()) {
            self.unclamped.push(at.offset());
        }
    }

    fn access_chain(&mut self, at: Instruction<'_>, chain: Chain, out: &mut Transformer<'_>) {
        let module = out.module();
        let mut operands = at.operands().to_vec();
        let first = chain.first_index();
        if chain.has_element && constant_value(module, operands[first - 1]).is_none() {
            self.leave(at);
        }
        let pointer = module.type_of(operands[0]).filter(|ty| ty.op() == Op::TypePointer);
        let mut ty = module.definition(pointer.map_or(operands[0], |it| it.operands()[1]));
        // An owner's chain is one of typed pointers, without an element.
        let buffer = pointer.map(|it| it.operands()[0]).filter(|&it| is_buffer(it) && first == 1);
        let mut owner = buffer.and_then(|_| self.owners.get(&operands[0]).cloned());

        for position in first..operands.len() {
            let index = operands[position];
            if let Some(holder) = ty.filter(|ty| ty.op() == Op::TypeStruct) {
                let member = constant_value(module, index).map_or(u32::MAX, |it| it as u32);
                ty = holder.operands().get(member as usize).and_then(|&it| module.definition(it));
                owner = buffer
                    .filter(|_| ty.is_some_and(|ty| ty.op() == Op::TypeRuntimeArray))
                    .map(|storage_class| {
                        let chain = operands[..position].to_vec();
                        Owner { ty: holder.words()[1], member, storage_class, chain }
                    });
                continue;
            }
            let measured = owner.take().map(|owner| owner.measure(at, out));
            let length = measured.or_else(|| fixed_length(module, ty?));
            operands[position] = self.index(at, index, length, out);
            ty = ty.and_then(|ty| module.definition(*ty.operands().first()?));
        }

        self.owners.extend(at.result().zip(owner));
        out.emit(at.op(), &[&at.words()[1..3], &operands].concat());
    }

    fn vector_access(&mut self, at: Instruction<'_>, out: &mut Transformer<'_>) {
        let module = out.module();
        let length = module.type_of(at.operands()[0]).and_then(|ty| fixed_length(module, ty));
        let mut words = at.words()[1..].to_vec();
        if let Some(index) = words.last_mut() {
            *index = self.index(at, *index, length, out);
        }
        out.emit(at.op(), &words);
    }

    /// What `at` uses in the place of `index`.
    fn index(
        &mut self,
        at: Instruction<'_>,
        index: Id,
        length: Option<Length>,
        out: &mut Transformer<'_>,
    ) -> Id {
        match (constant_value(out.module(), index), length) {
            (Some(_), None) | (Some(0), Some(Length::Specialised(..))) => return index,
            (Some(value), Some(Length::Fixed(length))) if value < length => return index,
            _ => {}
        }
        let Some(clamped) = length.and_then(|length| clamp(index, length, out)) else {
            self.leave(at);
            return index;
        };
        if out.module().decoration(index, NON_UNIFORM).is_some() {
            out.decorate(clamped, NON_UNIFORM, &[]);
        }
        clamped
    }
}

impl Owner {
    /// Writes the instructions that find the array's length, for the sake of `user`.
    fn measure(&self, user: Instruction<'_>, out: &mut Transformer<'_>) -> Length {
        let mut pointer = self.chain[0];
        if self.chain.len() > 1 {
            let ty = out.ty(Op::TypePointer, &[self.storage_class, self.ty]);
            pointer = out.value(Op::AccessChain, ty, &self.chain);
            if out.module().decoration(user.words()[2], NON_UNIFORM).is_some() {
                out.decorate(pointer, NON_UNIFORM, &[]);
            }
        }
        let uint = out.ty(Op::TypeInt, &[32, 0]);
        Length::Measured(out.value(Op::ArrayLength, uint, &[pointer, self.member]))
    }
}

fn is_buffer(storage_class: u32) -> bool {
    [StorageClass::StorageBuffer as u32, StorageClass::Uniform as u32].contains(&storage_class)
}

fn fixed_length(module: &Module, ty: Instruction<'_>) -> Option<Length> {
    match (ty.op(), ty.operands()) {
        (Op::TypeVector | Op::TypeMatrix, &[_, count]) => Some(Length::Fixed(count.into())),
        (Op::TypeArray, &[_, length]) => {
            Some(constant_value(module, length).map_or(Length::Specialised(length), Length::Fixed))
        }
        _ => None,
    }
}

impl Pass for ClampIndices {
    fn begin(&mut self, _: &mut Transformer<'_>) -> Result<(), Error> {
        *self = Self::new();
        Ok(())
    }

    fn visit(&mut self, at: Instruction<'_>, out: &mut Transformer<'_>) -> Result<(), Error> {
        match at.op() {
            op if let Some(chain) = Chain::of(op) => {
                if at.operands().len() > chain.first_index() + MAX_INDICES {
                    return Err(at.refuse(format!("this has more than {MAX_INDICES} indices")));
                }
                self.access_chain(at, chain, out);
            }
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => self.vector_access(at, out),
            Op::CompositeExtract | Op::CompositeInsert => self.composite_access(at, out),
            Op::CopyObject => {
                let owner = self.owners.get(&at.operands()[0]).cloned();
                self.owners.extend(at.result().zip(owner));
                out.keep(at);
            }
            _ => out.keep(at),
        }
        Ok(())
    }
}
