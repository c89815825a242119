//! Writes the code that pushes, fills and pops a function's frame of values.
//!
//! The frame lies on the stack below the function's own, and only while it is needed. Each saved root, and the frame's
//! address, is a variable until all code is written.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Inst, Variables, round_up};
use mirl_ir::{Opcode, Type, Value, Var};

use super::state::State;
use crate::emit::access::Access;
use crate::expand::memory::stack::stack_top;
use crate::expand::memory::{load_word, store};
use crate::ops::Ops;
use crate::val::Val;

/// The positions of a frame's fields.
pub(super) const NEXT: u64 = 0;
pub(super) const COUNT: u64 = 1;
pub(super) const CONTENTS: u64 = 2;

pub(super) struct Frame {
    variables: Variables,
    vars: SecondaryMap<Value, Option<Var>>,
    address: Var,
    /// A constant that gets the frame's bytes at the end.
    size: Value,
    most_entries: usize,
}

/// The word at `position` after `address`.
pub(super) fn field(ops: &Ops<'_>, address: Value, position: u64) -> Access {
    let bytes = ops.pointer.bits() / 8;
    Access::new(address, bytes).at(position * u64::from(bytes))
}

/// The innermost frame.
pub(super) fn innermost(ops: &mut Ops<'_>) -> Val {
    let frames = ops.cx.traits.root_frames.expect("a module with frames has a global for them");
    Val::whole(
        ops.pointer,
        ops.out.emit(Inst::new(Opcode::GlobalGet, &[]).with_symbol(frames), ops.pointer),
    )
}

pub(super) fn set_innermost(ops: &mut Ops<'_>, frame: Val) {
    let frames = ops.cx.traits.root_frames.expect("a module with frames has a global for them");
    ops.out.emit(Inst::new(Opcode::GlobalSet, &[frame.value()]).with_symbol(frames), Type::VOID);
}

impl Frame {
    pub(super) fn new(ops: &mut Ops<'_>) -> Self {
        let mut variables = Variables::arbitrary_at_first();
        let (address, size) = (variables.declare(ops.pointer), ops.out.constant(ops.pointer, 0));
        Self { variables, vars: SecondaryMap::new(), address, size, most_entries: 0 }
    }

    /// Gives the frame its size, and each use of a root the copy that is good there.
    pub(super) fn finish(mut self, ops: &mut Ops<'_>) {
        let bytes = (CONTENTS + self.most_entries as u64) * u64::from(ops.pointer.bits() / 8);
        let size =
            ops.out.constant(ops.pointer, round_up(bytes, ops.cx.target.stack_align().into()));
        let body = ops.out.body_mut();
        *body.inst_mut(self.size) = *body.inst(size);
        self.variables.resolve(body);
    }

    /// Has `value` stand for `root` from here on.
    pub(super) fn define(&mut self, ops: &Ops<'_>, root: Value, value: Value) {
        let var = *self.vars[root].get_or_insert_with(|| self.variables.declare(ops.pointer));
        self.variables.define(var, ops.out.block(), value);
    }

    /// The good copy of `root`, which is loaded first if it is stale.
    pub(super) fn read(&mut self, ops: &mut Ops<'_>, state: &mut State, root: Value) -> Value {
        if let Ok(position) = state.stale.binary_search(&root) {
            state.stale.remove(position);
            let entry = state.entries.iter().position(|&entry| entry == Some(root));
            self.reload(ops, root, entry.expect("a stale root has an entry"));
        }
        self.value_of(ops, self.vars[root].expect("a definition comes before its uses"))
    }

    /// Goes from one state to another. The sorted roots `needed` are then good, unless `to` has them as stale.
    pub(super) fn change(&mut self, ops: &mut Ops<'_>, from: &State, to: &State, needed: &[Value]) {
        let stays = |position: usize| from.entries.get(position) == to.entries.get(position);
        for (position, root) in entries(from).filter(|&(_, root)| from.is_stale(root)) {
            if needed.binary_search(&root).is_ok() && !(to.is_stale(root) && stays(position)) {
                self.reload(ops, root, position);
            }
        }
        match (from.is_pushed, to.is_pushed) {
            (false, true) => self.push(ops),
            (true, false) => self.pop(ops),
            _ => {}
        }
        for (position, root) in entries(to).filter(|&(position, _)| !stays(position)) {
            let value =
                self.value_of(ops, self.vars[root].expect("a definition comes before its uses"));
            self.write(ops, CONTENTS + position as u64, value);
        }
        if let Some(count) = to.count.filter(|_| to.count != from.count) {
            let count = ops.out.constant(ops.pointer, count as u64);
            self.write(ops, COUNT, count);
        }
        self.most_entries = self.most_entries.max(to.entries.len());
    }

    /// Puts null into the entries of `state` that have no root, so that no dead object is kept.
    pub(super) fn clear_gaps(&mut self, ops: &mut Ops<'_>, state: &State) {
        for (position, _) in (CONTENTS..).zip(&state.entries).filter(|(_, entry)| entry.is_none()) {
            let null = ops.out.constant(ops.pointer, 0);
            self.write(ops, position, null);
        }
    }

    /// Makes the sorted roots `needed` good, and unlinks the frame. The caller puts the stack back.
    pub(super) fn unwind(&mut self, ops: &mut Ops<'_>, state: &State, needed: &[Value]) {
        self.change(ops, state, &State { stale: Vec::new(), ..state.clone() }, needed);
        self.unlink(ops);
    }

    fn push(&mut self, ops: &mut Ops<'_>) {
        let top = stack_top(ops).value();
        let address = ops.out.plain(Opcode::Sub, &[top, self.size], ops.pointer);
        ops.out.plain(Opcode::StackMove, &[address], Type::VOID);
        self.variables.define(self.address, ops.out.block(), address);
        let next = innermost(ops).value();
        self.write(ops, NEXT, next);
        set_innermost(ops, Val::whole(ops.pointer, address));
    }

    fn pop(&mut self, ops: &mut Ops<'_>) {
        self.unlink(ops);
        let address = self.value_of(ops, self.address);
        let top = ops.out.plain(Opcode::Add, &[address, self.size], ops.pointer);
        ops.out.plain(Opcode::StackMove, &[top], Type::VOID);
    }

    fn unlink(&mut self, ops: &mut Ops<'_>) {
        let next = self.load(ops, NEXT);
        set_innermost(ops, next);
    }

    fn reload(&mut self, ops: &mut Ops<'_>, root: Value, position: usize) {
        let value = self.load(ops, CONTENTS + position as u64).value();
        self.define(ops, root, value);
    }

    fn load(&mut self, ops: &mut Ops<'_>, position: u64) -> Val {
        let address = self.value_of(ops, self.address);
        load_word(ops, field(ops, address, position), ops.pointer)
    }

    fn write(&mut self, ops: &mut Ops<'_>, position: u64, value: Value) {
        let address = self.value_of(ops, self.address);
        store(ops, field(ops, address, position), Val::whole(ops.pointer, value));
    }

    fn value_of(&mut self, ops: &mut Ops<'_>, var: Var) -> Value {
        let block = ops.out.block();
        self.variables.read(ops.out.body_mut(), var, block)
    }
}

/// Each root that has an entry, after its position.
fn entries(state: &State) -> impl Iterator<Item = (usize, Value)> {
    state.entries.iter().enumerate().filter_map(|(position, entry)| Some((position, (*entry)?)))
}
