//! Data, WebAssembly globals and aliases. They are declared first, and get their contents once every
//! symbol is known.

use mirl_ir::{
    Alias, Data, Declaration, Global, Initializer, Item, Limits, Linkage, Symbol, Table, Type,
    Visibility,
};

use super::linkage::Qualifiers;
use super::special::List;
use super::sums::Resolved;
use super::{Declarer, Index};
use crate::debug::{Field, Metadata, Nodes};
use crate::error::{Error, Result};
use crate::limits::MAX_NESTING;
use crate::name::{Name, symbol_name, text_of};
use crate::types::{Parts, Ty, VARIABLE_SPACE};

/// What LLVM gives a definition that is larger than this and states no alignment.
const LARGE_DATA_ALIGN: u32 = 16;

/// What a global says before its contents.
pub(crate) struct GlobalHeader<'h> {
    pub(crate) name: Name<'h>,
    pub(crate) at: usize,
    pub(crate) qualifiers: Qualifiers,
    pub(crate) kind: GlobalKind,
    /// The decoder's number for it.
    pub(crate) number: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum GlobalKind {
    Variable { ty: Ty, is_constant: bool },
    Alias,
}

/// A global whose contents are still to be decoded.
pub(crate) struct Declared {
    /// The decoder's number for it.
    pub(crate) number: usize,
    pub(crate) form: Form,
    pub(crate) at: usize,
    is_common: bool,
    role: Role,
}

impl Declared {
    pub(crate) fn symbol(&self) -> Option<Symbol> {
        match self.role {
            Role::Symbol(symbol) => Some(symbol),
            Role::List(_) => None,
        }
    }
}

#[derive(Clone, Copy)]
enum Role {
    Symbol(Symbol),
    List(List),
}

/// What the contents of a global are decoded as.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Nothing,
    Data(Ty),
    /// The value of a wasm global.
    Scalar(Type),
    /// The address that an alias stands for.
    Aliasee,
}

#[derive(Default)]
pub(crate) enum Contents {
    #[default]
    Nothing,
    Data(Initializer),
    Scalar(Resolved),
}

/// The rest of a global.
#[derive(Default)]
pub(crate) struct Defined {
    pub(crate) contents: Contents,
    pub(crate) align: Option<u32>,
    pub(crate) section: Option<Vec<u8>>,
    pub(crate) comdat: Option<Vec<u8>>,
    /// The variables of the source that it holds.
    pub(crate) described: Vec<Field<'static>>,
}

impl Declarer<'_> {
    /// Takes a variable or an alias. `None` for one that means nothing to a back end.
    pub(crate) fn global(&mut self, header: GlobalHeader<'_>) -> Result<Option<Declared>> {
        let GlobalHeader { name, at, qualifiers, kind, number } = header;
        let (item, form) = match kind {
            GlobalKind::Variable { ty, .. } if name.is_reserved() => {
                let list = List::named(name, at)?.filter(|_| !qualifiers.is_external());
                return Ok(list.map(|list| Declared {
                    number,
                    form: Form::Data(ty),
                    at,
                    is_common: false,
                    role: Role::List(list),
                }));
            }
            GlobalKind::Variable { ty, is_constant } => {
                let item = self.storage(
                    ty,
                    is_constant && !qualifiers.externally_initialized,
                    &qualifiers,
                    at,
                )?;
                let form = match &item {
                    _ if qualifiers.is_external() => Form::Nothing,
                    Item::Global(wasm_global) if !wasm_global.ty.is_reference() => {
                        Form::Scalar(wasm_global.ty)
                    }
                    _ => Form::Data(ty),
                };
                (item, form)
            }
            // An alias stands for itself until it is read.
            GlobalKind::Alias => {
                let itself = Symbol::from_bits(self.index.module.symbols().len() as u32);
                (Alias::new(itself).into(), Form::Aliasee)
            }
        };
        qualifiers.admit(at)?;
        let declaration = qualifiers.declaration(item, !matches!(form, Form::Nothing));
        let role = Role::Symbol(self.declare(name, declaration, at)?);
        Ok(Some(Declared { number, form, at, is_common: qualifiers.common, role }))
    }

    fn storage(&self, ty: Ty, constant: bool, qualifiers: &Qualifiers, at: usize) -> Result<Item> {
        let is_reference = |ty| matches!(ty, Type::EXTERNREF | Type::FUNCREF);
        let wasm_global = |ty| {
            let mut global = Global::new(ty);
            global.mutable = !constant;
            Ok(global.into())
        };
        match (qualifiers.address_space, self.index.types.parts(ty)) {
            // No memory holds a reference, though clang leaves its global in that address space.
            (0 | VARIABLE_SPACE, Parts::Leaf(ty)) if is_reference(ty) => wasm_global(ty),
            (VARIABLE_SPACE, Parts::Array { element: Ty::Leaf(ty), count }) if is_reference(ty) => {
                Ok(Table::new(ty, Limits::new(count, None)).into())
            }
            (0, _) => {
                let layout = self.index.types.layout(ty);
                let is_large = layout.size > LARGE_DATA_ALIGN.into() && !qualifiers.is_external();
                let align = layout.align.max(if is_large { LARGE_DATA_ALIGN } else { 1 });
                let mut data = Data::new(Initializer::new(), align);
                data.constant = constant;
                data.thread_local = qualifiers.thread_local;
                Ok(data.into())
            }
            (
                VARIABLE_SPACE,
                Parts::Leaf(ty @ (Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)),
            ) => wasm_global(ty),
            (space, _) => {
                Err(Error::unsupported(at, format_args!("such a global in `addrspace({space})`")))
            }
        }
    }
}

impl Index {
    /// Completes the index, with the rest of each global from `decode`, which is called for a few batches of them.
    /// Aliases come first, because what a constant may do with an address depends on what is there.
    pub(crate) fn define_globals(
        &mut self,
        globals: &[Declared],
        nodes: &dyn Nodes,
        decode: impl Fn(&Self, &[&Declared]) -> Result<Vec<Defined>>,
    ) -> Result<()> {
        let (aliases, others): (Vec<_>, Vec<_>) =
            globals.iter().partition(|global| matches!(global.form, Form::Aliasee));
        for (alias, defined) in aliases.iter().zip(decode(self, &aliases)?) {
            self.define(alias, defined, nodes)?;
        }
        for alias in aliases {
            if let Role::Symbol(symbol) = alias.role {
                self.module.declaration_mut(symbol).item =
                    self.final_target(symbol, alias.at)?.into();
            }
        }
        // A list may ask for the comdat of any other global.
        let mut others: Vec<_> = decode(self, &others)?.into_iter().zip(others).collect();
        others.sort_by_key(|(_, global)| global.symbol().is_none());
        others.into_iter().try_for_each(|(defined, global)| self.define(global, defined, nodes))?;
        self.apply_init_arrays();
        self.renamed_main.map_or(Ok(()), |main| self.wrap_main(main))
    }

    fn define(&mut self, global: &Declared, defined: Defined, nodes: &dyn Nodes) -> Result<()> {
        let (Defined { contents, align, section, comdat, described }, at) = (defined, global.at);
        let symbol = match (global.role, global.form, &contents) {
            (Role::Symbol(symbol), ..) => symbol,
            (Role::List(list), Form::Data(ty), Contents::Data(entries)) => {
                return self.apply_list(list, ty, entries, at);
            }
            (Role::List(_), ..) => return Ok(()),
        };
        let is_defined = self.module.declaration(symbol).linkage.is_definition();
        if let Some(name) = comdat.filter(|_| is_defined) {
            self.module.declaration_mut(symbol).comdat =
                Some(self.module.comdat(symbol_name(&name, at)?));
        }
        let item = &mut self.module.declaration_mut(symbol).item;
        if let Item::Data(data) = item {
            data.align = align.unwrap_or(data.align);
            let section = section.as_deref().filter(|&name| name != b"llvm.metadata");
            data.section = section.map(|name| text_of(name, at).map(str::to_owned)).transpose()?;
        }
        fill(item, contents, is_defined, at)?;
        if let (true, Form::Data(ty)) = (global.is_common, global.form) {
            self.guard_common(symbol, self.types.layout(ty).size);
        }
        // A debugger has no way to show a table.
        let meanings = self.meanings.as_ref().filter(|_| self.module.table(symbol).is_none());
        let Some(meanings) = meanings else { return Ok(()) };
        let metadata = Metadata::new(nodes, meanings);
        described
            .into_iter()
            .try_for_each(|node| metadata.describe_global(self.module.debug_mut(), symbol, node))
    }

    /// Objects have no common symbols, and of weak ones the first wins, however small it is. So each comes with a strong
    /// symbol in a comdat named after its layout: equal layouts link, and others are a duplicate symbol to any linker.
    fn guard_common(&mut self, common: Symbol, size: u64) {
        let Item::Data(data) = &self.module.declaration(common).item else { return };
        let name = format!("{}.common", self.module.name(common));
        let comdat = format!("{name}.{size}.{}", data.align);
        let mut guard = Declaration::new(Data::new(Initializer::new(), 1), Linkage::Export);
        (guard.visibility, guard.comdat) = (Visibility::Hidden, Some(self.module.comdat(&comdat)));
        self.declare_new(name, guard);
    }

    /// What `alias` stands for, through any other aliases.
    fn final_target(&self, alias: Symbol, at: usize) -> Result<Alias> {
        let mut target = Alias::new(alias);
        for _ in 0..=MAX_NESTING {
            let declaration = self.module.declaration(target.of);
            match &declaration.item {
                Item::Alias(next) => {
                    target.of = next.of;
                    target.offset = target.offset.wrapping_add(next.offset);
                }
                _ if declaration.linkage.is_definition() => return Ok(target),
                _ => return Err(Error::invalid(at, "an alias must stand for a definition")),
            }
        }
        Err(Error::limit(at, "the length of a chain of aliases", MAX_NESTING))
    }
}

fn fill(item: &mut Item, contents: Contents, is_defined: bool, at: usize) -> Result<()> {
    match (item, contents) {
        (Item::Data(data), Contents::Data(initializer)) if is_defined => {
            data.initializer = initializer
        }
        (Item::Global(global), Contents::Scalar(Resolved { symbol, bits })) => match symbol {
            None => global.initial = bits,
            Some(symbol) if global.ty == Type::PTR => {
                global.address = Some((symbol, bits.cast_signed()))
            }
            Some(_) => {
                return Err(Error::unsupported(
                    at,
                    "an address as the value of a wasm global that is no pointer",
                ));
            }
        },
        (Item::Alias(alias), Contents::Scalar(Resolved { symbol, bits })) => {
            alias.of =
                symbol.ok_or_else(|| Error::invalid(at, "an alias must stand for a definition"))?;
            alias.offset = bits;
        }
        _ => {}
    }
    Ok(())
}
