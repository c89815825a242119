//! Adds encoded functions to the object, and the helpers that they call.

use mirl_ir::Comdat;
use mirl_legal::Legaliser;
use mirl_object::internal::{Function, Reloc, SymbolFlags, SymbolKind};

use super::describe::Marked;
use super::{Assembly, Twins};
use crate::code::{Code, Encoded, Fixup, Referent};
use crate::error::EmitError;
use crate::generator::Generator;

impl Assembly<'_> {
    pub(super) fn add_functions(
        &mut self,
        codes: Vec<Encoded>,
        twins: &Twins,
    ) -> Result<(), EmitError> {
        let (cx, module) = (self.cx, self.cx.module);
        self.object.functions.reserve(codes.len());
        let mut distinct =
            cx.functions().zip(codes).filter(|&(function, _)| twins[function].is_none());
        distinct.try_for_each(|(function, Encoded { code, marks, .. })| {
            if let Some(marks) = marks {
                let (index, symbol) = (self.object.functions.len() as u32, self.symbol(function)?);
                self.marked.push(Marked { index, symbol, marks });
            }
            self.add_function(code, module.declaration(function).comdat)
        })
    }

    /// A helper is weak and hidden, so that a link keeps one copy and exports none.
    pub(super) fn add_helpers(&mut self) -> Result<(), EmitError> {
        let (mut legaliser, mut generator) =
            (Legaliser::new(self.cx), Generator::new(self.cx, false));
        while let Some((symbol, routine)) = self.missing_helpers.pop() {
            legaliser.helper(routine.helper.expect("it is a helper"));
            let helper = generator.helper(&routine, legaliser.storage_mut())?;
            let symbol = &mut self.object.symbols[symbol as usize];
            symbol.kind = SymbolKind::Function(self.object.functions.len() as u32);
            symbol.flags = SymbolFlags::WEAK | SymbolFlags::HIDDEN;
            self.add_function(helper.code, None)?;
        }
        Ok(())
    }

    fn add_function(&mut self, code: Code, comdat: Option<Comdat>) -> Result<(), EmitError> {
        let relocate = |Fixup { kind, offset, referent, addend }| {
            let index = match referent {
                Referent::Symbol(symbol) => self.symbol(symbol)?,
                Referent::Libcall(routine) => self.routine(&code.libcalls[routine as usize])?,
                Referent::CallType(ty) => self.type_index(code.call_types[ty as usize].clone()),
                Referent::Linker(which) => self.synthetic(which)?,
            };
            Ok(Reloc { kind, offset, index, addend })
        };
        let relocs = code.fixups.into_iter().map(relocate).collect::<Result<_, EmitError>>()?;
        let ty = self.type_index(code.ty);
        self.object.functions.push(Function {
            ty,
            body: code.bytes.into(),
            relocs,
            comdat: comdat.map(Comdat::as_bits),
        });
        self.assumes_one_thread |= code.assumes_one_thread;
        Ok(())
    }
}
