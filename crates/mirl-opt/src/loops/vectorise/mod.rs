//! Has a new loop run whole groups of a counted loop's turns in vectors. The old loop runs the rest, at least one turn.
//!
//! If two accesses may overlap, a test before the loop looks at their distance, and leaves all turns to the old loop if
//! a later turn would overtake an earlier one. Cost: the copies.

mod plan;

use mirl_ir::Opcode::*;
use mirl_ir::internal::{Binding, Body, Inst};
use mirl_ir::{Type, Value};
use rustc_hash::FxHashMap;

pub(super) use self::plan::Plan;
use self::plan::{Check, Role};
use super::counted::{Appender, Counted, is_invariant};
use crate::renaming::{Renaming, follow};
use crate::work::{Context, defined_in};

/// `group` is how many turns go between two tests, a multiple of the plan's lanes.
pub(super) fn vectorise(
    cx: &Context<'_>,
    body: &mut Body,
    renaming: &mut Renaming,
    counted: &Counted,
    plan: &Plan,
    group: u32,
) {
    let (mut out, first) = Appender::before(cx, body, counted);
    let (mut may_start, stop) = counted.whole_groups(&mut out, first[counted.counter], group);
    let mut writer = Writer { out, renaming, counted, plan, splats: FxHashMap::default() };
    writer.copy_addresses(&first);
    for &check in &plan.checks {
        let is_apart = writer.is_apart(check);
        may_start = writer.out.binary(And, may_start, is_apart);
    }
    writer.splat_invariants();
    let start = writer.map_roles(&first, |writer, role, first| match role {
        Role::Steps(_) => first,
        Role::Gathers { combine: Add | Xor, .. } => {
            let zero = writer.out.constant(first, 0);
            writer.splat(zero)
        }
        // The other operations take no harm from meeting a value twice.
        Role::Gathers { .. } => writer.splat(first),
    });
    writer.out.add(BrIf, &[may_start], Type::VOID);

    let (before, mut current) = (writer.out.block, writer.out.start_block_for(&start));
    let wide = writer.out.block;
    writer.hide_variables();
    for _ in 0..group / plan.lanes {
        current = writer.turns(&current);
    }
    let goes_on = writer.out.add(Ne, &[current[counted.counter], stop], Type::I1);
    writer.out.add(BrIf, &[goes_on], Type::VOID);

    writer.out.start_block_for(&[]);
    let mut rest = current.clone();
    for ((value, &role), &first) in rest.iter_mut().zip(&plan.roles).zip(&first) {
        if let Role::Gathers { combine, reduce } = role {
            let gathered = writer.out.add(reduce, &[*value], writer.out.body.ty(first));
            *value = writer.out.binary(combine, first, gathered);
        }
    }
    writer.out.add(Br, &[], Type::VOID);
    let after = writer.out.block;
    body.add_edge(before, wide, &start);
    body.add_edge(before, counted.block, &first);
    body.add_edge(wide, wide, &current);
    body.add_edge(wide, after, &[]);
    body.add_edge(after, counted.block, &rest);
    renaming.forget(defined_in(body, counted.block));
}

struct Writer<'a> {
    out: Appender<'a>,
    /// What the addresses are in the first lane.
    renaming: &'a mut Renaming,
    counted: &'a Counted,
    plan: &'a Plan,
    /// The vector for each value that the loop does not change.
    splats: FxHashMap<Value, Value>,
}

impl Writer<'_> {
    fn map_roles(
        &mut self,
        values: &[Value],
        mut change: impl FnMut(&mut Self, Role, Value) -> Value,
    ) -> Vec<Value> {
        self.plan.roles.iter().zip(values).map(|(&role, &it)| change(self, role, it)).collect()
    }

    fn vector_of(&self, lane: Type) -> Type {
        lane.by(self.plan.lanes).expect("the plan has only types that vectors hold")
    }

    fn splat(&mut self, value: Value) -> Value {
        self.out.add(Splat, &[value], self.vector_of(self.out.body.ty(value)))
    }

    fn splat_invariants(&mut self) {
        for &value in &self.plan.wanted {
            if is_invariant(self.out.body, self.counted.block, value) {
                let splat = self.splat(value);
                self.splats.insert(value, splat);
            }
        }
    }

    /// No variable that the loop changes has one value while several turns run.
    fn hide_variables(&mut self) {
        let parts = self.out.body.bindings(self.counted.block).to_vec();
        for (Binding { part, .. }, block) in parts.into_iter().map(|it| (it, self.out.block)) {
            self.out.body.debug_info.iter_mut().for_each(|info| info.bind(block, part, None));
        }
    }

    /// Copies what follows from the stepping parameters alone, for the turn that starts with `params`.
    fn copy_addresses(&mut self, params: &[Value]) {
        let (block, body) = (self.counted.block, &mut *self.out.body);
        self.renaming.forget(defined_in(body, block));
        for ((&param, &value), role) in body.params(block).iter().zip(params).zip(&self.plan.roles)
        {
            if let Role::Steps(_) = role {
                self.renaming.set(param, value);
            }
        }
        self.renaming.copy_pure_work(body, block, self.out.block);
    }

    /// Whether the later access is not so little ahead of the earlier that it meets that of a later lane.
    fn is_apart(&mut self, Check { addresses, stride }: Check) -> Value {
        let [earlier, later] = addresses.map(|it| self.out.integer(self.renaming.get(it)));
        let distance = self.out.binary(Sub, later, earlier);
        let less = self.out.step(distance, -1);
        let least = self.out.constant(less, stride * i64::from(self.plan.lanes) - 1);
        self.out.add(Uge, &[less, least], Type::I1)
    }

    /// Appends one turn for each lane, the first of which starts with `current`. Returns what the next would start with.
    fn turns(&mut self, current: &[Value]) -> Vec<Value> {
        let (block, plan, mut vectors) = (self.counted.block, self.plan, self.splats.clone());
        self.copy_addresses(current);
        for (position, &value) in current.iter().enumerate() {
            let param = self.out.body.params(block)[position];
            match plan.roles[position] {
                Role::Steps(_) if !plan.wanted.contains(&param) => None,
                Role::Steps(step) => vectors.insert(param, self.series(value, step)),
                Role::Gathers { .. } => vectors.insert(param, value),
            };
        }
        for value in self.out.body.insts(block).to_vec() {
            if plan.wanted.contains(&value) {
                vectors.insert(value, self.instruction(value, &vectors));
            }
        }
        let next = |(position, &value)| match plan.roles[position] {
            Role::Steps(step) => self.out.step(value, step * i64::from(plan.lanes)),
            Role::Gathers { .. } => vectors[&self.counted.next(self.out.body, position)],
        };
        current.iter().enumerate().map(next).collect()
    }

    /// A vector that has `first` in its first lane, and `step` more in each of the next.
    fn series(&mut self, first: Value, step: i64) -> Value {
        let steps: Vec<Value> = (0..self.plan.lanes)
            .map(|lane| self.out.constant(first, step * i64::from(lane)))
            .collect();
        let (base, make) = (self.splat(first), self.out.body.instruction(Make, &steps));
        let steps = self.out.body.append(self.out.block, make, self.out.body.ty(base));
        self.out.binary(Add, base, steps)
    }

    /// The copy has no flags: a lane that gathers only some of the values may wrap where the whole did not.
    fn instruction(&mut self, value: Value, vectors: &FxHashMap<Value, Value>) -> Value {
        let body = &*self.out.body;
        let (inst, ty) = (*body.inst(value), body.ty(value));
        let access = |operands: &[Value], lane: Type| {
            Inst::new(inst.opcode, operands).with_align(inst.align().unwrap_or(lane.bits() / 8))
        };
        let address = || self.renaming.get(inst.operand(0));
        let copy = match *body.operands(value) {
            [_] if inst.opcode == Load => access(&[address()], ty),
            [_, stored] if inst.opcode == Store => {
                access(&[address(), vectors[&stored]], body.ty(stored))
            }
            ref operands => {
                Inst::new(inst.opcode, &Vec::from_iter(operands.iter().map(|it| vectors[it])))
            }
        };
        let ty = if ty == Type::VOID { ty } else { self.vector_of(ty) };
        follow(self.out.body, value);
        self.out.body.append(self.out.block, copy, ty)
    }
}
