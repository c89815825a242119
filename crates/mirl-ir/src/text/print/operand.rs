//! Writes operands. A literal shows its type only where its place would not give it that one.

use super::body::BodyPrinter;
use super::displaced;
use crate::body::Body;
use crate::ids::Edge;
use crate::notes::Anchor;
use crate::text::context::{self, Context};
use crate::text::number::{self, Words};
use crate::{Opcode, Type, Value};

impl BodyPrinter<'_> {
    pub(super) fn operands(&self, inst: Value) -> Vec<String> {
        let (body, operands) = (self.body, self.body.operands(inst));
        let mut shows_type = vec![true; operands.len()];
        if operands.iter().all(|&operand| self.has(operand)) {
            let context = Context::new(self.printer.module, self.function, body, inst);
            // From the last, so that of several literals it is the first that keeps its type.
            for (index, &operand) in operands.iter().enumerate().rev() {
                let suggested = context.operand(body, index, |other| shows_type[other]);
                shows_type[index] =
                    !self.can_omit_type(operand, suggested) || self.is_large_offset(inst, index);
            }
        }
        operands
            .iter()
            .zip(shows_type)
            .map(|(&value, shows_type)| self.operand(value, shows_type))
            .collect()
    }

    pub(super) fn successor(&self, edge: Edge) -> String {
        let (body, to) = (self.body, self.body.destination(edge));
        let args = body.args(edge).iter().enumerate().map(|(index, &arg)| {
            let suggested =
                (to.index() < body.block_count()).then(|| context::argument(body, to, index));
            self.operand(arg, !self.can_omit_type(arg, suggested))
        });
        match args.collect::<Vec<_>>().join(", ") {
            args if args.is_empty() => self.label(to),
            args => format!("{}({args})", self.label(to)),
        }
    }

    fn can_omit_type(&self, value: Value, suggested: Option<Type>) -> bool {
        let Some(suggested) = suggested.filter(|_| self.has(value)) else { return false };
        let ty = self.body.ty(value);
        match self.body.opcode(value) {
            Opcode::Any => suggested == ty,
            Opcode::Const if ty.is_reference() => context::null_type(Some(suggested)) == ty,
            Opcode::Const => suggested == ty || suggested == ty.lane_type(),
            _ => false,
        }
    }

    /// Whether this is an offset that the parser refuses without a type.
    fn is_large_offset(&self, inst: Value, index: usize) -> bool {
        let offset = self.body.operands(inst)[index];
        self.body.opcode(inst) == Opcode::PtrAdd
            && self.body.as_constant(offset).is_some_and(|bits| bits >> 31 != 0)
            && !literal(self.body, offset).starts_with(['-', '<'])
    }

    pub(super) fn operand(&self, value: Value, shows_type: bool) -> String {
        if !self.has(value) {
            return self.value_name(value);
        }
        let (inst, ty) = (self.body.inst(value), self.body.ty(value));
        let literal = match inst.opcode {
            Opcode::Const => literal(self.body, value),
            Opcode::Any => inst.opcode.to_string(),
            Opcode::Entity => return displaced(self.printer.symbol(inst.symbol()), inst.bits()),
            Opcode::Address if ty.is_reference() => {
                return format!("ref {}", self.printer.symbol(inst.symbol()));
            }
            Opcode::Address => return displaced(self.printer.symbol(inst.symbol()), inst.offset()),
            Opcode::SlotAddress => return displaced(self.slot_name(inst.slot()), inst.offset()),
            Opcode::FrameBase | Opcode::Exception => return inst.opcode.to_string(),
            Opcode::Payload => return format!("{} {}", inst.opcode, inst.immediate()),
            _ => return self.value_name(value),
        };
        match shows_type && number::own_type(&literal) != Some(ty) {
            true => format!("{} {literal}", self.printer.types.ty(ty)),
            false => literal,
        }
    }
}

/// The literal for a constant, without its type.
pub(crate) fn literal(body: &Body, value: Value) -> String {
    let ty = body.ty(value);
    if ty.is_reference() {
        return "null".to_owned();
    }
    if !ty.has_zero() {
        return Opcode::Const.to_string();
    }
    let (width, notation) = (ty.constant_lane_bits(), body.notes().notation(Anchor::Value(value)));
    let lane = |lane: u32| {
        let word = |start: u32| body.constant_field(value, lane * width + start, width - start);
        let words: Words = (0..width).step_by(64).map(word).collect();
        number::print(&words, ty.lane_type(), notation)
    };
    match ty.is_vector() {
        true => format!("<{}>", (0..ty.lane_count()).map(lane).collect::<Vec<_>>().join(", ")),
        false => lane(0),
    }
}
