//! One walk in reverse postorder that folds, numbers values, forwards loads and decides branches.
//!
//! Each instruction is settled after its operands are, so one rewrite feeds the next, and code behind a
//! branch that was just decided is never visited. Equal literals become one value, so operands are compared
//! by identity. Cost: one hash lookup per literal and per pure instruction.

mod addresses;
mod algebra;
mod bits;
mod branches;
mod calls;
mod casts;
mod comparisons;
mod constants;
mod copies;
mod declared;
mod globals;
mod known_bits;
mod memory;
mod merge_accesses;
mod params;
mod pointers;
mod queries;
mod references;
mod roots;
mod selects;

use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use mirl_ir::analysis::{Cfg, Dominators, Loops};
use mirl_ir::internal::{Body, Inst, Properties};
use mirl_ir::{Block, Edge, Flags, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use self::addresses::Accessed;
use self::memory::{Memory, Version};
use crate::alias::Aliases;
use crate::conditions::{Conditions, Oracle};
use crate::interprocedural::Interprocedural;
use crate::provenance::Provenance;
use crate::references::is_managed;
use crate::work::{Context, Known, Work, count_uses, is_literal};

/// How many rewrites may be in progress, each for an instruction that the one before made.
const MAX_NESTING: u32 = 8;

#[derive(Clone, Copy, Debug, Default)]
struct ValueInfo {
    /// The value that stands for this one. For a literal that was met, that may be itself.
    replacement: PackedOption<Value>,
    /// The block of an instruction, once that has been visited.
    block: PackedOption<Block>,
    /// For a load, a call, an allocation or a conversion of a root, the state of memory in which it stands.
    version: Version,
    /// The bits of a small integer that are known to be zero.
    zeros: u64,
}

/// An instruction, its type, and for a load the last write that may have touched its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Key(Inst, Type, Version);

impl Hash for Key {
    /// Two words tell nearly all keys apart.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self(inst, _, version) = *self;
        state.write_u64(inst.bits());
        state.write_u64(u64::from(inst.immediate() ^ version.number()) << 16 | inst.opcode as u64);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Simplifier {
    values: Vec<ValueInfo>,
    /// The latest instruction of each kind, with its block.
    numbers: FxHashMap<Key, (Value, Block)>,
    is_taken: SecondaryMap<Edge, bool>,
    memory: Memory,
    conditions: Conditions,
    accessed: Accessed,
    /// Counted when a rule first asks, and not kept up to date.
    uses: Option<SecondaryMap<Value, u32>>,
    /// The settled instructions of the block in hand.
    settled: Vec<Value>,
}

/// The walk over one body, at one of its blocks.
struct Walk<'a> {
    cx: &'a Context<'a>,
    ipo: Interprocedural<'a>,
    body: &'a mut Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    provenance: &'a Provenance,
    state: &'a mut Simplifier,
    block: Block,
    nesting: u32,
    has_references: bool,
    has_decided_branch: bool,
    /// Whether anything else has changed. That equal literals become one value is no change.
    has_changed: bool,
}

impl Simplifier {
    pub(crate) fn run(
        &mut self,
        cx: &Context<'_>,
        ipo: Interprocedural<'_>,
        work: &mut Work,
    ) -> bool {
        work.analyse(Known::Loops);
        work.trace_pointers(cx, ipo, false);
        self.conditions.clear();
        (self.accessed, self.uses) = Default::default();
        self.values.clear();
        self.values.resize(work.body.value_count(), ValueInfo::default());
        // Clearing takes as long as the table is large, so that of one huge function is not kept.
        if self.numbers.capacity() > 8 * work.body.value_count() + 1024 {
            self.numbers = FxHashMap::default();
        }
        self.numbers.clear();
        self.numbers.reserve(work.body.value_count());
        self.is_taken.clear();
        let Work { body, cfg, dominators, loops, provenance, has_references, .. } = work;
        let block = body.entry();
        let mut walk = Walk {
            cx,
            ipo,
            body,
            cfg,
            dominators,
            loops,
            provenance,
            state: self,
            block,
            nesting: 0,
            has_references: *has_references,
            has_decided_branch: false,
            has_changed: false,
        };
        walk.start_memory();
        for &block in cfg.order() {
            walk.visit(block);
        }
        for &block in cfg.order() {
            let replacement =
                |value: Value| walk.state.values.get(value.index())?.replacement.expand();
            walk.body.map_bound(block, |bound| replacement(bound).or(Some(bound)));
        }
        let Walk { has_decided_branch, has_changed, .. } = walk;
        if has_decided_branch {
            work.graph_changed();
        }
        has_decided_branch || has_changed
    }
}

impl Walk<'_> {
    fn visit(&mut self, block: Block) {
        self.block = block;
        if !self.enter_block() {
            return;
        }
        self.enter_memory();
        let count = self.body.insts(block).len();
        for position in 0..count - 1 {
            let value = self.body.insts(block)[position];
            self.resolve_operands(value);
            self.body.cursor = self.body.origin(value);
            let settled = self.settle(value);
            self.info(value).replacement = Some(settled).filter(|&settled| settled != value).into();
        }
        self.settle_terminator();
        self.leave_memory();
        self.state.settled.retain(|&value| !self.body.opcode(value).is_floating());
        if self.state.settled != self.body.insts(block) {
            self.body.set_insts(block, &self.state.settled);
            self.has_changed = true;
        }
        self.state.settled.clear();
        self.body.add_bindings(block, &mut self.state.memory.bindings);
    }

    #[inline]
    fn info(&mut self, value: Value) -> &mut ValueInfo {
        if value.index() >= self.state.values.len() {
            self.state.values.resize(self.body.value_count(), ValueInfo::default());
        }
        &mut self.state.values[value.index()]
    }

    #[inline(always)]
    fn resolve(&mut self, value: Value) -> Value {
        let value = self.replacement(value);
        if self.body.opcode(value) == Opcode::Select { self.chosen_here(value) } else { value }
    }

    #[inline(always)]
    fn replacement(&mut self, value: Value) -> Value {
        match self.info(value).replacement.expand() {
            Some(replacement) => {
                self.has_changed = self.has_changed || !is_literal(self.body, value);
                replacement
            }
            None if is_literal(self.body, value) => self.intern(value),
            None => value,
        }
    }

    #[inline]
    fn aliases(&self) -> Aliases<'_> {
        Aliases { cx: self.cx, body: self.body, provenance: self.provenance }
    }

    /// Asks what the branches on the way to the block in hand have found.
    #[inline]
    fn ask<T>(&self, question: impl FnOnce(Oracle<'_>) -> T) -> T {
        let Self { cx, cfg, dominators, block, .. } = *self;
        let (conditions, possible) = (&self.state.conditions, &|value| self.possible(value));
        question(Oracle { cx, body: self.body, cfg, dominators, conditions, block, possible })
    }

    fn intern(&mut self, literal: Value) -> Value {
        let key = Key(*self.body.inst(literal), self.body.ty(literal), Version::default());
        let first = self.state.numbers.entry(key).or_insert((literal, self.block)).0;
        self.info(literal).replacement = first.into();
        first
    }

    #[inline]
    fn resolve_operands(&mut self, value: Value) {
        for position in 0..self.body.operands(value).len() {
            let operand = self.resolve(self.body.operands(value)[position]);
            self.body.operands_mut(value)[position] = operand;
        }
        if self.has_references {
            self.narrow_operands(value);
        }
    }

    /// Gives the value that an instruction comes to, and adds it to the block if that is itself.
    fn settle(&mut self, value: Value) -> Value {
        let inst = self.body.inst(value);
        if inst.opcode.is(Properties::READS | Properties::WRITES) || inst.opcode == Opcode::TrapIf {
            return self.settle_effect(value);
        }
        if inst.opcode.arity().is_none() {
            return self.keep(value);
        }
        self.order_operands(value);
        if self.nesting < MAX_NESTING {
            self.nesting += 1;
            let rewritten = self.rewrite(value);
            self.nesting -= 1;
            if let Some(rewritten) = rewritten {
                return rewritten;
            }
        }
        self.number(value, Version::default())
    }

    /// An equal instruction that dominates this one, or else this one.
    #[inline]
    fn number(&mut self, value: Value, version: Version) -> Value {
        let mut inst = *self.body.inst(value);
        if inst.opcode == Opcode::Load {
            inst = inst.with_align(1);
        }
        self.number_as(value, inst, version)
    }

    /// The same, where `inst` is what the instruction has in common with those that equal it.
    #[inline]
    fn number_as(&mut self, value: Value, inst: Inst, version: Version) -> Value {
        let known = self
            .state
            .numbers
            .entry(Key(inst, self.body.ty(value), version))
            .or_insert((value, self.block));
        if known.0 != value && self.dominators.dominates(known.1, self.block) {
            return known.0;
        }
        *known = (value, self.block);
        // What was stored before a trap can be seen after it.
        if self.body.inst(value).has_effect() {
            self.state.memory.unread_stores.clear();
        }
        self.info(value).zeros = self.known_zeros(value);
        self.keep(value)
    }

    #[inline]
    fn keep(&mut self, value: Value) -> Value {
        self.info(value).block = self.block.into();
        self.state.settled.push(value);
        value
    }

    /// Puts a literal on the right. Other operands keep their order, which the operand stack likes.
    #[inline]
    fn order_operands(&mut self, value: Value) {
        if let &[left, right] = self.body.operands(value)
            && self.body.opcode(left) == Opcode::Const
            && self.body.opcode(right) != Opcode::Const
            && let Some(swapped) = self.body.opcode(value).swapped()
        {
            self.body.inst_mut(value).opcode = swapped;
            self.body.operands_mut(value).swap(0, 1);
            self.has_changed = true;
        }
    }

    fn rewrite(&mut self, value: Value) -> Option<Value> {
        use mirl_ir::internal::{Class, Shape};
        let (inst, ty) = (*self.body.inst(value), self.body.ty(value));
        let shape = inst.opcode.shape();
        if matches!(shape, Shape::Extract) {
            return self.extracted(&inst);
        }
        match inst.opcode {
            Opcode::Freeze => return self.frozen(inst.operand(0)),
            opcode if opcode.default_answer().is_some() => return self.answer(&inst),
            _ => {}
        }
        if !ty.is_scalar() || ty.bits() > 64 {
            return match shape {
                Shape::Declared(..) => self.reference_rules(value),
                Shape::Select if is_managed(ty) => self.choice_of_references(&inst),
                _ => None,
            };
        }
        let rewritten = self.fold(value).or_else(|| match shape {
            Shape::Binary(Class::Int) => self.integer_rules(value),
            Shape::Test(Class::Int) => self.overflow_rules(&inst),
            Shape::Test(Class::IntOrPtr) => self.comparison_rules(&inst),
            Shape::Convert(..) => {
                self.cast_rules(&inst, ty).or_else(|| self.fold_into_select(value))
            }
            Shape::Declared(..) => self.reference_rules(value),
            Shape::PtrAdd => self.address_rules(value),
            Shape::Select => self.select_rules(&inst, ty),
            _ => None,
        });
        let is_zero = |walk: &Self| {
            ty.is_int() && !inst.has_effect() && !walk.known_zeros(value) & ones(ty) == 0
        };
        rewritten.or_else(|| is_zero(self).then(|| self.constant(ty, 0)))
    }

    /// Makes and settles an instruction.
    fn build(&mut self, opcode: Opcode, flags: Flags, operands: &[Value], ty: Type) -> Value {
        let value = self.body.make(Inst::new(opcode, operands).with_flags(flags), ty);
        self.settle(value)
    }

    fn build_with(&mut self, opcode: Opcode, flags: Flags, operand: Value, bits: u64) -> Value {
        let ty = self.body.ty(operand);
        let constant = self.constant(ty, bits);
        self.build(opcode, flags, &[operand, constant], ty)
    }

    /// Makes and settles an instruction without flags, of its first operand's type.
    fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.build(opcode, Flags::empty(), &[a, b], self.body.ty(a))
    }

    fn compare(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.build(opcode, Flags::empty(), &[a, b], Type::I1)
    }

    fn compare_with(&mut self, opcode: Opcode, a: Value, bits: u64) -> Value {
        let constant = self.constant(self.body.ty(a), bits);
        self.compare(opcode, a, constant)
    }

    /// Whether `value` seems to have no use but the one in hand. That decides only whether a rewrite pays.
    fn is_used_once(&mut self, value: Value) -> bool {
        self.state.uses.get_or_insert_with(|| count_uses(self.body, self.cfg))[value] <= 1
    }

    /// Both operands, if `value` applies `opcode`.
    #[inline]
    fn operands_of(&self, value: Value, opcode: Opcode) -> Option<(Value, Value)> {
        let inst = Some(self.body.inst(value)).filter(|inst| inst.opcode == opcode)?;
        Some((inst.operand(0), inst.operand(1)))
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let constant = self.body.constant(ty, bits);
        self.intern(constant)
    }

    /// The other operand and the constant, if `value` applies `opcode` to those.
    #[inline]
    fn with_constant(&self, value: Value, opcode: Opcode) -> Option<(Value, u64)> {
        let inst = Some(self.body.inst(value)).filter(|inst| inst.opcode == opcode)?;
        Some((inst.operand(0), self.body.as_constant(inst.operand(1))?))
    }

    /// The first operand, if `value` applies `opcode`.
    #[inline]
    fn operand_of(&self, value: Value, opcode: Opcode) -> Option<Value> {
        Some(self.body.inst(value)).filter(|inst| inst.opcode == opcode).map(|inst| inst.operand(0))
    }
}

/// All the bits of an integer of at most 64.
#[inline]
fn ones(ty: Type) -> u64 {
    u64::MAX >> (64 - ty.bits().clamp(1, 64))
}

#[inline]
fn is_small_int(ty: Type) -> bool {
    ty.is_int() && ty.bits() <= 64
}
