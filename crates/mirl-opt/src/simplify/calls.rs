//! Calls whose callee is known.

use mirl_ir::internal::Inst;
use mirl_ir::{Opcode, Type, Value};

use super::Walk;

impl Walk<'_> {
    pub(super) fn make_direct(&mut self, call: Value, inst: &Inst) {
        let (&address, args) =
            self.body.operands(call).split_last().expect("a verified call has its address last");
        let callee = *self.body.inst(address);
        if callee.opcode == Opcode::Address
            && self.body.ty(address) == Type::PTR
            && self.cx.module.signature(callee.symbol())
                == Some(&self.body.signatures()[inst.signature()])
            && let declaration = self.cx.module.declaration(callee.symbol())
            && declaration.address_resolution(self.cx.relocation_model) == declaration.resolution()
        {
            let args = args.to_vec();
            let opcode =
                if inst.opcode == Opcode::CallIndirect { Opcode::Call } else { Opcode::Invoke };
            self.has_changed = true;
            *self.body.inst_mut(call) =
                self.body.list(opcode, args).with_symbol(callee.symbol()).with_flags(inst.flags);
        }
    }

    /// `memcmp(a, b, n) == 0` as a comparison of two loads, for an `n` that one load takes.
    pub(super) fn equality_of_bytes(&mut self, opcode: Opcode, call: Value) -> Option<Value> {
        let &[a, b, length] = self.body.operands(call) else { return None };
        let length = self.body.as_constant(length).filter(|it| matches!(it, 1 | 2 | 4 | 8))?;
        let now = self.state.memory.version;
        let is_current = self.info(call).version == now;
        (is_current && self.cx.is_memcmp(self.body.inst(call).symbol())).then_some(())?;
        let [a, b] = [a, b].map(|address| {
            let inst = Inst::new(Opcode::Load, &[address]).with_align(1);
            let load = self.body.make(inst, Type::working_int(8 * length as u32));
            self.settle(load)
        });
        Some(self.compare(opcode, a, b))
    }

    /// Passes `any` where the callee does not look, so that the argument need not be computed.
    pub(super) fn drop_unused_arguments(&mut self, call: Value) {
        let callee = self.ipo.callee(self.cx, self.body.inst(call).symbol());
        let mut unused = callee.map_or(0, |callee| callee.unused_params);
        while unused != 0 {
            let position = unused.trailing_zeros() as usize;
            unused &= unused - 1;
            let arg = self.body.operands(call)[position];
            if self.body.opcode(arg) != Opcode::Any
                && !self.body.ty(arg).is_reference()
                && !self.cx.module.types().holds_roots(self.body.ty(arg))
            {
                let any = self.body.any(self.body.ty(arg));
                self.body.operands_mut(call)[position] = self.intern(any);
                self.has_changed = true;
            }
        }
    }
}
