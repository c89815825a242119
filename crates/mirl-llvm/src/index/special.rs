//! The globals, sections and metadata to which LLVM gives a meaning of its own.

use mirl_ir::{Item, Piece, Symbol, Type};

use super::Index;
use super::initializer::Constants;
use super::outline::{Named, Outline, module_flag_key};
use super::startup::Structor;
use crate::error::{Error, Result};
use crate::syntax::{Cursor, Name, unescape, unescape_text};
use crate::vocabulary::Class;

/// The priority of a constructor that states none.
const LAST_PRIORITY: u32 = 65535;

impl<'a> Index<'a> {
    pub(super) fn apply_special_globals(&mut self, outline: &Outline<'a>) -> Result<()> {
        for global in outline.globals.iter().filter(|global| global.name.is_reserved()) {
            match global.name {
                Name::Text(b"llvm.used" | b"llvm.compiler.used") => {
                    for symbol in self.read_list(global, read_symbol)? {
                        self.module.declaration_mut(symbol).retained = true;
                    }
                }
                Name::Text(b"llvm.global_ctors") => {
                    for constructor in self.read_list(global, read_entry)? {
                        self.add_constructor(constructor);
                    }
                }
                Name::Text(b"llvm.global_dtors") => {
                    self.register_destructors(self.read_list(global, read_entry)?, global.at);
                }
                Name::Text(b"llvm.global.annotations") => {}
                name => return Err(Error::unsupported(global.at, format_args!("`@{name}`"))),
            }
        }
        self.apply_init_arrays();
        Ok(())
    }

    /// Reads an array, and keeps the elements that are not null.
    fn read_list<T>(
        &self,
        global: &Named<'a>,
        read: fn(&mut Constants<'_>) -> Result<Option<T>>,
    ) -> Result<Vec<T>> {
        let mut constants = Constants::new(self);
        constants.start(global.cursor);
        while !constants.cursor().eat_keyword("global")
            && !constants.cursor().eat_keyword("constant")
        {
            constants.cursor().skip_token()?;
        }
        constants.ty()?;
        let mut list = Vec::new();
        if !constants.cursor().eat_keyword("zeroinitializer") {
            constants.cursor().expect(b'[')?;
            let mut is_first = true;
            while constants.cursor().next_item(std::mem::take(&mut is_first), b']')? {
                list.extend(read(&mut constants)?);
            }
        }
        Ok(list)
    }

    /// The functions that a section called `.init_array` or `.init_array.PRIORITY` lists are constructors.
    fn apply_init_arrays(&mut self) {
        for symbol in self.module.symbols() {
            let Item::Data(data) = &mut self.module.declaration_mut(symbol).item else { continue };
            let Some(priority) = data.section.as_deref().and_then(init_array_priority) else {
                continue;
            };
            data.section = None;
            for piece in data.initializer.pieces().to_vec() {
                if let Piece::Address(function, _) = piece {
                    self.add_constructor(Structor { function, priority, key: None });
                }
            }
        }
    }

    /// `!wasm.custom_sections` lists pairs of a name and contents.
    pub(super) fn add_custom_sections(&mut self, outline: &Outline<'a>) -> Result<()> {
        for (at, pair) in listed_nodes(outline, b"wasm.custom_sections")? {
            let pair =
                pair.ok_or_else(|| Error::invalid(at, "a custom section must be two strings"))?;
            let (name, contents) = read_pair(pair)?;
            self.module
                .add_custom_section(&unescape_text(name, at)?, unescape(contents).into_owned());
        }
        Ok(())
    }
}

pub(super) fn has_debug_info(outline: &Outline<'_>) -> bool {
    listed_nodes(outline, b"llvm.dbg.cu").is_ok_and(|units| !units.is_empty())
}

pub(super) fn check_module_flags(outline: &Outline<'_>) -> Result<()> {
    for (at, flag) in listed_nodes(outline, b"llvm.module.flags")? {
        let key = flag.and_then(module_flag_key);
        let mut key = key.ok_or_else(|| {
            Error::invalid(at, "a module flag must start with a number and a key")
        })?;
        let at = key.offset();
        Class::ModuleFlag.admit(key.string()?, at)?;
    }
    Ok(())
}

/// For each entry of some named metadata, its offset, and its node if the outline has kept that.
fn listed_nodes<'a>(
    outline: &Outline<'a>,
    name: &'a [u8],
) -> Result<Vec<(usize, Option<Cursor<'a>>)>> {
    let mut nodes = Vec::new();
    let Some(mut list) = outline.metadata.get(&Name::Text(name)).copied() else { return Ok(nodes) };
    list.expect(b'!')?;
    list.expect(b'{')?;
    while list.next_item(nodes.is_empty(), b'}')? {
        nodes.push((list.offset(), outline.metadata.get(&list.name(b'!')?).copied()));
    }
    Ok(nodes)
}

fn init_array_priority(section: &str) -> Option<u32> {
    match section.strip_prefix(".init_array")? {
        "" => Some(LAST_PRIORITY),
        suffix => suffix.strip_prefix('.')?.parse().ok(),
    }
}

fn read_symbol(constants: &mut Constants<'_>) -> Result<Option<Symbol>> {
    constants.cursor().expect_keyword("ptr")?;
    Ok(constants.scalar(Type::PTR)?.symbol)
}

/// A priority, a function, and perhaps a key.
fn read_entry(constants: &mut Constants<'_>) -> Result<Option<Structor>> {
    constants.ty()?;
    if constants.cursor().eat_keyword("zeroinitializer") {
        return Ok(None);
    }
    constants.cursor().expect(b'{')?;
    constants.cursor().expect_keyword("i32")?;
    let priority = constants.scalar(Type::I32)?.bits as u32;
    constants.cursor().expect(b',')?;
    let function = read_symbol(constants)?;
    let key = if constants.cursor().eat(b',') { read_symbol(constants)? } else { None };
    constants.cursor().expect(b'}')?;
    Ok(function.map(|function| Structor { function, priority, key }))
}

fn read_pair(mut cursor: Cursor<'_>) -> Result<(&[u8], &[u8])> {
    let mut string_after = |punctuation: &[u8]| {
        punctuation.iter().try_for_each(|&byte| cursor.expect(byte))?;
        cursor.string()
    };
    Ok((string_after(b"!{!")?, string_after(b",!")?))
}
