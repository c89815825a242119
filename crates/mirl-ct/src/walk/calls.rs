//! Calls: into a body where there is one, and otherwise past a function that may do anything with what it is given.

use mirl_ir::{Linkage, Opcode, Symbol, Value};

use super::flow::Frame;
use super::instruction::variable_time;
use super::{Handover, Walked};
use crate::contents::{ALL, Contents};
use crate::fact::{Fact, Object};
use crate::memory::{Memory, address_of};
use crate::range::Range;
use crate::report::Cause;

/// How many calls may be in progress.
const MAX_DEPTH: usize = 64;

impl Frame<'_, '_> {
    /// Says whether the call may return.
    pub(super) fn call(&mut self, call: Value, operands: &[Fact]) -> Walked<bool> {
        let module = self.checker.program.module;
        let (callee, args) = match self.body.opcode(call) {
            Opcode::CallRoutine => return self.routine(call, operands).map(|()| true),
            Opcode::Call => (address_of(module, self.body.inst(call).symbol(), 0), operands),
            _ => operands
                .split_last()
                .map(|(callee, args)| (callee.clone(), args))
                .expect("a verified call has its address last"),
        };
        self.require_public(call, &callee, Cause::CallTarget);
        let functions = callee.targets.iter().map(|&target| match target {
            Object::Symbol(symbol)
                if module.signature(symbol).is_some() && callee.range == Range::just(0) =>
            {
                Some(symbol)
            }
            _ => None,
        });
        let (before, mut outcome) = (self.state.memory.clone(), None);
        for function in functions.chain(callee.is_loose.then_some(None)) {
            self.state.memory.clone_from(&before);
            if let Some(values) = self.call_one(call, function, args)? {
                outcome = Some(
                    self.checker
                        .either(outcome, Handover { values, memory: self.state.memory.clone() }),
                );
            }
        }
        let Some(Handover { values, memory }) = outcome else { return Ok(false) };
        self.state.memory = memory;
        self.set_results(call, values.into_iter().map(|value| value.tainted(callee.taint)));
        Ok(true)
    }

    fn set_results(&mut self, call: Value, values: impl IntoIterator<Item = Fact>) {
        for (result, mut fact) in self
            .body
            .results(call)
            .zip(values.into_iter().chain(std::iter::repeat_with(Fact::default)))
        {
            fact.taint = self.checker.trail.through(fact.taint, (self.function, call));
            self.define(result, fact);
        }
    }

    /// A routine that the legaliser calls. One that computes has been checked as its operation, and may write its
    /// result through its first argument.
    fn routine(&mut self, call: Value, args: &[Fact]) -> Walked {
        let (operation, all) = (self.operation(call), Fact::from_any(args));
        if variable_time(operation).is_none() {
            return self.bulk(
                call,
                operation == Opcode::MemFill,
                args,
                self.body.operands(call)[2],
            );
        }
        for &area in args.first().iter().flat_map(|first| &first.targets) {
            self.state
                .memory
                .get_mut(&self.checker.initial, area)
                .add(&ALL, &Contents::spread(ALL, &Fact::default().tainted(all.taint)));
        }
        self.set_results(
            call,
            vec![Fact::default().tainted(all.taint); self.body.results(call).len()],
        );
        Ok(())
    }

    fn call_one(
        &mut self,
        call: Value,
        function: Option<Symbol>,
        args: &[Fact],
    ) -> Walked<Option<Vec<Fact>>> {
        let (program, calls) = (self.checker.program, &self.checker.calls);
        let Some(function) = function else {
            return self.pass_by(call, args, Cause::UnknownCallee).map(Some);
        };
        let name = program.module.name(function);
        if program.functions[function].is_none()
            || program.module.declaration(function).linkage == Linkage::Weak
        {
            return self.library(call, name, args).map(Some);
        }
        if function == self.function
            || calls.iter().any(|&(caller, _)| caller == function)
            || calls.len() == MAX_DEPTH
        {
            return self.pass_by(call, args, Cause::Recursion).map(Some);
        }
        self.follow(call, function, args)
    }

    /// The callee gets only the memory that it can reach, so that calls which differ in nothing else share one run.
    fn follow(
        &mut self,
        call: Value,
        function: Symbol,
        args: &[Fact],
    ) -> Walked<Option<Vec<Fact>>> {
        let (body, checker, memory) =
            (self.checker.program.body(function), &mut *self.checker, &mut self.state.memory);
        // Only a call with the wrong type, which traps, has too few.
        let Some((values, variadic)) = args.split_at_checked(body.params(body.entry()).len())
        else {
            return Ok(None);
        };
        let global = memory
            .0
            .keys()
            .copied()
            .filter(|object| matches!(object, Object::Outside | Object::Symbol(_)));
        let reached = memory.reachable(
            &checker.initial,
            global.chain(args.iter().flat_map(|arg| arg.targets.clone())),
        );
        checker.spend(memory.size() + reached.len())?;
        let mut given =
            Memory(reached.iter().filter_map(|object| memory.0.remove_entry(object)).collect());
        if !variadic.is_empty() {
            *given.get_mut(&checker.initial, Object::Variadic(function)) =
                Contents::spread(ALL, &Fact::from_any(variadic));
        }
        let context = (function, Handover { values: values.to_vec(), memory: given });
        if !checker.outcomes.contains_key(&context) {
            checker.calls.push((self.function, call));
            let outcome = checker.enter(function, context.1.clone())?;
            checker.calls.pop();
            checker.outcomes.insert(context.clone(), outcome);
        }
        let Some(outcome) = checker.outcomes[&context].clone() else { return Ok(None) };
        memory.0.extend(outcome.memory.0);
        Ok(Some(outcome.values))
    }

    /// A function without a body. Those of `<string.h>` that compilers themselves call are known by name.
    fn library(&mut self, call: Value, name: &str, args: &[Fact]) -> Walked<Vec<Fact>> {
        match (name, args, self.body.operands(call)) {
            ("memcpy" | "memmove" | "memset", [to, _, _], &[_, _, length, ..]) => {
                self.bulk(call, name == "memset", args, length)?;
                Ok(vec![to.clone()])
            }
            ("memcmp" | "bcmp", [a, b, _], &[_, _, length, ..]) => {
                let most = self.lengths(call, length).high;
                let compared = self.load(call, a, most)?.join(&self.load(call, b, most)?);
                self.require_public(call, &compared, Cause::Comparison);
                Ok(vec![Fact::default().tainted(compared.taint)])
            }
            _ => self.pass_by(call, args, Cause::Import(name.to_owned())),
        }
    }

    /// The callee may read and write all that it can reach, keep pointers to it, and give those back. What it makes
    /// of a secret counts as public: the verdict is not clean in any case, and a leak should be a real one.
    fn pass_by(&mut self, call: Value, args: &[Fact], cause: Cause) -> Walked<Vec<Fact>> {
        let (initial, memory) = (&self.checker.initial, &mut self.state.memory);
        // Code of this module may name any global. Other code sees those that it is shown.
        let sees_globals = !matches!(cause, Cause::Import(_));
        let globals: Vec<_> =
            memory.0.keys().copied().filter(|object| matches!(object, Object::Symbol(_))).collect();
        let shown = args.iter().flat_map(|arg| arg.targets.clone()).chain([Object::Outside]);
        let reached = memory
            .reachable(initial, shown.chain(globals.iter().copied().filter(|_| sees_globals)));
        let seen =
            reached.iter().flat_map(|&object| memory.get(initial, object).facts()).chain(args);
        let taint = seen
            .map(|fact| fact.taint)
            .chain(sees_globals.then_some(initial.taint))
            .find(|taint| taint.is_secret());

        let kept = Fact {
            targets: reached.iter().copied().filter(|&object| object != Object::Outside).collect(),
            ..Fact::default()
        };
        for object in reached.iter().copied().chain(globals) {
            memory.get_mut(initial, object).add(&ALL, &Contents::spread(ALL, &kept));
        }
        let steps = memory.size() + reached.len() * reached.len();
        self.checker.spend(steps)?;
        self.require_public(call, &Fact::default().tainted(taint.unwrap_or_default()), cause);
        Ok(vec![kept; self.body.results(call).len()])
    }
}
