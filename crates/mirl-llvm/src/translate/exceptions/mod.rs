//! Exceptions: funclets, the intrinsics that go with them, and `setjmp`.
//!
//! While a body is decoded, an unwind edge is an ordinary one, so that phis get their arguments as usual. Once all edges
//! are known, [`handlers`] makes handlers of them, and then [`setjmp`] adds its own. A token is a constant, the number
//! of its pad. The nesting of funclets is not needed: each way out of one is stated by the instruction that takes it.
//!
//! Nothing can unwind in a file that is read without the feature. So, as with llc, an `invoke` is then a call and a jump,
//! no edge leads to a `landingpad`, and a `resume` traps.

mod handlers;
mod intrinsics;
mod setjmp;
mod split;
mod ssa;

use mirl_ir::{Block, Catch, Opcode, Type, Value};

pub(crate) use self::intrinsics::ExceptionIntrinsic;
use self::intrinsics::Selectors;
use super::{Held, Label, Translator};
use crate::error::{Error, Result};
use crate::index::{Clauses, TypeInfo};

/// The type that a decoder gives a token.
pub(crate) const TOKEN: Type = Type::I32;

/// What a body has said of exceptions so far.
#[derive(Debug, Default)]
pub(super) struct Funclets {
    pads: Vec<Pad>,
    unwinds: Vec<Unwind>,
    /// Each `throw_ref`, whose operand is still a token, and its offset.
    rethrows: Vec<(Value, usize)>,
    /// The blocks that have a throw, which need not be their last instruction.
    throwing: Vec<Block>,
    selectors: Selectors,
}

/// A block that starts with a `cleanuppad`, a `catchswitch` or a `catchpad`.
#[derive(Debug)]
struct Pad {
    block: Block,
    at: usize,
    kind: PadKind,
    /// What it takes. As with llc, a `catchpad` takes everything unless it asks for a payload.
    catch: Catch,
    /// These two become its last parameters, the first only if it takes a tag.
    payload: Value,
    exception: Value,
    types: Vec<TypeInfo>,
    /// Its call site in the function's table, once it needs one.
    site: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum PadKind {
    Cleanup,
    Switch,
    Catch,
}

/// A block whose last edge is one of unwinding.
#[derive(Debug)]
struct Unwind {
    block: Block,
    at: usize,
    /// The call or the throw. An `invoke` of most intrinsics has none.
    thrower: Option<Value>,
}

/// An `invoke` whose call is being decoded.
pub(crate) struct Invoke {
    first_inst: usize,
}

impl Translator<'_> {
    /// Refuses the `landingpad` or `resume`, unless nothing can unwind to it.
    pub(crate) fn admit_landing_pad(&self, word: &str) -> Result<()> {
        if self.code.index.exceptions.is_none() {
            return Ok(());
        }
        let what = format!("with the feature `exception-handling`, `{word}` in place of funclets");
        Err(self.code.unsupported(&what))
    }

    pub(crate) fn resume(&mut self) {
        self.code.effect(Opcode::Trap, &[]);
    }

    /// Refuses what is called `word`, unless the file is read with exceptions.
    pub(crate) fn require_exceptions(&self, word: &str) -> Result<()> {
        match self.code.index.exceptions {
            Some(_) => Ok(()),
            None => Err(Error::needs_exceptions(self.code.at, word)),
        }
    }

    pub(crate) fn start_invoke(&self) -> Invoke {
        Invoke { first_inst: self.code.insts.len() }
    }

    /// Follows the call of an `invoke`.
    pub(crate) fn finish_invoke(&mut self, invoke: &Invoke, normal: Label, unwind: Label) {
        let body = &self.code.body;
        let may_throw = |&inst: &Value| body.inst(inst).is_call() || is_throw(body.opcode(inst));
        let thrower = self.code.insts[invoke.first_inst..].iter().copied().find(may_throw);
        self.branch(None);
        self.successor(normal);
        if self.code.index.exceptions.is_some() {
            self.unwind(thrower, unwind);
        }
    }

    pub(crate) fn cleanup_pad(&mut self) -> Result<Held> {
        self.add_pad(PadKind::Cleanup, Vec::new())
    }

    /// `unwind` is `None` for the caller.
    pub(crate) fn cleanup_return(&mut self, token: Value, unwind: Option<Label>) {
        let thrower = self.rethrow(token);
        if let Some(label) = unwind {
            self.unwind(Some(thrower), label);
        }
    }

    pub(crate) fn catch_switch(
        &mut self,
        handlers: &[Label],
        unwind: Option<Label>,
    ) -> Result<Held> {
        let &[handler] = handlers else {
            return Err(self.code.unsupported("a `catchswitch` without exactly one handler"));
        };
        let token = self.add_pad(PadKind::Switch, Vec::new())?;
        self.unreachable();
        [handler].into_iter().chain(unwind).for_each(|label| self.successor(label));
        Ok(token)
    }

    /// Takes the types that it catches from the stack.
    pub(crate) fn catch_pad(&mut self) -> Result<Held> {
        let types = std::mem::take(&mut self.code.stack).into_iter();
        let types = types.map(|ty| self.type_info(ty)).collect::<Result<_>>()?;
        self.add_pad(PadKind::Catch, types)
    }

    pub(crate) fn catch_return(&mut self, label: Label) {
        self.branch(None);
        self.successor(label);
    }

    /// What the body that was translated last needs a table for, if it needs one.
    pub(crate) fn take_clauses(&mut self) -> Option<Clauses> {
        std::mem::take(&mut self.funclets.as_mut()?.selectors).into_clauses()
    }

    /// Follows the last edge of the body.
    pub(super) fn finish_exceptions(&mut self) -> Result<()> {
        let (index, body) = (self.code.index, &mut self.code.body);
        let Some(exceptions) = &index.exceptions else { return Ok(()) };
        let setjmp = exceptions.setjmp.as_ref();
        if let Some(funclets) = &self.funclets {
            handlers::connect(body, funclets, setjmp.map_or(&[], |setjmp| &setjmp.imports))?;
        }
        setjmp.map_or(Ok(()), |setjmp| setjmp::lower(body, setjmp, index.types.pointer_int()))
    }

    fn funclets(&mut self) -> &mut Funclets {
        self.funclets.get_or_insert_default()
    }

    fn add_pad(&mut self, kind: PadKind, types: Vec<TypeInfo>) -> Result<Held> {
        let (block, code) = (self.block, &mut self.code);
        let pads = &mut self.funclets.get_or_insert_default().pads;
        let is_second = pads.last().is_some_and(|last| last.block == block);
        if block == code.body.entry() || is_second || !code.insts.is_empty() {
            return Err(code.invalid("a pad must follow the phis of a block other than the entry"));
        }
        let [payload, exception] = [Type::PTR, Type::EXN].map(|ty| code.body.any(ty));
        let (at, catch, token) = (code.at, Catch::All, pads.len() as u64);
        pads.push(Pad { block, at, kind, catch, payload, exception, types, site: None });
        Ok(Held::One(code.body.constant(TOKEN, token)))
    }

    fn unwind(&mut self, thrower: Option<Value>, label: Label) {
        let unwind = Unwind { block: self.block, at: label.at, thrower };
        self.funclets().unwinds.push(unwind);
        self.successor(label);
    }

    /// Throws again what the pad of `token` has caught.
    fn rethrow(&mut self, token: Value) -> Value {
        let throw = self.code.body.list(Opcode::ThrowRef, [token]);
        let (throw, at) = (self.code.emit(throw, Type::VOID), self.code.at);
        self.funclets().rethrows.push((throw, at));
        throw
    }

    fn type_info(&self, address: Value) -> Result<TypeInfo> {
        let (body, inst) = (&self.code.body, self.code.body.inst(address));
        if inst.opcode == Opcode::Address && inst.offset() == 0 {
            Ok(Some(inst.symbol()))
        } else if body.ty(address) == Type::PTR && body.as_constant(address) == Some(0) {
            Ok(None)
        } else {
            Err(self.code.invalid("the type of an exception must be a global or null"))
        }
    }
}

fn is_throw(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Throw | Opcode::ThrowRef)
}
