//! Writes a call that has handlers, or a throw, and finds the label of each handler.
//!
//! A clause of a `try_table` can only branch. So the copies of a handler are made before the call, or else the handler
//! gets a scope of its own, with its code after that.

use mirl_ir::{Block, Edge, Opcode, Value};

use super::tries::Site;
use super::{Clause, Item, Kind, Next, Task, Writer};
use crate::stackify::can_take_from_stack;

impl Writer<'_> {
    /// Writes the terminator of `block`, and returns where control then goes by running off the end.
    pub(super) fn protected(&mut self, block: Block, mut next: Next) -> Next {
        let (body, terminator) = (&self.legal.body, self.legal.body.terminator(block));
        let early = self.early_handler(block);
        early.inspect(|&edge| self.out.is_copied[edge] = true);
        let first_clause = self.out.clauses.len();
        for (edge, catch) in body.handlers(block) {
            let args = body.args(edge);
            let caught = &args[..args.partition_point(|&arg| body.is_edge_defined(arg))];
            let can_land = can_take_from_stack(self.legal, body.destination(edge));
            let label = self.bare_label_of(edge).filter(|_| can_land).unwrap_or_else(|| {
                let results = self.results_of(caught);
                let label = self.open(Kind::Block, results);
                self.out.tasks.extend([Task::Handler(edge, next), Task::Close(label, None)]);
                next = Some(label);
                label
            });
            let with_ref = caught.last().is_some_and(|&arg| body.opcode(arg) == Opcode::Exception);
            let label = self.target(label);
            self.out.clauses.push(Clause { catch, with_ref, label });
        }

        let start = self.out.items.len();
        self.add(Item::Steps(self.schedule.spans[block].terminator_operands()));
        self.out.items.extend(early.map(Item::Copies));
        self.add(Item::Run(terminator));
        let clauses = first_clause..self.out.clauses.len();
        if !clauses.is_empty() {
            let results = self.results_of(&body.results(terminator).collect::<Vec<Value>>());
            let (items, returns) = (start..self.out.items.len(), body.inst(terminator).is_call());
            self.out.sites.push(Site { items, clauses, results, returns });
        }
        next
    }

    /// The handler whose copies run before the call, which spares it a scope. One that is alone at its landing pad
    /// runs on into that, and so needs none.
    fn early_handler(&self, block: Block) -> Option<Edge> {
        let body = &self.legal.body;
        let is_shared = |edge| self.legal.cfg.incoming(body.destination(edge)).len() > 1;
        let (edge, _) =
            body.handlers(block).find(|&(edge, _)| is_shared(edge) && self.has_copies(edge))?;
        let mut others = body.edges(block).filter(|&other| other != edge);
        others
            .all(|other| self.locals.can_copy_early(body, self.schedule, edge, other))
            .then_some(edge)
    }

    /// The code of a handler that has a scope of its own. What it caught is on the stack.
    pub(super) fn handler(&mut self, edge: Edge, next: Next) {
        if self.has_copies(edge) {
            self.add(Item::Copies(edge));
        }
        self.add(Item::Receive(edge));
        self.follow(edge, next);
    }
}
