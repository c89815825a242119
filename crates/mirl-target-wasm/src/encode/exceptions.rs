//! Throws, and the clauses of a `try_table`.

use mirl_ir::{Catch, Edge, Symbol, Value};
use mirl_object::RelocKind;
use wasm_encoder::Encode;

use super::{Encoder, Plan};
use crate::control::Clause;
use crate::encoded::Referent;
use crate::locals::Locals;
use crate::stackify::Step;

const THROW: u8 = 0x08;
/// The kinds of clause. One more stands for the same with the exception's reference.
const CATCH: u8 = 0;
const CATCH_ALL: u8 = 2;

impl Encoder<'_> {
    pub(super) fn throw(&mut self, throw: Value) {
        match self.plan.legal.body.inst(throw).named_symbol() {
            Some(tag) => self.with_tag(THROW, tag),
            None => _ = self.sink().throw_ref(),
        }
        self.dead_at = self.out.bytes.len();
    }

    /// Labels are counted from outside the `try_table`, which is not open yet.
    pub(super) fn clauses(&mut self, clauses: &[Clause]) {
        clauses.len().encode(&mut self.out.bytes);
        for &Clause { catch, with_ref, label } in clauses {
            match catch {
                Catch::Tag(tag) => self.with_tag(CATCH + u8::from(with_ref), tag),
                Catch::All => self.out.bytes.push(CATCH_ALL + u8::from(with_ref)),
            }
            self.depth(label).encode(&mut self.out.bytes);
        }
    }

    pub(super) fn receive(&mut self, edge: Edge) {
        let Plan { legal, schedule, locals, .. } = self.plan;
        for &param in Locals::received(&legal.body, schedule, edge).iter().rev() {
            self.steps(&[locals.try_of(param).map_or(Step::Drop, |_| Step::Set(param))]);
        }
    }

    fn with_tag(&mut self, opcode: u8, tag: Symbol) {
        self.indexed(opcode, 0);
        self.relocate(RelocKind::TagIndexLeb, Referent::Symbol(tag), 0);
    }
}
