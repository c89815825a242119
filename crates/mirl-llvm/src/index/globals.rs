//! Data, WebAssembly globals and aliases. They are declared first, and get their contents once every
//! symbol is known.

use std::borrow::Cow;

use mirl_ir::{Alias, Data, Global, Initializer, Item, Symbol, Type};

use super::initializer::{Constants, Resolved};
use super::linkage::{Qualifiers, comdat_name};
use super::outline::Named;
use super::{Index, Namer};
use crate::debug::Field;
use crate::error::{Error, Result};
use crate::limits::MAX_NESTING;
use crate::syntax::{Cursor, Name, unescape_text};
use crate::types::Ty;
use crate::vocabulary::Class;

/// The address space of WebAssembly's globals.
pub(crate) const VARIABLE_SPACE: u64 = 1;
/// What LLVM gives a definition that is larger than this and states no alignment.
const LARGE_DATA_ALIGN: u32 = 16;

/// A global that is read up to its contents.
pub(super) struct Declared<'a> {
    symbol: Symbol,
    name: Name<'a>,
    at: usize,
    ty: Ty,
    has_contents: bool,
    cursor: Cursor<'a>,
}

/// The rest of it.
struct Defined<'a> {
    item: Item,
    comdat: Option<Cow<'a, str>>,
    /// The variables of the source that it holds.
    described: Vec<Field<'a>>,
}

impl<'a> Index<'a> {
    pub(super) fn declare_globals(
        &mut self,
        globals: &[Named<'a>],
        namer: &mut Namer<'_, 'a>,
    ) -> Result<Vec<Declared<'a>>> {
        let ordinary = globals.iter().filter(|global| !global.name.is_reserved());
        ordinary.map(|global| self.declare_global(global, namer)).collect()
    }

    fn declare_global(
        &mut self,
        global: &Named<'a>,
        namer: &mut Namer<'_, 'a>,
    ) -> Result<Declared<'a>> {
        let Named { name, at, mut cursor } = *global;
        let qualifiers = Qualifiers::read(&mut cursor)?;
        let kind = match cursor.peek_word() {
            b"global" | b"constant" | b"alias" => cursor.word(),
            b"ifunc" => return Err(cursor.unsupported("an")),
            _ => return Err(cursor.expected("`global`, `constant` or `alias`")),
        };
        let (ty, item) = if kind == b"alias" {
            cursor.result_type(&mut self.types)?;
            cursor.skip_brackets(b'(', b')')?;
            cursor.expect(b',')?;
            // An alias stands for itself until it is read.
            let itself = Symbol::from_bits(self.module.symbols().len() as u32);
            (Ty::Leaf(Type::PTR), Alias::new(itself).into())
        } else {
            let ty = cursor.ty(&mut self.types)?;
            let constant = kind == b"constant" && !qualifiers.externally_initialized;
            (ty, self.storage(ty, constant, &qualifiers, at)?)
        };
        let has_contents = kind == b"alias" || !qualifiers.is_external();
        let declaration = qualifiers.declaration(item, has_contents);
        let symbol = self.declare(name, &namer.output_name(name, at)?, declaration, at)?;
        Ok(Declared { symbol, name, at, ty, has_contents, cursor })
    }

    fn storage(&self, ty: Ty, constant: bool, qualifiers: &Qualifiers, at: usize) -> Result<Item> {
        match (qualifiers.address_space, ty) {
            (0, _) => {
                let layout = self.types.layout(ty);
                let is_large = layout.size > LARGE_DATA_ALIGN.into() && !qualifiers.is_external();
                let align = layout.align.max(if is_large { LARGE_DATA_ALIGN } else { 1 });
                let mut data = Data::new(Initializer::new(), align);
                data.constant = constant;
                data.thread_local = qualifiers.thread_local;
                Ok(data.into())
            }
            (
                VARIABLE_SPACE,
                Ty::Leaf(ty @ (Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)),
            ) => {
                let mut wasm_global = Global::new(ty);
                wasm_global.mutable = !constant;
                Ok(wasm_global.into())
            }
            (space, _) => {
                Err(Error::unsupported(at, format_args!("such a global in `addrspace({space})`")))
            }
        }
    }

    /// Aliases come first, because what a constant may do with an address depends on what is there.
    pub(super) fn define_globals(&mut self, globals: &[Declared<'a>]) -> Result<()> {
        let is_alias = |global: &&Declared<'_>| {
            matches!(self.module.declaration(global.symbol).item, Item::Alias(_))
        };
        let (aliases, others): (Vec<_>, Vec<_>) = globals.iter().partition(is_alias);
        self.define_each(&aliases)?;
        for alias in aliases {
            self.module.declaration_mut(alias.symbol).item = self.final_target(alias)?.into();
        }
        self.define_each(&others)
    }

    fn define_each(&mut self, globals: &[&Declared<'a>]) -> Result<()> {
        let mut constants = Constants::new(self);
        let defined = globals.iter().map(|global| self.read_rest(global, &mut constants));
        let defined = defined.collect::<Result<Vec<_>>>()?;
        for (global, Defined { item, comdat, described }) in globals.iter().zip(defined) {
            let is_defined = self.module.declaration(global.symbol).linkage.is_definition();
            let comdat = comdat.filter(|_| is_defined).map(|name| self.module.comdat(&name));
            let declaration = self.module.declaration_mut(global.symbol);
            declaration.item = item;
            declaration.comdat = comdat;
            if let Some(metadata) = &self.metadata {
                described.into_iter().try_for_each(|node| {
                    metadata.describe_global(self.module.debug_mut(), global.symbol, node)
                })?;
            }
        }
        Ok(())
    }

    fn read_rest<'m>(
        &self,
        global: &Declared<'a>,
        constants: &mut Constants<'m>,
    ) -> Result<Defined<'a>>
    where
        'a: 'm,
    {
        let declaration = self.module.declaration(global.symbol);
        let mut item = declaration.item.clone();
        constants.start(global.cursor);
        match &mut item {
            _ if !global.has_contents => {}
            Item::Data(data) => {
                let initializer = constants.initializer(global.ty)?;
                if declaration.linkage.is_definition() {
                    data.initializer = initializer;
                }
            }
            Item::Global(wasm_global) => match constants.scalar(wasm_global.ty)? {
                Resolved { symbol: None, bits } => wasm_global.initial = bits,
                Resolved { symbol: Some(symbol), bits } if wasm_global.ty == Type::PTR => {
                    wasm_global.address = Some((symbol, bits.cast_signed()));
                }
                Resolved { symbol: Some(_), .. } => {
                    let what = "an address as the value of a wasm global that is no pointer";
                    return Err(Error::unsupported(global.at, what));
                }
            },
            Item::Alias(alias) => (alias.of, alias.offset) = constants.aliasee()?,
            _ => {}
        }
        read_suffixes(global.cursor.moved_to(constants.cursor().offset()), global.name, item)
    }

    /// What `alias` stands for, through any other aliases.
    fn final_target(&self, alias: &Declared<'_>) -> Result<Alias> {
        let mut target = Alias::new(alias.symbol);
        for _ in 0..=MAX_NESTING {
            let declaration = self.module.declaration(target.of);
            match &declaration.item {
                Item::Alias(next) => {
                    target.of = next.of;
                    target.offset = target.offset.wrapping_add(next.offset);
                }
                _ if declaration.linkage.is_definition() => return Ok(target),
                _ => return Err(Error::invalid(alias.at, "an alias must stand for a definition")),
            }
        }
        Err(Error::limit(alias.at, "the length of a chain of aliases", MAX_NESTING))
    }
}

/// Reads what follows the contents of a global.
fn read_suffixes<'a>(
    mut cursor: Cursor<'a>,
    name: Name<'a>,
    mut item: Item,
) -> Result<Defined<'a>> {
    let (mut comdat, mut align, mut section) = (None, None, None);
    while cursor.eat_operand_comma() {
        let start = cursor;
        match cursor.word() {
            b"align" => align = Some(cursor.required_alignment()?),
            b"comdat" => comdat = Some(comdat_name(&mut cursor, name)?),
            b"section" => section = Some(unescape_text(cursor.string()?, start.offset())?),
            b"partition" | b"code_model" => _ = cursor.string()?,
            b"" => return Err(start.expected("a property of a global")),
            word => Class::GlobalAttribute.admit(word, start.offset())?,
        }
    }
    let mut described = Vec::new();
    while cursor.eat(b',') {
        if let (b"dbg", node) = cursor.attachment()? {
            described.push(node);
        }
    }
    cursor.skip_call_attributes()?;
    cursor.expect_end()?;
    if let Item::Data(data) = &mut item {
        data.align = align.unwrap_or(data.align);
        data.section = section.filter(|name| name != "llvm.metadata").map(Cow::into_owned);
    }
    Ok(Defined { item, comdat, described })
}
