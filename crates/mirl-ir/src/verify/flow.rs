//! Walks a body, and checks its blocks, its edges, and that each use follows its definition.
//!
//! Invariant: reachable blocks are visited in reverse postorder, so a definition that dominates a use
//! has been seen by then. Dominance means nothing in the other blocks; there it is enough that a value
//! is defined somewhere.

use cranelift_entity::EntityRef;

use super::VerifyCause;
use super::declarations::{address_fault, signature_faults};
use super::report::Report;
use crate::analysis::{Cfg, Dominators};
use crate::body::{Body, Inst};
use crate::opcode::Properties;
use crate::{Block, Flags, Module, Opcode, Signature, TerminatorKind, Type, Value};

/// Where a value is available from: from the block of this number, or as one of the constants says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Scope(u32);

impl Scope {
    /// The value has not been seen in a block.
    const NOWHERE: Self = Self(u32::MAX);
    /// The value is a well-formed constant or address.
    const EVERYWHERE: Self = Self(u32::MAX - 1);
    /// The value has been seen in a block, and cannot be an operand: it is `void`, or a result of a terminator.
    const VOID: Self = Self(u32::MAX - 2);

    fn block(self) -> Option<Block> {
        (self.0 < Self::VOID.0).then(|| Block::from_bits(self.0))
    }
}

pub(super) struct Walk<'a> {
    pub(super) module: &'a Module,
    pub(super) body: &'a Body,
    pub(super) signature: &'a Signature,
    pub(super) cfg: &'a Cfg,
    pub(super) dominators: &'a mut Dominators,
    pub(super) knows_dominators: bool,
    pub(super) scopes: &'a mut Vec<Scope>,
    pub(super) cases: &'a mut Vec<(u64, Value)>,
    pub(super) report: Report<'a>,
    pub(super) skips_unreachable: bool,
}

/// Whether there is an entry and every edge leads to a block, as the analyses need.
pub(super) fn check_graph(report: &mut Report<'_>) -> bool {
    let body = report.body;
    if body.block_count() == 0 {
        report.fail(VerifyCause::MissingBody);
        return false;
    }
    let mut edges = body.blocks().flat_map(|block| body.edges(block));
    edges.all(|edge| body.destination(edge).index() < body.block_count())
}

/// Whether the address `inst` is a reference to a function, and of type `ty`.
#[inline(never)]
fn is_function_reference(module: &Module, inst: &Inst, ty: Type) -> bool {
    module.signature(inst.symbol()).is_some()
        && inst.offset() == 0
        && module.types().is_subtype(module.reference_type(inst.symbol()), ty)
}

impl Walk<'_> {
    pub(super) fn function(&mut self, has_graph: bool) {
        let cfg = has_graph.then_some(self.cfg);
        self.tables();
        self.find_constants();
        let reachable = cfg.map_or(&[][..], Cfg::order);
        for &block in reachable {
            self.params(block);
            self.instructions::<true>(block);
        }
        if reachable.len() == self.body.block_count() || has_graph && self.skips_unreachable {
            return;
        }
        let is_dead = |&block: &Block| cfg.is_none_or(|cfg| !cfg.is_reachable(block));
        for block in self.body.blocks().filter(is_dead) {
            self.params(block);
            for (position, &inst) in self.body.insts(block).iter().enumerate() {
                if inst.index() < self.scopes.len() {
                    self.report.inst = Some((inst, position));
                    self.define_results(inst, block);
                }
            }
        }
        for block in self.body.blocks().filter(is_dead) {
            self.instructions::<false>(block);
        }
    }

    fn tables(&mut self) {
        for slot in self.body.slots.values() {
            if !self.module.types().is_storable(slot.ty) {
                self.report.invalid_type("a slot", slot.ty);
            }
            if let Some(align) = slot.align.filter(|align| !align.is_power_of_two()) {
                self.report.fail(VerifyCause::Alignment(align));
            }
        }
        for signature in self.body.signatures().values() {
            signature_faults(self.module, signature, |cause| self.report.fail(cause));
        }
    }

    fn find_constants(&mut self) {
        let (module, body) = (self.module, self.body);
        self.scopes.clear();
        self.scopes.extend((0..body.value_count()).map(Value::new).map(|value| {
            let (inst, ty) = (body.inst(value), body.ty(value));
            let is_well_formed = match inst.opcode {
                Opcode::Const => {
                    ty.is_scalar() || ty.has_zero() && module.types().is_value_type(ty)
                }
                Opcode::Any => module.types().is_value_type(ty),
                Opcode::Address if ty.is_reference() => is_function_reference(module, inst, ty),
                Opcode::Address => {
                    ty == Type::PTR && address_fault(module, inst.symbol(), inst.offset()).is_none()
                }
                Opcode::SlotAddress => ty == Type::PTR && body.slots.is_valid(inst.slot()),
                _ => false,
            };
            if is_well_formed { Scope::EVERYWHERE } else { Scope::NOWHERE }
        }));
    }

    fn params(&mut self, block: Block) {
        let body = self.body;
        (self.report.block, self.report.inst) = (Some(block), None);
        for (position, &param) in body.params(block).iter().enumerate() {
            let is_attached = body.opcode(param) == Opcode::Param
                && body.block_of_param(param) == block
                && body.inst(param).immediate() as usize == position;
            if !is_attached {
                self.report.fail(VerifyCause::Redefined(self.report.name(param)));
            } else if !self.module.types().is_value_type(body.ty(param)) {
                self.report.invalid_type("a parameter", body.ty(param));
            }
            self.scopes[param.index()] = Scope(block.as_bits());
        }
        if block == body.entry() {
            let expected = self.signature.params.iter().map(|param| param.ty);
            let params = body.params(block);
            if params.len() != expected.len() {
                return self.report.wrong_count("parameter", params.len(), expected.len() as u64);
            }
            params.iter().zip(expected).for_each(|(&param, ty)| self.expect_exactly(param, ty));
        }
    }

    fn instructions<const REACHABLE: bool>(&mut self, block: Block) {
        let body = self.body;
        let insts = body.insts(block);
        self.report.block = Some(block);
        let mut is_terminated = false;
        for (position, &inst) in insts.iter().enumerate() {
            if inst.index() >= self.scopes.len() {
                self.report.inst = None;
                self.report.fail(VerifyCause::Foreign(inst.to_string()));
                continue;
            }
            self.report.inst = Some((inst, position));
            if REACHABLE && self.is_plain(inst, block) {
                self.scopes[inst.index()] =
                    if body.ty(inst) == Type::VOID { Scope::VOID } else { Scope(block.as_bits()) };
                continue;
            }
            let next = insts.get(position + 1).copied();
            if self.uses::<REACHABLE>(inst, block) {
                self.instruction(inst, next);
            }
            if REACHABLE {
                self.define_results(inst, block);
            }
            if body.opcode(inst).is(Properties::TERMINATES) {
                is_terminated = true;
                match next {
                    Some(_) => self.report.fail(VerifyCause::EarlyTerminator),
                    None => self.edges::<REACHABLE>(inst, block),
                }
            }
        }
        if !is_terminated {
            self.report.inst = None;
            self.report.fail(VerifyCause::MissingTerminator);
        }
    }

    /// Whether this is a valid instruction of the commonest kinds, on scalars. What it does not accept gets the full
    /// check. It saves a third of the verifier's instructions on Lua.
    #[inline(always)]
    fn is_plain(&mut self, value: Value, block: Block) -> bool {
        let body = self.body;
        let (inst, ty) = (body.inst(value), body.ty(value));
        if self.scopes[value.index()] != Scope::NOWHERE {
            return false;
        }
        let has_no_flags = inst.flags == Flags::empty();
        match inst.opcode {
            Opcode::Load => {
                has_no_flags && ty.is_scalar() && self.operand_type(inst, 0, block) == Type::PTR
            }
            Opcode::Store => {
                has_no_flags
                    && ty == Type::VOID
                    && self.operand_type(inst, 0, block) == Type::PTR
                    && self.operand_type(inst, 1, block).is_scalar()
            }
            _ if inst.align().is_some() || !inst.opcode.allowed_flags().contains(inst.flags) => {
                false
            }
            Opcode::PtrAdd => {
                ty == Type::PTR
                    && self.operand_type(inst, 0, block) == Type::PTR
                    && self.operand_type(inst, 1, block).is_int()
            }
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor => {
                ty.is_int()
                    && self.operand_type(inst, 0, block) == ty
                    && self.operand_type(inst, 1, block) == ty
            }
            Opcode::Eq | Opcode::Ne | Opcode::Ult | Opcode::Ugt | Opcode::Slt | Opcode::Sgt => {
                let left = self.operand_type(inst, 0, block);
                ty == Type::I1 && left.is_int() && self.operand_type(inst, 1, block) == left
            }
            _ => false,
        }
    }

    /// The type of an operand; `void` if it cannot be used in `block`.
    #[inline(always)]
    fn operand_type(&mut self, inst: &Inst, index: usize, block: Block) -> Type {
        let operand = inst.operand(index);
        if self.is_available::<true>(operand, block) { self.body.ty(operand) } else { Type::VOID }
    }

    #[inline(always)]
    fn define_results(&mut self, inst: Value, block: Block) {
        let body = self.body;
        let is_usable =
            body.ty(inst) != Type::VOID && !body.opcode(inst).is(Properties::TERMINATES);
        let scope = if is_usable { Scope(block.as_bits()) } else { Scope::VOID };
        let earlier = std::mem::replace(&mut self.scopes[inst.index()], scope);
        if earlier != Scope::NOWHERE && !body.opcode(inst).is_floating() {
            self.report.fail(VerifyCause::Redefined(self.report.name(inst)));
        }
        if body.inst(inst).is_call() {
            for result in body.results(inst).skip(1).filter(|&later| body.call_of(later) == inst) {
                self.scopes[result.index()] = scope;
            }
        }
    }

    /// Checks that the operands of `inst` can be used in `block`, and tells whether their types are worth a look.
    #[inline]
    fn uses<const REACHABLE: bool>(&mut self, inst: Value, block: Block) -> bool {
        let mut are_typed = true;
        for (position, &value) in self.body.operands(inst).iter().enumerate() {
            if !self.is_available::<REACHABLE>(value, block)
                && !self.is_entity_operand(inst, position)
            {
                are_typed &= self.explain_use(value);
            }
        }
        are_typed
    }

    #[inline(always)]
    fn is_available<const REACHABLE: bool>(&mut self, value: Value, block: Block) -> bool {
        let scope = self.scopes.get(value.index()).copied().unwrap_or(Scope::NOWHERE);
        (scope == Scope(block.as_bits())) | (scope == Scope::EVERYWHERE)
            || scope.block().is_some_and(|scope| !REACHABLE || self.dominates(scope, block))
    }

    /// Unoptimised code seldom carries a value from block to block, so the tree is built when it does.
    #[inline]
    fn dominates(&mut self, scope: Block, block: Block) -> bool {
        if !std::mem::replace(&mut self.knows_dominators, true) {
            self.dominators.compute(self.cfg);
        }
        self.dominators.dominates(scope, block)
    }

    #[cold]
    fn explain_use(&mut self, value: Value) -> bool {
        let (body, report) = (self.body, &mut self.report);
        if value.index() >= body.value_count() {
            report.fail(VerifyCause::Foreign(value.to_string()));
            return false;
        }
        let (inst, ty) = (body.inst(value), body.ty(value));
        match inst.opcode {
            Opcode::Const | Opcode::Any => report.invalid_type("a constant", ty),
            Opcode::Entity => report.wrong_kind(value, "a value"),
            Opcode::Address if ty.is_reference() => match self.module.signature(inst.symbol()) {
                Some(_) => report.wrong_type(value, self.module.reference_type(inst.symbol())),
                None => {
                    report.wrong_symbol(inst.symbol(), "a function, so there is no reference to it")
                }
            },
            Opcode::Address | Opcode::SlotAddress if ty != Type::PTR => {
                report.invalid_type("an address", ty);
            }
            Opcode::Address
                if let Some(cause) = address_fault(self.module, inst.symbol(), inst.offset()) =>
            {
                report.fail(cause);
            }
            Opcode::SlotAddress => report.fail(VerifyCause::Foreign(inst.slot().to_string())),
            Opcode::Payload | Opcode::Exception => {
                report.fail(VerifyCause::OutsideHandler(inst.opcode))
            }
            Opcode::FrameBase => report.fail(VerifyCause::Opcode(inst.opcode)),
            _ if ty == Type::VOID => report.fail(VerifyCause::NoValue(report.name(value))),
            Opcode::Invoke | Opcode::InvokeIndirect => {
                report.fail(VerifyCause::OutsideReturnEdge(report.name(value)))
            }
            _ => {
                report.fail(VerifyCause::NotDominated(report.name(value)));
                return true;
            }
        }
        false
    }

    fn edges<const REACHABLE: bool>(&mut self, terminator: Value, block: Block) {
        let (body, found) = (self.body, self.body.edges(block).len());
        // Any further edges are handlers.
        let (plain, has_handlers) = match body.opcode(terminator).terminator_kind() {
            Some(TerminatorKind::Jump) => (1, false),
            Some(TerminatorKind::Branch) => (2, false),
            Some(TerminatorKind::Switch) => (body.operands(terminator).len(), false),
            Some(TerminatorKind::Return | TerminatorKind::Trap | TerminatorKind::Unreachable) => {
                (0, false)
            }
            Some(TerminatorKind::Invoke) => (1, true),
            Some(TerminatorKind::Throw) => (0, true),
            Some(TerminatorKind::Table) | None => return,
        };
        if found < plain || found > plain && !has_handlers {
            self.report.wrong_count("successor", found, plain as u64);
        }
        for (position, edge) in body.edges(block).enumerate() {
            let (to, args) = (body.destination(edge), body.args(edge));
            if has_handlers || body.has_handlers() {
                self.catch(edge, has_handlers && position >= plain);
            }
            let mut are_typed = true;
            for &arg in args {
                if !(has_handlers && self.is_defined_by(block, edge, arg)) {
                    are_typed &=
                        self.is_available::<REACHABLE>(arg, block) || self.explain_use(arg);
                }
            }
            if to.index() >= body.block_count() {
                self.report.fail(VerifyCause::Foreign(to.to_string()));
            } else if to == body.entry() {
                self.report.fail(VerifyCause::BranchToEntry);
            } else if args.len() != body.params(to).len() {
                self.report.fail(VerifyCause::BlockArguments {
                    block: body.names().block(to),
                    found: args.len(),
                    expected: body.params(to).len(),
                });
            } else if are_typed {
                for (&arg, &param) in args.iter().zip(body.params(to)) {
                    self.expect(arg, body.ty(param));
                }
            }
        }
    }
}
