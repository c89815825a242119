//! The verifier of legal IR: the contract between the legaliser and a back end.
//!
//! It trusts nothing that is stored beside the body, and stops at the first fault. Blocks that cannot be reached
//! are not looked at. Cost: the dominator tree, one pass over the code, and one walk of the region tree.

mod calls;
mod declared;
mod error;
mod exceptions;
mod graph;
mod memory;
mod regions;
mod simd;
#[cfg(test)]
mod tests;
mod typing;
mod values;

use mirl_ir::analysis::Cfg;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Features, Opcode, Signature, Stage, Type, Value};

use self::error::{Fault, require};
pub use self::error::{Rule, RuleError};
use self::graph::Graph;
use self::values::Definitions;
use crate::{Context, LegalFunction};

impl LegalFunction<'_> {
    /// Checks the function against every [`Rule`] of legal IR.
    pub fn verify(self) -> Result<(), RuleError> {
        check(self).map_err(|fault| {
            let offset = fault.instruction.and_then(|(inst, _)| self.body().offset(inst));
            RuleError { function: self.name().into_owned(), offset, fault: Box::new(fault) }
        })
    }
}

fn check(function: LegalFunction<'_>) -> Result<(), Fault> {
    let (legal, cx) = (function.storage(), function.context());
    let graph = Graph::of(&legal.body)?;
    let checker = Checker {
        function,
        cx,
        body: &legal.body,
        cfg: &graph.cfg,
        signature: function.signature(),
        pointer: cx.target.pointer_int(),
        definitions: Definitions::of(&legal.body, &graph)?,
    };
    graph.cfg.order().iter().try_for_each(|&block| checker.block(block))?;
    graph.compare_with_stored(legal)?;
    regions::check(function)
}

/// Checks the instructions of one function.
struct Checker<'a> {
    function: LegalFunction<'a>,
    cx: &'a Context<'a>,
    body: &'a Body,
    cfg: &'a Cfg,
    /// The function's machine type.
    signature: Signature,
    pointer: Type,
    definitions: Definitions<'a>,
}

/// The place of an instruction: its block, and its position there.
type Place = (Block, usize);

impl Checker<'_> {
    fn block(&self, block: Block) -> Result<(), Fault> {
        self.params(block).map_err(|rule| Fault::in_block(block, rule))?;
        if self.body.insts(block).is_empty() {
            return Err(Fault::in_block(block, Rule::Terminator));
        }
        for (position, &inst) in self.body.insts(block).iter().enumerate() {
            let instruction = Some((inst, self.body.opcode(inst)));
            self.instruction(inst, (block, position)).map_err(|rule| Fault {
                block,
                instruction,
                rule,
            })?;
        }
        Ok(())
    }

    fn params(&self, block: Block) -> Result<(), Rule> {
        let params = self.body.params(block);
        params.iter().try_for_each(|&param| self.has_machine_type(param))?;
        if block != self.body.entry() {
            return Ok(());
        }
        self.fits_signature(params, &self.signature.params)
    }

    fn instruction(&self, inst: Value, place: Place) -> Result<(), Rule> {
        let opcode = self.body.opcode(inst);
        let is_legal = match opcode.stage() {
            Stage::Legal | Stage::Both => !opcode.is_floating(),
            Stage::Source => false,
        };
        require(is_legal, Rule::Stage)?;
        for &operand in self.body.operands(inst) {
            self.exists(operand)?;
            // The rule for the instruction's types finds an entity that is out of place.
            if self.body.opcode(operand) != Opcode::Entity {
                self.operand(operand, inst, place)?;
            }
        }
        self.body.results(inst).try_for_each(|result| self.has_machine_type(result))?;
        self.flags(inst)?;
        self.needs(features_of(opcode))?;
        self.typing(inst, place)
    }

    fn needs(&self, features: Features) -> Result<(), Rule> {
        let missing = features.difference(self.cx.target.features()).names().next();
        missing.map_or(Ok(()), |name| Err(Rule::Feature(name)))
    }

    /// Breaks the rule that `fault` makes of both lists, unless `values` have the types `expected`, or subtypes.
    fn have_types(
        &self,
        values: impl IntoIterator<Item = Value>,
        expected: impl IntoIterator<Item = Type>,
        fault: impl FnOnce(Vec<Type>, Vec<Type>) -> Rule,
    ) -> Result<(), Rule> {
        let found: Types = values.into_iter().map(|value| self.body.ty(value)).collect();
        let expected: Types = expected.into_iter().collect();
        let fits = |(&found, &expected)| self.cx.module.types().is_subtype(found, expected);
        if found.len() == expected.len() && found.iter().zip(&expected).all(fits) {
            Ok(())
        } else {
            Err(fault(found.to_vec(), expected.to_vec()))
        }
    }
}

type Types = smallvec::SmallVec<[Type; 8]>;

/// What an opcode needs whatever its types and flags. Vectors, atomics and calls have checks of their own.
fn features_of(opcode: Opcode) -> Features {
    const NEEDS: [(Opcode, Features); 5] = [
        (Opcode::SextPart, Features::SIGN_EXT),
        (Opcode::FptouiSat, Features::NONTRAPPING_FPTOINT),
        (Opcode::FptosiSat, Features::NONTRAPPING_FPTOINT),
        (Opcode::MemMove, Features::BULK_MEMORY_OPT),
        (Opcode::MemFill, Features::BULK_MEMORY_OPT),
    ];
    NEEDS.iter().find(|&&(user, _)| user == opcode).map_or(Features::empty(), |&(_, needed)| needed)
}
