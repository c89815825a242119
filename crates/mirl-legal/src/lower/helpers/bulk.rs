//! Copying and filling without `bulk-memory`: eight bytes at a time, then the rest one by one.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::lower::Legaliser;
use crate::lower::memory::Access;
use crate::lower::val::Val;

impl Legaliser<'_> {
    pub(super) fn bulk_in_loops(&mut self, opcode: Opcode, to: Val, source: Val, length: Val) {
        if opcode == MemFill {
            let pattern = self.repeat_byte(source, Type::I64);
            return self.sweep(to, length, false, |this, _, ty| this.resize(pattern, ty, false));
        }
        let read = |this: &mut Self, offset, ty| {
            let address = this.binary(Add, source, offset);
            this.load(Access::new(address, 1), ty)
        };
        let is_upward = self.compare(Ugt, to, source);
        self.when(is_upward, |this| this.sweep(to, length, true, read));
        let is_downward = self.compare(Ult, to, source);
        self.when(is_downward, |this| this.sweep(to, length, false, read));
    }

    /// Stores what `chunk` gives for each offset, from the start of the range or from its end.
    fn sweep(
        &mut self,
        to: Val,
        length: Val,
        from_end: bool,
        chunk: impl Fn(&mut Self, Val, Type) -> Val,
    ) {
        let mut left = length;
        for (ty, size) in [(Type::I64, 8), (Type::I8, 1)] {
            let (turn, [before]) = self.start_loop([left]);
            let (is_done, after) = (self.compare(Ult, before, size), self.out.body.add_block());
            self.leave_if(is_done, &after.into());
            let fewer = self.binary(Sub, before, size);
            let offset = if from_end { fewer } else { self.binary(Sub, length, before) };
            let (address, val) = (self.binary(Add, to, offset), chunk(self, offset, ty));
            self.store(Access::new(address, 1), val);
            let again = self.jump_with(turn, &[fewer]);
            self.jump(&again);
            (self.block, left) = (after, before);
        }
    }
}
