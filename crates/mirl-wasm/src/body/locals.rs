//! Locals and globals.
//!
//! A few bytes declare thousands of locals, so one gets its variable only when it is first used.

use mirl_ir::internal::{Inst, Variables};
use mirl_ir::{Item, Opcode, Signature, Type, Value, Var};
use rustc_hash::FxHashSet;
use wasmparser::Operator;

use super::Translator;
use super::code::Code;
use crate::names::Named;

#[derive(Default)]
pub(super) struct Locals<'i, 'a> {
    variables: Variables,
    /// For each run of locals of one type, the index after its last.
    runs: Vec<(u32, Type)>,
    by_index: Vec<Option<Var>>,
    /// The indices that have a variable.
    used: Vec<u32>,
    names: Option<&'i Named<'a>>,
    taken_names: FxHashSet<String>,
}

impl<'i, 'a> Locals<'i, 'a> {
    /// Gives the entry block its parameters, which are the first locals.
    pub(super) fn start(
        &mut self,
        code: &mut Code,
        signature: &Signature,
        names: Option<&'i Named<'a>>,
    ) {
        self.runs.clear();
        self.names = names;
        self.taken_names = FxHashSet::default();
        for (param, index) in signature.params.iter().zip(0..) {
            self.declare(1, param.ty);
            let value = code.body.add_param(code.block, param.ty);
            self.set(code, index, value);
        }
    }

    pub(super) fn declare(&mut self, count: u32, ty: Type) {
        self.runs.push((self.runs.last().map_or(0, |&(end, _)| end) + count, ty));
    }

    pub(super) fn finish(&mut self, code: &mut Code) {
        self.variables.resolve(&mut code.body);
        self.used.drain(..).for_each(|index| self.by_index[index as usize] = None);
    }

    #[inline]
    fn variable(&mut self, index: u32) -> Var {
        if let Some(&Some(known)) = self.by_index.get(index as usize) {
            return known;
        }
        let (_, ty) = self.runs[self.runs.partition_point(|&(end, _)| end <= index)];
        self.by_index.resize(self.by_index.len().max(index as usize + 1), None);
        self.used.push(index);
        *self.by_index[index as usize].insert(self.variables.declare(ty))
    }

    #[inline]
    fn set(&mut self, code: &mut Code, index: u32, value: Value) {
        let variable = self.variable(index);
        self.variables.define(variable, code.block, value);
        if let Some(name) = self.names.and_then(|names| names.get(index)) {
            self.name(code, value, name);
        }
    }

    /// Calls `value` after the first local that holds it. No two values of a body have the same name.
    fn name(&mut self, code: &mut Code, value: Value, name: &str) {
        if code.body.opcode(value).is_literal() || code.body.value_name(value).is_some() {
            return;
        }
        let mut name = name.to_owned();
        while self.taken_names.contains(&name) {
            name += &format!(".{}", value.index());
        }
        code.body.set_value_name(value, &name);
        self.taken_names.insert(name);
    }
}

impl Translator<'_, '_> {
    #[inline]
    pub(super) fn variable(&mut self, operator: &Operator<'_>) -> bool {
        let Self { index, code, locals, .. } = self;
        match *operator {
            Operator::LocalGet { local_index } => {
                let variable = locals.variable(local_index);
                let value = locals.variables.read(&mut code.body, variable, code.block);
                code.push(value);
            }
            Operator::LocalSet { local_index } => {
                let value = code.pop();
                locals.set(code, local_index, value);
            }
            Operator::LocalTee { local_index } => {
                let value = code.pop();
                locals.set(code, local_index, value);
                code.push(value);
            }
            Operator::GlobalGet { global_index } => {
                let symbol = index.symbols.global(global_index);
                let Item::Global(global) = &index.module.declaration(symbol).item else {
                    unreachable!("it was declared as a global")
                };
                let value =
                    code.append(Inst::new(Opcode::GlobalGet, &[]).with_symbol(symbol), global.ty);
                code.push(value);
            }
            Operator::GlobalSet { global_index } => {
                let set = Inst::new(Opcode::GlobalSet, &[code.pop()]);
                code.append(set.with_symbol(index.symbols.global(global_index)), Type::VOID);
            }
            _ => return false,
        }
        true
    }
}
