//! Reads a module from text, and stops at the first error.
//!
//! A symbol may be used before its declaration. So a first pass declares every type and symbol, and a
//! second reads all that refers to symbols: contents, aliases, constructors and bodies.
//! Cost: linear in the text, but for one sort of the lines. Nothing recurses.

mod body;
mod body_debug_info;
mod const_expr;
mod cursor;
mod debug_info;
mod heap;
mod items;
mod operand;
mod resolve;
mod types;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use self::cursor::{Cursor, Name};
use self::debug_info::DebugEntryNames;
use super::error::{Cause, Parsed};
use super::lexer::{self, Kind};
use super::{DEFAULT_PRIORITY, VERSION};
use crate::layout::DataLayout;
use crate::notes::{Anchor, Remark};
use crate::{Features, HeapType, Module, RelocationModel, Symbol, Type};

pub(super) fn module(text: &str) -> Parsed<Module> {
    if u32::try_from(text.len()).is_err() {
        return Err(Cause::TooLong.at(0));
    }
    let lexed = lexer::lex(text);
    let mut parser = Parser {
        at: Cursor::new(text, &lexed),
        module: Module::new(),
        types: FxHashMap::default(),
        heap_names: FxHashMap::default(),
        debug_names: DebugEntryNames::default(),
        deferred: Vec::new(),
        lines: Vec::new(),
    };
    parser.version()?;
    let has_read_types = parser.heap_types()?;
    while parser.at.kind() != Kind::End {
        match parser.at.text() {
            "type" | "heap" | "rec" if has_read_types => parser.at = parser.at.statement_end(),
            _ => parser.statement()?,
        }
        parser.at.end_statement()?;
    }
    parser.lines.push(Line { offset: text.len(), function: None, anchor: Anchor::End });
    // A call through an alias takes its types from what the alias names, wherever that is said.
    parser.deferred.sort_by_key(|(_, part)| !matches!(part, Deferred::Alias(_)));
    for (at, part) in std::mem::take(&mut parser.deferred) {
        parser.at = at;
        parser.deferred_part(part)?;
        parser.at.end_statement()?;
    }
    parser.attach(&lexed.remarks);
    Ok(parser.module)
}

struct Parser<'a> {
    at: Cursor<'a>,
    module: Module,
    types: FxHashMap<Cow<'a, str>, Type>,
    heap_names: FxHashMap<Cow<'a, str>, HeapType>,
    debug_names: DebugEntryNames<'a>,
    deferred: Vec<(Cursor<'a>, Deferred<'a>)>,
    lines: Vec<Line>,
}

/// What the first pass leaves to the second.
enum Deferred<'a> {
    Contents(Symbol),
    InitialAddress(Symbol),
    InitialExpression(Symbol),
    Export,
    Alias(Symbol),
    Constructor,
    DebugInfo,
    /// With the names of the function's parameters.
    Body(Symbol, Vec<Option<Name<'a>>>),
}

/// A place to which comments can belong.
struct Line {
    offset: usize,
    /// The function in whose body it lies.
    function: Option<Symbol>,
    anchor: Anchor,
}

impl<'a> Parser<'a> {
    fn version(&mut self) -> Parsed<()> {
        self.mark(self.at, None, Anchor::Version);
        if !self.at.eat("mirl") {
            return Err(self.at.expected(&format!("`mirl {VERSION}`, which starts every module")));
        }
        let offset = self.at.offset();
        match self.at.number()? {
            VERSION => self.at.end_statement(),
            0 => Err(Cause::VersionZero.at(offset)),
            newer => Err(Cause::NewerVersion(newer).at(offset)),
        }
    }

    fn statement(&mut self) -> Parsed<()> {
        let start = self.at;
        let repeated = || Cause::Repeated(format!("`{}`", start.text())).at(start.offset());
        let anchor = match self.at.advance() {
            "target" if self.module.target().is_some() => return Err(repeated()),
            "features" if self.module.features().is_some() => return Err(repeated()),
            "layout" if self.module.fixed_layout().is_some() => return Err(repeated()),
            "pic" if self.module.relocation_model() == RelocationModel::Pic => {
                return Err(repeated());
            }
            "pic" => {
                self.module.set_relocation_model(RelocationModel::Pic);
                Anchor::Pic
            }
            "standalone" if self.module.is_standalone() => return Err(repeated()),
            "standalone" => {
                self.module.set_standalone();
                Anchor::Standalone
            }
            "display_name" if self.module.display_name().is_some() => return Err(repeated()),
            "display_name" => {
                self.module.set_display_name(&self.at.string()?);
                Anchor::DisplayName
            }
            "export" if self.at.kind() == Kind::String => {
                self.at = start;
                self.defer_statement(Deferred::Export);
                return Ok(());
            }
            "layout" => self.layout()?,
            "target" => {
                self.module.set_target(&self.at.string()?);
                Anchor::Target
            }
            "features" => self.features()?,
            "type" => self.type_definition()?,
            "comdat" => {
                let comdat = self.module.comdat(&self.at.string()?);
                self.module.notes_mut().declared_comdats.insert(comdat);
                Anchor::Comdat(comdat)
            }
            "section" => self.section()?,
            "constructor" => {
                self.at = start;
                self.defer_statement(Deferred::Constructor);
                return Ok(());
            }
            word if start.kind() == Kind::DebugEntry || word.starts_with("debug.") => {
                self.at = start;
                self.declare_fact()?;
                self.defer_statement(Deferred::DebugInfo);
                return Ok(());
            }
            _ => {
                self.at = start;
                Anchor::Symbol(self.declaration()?)
            }
        };
        self.mark(start, None, anchor);
        Ok(())
    }

    fn layout(&mut self) -> Parsed<Anchor> {
        self.at.expect("pointer_bits")?;
        let (start, pointer_bits) = (self.at, self.at.number()?);
        if !matches!(pointer_bits, 32 | 64) {
            return Err(start.expected("32 or 64"));
        }
        self.at.expect("max_scalar_align")?;
        let max_scalar_align = self.at.alignment()?;
        let max_float_align =
            if self.at.eat("max_float_align") { self.at.alignment()? } else { max_scalar_align };
        self.module.fix_layout(DataLayout { pointer_bits, max_scalar_align, max_float_align });
        Ok(Anchor::Layout)
    }

    fn features(&mut self) -> Parsed<Anchor> {
        let mut features = Features::empty();
        self.list("[", "]", |parser| {
            let start = parser.at;
            let name = parser.at.string()?;
            let feature = Features::from_name(&name)
                .ok_or_else(|| Cause::Feature(name).at(start.offset()))?;
            feature.names().for_each(|name| parser.mark(start, None, Anchor::Feature(name)));
            features = features | feature;
            Ok(())
        })?;
        self.module.set_features(features);
        Ok(Anchor::Features)
    }

    fn section(&mut self) -> Parsed<Anchor> {
        let name = self.at.string()?;
        self.at.expect("=")?;
        self.module.add_custom_section(&name, self.at.bytes()?);
        Ok(Anchor::Section(self.module.custom_sections().len() - 1))
    }

    fn constructor(&mut self) -> Parsed<()> {
        self.mark(self.at, None, Anchor::Constructor(self.module.constructors().len()));
        self.at.advance();
        let function = self.symbol()?;
        let priority = if self.at.eat("priority") { self.at.number()? } else { DEFAULT_PRIORITY };
        self.module.add_constructor(function, priority);
        Ok(())
    }

    fn export(&mut self) -> Parsed<()> {
        self.mark(self.at, None, Anchor::Export(self.module.exports().len()));
        self.at.advance();
        let name = self.at.string()?;
        self.at.expect("=")?;
        let symbol = self.symbol()?;
        self.module.add_export(&name, symbol);
        Ok(())
    }

    /// Leaves the rest of the statement to the second pass.
    fn defer_statement(&mut self, part: Deferred<'a>) {
        self.deferred.push((self.at, part));
        while !self.at.at_statement_end() {
            self.at.advance();
        }
    }

    fn deferred_part(&mut self, part: Deferred<'a>) -> Parsed<()> {
        match part {
            Deferred::Contents(data) => self.contents(data),
            Deferred::InitialAddress(global) => self.initial_address(global),
            Deferred::InitialExpression(symbol) => self.initial_expression(symbol),
            Deferred::Export => self.export(),
            Deferred::Alias(alias) => self.alias_target(alias),
            Deferred::Constructor => self.constructor(),
            Deferred::DebugInfo => self.debug_statement(),
            Deferred::Body(function, params) => self.body(function, params),
        }
    }

    /// A use of a symbol.
    fn symbol(&mut self) -> Parsed<Symbol> {
        let name = self.at.name(Kind::Global, "a symbol, such as `@name`")?;
        self.module.find(&*name.text).ok_or_else(|| name.error(Cause::Undefined))
    }

    /// Items between `open` and `close`, with commas between them.
    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.at.expect(open)?;
        let mut items = Vec::new();
        while self.at.next_item(items.is_empty(), close)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Lets comments belong to `anchor`, if it starts a line at `start`.
    fn mark(&mut self, start: Cursor<'_>, function: Option<Symbol>, anchor: Anchor) {
        if start.starts_line() {
            self.lines.push(Line { offset: start.offset(), function, anchor });
        }
    }

    /// Gives each comment to the line that it stands beside, or else to the next one.
    fn attach(&mut self, remarks: &[Remark<'_>]) {
        self.lines.sort_by_key(|line| line.offset);
        for remark in remarks {
            let next = self.lines.partition_point(|line| line.offset < remark.offset);
            let line = &self.lines[next - usize::from(remark.follows_code)];
            let notes = match line.function.and_then(|function| self.module.body_mut(function)) {
                Some(body) => body.notes_mut(),
                None => self.module.notes_mut(),
            };
            notes.add_remark(line.anchor, remark);
        }
    }
}
