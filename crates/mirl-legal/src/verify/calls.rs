//! Calls, parameters and returns against machine signatures.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::{
    CallInfo, Callee, Features, Flags, Opcode, Param, Signature, SignatureRef, Type, Value,
};

use super::error::{Rule, require};
use super::{Checker, Place};

impl Checker<'_> {
    pub(super) fn call(&self, call: Value, (block, position): Place) -> Result<(), Rule> {
        let CallInfo { callee, args, .. } =
            self.body.call_info(call).ok_or(Rule::Reference("callee"))?;
        let signature = self.machine_type_of(callee)?;
        self.have_types(args.iter().copied(), types(&signature.params), |found, expected| {
            Rule::Call { found, expected }
        })?;
        self.can_return(signature.results.len())?;
        if !self.body.inst(call).flags.contains(Flags::MUST_TAIL) {
            return self.gives(call, types(&signature.results));
        }
        self.needs(Features::TAIL_CALL)?;
        let ends_block =
            self.body.opcode(self.body.insts(block)[position + 1]) == Opcode::Unreachable;
        let results =
            self.cx.module.types().are_subtypes(&signature.results, &self.signature.results);
        require(ends_block && results, Rule::TailCall)?;
        self.gives(call, None)
    }

    /// Checks the entry's parameters, or the operands of a `ret`, against one side of the function's machine type.
    pub(super) fn fits_signature(&self, values: &[Value], declared: &[Param]) -> Result<(), Rule> {
        self.can_return(self.signature.results.len())?;
        self.have_types(values.iter().copied(), types(declared), |found, expected| {
            Rule::Signature { found, expected }
        })
    }

    fn can_return(&self, count: usize) -> Result<(), Rule> {
        if count > 1 { self.needs(Features::MULTIVALUE) } else { Ok(()) }
    }

    /// The `signature` of a call through `callee`, which must be a `ty`.
    fn called_as(
        &self,
        callee: Value,
        ty: Type,
        signature: SignatureRef,
    ) -> Result<Signature, Rule> {
        self.have_types([callee], [ty], |found, expected| Rule::Operands { found, expected })?;
        self.body.signatures().get(signature).cloned().ok_or(Rule::Reference("signature"))
    }

    fn machine_type_of(&self, callee: Callee) -> Result<Signature, Rule> {
        match callee {
            Callee::Direct(symbol) => {
                let signature = self.cx.signature(symbol).ok_or(Rule::Reference("function"))?;
                Ok(self.cx.abi.lower(signature))
            }
            Callee::Indirect { address, signature } => {
                self.called_as(address, self.pointer, signature)
            }
            Callee::Reference { reference, signature } => {
                let heap = self.body.ty(reference).heap_type().filter(|heap| heap.id().is_some());
                self.called_as(reference, heap.map_or(Type::VOID, |_| Type::FUNCREF), signature)
            }
            Callee::Table { table, index, signature } => {
                let table = self.cx.module.table(table).ok_or(Rule::Reference("table"))?;
                self.called_as(index, table.limits.index, signature)
            }
            Callee::Libcall(number) => {
                let libcall = self.function.libcalls().get(number as usize);
                Ok(libcall.ok_or(Rule::Reference("libcall"))?.signature.clone())
            }
        }
    }
}

fn types(params: &[Param]) -> impl Iterator<Item = Type> {
    params.iter().map(|param| param.ty)
}
