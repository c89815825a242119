//! The globals, sections and metadata to which LLVM gives a meaning of its own.

use mirl_ir::internal::{Constructor, Piece};
use mirl_ir::{Item, Symbol, Type};

use super::Index;
use super::initializer::Constants;
use super::outline::{CUSTOM_SECTIONS, Named, Outline};
use crate::error::{Error, Result};
use crate::syntax::{Cursor, Name, unescape, unescape_text};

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
                    for Constructor { function, priority } in self.read_list(global, read_entry)? {
                        self.module.add_constructor(function, priority);
                    }
                }
                Name::Text(b"llvm.global_dtors") => {
                    self.register_destructors(self.read_list(global, read_entry)?, global.at);
                }
                Name::Text(
                    b"llvm.global.annotations" | b"llvm.embedded.module" | b"llvm.cmdline",
                ) => {}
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
                    self.module.add_constructor(function, priority);
                }
            }
        }
    }

    /// `!wasm.custom_sections` lists pairs of a name and contents.
    pub(super) fn add_custom_sections(&mut self, outline: &Outline<'a>) -> Result<()> {
        let Some(mut list) = outline.metadata.get(&CUSTOM_SECTIONS).copied() else { return Ok(()) };
        list.expect(b'!')?;
        list.expect(b'{')?;
        let mut is_first = true;
        while list.next_item(std::mem::take(&mut is_first), b'}')? {
            let at = list.offset();
            let pair = outline.metadata.get(&list.name(b'!')?).copied();
            let pair =
                pair.ok_or_else(|| Error::invalid(at, "a custom section must be two strings"))?;
            let (name, contents) = read_pair(pair)?;
            self.module
                .add_custom_section(&unescape_text(name, at)?, unescape(contents).into_owned());
        }
        Ok(())
    }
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

/// A priority, a function, and a symbol that goes with it, of which WebAssembly makes no use.
fn read_entry(constants: &mut Constants<'_>) -> Result<Option<Constructor>> {
    constants.ty()?;
    if constants.cursor().eat_keyword("zeroinitializer") {
        return Ok(None);
    }
    constants.cursor().expect(b'{')?;
    constants.cursor().expect_keyword("i32")?;
    let priority = constants.scalar(Type::I32)?.bits as u32;
    constants.cursor().expect(b',')?;
    let function = read_symbol(constants)?;
    if constants.cursor().eat(b',') {
        read_symbol(constants)?;
    }
    constants.cursor().expect(b'}')?;
    Ok(function.map(|function| Constructor { function, priority }))
}

fn read_pair(mut cursor: Cursor<'_>) -> Result<(&[u8], &[u8])> {
    let mut string_after = |punctuation: &[u8]| {
        punctuation.iter().try_for_each(|&byte| cursor.expect(byte))?;
        cursor.string()
    };
    Ok((string_after(b"!{!")?, string_after(b",!")?))
}
