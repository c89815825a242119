//! Calls. One within a `try_table` is an invoke, unless it is a tail call, which leaves the handlers behind.

use mirl_ir::{Flags, Opcode, Signature, Type, Value};
use wasmparser::Operator::{self, *};

use super::Translator;
use super::code::Values;

impl Translator<'_, '_> {
    pub(super) fn call(&mut self, operator: &Operator<'_>) -> bool {
        let (index, code) = (self.index, &mut self.code);
        let is_tail = matches!(
            operator,
            ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. }
        );
        let (type_index, table) = match *operator {
            Call { function_index } | ReturnCall { function_index } => {
                let callee = index.symbols.function(function_index);
                let signature = index.module.signature(callee).expect("it is a function");
                let args = code.pop_many(signature.params.len());
                let opcodes = [Opcode::Call, Opcode::Invoke];
                self.finish_call(opcodes, &args, callee.as_bits(), signature, is_tail);
                return true;
            }
            CallIndirect { type_index, table_index }
            | ReturnCallIndirect { type_index, table_index } => (type_index, Some(table_index)),
            CallRef { type_index } | ReturnCallRef { type_index } => (type_index, None),
            _ => return false,
        };
        let signature = index.types.signature(type_index);
        let mut operands = code.pop_many(signature.params.len() + 1);
        operands.extend(table.map(|table| code.body.entity(index.symbols.table(table), 0)));
        let immediate = code.body.import_signature(signature).as_bits();
        let opcodes = [Opcode::CallIndirect, Opcode::InvokeIndirect];
        self.finish_call(opcodes, &operands, immediate, signature, is_tail);
        true
    }

    fn finish_call(
        &mut self,
        [call, invoke]: [Opcode; 2],
        operands: &[Value],
        immediate: u32,
        signature: &Signature,
        is_tail: bool,
    ) {
        let is_invoke = !is_tail && self.handlers.any();
        let (code, mut types) = (&mut self.code, signature.results.iter().map(|result| result.ty));
        let inst = code.body.instruction(if is_invoke { invoke } else { call }, operands);
        let flags = if is_tail { Flags::MUST_TAIL } else { Flags::empty() };
        let first = types.next();
        let inst = inst.with_immediate(immediate).with_flags(flags);
        let call = code.append(inst, first.unwrap_or(Type::VOID));
        let later = types.map(|ty| code.body.add_result(call, ty));
        let results: Values = first.map(|_| call).into_iter().chain(later).collect();
        if is_tail {
            code.emit(Opcode::Ret, &results, Type::VOID);
            self.dead_depth = Some(0);
        } else if is_invoke {
            let next = code.body.add_block();
            signature.results.iter().for_each(|result| _ = code.body.add_param(next, result.ty));
            self.add_edges(Some((next, &results)));
            self.enter(next, self.code.stack.len());
        } else {
            code.stack.extend(results);
        }
    }
}
