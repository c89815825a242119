//! Writes `try` and `throw` among the statements of a function.
//!
//! Invariant: a handler uses only the values and regions from before its `try`, and variables.

use mirl_ir::{Block, Catch, Flags, Opcode, Type, Value};

use super::tags::Tags;
use super::writer::Writer;

/// How deeply `try`s and their handlers nest.
const MAX_DEPTH: u32 = 3;

impl Writer<'_> {
    /// Now and then, writes a statement that throws or catches.
    pub(super) fn use_exceptions(&mut self) {
        let Some(tags) = &self.world.tags else { return };
        match self.random.below(12) {
            0 if self.try_depth < MAX_DEPTH => self.try_statement(tags),
            1 | 2 if self.try_depth > 0 => self.maybe_throw(tags),
            3 if self.try_depth > 0 => self.silent_call(),
            4 if self.random.one_in(4) => self.maybe_throw(tags),
            _ => {}
        }
    }

    /// Gives the function a variable that always holds a reference to some exception.
    pub(super) fn keep_an_exception(&mut self) {
        let Some(tags) = self.world.tags.as_ref().filter(|tags| tags.has_references) else {
            return;
        };
        if self.random.one_in(2) {
            let handler = self.builder.create_handler_with_ref(Catch::All);
            self.builder.push_handlers(&[handler]);
            self.builder.throw(tags.plain[0].tag, &[]);
            self.builder.pop_handlers();
            self.builder.switch_to_block(handler);
            let variable = self.builder.declare_var(Type::EXN);
            self.builder.def_var(variable, self.builder.block_params(handler)[0]);
            self.kept_exception = Some(variable);
        }
    }

    /// Perhaps some handlers that many blocks of the function share. Each ends the function.
    pub(super) fn shared_handlers(&mut self) -> Vec<Block> {
        let Some(tags) = self.world.tags.as_ref().filter(|_| self.random.one_in(2)) else {
            return Vec::new();
        };
        let (catches_all, start) = (self.random.one_in(2), self.builder.current_block());
        let handlers = self.create_handlers(tags, catches_all);
        self.observe_pending();
        self.in_each(&handlers, |writer, exception| match exception {
            Some(exception) => {
                writer.commit_sum();
                writer.builder.throw_ref(exception);
            }
            None => writer.leave(),
        });
        self.builder.switch_to_block(start);
        handlers
    }

    /// Has `handlers` protect what `write` writes.
    pub(super) fn protected_by(&mut self, handlers: &[Block], write: impl FnOnce(&mut Self)) {
        let depth = u32::from(!handlers.is_empty());
        self.builder.push_handlers(handlers);
        self.try_depth += depth;
        write(self);
        self.try_depth -= depth;
        self.builder.pop_handlers();
    }

    /// Lets no exception out of what `write` writes, and observes each one's tag and payload.
    pub(super) fn catch_everything(&mut self, write: impl FnOnce(&mut Self)) {
        let Some(tags) = &self.world.tags else { return write(self) };
        let handlers = tags.kinds().map(|kind| self.builder.create_handler(Catch::Tag(kind.tag)));
        let (handlers, join) = (Vec::from_iter(handlers), self.builder.create_block());
        self.observe_pending();
        let scope = self.scope.clone();
        self.protected_by(&handlers, write);
        self.observe_pending();
        self.builder.jump(join, &[]);
        self.scope = scope;
        self.in_each(&handlers, |writer, _| {
            writer.observe_pending();
            writer.builder.jump(join, &[]);
        });
        self.builder.switch_to_block(join);
    }

    fn try_statement(&mut self, tags: &Tags) {
        let catches_all = self.random.one_in(2);
        let handlers = self.create_handlers(tags, catches_all);
        let (start, join) = (self.builder.create_block(), self.block_with_params());
        self.observe_pending();
        self.builder.jump(start, &[]);
        self.builder.switch_to_block(start);
        let scope = self.scope.clone();
        self.protected_by(&handlers, |writer| {
            for _ in 0..writer.random.pick(&[1, 1, 2, 3]) {
                writer.statements(1);
                writer.use_variables();
                let opcode = writer.random.pick(&[Opcode::Call, Opcode::CallIndirect]);
                if writer.random.one_in(2) || writer.call_statement(opcode).is_none() {
                    writer.maybe_throw(tags);
                }
            }
        });
        self.go_on(join);
        self.scope = scope;
        self.try_depth += 1;
        self.in_each(&handlers, |writer, exception| {
            let count = writer.random.pick(&[0, 1, 2]);
            writer.statements(count);
            writer.observe_pending();
            match (exception, writer.random.below(6)) {
                (Some(exception), 0..3) => writer.builder.throw_ref(exception),
                (_, 3) => writer.throw(tags),
                (_, 4) => {
                    let ((_, args), has_steps) = (writer.edge(join), writer.take_step());
                    writer.builder.brif(has_steps, start, &[], join, &args);
                }
                _ => writer.go_on(join),
            }
        });
        self.try_depth -= 1;
        self.enter(join);
    }

    fn go_on(&mut self, join: Block) {
        self.observe_pending();
        let (_, args) = self.edge(join);
        self.builder.jump(join, &args);
    }

    fn create_handlers(&mut self, tags: &Tags, catches_all: bool) -> Vec<Block> {
        let catches = tags.catches(self.random, catches_all);
        let create = |catch| match tags.has_references && self.random.one_in(2) {
            true => self.builder.create_handler_with_ref(catch),
            false => self.builder.create_handler(catch),
        };
        catches.into_iter().map(create).collect()
    }

    /// Starts each of `handlers` in the present scope, and has `finish` end it. That gets the reference, if there is one.
    fn in_each(&mut self, handlers: &[Block], mut finish: impl FnMut(&mut Self, Option<Value>)) {
        let scope = self.scope.clone();
        for &handler in handlers {
            self.builder.switch_to_block(handler);
            let mut params = self.builder.block_params(handler).to_vec();
            let exception = params.pop_if(|last| self.ty(*last) == Type::EXN);
            params.into_iter().for_each(|param| self.produce(param));
            let mark = self.number(Type::I32, handler.index() as i64);
            self.pending.push(mark);
            self.use_variables();
            exception.inspect(|&exception| self.keep(exception));
            finish(self, exception);
            self.scope = scope.clone();
        }
    }

    fn keep(&mut self, mut exception: Value) {
        let Some(variable) = self.kept_exception else { return };
        if self.random.one_in(2) {
            let (old, condition) = (self.builder.use_var(variable), self.condition(Type::I1));
            exception = self.select(condition, old, exception);
        }
        self.builder.def_var(variable, exception);
    }

    /// Throws for some rows of inputs: here, or in a callee.
    fn maybe_throw(&mut self, tags: &Tags) {
        let rarity = if self.try_depth > 0 { 3 } else { 8 };
        let throws = match self.random.one_in(10) {
            true => self.number(Type::I1, i64::from(self.try_depth > 1)),
            false => self.input_from(Type::I1, |random| u64::from(random.one_in(rarity)).into()),
        };
        if self.random.one_in(3) {
            let [raise, rest] = [(); 2].map(|()| self.builder.create_block());
            self.builder.brif(throws, raise, &[], rest, &[]);
            self.builder.switch_to_block(raise);
            let (scope, pending) = (self.scope.clone(), self.pending.clone());
            self.throw(tags);
            (self.scope, self.pending) = (scope, pending);
            return self.builder.switch_to_block(rest);
        }
        let kind = self.random.choose(tags.kinds()).expect("there are tags");
        let args = [vec![throws], self.values(kind.payload.iter().copied())].concat();
        let results = if self.random.one_in(3) {
            let mut address = self.builder.address(kind.thrower, 0);
            if self.random.one_in(2) {
                address = self.builder.unary(Opcode::Opaque, address);
            }
            self.builder.call_indirect(&kind.signature, address, &args)
        } else {
            self.builder.call(kind.thrower, &args)
        };
        results.into_iter().for_each(|result| self.produce(result));
    }

    /// Ends the block with a new exception, or with the one that is kept.
    fn throw(&mut self, tags: &Tags) {
        if let Some(variable) = self.kept_exception.filter(|_| self.random.one_in(3)) {
            let exception = self.builder.use_var(variable);
            return self.builder.throw_ref(exception);
        }
        let kind = self.random.choose(tags.kinds()).expect("there are tags");
        let payload = self.values(kind.payload.iter().copied());
        self.builder.throw(kind.tag, &payload);
    }

    /// A call that throws nothing, and may say so.
    fn silent_call(&mut self) {
        let (flags, seen) = (self.sometimes(2, Flags::NOTHROW), self.value(Type::I32));
        let callee = self.random.pick(&self.world.draws);
        let results = self.builder.with_flags(flags).call(callee, &[seen]);
        results.into_iter().for_each(|result| self.produce(result));
    }
}
