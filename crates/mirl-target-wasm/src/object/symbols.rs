//! The object's symbols: the module's own, the libcalls that its code makes, and the linker's.

use mirl_ir::{Global, Item, Linkage, RelocationModel, Symbol, Type, Visibility};
use mirl_legal::Libcall;
use mirl_object::internal::DEFAULT_IMPORT_MODULE;
use mirl_object::{SymbolFlags, SymbolKind};

use super::assembly::Assembly;
use super::data::{Sections, custom_section_of};
use super::exports::is_always_exported;
use super::folding::{self, Folds};
use super::literals::Shared;
use super::types::memory_type;
use crate::encoded::LinkerSymbol;
use crate::error::EmitError;
use crate::types::func_type;

impl<'m> Assembly<'m> {
    /// Numbers every definition, in the order in which its function, segment or global will be added.
    pub(super) fn define_symbols(
        &mut self,
        folds: &Folds,
        shared: &Shared,
    ) -> Result<(), EmitError> {
        let (cx, module) = (self.cx, self.cx.module());
        let (mut function_count, mut sections) = (0, Sections::default());
        let mut joint_names = folding::joint_names(cx, folds);
        for symbol in cx.definitions() {
            let kind = match &module.declaration(symbol).item {
                Item::Function(_) if let Some(kept) = folds[symbol] => self.kind_of(kept)?,
                Item::Function(_) => {
                    let kind = SymbolKind::Function(function_count);
                    function_count += 1;
                    // Linkers and backtraces call code by the first of its symbols.
                    if let Some(name) = joint_names.remove(&symbol) {
                        self.object.add_symbol(mirl_object::Symbol::new(
                            name,
                            kind,
                            SymbolFlags::LOCAL,
                        ));
                    }
                    kind
                }
                Item::Data(data) if custom_section_of(data).is_some() => continue,
                // The owner of its bytes may come after it.
                Item::Data(_) if shared[symbol].is_some() => continue,
                Item::Data(data) => self.place_data(symbol, data, &mut sections),
                Item::Global(global) => {
                    let global =
                        mirl_object::Global::new(self.global_type(global), global.initial.into());
                    SymbolKind::Global(self.object.add_global(global))
                }
                Item::Tag(_) if self.is_loaders_tag(symbol) => continue,
                Item::Tag(tag) => {
                    let ty = self.lowered_type(symbol, &tag.signature())?;
                    SymbolKind::Tag(self.object.add_tag(ty))
                }
                Item::Table(table) => {
                    let table = mirl_object::Table::new(self.table_type(table), None);
                    SymbolKind::Table(self.object.add_table(table))
                }
                Item::Memory(memory) => {
                    SymbolKind::Memory(self.object.add_memory(memory_type(memory)))
                }
                // It has no symbol in an object.
                Item::Segment(_) => continue,
                // What an alias names may come after it.
                Item::Alias(_) => continue,
            };
            self.add_symbol(symbol, kind);
        }
        self.define_shared_data(shared)?;
        self.define_aliases()
    }

    fn define_shared_data(&mut self, shared: &Shared) -> Result<(), EmitError> {
        for (symbol, owner) in shared.iter().filter_map(|(own, &owner)| Some((own, owner?))) {
            let mut kind = self.kind_of(owner)?;
            if let (SymbolKind::Data { size, .. }, Item::Data(data)) =
                (&mut kind, &self.cx.module().declaration(symbol).item)
            {
                *size = self.cx.data_size(data);
            }
            self.add_symbol(symbol, kind);
        }
        Ok(())
    }

    fn define_aliases(&mut self) -> Result<(), EmitError> {
        let cx = self.cx;
        for symbol in cx.definitions() {
            let Item::Alias(alias) = &cx.module().declaration(symbol).item else { continue };
            let mut kind = self.kind_of(alias.of)?;
            if let SymbolKind::Data { offset, size, .. } = &mut kind {
                *offset = offset.wrapping_add(alias.offset);
                *size = size.saturating_sub(alias.offset);
            }
            self.add_symbol(symbol, kind);
        }
        Ok(())
    }

    /// The object's symbol for one of the module's.
    #[inline]
    pub(super) fn symbol(&mut self, symbol: Symbol) -> Result<u32, EmitError> {
        self.symbols[symbol].map_or_else(|| self.import(symbol), Ok)
    }

    pub(super) fn kind_of(&mut self, symbol: Symbol) -> Result<SymbolKind, EmitError> {
        let index = self.symbol(symbol)?;
        Ok(self.object.symbols()[index as usize].kind())
    }

    /// Whether `symbol` is a link-once tag of position-independent code. All modules of a program must catch the same
    /// tag, so such an object only refers to it.
    fn is_loaders_tag(&self, symbol: Symbol) -> bool {
        let declaration = self.cx.module().declaration(symbol);
        matches!((&declaration.item, declaration.linkage), (Item::Tag(_), Linkage::LinkOnce))
            && self.cx.target().relocation_model() == RelocationModel::Pic
    }

    fn import(&mut self, symbol: Symbol) -> Result<u32, EmitError> {
        let module = self.cx.module();
        let declaration = module.declaration(symbol);
        let name = || module.name(symbol).to_owned();
        let kind = match &declaration.item {
            Item::Data(data) if custom_section_of(data).is_some() => {
                return Err(EmitError::NoAddress(name()));
            }
            // Every definition that the context keeps has its symbol by now, and an alias is never an import.
            Item::Alias(_) | Item::Segment(_) => return Err(EmitError::LeftOut(name())),
            Item::Tag(tag) if self.is_loaders_tag(symbol) => {
                let ty = self.lowered_type(symbol, &tag.signature())?;
                let (kind, flags) =
                    (SymbolKind::UndefinedTag { ty }, SymbolFlags::IMPORT_IF_UNDEFINED);
                let index = self.object.add_symbol(mirl_object::Symbol::new(name(), kind, flags));
                return Ok(*self.symbols[symbol].insert(index));
            }
            _ if declaration.linkage.is_definition() => return Err(EmitError::LeftOut(name())),
            Item::Function(function) => SymbolKind::UndefinedFunction {
                ty: self.lowered_type(symbol, &function.signature)?,
            },
            Item::Tag(tag) => {
                SymbolKind::UndefinedTag { ty: self.lowered_type(symbol, &tag.signature())? }
            }
            Item::Global(global) => SymbolKind::UndefinedGlobal(self.global_type(global)),
            Item::Data(_) => SymbolKind::UndefinedData,
            Item::Table(table) => SymbolKind::UndefinedTable(self.table_type(table)),
            Item::Memory(memory) => SymbolKind::UndefinedMemory(memory_type(memory)),
        };
        Ok(self.add_symbol(symbol, kind))
    }

    fn add_symbol(&mut self, symbol: Symbol, kind: SymbolKind) -> u32 {
        let declaration = self.cx.module().declaration(symbol);
        let mut flags = match declaration.linkage {
            Linkage::Local => SymbolFlags::LOCAL,
            Linkage::Export => SymbolFlags::empty(),
            Linkage::Weak | Linkage::LinkOnce => SymbolFlags::WEAK,
            Linkage::Import => SymbolFlags::IMPORT_IF_UNDEFINED,
            Linkage::WeakImport => SymbolFlags::IMPORT_IF_UNDEFINED | SymbolFlags::WEAK,
        };
        flags |= match declaration.visibility {
            Visibility::Default => SymbolFlags::empty(),
            Visibility::Hidden => SymbolFlags::HIDDEN,
        };
        flags.set(SymbolFlags::NO_STRIP, declaration.retained);
        flags.set(SymbolFlags::EXPORTED, is_always_exported(self.cx.module(), declaration));
        flags.set(SymbolFlags::TLS, self.cx.is_thread_local(symbol));
        let mut entry = mirl_object::Symbol::new(self.cx.module().name(symbol), kind, flags);
        if kind.is_defined() {
            entry.set_export_name(declaration.export_name.as_deref().map(Into::into));
        } else if let Some(import) = &declaration.import {
            let default =
                self.cx.target().host().map_or(DEFAULT_IMPORT_MODULE, |host| &host.import_module);
            entry.set_import_module(Some(import.module.as_deref().unwrap_or(default).into()));
            entry.set_import_name(import.name.as_deref().map(Into::into));
        }
        let index = self.object.add_symbol(entry);
        self.symbols[symbol] = Some(index);
        index
    }

    /// The module's own function of the libcall's name and type, unless that is private; otherwise a new symbol.
    pub(super) fn libcall(&mut self, libcall: &Libcall) -> Result<u32, EmitError> {
        if let Some(&known) = self.libcalls.get(&libcall.name) {
            return Ok(known);
        }
        let (module, abi) = (self.cx.module(), self.cx.abi());
        let serves = |&own: &Symbol| {
            libcall.helper.is_none()
                && module.declaration(own).linkage != Linkage::Local
                && module.signature(own).is_some_and(|own| abi.lower(own) == libcall.signature)
        };
        let index = if let Some(own) = module.find(&libcall.name).filter(serves) {
            self.symbol(own)?
        } else {
            let ty = self.type_index(&func_type(&libcall.signature));
            let (name, kind) = (libcall.name.clone(), SymbolKind::UndefinedFunction { ty });
            let index =
                self.object.add_symbol(mirl_object::Symbol::new(name, kind, SymbolFlags::empty()));
            self.pending_helpers.extend(libcall.helper.map(|helper| (index, helper)));
            index
        };
        self.libcalls.insert(libcall.name.clone(), index);
        Ok(index)
    }

    /// Two symbols of an object may share a name only if one of them is local.
    pub(super) fn check_libcall_names(&self) -> Result<(), EmitError> {
        let module = self.cx.module();
        let clashes = |&(name, &index): &(&String, &u32)| {
            let namesake =
                module.find(name).filter(|&own| module.declaration(own).linkage != Linkage::Local);
            namesake.and_then(|own| self.symbols[own]).is_some_and(|own| own != index)
        };
        match self.libcalls.iter().filter(clashes).min() {
            Some((name, _)) => Err(EmitError::NameConflict(name.clone())),
            None => Ok(()),
        }
    }

    pub(super) fn linker_symbol(&mut self, which: LinkerSymbol) -> Result<u32, EmitError> {
        if let Some(known) = self.linker_symbols[which as usize] {
            return Ok(known);
        }
        let kind = match which {
            LinkerSymbol::StackPointer | LinkerSymbol::TlsBase => {
                SymbolKind::UndefinedGlobal(self.global_type(&Global::new(Type::PTR)))
            }
            LinkerSymbol::MemoryBase | LinkerSymbol::TableBase => {
                let mut base = Global::new(Type::PTR);
                base.mutable = false;
                SymbolKind::UndefinedGlobal(self.global_type(&base))
            }
            LinkerSymbol::FunctionTable => SymbolKind::FunctionTable,
        };
        let name = which.name();
        let index = match self.cx.module().find(name) {
            Some(own) if self.kind_of(own)? == kind => self.symbol(own)?,
            Some(_) => return Err(EmitError::NameConflict(name.to_owned())),
            None => {
                self.object.add_symbol(mirl_object::Symbol::new(name, kind, SymbolFlags::empty()))
            }
        };
        self.linker_symbols[which as usize] = Some(index);
        Ok(index)
    }
}
