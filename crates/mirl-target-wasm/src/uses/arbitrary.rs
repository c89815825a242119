//! Follows `any` along edges, where its type has no null. The machine has only null to stand for it.

use mirl_ir::{Opcode, Value};
use mirl_legal::internal::Legal;
use rustc_hash::FxHashMap;

use super::Uses;
use crate::types::is_non_null;

impl Uses {
    pub(super) fn find_arbitrary(&mut self, legal: &Legal) {
        let body = &legal.body;
        let (mut receivers, mut reached) = (FxHashMap::<Value, Vec<Value>>::default(), Vec::new());
        for edge in legal.cfg.order().iter().flat_map(|&block| body.edges(block)) {
            let passed = body.args(edge).iter().zip(body.params(body.destination(edge)));
            for (&arg, &param) in passed.filter(|&(_, &param)| is_non_null(body.ty(param))) {
                if body.opcode(arg) == Opcode::Any {
                    reached.push(param);
                } else if body.opcode(arg) == Opcode::Param {
                    receivers.entry(arg).or_default().push(param);
                }
            }
        }
        while let Some(param) = reached.pop() {
            self.arbitrary.insert(param);
            reached.extend(receivers.remove(&param).into_iter().flatten());
        }
    }
}
