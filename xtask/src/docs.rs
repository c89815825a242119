//! Writes the table of opcodes in `docs/ir.md` from the opcodes' own rows.

use std::path::Path;

use mirl_ir::internal::{Class, Shape, Width};
use mirl_ir::{Opcode, TerminatorKind, Type};

use crate::{Result, generated};

const PAGE: &str = "docs/ir.md";
const START: &str = "<!-- Written by `cargo xtask docs`. -->\n";
const END: &str = "<!-- End of the written part. -->";

pub(crate) fn run(root: &Path, check: bool) -> Result {
    let page = with_table(&generated::read(root, PAGE)?);
    let page = page.ok_or(format!("{PAGE} lacks the marks around its table of opcodes"))?;
    generated::update(root, PAGE, &page, "docs", check)
}

fn with_table(page: &str) -> Option<String> {
    let (before, rest) = page.split_once(START)?;
    let (_, after) = rest.split_once(END)?;
    let rows: String = Opcode::all().filter_map(row).collect();
    Some(format!(
        "{before}{START}\n| Opcode | Types | Flags | Meaning |\n|---|---|---|---|\n{rows}\n{END}{after}"
    ))
}

fn row(opcode: Opcode) -> Option<String> {
    let align = opcode.takes_alignment().then_some("align");
    let flags: Vec<_> =
        opcode.allowed_flags().names().chain(align).map(|flag| format!("`{flag}`")).collect();
    Some(format!(
        "| `{opcode}` | {} | {} | {} |\n",
        types(opcode)?,
        flags.join(" "),
        opcode.summary()
    ))
}

/// The operands and result of an opcode, if a front end can write it as an instruction.
fn types(opcode: Opcode) -> Option<String> {
    use Shape::*;
    use TerminatorKind::*;
    let fixed = match opcode.shape() {
        Floating | Lowered(_) | Terminator(Table) => return None,
        Unary(class) => return Some(format!("{0} → {0}", letter(class))),
        Binary(class) => return Some(format!("{0}, {0} → {0}", letter(class))),
        Ternary(class) => return Some(format!("{0}, {0}, {0} → {0}", letter(class))),
        Test(class) => return Some(format!("{0}, {0} → i1", letter(class))),
        Reduce(class) => return Some(format!("vector of {0} → {0}", letter(class))),
        Update(class) => return Some(format!("ptr, {0} → {0}", letter(class))),
        Convert(from, to, width) => return Some(conversion(from, to, width)),
        Fixed(operands, result) => return Some(signature(operands, result)),
        Declared(..) => return Some(opcode.operand_names().join(", ")),
        Scale => "F, i32 → F",
        Exponent => "F → i32",
        PtrAdd => "ptr, I → ptr",
        Select => "i1, T, T → T",
        Splat => "S → vector of S",
        Shuffle => "vector, vector, indices → vector",
        Make => "members → T",
        Extract => "T, I → member",
        Insert => "T, I, member → T",
        Load | NextArgument => "ptr → T",
        Store => "ptr, T",
        Exchange => "ptr, A, A → A",
        Wait => "ptr, i32 or i64, i64 → i32",
        Copy => "ptr, ptr, I",
        Fill => "ptr, i8, I",
        Allocate => "I → ptr",
        Query => "→ I",
        Consume => "any operands",
        GetGlobal => "→ T",
        SetGlobal => "T",
        Call => "arguments → results",
        CallIndirect => "callee, arguments → results",
        Terminator(Branch) => "i1",
        Terminator(Switch) => "I, distinct constants",
        Terminator(Invoke) => "arguments → results",
        Terminator(Throw) => "payload, or exn",
        Terminator(Return) => "results",
        Terminator(Jump | Trap | Unreachable) => "",
    };
    Some(fixed.to_owned())
}

fn conversion(from: Class, to: Class, width: Width) -> String {
    let (from, to) = (letter(from), letter(to));
    match width {
        Width::Narrower => format!("{from} → narrower {to}"),
        Width::Wider => format!("{from} → wider {to}"),
        Width::Free => format!("{from} → {to}"),
        Width::SameTotal => format!("{from} → {to} of as many bits"),
    }
}

fn signature(operands: &[Type], result: Type) -> String {
    let operands = operands.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
    if result == Type::VOID {
        operands
    } else {
        format!("{operands} → {result}").trim_start().to_owned()
    }
}

fn letter(class: Class) -> &'static str {
    match class {
        Class::Int => "I",
        Class::Float => "F",
        Class::Ptr => "ptr",
        Class::IntOrPtr => "A",
        Class::Number => "N",
        Class::Scalar => "S",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_of_opcodes_is_up_to_date() {
        super::run(&super::Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), true).unwrap();
    }
}
