//! `mirl spirv`: runs passes over a SPIR-V module.

use std::num::NonZeroU32;
use std::path::PathBuf;

use mirl_spirv::passes::{ClampIndices, CountBlocks, LimitLoops, StripDebug};
use mirl_spirv::{Error, Module};
use serde_json::json;

use crate::failure::{Failure, warn};
use crate::output::{self, Output};
use crate::source::{Source, is_standard};

#[derive(Debug, clap::Args)]
pub(crate) struct Spirv {
    /// A SPIR-V binary; `-` is standard input
    file: PathBuf,
    /// Where to write the module; `-` is standard output [default: nowhere]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// A pass to run; several run in the order given
    #[arg(long = "pass", value_name = "NAME", value_delimiter = ',')]
    passes: Vec<Pass>,
    /// The turns after which limit-loops leaves a loop
    #[arg(long, value_name = "TURNS", default_value = "65536")]
    loop_limit: NonZeroU32,
    /// The descriptor set of count-blocks' buffer
    #[arg(long, value_name = "SET", default_value_t = 0)]
    counter_set: u32,
    /// Where count-blocks writes its binding and counters, as JSON; `-` is standard output
    #[arg(long, value_name = "FILE", default_value = "-")]
    report: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Pass {
    /// Count each block's executions in a new storage buffer
    CountBlocks,
    /// Clamp dynamic indices into arrays, vectors and matrices
    ClampIndices,
    /// Leave a loop after a set number of turns
    LimitLoops,
    /// Remove names, lines and source text
    StripDebug,
}

pub(crate) fn spirv(arguments: &Spirv) -> Result<(), Failure> {
    let has_report = arguments.passes.contains(&Pass::CountBlocks);
    if has_report && arguments.output.as_ref() == Some(&arguments.report) {
        let place = if is_standard(&arguments.report) { "standard output" } else { "one file" };
        return Err(Failure::wrong_call(format_args!(
            "the module and the counters cannot both go to {place}; name a file with --report"
        )));
    }
    if let Some(path) = &arguments.output {
        output::refuse_terminal(path, "name a file with -o")?;
    }
    let source = Source::read(&arguments.file)?;
    let mut module =
        Module::from_bytes(source.bytes).map_err(|error| Failure::at(&source, None, error))?;
    let mut report = String::new();
    for (index, &pass) in arguments.passes.iter().enumerate() {
        // A later pass counts its offsets in what the one before it wrote.
        let place = match index {
            0 => source.name.clone(),
            _ => format!("{} after pass {index}", source.name),
        };
        module = run(pass, &module, arguments, &place, &mut report)
            .map_err(|error| Failure::new(format_args!("{place}: {error}")))?;
    }
    let module = arguments.output.as_deref().map(|path| (path, module.to_bytes()));
    let module =
        module.iter().map(|(path, bytes)| Output::new(path, bytes).rewriting(Some(&source)));
    let report = has_report.then(|| Output::new(&arguments.report, report.as_bytes()));
    output::write_together(module.chain(report))
}

fn run(
    pass: Pass,
    module: &Module,
    arguments: &Spirv,
    place: &str,
    report: &mut String,
) -> Result<Module, Error> {
    match pass {
        Pass::CountBlocks => {
            let mut pass = CountBlocks::new(arguments.counter_set);
            module.transform(&mut pass).inspect(|_| *report += &describe(&pass))
        }
        Pass::ClampIndices => {
            let mut pass = ClampIndices::new();
            let module = module.transform(&mut pass)?;
            for offset in pass.unclamped() {
                warn(format_args!(
                    "{place}: word {offset}: no length is known to clamp this index to"
                ));
            }
            Ok(module)
        }
        Pass::LimitLoops => module.transform(&mut LimitLoops::new(arguments.loop_limit)),
        Pass::StripDebug => module.transform(&mut StripDebug::new()),
    }
}

/// One line of JSON.
fn describe(pass: &CountBlocks) -> String {
    let counters = pass.counters().iter().map(|counter| {
        let name = pass.function_name(counter.function);
        json!({ "function": counter.function, "name": name, "block": counter.block })
    });
    let counters: Vec<_> = counters.collect();
    let (set, binding) = (pass.descriptor_set(), pass.binding());
    format!("{}\n", json!({ "set": set, "binding": binding, "counters": counters }))
}
