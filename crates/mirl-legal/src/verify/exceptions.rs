//! Throws, and the edges that define values: that to which an `invoke` returns, and each handler.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::{Block, Catch, Edge, EdgeArg, Features, Symbol, TerminatorKind, Type, Value};

use super::Checker;
use super::error::{Rule, require};

impl Checker<'_> {
    pub(super) fn throw(&self, throw: Value) -> Result<(), Rule> {
        self.needs(Features::EXCEPTION_HANDLING)?;
        match self.body.inst(throw).named_symbol() {
            Some(tag) => self.is(throw, &self.payload(tag)?, Type::VOID),
            None => self.is(throw, &[Type::EXN], Type::VOID),
        }
    }

    /// Checks the first arguments of `edge`, which the edge itself defines, and returns how many they are.
    pub(super) fn defined_by_edge(
        &self,
        from: Block,
        edge: Edge,
        kind: TerminatorKind,
    ) -> Result<usize, Rule> {
        use TerminatorKind::*;
        let (body, to) = (self.body, self.body.destination(edge));
        let (args, incoming) = (body.args(edge), self.cfg.incoming(to));
        let is_handler = match kind {
            Invoke if edge == body.edge(from, 0) => {
                let passes_results = body.results(body.terminator(from)).eq(args.iter().copied());
                require(
                    passes_results && incoming.len() == 1 && body.catch(edge).is_none(),
                    Rule::Landing(to),
                )?;
                return Ok(args.len());
            }
            Invoke | Throw => true,
            Jump | Branch | Switch | Table | Return | Trap | Unreachable => false,
        };
        let (catch, first) = (body.catch(edge), incoming[0].edge);
        require(catch.is_some() == is_handler && catch == body.catch(first), Rule::Landing(to))?;
        let Some(catch) = catch else { return Ok(0) };
        args.iter().try_for_each(|&arg| self.exists(arg))?;
        let count = self.caught(from, catch, args).ok_or(Rule::Landing(to))?;
        let is_like_first = body.args(first).get(..count) == Some(&args[..count]);
        require(is_like_first, Rule::Landing(to))?;
        self.needs(Features::EXCEPTION_HANDLING)?;
        self.needs(if count > 1 { Features::MULTIVALUE } else { Features::empty() })?;
        Ok(count)
    }

    /// How many of a handler's `args` are caught, if those are what the machine gives.
    fn caught(&self, from: Block, catch: Catch, args: &[Value]) -> Option<usize> {
        let payload = catch.tag().map_or(Ok(Vec::new()), |tag| self.payload(tag)).ok()?;
        let (first, rest) = args.split_at_checked(payload.len())?;
        let is_payload = |((&arg, &ty), position): ((&Value, &Type), u32)| {
            self.body.edge_arg(from, arg) == EdgeArg::Payload(position) && self.body.ty(arg) == ty
        };
        let has_exception =
            rest.first().is_some_and(|&arg| self.body.edge_arg(from, arg) == EdgeArg::Exception);
        first
            .iter()
            .zip(&payload)
            .zip(0..)
            .all(is_payload)
            .then_some(payload.len() + usize::from(has_exception))
    }

    fn payload(&self, tag: Symbol) -> Result<Vec<Type>, Rule> {
        let tag = self.cx.module.tag(tag).ok_or(Rule::Reference("tag"))?;
        Ok(self.cx.abi.lower(&tag.signature()).params.iter().map(|param| param.ty).collect())
    }
}
