//! Validates a listing as an engine would, and turns its scopes into labels.
//!
//! This asks more than an engine does: a branch leaves nothing on the stack but what its target takes. So
//! whoever follows the flat code never has to unwind the stack.

use cranelift_entity::{PrimaryMap, entity_impl};
use mirl_abi::MachineType;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Catch, Flags, Opcode, TerminatorKind, Type, Types, Value};
use mirl_legal::LegalFunction;

use super::{Fault, Instr, Listing, Op};
use crate::control::Kind;
use crate::stackify::stack_operands;
use crate::terminator::may_throw;
use crate::types::{is_non_null, machine_type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(u32);
entity_impl!(Label);

/// An instruction of code without scopes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Flat {
    Op(Op),
    /// Runs an instruction that may throw, within this one of the [`FlatCode::tries`].
    Throwing(Value, Option<usize>),
    Start(Block),
    Goto(Label),
    /// Takes a condition, and goes to the label if its truth is the one given.
    GotoIf(bool, Label),
    /// Runs a test of a reference, and goes to the label if its success is the one given.
    GotoOnCast(Value, bool, Label),
    Table(Vec<Label>),
    /// The end of the function.
    Exit,
    /// A trap, or what follows a tail call.
    Stop,
}

#[derive(Debug, Default)]
pub(super) struct FlatCode {
    pub(super) instrs: Vec<Flat>,
    pub(super) positions: PrimaryMap<Label, usize>,
    pub(super) tries: Vec<Try>,
}

#[derive(Debug)]
pub(super) struct Try {
    pub(super) clauses: Vec<Clause>,
    /// Whether another `try_table` stands around this one.
    pub(super) is_nested: bool,
}

#[derive(Debug)]
pub(super) struct Clause {
    pub(super) catch: Catch,
    pub(super) with_ref: bool,
    pub(super) target: Label,
    /// What a branch to the target takes.
    pub(super) types: Vec<MachineType>,
}

struct Scope {
    kind: Kind,
    results: Vec<MachineType>,
    /// The height of the stack outside. Nothing inside can reach below it.
    floor: usize,
    target: Label,
    /// Where an `if` goes when its condition fails, until its `else` is met.
    second_arm: Option<Label>,
    /// Whether the last instruction never ends, after which any stack fits.
    is_dead: bool,
    /// The innermost `try_table` that this scope is, or stands in.
    within: Option<usize>,
    /// The locals without null that were first written in this scope, and so can be read only here.
    written: Vec<u32>,
}

struct Flattener<'a> {
    function: LegalFunction<'a>,
    types: &'a Types,
    body: &'a Body,
    listing: &'a Listing,
    stack: Vec<MachineType>,
    is_readable: Vec<bool>,
    scopes: Vec<Scope>,
    code: FlatCode,
}

pub(super) fn flatten(function: LegalFunction<'_>, listing: &Listing) -> Result<FlatCode, Fault> {
    let (stack, scopes, code) = Default::default();
    let (types, body) = (function.context().module().types(), &function.storage().body);
    let params = body.params(body.entry()).len();
    let locals = listing.locals.iter().enumerate();
    let is_readable =
        locals.map(|(index, local)| index < params || !is_non_null(local.ty())).collect();
    let mut flattener =
        Flattener { function, types, body, listing, stack, is_readable, scopes, code };
    flattener.open(Kind::Block, listing.results.clone());
    for (position, instr) in listing.instrs.iter().enumerate() {
        if let Instr::Op(Op::Set(local) | Op::Tee(local)) = instr
            && listing.frame_locals.contains(local)
        {
            return Err(Fault::FrameLocal(position));
        }
        flattener.instr(instr).ok_or(Fault::Stack(position))?;
    }
    if !flattener.scopes.is_empty() {
        return Err(Fault::Stack(listing.instrs.len()));
    }
    flattener.code.instrs.push(Flat::Exit);
    Ok(flattener.code)
}

/// Each method returns `None` if the instruction is not valid where it stands.
impl Flattener<'_> {
    fn instr(&mut self, instr: &Instr) -> Option<()> {
        match *instr {
            Instr::Op(op) => self.op(op)?,
            Instr::Start(block) => self.code.instrs.push(Flat::Start(block)),
            Instr::Try(ref results, ref clauses) => self.open_try(results, clauses)?,
            Instr::Open(kind, ref results) => {
                if kind == Kind::If {
                    self.pop(MachineType::I32)?;
                }
                self.open(kind, results.clone());
            }
            Instr::Else => self.second_arm()?,
            Instr::End => self.close()?,
            Instr::Br(depth) => self.add_last(Flat::Goto(self.target(depth)?))?,
            Instr::BrIf(depth) => {
                self.pop(MachineType::I32)?;
                self.code.instrs.push(Flat::GotoIf(true, self.target(depth)?));
            }
            Instr::BrOnCast(test, on_success, depth) => {
                self.branch_on_cast(test, on_success, depth)?
            }
            Instr::BrTable(ref depths) => {
                self.pop(MachineType::I32)?;
                let targets = depths.iter().map(|&depth| self.target(depth));
                self.add_last(Flat::Table(targets.collect::<Option<_>>()?))?;
            }
            Instr::Return => self.instr(&Instr::Br(self.scopes.len().checked_sub(1)? as u32))?,
            Instr::Unreachable => self.add_last(Flat::Stop)?,
        }
        Some(())
    }

    fn op(&mut self, op: Op) -> Option<()> {
        let (body, locals) = (self.body, &self.listing.locals);
        if let Op::Run(inst) = op
            && may_throw(body, inst)
        {
            self.code.instrs.push(Flat::Throwing(inst, self.scopes.last()?.within));
        } else {
            self.code.instrs.push(Flat::Op(op));
        }
        match op {
            Op::Literal(value) if body.opcode(value) == Opcode::Any => {
                self.stack.push(machine_type(body.ty(value).with_null(true)));
            }
            Op::Literal(value) => self.stack.push(machine_type(body.ty(value))),
            Op::Number(_) => self.stack.push(MachineType::I32),
            Op::Run(inst) | Op::RunSwapped(inst) => {
                if op == Op::RunSwapped(inst) {
                    self.stack.last_chunk_mut::<2>()?.reverse();
                }
                for (position, operand) in stack_operands(body, inst).rev() {
                    let ty = body.ty(operand);
                    let takes_null =
                        is_non_null(ty) && !self.function.needs_non_null(inst, position);
                    self.pop(machine_type(if takes_null { ty.with_null(true) } else { ty }))?;
                }
                self.stack.extend(body.results(inst).map(|result| machine_type(body.ty(result))));
                let is_throw = body.opcode(inst).terminator_kind() == Some(TerminatorKind::Throw);
                if is_throw || body.inst(inst).flags.contains(Flags::MUST_TAIL) {
                    self.add_last(Flat::Stop)?;
                }
            }
            Op::Not => self.keep(MachineType::I32)?,
            Op::NonNull => {
                let ty = self.pop_reference()?;
                self.stack.push(MachineType::Reference(ty.with_null(false)));
            }
            Op::Get(local) => {
                self.stack.push(
                    *locals.get(local as usize).filter(|_| self.is_readable[local as usize])?,
                );
            }
            Op::Set(local) | Op::Tee(local) => {
                let ty = *locals.get(local as usize)?;
                self.pop(ty)?;
                self.stack.extend((op == Op::Tee(local)).then_some(ty));
                if !std::mem::replace(&mut self.is_readable[local as usize], true) {
                    self.scopes.last_mut()?.written.push(local);
                }
            }
            Op::Drop => self.pop(*self.stack.last()?)?,
        }
        Some(())
    }

    fn pop(&mut self, expected: MachineType) -> Option<()> {
        let is_in_scope = self.stack.len() > self.scopes.last()?.floor;
        let found = self.stack.pop()?;
        (is_in_scope && self.fit(&[found], &[expected])).then_some(())
    }

    fn pop_reference(&mut self) -> Option<Type> {
        let found = *self.stack.last()?;
        self.pop(found).map(|()| found.ty()).filter(|ty| ty.is_reference())
    }

    fn fit(&self, found: &[MachineType], expected: &[MachineType]) -> bool {
        let mut pairs = found.iter().zip(expected);
        found.len() == expected.len()
            && pairs.all(|(found, expected)| self.types.is_subtype(found.ty(), expected.ty()))
    }

    fn branch_on_cast(&mut self, test: Value, on_success: bool, depth: u32) -> Option<()> {
        let (inst, own) = (self.body.inst(test), self.pop_reference()?);
        let (success, failure) = match inst.opcode == Opcode::RefIsNull {
            true => (Some(own.with_null(false)), None),
            false => (Some(inst.tested_type()), Some(self.types.top(own.heap_type()?).nullable())),
        };
        let (taken, left) = if on_success { (success, failure) } else { (failure, success) };
        let height = self.stack.len();
        self.stack.extend(taken.map(MachineType::Reference));
        self.code.instrs.push(Flat::GotoOnCast(test, on_success, self.target(depth)?));
        self.stack.truncate(height);
        self.stack.extend(left.map(MachineType::Reference));
        Some(())
    }

    /// Takes an operand, and leaves one of the same type.
    fn keep(&mut self, expected: MachineType) -> Option<()> {
        self.pop(expected).map(|()| self.stack.push(expected))
    }

    /// The label at `depth`, if the stack holds just what a branch there takes.
    fn target(&self, depth: u32) -> Option<Label> {
        let scope = self.scopes.iter().nth_back(depth as usize)?;
        let taken = if scope.kind == Kind::Loop { &[][..] } else { &scope.results };
        let is_in_scope = scope.floor == self.scopes.last()?.floor;
        (is_in_scope && self.fit(&self.stack[scope.floor..], taken)).then_some(scope.target)
    }

    /// Adds an instruction after which control does not go on.
    fn add_last(&mut self, instr: Flat) -> Option<()> {
        let scope = self.scopes.last_mut()?;
        scope.is_dead = true;
        self.stack.truncate(scope.floor);
        self.code.instrs.push(instr);
        Some(())
    }

    fn open(&mut self, kind: Kind, results: Vec<MachineType>) {
        // A loop's label stays here, and any other is moved when its scope ends.
        let mut new_label = || self.code.positions.push(self.code.instrs.len());
        let (target, second_arm) = (new_label(), (kind == Kind::If).then(new_label));
        self.code.instrs.extend(second_arm.map(|label| Flat::GotoIf(false, label)));
        let (floor, within) = (self.stack.len(), self.scopes.last().and_then(|outer| outer.within));
        self.scopes.push(Scope {
            kind,
            results,
            floor,
            target,
            second_arm,
            is_dead: false,
            within,
            written: Vec::new(),
        });
    }

    fn open_try(&mut self, results: &[MachineType], clauses: &[(Catch, bool, u32)]) -> Option<()> {
        let clause = |&(catch, with_ref, depth): &(Catch, bool, u32)| {
            let scope = self.scopes.iter().nth_back(depth as usize)?;
            let types = if scope.kind == Kind::Loop { Vec::new() } else { scope.results.clone() };
            (scope.floor == self.stack.len()).then_some(Clause {
                catch,
                with_ref,
                target: scope.target,
                types,
            })
        };
        let clauses = clauses.iter().map(clause).collect::<Option<_>>()?;
        self.open(Kind::Block, results.to_vec());
        let outer = self.scopes.last_mut()?.within.replace(self.code.tries.len());
        self.code.tries.push(Try { clauses, is_nested: outer.is_some() });
        Some(())
    }

    fn second_arm(&mut self) -> Option<()> {
        let scope = self.leave_scope()?;
        self.code.instrs.push(Flat::Goto(scope.target));
        self.place(scope.second_arm?);
        self.scopes.push(Scope { second_arm: None, is_dead: false, ..scope });
        Some(())
    }

    fn close(&mut self) -> Option<()> {
        let scope = self.leave_scope()?;
        if let Some(missing_arm) = scope.second_arm {
            scope.results.is_empty().then(|| self.place(missing_arm))?;
        }
        if scope.kind != Kind::Loop {
            self.place(scope.target);
        }
        self.stack.extend(scope.results);
        Some(())
    }

    /// Takes the innermost scope, and its results from the stack.
    fn leave_scope(&mut self) -> Option<Scope> {
        let mut scope = self.scopes.pop()?;
        scope.written.drain(..).for_each(|local| self.is_readable[local as usize] = false);
        let left = self.stack.split_off(scope.floor);
        (self.fit(&left, &scope.results) || scope.is_dead && left.is_empty()).then_some(scope)
    }

    fn place(&mut self, label: Label) {
        self.code.positions[label] = self.code.instrs.len();
    }
}
