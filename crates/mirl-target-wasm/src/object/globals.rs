//! Wasm globals that start as an address.
//!
//! A linker gives such a global its constant if it gets the object in memory. The binary form has relocations only for
//! code, data and custom sections, so in a file a constructor sets the global, ahead of all others. So it does in
//! position-independent code, whose addresses are no constants.

use mirl_ir::{Global, Item, Resolution, Symbol, Threading};
use mirl_legal::AddressForm;
use mirl_object::{FuncType, Function, InitFunction, Reloc, RelocKind, SymbolFlags, SymbolKind};
use wasm_encoder::Encode;

use super::assembly::Assembly;
use crate::encoded::{LinkerSymbol, constant_kind};
use crate::error::EmitError;

const CONSTRUCTOR: &str = "__mirl_init_globals";

const NO_LOCALS: u8 = 0;
const END: u8 = 0x0b;
const GLOBAL_GET: u8 = 0x23;
const GLOBAL_SET: u8 = 0x24;
const I32_CONST: u8 = 0x41;
const I64_CONST: u8 = 0x42;
const I32_ADD: u8 = 0x6a;
const I64_ADD: u8 = 0x7c;

struct Constructor {
    code: Vec<u8>,
    relocs: Vec<Reloc>,
}

impl Constructor {
    fn relocated(&mut self, opcode: u8, kind: RelocKind, symbol: u32, addend: i64) {
        self.code.push(opcode);
        let site = self.code.len();
        self.relocs.push(Reloc::new(kind, site as u32, symbol, addend));
        self.code.resize(site + kind.encoding().size(), 0);
        kind.encoding().fill(&mut self.code[site..], 0);
    }

    fn global(&mut self, opcode: u8, symbol: u32) {
        self.relocated(opcode, RelocKind::GlobalIndexLeb, symbol, 0);
    }
}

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
        let mut constructor = Constructor { code: vec![NO_LOCALS], relocs: Vec::new() };
        for (symbol, global) in self.address_globals() {
            self.check_constructible(symbol, global)?;
            let stored = self.stored_global(symbol)?;
            *stored = mirl_object::Global::new(stored.ty(), 0);
            let (of, addend) = global.address.expect("it starts as an address");
            self.push_address(&mut constructor, of, addend)?;
            constructor.global(GLOBAL_SET, self.symbol(symbol)?);
        }
        let Constructor { mut code, relocs } = constructor;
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

    fn push_address(
        &mut self,
        out: &mut Constructor,
        of: Symbol,
        addend: i64,
    ) -> Result<(), EmitError> {
        let form = self.cx.address_form(of).expect("only code and data have an address");
        let is_wide = self.object.is_memory64();
        let (constant, add) = if is_wide { (I64_CONST, I64_ADD) } else { (I32_CONST, I32_ADD) };
        let Some(kind) = constant_kind(form, is_wide) else {
            out.global(GLOBAL_GET, self.symbol(of)?);
            out.code.push(constant);
            let addend = if is_wide { addend } else { (addend as i32).into() };
            addend.encode(&mut out.code);
            out.code.push(add);
            return Ok(());
        };
        out.relocated(constant, kind, self.symbol(of)?, addend);
        let base = match form {
            AddressForm::MemoryRelative => LinkerSymbol::MemoryBase,
            AddressForm::TableRelative => LinkerSymbol::TableBase,
            AddressForm::ThreadRelative => LinkerSymbol::TlsBase,
            AddressForm::TableSlot | AddressForm::Absolute | AddressForm::Got => return Ok(()),
        };
        out.global(GLOBAL_GET, self.linker_symbol(base)?);
        out.code.push(add);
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
            Item::Table(_) | Item::Memory(_) | Item::Segment(_) => None,
        })
    }

    pub(super) fn stored_global(
        &mut self,
        symbol: Symbol,
    ) -> Result<&mut mirl_object::Global, EmitError> {
        let SymbolKind::Global(index) = self.kind_of(symbol)? else {
            unreachable!("a global that is defined has such a symbol")
        };
        Ok(&mut self.object.globals_mut()[index as usize])
    }
}
