//! The flags that say what is secret, for input that has no marks of its own.

use std::ops::Range;

use mirl::{Item, Module, Opcode, Options, Type};
use mirl_ir::internal::{Inst, ScopeInfo};

use crate::failure::Failure;
use crate::input::defined_function;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Constant time")]
pub(crate) struct Policy {
    /// A secret: parameter N of the IR (fn:N), what it points to (fn:*N), or those bytes (fn:*N[LO..HI])
    #[arg(long = "secret", value_name = "MARK", value_parser = mark)]
    secrets: Vec<Mark>,
    /// What is not secret after all, in the same forms
    #[arg(long = "public", value_name = "MARK", value_parser = mark)]
    publics: Vec<Mark>,
    /// A function whose result is public
    #[arg(long = "declassify", value_name = "fn:ret", value_parser = result)]
    declassified: Vec<String>,
    /// A source line of a function that may leak
    #[arg(long = "allow", value_name = "fn:LINE", value_parser = line)]
    allowed: Vec<(String, u32)>,
}

#[derive(Clone, Debug)]
struct Mark {
    function: String,
    position: u32,
    /// The bytes behind the parameter, if it is not its value that is meant.
    bytes: Option<Range<u64>>,
}

fn mark(text: &str) -> Result<Mark, &'static str> {
    let read = || {
        let (function, what) = text.rsplit_once(':')?;
        let (position, bytes) = match (what.strip_prefix('*'), what.split_once('[')) {
            (None, _) => (what, None),
            (Some(position), None) => (position, Some(0..u64::MAX)),
            (Some(_), Some((position, bounds))) => {
                let (start, end) = bounds.strip_suffix(']')?.split_once("..")?;
                let bytes = start.parse().ok()?..if end.is_empty() {
                    u64::MAX
                } else {
                    end.parse().ok()?
                };
                (&position[1..], Some(Some(bytes).filter(|bytes| !bytes.is_empty())?))
            }
        };
        Some(Mark { function: function.to_owned(), position: position.parse().ok()?, bytes })
    };
    read().ok_or("a mark is fn:N, fn:*N or fn:*N[LO..HI], with LO below HI")
}

fn result(text: &str) -> Result<String, &'static str> {
    text.strip_suffix(":ret")
        .map(str::to_owned)
        .ok_or("only a result can be declassified, as fn:ret")
}

fn line(text: &str) -> Result<(String, u32), &'static str> {
    let read = text
        .rsplit_once(':')
        .and_then(|(function, line)| Some((function.to_owned(), line.parse().ok()?)));
    read.ok_or("a place is fn:LINE")
}

impl Policy {
    pub(crate) fn is_empty(&self) -> bool {
        self.secrets.is_empty()
            && self.publics.is_empty()
            && self.declassified.is_empty()
            && self.allowed.is_empty()
    }

    /// Marks the module, and adds the allowed leaks to `options`.
    pub(crate) fn apply(&self, module: &mut Module, options: Options) -> Result<Options, Failure> {
        self.secrets.iter().try_for_each(|mark| mark.apply(module, true))?;
        self.publics.iter().try_for_each(|mark| mark.apply(module, false))?;
        self.declassified.iter().try_for_each(|function| declassify_results(module, function))?;
        self.allowed.iter().try_fold(options, |options, (function, line)| {
            // One that the front end has inlined everywhere has no symbol.
            let is_named = |scope: &ScopeInfo| matches!(scope, ScopeInfo::Function(own) if own.name == *function);
            if !module.debug().scopes.values().any(is_named) {
                defined_function(module, function)?;
            }
            Ok(options.allow_leak(function, *line))
        })
    }
}

impl Mark {
    fn apply(&self, module: &mut Module, is_secret: bool) -> Result<(), Failure> {
        let (Self { function: name, position, bytes }, symbol) =
            (self, defined_function(module, &self.function)?);
        let Item::Function(function) = &mut module.declaration_mut(symbol).item else {
            unreachable!("it has a body")
        };
        let params = &function.signature.params;
        let secrets = function.constant_time.take().unwrap_or_default();
        function.constant_time = Some(match (params.get(*position as usize), bytes) {
            (None, _) => {
                return Err(Failure::wrong_call(format_args!(
                    "`{name}` has no parameter {position}; it has {}, counted from 0",
                    params.len()
                )));
            }
            (Some(_), None) => secrets.value(*position, is_secret),
            (Some(param), Some(bytes)) if param.ty == Type::PTR => {
                secrets.pointee(*position, bytes.clone(), is_secret)
            }
            (Some(_), Some(_)) => {
                return Err(Failure::wrong_call(format_args!(
                    "parameter {position} of `{name}` is not a pointer"
                )));
            }
        });
        Ok(())
    }
}

/// Puts a `declassify` before each return. The module has been verified.
fn declassify_results(module: &mut Module, name: &str) -> Result<(), Failure> {
    let symbol = defined_function(module, name)?;
    let results = module.signature(symbol).map_or(&[][..], |signature| &signature.results);
    if results.is_empty() || results.iter().any(|result| result.ty.is_aggregate()) {
        return Err(Failure::wrong_call(format_args!(
            "`{name}` has no result that is a number or a pointer"
        )));
    }
    let mut body = module.stored_body(symbol).expect("it is defined").clone();
    for block in body.blocks() {
        let mut insts = body.insts(block).to_vec();
        let Some(ret) = insts.pop_if(|last| body.opcode(*last) == Opcode::Ret) else { continue };
        body.cursor = body.origin(ret);
        for position in 0..body.operands(ret).len() {
            let result = body.operands(ret)[position];
            body.operands_mut(ret)[position] = *insts
                .push_mut(body.make(Inst::new(Opcode::Declassify, &[result]), body.ty(result)));
        }
        insts.push(ret);
        body.set_insts(block, &insts);
    }
    module.set_body(symbol, body);
    Ok(())
}
