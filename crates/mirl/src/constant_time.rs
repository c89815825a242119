//! Checks constant-time functions: as the front end wrote them, or as they are about to be encoded.

use cranelift_entity::SecondaryMap;
use mirl_abi::{Abi, Passing};
use mirl_ct::internal::{Function, Input, Program, check, roots};
use mirl_ct::{Report, Verdict};
use mirl_ir::internal::{Cfg, verify_declarations};
use mirl_ir::{Module, Signature, Symbol};
use mirl_legal::internal::{Context, Legal, Legaliser};

use crate::error::Error;
use crate::optimise::{Optimised, optimise};
use crate::options::{OptLevel, Options};
use crate::timings::Timings;
use crate::warning::Warning;

/// Checks the constant-time functions of a module, without compiling it.
///
/// Of the options, only the target and the [allowed leaks](Options::allow_leak) count.
///
/// # Errors
/// If the module does not verify. A leak is no error here, but part of the report.
pub fn check_constant_time(module: &Module, options: &Options) -> Result<Report, Error> {
    let target = options.target_for(module)?;
    verify_declarations(module)?;
    let Optimised { functions, .. } = optimise(
        module,
        &target,
        &options.clone().level(OptLevel::None),
        None,
        &Timings::default(),
    )?;
    let mut program = Program::new(module, &target);
    program.allowed = &options.allowed_leaks;
    for (symbol, function) in functions.iter() {
        program.functions[symbol] = function.as_ref().map(|function| Function::new(&function.body));
    }
    Ok(check(&program, &roots(module, |_, inputs| inputs)))
}

/// The legal bodies of all that constant-time functions may run, checked and with their selects masked.
pub(crate) fn legalise_guarded(
    optimised: &Optimised,
    cx: &Context<'_>,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<(Symbol, Legal)>, Error> {
    let (mut legaliser, mut cfg, mut guarded) = (Legaliser::new(cx), Cfg::default(), Vec::new());
    for symbol in cx.functions().filter(|&symbol| optimised.graph.is_guarded(symbol)) {
        cfg.compute(optimised.body(symbol));
        guarded.push((
            symbol,
            std::mem::take(legaliser.function(symbol, optimised.body(symbol), &cfg)?),
        ));
    }
    let mut program = Program::new(cx.module, cx.target);
    program.allowed = &options.allowed_leaks;
    guarded.iter().for_each(|(symbol, legal)| program.functions[*symbol] = Some(checkable(legal)));
    let mut roots =
        roots(cx.module, |signature, inputs| machine_inputs(&cx.abi, signature, inputs));
    roots.retain(|(root, _)| program.functions[*root].is_some());

    let report = check(&program, &roots);
    if report.verdict() == Verdict::Leak {
        return Err(Error::Leak(report));
    }
    warnings.extend((!roots.is_empty()).then_some(Warning::ConstantTime));
    warnings.extend(report.findings().iter().cloned().map(Warning::Unread));
    guarded.iter_mut().for_each(|(_, legal)| legal.mask_selects());
    Ok(guarded)
}

fn checkable(legal: &Legal) -> Function<'_> {
    let mut function = Function::new(&legal.body);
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
