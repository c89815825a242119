//! Writes the blocks of a [plan](super::plan), with their parameters and terminators.

use mirl_ir::internal::Class;
use mirl_ir::{Block, Opcode, Type, Value};

use super::constants;
use super::plan::plan;
use super::writer::{Scope, Writer};
use crate::Bits;

type Edge = (Block, Vec<Value>);

impl Writer<'_> {
    pub(super) fn blocks(&mut self) {
        let nodes = plan(self.random, &[1, 2, 3, 4, 4, 5, 6, 7, 9]);
        let mut blocks = vec![self.builder.entry_block()];
        blocks.extend(nodes[1..].iter().map(|_| self.block_with_params()));
        let (mut scopes, handlers) = (Vec::<Scope>::new(), self.shared_handlers());
        for (node, &block) in nodes.iter().zip(&blocks) {
            if let Some(scope) = scopes.get(node.dominator) {
                self.scope = scope.clone();
                self.enter(block);
            }
            let is_protected = !handlers.is_empty() && !self.random.one_in(4);
            self.protected_by(if is_protected { &handlers } else { &[] }, Self::fill_block);
            let targets: Vec<_> = node.targets.iter().map(|&target| blocks[target]).collect();
            self.terminate(&targets, node.is_counted);
            scopes.push(std::mem::take(&mut self.scope));
        }
    }

    fn fill_block(&mut self) {
        let count = self.random.pick(&[0, 1, 3, 6, 12]);
        self.statements(count);
        self.use_variables();
        if self.random.one_in(12) {
            self.idiom();
        }
        if self.random.one_in(1000) {
            self.crowd();
        }
        if self.random.one_in(8) {
            self.counted_loop();
        }
    }

    /// Whether the function had a step left, which it now has not.
    pub(super) fn take_step(&mut self) -> Value {
        let variable = self.world.callees[self.position].steps;
        let steps = self.builder.get_global(variable);
        let fewer = self.with_number(Opcode::Sub, steps, 1);
        self.builder.set_global(variable, fewer);
        self.with_number(Opcode::Sgt, steps, 0)
    }

    /// The parameters have at most two types, so that edges can swap them.
    pub(super) fn block_with_params(&mut self) -> Block {
        let block = self.builder.create_block();
        let types = [self.any_type(), self.any_type()];
        let most = if types.iter().all(|ty| ty.is_scalar()) { 6 } else { 2 };
        for _ in 0..self.random.pick(&[0, 0, 1, 1, 2, 3, most]) {
            self.builder.append_block_param(block, self.random.pick(&types));
        }
        block
    }

    pub(super) fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        let is_observed = !self.random.one_in(4);
        for param in self.builder.block_params(block).to_vec() {
            self.scope.params.push(param);
            self.scope.values.push(param);
            self.pending.extend(is_observed.then_some(param));
        }
    }

    fn terminate(&mut self, targets: &[Block], is_counted: bool) {
        if self.random.one_in(12) {
            self.side_exit();
        }
        match *targets {
            [] => self.leave(),
            [target] => {
                self.observe_pending();
                let (block, args) = self.edge(target);
                self.builder.jump(block, &args);
            }
            [first, second] if !self.random.one_in(5) => self.branch(first, second, is_counted),
            _ => self.switch(targets, is_counted),
        }
    }

    /// A branch to a block that stops, which only a risky program takes.
    fn side_exit(&mut self) {
        let [stop, rest] = [(); 2].map(|()| self.builder.create_block());
        let (condition, opcode) = match self.takes_risk() {
            true => (self.condition(Type::I1), Opcode::Trap),
            false => (self.never(), self.random.pick(&[Opcode::Trap, Opcode::Unreachable])),
        };
        self.builder.brif(condition, stop, &[], rest, &[]);
        self.builder.switch_to_block(stop);
        self.builder.instruction(opcode, &[]);
        self.builder.switch_to_block(rest);
    }

    pub(super) fn edge(&mut self, target: Block) -> Edge {
        let params = self.builder.block_params(target).to_vec();
        let args = params.into_iter().map(|param| {
            let ty = self.ty(param);
            let alike =
                self.scope.params.iter().rev().filter(|&&it| self.builder.value_type(it) == ty);
            let other_param = self.random.choose(alike.take(4).copied());
            other_param.filter(|_| !self.random.one_in(3)).unwrap_or_else(|| self.value(ty))
        });
        (target, args.collect())
    }

    fn branch(&mut self, first: Block, second: Block, is_counted: bool) {
        let mut condition = self.condition(Type::I1);
        self.observe_pending();
        let (mut taken, mut other) = (self.edge(second), self.edge(first));
        if is_counted {
            let has_steps = self.take_step();
            condition = match self.random.one_in(2) {
                true => has_steps,
                false => self.builder.binary(Opcode::And, condition, has_steps),
            };
        }
        if self.random.one_in(3) {
            condition = self.with_number(Opcode::Xor, condition, 1);
            std::mem::swap(&mut taken, &mut other);
        }
        self.builder.brif(condition, taken.0, &taken.1, other.0, &other.1);
    }

    fn switch(&mut self, targets: &[Block], is_counted: bool) {
        let ty = self.scalar_of(Class::Int);
        let ty = if 1 << ty.bits().min(8) >= targets.len() { ty } else { Type::I8 };
        let cases = self.cases(ty.bits().into(), targets.len());
        let constants: Vec<_> = cases.iter().map(|case| self.lanes(ty, |_| case.clone())).collect();
        let mut selector = self.selector(ty, &cases);
        self.observe_pending();
        // Every target has a case, and the first case is the first edge.
        let mut edges: Vec<_> = targets.iter().map(|&target| self.edge(target)).collect();
        while edges.len() <= cases.len() {
            let (target, args) = edges[self.random.within(0..edges.len())].clone();
            edges.push(if self.random.one_in(6) { self.edge(target) } else { (target, args) });
        }
        if is_counted {
            let has_steps = self.take_step();
            selector = self.select(has_steps, selector, constants[0]);
        }
        let (default, default_args) = &edges[cases.len()];
        let arms =
            constants.iter().zip(&edges).map(|(&case, (block, args))| (case, *block, &args[..]));
        self.builder.switch(selector, *default, default_args, &arms.collect::<Vec<_>>());
    }

    /// At least `least` distinct numbers, in clusters that may wrap around.
    fn cases(&mut self, width: u64, least: usize) -> Vec<Bits> {
        let (mut cases, mut clusters) = (Vec::new(), self.random.pick(&[1, 1, 2, 5]));
        while clusters > 0 || cases.len() < least {
            let mut number = constants::int(self.random, width).unsigned() - self.random.below(3);
            let gap = self.random.pick(&[1, 1, 3, 50]);
            for _ in 0..self.random.pick(&[1, 2, 4, 9]) {
                let case = Bits::wrap(number.clone(), width);
                cases.extend((!cases.contains(&case)).then_some(case));
                number += 1 + self.random.below(gap);
            }
            clusters -= 1;
        }
        cases
    }

    /// A value that hits a case, or misses one by a little or by a single bit.
    fn selector(&mut self, ty: Type, cases: &[Bits]) -> Value {
        let width = ty.bits().into();
        let near = self.input_from(ty, |random| {
            let case = cases[random.within(0..cases.len())].unsigned();
            let stray = num_bigint::BigInt::from(random.one_in(5)) << random.below(width);
            Bits::wrap((case ^ stray) + random.pick(&[-1, 0, 0, 0, 0, 1]), width)
        });
        if self.random.one_in(2) {
            return near;
        }
        let nudge = self.condition(Type::I1);
        let nudge = self.resize(nudge, ty);
        self.builder.binary(Opcode::Add, near, nudge)
    }
}
