//! Writes the bytes of a function, with a padded relocation site wherever an index or an address belongs.

mod calls;
mod entities;
mod exceptions;
mod frame;
mod listing;
mod memory;
mod numeric;
mod references;
mod select;
mod simd;
mod simd_table;
mod steps;
mod trace;

use cranelift_entity::SecondaryMap;
use mirl_ir::{Edge, Features, Signature, Type, Value};
use mirl_legal::Context;
use mirl_legal::internal::Legal;
use mirl_object::RelocKind;
use wasm_encoder::{Encode, InstructionSink};

pub(crate) use self::trace::{Trace, TracedBlock};
use crate::check::{Instr, Listing, Op};
use crate::control::{Item, Kind, Label, Outline, Results};
use crate::encoded::{Fixup, Referent};
use crate::frame::Frame;
use crate::locals::{Locals, Reserved};
use crate::nulls::Nulls;
use crate::stackify::{Schedule, Step};

const BLOCK: u8 = 0x02;
const LOOP: u8 = 0x03;
const IF: u8 = 0x04;
const TRY_TABLE: u8 = 0x1f;
const BR: u8 = 0x0c;
const BR_IF: u8 = 0x0d;
/// The type of a scope without a result.
const NO_RESULT: u8 = 0x40;

/// All that the earlier steps decided.
pub(crate) struct Plan<'a> {
    pub(crate) cx: &'a Context<'a>,
    pub(crate) signature: &'a Signature,
    pub(crate) legal: &'a Legal,
    pub(crate) schedule: &'a Schedule,
    pub(crate) frame: &'a Frame,
    pub(crate) locals: &'a Locals,
    pub(crate) outline: &'a Outline,
    pub(crate) nulls: &'a Nulls,
}

#[derive(Debug, Default)]
pub(crate) struct Output {
    pub(crate) bytes: Vec<u8>,
    pub(crate) fixups: Vec<Fixup>,
    /// What was written, for the checker. A listing is made only if there is one to replace.
    pub(crate) listing: Option<Listing>,
    /// How many scopes enclose each open one.
    levels: SecondaryMap<Label, u32>,
}

struct Encoder<'a> {
    plan: &'a Plan<'a>,
    out: &'a mut Output,
    pointer: Type,
    has_vectors: bool,
    /// How many scopes are open, the function's own not counted.
    level: u32,
    /// The end of the last instruction after which the validator accepts any stack.
    dead_at: usize,
}

/// Writes a function into `out`. If `traces` is set, returns where each block and step went.
pub(crate) fn function(plan: &Plan<'_>, out: &mut Output, traces: bool) -> Option<Trace> {
    out.bytes.clear();
    out.fixups.clear();
    out.listing = out.listing.take().map(|_| listing::start(plan));
    let target = plan.cx.target();
    let mut encoder = Encoder {
        plan,
        out,
        pointer: target.pointer_int(),
        has_vectors: target.features().contains(Features::SIMD128),
        level: 0,
        dead_at: 0,
    };
    encoder.declare_locals();
    encoder.prologue();
    if traces {
        return Some(encoder.trace_items());
    }
    plan.outline.items.iter().for_each(|item| encoder.item(item));
    None
}

impl Encoder<'_> {
    #[inline]
    fn sink(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.out.bytes)
    }

    /// Turns the last immediate, which was written as a zero, into a relocation site.
    #[inline]
    fn relocate(&mut self, kind: RelocKind, referent: Referent, addend: i64) {
        let offset = self.out.bytes.len() - 1;
        self.out.bytes.resize(offset + kind.encoding().size(), 0);
        self.out.fixups.push(Fixup { kind, offset: offset as u32, referent, addend });
    }

    /// One of two things, by the width of a pointer.
    #[inline]
    fn by_width<T>(&self, narrow: T, wide: T) -> T {
        if self.pointer == Type::I32 { narrow } else { wide }
    }

    fn declare_locals(&mut self) {
        let declarations = self.plan.locals.declarations();
        declarations.len().encode(&mut self.out.bytes);
        for &(count, ty) in declarations {
            count.encode(&mut self.out.bytes);
            self.value_type(ty);
        }
    }

    fn item(&mut self, item: &Item) {
        let Plan { schedule, locals, outline, .. } = self.plan;
        match *item {
            Item::Open(label) => self.open(label),
            Item::Else(label, is_reached) => {
                self.settle_stack(label, is_reached);
                self.list(|| Instr::Else);
                self.sink().else_();
            }
            Item::End(label, is_reached) if outline.scopes[label].is_needed() => {
                self.settle_stack(label, is_reached);
                self.list(|| Instr::End);
                self.sink().end();
                self.level = self.level.saturating_sub(1);
            }
            Item::End(..) => {}
            Item::Statements(block) => {
                self.list(|| Instr::Start(block));
                self.steps(&schedule.steps[schedule.spans[block].statements()]);
            }
            Item::Steps(ref range) => self.steps(&schedule.steps[range.clone()]),
            Item::NegatedSteps(ref range) => {
                let (operands, test) = self.split_test(&schedule.steps[range.clone()]);
                self.steps(operands);
                self.negate(test);
            }
            Item::Fetch(value, param) => self.fetch(value, param),
            Item::Copies(edge) => self.copies(edge),
            Item::Receive(edge) => self.receive(edge),
            Item::Run(terminator) => self.steps(&[Step::Run(terminator)]),
            Item::SetSelector(number) => {
                let selector = locals.reserved(Reserved::Selector);
                self.list(|| Instr::Op(Op::Number(number)));
                self.list(|| Instr::Op(Op::Set(selector)));
                self.sink().i32_const(number as i32).local_set(selector);
            }
            Item::GetSelector => {
                let selector = locals.reserved(Reserved::Selector);
                self.list(|| Instr::Op(Op::Get(selector)));
                self.sink().local_get(selector);
            }
            Item::Br(Label::EXIT) => {
                self.list(|| Instr::Return);
                self.leave(|sink| sink.return_());
            }
            Item::Br(label) => {
                let depth = self.depth(label);
                self.list(|| Instr::Br(depth));
                self.indexed(BR, depth);
                self.dead_at = self.out.bytes.len();
            }
            Item::BrIf(label) => {
                let depth = self.depth(label);
                self.list(|| Instr::BrIf(depth));
                self.indexed(BR_IF, depth);
            }
            Item::BrOnCast { step, on_success, label } => {
                let test = schedule.steps[step].instruction().expect("the step is a test");
                let depth = self.depth(label);
                self.list(|| Instr::BrOnCast(test, on_success, depth));
                self.branch_on_cast(test, on_success, depth);
            }
            Item::Drop => self.steps(&[Step::Drop]),
            Item::BrTable(ref range) => {
                let mut depths: Vec<_> = outline.table_labels[range.clone()]
                    .iter()
                    .map(|&label| self.depth(label))
                    .collect();
                self.list(|| Instr::BrTable(depths.clone()));
                let default = depths.pop().expect("a table has a default");
                self.leave(|sink| sink.br_table(depths, default));
            }
            Item::Epilogue => self.epilogue(),
            Item::Trap => self.trap(),
        }
    }

    fn open(&mut self, label: Label) {
        let scope = self.plan.outline.scopes[label];
        if !scope.is_needed() {
            return;
        }
        self.list_scope(label);
        self.out.bytes.push(match scope.kind {
            Kind::Block => BLOCK,
            Kind::Loop => LOOP,
            Kind::If => IF,
            Kind::Try(..) => TRY_TABLE,
        });
        match scope.results {
            Results::None => self.out.bytes.push(NO_RESULT),
            Results::One(ty) => self.value_type(ty),
            Results::Several(list) => {
                let ty = self.plan.legal.body.signatures().len() as u32 + list;
                self.out.bytes.push(0);
                // Other linkers know only the relocation of a `call_indirect`, which also asks for the table of functions.
                let is_conventional = !self.plan.cx.module().is_standalone();
                let kind = if is_conventional {
                    RelocKind::TypeIndexLeb
                } else {
                    RelocKind::TypeIndexSleb
                };
                self.relocate(kind, Referent::Type(ty), 0);
            }
        }
        if let Kind::Try(start, end) = scope.kind {
            self.clauses(&self.plan.outline.clauses[start as usize..end as usize]);
        }
        self.level += 1;
        self.out.levels[label] = self.level;
    }

    /// The validator takes the end of an inner scope to be reached, and would miss this scope's result there.
    fn settle_stack(&mut self, label: Label, is_reached: bool) {
        if !is_reached && self.plan.outline.scopes[label].results != Results::None {
            self.trap();
        }
    }

    fn trap(&mut self) {
        if self.dead_at != self.out.bytes.len() {
            self.list(|| Instr::Unreachable);
            self.leave(|sink| sink.unreachable());
        }
    }

    /// Writes an instruction after which control does not go on.
    fn leave(
        &mut self,
        write: impl for<'s, 'b> FnOnce(&'s mut InstructionSink<'b>) -> &'s mut InstructionSink<'b>,
    ) {
        write(&mut self.sink());
        self.dead_at = self.out.bytes.len();
    }

    fn depth(&self, label: Label) -> u32 {
        self.level - self.out.levels[label]
    }

    fn fetch(&mut self, value: Value, param: Value) {
        let Plan { legal, schedule, locals, nulls, .. } = self.plan;
        self.steps(&[nulls.fetch(&legal.body, schedule, locals, value, param)]);
    }

    /// All arguments go on the stack before any parameter is written, so they may swap freely.
    fn copies(&mut self, edge: Edge) {
        let Plan { legal, schedule, locals, .. } = self.plan;
        let copies = locals.copies(&legal.body, schedule, edge);
        for (arg, param) in copies.clone() {
            self.fetch(arg, param);
        }
        for (_, param) in copies.rev() {
            self.steps(&[Step::Set(param)]);
        }
    }
}
