//! The flags that say what is secret, for input that has no secret annotations of its own.

use std::ops::Range;

use mirl::{Item, Module, ModuleSource, Options, Overlay, Type};

use crate::failure::Failure;
use crate::input::defined_function;
use crate::source::Source;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Constant time")]
pub(crate) struct Policy {
    /// A secret: parameter N of the IR (fn:N), what it points to (fn:*N), or those bytes (fn:*N[LO..HI])
    #[arg(long = "secret", value_name = "MARK", value_parser = annotation)]
    secrets: Vec<Annotation>,
    /// What is not secret after all, in the same forms
    #[arg(long = "public", value_name = "MARK", value_parser = annotation)]
    publics: Vec<Annotation>,
    /// A function whose result is public
    #[arg(long = "declassify", value_name = "fn:ret", value_parser = result)]
    declassified: Vec<String>,
    /// A source line of a function that may leak
    #[arg(long = "allow", value_name = "fn:LINE", value_parser = line)]
    allowed: Vec<(String, u32)>,
}

#[derive(Clone, Debug)]
struct Annotation {
    function: String,
    position: u32,
    /// The bytes behind the parameter, if it is not its value that is meant.
    bytes: Option<Range<u64>>,
}

fn annotation(text: &str) -> Result<Annotation, &'static str> {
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
        Some(Annotation { function: function.to_owned(), position: position.parse().ok()?, bytes })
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

    /// Verifies and annotates a module that holds its bodies, and adds the allowed leaks to `options`.
    /// Each instruction gets a line: its own, if the input names no other.
    pub(crate) fn apply_to_whole(
        &self,
        source: &Source,
        module: &mut Module,
        options: Options,
    ) -> Result<Options, Failure> {
        module.verify().map_err(|errors| Failure::of_compilation(source, &errors.into()))?;
        source.text().into_iter().for_each(|text| module.describe_by_text(&source.name, text));
        self.apply(source, module, options)
    }

    /// Does that to a stream of bodies, of which it reads only the bodies that it changes.
    pub(crate) fn apply_to_stream<'a>(
        &self,
        source: &'a Source,
        stream: &mut Overlay<'a, impl ModuleSource>,
        options: Options,
    ) -> Result<Options, Failure> {
        source.text().into_iter().for_each(|text| stream.describe_by_text(&source.name, text));
        for name in &self.declassified {
            let function = defined_function(stream.module(), name)?;
            let loaded = stream.load(function).map_err(|error| mirl::Error::Read(error.into()));
            loaded.map_err(|error| Failure::of_compilation(source, &error))?;
        }
        self.apply(source, stream.module_mut(), options)
    }

    fn apply(
        &self,
        source: &Source,
        module: &mut Module,
        options: Options,
    ) -> Result<Options, Failure> {
        self.secrets.iter().try_for_each(|annotation| annotation.apply(module, true))?;
        self.publics.iter().try_for_each(|annotation| annotation.apply(module, false))?;
        self.declassified
            .iter()
            .try_for_each(|function| declassify_results(source, module, function))?;
        self.allowed.iter().try_fold(options, |options, (function, line)| {
            // One that the front end has inlined everywhere has no symbol.
            if !module.debug().has_function(function) {
                defined_function(module, function)?;
            }
            Ok(options.allow_leak(function, *line))
        })
    }
}

impl Annotation {
    fn apply(&self, module: &mut Module, is_secret: bool) -> Result<(), Failure> {
        let (Self { function: name, position, bytes }, symbol) =
            (self, defined_function(module, &self.function)?);
        // A standalone module has no pointers, and an address in its first memory stands for one.
        let address = match module.is_standalone() {
            true => module.symbols().find_map(|own| Some(module.memory(own)?.limits.index)),
            false => Some(Type::PTR),
        };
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
            (Some(param), Some(bytes)) if Some(param.ty) == address => {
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

fn declassify_results(source: &Source, module: &mut Module, name: &str) -> Result<(), Failure> {
    let symbol = defined_function(module, name)?;
    let results = module.signature(symbol).map_or(&[][..], |signature| &signature.results);
    if results.is_empty() || results.iter().any(|result| result.ty.is_aggregate()) {
        return Err(Failure::wrong_call(format_args!(
            "`{name}` has no result that is a number or a pointer"
        )));
    }
    mirl::ct::declassify_results(module, symbol)
        .map_err(|errors| Failure::of_compilation(source, &errors.into()))
}
