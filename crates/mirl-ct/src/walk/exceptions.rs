//! Throws, as branches to handlers and as ways out of a function.
//!
//! What is thrown is kept apart by its tag, where that is known. A reference holds one fact for its whole payload.
//! No promise not to throw is relied on.

use std::collections::BTreeMap;

use mirl_ir::{Block, Catch, Edge, EdgeArg, Symbol, Value};

use super::flow::Frame;
use super::{Checker, Handover, Walked, pointer_count};
use crate::fact::Fact;
use crate::report::Cause;

/// For each tag the payload, and the memory at the throw. Without a tag, one fact stands for all of the payload.
pub(super) type Thrown = BTreeMap<Option<Symbol>, Handover>;

impl Checker<'_> {
    /// Adds an exception to those that `thrown` stands for.
    pub(super) fn add_thrown(
        &mut self,
        thrown: &mut Thrown,
        tag: Option<Symbol>,
        new: Handover,
    ) -> Walked {
        let joined = self.either(thrown.remove(&tag), new);
        let steps = joined.memory.size() + pointer_count(&joined.values);
        thrown.insert(tag, joined);
        self.spend(steps)
    }
}

impl Frame<'_, '_> {
    /// Notes that the instruction in hand may throw, with memory as it is now.
    pub(super) fn raise(&mut self, tag: Option<Symbol>, values: Vec<Fact>) -> Walked {
        let new = Handover { values, memory: self.state.memory.clone() };
        self.checker.add_thrown(&mut self.raised, tag, new)
    }

    pub(super) fn throw(&mut self, throw: Value, mut operands: Vec<Fact>) -> Walked {
        let tag = self.body.inst(throw).named_symbol();
        if tag.is_none() {
            // It is no longer known which value of which tag was the secret.
            operands[0].taint = operands[0].taint.doubted();
            if self.checker.survey.has_secret_references {
                self.require_public(throw, &operands[0], Cause::Branch);
            }
        }
        self.raise(tag, operands)
    }

    /// Passes on what `inst` has raised: to the handlers of `block`, if it ends that, and out of the function.
    pub(super) fn unwind(&mut self, inst: Value, block: Option<Block>) -> Walked {
        for (tag, mut exception) in std::mem::take(&mut self.raised) {
            for fact in &mut exception.values {
                fact.taint = self.checker.trail.through(fact.taint, (self.function, inst));
            }
            let is_caught = match block {
                Some(block) => self.take_handlers(block, tag, &mut exception)?,
                None => false,
            };
            if !is_caught {
                self.checker.add_thrown(&mut self.exits.thrown, tag, exception)?;
            }
        }
        Ok(())
    }

    /// Takes each handler that may get the exception, and says whether one surely does.
    fn take_handlers(
        &mut self,
        block: Block,
        tag: Option<Symbol>,
        exception: &mut Handover,
    ) -> Walked<bool> {
        let module = self.checker.program.module;
        let may_be_forced = tag
            .map_or(self.checker.survey.has_forced_tags, |tag| module.is_forced(Catch::Tag(tag)));
        for (edge, catch) in self.body.handlers(block) {
            self.checker.spend(1)?;
            let catches = match (catch, tag) {
                // The legaliser may yet drop a catch-all that only a forced exception gets to.
                (Catch::All, _) => {
                    (self.checker.program.is_legal || !may_be_forced).then_some(true)
                }
                (Catch::Tag(_), Some(tag)) => module.catches(catch, tag),
                (Catch::Tag(_), None) => None,
            };
            if catches != Some(false) {
                let args = self.caught(block, edge, &exception.values, catch.tag() == tag);
                std::mem::swap(&mut self.state.memory, &mut exception.memory);
                self.take_with(block, edge, args)?;
                std::mem::swap(&mut self.state.memory, &mut exception.memory);
            }
            if catches == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The arguments of a handler. Only if it `has_same_tag` do its positions mean those of `payload`.
    fn caught(
        &self,
        block: Block,
        handler: Edge,
        payload: &[Fact],
        has_same_tag: bool,
    ) -> Vec<Fact> {
        let argument = |&arg: &Value| match self.body.edge_arg(block, arg) {
            EdgeArg::Payload(position) if has_same_tag => payload[position as usize].clone(),
            EdgeArg::Payload(_) => {
                let any = Fact::from_any(payload);
                Fact { taint: any.taint.doubted(), ..any }
            }
            EdgeArg::Exception => Fact::from_any(payload),
            EdgeArg::Value(_) | EdgeArg::Result(_) => self.fact(arg),
        };
        self.body.args(handler).iter().map(argument).collect()
    }
}
