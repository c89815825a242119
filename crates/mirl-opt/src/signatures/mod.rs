//! Changes the signatures of the functions whose calls are all known, before any function is optimised.
//!
//! A parameter goes if nothing needs it, or if each call gives it the same literal. The results go if no call needs any.
//! With the feature `gc`, a reference gets the most exact type that its values have. What is passed round a recursion
//! counts for nothing by itself. The code that is left dead goes with the first sweep. Cost: a few sweeps over the module.

mod liveness;
mod program;
mod rewrite;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Inst;
use mirl_ir::{Features, Item, Module, Opcode, Signature, Symbol, Target, Type};

use self::program::{Program, Unit};
use crate::refine::flow::TypeFlow;
use crate::refine::{connect_merges, declare_merges};

/// What becomes of a parameter.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    Unused,
    /// It is always this literal.
    Constant(Inst, Type),
}

/// What becomes of a function. The signature is the new one.
#[derive(Clone)]
struct Change {
    params: Vec<Fate>,
    drops_results: bool,
    signature: Signature,
}

type Changes = SecondaryMap<Symbol, Option<Change>>;

/// Changes signatures, and the bodies that this concerns. `module` is verified, and holds all its bodies.
pub fn change(module: &mut Module, target: &Target) {
    let old = module.clone();
    let program = Program::new(&old);
    if program.open().next().is_none() {
        return;
    }
    let (is_live, literals) = (liveness::live_nodes(&program), literal_params(&program));
    let flow = type_flow(&program, target.features().contains(Features::GC));
    let mut changes = Changes::new();
    for unit in program.open() {
        changes[unit.symbol] = change_of(&old, unit, &is_live, &literals[unit.symbol], &flow);
    }
    for unit in &program.units {
        if let Some(body) = rewrite::rewritten(unit, &changes, &flow) {
            module.set_body(unit.symbol, body);
        }
        if let Some(change) = &changes[unit.symbol]
            && let Item::Function(function) = &mut module.declaration_mut(unit.symbol).item
        {
            function.signature.clone_from(&change.signature);
        }
    }
}

fn change_of(
    module: &Module,
    unit: &Unit<'_>,
    is_live: &[bool],
    literals: &[Option<Fate>],
    flow: &TypeFlow<'_>,
) -> Option<Change> {
    let old = module.signature(unit.symbol)?;
    let (mut signature, mut params) = (old.clone(), Vec::new());
    signature.params.clear();
    for (position, node) in unit.params().enumerate() {
        let mut param = old.params[position];
        param.ty = flow.refined(node).unwrap_or(param.ty);
        let fate =
            if is_live[node] { literals[position].unwrap_or(Fate::Kept) } else { Fate::Unused };
        signature.params.extend((fate == Fate::Kept).then_some(param));
        params.push(fate);
    }
    let drops_results = !unit.results().is_empty() && unit.results().all(|node| !is_live[node]);
    for (result, node) in signature.results.iter_mut().zip(unit.results()) {
        result.ty = flow.refined(node).unwrap_or(result.ty);
    }
    signature.results.retain(|_| !drops_results);
    (signature != *old).then(|| {
        // Nothing refers to the function, so nothing can tell its type.
        signature.heap_type = None;
        Change { params, drops_results, signature }
    })
}

/// For each parameter of an open function, whether all calls give it one literal. `None` if none gives it anything new.
fn literal_params(program: &Program<'_>) -> SecondaryMap<Symbol, Vec<Option<Fate>>> {
    let mut literals = SecondaryMap::<Symbol, Vec<Option<Fate>>>::new();
    for (caller, call, callee) in program.calls() {
        let (body, params) = (caller.body, callee.body.params(callee.body.entry()));
        literals[callee.symbol].resize(params.len(), None);
        for ((known, &arg), &param) in
            literals[callee.symbol].iter_mut().zip(body.operands(call)).zip(params)
        {
            let given = match body.opcode(arg) {
                _ if caller.symbol == callee.symbol && arg == param => continue,
                Opcode::Const if body.as_constant(arg).is_some() => {
                    Fate::Constant(*body.inst(arg), callee.body.ty(param))
                }
                Opcode::Address
                    if program.module.declaration(body.inst(arg).symbol()).comdat.is_none() =>
                {
                    Fate::Constant(*body.inst(arg), body.ty(arg))
                }
                _ => Fate::Kept,
            };
            *known =
                Some(if known.is_none_or(|known| known == given) { given } else { Fate::Kept });
        }
    }
    literals
}

/// The types of all merges, among which are the parameters and the results of open functions and of their calls.
fn type_flow<'m>(program: &Program<'m>, is_wanted: bool) -> TypeFlow<'m> {
    let mut flow =
        TypeFlow::new(program.module.types(), if is_wanted { program.node_count } else { 0 });
    if !is_wanted {
        return flow;
    }
    for unit in &program.units {
        declare_merges(&mut flow, unit.nodes, unit.body, &unit.blocks);
    }
    for unit in program.open() {
        let types = program.module.signature(unit.symbol).into_iter().flat_map(Signature::types);
        unit.params()
            .chain(unit.results())
            .zip(types)
            .for_each(|(node, ty)| flow.declare(node, ty));
    }
    for (Unit { nodes, body, .. }, call, callee) in program.calls() {
        for (result, own) in body.results(call).zip(callee.results()) {
            flow.declare(nodes.of(result), body.ty(result));
            flow.connect(own, nodes.of(result));
        }
    }
    for (Unit { nodes, body, .. }, call, callee) in program.calls() {
        body.operands(call)
            .iter()
            .zip(callee.params())
            .for_each(|(&arg, param)| flow.give(*nodes, body, arg, param));
    }
    for unit in &program.units {
        connect_merges(&mut flow, unit.nodes, unit.body, &unit.blocks);
        unit.returned().for_each(|(value, result)| flow.give(unit.nodes, unit.body, value, result));
    }
    flow.solve();
    flow
}
