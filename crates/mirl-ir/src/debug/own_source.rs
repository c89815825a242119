//! Describes a module that has no debug info by the text that it was read from.

use mirl_text::LineIndex;
use rustc_hash::FxHashMap;

use super::body_info::{Binding, BodyDebugInfo, Site, StackLocation, ValueLocation};
use super::{Encoding, Info, Location, Scope};
use crate::body::{Body, Origin};
use crate::module::Piece;
use crate::{Aggregate, Initializer, Item, Module, Opcode, Type, Types, Value};

impl Module {
    /// Makes `text`, from which the module was [parsed](Self::parse), its source: each instruction is on its
    /// own line, and named values and slots are variables. A module that has debug info stays as it is.
    ///
    /// Values and slots that hold structs or unions are left out.
    pub fn describe_by_text(&mut self, path: &str, text: &str) {
        if !self.debug().is_empty() {
            return;
        }
        let mut info = std::mem::take(self.debug_mut());
        let (file, types) = (info.file(path), self.types().clone());
        let mut describer = Describer {
            info,
            lines: LineIndex::new(text.as_bytes()),
            types: &types,
            described: FxHashMap::default(),
        };
        for symbol in self.symbols() {
            let (name, declaration) = (self.name(symbol).to_owned(), self.declaration(symbol));
            let line = describer.line_and_column(declaration.origin).0;
            let ty = match &declaration.item {
                Item::Global(variable) => describer.ty(variable.ty),
                Item::Data(data) => describer.data(&data.initializer),
                _ => None,
            };
            if let Some(ty) = ty {
                describer.info.global(symbol, &name, ty, file, line, None);
            } else if let Some(body) = self.body_mut(symbol) {
                let scope = describer.info.function(&name, file, line, None);
                describer.body(body, scope, line);
            }
        }
        *self.debug_mut() = describer.info;
    }
}

struct Describer<'a> {
    info: Info,
    lines: LineIndex<'a>,
    types: &'a Types,
    described: FxHashMap<Type, super::Type>,
}

impl Describer<'_> {
    fn line_and_column(&self, origin: Origin) -> (u32, u32) {
        let Some(offset) = origin.offset() else { return (0, 0) };
        let line = self.lines.line_of(offset);
        (line as u32, offset.saturating_sub(self.lines.range(line).start) as u32 + 1)
    }

    fn body(&mut self, body: &mut Body, scope: Scope, line: u32) {
        let mut facts = Box::<BodyDebugInfo>::default();
        for (slot, room) in &body.slots {
            let ty =
                if room.count == 1 { self.ty(room.ty) } else { self.array(room.ty, room.count) };
            if let Some((name, ty)) = body.names().slots.get(slot.index()).zip(ty) {
                facts.homes.push(StackLocation {
                    part: self.info.local(name, ty, scope, line).into(),
                    slot,
                    offset: 0,
                });
            }
        }
        for block in body.blocks() {
            let mut bindings = Vec::new();
            bindings.extend(
                body.params(block)
                    .iter()
                    .filter_map(|&param| self.bind(body, param, scope, &facts)),
            );
            for &inst in body.insts(block) {
                let (line, column) = self.line_and_column(body.origin(inst));
                facts.add_site(Site {
                    text: body.origin(inst),
                    location: Some(Location::new(scope, line, column)),
                });
                bindings.extend(
                    body.results(inst).filter_map(|result| self.bind(body, result, scope, &facts)),
                );
            }
            facts.bindings[block] = bindings;
        }
        body.adopt_debug_info(facts);
    }

    fn bind(
        &mut self,
        body: &Body,
        value: Value,
        scope: Scope,
        facts: &BodyDebugInfo,
    ) -> Option<Binding> {
        let (name, ty) = (body.names().values.get(value.index())?, self.ty(body.ty(value))?);
        let line = self.line_and_column(body.origin(value)).0;
        let variable = match body.opcode(value) {
            Opcode::Param if body.block_of_param(value) == body.entry() => {
                self.info.parameter(body.inst(value).immediate(), name, ty, scope, line)
            }
            _ => self.info.local(name, ty, scope, line),
        };
        Some(Binding {
            since: facts.sites.len() as u32,
            part: variable.into(),
            holder: ValueLocation::of(body, value, false),
        })
    }

    fn ty(&mut self, ty: Type) -> Option<super::Type> {
        match self.types.get(ty) {
            Some(&Aggregate::Array(element, length)) => self.array(element, length),
            _ if ty.is_vector() && ty.lane_bits().is_multiple_of(8) => {
                self.array(ty.lane_type(), ty.lane_count().into())
            }
            _ => self.scalar(ty),
        }
    }

    /// Data has no type, but its pieces may agree on one.
    fn data(&mut self, contents: &Initializer) -> Option<super::Type> {
        match *contents.pieces() {
            [Piece::Scalar(ty, _)] => self.scalar(ty),
            [Piece::Scalar(ty, _), ..]
                if contents
                    .pieces()
                    .iter()
                    .all(|piece| matches!(*piece, Piece::Scalar(own, _) if own == ty)) =>
            {
                self.array(ty, contents.pieces().len() as u64)
            }
            // The size of a pointer is not known yet.
            _ => self
                .array(Type::I8, contents.size(0))
                .filter(|_| contents.size(0) == contents.size(1)),
        }
    }

    fn array(&mut self, element: Type, length: u64) -> Option<super::Type> {
        let element = self.scalar(element)?;
        Some(self.info.array_type(element, Some(length)))
    }

    /// An integer that does not fill its bytes is shown as the next one that does.
    fn scalar(&mut self, ty: Type) -> Option<super::Type> {
        let encoding = match ty {
            _ if !ty.is_scalar() => return None,
            Type::I1 => Encoding::Boolean,
            _ if ty.is_float() => Encoding::Float,
            _ if ty.bits().is_multiple_of(8) => Encoding::Signed,
            _ => Encoding::Unsigned,
        };
        Some(*self.described.entry(ty).or_insert_with(|| match ty {
            Type::PTR => self.info.pointer_type(None),
            _ => self.info.base_type(&ty.to_string(), encoding, ty.bits().div_ceil(8).into()),
        }))
    }
}
