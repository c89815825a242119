//! Finds the instructions that some blocks have in common at their ends, and how many of those are worth sharing.
//!
//! A *row* has one value for each block. The tail grows upward, by a row of like instructions at each step. Effects keep
//! their order; a pure instruction follows as soon as all its uses are in the tail.

use cranelift_entity::SecondaryMap;
use mirl_ir::Opcode::*;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Flags, Type, Value};
use smallvec::SmallVec;

use crate::alias::is_ordered;
use crate::references::is_managed;
use crate::work::{Context, TAIL_FLAGS, is_literal, is_movable};

const MAX_STEPS: usize = 48;
/// How many instructions at the end of a block are looked at.
const WINDOW: usize = 64;
const MAX_OPERANDS: usize = 12;
/// About how many bytes it takes to push a value or to set a local, and to have one more block.
const LOCAL_BYTES: i64 = 2;
const BLOCK_BYTES: i64 = 2;

pub(super) type Row = SmallVec<[Value; 4]>;

/// Values that differ, and that the tail needs from the blocks.
#[derive(Clone)]
pub(super) struct Input {
    pub(super) row: Row,
    /// How many uses of each are gone from its block.
    uses: u32,
}

#[derive(Clone)]
pub(super) struct Step {
    pub(super) row: Row,
    /// Whether the originals go. An offset from an address costs nothing, so it is copied if it has other uses.
    is_moved: bool,
}

#[derive(Clone, Default)]
pub(super) struct Tail {
    /// The last comes first.
    pub(super) steps: Vec<Step>,
    pub(super) inputs: Vec<Input>,
    /// The size of one copy of the steps.
    bytes: i64,
}

impl Tail {
    /// The tail of `blocks` that saves most, if any does.
    pub(super) fn best(
        cx: &Context<'_>,
        body: &Body,
        uses: &SecondaryMap<Value, u32>,
        blocks: &[Block],
    ) -> Option<Self> {
        let mut tail = Self::default();
        argument_rows(body, blocks).for_each(|row| tail.need(body, row, 1));
        let count = blocks.len() as i64;
        let gain = |tail: &Self| {
            let inputs = tail.inputs.iter().map(|input| input_bytes(body, &input.row));
            (count - 1) * tail.bytes - inputs.sum::<i64>()
        };
        let (mut best, mut most) = (None, gain(&tail) + BLOCK_BYTES);
        while tail.steps.len() < MAX_STEPS
            && let Some(step) = tail.next_step(cx, body, uses, blocks)
        {
            tail.take(body, step);
            if gain(&tail) > most {
                (best, most) = (Some(tail.clone()), gain(&tail));
            }
        }
        best
    }

    /// The instructions that leave the block at `position`.
    pub(super) fn moved(&self, position: usize) -> SmallVec<[Value; 16]> {
        self.steps.iter().filter(|step| step.is_moved).map(|step| step.row[position]).collect()
    }

    /// Of the rows that can come next, the one that needs the fewest new inputs.
    fn next_step(
        &self,
        cx: &Context<'_>,
        body: &Body,
        uses: &SecondaryMap<Value, u32>,
        blocks: &[Block],
    ) -> Option<Step> {
        let is_free = |row: &Row| {
            let gone = self.input(row).map_or(0, |at| self.inputs[at].uses);
            let is_own = |(value, &block)| window(body, block).contains(value);
            row.iter().all(|&value| uses[value] == gone) && row.iter().zip(blocks).all(is_own)
        };
        let is_pure = |row: &Row| row.iter().all(|&value| is_movable(body, value));
        let effect = |(position, &block)| last_effect(body, block, &self.moved(position));
        let effects: Option<Row> = blocks.iter().enumerate().map(effect).collect();
        let inputs = self.inputs.iter().map(|input| &input.row).filter(|row| is_pure(row));
        let steps =
            inputs.chain(&effects).filter(|row| are_alike(cx, body, row)).filter_map(|row| {
                let is_moved = is_free(row);
                (is_moved || offset_of(body, row[0]).is_some())
                    .then(|| Step { row: row.clone(), is_moved })
            });
        let is_new = |row: &Row| !is_same(body, row) && self.input(row).is_none();
        steps.min_by_key(|step| operand_rows(body, &step.row).filter(is_new).count())
    }

    fn take(&mut self, body: &Body, step: Step) {
        self.inputs.retain(|input| input.row != step.row);
        for row in operand_rows(body, &step.row) {
            let is_folded = offset_of(body, step.row[0]).is_some() && is_literal(body, row[0]);
            if is_same(body, &row) && !is_folded && body.as_entity(row[0]).is_none() {
                self.bytes += LOCAL_BYTES + i64::from(body.opcode(row[0]) == Address);
            }
            self.need(body, row, step.is_moved.into());
        }
        self.bytes += match body.opcode(step.row[0]) {
            _ if offset_of(body, step.row[0]).is_some() => 0,
            LifetimeStart | LifetimeEnd => -LOCAL_BYTES,
            Zext | Trunc | PtrToInt | IntToPtr => 0,
            Load | Store | Call | MemCopy | MemMove | MemFill => 3,
            MemoryLoad | MemoryStore | StructNew | StructGet | StructSet | ArrayGet | ArraySet => 3,
            GlobalGet | GlobalSet => 2,
            _ => 1,
        };
        self.steps.push(step);
    }

    fn need(&mut self, body: &Body, row: Row, uses: u32) {
        match self.input(&row) {
            Some(position) => self.inputs[position].uses += uses,
            None if is_same(body, &row) => {}
            None => self.inputs.push(Input { row, uses }),
        }
    }

    fn input(&self, row: &Row) -> Option<usize> {
        self.inputs.iter().position(|input| input.row == *row)
    }
}

/// What it takes to pass `row` to a parameter. An address no longer hides its offset in the access.
fn input_bytes(body: &Body, row: &[Value]) -> i64 {
    let has_offset =
        |&&it: &&Value| offset_of(body, it).is_some() || body.opcode(it) == SlotAddress;
    LOCAL_BYTES * (1 + row.len() + row.iter().filter(has_offset).count()) as i64
}

/// Whether one instruction can stand for all of `row`, given their operands.
fn are_alike(cx: &Context<'_>, body: &Body, row: &Row) -> bool {
    let (model, first) = (body.inst(row[0]), row[0]);
    let can_be_passed = |&value: &Value| body.ty(value).is_scalar() || is_managed(body.ty(value));
    let is_entity = |value: Value| body.as_entity(value).is_some();
    let are_fixed = || operand_rows(body, row).all(|it| is_same(body, &it));
    let is_plain = |value: Value| {
        let inst = body.inst(value);
        inst.opcode.arity().is_some()
            && *inst == Inst::new(inst.opcode, body.operands(value)).with_flags(inst.flags)
    };
    let is_like = |&value: &Value| {
        let (inst, types) =
            (body.inst(value), |it| body.operands(it).iter().map(|&it| body.ty(it)));
        (inst.opcode, inst.flags, inst.align()) == (model.opcode, model.flags, model.align())
            && body.ty(value) == body.ty(first)
            && types(value).eq(types(first))
            && offset_of(body, value) == offset_of(body, first)
            && if matches!(
                inst.opcode,
                Call | GlobalGet | GlobalSet | StructGet | StructSet | StructNew
            ) {
                inst.immediate() == model.immediate()
            } else {
                is_plain_access(inst) || is_plain(value)
            }
    };
    if body.operands(first).len() > MAX_OPERANDS || !row.iter().all(is_like) {
        return false;
    }
    let may_be_shared = match model.opcode {
        Call => {
            !model.flags.intersects(TAIL_FLAGS)
                && body.results(first).len() <= 1
                && cx.attributes(model.symbol()).is_some_and(|it| !it.diagnoses_calls())
        }
        LifetimeStart | LifetimeEnd => are_fixed(),
        // A constant length lets a short copy become loads and stores.
        MemCopy | MemMove | MemFill => {
            is_plain_access(model)
                && operand_rows(body, row).last().is_some_and(|it| is_same(body, &it))
        }
        Load | Store => is_plain_access(model),
        MemoryLoad | MemoryStore => !is_ordered(model),
        StructNew | StructGet | StructSet | ArrayGet | ArraySet => true,
        GlobalGet | GlobalSet => cx.module.is_standalone(),
        opcode => {
            is_movable(body, first) && !opcode.is_floating() && opcode.default_answer().is_none()
        }
    };
    may_be_shared
        && operand_rows(body, row)
            .all(|it| if is_entity(it[0]) { is_same(body, &it) } else { can_be_passed(&it[0]) })
        && (body.ty(first) == Type::VOID || can_be_passed(&first))
}

fn is_plain_access(inst: &Inst) -> bool {
    matches!(inst.opcode, Load | Store | MemCopy | MemMove | MemFill) && !is_ordered(inst)
}

/// Whether all of `row` is one value, or equal literals.
pub(super) fn is_same(body: &Body, row: &[Value]) -> bool {
    let key = |value| (body.inst(value), body.ty(value));
    row.iter().all(|&it| it == row[0] || is_literal(body, it) && key(it) == key(row[0]))
}

/// The constant that `value` adds to an address, if an access can take that as its offset.
pub(super) fn offset_of(body: &Body, value: Value) -> Option<u64> {
    let inst = body.inst(value);
    (inst.opcode == PtrAdd && inst.flags.contains(Flags::NOWRAP))
        .then(|| body.as_constant(inst.operand(1)))?
}

/// The last instruction of `block` that has to keep its order, apart from the terminator and from `moved`.
pub(super) fn last_effect(body: &Body, block: Block, moved: &[Value]) -> Option<Value> {
    window(body, block).iter().copied().rfind(|it| !is_movable(body, *it) && !moved.contains(it))
}

fn window(body: &Body, block: Block) -> &[Value] {
    let (_, insts) = body.insts(block).split_last().expect("a block has a terminator");
    &insts[insts.len().saturating_sub(WINDOW)..]
}

pub(super) fn operand_rows(body: &Body, row: &[Value]) -> impl Iterator<Item = Row> {
    (0..body.operands(row[0]).len())
        .map(move |at| row.iter().map(|&it| body.operands(it)[at]).collect())
}

pub(super) fn argument_rows(body: &Body, blocks: &[Block]) -> impl Iterator<Item = Row> {
    let args = |block| body.args(body.edge(block, 0));
    (0..args(blocks[0]).len()).map(move |at| blocks.iter().map(|&it| args(it)[at]).collect())
}
