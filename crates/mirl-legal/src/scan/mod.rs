//! The one scan of a verified body. This is the only layer that reads the source.
//!
//! Blocks are lowered in reverse postorder, so every operand has become a [`Val`] before it is used. Source
//! blocks and slots keep their numbers.

pub(crate) mod bindings;
mod call;
pub(crate) mod declared;
mod exceptions;
mod instruction;
mod self_call;
mod terminator;
pub(crate) mod value_map;

use mirl_ir::analysis::Cfg;
use mirl_ir::internal::{Body, BodyDebugInfo, Origin};
use mirl_ir::{Block, Flags, Value, Verified};

use self::bindings::Bindings;
use self::exceptions::Pads;
use self::self_call::Restart;
use self::value_map::ValueMap;
use crate::expand::aggregate::duplicate;
use crate::frame::Frame;
use crate::ops::Ops;
use crate::val::{Val, Vals};

/// The lowering of one body, in buffers that outlive it.
struct Scan<'a, 'm> {
    source: &'a Body,
    cfg: &'a Cfg,
    ops: &'a mut Ops<'m>,
    frame: Frame<'a>,
    /// Where the function's tail calls of itself go, if it has any.
    restart: Option<Restart>,
    pads: Pads,
    values: &'a mut ValueMap,
    bindings: &'a mut Bindings,
}

/// Lowers `verified` into the function that `ops` has started. What cannot be lowered is noted in the emitter.
pub(crate) fn scan(
    verified: Verified<'_>,
    ops: &mut Ops<'_>,
    values: &mut ValueMap,
    bindings: &mut Bindings,
) {
    let (source, cfg) = (verified.body().storage(), verified.cfg());
    let signature = ops.cx.signature(verified.function()).expect("only a function has a body");
    values.declare(ops, source, cfg);
    bindings.clear();
    let (frame, mut params) = Frame::enter(ops, signature);
    let restart = Restart::open(ops, verified, &mut params);
    for (&param, val) in source.params(source.entry()).iter().zip(params) {
        values.set(param, val);
    }
    let pads = Pads::new(ops.cx, source);
    let mut scan = Scan { source, cfg, ops, frame, restart, pads, values, bindings };
    for &block in cfg.order() {
        if !scan.is_continuation(block) {
            scan.start(block);
            let mut next = Some(block);
            while let Some(block) = next {
                next = scan.block(block);
            }
        }
        if scan.ops.out.is_too_large() {
            return;
        }
    }
    scan.pads.finish(ops, source);
    ops.out.body_mut().debug_info = bindings.finish(ops, source, values);
    let module = ops.cx.module;
    if source.has_names() && (module.is_standalone() || module.types().heap_types().len() > 0) {
        values.carry_names(ops, source);
    }
}

impl Scan<'_, '_> {
    /// Whether only the return of an `invoke` leads to `block`. Its code then follows that of the call at once.
    #[inline]
    fn is_continuation(&self, block: Block) -> bool {
        let &[only] = self.cfg.incoming(block) else { return false };
        self.source.inst(self.source.terminator(only.from)).is_call()
            && self.source.catch(only.edge).is_none()
    }

    fn start(&mut self, block: Block) {
        let source = self.source;
        self.ops.out.body_mut().cursor = Origin::default();
        if block != source.entry() {
            self.ops.out.switch_to(block);
        }
        if block != source.entry() || self.restart.is_some() {
            self.copy_aggregate_params(source.params(block));
        }
    }

    /// Lowers the instructions of `block`, and returns the [continuation](Self::is_continuation) that comes next.
    fn block(&mut self, block: Block) -> Option<Block> {
        let source = self.source;
        let mut bindings = source.bindings(block);
        let (&terminator, insts) =
            source.insts(block).split_last().expect("a verified block has a terminator");
        for (position, &value) in insts.iter().enumerate() {
            self.ops.out.body_mut().cursor = source.origin(value);
            if !bindings.is_empty() {
                let due = BodyDebugInfo::take_due(&mut bindings, source.origin(value));
                self.bindings.place(self.ops.out.block(), due);
            }
            let may_leave = source.inst(value).flags.intersects(Flags::TAIL | Flags::MUST_TAIL);
            if may_leave && self.tail_call(value, source.insts(block)[position + 1]) {
                return None;
            }
            self.instruction(value);
            if self.ops.out.is_too_large() {
                return None;
            }
        }
        self.ops.out.body_mut().cursor = source.origin(terminator);
        self.bindings.place(self.ops.out.block(), bindings);
        self.terminator(block)
    }

    /// Copies twice, since an argument may be the last copy of any parameter, this one included.
    fn copy_aggregate_params(&mut self, params: &[Value]) {
        for _ in 0..2 {
            for &param in params {
                let val = self.values.get(param);
                if self.ops.is_in_memory(val) {
                    self.values.set(param, duplicate(self.ops, val));
                }
            }
        }
    }

    #[inline(always)]
    fn operand(&mut self, value: Value) -> Val {
        self.values.operand(self.ops, self.source, value)
    }

    fn operands(&mut self, values: &[Value]) -> Vals {
        let mut vals = Vals::new();
        for &value in values {
            vals.push(self.operand(value));
        }
        vals
    }
}
