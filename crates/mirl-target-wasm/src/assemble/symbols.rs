//! The object's symbols: the module's own, the routines that its code calls, and the linker's.

use mirl_ir::{Declaration, Global, Item, Linkage, Symbol, Type, Visibility};
use mirl_legal::Libcall;
use mirl_object::internal::{
    self as object, DEFAULT_MODULE, FuncType, GlobalType, SymbolFlags, SymbolKind,
};
use rustc_hash::FxHashSet;

use super::data::{Sections, custom_section_of};
use super::{Assembly, Twins, twins};
use crate::code::{Synthetic, func_type, val_type};
use crate::error::{EmitError, Limit, Owner};

pub(super) const STACK_POINTER: &str = "__stack_pointer";

/// A visible variable is exported by any link, where functions and data are only if that is asked for.
pub(super) fn exports_variable(declaration: &Declaration) -> bool {
    let is_visible =
        declaration.linkage != Linkage::Local && declaration.visibility == Visibility::Default;
    matches!(declaration.item, Item::Global(_))
        && declaration.linkage.is_definition()
        && (is_visible || declaration.export_name.is_some())
}

impl<'m> Assembly<'m> {
    /// Numbers every definition, in the order in which its function, segment or global will be added.
    pub(super) fn define_symbols(&mut self, twins: &Twins) -> Result<(), EmitError> {
        let (cx, module) = (self.cx, self.cx.module);
        let (mut functions, mut sections) = (0.., Sections::default());
        let mut labels = twins::labels(cx, twins);
        for symbol in cx.definitions() {
            let kind = match &module.declaration(symbol).item {
                Item::Function(_) if let Some(twin) = twins[symbol] => {
                    let twin = self.symbol(twin)?;
                    self.object.symbols[twin as usize].kind
                }
                Item::Function(_) => {
                    let kind = SymbolKind::Function(functions.next().unwrap_or_default());
                    // Linkers and backtraces call code by the first of its symbols.
                    if let Some(label) = labels.remove(&symbol) {
                        self.push_symbol(object::Symbol::new(label, kind, SymbolFlags::LOCAL));
                    }
                    kind
                }
                Item::Data(data) if custom_section_of(data).is_none() => {
                    self.place_data(symbol, data, &mut sections)
                }
                Item::Global(variable) => {
                    self.object.globals.push(object::Global {
                        ty: self.global_type(variable),
                        bits: variable.initial.into(),
                    });
                    SymbolKind::Global(self.object.globals.len() as u32 - 1)
                }
                _ => continue,
            };
            self.add_symbol(symbol, kind);
        }
        for symbol in cx.definitions() {
            let Item::Alias(alias) = &module.declaration(symbol).item else { continue };
            let of = self.symbol(alias.of)?;
            let kind = match self.object.symbols[of as usize].kind {
                SymbolKind::Data { segment, offset, size } => SymbolKind::Data {
                    segment,
                    offset: offset.wrapping_add(alias.offset),
                    size: size.saturating_sub(alias.offset),
                },
                kind => kind,
            };
            self.add_symbol(symbol, kind);
        }
        Ok(())
    }

    /// The binary form of an object ties an export name to a function, and not to one of its symbols.
    pub(super) fn check_export_names(&self) -> Result<(), EmitError> {
        let mut named = FxHashSet::default();
        let repeated = self.object.symbols.iter().find(|symbol| match symbol.kind {
            SymbolKind::Function(index) => symbol.export_name.is_some() && !named.insert(index),
            _ => false,
        });
        repeated.map_or(Ok(()), |symbol| Err(EmitError::SecondExportName(symbol.name.to_string())))
    }

    /// The binary form exports data by the name of its symbol, so another export name becomes an alias.
    pub(super) fn alias_data_exports(&mut self) -> Result<(), EmitError> {
        for index in 0..self.object.symbols.len() {
            let symbol = &mut self.object.symbols[index];
            let (own, kind) = (&symbol.name, symbol.kind);
            let Some(name) = symbol.export_name.take_if(|name| kind.is_data() && name != own)
            else {
                continue;
            };
            // An alias would not give way together with a weak definition.
            if symbol.flags.contains(SymbolFlags::WEAK) || self.cx.module.find(&*name).is_some() {
                return Err(EmitError::DataExportName(own.to_string()));
            }
            let flags = SymbolFlags::HIDDEN | SymbolFlags::EXPORTED;
            self.push_symbol(object::Symbol::new(name, kind, flags));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn symbol(&mut self, symbol: Symbol) -> Result<u32, EmitError> {
        self.symbols[symbol].map_or_else(|| self.import(symbol), Ok)
    }

    fn import(&mut self, symbol: Symbol) -> Result<u32, EmitError> {
        let module = self.cx.module;
        let kind = match &module.declaration(symbol).item {
            Item::Function(function) => {
                let machine = self.cx.abi.lower(&function.signature);
                Limit::Parameters.check(machine.params.len() as u64, Owner::of(module, symbol))?;
                SymbolKind::UndefinedFunction { ty: self.type_index(func_type(&machine)) }
            }
            Item::Global(variable) => SymbolKind::UndefinedGlobal(self.global_type(variable)),
            Item::Data(data) if custom_section_of(data).is_some() => {
                return Err(EmitError::NoAddress(module.name(symbol).to_owned()));
            }
            _ => SymbolKind::UndefinedData,
        };
        Ok(self.add_symbol(symbol, kind))
    }

    fn add_symbol(&mut self, symbol: Symbol, kind: SymbolKind) -> u32 {
        let declaration = self.cx.module.declaration(symbol);
        let mut flags = match declaration.linkage {
            Linkage::Local => SymbolFlags::LOCAL,
            Linkage::Import | Linkage::Export => SymbolFlags::empty(),
            _ => SymbolFlags::WEAK,
        };
        flags.set(SymbolFlags::HIDDEN, declaration.visibility == Visibility::Hidden);
        flags.set(SymbolFlags::NO_STRIP, declaration.retained);
        flags.set(SymbolFlags::EXPORTED, exports_variable(declaration));
        flags.set(SymbolFlags::TLS, self.cx.is_thread_local(symbol));
        let mut entry = object::Symbol::new(self.cx.module.name(symbol), kind, flags);
        if kind.is_defined() {
            entry.export_name = declaration.export_name.as_deref().map(Into::into);
        } else if let Some(import) = &declaration.import {
            let default = self.cx.target.host().map_or(DEFAULT_MODULE, |host| &host.import_module);
            entry.import_module = Some(import.module.as_deref().unwrap_or(default).into());
            entry.import_name = import.name.as_deref().map(Into::into);
        }
        let index = self.push_symbol(entry);
        self.symbols[symbol] = Some(index);
        index
    }

    fn push_symbol(&mut self, symbol: object::Symbol<'m>) -> u32 {
        self.object.symbols.push(symbol);
        self.object.symbols.len() as u32 - 1
    }

    /// The module's own function of that name and type, unless that is private; otherwise a new symbol.
    pub(super) fn routine(&mut self, routine: &Libcall) -> Result<u32, EmitError> {
        if let Some(&known) = self.libcalls.get(&routine.name) {
            return Ok(known);
        }
        let (module, abi) = (self.cx.module, &self.cx.abi);
        let serves = |&own: &Symbol| {
            module.declaration(own).linkage != Linkage::Local
                && module.signature(own).is_some_and(|own| abi.lower(own) == routine.signature)
        };
        let index = if let Some(own) =
            module.find(&routine.name).filter(serves).filter(|_| routine.helper.is_none())
        {
            self.symbol(own)?
        } else {
            let kind = SymbolKind::UndefinedFunction {
                ty: self.type_index(func_type(&routine.signature)),
            };
            let index = self.push_symbol(object::Symbol::new(
                routine.name.clone(),
                kind,
                SymbolFlags::MUST_BE_DEFINED,
            ));
            self.missing_helpers.extend(routine.helper.map(|_| (index, routine.clone())));
            index
        };
        self.libcalls.insert(routine.name.clone(), index);
        Ok(index)
    }

    /// Two symbols of an object may share a name only if one of them is local.
    pub(super) fn check_libcall_names(&self) -> Result<(), EmitError> {
        let module = self.cx.module;
        let clashes = |&(name, &index): &(&String, &u32)| {
            let namesake =
                module.find(name).filter(|&own| module.declaration(own).linkage != Linkage::Local);
            namesake.and_then(|own| self.symbols[own]).is_some_and(|own| own != index)
        };
        self.libcalls
            .iter()
            .filter(clashes)
            .min()
            .map_or(Ok(()), |(name, _)| Err(EmitError::NameConflict(name.clone())))
    }

    pub(super) fn synthetic(&mut self, which: Synthetic) -> Result<u32, EmitError> {
        if let Some(known) = self.synthetics[which as usize] {
            return Ok(known);
        }
        let pointer = SymbolKind::UndefinedGlobal(self.global_type(&Global::new(Type::PTR)));
        let (name, kind) = match which {
            Synthetic::StackPointer => (STACK_POINTER, pointer),
            Synthetic::ThreadBase => ("__tls_base", pointer),
            Synthetic::FunctionTable => ("__indirect_function_table", SymbolKind::FunctionTable),
        };
        let index = match self.cx.module.find(name).map(|own| self.symbol(own)).transpose()? {
            Some(own) if self.object.symbols[own as usize].kind == kind => own,
            Some(_) => return Err(EmitError::NameConflict(name.to_owned())),
            None => self.push_symbol(object::Symbol::new(name, kind, SymbolFlags::empty())),
        };
        self.synthetics[which as usize] = Some(index);
        Ok(index)
    }

    pub(super) fn type_index(&mut self, ty: FuncType) -> u32 {
        *self.types.entry(ty).or_insert_with_key(|ty| {
            self.object.types.push(ty.clone());
            self.object.types.len() as u32 - 1
        })
    }

    fn global_type(&self, variable: &Global) -> GlobalType {
        GlobalType {
            value: val_type(self.cx.abi.pieces(variable.ty).ty),
            mutable: variable.mutable,
        }
    }
}
