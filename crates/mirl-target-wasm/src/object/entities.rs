//! What the engine does as it instantiates the module: the first values of globals and tables, the declared segments,
//! and the start function.

use std::ops::Range;

use mirl_ir::{ConstExpr, ConstOp, Item, Segment, SegmentContents, Symbol};
use mirl_object::{
    DataMode, DataSegment, ElementMode, ElementSegment, Elements, Named, SymbolKind,
};

use super::assembly::Assembly;
use super::zeros::Runs;
use crate::error::EmitError;

impl<'m> Assembly<'m> {
    /// Gives their symbols, in order, to the imports that a standalone module has even if no relocation names them.
    pub(super) fn keep_imports(&mut self) -> Result<(), EmitError> {
        let module = self.cx.module();
        for symbol in module.symbols().filter(|_| module.is_standalone()) {
            let declaration = module.declaration(symbol);
            if !declaration.linkage.is_definition()
                && (declaration.retained || self.cx.is_sole(symbol))
            {
                self.symbol(symbol)?;
            }
        }
        Ok(())
    }

    /// Adds all that may name any symbol, now that each definition has one.
    pub(super) fn add_declared_contents(&mut self, runs: &Runs) -> Result<(), EmitError> {
        let (cx, module) = (self.cx, self.cx.module());
        for symbol in cx.definitions() {
            match &module.declaration(symbol).item {
                Item::Global(global) => {
                    if let Some(expression) = &global.expression {
                        let init = self.constant(expression)?;
                        let stored = self.stored_global(symbol)?;
                        *stored = mirl_object::Global::with_init(stored.ty(), init);
                    }
                }
                Item::Table(table) => {
                    if let (Some(initial), SymbolKind::Table(index)) =
                        (&table.initial, self.kind_of(symbol)?)
                    {
                        let own = mirl_object::Table::new(
                            self.table_type(table),
                            Some(self.constant(initial)?),
                        );
                        self.object.tables_mut()[index as usize] = own;
                    }
                }
                Item::Segment(segment) => match runs.get(&symbol) {
                    Some((start, runs)) => self.add_runs(symbol, segment, *start, runs)?,
                    None => self.add_segment(symbol, segment)?,
                },
                Item::Function(_)
                | Item::Data(_)
                | Item::Alias(_)
                | Item::Tag(_)
                | Item::Memory(_) => {}
            }
        }
        let is_start =
            |&own: &Symbol| matches!(&module.declaration(own).item, Item::Function(it) if it.start);
        if let Some(start) = module.symbols().find(is_start) {
            let start = self.symbol(start)?;
            self.object.add_start_function(start);
        }
        Ok(())
    }

    /// The index of a declared segment.
    pub(super) fn segment(&self, segment: Symbol) -> Result<u32, EmitError> {
        self.segments[segment]
            .ok_or_else(|| EmitError::LeftOut(self.cx.module().name(segment).to_owned()))
    }

    fn add_segment(&mut self, symbol: Symbol, segment: &'m Segment) -> Result<(), EmitError> {
        let placement = match &segment.placement {
            Some((target, offset)) => Some((self.symbol(*target)?, self.constant(offset)?)),
            None => None,
        };
        let (index, named): (u32, fn(u32) -> Named) = match &segment.contents {
            SegmentContents::Bytes(bytes) => {
                let mode = placement.map_or(DataMode::Passive, |(memory, offset)| {
                    DataMode::Active { memory, offset }
                });
                (self.object.add_data_segment(DataSegment::new(mode, bytes)), Named::DataSegment)
            }
            SegmentContents::Elements(ty, elements) => {
                let mode = placement.map_or(ElementMode::Passive, |(table, offset)| {
                    ElementMode::Active { table, offset }
                });
                let own =
                    ElementSegment::new(mode, self.reference_type(*ty), self.elements(elements)?);
                (self.object.add_element_segment(own), Named::ElementSegment)
            }
        };
        self.segments[symbol] = Some(index);
        self.add_segment_name(symbol, named(index));
        Ok(())
    }

    /// Adds a segment for each of the `runs` of an active one whose address is `start`. The first gets its name.
    fn add_runs(
        &mut self,
        symbol: Symbol,
        segment: &'m Segment,
        start: u64,
        runs: &[Range<usize>],
    ) -> Result<(), EmitError> {
        let (SegmentContents::Bytes(bytes), Some((target, _))) =
            (&segment.contents, &segment.placement)
        else {
            unreachable!("only an active segment of bytes has runs")
        };
        let index_type = self.cx.module().limits(*target).expect("it is a memory").index;
        for (position, run) in runs.iter().enumerate() {
            let address = ConstExpr::number(index_type, (start + run.start as u64).into());
            let mode = DataMode::Active {
                memory: self.symbol(*target)?,
                offset: self.constant(&address)?,
            };
            let index = self.object.add_data_segment(DataSegment::new(mode, &bytes[run.clone()]));
            if position == 0 {
                self.add_segment_name(symbol, Named::DataSegment(index));
            }
        }
        Ok(())
    }

    fn elements(&mut self, elements: &[ConstExpr]) -> Result<Elements, EmitError> {
        let function = |own: &ConstExpr| {
            if let [ConstOp::Function(it)] = *own.ops() { Some(it) } else { None }
        };
        Ok(match elements.iter().map(function).collect::<Option<Vec<Symbol>>>() {
            Some(functions) => Elements::Functions(
                functions.into_iter().map(|own| self.symbol(own)).collect::<Result<_, _>>()?,
            ),
            None => Elements::Expressions(
                elements.iter().map(|own| self.constant(own)).collect::<Result<_, _>>()?,
            ),
        })
    }
}
