//! Loops with a counter of their own, which an optimiser can rotate, unroll and hoist from.

use mirl_ir::{Block, Opcode, Value};

use super::writer::Writer;

/// The counter stays below this.
const MAX_COUNT: u64 = 40;

impl Writer<'_> {
    /// Writes a loop that tests its counter at the top or at the bottom, and goes on after it.
    pub(super) fn counted_loop(&mut self) {
        let (start, stride) = (self.random.below(20) as i64, self.random.pick(&[1, 1, 3]));
        let end = start + stride * (1 + self.random.below(4) as i64);
        let ty = self.type_for(MAX_COUNT);
        let bound = match self.random.one_in(2) {
            true => self.number(ty, end),
            false => self.input_from(ty, |_| (end as u64).into()),
        };
        let test = self.random.pick(&[Opcode::Ne, Opcode::Ult, Opcode::Slt]);
        let (header, exit) = (self.block_with_params(), self.builder.create_block());
        let counter = self.builder.append_block_param(header, ty);
        let first = self.number(ty, start);
        self.observe_pending();
        let entry_args = self.loop_args(header, first);
        self.builder.jump(header, &entry_args);

        self.enter(header);
        let at_exit = self.random.one_in(2).then(|| {
            let (body, goes_on) =
                (self.builder.create_block(), self.builder.binary(test, counter, bound));
            self.builder.brif(goes_on, body, &[], exit, &[]);
            self.builder.switch_to_block(body);
            (self.scope.clone(), self.pending.clone())
        });
        self.statements(4);
        self.observe_pending();
        let next = self.with_number(Opcode::Add, counter, stride);
        let args = self.loop_args(header, next);
        if let Some(state) = at_exit {
            self.builder.jump(header, &args);
            (self.scope, self.pending) = state;
        } else {
            let goes_on = self.builder.binary(test, next, bound);
            self.builder.brif(goes_on, header, &args, exit, &[]);
        }
        self.builder.switch_to_block(exit);
    }

    /// Any arguments for `header`, but `counter` as the last.
    fn loop_args(&mut self, header: Block, counter: Value) -> Vec<Value> {
        let (_, mut args) = self.edge(header);
        args.pop();
        args.push(counter);
        args
    }
}
