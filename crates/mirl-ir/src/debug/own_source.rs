//! Describes a module that has no debug info by the text that it was read from.

use cranelift_entity::SecondaryMap;
use mirl_text::LineIndex;
use rustc_hash::FxHashMap;

use super::body_info::{Binding, BodyDebugInfo, Site, StackLocation, ValueLocation};
use super::{Encoding, Info, Location, Scope};
use crate::body::{Body, Origin};
use crate::module::Piece;
use crate::{Aggregate, Initializer, Item, Module, Opcode, Symbol, Type, TypeKind, Types, Value};

impl Module {
    /// Makes `text`, from which the module was [parsed](Self::parse), its source: each instruction is on its
    /// own line, and named values and slots are variables. A module that has debug info stays as it is.
    ///
    /// Values and slots that hold structs or unions are left out. The code stays the same at every level.
    pub fn describe_by_text(&mut self, path: &str, text: &str) {
        self.describe_bodies(path, text);
    }

    /// Describes the declarations and the bodies that the module holds, and gives what locates the others.
    pub(crate) fn describe_bodies<'t>(
        &mut self,
        path: &str,
        text: &'t str,
    ) -> Option<TextLocator<'t>> {
        if !self.debug().is_empty() {
            return None;
        }
        let mut info = std::mem::take(self.debug_mut());
        info.is_of_own_text = true;
        let (file, types) = (info.file(path), self.types().clone());
        let lines = LineIndex::new(text.as_bytes());
        let mut scopes = SecondaryMap::<Symbol, Option<Scope>>::new();
        let mut describer =
            Describer { info, lines: &lines, types: &types, described: FxHashMap::default() };
        for symbol in self.symbols() {
            let (name, declaration) = (self.name(symbol).to_owned(), self.declaration(symbol));
            let line = line_and_column(&lines, declaration.origin).0;
            let ty = match &declaration.item {
                Item::Global(global) => describer.ty(global.ty),
                Item::Data(data) => describer.data(&data.initializer),
                Item::Function(_)
                | Item::Alias(_)
                | Item::Tag(_)
                | Item::Table(_)
                | Item::Memory(_)
                | Item::Segment(_) => None,
            };
            if let Some(ty) = ty {
                describer.info.global(symbol, &name, ty, file, line, None);
            } else if declaration.needs_body() {
                let scope =
                    *scopes[symbol].insert(describer.info.function(&name, file, line, None));
                self.body_mut(symbol)
                    .into_iter()
                    .for_each(|body| describer.body(body, scope, line));
            }
        }
        *self.debug_mut() = describer.info;
        Some(TextLocator { lines, scopes })
    }
}

/// Puts the instructions of a body on their lines of the text.
#[derive(Debug)]
pub(crate) struct TextLocator<'t> {
    lines: LineIndex<'t>,
    scopes: SecondaryMap<Symbol, Option<Scope>>,
}

impl TextLocator<'_> {
    pub(crate) fn locate(&self, function: Symbol, body: &mut Body) {
        if let Some(scope) = self.scopes[function] {
            add_sites(&self.lines, body, scope, Box::default(), |_, _, _| None);
        }
    }
}

fn line_and_column(lines: &LineIndex<'_>, origin: Origin) -> (u32, u32) {
    let Some(offset) = origin.offset() else { return (0, 0) };
    let line = lines.line_of(offset);
    (line as u32, offset.saturating_sub(lines.range(line).start) as u32 + 1)
}

/// Gives each instruction a site, and each parameter and result the binding that `bind` makes for it.
fn add_sites(
    lines: &LineIndex<'_>,
    body: &mut Body,
    scope: Scope,
    mut info: Box<BodyDebugInfo>,
    mut bind: impl FnMut(&Body, Value, &BodyDebugInfo) -> Option<Binding>,
) {
    for block in body.blocks() {
        let params = body.params(block).iter();
        let mut bindings: Vec<_> = params.filter_map(|&param| bind(body, param, &info)).collect();
        for &inst in body.insts(block) {
            let text = body.text_origin(body.origin(inst));
            let (line, column) = line_and_column(lines, text);
            info.add_site(Site { text, location: Some(Location::new(scope, line, column)) });
            let results = body.results(inst).filter(|&result| !body.is_edge_defined(result));
            bindings.extend(results.filter_map(|result| bind(body, result, &info)));
        }
        info.bindings[block] = bindings;
    }
    body.adopt_debug_info(info);
}

struct Describer<'a> {
    info: Info,
    lines: &'a LineIndex<'a>,
    types: &'a Types,
    described: FxHashMap<Type, super::Type>,
}

impl Describer<'_> {
    fn body(&mut self, body: &mut Body, scope: Scope, line: u32) {
        let mut info = Box::<BodyDebugInfo>::default();
        for (slot, room) in &body.slots {
            let ty =
                if room.count == 1 { self.ty(room.ty) } else { self.array(room.ty, room.count) };
            if let Some((name, ty)) = body.names().slots.get(slot.index()).zip(ty) {
                let part = self.info.local(name, ty, scope, line).into();
                info.stack_locations.push(StackLocation { part, slot, offset: 0 });
            }
        }
        add_sites(self.lines, body, scope, info, |body, value, info| {
            self.bind(body, value, scope, info)
        });
    }

    fn bind(
        &mut self,
        body: &Body,
        value: Value,
        scope: Scope,
        info: &BodyDebugInfo,
    ) -> Option<Binding> {
        let (name, ty) = (body.names().values.get(value.index())?, self.ty(body.ty(value))?);
        let line = line_and_column(self.lines, body.origin(value)).0;
        let variable = match body.opcode(value) {
            Opcode::Param if body.block_of_param(value) == body.entry() => {
                self.info.parameter(body.inst(value).immediate(), name, ty, scope, line)
            }
            _ => self.info.local(name, ty, scope, line),
        };
        Some(Binding {
            since: info.sites.len() as u32,
            part: variable.into(),
            location: ValueLocation::of(body, value, false),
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
        let encoding = match ty.kind() {
            TypeKind::Int(1) => Encoding::Boolean,
            TypeKind::Int(bits) if bits.is_multiple_of(8) => Encoding::Signed,
            TypeKind::Int(_) | TypeKind::Ptr | TypeKind::Root => Encoding::Unsigned,
            TypeKind::Float(_) => Encoding::Float,
            TypeKind::Void
            | TypeKind::Vector { .. }
            | TypeKind::Aggregate
            | TypeKind::Reference { .. } => return None,
        };
        Some(*self.described.entry(ty).or_insert_with(|| match ty {
            Type::PTR => self.info.pointer_type(None),
            _ => self.info.base_type(&ty.to_string(), encoding, ty.bits().div_ceil(8).into()),
        }))
    }
}
