//! Gathers the errors of one body, each at the place that is being looked at.
//!
//! Everything here is off the path of valid code, and is kept out of line.

use super::{VerifyCause, VerifyError};
use crate::body::Body;
use crate::{Block, Module, Opcode, Symbol, Type, Value};

pub(super) struct Report<'a> {
    pub(super) module: &'a Module,
    pub(super) body: &'a Body,
    function: Symbol,
    pub(super) block: Option<Block>,
    /// An instruction of the body, and its position in the block.
    pub(super) inst: Option<(Value, usize)>,
    errors: Vec<VerifyError>,
}

impl<'a> Report<'a> {
    pub(super) fn new(module: &'a Module, function: Symbol, body: &'a Body) -> Self {
        Self { module, body, function, block: None, inst: None, errors: Vec::new() }
    }

    #[inline]
    pub(super) fn count(&self) -> usize {
        self.errors.len()
    }

    /// The errors, in the order of their blocks.
    pub(super) fn into_errors(mut self) -> Vec<VerifyError> {
        self.errors.sort_by_key(VerifyError::block);
        self.errors
    }

    #[cold]
    pub(super) fn fail(&mut self, cause: VerifyCause) {
        let error = VerifyError::of_symbol(self.module, self.function, cause);
        self.errors.push(error.in_body(self.module, self.body, self.block, self.inst));
    }

    #[cold]
    pub(super) fn wrong_count(&mut self, what: &'static str, found: usize, expected: u64) {
        self.fail(VerifyCause::Count { what, found: found as u64, expected });
    }

    #[cold]
    pub(super) fn invalid_type(&mut self, what: &'static str, ty: Type) {
        self.fail(VerifyCause::InvalidType { what, found: self.module.type_name(ty) });
    }

    #[cold]
    pub(super) fn wrong_type(&mut self, value: Value, expected: Type) {
        self.wrong_class(value, &self.module.type_name(expected));
    }

    #[cold]
    pub(super) fn wrong_class(&mut self, value: Value, expected: &str) {
        let is_result = self.inst.is_some_and(|(inst, _)| inst == value);
        self.fail(VerifyCause::Type {
            what: if is_result { "the result".to_owned() } else { self.name(value) },
            found: self.module.type_name(self.body.ty(value)),
            expected: expected.to_owned(),
        });
    }

    #[cold]
    pub(super) fn wrong_kind(&mut self, value: Value, expected: &'static str) {
        self.fail(VerifyCause::WrongKind { found: self.name(value), expected });
    }

    #[cold]
    pub(super) fn wrong_symbol(&mut self, symbol: Symbol, expected: &'static str) {
        self.fail(super::declarations::wrong_symbol(self.module, symbol, expected));
    }

    /// Words for a value of the body.
    pub(super) fn name(&self, value: Value) -> String {
        let inst = self.body.inst(value);
        match inst.opcode {
            Opcode::Const => "the constant".to_owned(),
            Opcode::Any => "`any`".to_owned(),
            Opcode::Exception => "`exception`".to_owned(),
            Opcode::Payload => format!("`payload {}`", inst.immediate()),
            Opcode::Address | Opcode::Entity if self.module.get(inst.symbol()).is_some() => {
                format!("@{}", self.module.name(inst.symbol()))
            }
            Opcode::SlotAddress => self.body.names().slot(inst.slot()),
            _ => self.body.names().value(value),
        }
    }
}

impl VerifyError {
    /// The same error in a block, and at the instruction that has this position there.
    pub(crate) fn in_body(
        mut self,
        module: &Module,
        body: &Body,
        block: Option<Block>,
        inst: Option<(Value, usize)>,
    ) -> Self {
        let names = body.names();
        self.block = block.map(|block| (block, names.block(block)));
        self.instruction = inst.map(|(inst, position)| {
            let words = match body.ty(inst) {
                Type::VOID => format!("instruction {} (`{}`)", position + 1, body.opcode(inst)),
                _ => format!("`{} = {}`", names.value(inst), body.opcode(inst)),
            };
            (inst, words)
        });
        // A block has no origin of its own, so its last instruction or parameter stands in.
        let nearest = inst.map(|(inst, _)| inst).or_else(|| {
            let block = block?;
            body.insts(block).last().or(body.params(block).last()).copied()
        });
        let origin = nearest.filter(|v| v.index() < body.value_count()).map(|v| body.origin(v));
        self.position = origin.and_then(|origin| body.source_position(module.debug(), origin));
        let origin = origin.map(|origin| body.text_origin(origin));
        self.origin = origin.filter(|origin| origin.offset().is_some()).unwrap_or(self.origin);
        self
    }
}
