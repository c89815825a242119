//! The one place that decides how the address of a symbol or of a slot is formed.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::internal::Inst;
use mirl_ir::{Data, Item, Linkage, Opcode, RelocationModel, Slot, Symbol, Threading, Value};

use super::Emitter;
use crate::Context;

/// What an `address` of legal IR stands for. The legaliser has added whatever base that needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressForm {
    /// The slot of a function in the table of indirect calls.
    TableSlot,
    /// A place in memory that is known once the module is linked.
    Absolute,
    /// An offset from `thread.base`.
    ThreadRelative,
    /// An offset from `memory.base`.
    MemoryRelative,
    /// An offset from `table.base`.
    TableRelative,
    /// What the loader has put in the symbol's entry of the global offset table.
    Got,
}

impl AddressForm {
    /// What the address is added to.
    #[inline]
    pub(crate) fn base(self) -> Option<Opcode> {
        match self {
            Self::TableSlot | Self::Absolute | Self::Got => None,
            Self::ThreadRelative => Some(Opcode::ThreadBase),
            Self::MemoryRelative => Some(Opcode::MemoryBase),
            Self::TableRelative => Some(Opcode::TableBase),
        }
    }
}

impl Context<'_> {
    /// How the address of `symbol` is formed. A global has no address, nor has a symbol of another module.
    #[inline]
    pub fn address_form(&self, symbol: Symbol) -> Option<AddressForm> {
        let (linked, relative) = match self.module.resolved_item(symbol)? {
            Item::Function(_) => (AddressForm::TableSlot, AddressForm::TableRelative),
            Item::Data(data) if !self.is_per_thread(data) => {
                (AddressForm::Absolute, AddressForm::MemoryRelative)
            }
            Item::Data(_) if self.target.shares_thread_locals() => {
                (AddressForm::ThreadRelative, AddressForm::ThreadRelative)
            }
            Item::Data(_) => return Some(AddressForm::ThreadRelative),
            Item::Global(_)
            | Item::Alias(_)
            | Item::Tag(_)
            | Item::Table(_)
            | Item::Memory(_)
            | Item::Segment(_) => return None,
        };
        let (model, declaration) =
            (self.target.relocation_model(), self.module.declaration(symbol));
        Some(match model {
            RelocationModel::Static => linked,
            // No offset from a base gives null.
            RelocationModel::Pic if may_be_null(declaration.linkage) => AddressForm::Got,
            RelocationModel::Pic if declaration.is_preemptible(model) => AddressForm::Got,
            RelocationModel::Pic => relative,
        })
    }

    /// Whether each thread has its own copy of `symbol`.
    #[inline]
    pub fn is_thread_local(&self, symbol: Symbol) -> bool {
        matches!(self.module.resolved_item(symbol), Some(Item::Data(data)) if self.is_per_thread(data))
    }

    /// Where one thread runs, a thread-local is ordinary data.
    #[inline]
    fn is_per_thread(&self, data: &Data) -> bool {
        data.thread_local && self.target.threading() != Threading::Single
    }

    /// Whether the linker can add a constant to the address of `symbol`.
    #[inline]
    pub(crate) fn takes_addend(&self, symbol: Symbol) -> bool {
        match self.address_form(symbol) {
            Some(
                AddressForm::Absolute | AddressForm::ThreadRelative | AddressForm::MemoryRelative,
            ) => !may_be_null(self.module.declaration(symbol).linkage),
            Some(AddressForm::TableSlot | AddressForm::TableRelative | AddressForm::Got) | None => {
                false
            }
        }
    }
}

/// The linker leaves a null address null, whatever its addend.
fn may_be_null(linkage: Linkage) -> bool {
    match linkage {
        Linkage::WeakImport => true,
        Linkage::Import | Linkage::Local | Linkage::Export | Linkage::Weak | Linkage::LinkOnce => {
            false
        }
    }
}

impl Emitter<'_> {
    /// The address `offset` bytes after `symbol`.
    pub(crate) fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> Value {
        let addend = if offset != 0 && self.cx.takes_addend(symbol) { offset } else { 0 };
        let literal = self.symbol_literal(symbol, addend);
        let form = self.cx.address_form(symbol).expect("a verified address names memory or code");
        let address = form.base().map_or(literal, |base| {
            let base = self.plain(base, &[], self.pointer);
            self.plain(Opcode::Add, &[base, literal], self.pointer)
        });
        if addend == offset {
            return address;
        }
        let offset = self.constant(self.pointer, offset as u64);
        self.plain(Opcode::Add, &[address, offset], self.pointer)
    }

    /// The address `offset` bytes into `slot`.
    #[inline]
    pub(crate) fn slot_address(&mut self, slot: Slot, offset: i64) -> Value {
        let address = self.legal.body.slot_address(slot, self.wrapped(offset));
        self.legal.body.set_type(address, self.pointer);
        address
    }

    /// The literal `offset` bytes after `address`, if that is a literal which can take the offset in.
    pub(crate) fn displaced(&mut self, address: &Inst, offset: i64) -> Option<Value> {
        let total = address.offset().wrapping_add(offset);
        if address.opcode == Opcode::SlotAddress {
            return Some(self.slot_address(address.slot(), total));
        }
        (address.opcode == Opcode::Address && self.cx.takes_addend(address.symbol()))
            .then(|| self.symbol_literal(address.symbol(), total))
    }

    fn symbol_literal(&mut self, symbol: Symbol, addend: i64) -> Value {
        let address = self.legal.body.address(symbol, self.wrapped(addend));
        self.legal.body.set_type(address, self.pointer);
        address
    }

    /// An offset, wrapped to the width of a pointer.
    #[inline]
    fn wrapped(&self, offset: i64) -> i64 {
        mirl_ir::internal::signed(offset as u64, self.pointer.bits())
    }
}
