//! The ids that added things get in their new module, and the rewriting of all that names them.

use std::ops::Range;

use cranelift_entity::EntityRef;

use crate::body::Body;
use crate::debug::body_info::BodyDebugInfo;
use crate::debug::{self, File, Location, Scope, Variable};
use crate::{ConstExpr, Declaration, HeapType, Immediate, Item, SegmentContents, Symbol, Type};

/// What an id becomes that stood for nothing, so that it does not come to stand for something.
const NOTHING: usize = (1 << 27) - 1;

/// What the ids of a [fork](crate::Module::apply), or of a module that was [merged](crate::Module::merge), have become.
#[derive(Clone, Debug, Default)]
pub struct Renumbering {
    pub(super) symbols: IdMap,
    pub(super) aggregates: IdMap,
    pub(super) heap_types: IdMap,
    pub(super) comdats: IdMap,
    pub(super) files: Shift,
    pub(super) debug_types: Shift,
    pub(super) scopes: Shift,
    pub(super) variables: Shift,
}

/// The new index of each id from `first` on. The earlier ones stay.
#[derive(Clone, Debug, Default)]
pub(super) struct IdMap {
    first: usize,
    new: Vec<u32>,
}

impl IdMap {
    pub(super) fn new(first: usize) -> Self {
        Self { first, new: Vec::new() }
    }

    pub(super) fn push(&mut self, new: usize) {
        self.new.push(new as u32);
    }

    /// Gives the ids that were pushed last these indices instead.
    pub(super) fn replace_last(&mut self, new: Range<usize>) {
        self.new.truncate(self.new.len() - new.len());
        new.for_each(|index| self.push(index));
    }

    #[inline]
    fn index(&self, old: usize) -> usize {
        let Some(position) = old.checked_sub(self.first) else { return old };
        self.new.get(position).map_or(NOTHING, |&new| new as usize)
    }

    #[inline]
    pub(super) fn get<K: EntityRef>(&self, old: K) -> K {
        K::new(self.index(old.index()))
    }

    fn is_identity(&self) -> bool {
        (self.first..).zip(&self.new).all(|(old, &new)| old == new as usize)
    }
}

/// The ids in `old` move to `start` and keep their order. The earlier ones stay.
#[derive(Clone, Debug, Default)]
pub(super) struct Shift {
    pub(super) old: Range<usize>,
    pub(super) start: usize,
}

impl Shift {
    #[inline]
    fn get<K: EntityRef>(&self, old: K) -> K {
        match old.index().checked_sub(self.old.start) {
            None => old,
            Some(position) if position < self.old.len() => K::new(self.start + position),
            Some(_) => K::new(NOTHING),
        }
    }

    fn is_identity(&self) -> bool {
        self.old.is_empty() || self.old.start == self.start
    }
}

impl Renumbering {
    /// What `symbol` has become.
    #[inline]
    pub fn symbol(&self, symbol: Symbol) -> Symbol {
        self.symbols.get(symbol)
    }

    /// What `ty` has become.
    #[inline]
    pub fn ty(&self, ty: Type) -> Type {
        match ty.heap_type() {
            Some(heap) => Type::reference(self.heap_type(heap), ty.is_nullable()),
            None => ty
                .aggregate_index()
                .map_or(ty, |index| Type::aggregate(self.aggregates.index(index))),
        }
    }

    /// What `heap` has become.
    #[inline]
    pub fn heap_type(&self, heap: HeapType) -> HeapType {
        heap.id().map_or(heap, |id| HeapType::Defined(self.heap_types.get(id)))
    }

    /// What a file of the debug info has become.
    pub fn debug_file(&self, file: File) -> File {
        self.files.get(file)
    }

    /// What a type of the debug info has become.
    pub fn debug_type(&self, ty: debug::Type) -> debug::Type {
        self.debug_types.get(ty)
    }

    /// What a scope of the debug info has become.
    pub fn debug_scope(&self, scope: Scope) -> Scope {
        self.scopes.get(scope)
    }

    /// What a variable of the debug info has become.
    pub fn debug_variable(&self, variable: Variable) -> Variable {
        self.variables.get(variable)
    }

    /// Whether each id that an instruction can name stays.
    pub(super) fn keeps_code(&self) -> bool {
        self.symbols.is_identity() && self.aggregates.is_identity() && self.heap_types.is_identity()
    }

    /// Whether each id that the debug info of a body can name stays.
    pub(super) fn keeps_debug_info(&self) -> bool {
        [&self.files, &self.scopes, &self.variables].into_iter().all(Shift::is_identity)
    }

    pub(super) fn renumber_declaration(&self, declaration: &mut Declaration) {
        declaration.comdat = declaration.comdat.map(|comdat| self.comdats.get(comdat));
        match &mut declaration.item {
            Item::Function(function) => function.signature.map_types(|ty| self.ty(ty)),
            Item::Data(data) => data.initializer.map_symbols(|symbol| self.symbol(symbol)),
            Item::Global(global) => {
                global.ty = self.ty(global.ty);
                global.address = global.address.map(|(of, offset)| (self.symbol(of), offset));
                self.renumber_expressions(&mut global.expression);
            }
            Item::Alias(alias) => alias.of = self.symbol(alias.of),
            Item::Tag(tag) => {
                tag.payload.iter_mut().for_each(|ty| *ty = self.ty(*ty));
                tag.heap_type = tag.heap_type.map(|heap| self.heap_type(heap));
            }
            Item::Table(table) => {
                table.element = self.ty(table.element);
                self.renumber_expressions(&mut table.initial);
            }
            Item::Memory(_) => {}
            Item::Segment(segment) => {
                if let SegmentContents::Elements(ty, elements) = &mut segment.contents {
                    *ty = self.ty(*ty);
                    self.renumber_expressions(elements);
                }
                if let Some((target, offset)) = &mut segment.placement {
                    *target = self.symbol(*target);
                    self.renumber_expressions([offset]);
                }
            }
        }
    }

    fn renumber_expressions<'a>(&self, expressions: impl IntoIterator<Item = &'a mut ConstExpr>) {
        for expression in expressions {
            expression.map(|symbol| self.symbol(symbol), |ty| self.ty(ty));
        }
    }

    pub(super) fn renumber_code(&self, body: &mut Body) {
        for value in body.values() {
            body.set_type(value, self.ty(body.ty(value)));
            let inst = body.inst_mut(value);
            if let Some(symbol) = inst.named_symbol() {
                *inst = inst.with_symbol(self.symbol(symbol));
            } else if let Some(Immediate::Type(ty)) = inst.typed_immediate() {
                *inst = inst.with_immediate(self.ty(ty).to_immediate());
            }
        }
        body.slots.values_mut().for_each(|slot| slot.ty = self.ty(slot.ty));
        body.map_caught_tags(|tag| self.symbol(tag));
        body.map_signatures(|signature| signature.map_types(|ty| self.ty(ty)));
    }

    pub(super) fn renumber_debug_info(&self, info: &mut BodyDebugInfo) {
        let locations = info.sites.iter_mut().filter_map(|site| site.location.as_mut());
        for Location { scope, file, .. } in locations.chain(info.calls.values_mut()) {
            (*scope, *file) = (self.debug_scope(*scope), file.map(|file| self.debug_file(file)));
        }
        let bound = info.bindings.values_mut().flatten().map(|binding| &mut binding.part);
        for part in bound.chain(info.stack_locations.iter_mut().map(|stored| &mut stored.part)) {
            part.variable = self.debug_variable(part.variable);
        }
    }
}
