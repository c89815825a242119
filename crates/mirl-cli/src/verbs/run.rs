//! `mirl run`: a module in an embedded wasmtime, with WASI preview 1 and the program's own standard streams.

use std::process::ExitCode;

use mirl::Options;
use wasmtime::{
    Config, Engine, FrameInfo, Func, Linker, Module, OptLevel, Store, Trap, Val, ValType,
    WasmBacktrace, WasmBacktraceDetails,
};
use wasmtime_wasi::p1::{self, WasiP1Ctx};
use wasmtime_wasi::{I32Exit, WasiCtxBuilder};

use super::compile::compile;
use crate::arguments::{Linking, Run};
use crate::failure::Failure;
use crate::output;
use crate::source::Source;

pub(crate) fn run(arguments: &Run) -> Result<ExitCode, Failure> {
    let source = Source::read(&arguments.file)?;
    let compiled;
    let bytes: &[u8] = if source.is_wasm() {
        let Linking { inputs, libraries, .. } = &arguments.compilation.linking;
        if !inputs.is_empty() || !libraries.is_empty() {
            return Err(Failure::wrong_call(
                "a module takes no further inputs; its own arguments come after `--`, and objects are for `mirl link`",
            ));
        }
        &source.bytes
    } else {
        compiled = compile(&source, &arguments.compilation, Options::new(), "wasm32-wasip1")?;
        compiled.bytes()
    };
    match execute(&source.name, bytes, arguments) {
        Ok(outcome) => outcome.map(|()| ExitCode::SUCCESS),
        Err(error) => match error.downcast_ref() {
            Some(&I32Exit(code)) => Ok(ExitCode::from(code as u8)),
            None => Err(Failure::at(&source, None, describe(&error))),
        },
    }
}

/// The outer error is the engine's, and the inner one the caller's.
fn execute(name: &str, bytes: &[u8], arguments: &Run) -> wasmtime::Result<Result<(), Failure>> {
    let engine = engine(arguments.compilation.debug)?;
    let module = Module::from_binary(&engine, bytes)?;
    let mut store = Store::new(
        &engine,
        WasiCtxBuilder::new().inherit_stdio().arg(name).args(&arguments.args).build_p1(),
    );
    let mut linker = Linker::new(&engine);
    p1::add_to_linker_sync(&mut linker, |wasi| wasi)?;
    for import in module.imports() {
        if let Some(memory) = import.ty().memory().filter(|memory| memory.is_shared()) {
            linker.define(
                &store,
                import.module(),
                import.name(),
                wasmtime::SharedMemory::new(&engine, memory.clone())?,
            )?;
        }
    }
    let instance = linker.instantiate(&mut store, &module)?;

    let entry = arguments.invoke.as_deref().unwrap_or("_start");
    let Some(function) = instance.get_func(&mut store, entry) else {
        return Ok(Err(no_such_function(&module, entry)));
    };
    if let Some(initialize) =
        instance.get_func(&mut store, "_initialize").filter(|_| entry != "_initialize")
    {
        initialize.call(&mut store, &[], &mut [])?;
    }
    invoke(&mut store, function, if arguments.invoke.is_some() { &arguments.args } else { &[] })
}

/// For a debugger, the engine translates the module's DWARF, and leaves its code as it is.
fn engine(debug: bool) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config.wasm_memory64(true).shared_memory(true);
    if debug {
        config
            .wasm_backtrace_details(WasmBacktraceDetails::Enable)
            .debug_info(true)
            .cranelift_opt_level(OptLevel::None);
    }
    Engine::new(&config)
}

fn invoke(
    store: &mut Store<WasiP1Ctx>,
    function: Func,
    words: &[String],
) -> wasmtime::Result<Result<(), Failure>> {
    let ty = function.ty(&store);
    let args: Option<Vec<_>> = ty.params().zip(words).map(|(ty, word)| number(&ty, word)).collect();
    let Some(args) = args.filter(|_| words.len() == ty.params().len()) else {
        let params = ty.params().map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ");
        return Ok(Err(Failure::wrong_call(format_args!(
            "the function takes ({params}); give those numbers after `--`"
        ))));
    };
    let mut results = vec![Val::I32(0); ty.results().len()];
    function.call(store, &args, &mut results)?;
    Ok(output::print(
        results.iter().map(|result| show(result) + "\n").collect::<String>().as_bytes(),
    ))
}

/// An integer may be signed or unsigned.
fn number(ty: &ValType, word: &str) -> Option<Val> {
    Some(match ty {
        ValType::I32 => {
            Val::I32(word.parse().or_else(|_| word.parse().map(u32::cast_signed)).ok()?)
        }
        ValType::I64 => {
            Val::I64(word.parse().or_else(|_| word.parse().map(u64::cast_signed)).ok()?)
        }
        ValType::F32 => word.parse::<f32>().ok()?.into(),
        ValType::F64 => word.parse::<f64>().ok()?.into(),
        _ => return None,
    })
}

fn show(value: &Val) -> String {
    match *value {
        Val::I32(number) => number.to_string(),
        Val::I64(number) => number.to_string(),
        Val::F32(bits) => format!("{:?}", f32::from_bits(bits)),
        Val::F64(bits) => format!("{:?}", f64::from_bits(bits)),
        Val::V128(bits) => format!("{:#034x}", bits.as_u128()),
        _ => "a reference".to_owned(),
    }
}

fn no_such_function(module: &Module, name: &str) -> Failure {
    let functions: Vec<_> = module
        .exports()
        .filter(|export| export.ty().func().is_some())
        .map(|export| export.name())
        .collect();
    let advice = if functions.is_empty() {
        "nor any other".to_owned()
    } else {
        format!("but --invoke can call {}", functions.join(", "))
    };
    Failure::wrong_call(format_args!("the module exports no function `{name}`, {advice}"))
}

fn describe(error: &wasmtime::Error) -> String {
    let Some(trap) = error.downcast_ref::<Trap>() else { return format!("{error:#}") };
    let frames =
        error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames).unwrap_or_default();
    [trap.to_string()]
        .into_iter()
        .chain(frames.iter().flat_map(describe_frame))
        .collect::<Vec<_>>()
        .join("\n")
}

/// A line for the frame's function, after one for each that was inlined there.
fn describe_frame(frame: &FrameInfo) -> Vec<String> {
    let own = frame.func_name().unwrap_or("a function without a name");
    let lines = frame.symbols().iter().map(|symbol| {
        let place =
            symbol.file().zip(symbol.line()).map(|(file, line)| format!(" at {file}:{line}"));
        format!("in {}{}", symbol.name().unwrap_or(own), place.unwrap_or_default())
    });
    if frame.symbols().is_empty() { vec![format!("in {own}")] } else { lines.collect() }
}
