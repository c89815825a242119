//! Renumbers what names symbols and types without a relocation: constants, exports, start functions and names.

use mirl_object::internal::{Index, Renumber};
use mirl_object::{DataSegment, Export, Named};

use super::{Merger, type_index};
use crate::error::LinkError;
use crate::program::{ObjectFile, ObjectId};

impl<'o> Merger<'o> {
    pub(super) fn add_constants(
        &mut self,
        id: ObjectId,
        file: &'o ObjectFile<'o>,
    ) -> Result<(), LinkError> {
        let (object, parts, merged) = (file.object, &self.parts[id], &mut self.merged);
        // A local symbol that went with its comdat.
        let mut gone = None;
        let new = &mut |index| match index {
            Index::Type(ty) => type_index(file, ty),
            Index::Symbol(symbol) => {
                parts.symbols[symbol as usize].unwrap_or_else(|| *gone.insert(symbol))
            }
        };
        for (index, global) in (parts.first_global as usize..).zip(object.globals()) {
            merged.globals_mut()[index] = global.renumbered(new);
        }
        for (index, table) in (parts.first_table as usize..).zip(object.tables()) {
            merged.tables_mut()[index] = table.renumbered(new);
        }
        for (index, segment) in
            (parts.first_element_segment as usize..).zip(object.element_segments())
        {
            merged.element_segments_mut()[index] = segment.renumbered(new);
        }
        for (index, segment) in (parts.first_data_segment as usize..).zip(object.data_segments()) {
            merged.data_segments_mut()[index] =
                DataSegment::new(segment.mode().renumbered(new), segment.bytes());
        }
        for export in object.exports() {
            merged.add_export(Export::new(export.name(), new(Index::Symbol(export.symbol()))));
        }
        for &symbol in object.start_functions() {
            merged.add_start_function(new(Index::Symbol(symbol)));
        }
        if let Some(symbol) = gone {
            return Err(self.gone(file, symbol));
        }
        self.add_names(id, file);
        Ok(())
    }

    /// Of several names for one item the first stays. Those of a definition that has lost go with it.
    fn add_names(&mut self, id: ObjectId, file: &'o ObjectFile<'o>) {
        let (parts, merged) = (&self.parts[id], &mut self.merged);
        for (named, name) in file.object.names() {
            let symbol = |own: u32| {
                let index = parts.symbols[own as usize]?;
                (file.symbols[own as usize].prevails
                    || !merged.symbols()[index as usize].kind().is_defined())
                .then_some(index)
            };
            let named = match named {
                Named::Module => Some(named),
                Named::Symbol(own) => symbol(own).map(Named::Symbol),
                Named::Local { symbol: own, local } => {
                    symbol(own).map(|symbol| Named::Local { symbol, local })
                }
                Named::Type(ty) => Some(Named::Type(type_index(file, ty))),
                Named::Field { ty, field } => {
                    Some(Named::Field { ty: type_index(file, ty), field })
                }
                Named::ElementSegment(index) => {
                    Some(Named::ElementSegment(parts.first_element_segment + index))
                }
                Named::DataSegment(index) => {
                    Some(Named::DataSegment(parts.first_data_segment + index))
                }
            };
            if let Some(named) = named.filter(|&named| merged.name(named).is_none()) {
                merged.set_name(named, name);
            }
        }
    }
}
