//! The text form of legal IR. It is for reading, and nothing parses it.
//!
//! Values, blocks and slots keep their numbers, so the verifier's messages can be looked up in it.

mod instruction;
mod regions;

use std::fmt::{self, Display, Formatter};

use mirl_abi::MachineType;
use mirl_ir::{Block, Param, SlotRole, Type, Value};

use self::instruction::Instruction;
use crate::LegalFunction;
use mirl_ir::internal::quote_name;

impl Display for LegalFunction<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (signature, body) = (self.signature(), self.body());
        writeln!(
            f,
            "func {}{} {{",
            quote_name('@', &self.name()),
            machine_type(&signature.params, &signature.results)
        )?;
        for (slot, room) in body.slots() {
            let role = match room.role {
                SlotRole::Plain => "",
                SlotRole::Buffer => ", buffer",
                SlotRole::Canary => ", canary",
            };
            writeln!(f, "  {slot}: size {}, align {}{role}", room.count, room.align.unwrap_or(1))?;
        }
        for &block in self.cfg().order() {
            writeln!(
                f,
                "{}:",
                label(block, body.params(block).iter().map(|&param| typed(*self, param)))
            )?;
            for &inst in body.instructions(block) {
                writeln!(f, "  {}", Instruction { function: *self, block, inst })?;
            }
        }
        writeln!(f, "}} regions {{")?;
        regions::write(f, *self)?;
        writeln!(f, "}}")
    }
}

/// Types between parentheses.
pub(crate) struct TypeList<'a>(pub(crate) &'a [Type]);

impl Display for TypeList<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "({})", list(self.0.iter().map(|&ty| type_name(ty))))
    }
}

fn type_name(ty: Type) -> String {
    MachineType::of(ty).map_or_else(|| ty.to_string(), |machine| machine.to_string())
}

fn machine_type(params: &[Param], results: &[Param]) -> String {
    let names = |params: &[Param]| list(params.iter().map(|param| type_name(param.ty)));
    match results {
        [] => format!("({})", names(params)),
        [_] => format!("({}) -> {}", names(params), names(results)),
        _ => format!("({}) -> ({})", names(params), names(results)),
    }
}

/// A value where it is defined.
fn typed(function: LegalFunction<'_>, value: Value) -> String {
    format!("{value}: {}", type_name(function.body().ty(value)))
}

/// A block with its parameters or arguments, if it has any.
fn label(block: Block, values: impl Iterator<Item = String>) -> String {
    match list(values) {
        values if values.is_empty() => block.to_string(),
        values => format!("{block}({values})"),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
