//! The declarations of symbols: functions, data, globals, aliases, tags, tables, memories and segments.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::cursor::Name;
use super::{Deferred, Parser};
use crate::body::Origin;
use crate::notes::Anchor;
use crate::text::error::{Cause, Parsed};
use crate::text::lexer::Kind;
use crate::text::{LINKAGES, number};
use crate::{
    Alias, Data, Declaration, Function, Global, Initializer, Inlining, Item, Limits, Linkage,
    Memory, Opcode, Secrets, Segment, Symbol, Table, Tag, Type, Visibility,
};

impl<'a> Parser<'a> {
    pub(super) fn declaration(&mut self) -> Parsed<Symbol> {
        let linkage = self.linkage();
        let visibility =
            if self.at.eat("hidden") { Visibility::Hidden } else { Visibility::Default };
        if !matches!(
            self.at.text(),
            "func" | "data" | "var" | "alias" | "tag" | "table" | "memory" | "segment"
        ) {
            return Err(self
                .at
                .expected("a declaration, such as `func`, `data`, `var`, `alias` or `tag`"));
        }
        let kind = self.at.advance();
        let name = self.at.name(Kind::Global, "a symbol, such as `@name`")?;
        let (item, param_names) = self.item(kind)?;
        let origin = Origin::at(name.offset);
        let mut declaration = Declaration { visibility, origin, ..Declaration::new(item, linkage) };
        self.attributes(&mut declaration)?;
        let symbol = self
            .module
            .declare(&name.text, declaration)
            .map_err(|_| name.error(Cause::Duplicate))?;
        match kind {
            "func" => self.skip_body(symbol, param_names)?,
            "var" if self.at.eat("=") => self.initial_value(symbol)?,
            "data" if linkage.is_definition() || self.at.text() == "=" => {
                self.at.expect("=")?;
                self.defer_statement(Deferred::Contents(symbol));
            }
            "table" if self.at.eat("=") => {
                self.defer_statement(Deferred::InitialExpression(symbol))
            }
            "segment" => {
                self.at.expect("=")?;
                self.defer_statement(Deferred::InitialExpression(symbol));
            }
            "alias" => {
                self.at.expect("=")?;
                self.defer_statement(Deferred::Alias(symbol));
            }
            _ => {}
        }
        Ok(symbol)
    }

    fn linkage(&mut self) -> Linkage {
        for (words, linkage) in LINKAGES {
            let mut at = self.at;
            if words.iter().all(|word| at.eat(word)) {
                self.at = at;
                return linkage;
            }
        }
        Linkage::Local
    }

    /// What follows the name, and the names of a function's parameters.
    fn item(&mut self, kind: &str) -> Parsed<(Item, Vec<Option<Name<'a>>>)> {
        let item = match kind {
            "func" => {
                let (signature, names) = self.signature()?;
                return Ok((Function::new(signature).into(), names));
            }
            "var" => {
                self.at.expect(":")?;
                Global::new(self.ty()?).into()
            }
            "data" => Data::new(Initializer::new(), 1).into(),
            "tag" => {
                let plain = Tag::new(self.list("(", ")", Self::ty)?);
                Tag { heap_type: self.stated_heap_type()?, ..plain }.into()
            }
            "table" => {
                self.at.expect(":")?;
                Table::new(self.ty()?, Limits::new(0, None)).into()
            }
            "memory" => Memory::new(Limits::new(0, None)).into(),
            "segment" if self.at.eat(":") => Segment::elements(self.ty()?, []).into(),
            "segment" => Segment::bytes([]).into(),
            // The second pass fills in what it is an alias of.
            _ => Alias::new(Symbol::new(0)).into(),
        };
        Ok((item, Vec::new()))
    }

    fn attributes(&mut self, declaration: &mut Declaration) -> Parsed<()> {
        let mut seen = Vec::new();
        while self.at.kind() == Kind::Word {
            if seen.contains(&self.at.text()) {
                return Err(Cause::Repeated(format!("`{}`", self.at.text())).at(self.at.offset()));
            }
            seen.push(self.at.text());
            self.attribute(declaration)?;
        }
        Ok(())
    }

    fn attribute(&mut self, declaration: &mut Declaration) -> Parsed<()> {
        let (start, at) = (self.at, &mut self.at);
        match (at.advance(), &mut declaration.item) {
            ("comdat", _) => declaration.comdat = Some(self.module.comdat(&at.string()?)),
            ("import_module", _) => {
                let module = (!at.eat("default")).then(|| at.string()).transpose()?;
                declaration.import.get_or_insert_default().module = module;
            }
            ("import_name", _) => {
                declaration.import.get_or_insert_default().name = Some(at.string()?)
            }
            ("export_name", _) => declaration.export_name = Some(at.string()?),
            ("display_name", _) => declaration.display_name = Some(at.string()?),
            ("retained", _) => declaration.retained = true,
            ("unnamed_address", _) => declaration.unnamed_address = true,
            ("inline", Item::Function(function)) => {
                function.inlining = match at.text() {
                    "always" => Inlining::Always,
                    "never" => Inlining::Never,
                    "hint" => Inlining::Hint,
                    _ => return Err(at.expected("`always`, `hint` or `never`")),
                };
                at.advance();
            }
            ("cold", Item::Function(function)) => function.cold = true,
            ("nothrow", Item::Function(function)) => function.nothrow = true,
            ("nocollect", Item::Function(function)) => function.nocollect = true,
            ("start", Item::Function(function)) => function.start = true,
            ("root_frames", Item::Global(global)) => global.root_frames = true,
            ("shared", Item::Memory(memory)) => memory.shared = true,
            (
                word @ ("index64" | "minimum" | "maximum"),
                Item::Table(Table { limits, .. }) | Item::Memory(Memory { limits, .. }),
            ) => match word {
                "index64" => *limits = limits.index64(),
                "minimum" => limits.minimum = at.number()?,
                _ => limits.maximum = Some(at.number()?),
            },
            ("forced", Item::Tag(tag)) => tag.forced = true,
            ("noalias", Item::Function(function)) => {
                function.noalias = self.list("[", "]", |parser| parser.at.number())?
            }
            ("inline_only", Item::Function(function)) => function.inline_only = true,
            ("call_error", Item::Function(function)) => function.call_error = Some(at.string()?),
            ("call_warning", Item::Function(function)) => {
                function.call_warning = Some(at.string()?)
            }
            ("constant_time", Item::Function(function)) => {
                function.constant_time = Some(self.secrets()?)
            }
            ("secret", Item::Data(Data { secret, .. }) | Item::Global(Global { secret, .. })) => {
                *secret = true
            }
            ("readonly", Item::Global(global)) => global.mutable = false,
            ("readonly", Item::Data(data)) => data.constant = true,
            ("thread_local", Item::Data(data)) => data.thread_local = true,
            ("align", Item::Data(data)) => data.align = at.alignment()?,
            ("section", Item::Data(data)) => data.section = Some(at.string()?),
            (_, Item::Function(_)) => return Err(start.expected("an attribute of a function")),
            (_, Item::Data(_)) => return Err(start.expected("an attribute of data")),
            (_, Item::Global(_)) => return Err(start.expected("an attribute of a wasm global")),
            (_, Item::Alias(_)) => return Err(start.expected("an attribute of an alias")),
            (_, Item::Tag(_)) => return Err(start.expected("an attribute of a tag")),
            (_, Item::Table(_)) => return Err(start.expected("an attribute of a table")),
            (_, Item::Memory(_)) => return Err(start.expected("an attribute of a memory")),
            (_, Item::Segment(_)) => return Err(start.expected("an attribute of a segment")),
        }
        Ok(())
    }

    /// The list after `constant_time`, if there is one.
    fn secrets(&mut self) -> Parsed<Secrets> {
        let mut secrets = Secrets::new();
        let is_listed = self.at.text() == "[";
        for (position, bytes) in
            is_listed.then(|| self.list("[", "]", Self::secret)).transpose()?.into_iter().flatten()
        {
            secrets = match bytes {
                Some(bytes) => secrets.pointee(position, bytes, true),
                None => secrets.value(position, true),
            };
        }
        Ok(secrets)
    }

    /// `1`, `*1`, `*1[0..32]` or `*1[32..]`.
    fn secret(&mut self) -> Parsed<(u32, Option<Range<u64>>)> {
        let (is_pointee, position) = (self.at.eat("*"), self.at.number()?);
        if !is_pointee || !self.at.eat("[") {
            return Ok((position, is_pointee.then_some(0..u64::MAX)));
        }
        let bounds = self.at.text().split_once("..");
        let bytes = bounds.and_then(|(start, end)| {
            Some(start.parse().ok()?..if end.is_empty() { u64::MAX } else { end.parse().ok()? })
        });
        let bytes = bytes
            .filter(|bytes| !bytes.is_empty())
            .ok_or_else(|| self.at.expected("a range of bytes, such as `0..32`"))?;
        self.at.advance();
        self.at.expect("]").map(|()| (position, Some(bytes)))
    }

    /// Leaves the body, if there is one, to the second pass. No braces occur within a body.
    fn skip_body(&mut self, function: Symbol, param_names: Vec<Option<Name<'a>>>) -> Parsed<()> {
        if self.at.ahead(1).text() == "{" {
            self.at.skip_line_end();
        }
        let open = self.at.offset();
        if !self.at.eat("{") {
            let named = param_names.into_iter().enumerate();
            let named =
                named.filter_map(|(index, name)| Some(((function, index), name?.text.into())));
            self.module.notes_mut().param_names.extend(named);
            return Ok(());
        }
        self.deferred.push((self.at, Deferred::Body(function, param_names)));
        while !self.at.eat("}") {
            if self.at.kind() == Kind::Invalid {
                return Err(self.at.expected("`}`"));
            }
            if self.at.kind() == Kind::End || self.at.advance() == "{" {
                return Err(Cause::OpenBody.at(open));
            }
        }
        Ok(())
    }

    fn initial_value(&mut self, symbol: Symbol) -> Parsed<()> {
        if self.at.kind() == Kind::Global {
            self.defer_statement(Deferred::InitialAddress(symbol));
            return Ok(());
        }
        let item = &self.module.declaration(symbol).item;
        let has_bits = matches!(item, Item::Global(global) if !global.ty.is_reference() && !global.ty.is_v128());
        if !has_bits || Opcode::from_name(self.at.text()).is_some() {
            self.defer_statement(Deferred::InitialExpression(symbol));
            return Ok(());
        }
        let literal = self.scalar()?;
        if let Item::Global(Global { ty, .. }) = self.module.declaration(symbol).item {
            let (words, notation) = literal.bits(&self.module, ty)?;
            self.module.notes_mut().set_notation(Anchor::Piece(symbol, 0), notation);
            if let Item::Global(global) = &mut self.module.declaration_mut(symbol).item {
                global.initial = words[0];
            }
        }
        Ok(())
    }

    pub(super) fn initial_address(&mut self, symbol: Symbol) -> Parsed<()> {
        let address = (self.symbol()?, self.at.displacement()?.unwrap_or(0));
        if let Item::Global(global) = &mut self.module.declaration_mut(symbol).item {
            global.address = Some(address);
        }
        Ok(())
    }

    pub(super) fn alias_target(&mut self, alias: Symbol) -> Parsed<()> {
        let of = self.symbol()?;
        let offset = self.at.displacement()?.unwrap_or(0);
        self.module.declaration_mut(alias).item = Alias { of, offset }.into();
        Ok(())
    }

    pub(super) fn contents(&mut self, symbol: Symbol) -> Parsed<()> {
        let mut initializer = Initializer::new();
        if self.at.text() == "[" {
            self.list("[", "]", |parser| {
                let start = parser.at;
                parser.piece(symbol, &mut initializer)?;
                parser.mark(start, None, Anchor::Piece(symbol, initializer.pieces().len() - 1));
                Ok(())
            })?;
        } else {
            self.piece(symbol, &mut initializer)?;
        }
        if let Item::Data(data) = &mut self.module.declaration_mut(symbol).item {
            data.initializer = initializer;
        }
        Ok(())
    }

    /// `@of - @from + N`, after its type.
    fn difference(&mut self, ty: Type, initializer: &mut Initializer) -> Parsed<()> {
        let of = self.symbol()?;
        self.at.expect("-")?;
        initializer.difference(ty, of, self.symbol()?, self.at.displacement()?.unwrap_or(0));
        Ok(())
    }

    fn piece(&mut self, data: Symbol, initializer: &mut Initializer) -> Parsed<()> {
        let start = self.at;
        match start.kind() {
            Kind::String => initializer.bytes(&self.at.bytes()?),
            Kind::Global => {
                initializer.address(self.symbol()?, self.at.displacement()?.unwrap_or(0))
            }
            _ if self.at.eat("zeros") => initializer.zeros(self.at.number()?),
            _ => {
                let ty = match number::own_type(start.text()) {
                    Some(ty) => ty,
                    None if self.at_type() => self.ty()?,
                    None => {
                        return Err(
                            start.expected("a string, an address, `zeros`, or a type and a number")
                        );
                    }
                };
                if self.at.kind() == Kind::Global {
                    return self.difference(ty, initializer);
                }
                if !ty.is_scalar() || ty.bits() > 128 {
                    return Err(Cause::DataScalar.at(start.offset()));
                }
                let (words, notation) = self.scalar()?.bits(&self.module, ty)?;
                let anchor = Anchor::Piece(data, initializer.pieces().len());
                self.module.notes_mut().set_notation(anchor, notation);
                initializer.scalar(ty, number::low_bits(&words))
            }
        };
        Ok(())
    }
}
