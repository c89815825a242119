//! Variadic arguments, which lie in a buffer in the caller's frame.
//!
//! All calls of a function share one buffer: it is filled just before a call, and dead after it.

use mirl_abi::Passing;
use mirl_ir::internal::round_up;
use mirl_ir::{Opcode, Type, Value};

use super::Legaliser;
use super::memory::Access;
use super::val::Val;

impl Legaliser<'_> {
    /// Stores the arguments, and gives their address.
    pub(super) fn pack_variadics(&mut self, args: &[Val]) -> Value {
        if args.is_empty() {
            return self.int(self.pointer, 0).value();
        }
        let buffer = self
            .frame
            .outgoing_variadics
            .unwrap_or_else(|| self.add_slot(0, self.cx.target.stack_align()));
        self.frame.outgoing_variadics = Some(buffer);
        let mut end = 0;
        for &arg in args {
            let Some(room) = self.cx.abi.variadic_slot(arg.ty) else { continue };
            let stored = match self.cx.abi.argument(arg.ty) {
                Passing::Direct(scalar) => self.only_scalar(arg, scalar),
                _ => Val::whole(self.pointer, self.duplicate(arg).value()),
            };
            let stored = if stored.ty.is_int() && stored.bits() < 32 {
                self.widen(stored, false)
            } else {
                stored
            };
            let offset = round_up(end, room.align.into());
            end = offset + room.size;
            let address = self.slot_address(buffer, offset as i64);
            self.store(Access::new(address, room.align), stored);
            let slot = &mut self.out.body.slots[buffer];
            (slot.count, slot.align) = (slot.count.max(end), slot.align.max(Some(room.align)));
        }
        self.slot_address(buffer, 0).value()
    }

    pub(super) fn first_variadic(&mut self) -> Val {
        Val::whole(
            self.pointer,
            self.frame.variadic_arguments.expect("a verified `va.start` has variadic arguments"),
        )
    }

    /// Reads the argument that the pointer at `list` points to, and moves that pointer on.
    pub(super) fn next_variadic(&mut self, list: Val, ty: Type) -> Val {
        let Some(room) = self.cx.abi.variadic_slot(ty) else { return self.temporary(ty) };
        let list = self.natural(list, self.pointer);
        let mut address = self.load(list, self.pointer);
        if room.align > 4 {
            address = self.binary(Opcode::Add, address, i64::from(room.align) - 1);
            address = self.binary(Opcode::And, address, -i64::from(room.align));
        }
        let next = self.binary(Opcode::Add, address, room.size as i64);
        self.store(list, next);
        if self.cx.abi.argument(ty) == Passing::ByReference {
            address = self.load(Access::new(address, room.align), self.pointer);
        }
        self.load(self.natural(address, ty), ty)
    }
}
