//! Lists what is written, for the checker, if that is wanted.

use super::{Encoder, Plan};
use crate::check::{Instr, Listing, Op};
use crate::control::{Kind, Label};
use crate::locals::Reserved;
use crate::stackify::Step;
use crate::types::machine_type;

/// A listing of the function's locals and results, and of no instruction yet.
pub(super) fn start(plan: &Plan<'_>) -> Listing {
    let signature = plan.signature;
    let params = signature.params.iter().map(|param| machine_type(param.ty));
    let runs = plan.locals.declarations().iter();
    let declared = runs.flat_map(|&(count, ty)| std::iter::repeat_n(ty, count as usize));
    let frame_locals = [Reserved::FrameBase, Reserved::CallersStackTop]
        .into_iter()
        .zip(plan.frame.locals())
        .filter(|&(_, uses)| uses > 0)
        .map(|(which, _)| plan.locals.reserved(which));
    Listing {
        locals: params.chain(declared).collect(),
        results: signature.results.iter().map(|result| machine_type(result.ty)).collect(),
        frame_locals: frame_locals.collect(),
        instrs: Vec::new(),
    }
}

impl Encoder<'_> {
    #[inline]
    pub(super) fn list(&mut self, instr: impl FnOnce() -> Instr) {
        if let Some(listing) = &mut self.out.listing {
            listing.instrs.push(instr());
        }
    }

    /// Lists the start of a scope, before that is open.
    #[inline]
    pub(super) fn list_scope(&mut self, label: Label) {
        if self.out.listing.is_none() {
            return;
        }
        let (outline, scope) = (self.plan.outline, &self.plan.outline.scopes[label]);
        let results = outline.types(&scope.results).to_vec();
        let instr = match scope.kind {
            Kind::Try(start, end) => {
                let clauses = outline.clauses[start as usize..end as usize].iter();
                let listed =
                    clauses.map(|clause| (clause.catch, clause.with_ref, self.depth(clause.label)));
                Instr::Try(results, listed.collect())
            }
            kind @ (Kind::Block | Kind::Loop | Kind::If) => Instr::Open(kind, results),
        };
        self.list(|| instr);
    }

    #[inline]
    pub(super) fn list_steps(&mut self, steps: &[Step]) {
        let Some(listing) = &mut self.out.listing else { return };
        let locals = self.plan.locals;
        for &step in steps {
            let op = |step| match step {
                Step::Push(value) => Op::Literal(value),
                Step::Run(value) => Op::Run(value),
                Step::RunSwapped(value) => Op::RunSwapped(value),
                Step::Get(value) => Op::Get(locals.of(value)),
                Step::Set(value) => Op::Set(locals.of(value)),
                Step::Tee(value) => Op::Tee(locals.of(value)),
                Step::Drop => Op::Drop,
                Step::NonNull(..) => Op::NonNull,
            };
            if let Step::NonNull(source, value) = step {
                listing.instrs.push(Instr::Op(op(source.step(value))));
            }
            listing.instrs.push(Instr::Op(op(step)));
        }
    }
}
