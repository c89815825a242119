//! Does what an engine does before any code runs: evaluates constant expressions, makes tables and declared memories,
//! and copies the active segments.

use mirl_ir::internal::components;
use mirl_ir::{ConstExpr, ConstOp, Item, Segment, SegmentContents, Symbol};

use super::Interpreter;
use super::entities::entity;
use super::references::Referent;
use crate::ops::int;
use crate::{Bits, Error, Trap};

impl Interpreter<'_> {
    pub(super) fn instantiate(&mut self) -> Result<(), Error> {
        let module = self.module;
        let named = |symbol| {
            let expressions = module.declaration(symbol).item.expressions();
            expressions.flat_map(ConstExpr::symbols).map(|named| named.as_bits() as usize).collect()
        };
        let trapped =
            |symbol, trap| Error::Trapped { function: module.name(symbol).to_owned(), trap };
        // Each global comes before whatever reads it.
        for index in components(&Vec::from_iter(module.symbols().map(named))).concat() {
            let symbol = Symbol::from_bits(index as u32);
            if !self.initialise(symbol).map_err(|trap| trapped(symbol, trap))? {
                return Err(Error::TooLarge(module.name(symbol).to_owned()));
            }
        }
        module.symbols().try_for_each(|symbol| {
            self.copy_if_active(symbol).map_err(|trap| trapped(symbol, trap))
        })
    }

    /// Gives `symbol` its first contents, and says whether there is room for those.
    fn initialise(&mut self, symbol: Symbol) -> Result<bool, Trap> {
        match &self.module.declaration(symbol).item {
            Item::Global(global) => {
                self.globals[symbol.as_bits() as usize] = match (&global.expression, global.address)
                {
                    (Some(expression), _) => self.evaluate(expression)?,
                    (None, Some((of, offset))) => self.address(of, offset),
                    (None, None) => Bits::wrap(global.initial, self.evaluator.width(global.ty)),
                };
            }
            Item::Table(table) => {
                let initial =
                    table.initial.as_ref().map(|initial| self.evaluate(initial)).transpose()?;
                let (limits, entry) = (table.limits, initial.unwrap_or_default());
                return Ok(self
                    .entities
                    .grow_table(symbol, limits, limits.minimum, &entry)
                    .is_some());
            }
            Item::Memory(memory) => {
                return Ok(self
                    .entities
                    .grow_memory(symbol, memory.limits, memory.limits.minimum)
                    .is_some());
            }
            Item::Segment(Segment { contents: SegmentContents::Bytes(bytes), .. }) => {
                self.entities.bytes.insert(symbol, bytes.clone());
            }
            Item::Segment(segment) => {
                let elements = segment.expressions().iter().map(|element| self.evaluate(element));
                let elements = elements.collect::<Result<_, _>>()?;
                self.entities.references.insert(symbol, elements);
            }
            Item::Function(_) | Item::Data(_) | Item::Alias(_) | Item::Tag(_) => {}
        }
        Ok(true)
    }

    fn copy_if_active(&mut self, symbol: Symbol) -> Result<(), Trap> {
        let Some(Segment { placement: Some((target, offset)), .. }) = self.module.segment(symbol)
        else {
            return Ok(());
        };
        let (target, offset) = (entity(*target, 0), self.evaluate(offset)?.count());
        if let Some(bytes) = self.entities.bytes.remove(&symbol) {
            self.entities.bytes(&target, offset, bytes.len() as u64)?.copy_from_slice(&bytes);
        }
        if let Some(elements) = self.entities.references.remove(&symbol) {
            self.entities
                .references(&target, offset, elements.len() as u64)?
                .clone_from_slice(&elements);
        }
        Ok(())
    }

    fn evaluate(&mut self, expression: &ConstExpr) -> Result<Bits, Trap> {
        // Each value has its width, which arithmetic needs.
        let mut stack: Vec<(Bits, u64)> = Vec::new();
        for &op in expression.ops() {
            let mut operands = stack.split_off(stack.len() - op.arity(self.module.types()));
            // A packed field may be given an `i32`.
            let object = op.allocated().and_then(|heap| self.module.types().definition(heap));
            let fields = object.iter().flat_map(|own| own.fields().iter().cycle());
            let count = if matches!(op, ConstOp::Array(_)) { 1 } else { operands.len() };
            for ((bits, _), field) in operands.iter_mut().zip(fields).take(count) {
                if field.ty.is_int() {
                    *bits = bits.field(0, field.ty.bits().into());
                }
            }
            let (bits, mut width) = (|index: usize| &operands[index].0, 64);
            let value = match op {
                ConstOp::Number(ty, words) => {
                    width = self.evaluator.width(ty);
                    Bits::pack(words.map(Bits::from), 64).field(0, width)
                }
                ConstOp::Null(_) => Referent::Null.into(),
                ConstOp::Function(function) => self.function_reference(function),
                ConstOp::Global(global) => {
                    if let Item::Global(global) = &self.module.declaration(global).item {
                        width = self.evaluator.width(global.ty);
                    }
                    self.globals[global.as_bits() as usize].clone()
                }
                ConstOp::Arithmetic(opcode) => {
                    width = operands[0].1;
                    int::apply(opcode, width, &[bits(0), bits(1)])?
                }
                ConstOp::I31 => Referent::I31(bits(0).low_u64() as u32).into(),
                ConstOp::Convert => bits(0).clone(),
                ConstOp::Array(heap) => self.heap.allocate(
                    heap,
                    std::iter::repeat_n(bits(0).clone(), bits(1).count() as usize),
                )?,
                ConstOp::Struct(heap) | ConstOp::FixedArray(heap, _) => {
                    self.heap.allocate(heap, operands.into_iter().map(|(bits, _)| bits))?
                }
            };
            stack.push((value, width));
        }
        Ok(stack.pop().expect("a verified expression leaves one value").0)
    }
}
