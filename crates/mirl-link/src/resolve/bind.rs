//! Points each symbol of each object at the definition that prevailed.
//!
//! Invariant: afterwards a symbol's target has the symbol's kind, or is null or missing, and a call
//! through it has the type that the object declared, if need be by reaching a stub that traps.

use mirl_object::internal::{Symbol, SymbolFlags, SymbolKind};

use super::Resolver;
use crate::error::LinkError;
use crate::options::Options;
use crate::program::{
    Binding, FunctionDef, FunctionId, FunctionSource, Generated, GlobalDef, GlobalSource, Input,
    InputId, Target, object_name,
};

impl<'o> Resolver<'o> {
    pub(super) fn bind_symbols(&mut self, options: &Options) -> Result<(), LinkError> {
        for input in self.program.inputs.keys() {
            let object = self.program.inputs[input].object;
            for (index, symbol) in object.symbols.iter().enumerate() {
                let own = self.program.inputs[input].symbols[index].target;
                let target = self.target(symbol, own, options);
                if !self.suits(&self.program.inputs[input], symbol, target) {
                    return Err(LinkError::KindMismatch {
                        name: symbol.name.to_string(),
                        object: object_name(object),
                    });
                }
                let stub = self.stub(input, symbol, target);
                let prevails = target == own && own != Target::Missing;
                self.program.inputs[input].symbols[index] = Binding { target, stub, prevails };
            }
        }
        Ok(())
    }

    fn target(&self, symbol: &Symbol<'_>, own: Target, options: &Options) -> Target {
        match symbol.kind {
            SymbolKind::FunctionTable => return Target::Table,
            SymbolKind::Section(_) => return Target::Missing,
            _ if symbol.flags.contains(SymbolFlags::LOCAL) => return own,
            _ => {}
        }
        let can_be_null =
            matches!(symbol.kind, SymbolKind::UndefinedFunction { .. } | SymbolKind::UndefinedData);
        let may_be_undefined =
            options.allow_undefined || symbol.flags.contains(SymbolFlags::MAY_BE_UNDEFINED);
        match self.program.find(&symbol.name) {
            Some(target) => target,
            None if can_be_null && symbol.flags.contains(SymbolFlags::WEAK) => Target::Null,
            None if may_be_undefined && symbol.kind == SymbolKind::UndefinedData => Target::Null,
            None => Target::Missing,
        }
    }

    fn suits(&self, input: &Input<'_>, symbol: &Symbol<'_>, target: Target) -> bool {
        let (program, object) = (&self.program, input.object);
        match (target, symbol.kind) {
            (Target::Null | Target::Missing, _) => true,
            (Target::Function(_), kind) => kind.is_function(),
            (Target::Data(_), kind) => kind.is_data(),
            (Target::Table, kind) => kind == SymbolKind::FunctionTable,
            (Target::Global(id), SymbolKind::UndefinedGlobal(ty)) => match &program.globals[id] {
                // Versions of LLVM differ on whether `__memory_base` and its like are mutable.
                GlobalDef { source: GlobalSource::Generated(_), ty: own, .. } => {
                    own.value == ty.value
                }
                global => global.ty == ty,
            },
            (Target::Global(id), SymbolKind::Global(own)) => {
                program.globals[id].ty == object.globals[own as usize].ty
            }
            (Target::Tag(id), SymbolKind::UndefinedTag { ty }) => {
                program.tags[id].ty == input.types[ty as usize]
            }
            (Target::Tag(id), SymbolKind::Tag(own)) => {
                program.tags[id].ty == input.types[object.tags[own as usize] as usize]
            }
            (Target::Global(_) | Target::Tag(_), _) => false,
        }
    }

    fn stub(&mut self, id: InputId, symbol: &'o Symbol<'o>, target: Target) -> Option<FunctionId> {
        let input = &self.program.inputs[id];
        let ty = input.types[input.object.function_type(symbol)? as usize];
        let stub = match target {
            Target::Null => Generated::NullStub,
            Target::Function(function) if self.program.functions[function].ty != ty => {
                Generated::MismatchStub(id)
            }
            _ => return None,
        };
        Some(self.program.functions.push(FunctionDef {
            name: &symbol.name,
            ty,
            source: FunctionSource::Generated(stub),
        }))
    }
}
