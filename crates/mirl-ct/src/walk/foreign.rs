//! Code that is not followed: callees that cannot be entered, and other threads.
//!
//! Such code may read and write every global, and each local object whose address has escaped. So whenever it may
//! run, what the globals hold joins what lasts between calls, and is from then on known only as that.

use mirl_ir::{Symbol, Value};

use super::flow::Frame;
use super::{Checker, Mode, Walked};
use crate::contents::{ALL, Contents};
use crate::fact::Fact;
use crate::memory::Memory;
use crate::provenance::{Object, Provenance};
use crate::report::Cause;
use crate::trail::Taint;

/// A callee that is not entered.
#[derive(Clone, Copy, Debug)]
pub(super) enum Opaque {
    Import(Symbol),
    /// The module defines it, but another definition may take its place.
    Replaceable(Symbol),
    /// It is in progress already, or too many calls are, or it is unchecked and takes too many steps.
    Unfollowed(Symbol),
    Unknown,
}

impl Checker<'_> {
    /// Moves the globals of `memory` into what lasts, and notes the secrets that unknown pointers may lead to.
    pub(super) fn publish(&mut self, memory: &mut Memory) -> Walked {
        self.spend(memory.size())?;
        let exposed = memory.exposed().into_iter().chain([Object::Outside]);
        self.lasting.expose(memory.secret_in(&self.lasting, exposed));
        for object in Vec::from_iter(memory.globals()) {
            if let (Object::Symbol(global), Some(left)) = (object, memory.objects.remove(&object)) {
                self.spend(self.lasting.of(object).size())?;
                self.lasting.keep(self.survey, global, &left);
            }
        }
        Ok(())
    }
}

impl Frame<'_, '_> {
    /// Passes a call by, and gives what holds for each of its results.
    ///
    /// In checked code, what the callee makes of a secret counts as public: the verdict is not clean in any case.
    pub(super) fn pass_by(&mut self, call: Value, args: &[Fact], callee: Opaque) -> Walked<Fact> {
        if self.mode != Mode::Unchecked {
            self.report_unread(call, args, callee)?;
            return self.hand_over(args, Taint::PUBLIC);
        }
        let (mut given, exposure) = (self.secret_given(args)?, self.checker.lasting.exposure);
        // A function of this module is run as a root, and there its pointees hold only what it is suspected of.
        let may_lead_to_secret = args.iter().any(Fact::may_be_pointer);
        let reachable = if may_lead_to_secret { given.or(self.secret_escaped()) } else { given };
        match callee {
            Opaque::Import(_) | Opaque::Replaceable(_) => {
                for object in self.state.memory.reachable_from(args) {
                    if let Object::Symbol(callback) = object {
                        self.checker.suspect(callback, given);
                    }
                }
            }
            Opaque::Unfollowed(function) => {
                self.checker.suspect(function, reachable);
                given = reachable.or(self.yielded_by(function));
            }
            Opaque::Unknown => {
                self.checker.suspect_indirect_callees(reachable);
                given = reachable.or(exposure.from_indirect_call);
            }
        }
        self.hand_over(args, given.doubted())
    }

    /// Reports the call if the callee can get at a secret.
    pub(super) fn report_unread(&mut self, call: Value, args: &[Fact], callee: Opaque) -> Walked {
        let given = self.secret_given(args)?.or(self.secret_escaped());
        let (checker, memory) = (&*self.checker, &self.state.memory);
        // An import reads a private global only by calling back. Code of this module may name any.
        let is_import = matches!(callee, Opaque::Import(_));
        let is_seen = |object: &Object| {
            !is_import
                || matches!(*object, Object::Symbol(global) if checker.survey.symbols[global].is_read_unchecked)
        };
        let exposure = checker.lasting.exposure;
        let lasting = if is_import { exposure.read_by_callback } else { exposure.in_global };
        let taint = given
            .or(memory.secret_in(&checker.lasting, memory.globals().filter(is_seen)))
            .or(lasting);
        if taint.is_secret() {
            let cause = match callee {
                Opaque::Import(function) | Opaque::Replaceable(function) => {
                    Cause::Import(checker.program.module.name(function).to_owned())
                }
                Opaque::Unfollowed(_) => Cause::Recursion,
                Opaque::Unknown => Cause::UnknownCallee,
            };
            self.report(call, cause, taint);
        }
        Ok(())
    }

    /// A secret among `args`, or in the known objects that they lead to.
    pub(super) fn secret_given(&mut self, args: &[Fact]) -> Walked<Taint> {
        let reached = self.state.memory.reachable_from(args);
        let mut taint: Taint = args.iter().map(|arg| arg.taint).collect();
        self.checker.spend(self.state.memory.size())?;
        for object in reached {
            self.depend_on(object);
            let contents = self.state.memory.get(&self.checker.lasting, object);
            taint.add(contents.taint());
            self.checker.spend(contents.size())?;
        }
        Ok(taint)
    }

    /// A secret that a pointer of unknown origin may lead to.
    pub(super) fn secret_escaped(&self) -> Taint {
        let (memory, lasting) = (&self.state.memory, &self.checker.lasting);
        let exposed = memory.exposed().into_iter().chain([Object::Outside]);
        memory.secret_in(lasting, exposed).or(lasting.exposure.escaped)
    }

    /// Lets code that is not followed keep `args`, and spread `taint` over what they lead to. Gives its result,
    /// which it may throw as well.
    pub(super) fn hand_over(&mut self, args: &[Fact], taint: Taint) -> Walked<Fact> {
        let result = Fact::foreign().tainted(taint);
        if taint.is_secret() {
            for object in self.state.memory.reachable_from(args) {
                self.overwrite(object, &result)?;
            }
            if args.iter().any(|arg| arg.provenance.includes(Provenance::ESCAPED)) {
                self.checker.lasting.expose(taint);
            }
        }
        args.iter().for_each(|arg| self.state.memory.escape(arg));
        self.checker.publish(&mut self.state.memory)?;
        for object in self.state.memory.exposed() {
            self.overwrite(object, &Fact::foreign())?;
        }
        if self.checker.survey.has_exceptions {
            self.raise(None, vec![result.clone()])?;
        }
        Ok(result)
    }

    /// Lets other threads run. They may share the root's pointees too.
    pub(super) fn synchronise(&mut self) -> Walked {
        self.checker.publish(&mut self.state.memory)?;
        let memory = &self.state.memory;
        for object in memory.reachable(memory.pointees().chain(memory.escaped.iter().copied())) {
            if object.is_local() {
                self.overwrite(object, &Fact::foreign())?;
            }
        }
        Ok(())
    }

    /// Whether another thread may write what `address` points to. A slot that has not escaped is safe from that.
    pub(super) fn is_shared(&mut self, address: &Fact) -> Walked<bool> {
        let memory = &self.state.memory;
        self.checker.spend(memory.size())?;
        let shared = memory.reachable(memory.pointees().chain(memory.escaped.iter().copied()));
        Ok(address.is_loose()
            || address.targets.iter().any(|target| !target.is_local() || shared.contains(target)))
    }

    /// Lets any bytes of `object` be replaced with parts of `value`.
    pub(super) fn overwrite(&mut self, object: Object, value: &Fact) -> Walked {
        if !self.checker.program.is_writable(object) {
            return Ok(());
        }
        self.depend_on(object);
        let contents = self.state.memory.get_mut(&self.checker.lasting, object);
        contents.add(&ALL, &Contents::spread(ALL, value));
        self.checker.spend(contents.size())
    }
}
