//! Follows the types and symbols that globals, tables and stated segments name.

use mirl_object::internal::{Index, Renumber};
use mirl_object::{DataMode, ElementMode, SymbolKind, ValType};

use super::Marker;
use super::faults::{Fault, Site};
use crate::program::{
    DataId, ElementId, GlobalId, GlobalSource, ObjectId, TableId, Target, TypeId,
};

/// Something live whose constant expressions are still to be followed.
#[derive(Clone, Copy)]
pub(super) enum Holder {
    Global(GlobalId),
    Table(TableId),
    Element(ElementId),
    Data(DataId),
}

impl Marker<'_> {
    /// Marks what an object states of the module as a whole, which stays whatever reaches it.
    pub(super) fn stated_roots(&mut self, id: ObjectId) {
        let file = &self.program.objects[id];
        for (index, segment) in (0..).zip(file.object.element_segments()) {
            if let ElementMode::Active { .. } = segment.mode() {
                self.element_segment(file.element_segment(index));
            }
        }
        for (index, segment) in (0..).zip(file.object.data_segments()) {
            if let DataMode::Active { .. } = segment.mode() {
                self.data_segment(file.data_segment(index));
            }
        }
        for symbol in file.start_functions() {
            match file.symbols[symbol as usize].callee() {
                Some(callee) => self.function(callee),
                None => self.faults.add(id, symbol, Fault::Undefined(Site::Metadata)),
            }
        }
        let is_whole = self.program.is_standalone;
        let exported = file.object.exports().iter().map(|export| export.symbol());
        let symbols = (0..).zip(file.object.symbols()).take_while(|_| is_whole);
        // Without one of these imports, the indices after it would change.
        let counted = symbols.filter(|(_, symbol)| {
            matches!(symbol.kind(), SymbolKind::UndefinedTable(_) | SymbolKind::UndefinedMemory(_))
        });
        for symbol in exported.chain(counted.map(|(index, _)| index)) {
            if let Target::Null | Target::Missing = file.symbols[symbol as usize].target {
                self.faults.add(id, symbol, Fault::Undefined(Site::Metadata));
            }
        }
    }

    pub(super) fn table(&mut self, id: TableId) {
        if self.live.tables.insert(id) {
            self.value_type(self.program.tables[id].ty.element());
            self.pending_constants.push(Holder::Table(id));
        }
    }

    pub(super) fn element_segment(&mut self, id: ElementId) {
        if self.live.element_segments.insert(id) {
            self.pending_constants.push(Holder::Element(id));
        }
    }

    pub(super) fn data_segment(&mut self, id: DataId) {
        if self.live.data_segments.insert(id) {
            self.pending_constants.push(Holder::Data(id));
        }
    }

    /// Marks the type that a type of the program refers to.
    pub(super) fn value_type(&mut self, ty: ValType) {
        ty.type_index().into_iter().for_each(|id| self.live.use_type(TypeId::from_u32(id)));
    }

    pub(super) fn constants_of(&mut self, holder: Holder) {
        let program = self.program;
        match holder {
            Holder::Global(id) => {
                if let GlobalSource::Object(file, global) = program.globals[id].source {
                    self.follow(file, global.init(), holder);
                }
            }
            Holder::Table(id) => {
                if let Some((file, table)) = program.tables[id].definition {
                    table.init().into_iter().for_each(|init| self.follow(file, init, holder));
                }
            }
            Holder::Element(id) => {
                let (file, segment) = program.element_segments[id];
                self.follow(file, segment, holder);
            }
            Holder::Data(id) => {
                let (file, segment) = program.data_segments[id];
                self.follow(file, segment.mode(), holder);
            }
        }
    }

    fn follow(&mut self, file: ObjectId, item: &impl Renumber, holder: Holder) {
        item.for_each_index(|index| match index {
            Index::Type(ty) => self.live.use_type(self.program.objects[file].types[ty as usize]),
            Index::Symbol(symbol) => self.constant_symbol(file, symbol, holder),
        });
    }

    fn constant_symbol(&mut self, file: ObjectId, symbol: u32, holder: Holder) {
        let binding = self.program.objects[file].symbols[symbol as usize];
        if binding.is_unresolved {
            self.live.unresolved.add(file, symbol, Fault::Undefined(Site::Global));
        }
        let global = binding.target.global().map(|id| &self.program.globals[id]);
        let fault = if let Some(callee) = binding.callee() {
            self.live.calls[callee] += 1;
            self.live.declared.insert(callee);
            return self.function(callee);
        } else if binding.target == Target::Missing {
            Fault::Undefined(Site::Global)
        } else if global.is_some_and(|global| global.ty.is_mutable()) {
            Fault::Unsupported("a constant expression that reads a mutable global")
        } else if matches!(holder, Holder::Table(_))
            && global.is_some_and(|global| global.import().is_none())
        {
            Fault::Unsupported("a table whose first value reads a global that is not imported")
        } else {
            return self.target(binding.target);
        };
        self.faults.add(file, symbol, fault);
    }
}
