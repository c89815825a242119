//! Calls: into a body where that is the one which will run, and otherwise [past](super::foreign) the callee.

use mirl_ir::{CallInfo, Callee, Flags, Opcode, Resolution, Signature, Symbol, Type, Value};

use super::flow::Frame;
use super::foreign::Opaque;
use super::runs::Context;
use super::{Exits, Handover, Mode, Walked, pointer_count};
use crate::contents::{ALL, Contents};
use crate::fact::Fact;
use crate::memory::Memory;
use crate::provenance::Object;
use crate::range::Range;
use crate::report::Cause;
use crate::symbols::{StringFunction, string_function};
use crate::trail::Taint;

/// How many calls may be in progress.
const MAX_DEPTH: usize = 64;
/// With more written globals, they are published before a call, so that no callee is handed thousands.
const MAX_GLOBALS: usize = 64;

/// What one call of an unchecked function may take, unless that leads to constant-time code.
const MAX_UNCHECKED_STEPS: usize = 20_000;

/// The results of a call, or `None` if it does not return.
type Results = Option<Vec<Fact>>;

impl Frame<'_, '_> {
    /// Says whether control goes on after the call.
    pub(super) fn call(&mut self, call: Value, operands: &[Fact]) -> Walked<bool> {
        let results = match self.body.call_info(call).expect("it is a call").callee {
            Callee::Libcall(_) => self.libcall(call, operands)?,
            Callee::Direct(symbol) => {
                let callee = self.checker.program.address_of(symbol, 0);
                self.call_any(call, &callee, Opaque::Replaceable(symbol), operands)?
            }
            Callee::Table { .. } => {
                let (args, index) =
                    (&operands[..operands.len() - 2], &operands[operands.len() - 2]);
                self.require_public(call, index, Cause::CallTarget);
                self.call_any(call, &Fact::foreign().tainted(index.taint), Opaque::Unknown, args)?
            }
            Callee::Indirect { .. } | Callee::Reference { .. } => {
                let (callee, args) = operands.split_last().expect("a call has its address last");
                self.require_public(call, callee, Cause::CallTarget);
                self.call_any(call, callee, Opaque::Unknown, args)?
            }
        };
        let Some(mut results) = results else { return Ok(false) };
        results.resize_with(self.result_count(call), Fact::default);
        for fact in &mut results {
            fact.taint = self.checker.trail.through(fact.taint, (self.function, call));
        }
        if self.is_tail_call(call) {
            return self.leave(results).map(|()| false);
        }
        self.body.results(call).zip(results).for_each(|(result, fact)| self.define(result, fact));
        Ok(true)
    }

    /// In legal code such a call has no results of its own, and no `ret` follows it.
    fn is_tail_call(&self, call: Value) -> bool {
        self.body.inst(call).flags.contains(Flags::MUST_TAIL)
    }

    fn result_count(&self, call: Value) -> usize {
        if self.is_tail_call(call) {
            self.checker.program.function(self.function).result_count
        } else {
            self.body.results(call).len()
        }
    }

    /// A call that returns, with `fact` in each result.
    fn returning(&self, call: Value, fact: Fact) -> Results {
        Some(vec![fact; self.result_count(call)])
    }

    /// Calls each function that `callee` may be. What is no known function is `other`.
    fn call_any(
        &mut self,
        call: Value,
        callee: &Fact,
        other: Opaque,
        args: &[Fact],
    ) -> Walked<Results> {
        let program = self.checker.program;
        let function = |target: &Object| match *target {
            Object::Symbol(symbol) if callee.range == Range::just(0) => {
                program.module.signature(symbol).map(|_| symbol)
            }
            _ => None,
        };
        let may_be_other =
            callee.is_loose() || callee.targets.iter().any(|own| function(own).is_none());
        let functions = callee.targets.iter().filter_map(function).map(Some);

        self.limit_globals()?;
        let (before, mut after, mut all_results) =
            (self.state.memory.clone(), None::<Memory>, Vec::new());
        for function in functions.chain(may_be_other.then_some(None)) {
            self.checker.spend(1 + before.objects.len())?;
            self.state.memory.clone_from(&before);
            let results = match function {
                Some(function) => self.call_one(call, function, args)?,
                None => self.call_opaque(call, args, other)?,
            };
            let Some(results) = results else { continue };
            if let Some(others) = &after {
                self.checker.spend(others.size() + pointer_count(&results))?;
                self.state.memory.join(&self.checker.lasting, others, false);
                self.limit_globals()?;
            }
            after = Some(std::mem::take(&mut self.state.memory));
            all_results.push(results);
        }
        for fact in self.raised.values_mut().flat_map(|exception| &mut exception.values) {
            *fact = fact.clone().tainted(callee.taint);
        }
        let Some(after) = after else { return Ok(None) };
        self.state.memory = after;
        let result = |position| {
            let each = all_results.iter().filter_map(|results: &Vec<Fact>| results.get(position));
            Fact::join_all(each.cloned()).unwrap_or_default().tainted(callee.taint)
        };
        Ok(Some((0..self.result_count(call)).map(result).collect()))
    }

    fn limit_globals(&mut self) -> Walked {
        if self.state.memory.globals().nth(MAX_GLOBALS).is_some() {
            self.checker.publish(&mut self.state.memory)?;
        }
        Ok(())
    }

    fn call_opaque(&mut self, call: Value, args: &[Fact], callee: Opaque) -> Walked<Results> {
        let fact = self.pass_by(call, args, callee)?;
        Ok(self.returning(call, fact))
    }

    fn call_one(&mut self, call: Value, function: Symbol, args: &[Fact]) -> Walked<Results> {
        let (program, is_checked) = (self.checker.program, self.mode != Mode::Unchecked);
        if let Some(known) = string_function(program.module, function).filter(|_| args.len() == 3) {
            return self.string_function(call, known, args);
        }
        let replaceable = Opaque::Replaceable(function);
        let Some(callee) = &program.summaries[function] else {
            return self.call_opaque(call, args, Opaque::Import(function));
        };
        if is_checked && !callee.is_hardened || self.is_mistyped(call, function) {
            return self.call_opaque(call, args, Opaque::Unknown);
        }
        match program.resolution(function) {
            Resolution::External => self.call_opaque(call, args, Opaque::Import(function)),
            Resolution::Replaceable if is_checked => self.call_opaque(call, args, replaceable),
            Resolution::Replaceable => {
                let other = self.pass_by(call, args, replaceable)?;
                let memory = self.state.memory.clone();
                let Some(own) = self.call_body(call, function, args)? else {
                    self.state.memory = memory;
                    return Ok(self.returning(call, other));
                };
                Ok(Some(own.iter().map(|result| result.join(&other)).collect()))
            }
            Resolution::Equivalent if is_checked => {
                self.report_unread(call, args, replaceable)?;
                self.call_body(call, function, args)
            }
            Resolution::Equivalent | Resolution::Own => self.call_body(call, function, args),
        }
    }

    /// Whether the call and the callee differ in types that may still come to the same machine type.
    fn is_mistyped(&self, call: Value, function: Symbol) -> bool {
        let Some(CallInfo { callee: Callee::Indirect { signature, .. }, .. }) =
            self.body.call_info(call)
        else {
            return false;
        };
        let (program, used) = (self.checker.program, &self.body.signatures()[signature]);
        let own = program.module.signature(function).expect("the callee is a function");
        let is_simple = |ty: Type| ty == Type::PTR || ty.is_scalar() && ty.bits() <= 64;
        let is_plain = |signature: &Signature| {
            !signature.variadic
                && signature.results.len() < 2
                && signature
                    .params
                    .iter()
                    .chain(&signature.results)
                    .all(|param| is_simple(param.ty))
        };
        !program.is_legal && used != own && !(is_plain(used) && is_plain(own))
    }

    fn call_body(&mut self, call: Value, function: Symbol, args: &[Fact]) -> Walked<Results> {
        let calls = &self.checker.calls;
        if function == self.function
            || calls.iter().any(|&(caller, _)| caller == function)
            || calls.len() == MAX_DEPTH
        {
            return self.call_opaque(call, args, Opaque::Unfollowed(function));
        }
        if self.mode != Mode::Unchecked {
            return self.follow(call, function, self.mode, args);
        }
        if self.checker.program.is_constant_time(function) {
            let args = self.apply_annotations(call, function, args)?;
            return self.follow(call, function, Mode::Passed, &args);
        }
        let secrets = [self.secret_given(args)?, self.secret_escaped(), self.yielded_by(function)];
        if secrets.into_iter().any(Taint::is_secret) {
            return self.follow_unchecked(call, function, args);
        }
        // What it does with the secrets in globals is seen when it is run as a root.
        let fact = self.hand_over(args, Taint::PUBLIC)?;
        Ok(self.returning(call, fact))
    }

    /// Follows a call that may move a secret. Long computations are not worth it: their results are secret anyway.
    fn follow_unchecked(
        &mut self,
        call: Value,
        function: Symbol,
        args: &[Fact],
    ) -> Walked<Results> {
        if self.checker.survey.symbols[function].leads_to_checked {
            return self.follow(call, function, Mode::Unchecked, args);
        }
        if !self.checker.is_costly[function] {
            let (memory, depth) = (self.state.memory.clone(), self.checker.calls.len());
            let rest = self.checker.budget.set_aside(MAX_UNCHECKED_STEPS);
            let followed = self.follow(call, function, Mode::Unchecked, args);
            self.checker.budget.give_back(rest);
            if followed.is_ok() || rest == 0 {
                return followed;
            }
            self.checker.is_costly[function] = true;
            self.checker.calls.truncate(depth);
            self.state.memory = memory;
        }
        self.call_opaque(call, args, Opaque::Unfollowed(function))
    }

    /// The secret that `function` may hand to its caller without being given one.
    pub(super) fn yielded_by(&mut self, function: Symbol) -> Taint {
        self.checker.runs.depend(self.run, function);
        self.checker.yielded[function]
    }

    /// Takes what unchecked code passes to be as secret as the callee's secret annotations say. That is a guess, since the
    /// same function may well be called with public data.
    fn apply_annotations(
        &mut self,
        call: Value,
        function: Symbol,
        args: &[Fact],
    ) -> Walked<Vec<Fact>> {
        let (program, mut marked) = (self.checker.program, args.to_vec());
        for (arg, input) in marked.iter_mut().zip(&program.function(function).inputs) {
            let (of_value, of_pointee) = self.checker.sources(function, input);
            let secret = Fact::default().tainted(of_pointee.doubted());
            for bytes in input.pointee.iter().flatten() {
                let start = arg.with_range(arg.range.plus(Range::just(bytes.start.into())));
                let sizes = Range::between(0, (bytes.end - bytes.start).into());
                self.write(call, &start, sizes, &Contents::default(), &secret)?;
            }
            *arg = arg.clone().tainted(of_value.doubted());
        }
        Ok(marked)
    }

    /// The callee gets only the memory that it can reach, so that calls which differ in nothing else share one run.
    fn follow(
        &mut self,
        call: Value,
        function: Symbol,
        mode: Mode,
        args: &[Fact],
    ) -> Walked<Results> {
        let (body, checker, memory) =
            (self.checker.program.body(function), &mut *self.checker, &mut self.state.memory);
        // Only a call with the wrong type, which traps, has too few.
        let Some((values, variadic)) = args.split_at_checked(body.params(body.entry()).len())
        else {
            return Ok(None);
        };
        let shared =
            memory.globals().chain([Object::Outside]).chain(memory.escaped.iter().copied());
        // Another thread may write to any pointee while the callee waits.
        let pointees = memory.pointees().filter(|_| checker.survey.has_synchronisation);
        let reached = memory.reachable(
            shared.chain(pointees).chain(args.iter().flat_map(|arg| memory.behind(arg))),
        );
        checker.spend(memory.size() + reached.len())?;
        let objects =
            reached.iter().filter_map(|object| memory.objects.remove_entry(object)).collect();
        let mut given = Memory { objects, escaped: memory.escaped.clone() };
        if !variadic.is_empty() {
            let packed = Contents::spread(ALL, &Fact::from_any(variadic));
            given.objects.insert(Object::Variadic(function), packed.into());
        }
        let context =
            Context { function, mode, given: Handover { values: values.to_vec(), memory: given } };
        let run = match checker.runs.find(&context) {
            Some(run) => run,
            None => {
                let run = checker.runs.start(None);
                checker.calls.push((self.function, call));
                let outcome = checker.enter(run, context.clone())?;
                checker.calls.pop();
                checker.runs.finish(run, context, outcome);
                run
            }
        };
        let Exits { returned, thrown } = checker.runs.outcome(run, self.run);
        for (tag, Handover { values, memory: left }) in thrown {
            let mut memory = memory.clone();
            memory.take_back(left);
            checker.add_thrown(&mut self.raised, tag, Handover { values, memory })?;
        }
        let Some(outcome) = returned else { return Ok(None) };
        checker.spend(outcome.memory.objects.len())?;
        memory.take_back(outcome.memory);
        Ok(Some(outcome.values))
    }

    /// A call that the legaliser makes. One that computes has been checked as its operation, and may write its
    /// result through a pointer.
    fn libcall(&mut self, call: Value, args: &[Fact]) -> Walked<Results> {
        let operation = self.operation(call);
        if let Opcode::MemCopy | Opcode::MemMove | Opcode::MemFill = operation {
            self.bulk(call, operation == Opcode::MemFill, args, self.body.operands(call)[2])?;
            return Ok(Some(Vec::new()));
        }
        let result = Fact::default().tainted(Fact::from_any(args).taint);
        for &area in args.iter().flat_map(|arg| arg.targets.iter()) {
            self.overwrite(area, &result)?;
        }
        Ok(self.returning(call, result))
    }

    fn string_function(
        &mut self,
        call: Value,
        known: StringFunction,
        args: &[Fact],
    ) -> Walked<Results> {
        let length = self.body.operands(call)[2];
        if known != StringFunction::Compare {
            self.bulk(call, known == StringFunction::Fill, args, length)?;
            return Ok(self.returning(call, args[0].clone()));
        }
        let most = self.lengths(call, length).high;
        let compared = self.load(call, &args[0], most)?.join(&self.load(call, &args[1], most)?);
        self.require_public(call, &compared, Cause::Comparison);
        Ok(self.returning(call, Fact::default().tainted(compared.taint)))
    }
}
