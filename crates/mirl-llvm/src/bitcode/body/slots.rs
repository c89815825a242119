//! What each number of a value stands for in a function. They go on from the module's constants: first the parameters,
//! then the function's own constants, then the results of instructions.

use std::ops::Range;

use mirl_ir::{Block, Type, Value};

use crate::error::{Error, Result};
use crate::translate::{Held, Label, Local, Names, Translator};
use crate::types::Ty;

/// The slot of a constant stays unseen.
#[derive(Clone, Copy, Debug)]
struct Slot {
    local: Local,
    ty: Ty,
}

const UNSEEN: Slot = Slot { local: Local::Unseen, ty: Ty::VOID };

#[derive(Debug, Default)]
pub(super) struct Slots {
    /// The number of the first.
    first: u32,
    /// The number of the next value that is defined.
    next: u32,
    /// The most values that the body has room for. A use of a later one is refused, so that it costs no memory.
    limit: usize,
    slots: Vec<Slot>,
    pub(super) block_count: usize,
}

impl Slots {
    pub(super) fn reset(&mut self, first: u32, limit: usize) {
        (self.first, self.next, self.limit) = (first, first, limit);
        self.slots.clear();
    }

    #[inline(always)]
    pub(super) fn next(&self) -> u32 {
        self.next
    }

    /// The number of the value that an operand states as a distance back from the next.
    #[inline(always)]
    pub(super) fn absolute(&self, distance: u64) -> u32 {
        self.next.wrapping_sub(distance as u32)
    }

    #[inline(always)]
    fn get(&self, id: u32) -> Option<&Slot> {
        self.slots.get(id.wrapping_sub(self.first) as usize)
    }

    /// The value `id` and its type, if that is a scalar or a vector that a parameter or an instruction has defined.
    #[inline(always)]
    pub(super) fn value(&self, id: u32) -> Option<(Value, Type)> {
        let &Slot { local: Local::One(value), ty: Ty::Leaf(ty) } = self.get(id)? else {
            return None;
        };
        Some((value, ty))
    }

    /// The type of any value that a parameter or an instruction has defined.
    #[inline(always)]
    pub(super) fn ty(&self, id: u32) -> Ty {
        self.get(id).map_or(Ty::VOID, |slot| slot.ty)
    }

    /// What is known of the value `id`, which is no constant, and is used at `at`.
    pub(super) fn local_mut(&mut self, id: u32, at: usize) -> Result<&mut Local> {
        let place = id.wrapping_sub(self.first) as usize;
        if place >= self.limit {
            return Err(self.undefined(at));
        }
        self.slots.resize(self.slots.len().max(place + 1), UNSEEN);
        Ok(&mut self.slots[place].local)
    }

    /// Leaves the numbers `ids` to constants, whose block is at `at`.
    pub(super) fn skip_constants(&mut self, ids: Range<u32>, at: usize) -> Result<()> {
        if ids.start != self.next || self.slots.len() != (self.next - self.first) as usize {
            return Err(Error::malformed(at, "constants follow instructions"));
        }
        self.next = ids.end;
        self.slots.resize((self.next - self.first) as usize, UNSEEN);
        Ok(())
    }

    /// Gives the next number to `held`, which is of type `ty`.
    #[inline(always)]
    pub(super) fn define(&mut self, held: Held, ty: Ty, out: &mut Translator<'_>) -> Result<()> {
        let (place, slot) = ((self.next - self.first) as usize, Slot { local: held.into(), ty });
        self.next += 1;
        match self.slots.get_mut(place).map(|earlier| std::mem::replace(earlier, slot).local) {
            None => self.slots.push(slot),
            Some(Local::Awaited(placeholders)) => {
                out.values.fulfil(placeholders, held, &mut out.code.body, out.code.at)?
            }
            Some(_) => {}
        }
        Ok(())
    }
}

impl Names for Slots {
    #[inline]
    fn block(&self, label: Label) -> Result<Block> {
        match (label.id as usize) < self.block_count {
            true => Ok(Block::from_bits(label.id)),
            false => Err(Error::malformed(label.at, "a block is not defined")),
        }
    }

    fn local(&self, id: u32) -> Local {
        self.get(id).map_or(Local::Unseen, |slot| slot.local)
    }

    fn undefined(&self, at: usize) -> Error {
        Error::malformed(at, "a value is not defined")
    }
}
