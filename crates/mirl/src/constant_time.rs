//! Checks constant-time functions: as the front end wrote them, or as they are encoded.

use cranelift_entity::SecondaryMap;
use mirl_abi::{Abi, Passing};
use mirl_ct::internal::{Function, Input, Request, Summary};
use mirl_ct::{Report, Verdict};
use mirl_ir::{Module, Signature, Symbol, Target};
use mirl_legal::{FunctionId, LegalFunction, is_libcall};
use mirl_opt::{Goal, Pass, Pipeline};

use crate::error::Error;
use crate::optimise::{self, Scope};
use crate::options::Options;
use crate::steps::{Job, Lowering};
use crate::timings::Timings;
use crate::warning::Warning;

/// Checks the constant-time functions of a module, without compiling it.
///
/// Of the options, only the target and the [allowed leaks](Options::allow_leak) count.
///
/// # Errors
/// If the module does not verify. A leak is no error here, but part of the report.
pub fn check_constant_time(module: &Module, options: &Options) -> Result<Report, Error> {
    let target = options.target_of_ir(module)?;
    module.verify_declarations()?;
    // A loop's counter is bounded only once it has left its slot, and a query about a secret leaves no code.
    let pipeline = &Pipeline::new(Goal::Speed).then([Pass::CloseQueries, Pass::Promote]);
    let (target, timings) = (&target, &Timings::default());
    let held = optimise::Request { target, pipeline, options, timings }.run(
        module,
        Scope::All,
        &|_| true,
        None,
    )?;

    let function = |own| Function::new(module, own, held.body(own).expect("all bodies are held"));
    let mut request = request(module, target, options);
    for own in module.defined_functions() {
        let summary = Summary::new(module, &function(own), held.is_constant_time_reachable(own));
        request.summaries[own] = Some(summary.into());
    }
    request.check(|own| Ok(function(own)))
}

/// Checks the legal form of a module, if it has constant-time code, and gives the warnings about that.
///
/// The check starts from a summary of each function. `lowering` legalises again those few that it has to walk.
pub(crate) fn check_legal(
    job: Job<'_, '_>,
    summaries: SecondaryMap<Symbol, Option<Box<Summary>>>,
    lowering: &mut Lowering<'_, '_>,
) -> Result<Vec<Warning>, Error> {
    if !job.checks_constant_time {
        return Ok(Vec::new());
    }
    let (module, mut watch) = (job.cx.module(), job.timings.start());
    let mut request = request(module, job.cx.target(), job.options);
    request.is_legal = true;
    request.summaries = summaries;
    let is_emitted = |(root, _)| request.summaries[root].is_some();
    let caveat = module.constant_time_functions().any(is_emitted).then_some(Warning::ConstantTime);

    let untimed = Timings::default();
    let report = request.check(|own| {
        let legal = lowering.legalise(FunctionId::Symbol(own), &mut untimed.start())?;
        Ok::<_, Error>(checkable(own, legal).into_owned())
    })?;
    watch.lap("constant time");
    if report.verdict() == Verdict::Leak {
        return Err(Error::Leak(report));
    }
    Ok(caveat.into_iter().chain(report.findings().iter().cloned().map(Warning::Unread)).collect())
}

/// A request with no functions yet.
fn request<'a>(module: &'a Module, target: &'a Target, options: &'a Options) -> Request<'a> {
    let mut request = Request::new(module, target);
    request.allowed = &options.allowed_leaks;
    request.own_libcall = module.symbols().find(|&symbol| {
        module.declaration(symbol).linkage.is_external_definition()
            && is_libcall(module.name(symbol))
    });
    request
}

/// The legal form of the function `symbol`, as the check reads it.
pub(crate) fn checkable(symbol: Symbol, legal: LegalFunction<'_>) -> Function<'_> {
    let (module, abi, storage) = (legal.context().module(), legal.context().abi(), legal.storage());
    let signature = legal.context().signature(symbol).expect("it is a function");
    let mut function = Function::new(module, symbol, &storage.body);
    function.inputs = machine_inputs(abi, signature, function.inputs);
    function.result_count = abi.lower(signature).results.len();
    let operation = |value| Some((value, Some(storage.operation(value)?)));
    function.operations = storage.body.values().filter_map(operation).collect();
    function
}

/// The inputs once the ABI is applied.
fn machine_inputs(abi: &Abi, signature: &Signature, inputs: Vec<Input>) -> Vec<Input> {
    let pointer = |position, is_secret: bool| Input {
        position,
        is_secret: false,
        pointee: Some(Vec::from_iter(is_secret.then_some(0..u64::MAX))),
    };
    let declared = signature.params.iter().zip(inputs).flat_map(|(param, input)| {
        match abi.passing(signature.convention, param.ty) {
            Passing::Direct(_) | Passing::Expanded => {
                vec![input; abi.machine_values(signature.convention, param.ty).count()]
            }
            Passing::ByReference => vec![pointer(input.position, input.is_secret)],
            Passing::Ignored => Vec::new(),
        }
    });
    let [results, variadic] = [abi.returns_in_memory(signature), signature.variadic]
        .map(|exists| exists.then(|| pointer(0, false)));
    results.into_iter().chain(declared).chain(variadic).collect()
}
