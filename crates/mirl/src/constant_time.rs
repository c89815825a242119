//! Checks constant-time functions: as the front end wrote them, or as they are about to be encoded.

use cranelift_entity::SecondaryMap;
use mirl_abi::{Abi, Passing};
use mirl_ct::internal::{Function, Input, Program, check};
use mirl_ct::{Report, Verdict};
use mirl_ir::analysis::Cfg;
use mirl_ir::{Linkage, Module, Signature, Symbol, Target, Verified};
use mirl_legal::internal::Legal;
use mirl_legal::{Context, Legaliser, is_libcall};
use mirl_opt::internal::Pass;

use crate::error::{Error, gather};
use crate::optimise::{Optimised, optimise};
use crate::options::{OptLevel, Options};
use crate::timings::Timings;
use crate::warning::Warning;
use crate::workers::Workers;

/// Checks the constant-time functions of a module, without compiling it.
///
/// Of the options, only the target and the [allowed leaks](Options::allow_leak) count.
///
/// # Errors
/// If the module does not verify. A leak is no error here, but part of the report.
pub fn check_constant_time(module: &Module, options: &Options) -> Result<Report, Error> {
    let target = options.target_for(module)?;
    module.verify_declarations()?;
    // A loop's counter is bounded only once it has left its slot, and a query about a secret leaves no code.
    let passes = Some(&[Pass::CloseQueries, Pass::Promote][..]);
    let Optimised { functions, graph } = optimise(
        module,
        &target,
        &options.clone().level(OptLevel::None),
        passes,
        |_| true,
        &Timings::default(),
    )?;
    let mut program = program(module, &target, options);
    for (symbol, function) in functions.iter().filter_map(|(own, it)| Some((own, it.as_ref()?))) {
        let mut function = Function::new(module, symbol, &function.body);
        function.is_guarded = graph.is_guarded(symbol);
        program.functions[symbol] = Some(function);
    }
    Ok(check(&program))
}

/// If the module has constant-time functions, the legal bodies of all its functions, checked. Those that
/// constant-time functions may run have their selects masked.
pub(crate) fn legalise_and_check(
    optimised: &Optimised,
    cx: &Context<'_>,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<(Symbol, Legal)>, Error> {
    let symbols: Vec<_> = cx.functions().collect();
    if !symbols.iter().any(|&symbol| optimised.graph.is_guarded(symbol)) {
        return Ok(Vec::new());
    }
    let mut workers =
        Workers::new(options.threads, symbols.len(), || (Legaliser::new(cx), Cfg::default()));
    let mut bodies = gather(workers.map(&symbols, |(legaliser, cfg), &symbol| {
        cfg.compute(optimised.body(symbol));
        legaliser.function(Verified::assume(cx.module, symbol, optimised.body(symbol), cfg))?;
        Ok((symbol, std::mem::take(legaliser.storage_mut())))
    }))?;
    let mut program = program(cx.module, cx.target, options);
    program.is_legal = true;
    for (symbol, legal) in &bodies {
        let mut function = checkable(cx, *symbol, legal);
        function.is_guarded = optimised.graph.is_guarded(*symbol);
        program.functions[*symbol] = Some(function);
    }

    let report = check(&program);
    if report.verdict() == Verdict::Leak {
        return Err(Error::Leak(report));
    }
    let is_emitted = |(root, _)| program.functions[root].is_some();
    warnings.extend(
        cx.module.constant_time_functions().any(is_emitted).then_some(Warning::ConstantTime),
    );
    warnings.extend(report.findings().iter().cloned().map(Warning::Unread));
    for (symbol, legal) in &mut bodies {
        if optimised.graph.is_guarded(*symbol) {
            legal.mask_selects();
        }
    }
    Ok(bodies)
}

/// A program with no bodies yet.
fn program<'a>(module: &'a Module, target: &Target, options: &'a Options) -> Program<'a> {
    let mut program = Program::new(module, target);
    program.allowed = &options.allowed_leaks;
    program.own_libcall = module.symbols().find(|&symbol| {
        let linkage = module.declaration(symbol).linkage;
        linkage.is_definition() && linkage != Linkage::Local && is_libcall(module.name(symbol))
    });
    program
}

fn checkable<'a>(cx: &Context<'_>, symbol: Symbol, legal: &'a Legal) -> Function<'a> {
    let signature = cx.module.signature(symbol).expect("it is a function");
    let mut function = Function::new(cx.module, symbol, &legal.body);
    function.inputs = machine_inputs(&cx.abi, signature, function.inputs);
    function.result_count = cx.abi.lower(signature).results.len();
    function.operations = legal
        .body
        .values()
        .filter_map(|value| Some((value, Some(legal.operation(value)?))))
        .collect::<SecondaryMap<_, _>>();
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
        match abi.argument(param.ty) {
            Passing::Direct(scalar) => vec![input; abi.pieces(scalar).count as usize],
            Passing::ByReference => vec![pointer(input.position, input.is_secret)],
            _ => Vec::new(),
        }
    });
    let [results, variadic] = [abi.returns_in_memory(signature), signature.variadic]
        .map(|exists| exists.then(|| pointer(0, false)));
    results.into_iter().chain(declared).chain(variadic).collect()
}
