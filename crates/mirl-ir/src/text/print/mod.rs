//! Writes a module as text, in one layout. Any module can be printed, an invalid one too.

mod body;
mod body_debug_info;
mod const_expr;
mod debug_info;
mod heap;
mod items;
mod operand;
mod page;
mod types;

use rustc_hash::FxHashSet;

use self::body::BodyPrinter;
use self::debug_info::DebugEntryNames;
pub(crate) use self::operand::literal;
use self::page::Page;
use self::types::TypeNames;
use super::{DEFAULT_PRIORITY, VERSION, quote};
use crate::body::Body;
use crate::notes::{Anchor, Notes};
use crate::{Module, RelocationModel, Symbol, Type};

pub(super) fn module(module: &Module) -> String {
    let (printer, mut page) = (Printer::new(module), Page::new(module.notes()));
    page.line(Anchor::Version, &format!("mirl {VERSION}"));
    printer.target(&mut page);
    page.gap();
    printer.types.definitions(&mut page);
    printer.types.heap_definitions(&mut page, module.types());
    page.gap();
    printer.comdats(&mut page);
    for symbol in module.symbols() {
        printer.declaration(&mut page, symbol, module.stored_body(symbol));
    }
    page.gap();
    for (position, export) in module.exports().iter().enumerate() {
        let (name, symbol) = (quote::string(&export.name), printer.symbol(export.symbol));
        page.line(Anchor::Export(position), &format!("export {name} = {symbol}"));
    }
    printer.constructors(&mut page);
    for (position, section) in module.custom_sections().iter().enumerate() {
        let (name, bytes) = (quote::string(&section.name), quote::string(&section.bytes));
        page.line(Anchor::Section(position), &format!("section {name} = {bytes}"));
    }
    page.gap();
    printer.debug_info(&mut page);
    page.finish()
}

pub(super) fn function(module: &Module, function: Symbol, body: &Body) -> String {
    let no_notes = Notes::default();
    let mut page = Page::new(&no_notes);
    Printer::new(module).declaration(&mut page, function, Some(body));
    page.finish()
}

pub(super) fn blocks(module: &Module, function: Symbol, body: &Body) -> Vec<(String, String)> {
    let (printer, no_notes) = (Printer::new(module), Notes::default());
    let signature = module.signature(function).expect("only a function has a body");
    let printer = BodyPrinter::new(&printer, function, signature, body);
    let label_and_text = |block| {
        let mut page = Page::new(&no_notes);
        printer.block(&mut page, block);
        (printer.label(block), page.finish())
    };
    body.blocks().map(label_and_text).collect()
}

pub(super) fn ty(module: &Module, ty: Type) -> String {
    TypeNames::new(module).ty(ty)
}

struct Printer<'a> {
    module: &'a Module,
    types: TypeNames<'a>,
    debug_names: DebugEntryNames<'a>,
    /// The symbols in the list of exports, which are retained without saying so.
    exported: FxHashSet<Symbol>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        Self {
            module,
            types: TypeNames::new(module),
            debug_names: DebugEntryNames::new(module.notes()),
            exported: module.exports().iter().map(|export| export.symbol).collect(),
        }
    }

    fn target(&self, page: &mut Page<'_>) {
        if let Some(target) = self.module.target() {
            page.line(Anchor::Target, &format!("target {}", quote::string(target)));
        }
        if let Some(layout) = self.module.fixed_layout() {
            page.line(Anchor::Layout, &format!("layout {layout}"));
        }
        if let Some(features) = self.module.features() {
            let names = features.names().map(|name| (Anchor::Feature(name), quote::string(name)));
            page.list(Anchor::Features, "features [", names.collect(), "]");
        }
        if self.module.relocation_model() == RelocationModel::Pic {
            page.line(Anchor::Pic, "pic");
        }
        if self.module.is_standalone() {
            page.line(Anchor::Standalone, "standalone");
        }
        if let Some(name) = self.module.display_name() {
            page.line(Anchor::DisplayName, &format!("display_name {}", quote::string(name)));
        }
    }

    /// A comdat needs no line of its own, unless nothing belongs to it.
    fn comdats(&self, page: &mut Page<'_>) {
        let module = self.module;
        let used: FxHashSet<_> =
            module.symbols().filter_map(|symbol| module.declaration(symbol).comdat).collect();
        for comdat in module.comdats() {
            if !used.contains(&comdat) || module.notes().declared_comdats.contains(&comdat) {
                let name = quote::string(module.comdat_name(comdat));
                page.line(Anchor::Comdat(comdat), &format!("comdat {name}"));
            }
        }
    }

    fn constructors(&self, page: &mut Page<'_>) {
        for (position, constructor) in self.module.constructors().iter().enumerate() {
            let mut text = format!("constructor {}", self.symbol(constructor.function));
            if constructor.priority != DEFAULT_PRIORITY {
                text += &format!(" priority {}", constructor.priority);
            }
            page.line(Anchor::Constructor(position), &text);
        }
    }

    fn symbol(&self, symbol: Symbol) -> String {
        match self.module.get(symbol) {
            Some(_) => quote::name('@', self.module.name(symbol)),
            None => format!("@{symbol}"),
        }
    }
}

/// `base + 4`, `base - 4`, or just `base`.
fn displaced(base: String, offset: impl Into<i128>) -> String {
    match offset.into() {
        0 => base,
        offset @ 1.. => format!("{base} + {offset}"),
        offset => format!("{base} - {}", -offset),
    }
}
