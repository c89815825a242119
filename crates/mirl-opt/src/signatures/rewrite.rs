//! Fits a body to the new signatures: its own, and those of its callees.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Opcode, Param, Type, Value};

use super::program::Unit;
use super::{Change, Changes, Fate};
use crate::refine::flow::TypeFlow;
use crate::refine::{literal_as, retype};

/// The new body of `unit`, unless it stays as it is.
pub(super) fn rewritten(unit: &Unit<'_>, changes: &Changes, flow: &TypeFlow<'_>) -> Option<Body> {
    let change_at = |&call: &Value| Some((call, changes[unit.body.inst(call).symbol()].as_ref()?));
    let (calls, own) =
        (Vec::from_iter(unit.calls.iter().filter_map(change_at)), &changes[unit.symbol]);
    if calls.is_empty() && own.is_none() {
        return None;
    }
    let mut body = unit.body.clone();
    retype(flow, unit.nodes, &mut body, &unit.blocks);
    // What stands for a result that is gone. Only dead code uses it.
    let mut stand_ins = SecondaryMap::<Value, Option<Value>>::new();
    for (call, change) in calls {
        let args =
            body.operands(call).iter().zip(&change.params).filter(|(_, fate)| **fate == Fate::Kept);
        let args = Vec::from_iter(args.map(|(&arg, _)| arg));
        set_operands(&mut body, call, args, &change.signature.params);
        for result in body.results(call).filter(|_| change.drops_results) {
            stand_ins[result] = Some(body.any(body.ty(result)));
            if result == call {
                body.set_type(call, Type::VOID);
            } else {
                *body.inst_mut(result) = Inst::new(Opcode::Any, &[]);
            }
        }
    }
    if let Some(change) = own {
        change_params(&mut body, change);
        for ret in unit.returns() {
            let results = body.operands(ret).to_vec();
            set_operands(&mut body, ret, results, &change.signature.results);
        }
    }
    for &block in &unit.blocks {
        body.map_uses(block, |_, used| stand_ins[used].unwrap_or(used));
        body.map_bound(block, |bound| stand_ins[bound].or(Some(bound)));
    }
    Some(body)
}

/// Gives `inst` as many of `operands` as there are `places` for.
fn set_operands(body: &mut Body, inst: Value, operands: Vec<Value>, places: &[Param]) {
    let operands = Vec::from_iter(
        operands.into_iter().zip(places).map(|(it, place)| literal_as(body, it, place.ty)),
    );
    *body.inst_mut(inst) = body.with_operands(*body.inst(inst), &operands);
}

fn change_params(body: &mut Body, change: &Change) {
    let (entry, params) = (body.entry(), body.params(body.entry()).to_vec());
    body.clear_params(entry);
    for (param, &fate) in params.into_iter().zip(&change.params) {
        match fate {
            Fate::Kept => body.attach_param(entry, param),
            Fate::Unused => *body.inst_mut(param) = Inst::new(Opcode::Any, &[]),
            Fate::Constant(literal, ty) => body.redefine(param, literal, ty),
        }
    }
}
