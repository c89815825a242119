//! Keeps each root where a collector finds it, during every call that may collect. `docs/roots.md` has the layout of
//! the frames.
//!
//! This runs on legal code, so a root is one machine value even if it was a member of an aggregate. A function in which
//! no root is live across such a *safepoint*, and which catches nothing from one, only loses its `roottoptr`s and
//! `ptrtoroot`s.
//!
//! | Module | Its job |
//! |---|---|
//! | `liveness` | Finds the roots that are live across each safepoint, and into each block |
//! | `memory` | Links the slots that hold roots, for as long as the function runs |
//! | `state` | Says what the frame of values holds at one place, and chooses the next such state |
//! | `frame` | Writes the code from one state to another |
//! | `rewrite` | Takes the states through the blocks |

mod frame;
mod liveness;
mod memory;
mod rewrite;
mod state;

use std::cell::Cell;

use mirl_ir::{Slot, Type, Value};

use self::liveness::LiveRoots;
use self::memory::Contents;
use self::rewrite::{Links, rewrite};
use crate::Unsupported;
use crate::ops::Ops;

/// What the scan of one function has met of roots.
#[derive(Debug, Default)]
pub(crate) struct Met {
    /// Set where a type is lowered, which changes nothing else.
    any: Cell<bool>,
    in_memory: Vec<Contents>,
}

impl Met {
    #[inline]
    pub(crate) fn meet(&self) {
        self.any.set(true);
    }

    pub(crate) fn meet_in_memory(&mut self, slot: Slot, offset: u64, ty: Type, count: u64) {
        self.meet();
        self.in_memory.push(Contents { slot, offset, ty, count });
    }

    pub(crate) fn are_met(&self) -> bool {
        self.any.get()
    }
}

/// Rewrites the function that `ops` holds, in which these values are roots, or refuses it.
pub(crate) fn save_roots(ops: &mut Ops<'_>, roots: &[Value]) {
    if let Err((inst, cause)) = try_to_save(ops, roots) {
        ops.out.body_mut().cursor = ops.out.body().origin(inst);
        ops.out.refuse(cause);
    }
}

/// What cannot be done, and at which instruction.
type Obstacle = (Value, Unsupported);

fn try_to_save(ops: &mut Ops<'_>, roots: &[Value]) -> Result<(), Obstacle> {
    let cx = ops.cx;
    ops.out.legal_mut().analyse();
    let mut live = LiveRoots::new(cx, ops.out.legal(), roots)?;
    let runs = match live.first_safepoint {
        Some(call) => memory::runs(ops).map_err(|cause| (call, cause))?,
        None => Vec::new(),
    };
    let saving_call = live.first_crossed.or(live.first_safepoint.filter(|_| !runs.is_empty()));
    if let Some(call) = saving_call {
        let body = ops.out.body();
        let mut insts = body.blocks().flat_map(|block| body.insts(block));
        if cx.traits.root_frames.is_none() {
            return Err((call, Unsupported::NoRootFrames));
        } else if insts.any(|&inst| cx.reads_frames(body, inst)) {
            return Err((call, Unsupported::RootInCollector));
        }
    }
    let catches = cx.traits.root_frames.is_some()
        && live.first_safepoint.is_some()
        && ops.out.body().has_handlers();
    let mut links = Links::default();
    if catches || !runs.is_empty() {
        let (callers, outer) = memory::start(ops, &runs);
        links = Links {
            callers: (!runs.is_empty()).then_some(callers),
            outer: catches.then_some(outer),
        };
        ops.out.legal_mut().analyse();
        live = LiveRoots::new(cx, ops.out.legal(), roots)?;
    }
    rewrite(ops, &live, links);
    Ok(())
}
