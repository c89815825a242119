//! The builder's methods that state debug info.

use super::{FunctionBuilder, Var};
use crate::body::{Inst, Origin};
use crate::debug::body_info::{BodyDebugInfo, Site, StackLocation, ValueLocation};
use crate::debug::{InlinedCall, Location, Part};
use crate::{Opcode, Slot, Value, VerifyCause};

/// Debug info for [debuggers](crate::debug). None of them changes optimised code.
impl FunctionBuilder<'_> {
    /// Says where the instructions that follow come from, for debuggers and for errors.
    pub fn set_location(&mut self, location: impl Into<Option<Location>>) {
        self.debug_info();
        self.location = location.into();
    }

    /// Says that the front end has put a callee's code in the place of the call at `location`.
    /// The result goes into the `inlined_at` of that code's locations and variables.
    pub fn inlined_call(&mut self, location: Location) -> InlinedCall {
        self.debug_info().calls.push(location)
    }

    /// Says that a variable lies in `slot`, `offset` bytes after its start, wherever the variable is in scope.
    #[track_caller]
    pub fn debug_slot(&mut self, variable: impl Into<Part>, slot: Slot, offset: i64) {
        if let Some(slot) = self.own(slot, self.body.slots.len()) {
            let stored = StackLocation { part: variable.into(), slot, offset };
            self.debug_info().stack_locations.push(stored);
        }
    }

    /// Says that a variable is whatever `var` is given from now on.
    #[track_caller]
    pub fn debug_var(&mut self, variable: impl Into<Part>, var: Var) {
        self.debug_info();
        if let Some(var) = self.own_var(var) {
            self.variables.show(var, variable.into());
        }
    }

    /// Says that a variable has `value` from here on. If that is [`any`](Self::any), it has none.
    #[track_caller]
    pub fn debug_value(&mut self, variable: impl Into<Part>, value: Value) {
        if let Some(value) = self.own(value, self.body.value_count()) {
            self.bind(variable.into(), value, false);
        }
    }

    /// Says that a variable lies in memory at `address` from here on.
    #[track_caller]
    pub fn debug_address(&mut self, variable: impl Into<Part>, address: Value) {
        if let Some(address) = self.own(address, self.body.value_count()) {
            self.bind(variable.into(), address, true);
        }
    }

    #[track_caller]
    pub(super) fn bind(&mut self, part: Part, mut value: Value, is_address: bool) {
        if self.is_terminated() {
            return self.fail(VerifyCause::Terminated, None);
        }
        // A location cannot name the address of a symbol or a wide constant, but it can name a copy.
        let needs_copy = self.body.opcode(value) != Opcode::Any
            && ValueLocation::of(&self.body, value, is_address).is_none();
        if needs_copy {
            self.start_site();
            let (copy, ty) = (Inst::new(Opcode::Freeze, &[value]), self.body.ty(value));
            value = self.body.append(self.block, copy, ty);
        }
        let (block, location) = (self.block, ValueLocation::of(&self.body, value, is_address));
        self.debug_info().bind(block, part, location);
    }

    /// Gives the next instruction a site of its own, so that a binding can stand between any two.
    #[inline]
    pub(super) fn start_site(&mut self) {
        if let Some(info) = &mut self.body.debug_info {
            self.body.cursor =
                info.add_site(Site { text: Origin::default(), location: self.location });
        }
    }

    fn debug_info(&mut self) -> &mut BodyDebugInfo {
        self.body.debug_info.get_or_insert_default()
    }
}
