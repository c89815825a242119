//! Functions that are nearly all control flow: their blocks branch on their parameters and pass them on.
//!
//! Elsewhere a block computes and observes so much that a value hardly ever goes from an edge straight to
//! a terminator. That is where a back end keeps values on its stack, skips blocks and shares scopes.
//! Every value here is a small `i32`, so that it hits the cases of a switch.

mod handlers;

use mirl_ir::{
    Block, Function, FunctionBuilder, Inlining, Module, Opcode, Signature, Symbol, Type, Value,
};

use super::World;
use super::plan::{Node, plan};
use super::random::Random;

/// `@draw` and `@draw_two` of the prelude give numbers below this.
const NUMBERS: u64 = 5;
/// How many functions of this kind a program has.
const COUNT: usize = 6;
pub(super) const PARAMS: usize = 2;

struct Skeleton<'a> {
    builder: FunctionBuilder<'a>,
    world: &'a World<'a>,
    random: &'a mut Random,
    /// The values that dominate the present place, the latest last.
    scope: Vec<Value>,
    results: usize,
    /// The blocks that only pass on what an `invoke` or a handler gives them.
    forwarders: Vec<Block>,
}

/// Declares and writes the functions. Each may go round its loops as often as the global `@turns` says.
pub(super) fn write_all(
    module: &mut Module,
    world: &World<'_>,
    random: &mut Random,
) -> Vec<Symbol> {
    let write = |position| {
        let results = random.pick(&[0, 1, 1, 2]);
        let mut function =
            Function::new(Signature::new([Type::I32; PARAMS], vec![Type::I32; results]));
        function.inlining = random.pick(&[Inlining::Never, Inlining::Never, Inlining::Auto]);
        let symbol = super::declare(module, &format!("skeleton{position}"), function);
        let builder = FunctionBuilder::new(module, symbol);
        let (scope, forwarders) = Default::default();
        let forwarders = Skeleton { builder, world, random, scope, results, forwarders }.write();
        handlers::bypass(module, symbol, &forwarders);
        symbol
    };
    (0..COUNT).map(write).collect()
}

impl Skeleton<'_> {
    /// Gives the forwarders.
    fn write(mut self) -> Vec<Block> {
        let nodes = plan(self.random, &[4, 6, 8, 10, 14]);
        let mut blocks = vec![self.builder.entry_block()];
        for _ in &nodes[1..] {
            let block = *blocks.push_mut(self.builder.create_block());
            for _ in 0..self.random.pick(&[0, 1, 1, 1, 2, 3]) {
                self.builder.append_block_param(block, Type::I32);
            }
        }
        let mut scopes: Vec<Vec<Value>> = Vec::new();
        for (node, &block) in nodes.iter().zip(&blocks) {
            self.scope = scopes.get(node.dominator).cloned().unwrap_or_default();
            self.scope.extend_from_slice(self.builder.block_params(block));
            self.builder.switch_to_block(block);
            for _ in 0..self.random.pick(&[0, 0, 0, 1, 2]) {
                self.draw();
            }
            self.terminate(node, &blocks);
            scopes.push(std::mem::take(&mut self.scope));
        }
        self.builder.finish().expect("a generated body verifies");
        self.forwarders
    }

    /// Adds a value to the checksum, and gives a number that depends on all that the checksum holds.
    fn draw(&mut self) -> Value {
        let (observed, callee) = (self.old_value(), self.random.pick(&self.world.draws));
        self.scope.extend(self.builder.call(callee, &[observed]));
        self.latest()
    }

    fn latest(&self) -> Value {
        *self.scope.last().expect("the function has parameters")
    }

    fn number(&mut self, number: u64) -> Value {
        self.builder.constant(Type::I32, &[number])
    }

    /// A value that needs no instruction.
    fn old_value(&mut self) -> Value {
        match self.random.below(4) {
            0 => self.latest(),
            1 => self.random.pick(&self.scope),
            2 => self.random.pick(&self.scope[self.scope.len().saturating_sub(3)..]),
            _ => {
                let number = self.random.below(NUMBERS);
                self.number(number)
            }
        }
    }

    /// Values that may be drawn just for this use, if they `may_be_new`.
    fn values(&mut self, count: usize, may_be_new: bool) -> Vec<Value> {
        let value =
            |_| if may_be_new && self.random.one_in(2) { self.draw() } else { self.old_value() };
        (0..count).map(value).collect()
    }

    fn edge(&mut self, target: Block, is_jump: bool) -> (Block, Vec<Value>) {
        (target, self.values(self.builder.block_params(target).len(), is_jump))
    }

    fn terminate(&mut self, node: &Node, blocks: &[Block]) {
        let targets: Vec<_> = node.targets.iter().map(|&target| blocks[target]).collect();
        if let Some(tags) = self.world.tags.as_ref().filter(|_| !self.random.one_in(3)) {
            return self.leave_by_exceptions(tags, node, &targets);
        }
        match targets[..] {
            [] => self.ret(),
            [target] if !self.random.one_in(4) => {
                let (target, args) = self.edge(target, true);
                self.builder.jump(target, &args);
            }
            [first, second] if self.random.one_in(2) => {
                let (selector, zero) = (self.selector(node), self.number(0));
                let mut edges = [first, second].map(|target| self.edge(target, false));
                let test = self.random.pick(&[Opcode::Eq, Opcode::Ne]);
                edges.rotate_left(usize::from(test == Opcode::Ne));
                let [(then, then_args), (otherwise, other_args)] = edges;
                let condition = self.builder.binary(test, selector, zero);
                self.builder.brif(condition, then, &then_args, otherwise, &other_args);
            }
            _ => self.switch(node, &targets),
        }
    }

    fn ret(&mut self) {
        let results = self.values(self.results, true);
        self.builder.ret(&results);
    }

    /// What a branch goes by. Zero takes the first edge, and is what a counted block gets when its turns are up.
    fn selector(&mut self, node: &Node) -> Value {
        let selector = if self.random.one_in(4) { self.old_value() } else { self.latest() };
        if !node.is_counted {
            return selector;
        }
        let (turns, [zero, one]) =
            (self.builder.get_global(self.world.turns), [0, 1].map(|it| self.number(it)));
        let fewer = self.builder.binary(Opcode::Sub, turns, one);
        self.builder.set_global(self.world.turns, fewer);
        let has_turns = self.builder.binary(Opcode::Sgt, turns, zero);
        self.builder.ternary(Opcode::Select, has_turns, selector, zero)
    }

    /// Every target has a case, and some have several with arguments of their own.
    fn switch(&mut self, node: &Node, targets: &[Block]) {
        let selector = self.selector(node);
        let mut edges: Vec<_> = targets.iter().map(|&target| self.edge(target, false)).collect();
        for _ in 0..self.random.within(1..4) {
            let target = self.random.pick(targets);
            edges.push(self.edge(target, false));
        }
        let ((default, default_args), cases) = edges.split_last().expect("there are edges");
        let arms: Vec<_> = (0..)
            .zip(cases)
            .map(|(case, (block, args))| (self.number(case), *block, &args[..]))
            .collect();
        self.builder.switch(selector, *default, default_args, &arms);
    }
}
