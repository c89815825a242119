//! `mirl abi`: how each argument and result of one signature travels.

use mirl::abi::{Abi, MachineType, Parts, Passing};
use mirl::{Convention, Extension, Module, Param, Signature, Target, Type};

use super::target;
use crate::failure::Failure;
use crate::source::Source;
use crate::{arguments, output};

const HEADER: &str = "mirl 1\n";
const DECLARATION: &str = "\nimport func @f";

pub(crate) fn abi(arguments: &arguments::Abi) -> Result<(), Failure> {
    let target =
        target::chosen(&arguments.machine, || Target::named("wasm32").map_err(Failure::new))?;
    let module = read(&arguments.signature)?;
    let signature = module.find("f").and_then(|function| module.signature(function));
    let signature = signature.ok_or_else(|| Failure::new("this is no signature"))?;
    let explainer = Explainer { abi: Abi::new(module.types(), &target), module: &module };
    output::print(explainer.signature(signature).as_bytes())
}

/// Reads type definitions and a signature as a module that declares one function.
fn read(text: &str) -> Result<Module, Failure> {
    let source = Source::new("<signature>".to_owned(), text.as_bytes().to_vec().leak());
    let start = text.find('(').ok_or_else(|| {
        Failure::at(&source, Some(0), "a signature has parentheses, as in `(i32, ptr) -> f64`")
    })?;
    // Each definition gets its own line, and every byte keeps its offset.
    let definitions = text[..start].replace(" type ", "\ntype ");
    let fault = |offset: usize, message: String| {
        let offset = offset.saturating_sub(HEADER.len());
        let offset = offset.saturating_sub(DECLARATION.len()).max(offset.min(start));
        Failure::at(&source, Some(offset), message)
    };
    let module = Module::parse(&[HEADER, &definitions, DECLARATION, &text[start..]].concat())
        .map_err(|error| fault(error.offset(), error.to_string()))?;
    module.verify().map_err(|errors| fault(HEADER.len() + start, errors[0].cause().to_string()))?;
    Ok(module)
}

struct Explainer<'a> {
    abi: Abi,
    module: &'a Module,
}

impl Explainer<'_> {
    fn signature(&self, signature: &Signature) -> String {
        let lowered = self.abi.lower(signature);
        let mut text = format!("({}) -> ({})\n", list(&lowered.params), list(&lowered.results));
        for (index, param) in signature.params.iter().enumerate() {
            text +=
                &self.line("argument", index, param, &self.passing(signature.convention, param));
        }
        if signature.variadic {
            text += "variadic arguments: in a buffer, whose address is the last parameter\n";
        }
        for (index, result) in signature.results.iter().enumerate() {
            let way = if self.abi.returns_in_memory(signature) {
                "in memory, whose address is the first parameter".to_owned()
            } else {
                self.passing(signature.convention, result)
            };
            text += &self.line("result", index, result, &way);
        }
        text
    }

    fn line(&self, role: &str, index: usize, param: &Param, way: &str) -> String {
        if param.ty == Type::EXN {
            return format!("{role} {index}, {}: as a reference\n", param.ty);
        }
        let (ty, layout) = (self.module.display_type(param.ty), self.abi.layouts().of(param.ty));
        format!("{role} {index}, {ty} (size {}, align {}): {way}\n", layout.size, layout.align)
    }

    fn passing(&self, convention: Convention, param: &Param) -> String {
        match self.abi.passing(convention, param.ty) {
            Passing::Ignored => "ignored, as it holds nothing".to_owned(),
            Passing::Direct(scalar) => {
                let Parts { ty, count, .. } = self.abi.parts(scalar);
                let count = if count == 1 { String::new() } else { format!("{count} x ") };
                let extension = match param.extension {
                    Extension::Zero => ", zero-extended",
                    Extension::Sign => ", sign-extended",
                    _ => "",
                };
                format!("as {count}{}{extension}", machine_name(ty))
            }
            Passing::ByReference => "by the address of a copy".to_owned(),
            Passing::Expanded => {
                let cells = self.abi.cells(param.ty).unwrap_or_default().iter();
                let cells: Vec<_> = cells.map(|it| format!("{} at {}", it.ty, it.offset)).collect();
                format!("as its cells: {}", cells.join(", "))
            }
        }
    }
}

fn list(values: &[Param]) -> String {
    values.iter().map(|value| machine_name(value.ty)).collect::<Vec<_>>().join(", ")
}

fn machine_name(ty: Type) -> String {
    if ty == MachineType::V128.ty() { "v128".to_owned() } else { ty.to_string() }
}
