//! Has the edges of a skeleton be those of an `invoke` or a `throw`.
//!
//! So handlers come to head loops and to lie in irreducible ones, and results and payloads go straight into merges.

use mirl_ir::{Block, Catch, Flags, Module, Opcode, Symbol, Type, Value};

use super::Skeleton;
use crate::generate::plan::Node;
use crate::generate::tags::Tags;

impl Skeleton<'_> {
    /// Ends a block. It goes to the first of `targets` if nothing is thrown, and to any of them otherwise.
    pub(super) fn leave_by_exceptions(&mut self, tags: &Tags, node: &Node, targets: &[Block]) {
        let Some(&first) = targets.first() else {
            return if self.random.one_in(4) { self.throw(tags) } else { self.ret() };
        };
        let (selector, start) = (self.selector(node), self.builder.current_block());
        let handlers = self.handlers(tags, targets);
        self.builder.switch_to_block(start);
        // What follows the first protected call does not dominate the handlers.
        let dominating = self.scope.len();
        if !node.is_counted && self.random.one_in(5) {
            self.protected(&handlers, |this| this.throw(tags));
            return self.scope.truncate(dominating);
        }
        for _ in 0..self.random.pick(&[0, 0, 1, 2]) {
            let choice = self.choice(selector);
            let results = self.protected(&handlers, |this| this.call_chooser(tags, choice));
            self.scope.extend(results);
            self.unprotected_call(tags, selector);
        }
        let results = self.protected(&handlers, |this| this.call_chooser(tags, selector));
        self.forward(&results, first);
        self.scope.truncate(dominating);
    }

    fn protected<T>(&mut self, handlers: &[Block], write: impl FnOnce(&mut Self) -> T) -> T {
        self.builder.push_handlers(handlers);
        let written = write(self);
        self.builder.pop_handlers();
        written
    }

    /// Handlers that lead to `targets`. They most often take every plain tag.
    fn handlers(&mut self, tags: &Tags, targets: &[Block]) -> Vec<Block> {
        let mut catches: Vec<_> = tags.plain.iter().map(|kind| Catch::Tag(kind.tag)).collect();
        catches.rotate_left(self.random.within(0..tags.plain.len()));
        catches.truncate(self.random.pick(&[0, 1, 2, 3, 3]));
        catches.extend((catches.is_empty() || !self.random.one_in(4)).then_some(Catch::All));
        let targets_in_turn = targets.iter().rev().cycle();
        let handler = |(catch, &target)| {
            if tags.has_references && self.random.one_in(6) {
                return self.cleanup(tags, catch, targets);
            }
            let handler = self.builder.create_handler(catch);
            self.builder.switch_to_block(handler);
            let payload = self.builder.block_params(handler).to_vec();
            self.forward(&payload, target);
            handler
        };
        catches.into_iter().zip(targets_in_turn).map(handler).collect()
    }

    /// A handler that leaves a trace and throws again, to further handlers.
    fn cleanup(&mut self, tags: &Tags, catch: Catch, targets: &[Block]) -> Block {
        let (further, dominating) = (self.handlers(tags, targets), self.scope.len());
        let cleanup = self.builder.create_handler_with_ref(catch);
        self.builder.switch_to_block(cleanup);
        self.scope.extend_from_slice(self.builder.block_params(cleanup));
        let exception = self.scope.pop().expect("the reference comes last");
        self.draw();
        self.protected(&further, |this| this.builder.throw_ref(exception));
        self.scope.truncate(dominating);
        cleanup
    }

    /// Ends the present block, which has just `params`, with a jump that passes some of them to `target`.
    fn forward(&mut self, params: &[Value], target: Block) {
        let (_, mut args) = self.edge(target, false);
        let is_in_order = self.random.one_in(2);
        for (position, arg) in args.iter_mut().enumerate() {
            let position = if is_in_order { position } else { self.random.within(0..3) };
            *arg = params.get(position).copied().unwrap_or(*arg);
        }
        self.forwarders.extend((!self.random.one_in(4)).then(|| self.builder.current_block()));
        self.builder.jump(target, &args);
    }

    /// A number that is zero, and so has nothing thrown, whenever `selector` is and in most other cases.
    fn choice(&mut self, selector: Value) -> Value {
        let (other, zero) = (self.old_value(), self.number(0));
        let is_chosen = self.builder.binary(Opcode::Ult, other, selector);
        self.builder.ternary(Opcode::Select, is_chosen, other, zero)
    }

    fn call_chooser(&mut self, tags: &Tags, choice: Value) -> Vec<Value> {
        let (chooser, args) = (self.random.pick(&tags.choosers), [choice, self.old_value()]);
        if !self.random.one_in(4) {
            return self.builder.call(chooser, &args);
        }
        let signature = self.builder.module().signature(chooser).expect("it is a function").clone();
        let address = self.builder.address(chooser, 0);
        self.builder.call_indirect(&signature, address, &args)
    }

    /// Perhaps a call that no handler must take anything from, though its neighbours have some.
    fn unprotected_call(&mut self, tags: &Tags, selector: Value) {
        let number = self.old_value();
        let results = match (self.random.below(6), &tags.forced) {
            (0, _) => vec![self.draw()],
            (1, _) => self.builder.with_flags(Flags::NOTHROW).call(self.world.draws[0], &[number]),
            (2, _) => {
                let choice = self.choice(selector);
                self.call_chooser(tags, choice)
            }
            (3, Some(forced)) => {
                let last = self.builder.iconst(Type::I32, super::NUMBERS as i64 - 1);
                let throws = self.builder.binary(Opcode::Eq, number, last);
                self.builder.call(forced.thrower, &[throws, number])
            }
            _ => Vec::new(),
        };
        self.scope.extend(results);
    }

    fn throw(&mut self, tags: &Tags) {
        let kind = self.random.choose(&tags.plain).expect("there are tags");
        let payload = self.values(kind.payload.len(), false);
        self.builder.throw(kind.tag, &payload);
    }
}

/// Has each edge to one of `forwarders` go where that block's jump goes. The builder makes no such edge.
pub(super) fn bypass(module: &mut Module, function: Symbol, forwarders: &[Block]) {
    let mut body = module.stored_body(function).expect("the function is written").clone();
    for edge in Vec::from_iter(body.blocks().flat_map(|block| body.edges(block))) {
        let forwarder = body.destination(edge);
        if forwarders.iter().any(|known| known.untagged() == forwarder) {
            let given = |&arg: &Value| {
                let position = body.params(forwarder).iter().position(|&param| param == arg);
                position.map_or(arg, |position| body.args(edge)[position])
            };
            let jump = body.edge(forwarder, 0);
            let args: Vec<Value> = body.args(jump).iter().map(given).collect();
            body.set_destination(edge, body.destination(jump));
            body.set_args(edge, &args);
        }
    }
    module.set_body(function, body);
}
