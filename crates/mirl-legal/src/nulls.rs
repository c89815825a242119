//! Which operands may be null, and the casts that rule out null for no user's sake.
//!
//! Cost: nothing for a function without such a cast, and else two sweeps.

use cranelift_entity::EntitySet;
use mirl_ir::internal::{Body, Shape};
use mirl_ir::{Callee, Item, Opcode, Signature, Value};

use crate::legal::Legal;
use crate::{Context, FunctionId, LegalFunction};

impl LegalFunction<'_> {
    /// Whether the machine refuses a nullable type for the operand at `position` of `inst`, which is a reference.
    pub fn needs_non_null(self, inst: Value, position: usize) -> bool {
        let (cx, body) = (self.context(), &self.storage().body);
        let param = |signature: &Signature| signature.params.get(position).map(|param| param.ty);
        let expected = match body.call_info(inst).map(|call| call.callee) {
            Some(Callee::Direct(callee)) => {
                cx.signature(callee).and_then(|own| param(&cx.abi.lower(own)))
            }
            Some(callee) => callee.signature().and_then(|own| param(&body.signatures()[own])),
            None if body.opcode(inst) == Opcode::Ret => Some(self.signature().results[position].ty),
            None if body.opcode(inst) == Opcode::MachineSelect => Some(body.ty(inst)),
            None if matches!(body.opcode(inst).shape(), Shape::Declared(..)) => {
                cx.module.operand_type(body, inst, position)
            }
            None => body.inst(inst).named_symbol().and_then(|symbol| {
                match cx.module.resolved_item(symbol)? {
                    Item::Global(global) => Some(global.ty),
                    Item::Tag(tag) => param(&cx.abi.lower(&tag.signature())),
                    _ => None,
                }
            }),
        };
        expected.is_some_and(|ty| !cx.machine_reference(ty).is_nullable())
    }
}

impl Legal {
    /// Replaces an unchecked cast that only rules out null with its operand, if all its users take null.
    pub(crate) fn bypass_null_casts(&mut self, cx: &Context<'_>, id: FunctionId) {
        let (function, body) = (LegalFunction::new(cx, id, self), &self.body);
        let mut is_needed = EntitySet::new();
        for &block in self.cfg.order() {
            for &inst in body.insts(block) {
                let operands = body.operands(inst).iter().enumerate();
                let needed = operands.filter(|&(position, &operand)| {
                    is_null_cast(body, operand) && function.needs_non_null(inst, position)
                });
                is_needed.extend(needed.map(|(_, &cast)| cast));
            }
            for edge in body.edges(block) {
                let passed = body.args(edge).iter().zip(body.params(body.destination(edge)));
                let needed = passed.filter(|&(_, &param)| !body.ty(param).is_nullable());
                is_needed.extend(needed.map(|(&arg, _)| arg));
            }
        }
        for &block in self.cfg.order() {
            self.body.map_uses(block, |body, used| {
                let is_spare = is_null_cast(body, used) && !is_needed.contains(used);
                if is_spare { body.inst(used).operand(0) } else { used }
            });
        }
    }
}

fn is_null_cast(body: &Body, value: Value) -> bool {
    let inst = body.inst(value);
    inst.opcode == Opcode::RefCast
        && !inst.has_effect()
        && body.ty(inst.operand(0)).with_null(false) == body.ty(value)
}
