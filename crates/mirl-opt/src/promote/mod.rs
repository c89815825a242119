//! Splits the slots whose address goes nowhere into variables, and builds SSA for those.
//!
//! The accesses of a slot, sorted by offset, fall into *cells* of bytes that overlap. A cell that is always
//! accessed whole is a variable of that type. Any other is an integer, of which an access takes some bits.
//! Cost: two sweeps, a sort of the accesses, and the construction of SSA.

mod cells;
mod copies;
mod debug_info;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use mirl_ir::internal::{Binding, Body, Inst, ValueLocation, Variables};
use mirl_ir::{Block, Flags, Opcode, Type, Value};

use self::cells::{Cell, Cells};
use crate::work::{Context, Known, Work};

#[derive(Debug, Default)]
pub(crate) struct Promoter {
    cells: Cells,
    /// What each promoted load gives.
    loaded: SecondaryMap<Value, PackedOption<Value>>,
    kept: Vec<Value>,
}

/// Rewrites the accesses of one block.
struct Rewriter<'a> {
    cx: &'a Context<'a>,
    body: &'a mut Body,
    variables: &'a mut Variables,
    block: Block,
    kept: &'a mut Vec<Value>,
    bindings: Vec<Binding>,
}

impl Promoter {
    pub(crate) fn run(&mut self, cx: &Context<'_>, work: &mut Work) -> bool {
        if work.body.slots.is_empty() {
            return false;
        }
        work.analyse(Known::Cfg);
        self.cells.survey(cx, work);
        let has_split = copies::split(cx, work, &self.cells);
        if has_split {
            self.cells.survey(cx, work);
        }
        let variables = &mut work.variables;
        if !self.cells.partition(cx, variables) {
            return has_split;
        }
        debug_info::show_cells(cx, &work.body, &self.cells, variables);
        self.loaded.clear();
        let mut has_changed = has_split;
        for &block in work.cfg.order() {
            has_changed |= self.rewrite_block(cx, &mut work.body, variables, block);
        }
        for &block in work.cfg.order() {
            work.body.map_bound(block, |bound| self.loaded[bound].expand().or(Some(bound)));
        }
        variables.resolve(&mut work.body);
        has_changed
    }

    /// Says whether the block had an access to a promoted slot.
    fn rewrite_block(
        &mut self,
        cx: &Context<'_>,
        body: &mut Body,
        variables: &mut Variables,
        block: Block,
    ) -> bool {
        let Self { cells, loaded, kept } = self;
        let mut rewriter = Rewriter { cx, body, variables, block, kept, bindings: Vec::new() };
        for position in 0..rewriter.body.insts(block).len() {
            let value = rewriter.body.insts(block)[position];
            for operand in rewriter.body.operands_mut(value) {
                *operand = loaded[*operand].expand().unwrap_or(*operand);
            }
            let inst = *rewriter.body.inst(value);
            let address =
                rewriter.body.operands(value).first().map(|&address| *rewriter.body.inst(address));
            let Some(address) = address.filter(|address| {
                address.opcode == Opcode::SlotAddress && cells.is_promoted(address.slot())
            }) else {
                rewriter.kept.push(value);
                continue;
            };
            rewriter.body.cursor = rewriter.body.origin(value);
            match inst.opcode {
                Opcode::Load => {
                    loaded[value] = rewriter
                        .load(cells.find(&address), address.offset(), rewriter.body.ty(value))
                        .into()
                }
                Opcode::Store => {
                    rewriter.store(cells.find(&address), address.offset(), inst.operand(1))
                }
                // What is left is a lifetime marker. The old contents are as arbitrary as any.
                _ => {}
            }
        }
        rewriter.body.add_bindings(block, &mut rewriter.bindings);
        for edge in body.edges(block) {
            for arg in body.args_mut(edge) {
                *arg = loaded[*arg].expand().unwrap_or(*arg);
            }
        }
        let has_changed = kept[..] != *body.insts(block);
        body.set_insts(block, kept);
        kept.clear();
        has_changed
    }
}

impl Rewriter<'_> {
    fn load(&mut self, cell: Cell, offset: i64, ty: Type) -> Value {
        let mut contents = self.variables.read(self.body, cell.var, self.block);
        if cell.ty == ty {
            return contents;
        }
        if cell.ty == Type::PTR {
            return self.convert(Opcode::PtrToInt, contents, ty);
        }
        if offset != cell.offset {
            contents = self.shift(Opcode::Lshr, contents, offset - cell.offset);
        }
        let bits =
            self.convert(Opcode::Trunc, contents, Type::working_int(self.cx.layouts.bits(ty)));
        self.convert(if ty == Type::PTR { Opcode::IntToPtr } else { Opcode::Bitcast }, bits, ty)
    }

    fn store(&mut self, cell: Cell, offset: i64, mut value: Value) {
        let ty = self.body.ty(value);
        if cell.ty == Type::PTR {
            value = self.convert(Opcode::IntToPtr, value, cell.ty);
        } else if ty != cell.ty {
            let bits = Type::working_int(self.cx.layouts.bits(ty));
            value = self.convert(
                if ty == Type::PTR { Opcode::PtrToInt } else { Opcode::Bitcast },
                value,
                bits,
            );
            value = self.convert(Opcode::Zext, value, cell.ty);
        }
        let size = self.cx.layouts.store_size(ty);
        if size < self.cx.layouts.store_size(cell.ty) {
            let others = !(u64::MAX >> (64 - 8 * size) << (8 * (offset - cell.offset)));
            let (old, others) = (
                self.variables.read(self.body, cell.var, self.block),
                self.body.constant(cell.ty, others),
            );
            let rest = self.emit(Inst::new(Opcode::And, &[old, others]), cell.ty);
            let placed = self.shift(Opcode::Shl, value, offset - cell.offset);
            value = self.emit(Inst::new(Opcode::Or, &[rest, placed]), cell.ty);
        }
        self.variables.define(cell.var, self.block, value);
        let bind = |&part| {
            Binding::after(self.body.cursor, part, ValueLocation::of(self.body, value, false))
        };
        self.bindings.extend(self.variables.parts(cell.var).iter().map(bind));
    }

    fn shift(&mut self, opcode: Opcode, value: Value, bytes: i64) -> Value {
        let ty = self.body.ty(value);
        let amount = self.body.constant(ty, 8 * bytes as u64);
        self.emit(Inst::new(opcode, &[value, amount]).with_flags(Flags::UNCHECKED), ty)
    }

    fn convert(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        if self.body.ty(value) == to { value } else { self.emit(Inst::new(opcode, &[value]), to) }
    }

    fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        *self.kept.push_mut(self.body.make(inst, ty))
    }
}
