//! Calls whose callee is known.

use mirl_ir::internal::Inst;
use mirl_ir::{CallInfo, Callee, Linkage, Opcode, Signature, Symbol, Type, Value};

use super::Walk;
use crate::references::uncast;

impl Walk<'_> {
    pub(super) fn make_direct(&mut self, call: Value, inst: &Inst) {
        let CallInfo { callee, args, .. } = self.body.call_info(call).expect("it is a call");
        let Some(function) = self.known_callee(callee, &self.body.signatures()[inst.signature()])
        else {
            return;
        };
        let (args, opcode) = (
            args.to_vec(),
            if inst.opcode == Opcode::CallIndirect { Opcode::Call } else { Opcode::Invoke },
        );
        *self.body.inst_mut(call) =
            self.body.list(opcode, args).with_symbol(function).with_flags(inst.flags);
        // The function may give subtypes of what the call stated.
        let results = &self.cx.module.signature(function).expect("it is a function").results;
        self.body
            .results(call)
            .zip(results)
            .for_each(|(result, own)| self.body.set_type(result, own.ty));
        self.has_changed = true;
    }

    /// The function that a call with the signature `stated` is sure to run.
    fn known_callee(&self, callee: Callee, stated: &Signature) -> Option<Symbol> {
        let (module, types) = (self.cx.module, self.cx.module.types());
        let named = |value| {
            Some(self.body.inst(value)).filter(|it| it.opcode == Opcode::Address).map(Inst::symbol)
        };
        let takes_call = |&function: &Symbol| {
            module.declaration(function).linkage != Linkage::WeakImport
                && module.signature(function).is_some_and(|own| types.is_subsignature(own, stated))
        };
        let function = match callee {
            Callee::Indirect { address, .. } => {
                named(address).filter(|&it| module.signature(it) == Some(stated))?
            }
            Callee::Reference { reference, .. } => {
                named(uncast(self.body, reference)).filter(takes_call)?
            }
            Callee::Table { table, index, .. } => {
                let function = self.known_entry(table, index).filter(takes_call)?;
                let own = module.signature(function)?;
                let both = types.function_type(own).zip(types.function_type(stated));
                (own == stated
                    || both.is_some_and(|(own, stated)| types.is_heap_subtype(own, stated)))
                .then_some(function)?
            }
            Callee::Direct(_) | Callee::Libcall(_) => return None,
        };
        let declaration = module.declaration(function);
        (declaration.address_resolution(self.cx.relocation_model) == declaration.resolution())
            .then_some(function)
    }

    /// The function that `table` always has at `index`.
    pub(super) fn known_entry(&self, table: Symbol, index: Value) -> Option<Symbol> {
        let function = self.ipo.summary.usage.entry(table, self.body.as_constant(index)?);
        function.filter(|&function| self.cx.may_name(self.ipo.own, function))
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

    /// Passes a literal where the callee does not look, so that the argument need not be computed.
    pub(super) fn drop_unused_arguments(&mut self, call: Value) {
        let symbol = self.body.inst(call).symbol();
        let callee = self.ipo.callee(self.cx, symbol);
        let mut unused = callee.map_or(0, |callee| callee.unused_params);
        while unused != 0 {
            let position = unused.trailing_zeros() as usize;
            unused &= unused - 1;
            let arg = self.body.operands(call)[position];
            let ty =
                self.cx.module.signature(symbol).expect("it is a function").params[position].ty;
            let is_null =
                self.body.as_constant(arg) == Some(0) && (ty == Type::ROOT || ty.is_reference());
            if self.body.opcode(arg) != Opcode::Any
                && !is_null
                && let Some(filler) = self.filler(ty)
            {
                self.body.operands_mut(call)[position] = filler;
                self.has_changed = true;
            }
        }
    }

    /// A literal for a `ty` that the program will not look at. An arbitrary reference may trap, and a collector would
    /// follow an arbitrary root.
    pub(super) fn filler(&mut self, ty: Type) -> Option<Value> {
        if ty.is_reference() || self.cx.module.types().holds_roots(ty) {
            return ty.has_zero().then(|| self.constant(ty, 0));
        }
        let any = self.body.any(ty);
        Some(self.intern(any))
    }
}
