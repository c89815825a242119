//! Wasm globals that start as an address.
//!
//! A linker gives such a global its constant if it gets the object in memory. The binary form has relocations only for
//! code, data and custom sections, so in a file a constructor sets the global, ahead of all others.

use mirl_ir::{Global, Item, Resolution, Symbol, Threading};
use mirl_object::{
    FuncType, Function, InitFunction, Reloc, RelocKind, SymbolFlags, SymbolKind, ValType,
};

use super::assembly::Assembly;
use crate::error::EmitError;

const CONSTRUCTOR: &str = "__mirl_init_globals";

const NO_LOCALS: u8 = 0;
const END: u8 = 0x0b;
const GLOBAL_SET: u8 = 0x24;
const I32_CONST: u8 = 0x41;
const I64_CONST: u8 = 0x42;

impl<'m> Assembly<'m> {
    /// Gives each such global the relocation for its address.
    pub(super) fn add_global_addresses(&mut self) -> Result<(), EmitError> {
        for (symbol, global) in self.address_globals() {
            let (of, addend) = global.address.expect("it starts as an address");
            let reloc = Reloc::new(self.pointer_kind(of), 0, self.symbol(of)?, addend);
            let stored = self.stored_global(symbol)?;
            *stored = mirl_object::Global::at_address(stored.ty(), reloc);
        }
        Ok(())
    }

    /// Moves those relocations into a constructor.
    pub(super) fn construct_globals(&mut self) -> Result<(), EmitError> {
        let (mut code, mut relocs) = (vec![NO_LOCALS], Vec::new());
        let mut emit = |opcode, kind: RelocKind, symbol, addend| {
            code.push(opcode);
            let site = code.len();
            relocs.push(Reloc::new(kind, site as u32, symbol, addend));
            code.resize(site + kind.encoding().size(), 0);
            kind.encoding().fill(&mut code[site..], 0);
        };
        for (symbol, global) in self.address_globals() {
            self.check_constructible(symbol, global)?;
            let stored = self.stored_global(symbol)?;
            let (ty, reloc) = (stored.ty(), *stored.address().expect("it has been given one"));
            *stored = mirl_object::Global::new(ty, 0);
            let is_function = self.object.symbols()[reloc.index() as usize].kind().is_function();
            let (opcode, kind) = match (ty.value() == ValType::I64, is_function) {
                (false, false) => (I32_CONST, RelocKind::MemoryAddrSleb),
                (false, true) => (I32_CONST, RelocKind::TableIndexSleb),
                (true, false) => (I64_CONST, RelocKind::MemoryAddrSleb64),
                (true, true) => (I64_CONST, RelocKind::TableIndexSleb64),
            };
            emit(opcode, kind, reloc.index(), reloc.addend());
            emit(GLOBAL_SET, RelocKind::GlobalIndexLeb, self.symbol(symbol)?, 0);
        }
        if relocs.is_empty() {
            return Ok(());
        }
        code.push(END);
        let ty = self.type_index(&FuncType::new([], []));
        let kind = SymbolKind::Function(self.object.add_function(Function::new(ty, code, relocs)));
        let symbol = mirl_object::Symbol::new(CONSTRUCTOR, kind, SymbolFlags::LOCAL);
        let symbol = self.object.add_symbol(symbol);
        self.object.add_init_function(InitFunction::new(0, symbol));
        // Constructors of one priority run in the order of this list.
        self.object.init_functions_mut().rotate_right(1);
        Ok(())
    }

    fn check_constructible(&self, symbol: Symbol, global: &Global) -> Result<(), EmitError> {
        let declaration = self.cx.module().declaration(symbol);
        let obstacle = if !global.mutable {
            "it is readonly"
        } else if declaration.resolution() != Resolution::Own {
            "another object's definition may take its place"
        } else if matches!(self.cx.target().threading(), Threading::Threaded { .. }) {
            "each thread has its own"
        } else {
            return Ok(());
        };
        let (symbol, offset) =
            (self.cx.module().name(symbol).to_owned(), declaration.origin.offset());
        Err(EmitError::GlobalAddress { symbol, obstacle, offset })
    }

    fn address_globals(&self) -> impl Iterator<Item = (Symbol, &'m Global)> + use<'m> {
        let module = self.cx.module();
        self.cx.definitions().filter_map(|symbol| match &module.declaration(symbol).item {
            Item::Global(global) => global.address.map(|_| (symbol, global)),
            Item::Function(_) | Item::Data(_) | Item::Alias(_) | Item::Tag(_) => None,
        })
    }

    fn stored_global(&mut self, symbol: Symbol) -> Result<&mut mirl_object::Global, EmitError> {
        let SymbolKind::Global(index) = self.kind_of(symbol)? else {
            unreachable!("a global that is defined has such a symbol")
        };
        Ok(&mut self.object.globals_mut()[index as usize])
    }
}
