//! Decides whether neighbouring turns of a counted loop can run at once, in the lanes of vectors.
//!
//! Each access must walk up an array and be `inbounds`, so that none traps. Each parameter must step by a constant, or
//! gather integers with an operation whose order does not matter. Cost: quadratic in the size of a short loop.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Body;
use mirl_ir::{Type, Value};

use crate::alias::{Aliases, is_ordered};
use crate::loops::counted::{Counted, is_invariant, walks_in_bounds};
use crate::provenance::Provenance;
use crate::work::{Context, is_movable};

const MAX_INSTRUCTIONS: usize = 96;
const MAX_PARAMS: usize = 8;
/// How many pairs of addresses may be compared before the loop.
const MAX_CHECKS: usize = 6;

/// What becomes of a parameter from turn to turn.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Steps(i64),
    /// `combine` joins it with one more value in each turn, and `reduce` does that to all the lanes of a vector.
    Gathers {
        combine: Opcode,
        reduce: Opcode,
    },
}

/// Two accesses that may overlap, in their order. The loop's distance between them decides.
#[derive(Clone, Copy)]
pub(super) struct Check {
    pub(super) addresses: [Value; 2],
    pub(super) stride: i64,
}

pub(in crate::loops) struct Plan {
    pub(in crate::loops) lanes: u32,
    pub(super) roles: Vec<Role>,
    /// The stores, and the values that are needed for every lane.
    pub(super) wanted: Vec<Value>,
    pub(super) checks: Vec<Check>,
}

impl Plan {
    pub(in crate::loops) fn of(cx: &Context<'_>, body: &Body, counted: &Counted) -> Option<Self> {
        let (vector_bits, params) = (cx.vector_bits?, body.params(counted.block));
        let (_, insts) = body.insts(counted.block).split_last()?;
        (insts.len() <= MAX_INSTRUCTIONS && params.len() <= MAX_PARAMS).then_some(())?;
        let roles: Vec<Role> =
            (0..params.len()).map(|at| role(body, counted, at)).collect::<Option<_>>()?;
        let accesses: Vec<Value> =
            insts.iter().copied().filter(|&it| !is_movable(body, it)).collect();
        let strides: Vec<i64> =
            accesses.iter().map(|&it| stride(cx, body, counted, it)).collect::<Option<_>>()?;

        let stores = accesses.iter().copied().filter(|&it| body.opcode(it) == Store);
        let gathers = |&at: &usize| matches!(roles[at], Role::Gathers { .. });
        let gathered = (0..params.len()).filter(gathers).map(|at| counted.next(body, at));
        let wanted = wanted(body, counted, stores.chain(gathered).collect())?;
        let widest =
            wanted.iter().filter(|&&it| body.opcode(it) != Store).map(|&it| body.ty(it).bits());
        let lanes = vector_bits / widest.max()?.max(8);
        Some(Self { lanes, roles, wanted, checks: checks(cx, body, &accesses, &strides)? })
    }
}

fn role(body: &Body, counted: &Counted, position: usize) -> Option<Role> {
    if let Some(step) = counted.step_of(body, position) {
        return Some(Role::Steps(step));
    }
    let (param, next) = (body.params(counted.block)[position], counted.next(body, position));
    let combine = body.opcode(next);
    let reduce = match combine {
        Add => ReduceAdd,
        And => ReduceAnd,
        Or => ReduceOr,
        Xor => ReduceXor,
        Umin => ReduceUmin,
        Umax => ReduceUmax,
        Smin => ReduceSmin,
        Smax => ReduceSmax,
        _ => return None,
    };
    let uses = |value| {
        let operands = body.insts(counted.block).iter().flat_map(|&inst| body.operands(inst));
        let args = body.args(body.edge(counted.block, counted.again));
        operands.chain(args).filter(|&&it| it == value).count()
    };
    // No lane holds what the parameter would be, so nothing else in the loop may look at it.
    let is_private = uses(param) == 1 && uses(next) == 1 && body.operands(next).contains(&param);
    (is_private && body.ty(param) != Type::I1).then_some(Role::Gathers { combine, reduce })
}

/// The size of what `access` loads or stores, if each turn takes the next element.
fn stride(cx: &Context<'_>, body: &Body, counted: &Counted, access: Value) -> Option<i64> {
    let inst = body.inst(access);
    let ty = match inst.opcode {
        Load => body.ty(access),
        Store => body.ty(inst.operand(1)),
        _ => return None,
    };
    let size = (is_lane(ty) && !is_ordered(inst)).then(|| i64::from(ty.bits() / 8))?;
    let walks = walks_in_bounds(body, counted.block, inst.operand(0));
    counted.stride_of(cx, body, inst.operand(0)).filter(|&stride| walks && stride == size)
}

/// `roots` and all that they are computed from, if the machine has vector instructions for that.
fn wanted(body: &Body, counted: &Counted, roots: Vec<Value>) -> Option<Vec<Value>> {
    let (mut wanted, mut done) = (roots, 0);
    while let Some(&value) = wanted.get(done) {
        done += 1;
        if is_invariant(body, counted.block, value) || body.opcode(value) == Param {
            is_lane(body.ty(value)).then_some(())?;
            continue;
        }
        let addresses = usize::from(matches!(body.opcode(value), Load | Store));
        (addresses == 1 || works_on_vectors(body, value)).then_some(())?;
        for operand in &body.operands(value)[addresses..] {
            if !wanted.contains(operand) {
                wanted.push(*operand);
            }
        }
    }
    Some(wanted)
}

fn is_lane(ty: Type) -> bool {
    [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64].contains(&ty)
}

/// Whether `value` takes about one instruction for a whole vector.
fn works_on_vectors(body: &Body, value: Value) -> bool {
    let (ty, operands) = (body.ty(value), body.operands(value));
    let Some(from) = operands.first().map(|&it| body.ty(it)) else { return false };
    match body.opcode(value) {
        And | Or | Xor => is_lane(ty) || ty == Type::I1,
        Add | Sub | Fadd | Fsub | Fmul | Fdiv | Fneg | Fabs | Select => is_lane(ty),
        Zext | Sext | Trunc => is_lane(ty),
        Mul => is_lane(ty) && ty != Type::I8,
        Shl | Lshr | Ashr | Rotl => is_lane(ty) && body.opcode(operands[1]) == Const,
        Abs | Umin | Umax | Smin | Smax => is_lane(ty) && ty != Type::I64,
        Sitofp => (from, ty) == (Type::I32, Type::F32),
        Eq | Ne | Ult | Ule | Ugt | Uge | Slt | Sle | Sgt | Sge => {
            is_lane(from) && from != Type::I64
        }
        _ => false,
    }
}

fn checks(
    cx: &Context<'_>,
    body: &Body,
    accesses: &[Value],
    strides: &[i64],
) -> Option<Vec<Check>> {
    let (aliases, mut checks) =
        (Aliases { cx, body, provenance: &Provenance::default() }, Vec::new());
    for (later, &stride) in strides.iter().enumerate() {
        for (earlier, &earlier_stride) in strides[..later].iter().enumerate() {
            let pair = [earlier, later].map(|at| body.inst(accesses[at]));
            let addresses @ [a, b] = pair.map(|inst| inst.operand(0));
            if pair.iter().any(|inst| inst.opcode == Store)
                && a != b
                && aliases.may_share_object(a, b)
            {
                // With equal strides, the distance is the same in each turn.
                (earlier_stride == stride && checks.len() < MAX_CHECKS).then_some(())?;
                checks.push(Check { addresses, stride });
            }
        }
    }
    Some(checks)
}
