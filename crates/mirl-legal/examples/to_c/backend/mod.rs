//! Writes a whole module: its memory, its table of functions, each function with the helpers that it calls, and
//! the list of exports.
//!
//! The back end has no vectors, threads, tail calls, several results, imports or constructors. A row without the
//! features for the first four has the legaliser do without them, and whatever is left is refused by name.

mod expression;
mod function;
mod image;

use std::collections::HashSet;
use std::fmt::Display;

use mirl_abi::MachineType;
use mirl_ir::{Linkage, Module, Signature, Symbol, Target, Type, Verifier};
use mirl_legal::{Context, FunctionId, Helper, LegalFunction, Legaliser};

use self::image::Image;

/// Why there is no C program.
pub(crate) type Error = Box<dyn std::error::Error>;

/// The error for a module that needs `what`.
fn lacks(what: impl Display) -> Error {
    format!("the C back end lacks {what}").into()
}

pub(crate) fn write_program(module: &Module, target: &Target) -> Result<String, Error> {
    module.verify()?;
    if !module.constructors().is_empty() {
        return Err(lacks("constructors"));
    }
    let cx = Context::new(module, target)?;
    let image = Image::new(&cx)?;
    let (mut verifier, mut legaliser) = (Verifier::new(), Legaliser::new(&cx));
    let mut program = Program::default();
    for symbol in cx.functions() {
        let body = module.body(symbol).expect("a verified module has all its bodies");
        program.add(legaliser.function(verifier.function(module, symbol, body)?)?, &image)?;
    }
    while let Some(helper) = program.pending.pop() {
        program.add(legaliser.helper(helper)?, &image)?;
    }

    let Program { prototypes, table, definitions, exports, .. } = program;
    Ok(format!(
        "{runtime}\n{declarations}{prototypes}\nconst struct slot table[{slots}] = {{\n{table}}};\n\n\
         {definitions}const struct export exports[] = {{\n{exports}{{0}}\n}};\n\n{initialise}",
        runtime = include_str!("runtime.c"),
        declarations = image.declarations,
        slots = image.table_size,
        initialise = image.initialise,
    ))
}

/// The parts of the program so far.
#[derive(Default)]
struct Program {
    prototypes: String,
    table: String,
    definitions: String,
    exports: String,
    /// Every helper that is called, and those of them that are not built yet.
    helpers: HashSet<Helper>,
    pending: Vec<Helper>,
}

impl Program {
    fn add(&mut self, function: LegalFunction<'_>, image: &Image) -> Result<(), Error> {
        let (name, signature) = (function_name(function.id()), function.signature());
        self.prototypes += &format!("static {};\n", declarator(&name, &signature)?);
        self.definitions += &function::write(function, image)?;
        let called = function.libcalls().iter().filter_map(|libcall| libcall.helper);
        self.pending.extend(called.filter(|&helper| self.helpers.insert(helper)));

        let FunctionId::Symbol(symbol) = function.id() else { return Ok(()) };
        let (slot, ty) = (image.address(symbol), declarator("", &signature)?);
        self.table += &format!("[{slot}] = {{(void (*)(void)){name}, \"{ty}\"}},\n");
        if function.context().module().declaration(symbol).linkage != Linkage::Local {
            self.export(symbol, &function.name(), &signature)?;
        }
        Ok(())
    }

    /// Lets `main` call a function, through one that takes and gives bits.
    fn export(&mut self, symbol: Symbol, name: &str, signature: &Signature) -> Result<(), Error> {
        let mut args = Vec::new();
        for (position, param) in signature.params.iter().enumerate() {
            args.push(format!("as_{}(bits[{position}])", c_type(param.ty)?));
        }
        let call = format!("{}({})", function_name(FunctionId::Symbol(symbol)), args.join(", "));
        let result = match signature.results.first() {
            Some(result) => format!("bits_of_{}({call})", c_type(result.ty)?),
            None => format!("{call}, 0"),
        };
        self.definitions +=
            &format!("static u64 export_{symbol}(const u64 *bits) {{ return {result}; }}\n\n");
        self.exports +=
            &format!("{{{}, {}, export_{symbol}}},\n", string(name.as_bytes()), args.len());
        Ok(())
    }
}

fn function_name(id: FunctionId) -> String {
    match id {
        FunctionId::Symbol(symbol) => symbol.to_string(),
        FunctionId::Helper(helper) => helper.name().trim_start_matches('_').replace('.', "_"),
    }
}

fn c_type(ty: Type) -> Result<&'static str, Error> {
    match MachineType::of(ty).expect("legal IR has only machine types") {
        MachineType::I32 => Ok("u32"),
        MachineType::I64 => Ok("u64"),
        MachineType::F32 => Ok("f32"),
        MachineType::F64 => Ok("f64"),
        MachineType::V128 => Err(lacks("the type `v128`")),
        MachineType::Reference(_) => Err(lacks("references")),
    }
}

fn result_type(signature: &Signature) -> Result<&'static str, Error> {
    match signature.results[..] {
        [] => Ok("void"),
        [result] => c_type(result.ty),
        _ => Err(lacks("functions with several results")),
    }
}

/// Declares `name` as a function of this machine type, whose parameters are `p0`, `p1` and so on.
fn declarator(name: &str, signature: &Signature) -> Result<String, Error> {
    let mut params = Vec::new();
    for (position, param) in signature.params.iter().enumerate() {
        params.push(format!("{} p{position}", c_type(param.ty)?));
    }
    let params = if params.is_empty() { "void".to_owned() } else { params.join(", ") };
    Ok(format!("{} {name}({params})", result_type(signature)?))
}

/// A string literal for any bytes.
fn string(bytes: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(spell).collect::<String>())
}
