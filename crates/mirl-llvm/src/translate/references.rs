//! Rewrites what LLVM does with references by way of pointers, once a body is whole.
//!
//! An `alloca` of a reference becomes a variable in SSA form, an access to a global or a table that instruction, and a call
//! through a `funcref` one through a table. Cost: nothing for a body without any, and else two sweeps and SSA construction.

use mirl_ir::analysis::Cfg;
use mirl_ir::internal::{Body, Inst, Variables};
use mirl_ir::{Block, Callee, Flags, Item, Opcode, Slot, Type, Value, Var};
use rustc_hash::FxHashMap;

use super::Emitter;
use crate::error::{Error, Result};
use crate::types::VARIABLE;

struct Rewriter<'e, 'm> {
    code: &'e mut Emitter<'m>,
    variables: Variables,
    slots: FxHashMap<Slot, Var>,
    /// What each load of a variable gives.
    loaded: FxHashMap<Value, Value>,
}

pub(super) fn rewrite(code: &mut Emitter<'_>) -> Result<()> {
    let (mut variables, mut slots) = (Variables::arbitrary_at_first(), FxHashMap::default());
    for (slot, own) in code.body.slots.iter_mut().filter(|(_, own)| own.ty.is_reference()) {
        slots.insert(slot, variables.declare(own.ty));
        (own.ty, own.count) = (Type::I8, 1);
    }
    if let Some(info) = &mut code.body.debug_info {
        info.stack_locations.retain(|location| !slots.contains_key(&location.slot));
    }
    let mut cfg = Cfg::default();
    cfg.compute(&code.body);
    let unreachable = code.body.blocks().filter(|&block| !cfg.is_reachable(block));
    let mut rewriter = Rewriter { code, variables, slots, loaded: FxHashMap::default() };
    for block in cfg.order().iter().copied().chain(unreachable) {
        for inst in rewriter.code.body.insts(block).to_vec() {
            rewriter.instruction(inst, block, cfg.is_reachable(block))?;
        }
        let Emitter { body, insts, .. } = rewriter.code;
        body.set_insts(block, &std::mem::take(insts));
    }
    rewriter.finish()
}

impl Rewriter<'_, '_> {
    fn instruction(&mut self, value: Value, block: Block, is_reachable: bool) -> Result<()> {
        let body = &mut self.code.body;
        let inst = *body.inst(value);
        body.cursor = body.origin(value);
        match inst.opcode {
            Opcode::Load | Opcode::Store => return self.access(value, block, is_reachable),
            Opcode::PtrAdd if body.ty(value) == VARIABLE => {}
            Opcode::LifetimeStart | Opcode::LifetimeEnd
                if self.variable_at(inst.operand(0)).is_some() => {}
            _ => match self.code.body.call_info(value).map(|call| call.callee) {
                Some(Callee::Reference { reference, .. }) => return self.call(value, reference),
                _ => self.code.insts.push(value),
            },
        }
        Ok(())
    }

    fn variable_at(&self, address: Value) -> Option<Var> {
        let inst =
            Some(self.code.body.inst(address)).filter(|inst| inst.opcode == Opcode::SlotAddress)?;
        self.slots.get(&inst.slot()).copied()
    }

    fn access(&mut self, access: Value, block: Block, is_reachable: bool) -> Result<()> {
        let (module, body) = (&self.code.index.module, &self.code.body);
        let (address, stored) = (body.operands(access)[0], body.operands(access).get(1).copied());
        let (ty, place) = (body.ty(stored.unwrap_or(access)), *body.inst(address));
        if !ty.is_reference() && body.ty(address) != VARIABLE {
            self.code.insts.push(access);
            return Ok(());
        }
        if let Some(var) =
            self.variable_at(address).filter(|_| place.offset() == 0 && ty.is_reference())
        {
            let body = &mut self.code.body;
            match stored.map(|stored| *self.loaded.get(&stored).unwrap_or(&stored)) {
                Some(stored) if is_reachable => self.variables.define(var, block, stored),
                Some(_) => {}
                None if is_reachable => {
                    _ = self.loaded.insert(access, self.variables.read(body, var, block))
                }
                None => _ = self.loaded.insert(access, body.any(ty)),
            }
            return Ok(());
        }
        let names_global = place.opcode == Opcode::Address
            && matches!(module.resolved_item(place.symbol()), Some(Item::Global(_)));
        let inst = if names_global {
            let opcode = if stored.is_some() { Opcode::GlobalSet } else { Opcode::GlobalGet };
            Inst::new(opcode, stored.as_slice()).with_symbol(place.symbol())
        } else if let Some([table, index]) = self.entry_at(address) {
            match stored {
                Some(stored) => Inst::new(Opcode::TableSet, &[table, index, stored]),
                None => Inst::new(Opcode::TableGet, &[table, index]),
            }
        } else if self.code.body.ty(address) == VARIABLE {
            return Err(refusal(&self.code.body, access, "this use of `addrspace(1)`"));
        } else {
            return Err(refusal(&self.code.body, access, "a reference in memory"));
        };
        *self.code.body.inst_mut(access) = inst;
        self.code.insts.push(access);
        Ok(())
    }

    /// The table and the index that `address` stands for. An entry has the size of one byte.
    fn entry_at(&mut self, mut address: Value) -> Option<[Value; 2]> {
        let (code, mut index) = (&mut *self.code, None);
        // One `getelementptr` adds a value and a constant, and a few of them may follow one another.
        for _ in 0..8 {
            let inst = *code.body.inst(address);
            if inst.opcode == Opcode::Address {
                code.index.module.table(inst.symbol())?;
                let index = index.unwrap_or_else(|| code.body.constant(Type::I32, 0));
                return Some([code.body.entity(inst.symbol(), 0), index]);
            }
            let step = (inst.opcode == Opcode::PtrAdd).then(|| inst.operand(1))?;
            let step = code.resize(step, Type::I32, Opcode::Sext);
            index = Some(index.map_or(step, |known| code.binary(Opcode::Add, known, step)));
            address = inst.operand(0);
        }
        None
    }

    /// The entry is cleared after the call where there is room for that, so that it keeps nothing alive.
    fn call(&mut self, call: Value, reference: Value) -> Result<()> {
        let code = &mut *self.code;
        let table = code.index.call_table.ok_or_else(|| {
            refusal(&code.body, call, "a call through a `funcref` in a file that declares none")
        })?;
        let (table, first) = (code.body.entity(table, 0), code.body.constant(Type::I32, 0));
        code.effect(Opcode::TableSet, &[table, first, reference]);
        let (mut inst, mut operands) = (*code.body.inst(call), code.body.operands(call).to_vec());
        operands.splice(operands.len() - 1.., [first, table]);
        inst.flags = inst.flags.difference(Flags::TAIL);
        *code.body.inst_mut(call) = code.body.with_operands(inst, &operands);
        code.insts.push(call);
        if inst.opcode == Opcode::CallIndirect && !inst.flags.contains(Flags::MUST_TAIL) {
            let null = code.body.constant(Type::FUNCREF, 0);
            code.effect(Opcode::TableSet, &[table, first, null]);
        }
        Ok(())
    }

    /// Puts the values of variables in the place of their loads, and refuses any pointer that is left.
    fn finish(mut self) -> Result<()> {
        for block in self.code.body.blocks() {
            let body = &self.code.body;
            let passed = body
                .edges(block)
                .flat_map(|edge| body.args(edge))
                .map(|&arg| (body.terminator(block), arg));
            let taken = body
                .insts(block)
                .iter()
                .flat_map(|&inst| body.operands(inst).iter().map(move |&it| (inst, it)));
            for (user, used) in taken.chain(passed) {
                if body.ty(used) == VARIABLE {
                    return Err(refusal(body, user, "this use of `addrspace(1)`"));
                } else if self.variable_at(used).is_some() {
                    return Err(refusal(body, user, "this use of the address of a reference"));
                }
            }
            let (body, loaded) = (&mut self.code.body, &self.loaded);
            body.map_bound(block, |value| (!loaded.contains_key(&value)).then_some(value));
            body.map_uses(block, |_, value| *loaded.get(&value).unwrap_or(&value));
        }
        self.variables.resolve(&mut self.code.body);
        Ok(())
    }
}

fn refusal(body: &Body, inst: Value, what: &str) -> Error {
    Error::unsupported(body.text_origin(body.origin(inst)).offset().unwrap_or(0), what)
}
