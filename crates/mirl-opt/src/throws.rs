//! What a call may throw, and the handlers that wait for it.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Catch, Value};
use rustc_hash::FxHashSet;

use crate::function::Function;
use crate::work::Context;

/// What may come out of a call, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Throws {
    Nothing,
    /// Only what has a [forced](mirl_ir::Tag::forced) tag, as after a promise not to throw.
    Forced,
    Anything,
}

impl Throws {
    /// What `call` may throw, if `callee` is what is known of its callee.
    #[inline]
    pub(crate) fn of_call(cx: &Context<'_>, call: &Inst, callee: Option<&Function>) -> Self {
        let found = match callee {
            Some(callee) => callee.throws,
            None if call.direct_callee().is_some_and(|it| cx.is_memcmp(it)) => Self::Nothing,
            None => Self::Anything,
        };
        if found == Self::Anything && cx.module.promises_not_to_throw(call) {
            Self::Forced
        } else {
            found
        }
    }

    /// Whether a call that throws this needs `handlers`.
    pub(crate) fn reaches(self, cx: &Context<'_>, handlers: &[Handler]) -> bool {
        match self {
            Self::Nothing => false,
            Self::Forced => handlers.iter().any(|handler| cx.module.is_forced(handler.catch)),
            Self::Anything => !handlers.is_empty(),
        }
    }
}

/// A handler, apart from its terminator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Handler {
    pub(crate) catch: Catch,
    pub(crate) to: Block,
    pub(crate) args: Vec<Value>,
}

pub(crate) fn handlers_of(body: &Body, block: Block) -> Vec<Handler> {
    let handler = |(edge, catch)| Handler {
        catch,
        to: body.destination(edge),
        args: body.args(edge).to_vec(),
    };
    body.handlers(block).map(handler).collect()
}

/// Gives the terminator of `block` those of `handlers` that its own leave anything to.
pub(crate) fn add_handlers(body: &mut Body, block: Block, handlers: &[Handler]) {
    let mut caught: FxHashSet<Catch> = body.handlers(block).map(|(_, catch)| catch).collect();
    for Handler { catch, to, args } in handlers {
        if !caught.contains(&Catch::All) && caught.insert(*catch) {
            body.add_handler(block, *catch, *to, args);
        }
    }
}

/// Whether the terminator of `block` has a handler that takes everything.
pub(crate) fn catches_all(body: &Body, block: Block) -> bool {
    body.handlers(block).any(|(_, catch)| catch == Catch::All)
}
