//! Writes the declarations of symbols.

use super::body::BodyPrinter;
use super::page::Page;
use super::{Printer, displaced};
use crate::body::Body;
use crate::module::{Difference, Piece};
use crate::notes::Anchor;
use crate::text::{LINKAGES, number, quote};
use crate::{
    Data, Declaration, Global, Inlining, Item, Limits, Secrets, Signature, Symbol, Type, Visibility,
};

impl<'a> Printer<'a> {
    pub(super) fn declaration<'p>(
        &self,
        page: &mut Page<'p>,
        symbol: Symbol,
        body: Option<&'p Body>,
    ) {
        let declaration = self.module.declaration(symbol);
        let anchor = Anchor::Symbol(symbol);
        match &declaration.item {
            Item::Function(function) => self.function(page, symbol, &function.signature, body),
            Item::Data(data) => self.data(page, symbol, data),
            Item::Global(global) => page.line(anchor, &self.global(symbol, global)),
            Item::Tag(tag) => {
                let types: Vec<_> = tag.payload.iter().map(|&ty| self.types.ty(ty)).collect();
                let ty = format!("({}){}", types.join(", "), self.types.stated(tag.heap_type));
                page.line(anchor, &self.head(symbol, "tag", &ty));
            }
            Item::Table(table) => {
                let mut line =
                    self.head(symbol, "table", &format!(": {}", self.types.ty(table.element)));
                line.extend(
                    table
                        .initial
                        .as_ref()
                        .map(|initial| format!(" = {}", self.const_expr(initial))),
                );
                page.line(anchor, &line);
            }
            Item::Memory(_) => page.line(anchor, &self.head(symbol, "memory", "")),
            Item::Segment(segment) => self.segment(page, symbol, segment),
            Item::Alias(alias) => {
                let target = displaced(self.symbol(alias.of), alias.offset);
                page.line(anchor, &format!("{} = {target}", self.head(symbol, "alias", "")));
            }
        }
    }

    /// All of a declaration up to its contents. `ty` follows the name.
    pub(super) fn head(&self, symbol: Symbol, keyword: &str, ty: &str) -> String {
        let declaration = self.module.declaration(symbol);
        let linkage = LINKAGES.iter().find(|(_, linkage)| *linkage == declaration.linkage);
        let mut words = linkage.map_or(Vec::new(), |(words, _)| words.to_vec());
        words.extend((declaration.visibility == Visibility::Hidden).then_some("hidden"));
        words.push(keyword);
        format!(
            "{} {}{ty}{}",
            words.join(" "),
            self.symbol(symbol),
            self.attributes(symbol, declaration)
        )
    }

    fn attributes(&self, symbol: Symbol, declaration: &Declaration) -> String {
        let flag = |is_set: bool, word: &str| is_set.then(|| format!(" {word}"));
        let named =
            |word: &str, name: Option<&str>| Some(format!(" {word} {}", quote::string(name?)));
        let mut attributes = match &declaration.item {
            Item::Function(function) => vec![
                flag(function.inlining == Inlining::Always, "inline always"),
                flag(function.inlining == Inlining::Never, "inline never"),
                flag(function.inlining == Inlining::Hint, "inline hint"),
                flag(function.cold, "cold"),
                flag(function.nothrow, "nothrow"),
                flag(function.nocollect, "nocollect"),
                flag(function.start, "start"),
                (!function.noalias.is_empty()).then(|| format!(" noalias {:?}", function.noalias)),
                flag(function.inline_only, "inline_only"),
                named("call_error", function.call_error.as_deref()),
                named("call_warning", function.call_warning.as_deref()),
                function.constant_time.as_ref().map(constant_time),
            ],
            Item::Data(data) => vec![
                flag(data.constant, "readonly"),
                flag(data.secret, "secret"),
                flag(data.thread_local, "thread_local"),
                flag(data.align != 1, &format!("align {}", data.align)),
                named("section", data.section.as_deref()),
            ],
            Item::Global(global) => {
                vec![
                    flag(!global.mutable, "readonly"),
                    flag(global.secret, "secret"),
                    flag(global.root_frames, "root_frames"),
                ]
            }
            Item::Tag(tag) => vec![flag(tag.forced, "forced")],
            Item::Table(table) => vec![Some(limits(table.limits))],
            Item::Memory(memory) => {
                vec![Some(limits(memory.limits)), flag(memory.shared, "shared")]
            }
            Item::Alias(_) | Item::Segment(_) => Vec::new(),
        };
        if let Some(import) = &declaration.import {
            attributes.extend([
                flag(import.module.is_none() && import.name.is_none(), "import_module default"),
                named("import_module", import.module.as_deref()),
                named("import_name", import.name.as_deref()),
            ]);
        }
        let comdat =
            declaration.comdat.filter(|comdat| comdat.index() < self.module.comdats().len());
        attributes.extend([
            named("export_name", declaration.export_name.as_deref()),
            named("comdat", comdat.map(|comdat| self.module.comdat_name(comdat))),
            named("display_name", declaration.display_name.as_deref()),
            flag(declaration.retained && !self.exported.contains(&symbol), "retained"),
            flag(declaration.unnamed_address, "unnamed_address"),
        ]);
        attributes.into_iter().flatten().collect()
    }

    fn function<'p>(
        &self,
        page: &mut Page<'p>,
        symbol: Symbol,
        signature: &Signature,
        body: Option<&'p Body>,
    ) {
        let Some(body) = body else {
            let names = &self.module.notes().param_names;
            let name_of = |index| names.get(&(symbol, index)).map(|name| quote::name('%', name));
            let head = self.head(symbol, "func", &self.types.signature(signature, name_of));
            return page.line(Anchor::Symbol(symbol), &head);
        };
        let printer = BodyPrinter::new(self, symbol, signature, body);
        let signature = self.types.signature(signature, |index| printer.param_name(index));
        page.gap();
        page.line(Anchor::Symbol(symbol), &(self.head(symbol, "func", &signature) + " {"));
        let outer_notes = std::mem::replace(&mut page.notes, body.notes());
        printer.lines(page);
        page.close_body();
        page.notes = outer_notes;
        page.gap();
    }

    fn global(&self, symbol: Symbol, global: &Global) -> String {
        let head = self.head(symbol, "var", &format!(": {}", self.types.ty(global.ty)));
        if let Some((of, offset)) = global.address {
            return format!("{head} = {}", displaced(self.symbol(of), offset));
        }
        if let Some(expression) = &global.expression {
            return format!("{head} = {}", self.const_expr(expression));
        }
        let has_value =
            self.module.declaration(symbol).linkage.is_definition() || global.initial != 0;
        match self.scalar(Anchor::Piece(symbol, 0), global.ty, global.initial.into()) {
            Some(value) if has_value => format!("{head} = {value}"),
            _ => head,
        }
    }

    fn data(&self, page: &mut Page<'_>, symbol: Symbol, data: &Data) {
        let (anchor, head) = (Anchor::Symbol(symbol), self.head(symbol, "data", ""));
        let pieces = data.initializer.pieces().iter().enumerate().map(|(index, piece)| {
            let anchor = Anchor::Piece(symbol, index);
            (anchor, self.piece(anchor, piece))
        });
        let pieces: Vec<_> = pieces.collect();
        match &pieces[..] {
            [] if !self.module.declaration(symbol).linkage.is_definition() => {
                page.line(anchor, &head)
            }
            [(only, text)] if !page.has_comments(*only) => {
                page.line(anchor, &format!("{head} = {text}"))
            }
            _ => page.list(anchor, &format!("{head} = ["), pieces, "]"),
        }
    }

    fn piece(&self, anchor: Anchor, piece: &Piece) -> String {
        match *piece {
            Piece::Bytes(ref bytes) => quote::string(bytes),
            Piece::Zeros(count) => format!("zeros {count}"),
            Piece::Address(symbol, offset) => displaced(self.symbol(symbol), offset),
            Piece::Difference(Difference { ty, of, from, offset }) => {
                let (ty, of, from) = (self.types.ty(ty), self.symbol(of), self.symbol(from));
                displaced(format!("{ty} {of} - {from}"), offset)
            }
            Piece::Scalar(ty, bits) => match self.scalar(anchor, ty, bits) {
                Some(literal) if number::own_type(&literal).is_some() => literal,
                literal => {
                    format!("{} {}", self.types.ty(ty), literal.unwrap_or_else(|| bits.to_string()))
                }
            },
        }
    }

    /// The literal for `bits`, if `ty` is a scalar that they can fill.
    fn scalar(&self, anchor: Anchor, ty: Type, bits: u128) -> Option<String> {
        let notation = self.module.notes().notation(anchor);
        (ty.is_scalar() && ty.bits() <= 128 || ty == Type::ROOT)
            .then(|| number::print(&number::words_of(bits), ty, notation))
    }
}

fn limits(Limits { index, minimum, maximum }: Limits) -> String {
    let mut text = String::new();
    text.extend((index == Type::I64).then_some(" index64"));
    text.extend((minimum != 0).then(|| format!(" minimum {minimum}")));
    text.extend(maximum.map(|maximum| format!(" maximum {maximum}")));
    text
}

fn constant_time(secrets: &Secrets) -> String {
    let pointees =
        secrets.pointees().iter().map(|(position, bytes)| match (bytes.start, bytes.end) {
            (0, u64::MAX) => format!("*{position}"),
            (start, u64::MAX) => format!("*{position}[{start}..]"),
            (start, end) => format!("*{position}[{start}..{end}]"),
        });
    let all: Vec<_> = secrets.values().iter().map(u32::to_string).chain(pointees).collect();
    if all.is_empty() {
        " constant_time".to_owned()
    } else {
        format!(" constant_time [{}]", all.join(", "))
    }
}
