//! `mirl run`: a module or a component in an embedded wasmtime, with WASI and the program's own standard streams.

mod component;
mod tags;
mod values;

use std::process::ExitCode;

use mirl::Options;
use wasmtime::{
    Config, Engine, FrameInfo, Func, Instance, Linker, Module, OptLevel, SharedMemory, Store, Tag,
    Trap, Val, WasmBacktrace, WasmBacktraceDetails, bail,
};
use wasmtime_wasi::p1::{self, WasiP1Ctx};
use wasmtime_wasi::{I32Exit, WasiCtxBuilder};

use self::tags::Tags;
use self::values::{parse, show};
use super::compile::compile;
use crate::arguments::Run;
use crate::demangle::readable;
use crate::failure::Failure;
use crate::source::{Source, is_standard};
use crate::{output, terminal};

pub(crate) fn run(arguments: &Run) -> Result<ExitCode, Failure> {
    let source = Source::read(&arguments.file)?;
    let linking = &arguments.compilation.linking;
    if let Some(word) = linking.files().find(|input| !is_standard(input) && !input.exists()) {
        return Err(Failure::wrong_call(format_args!(
            "`{}` is no file to link with; the program's own arguments come after `--`",
            word.display()
        )));
    }
    let compiled;
    let bytes: &[u8] = if source.bytes.starts_with(b"\0asm") {
        if linking.first_request().is_some() {
            return Err(Failure::wrong_call(
                "a module takes no further inputs or flags of the linker; its own arguments come after `--`, and objects are for `mirl link`",
            ));
        }
        source.bytes
    } else {
        compiled = compile(&source, &arguments.compilation, Options::new(), "wasm32-wasip1")?;
        compiled.bytes()
    };
    let wasi = arguments.sandbox.context(&source.name, &arguments.args)?;
    // A WASI program knows no signals, and most never look at what a write returns.
    sigpipe::reset();
    match execute(wasi, bytes, arguments) {
        Ok(outcome) => outcome.map(|()| ExitCode::SUCCESS),
        Err(error) => match error.downcast_ref() {
            Some(&I32Exit(code)) => Ok(ExitCode::from(code as u8)),
            None => Err(Failure::at(&source, None, describe(&error))),
        },
    }
}

/// The outer error is the engine's, and the inner one the caller's.
fn execute(
    mut wasi: WasiCtxBuilder,
    bytes: &[u8],
    arguments: &Run,
) -> wasmtime::Result<Result<(), Failure>> {
    let engine = engine(arguments.compilation.debug)?;
    if component::is_component(bytes) {
        if arguments.invoke.is_some() {
            return Ok(Err(Failure::wrong_call(
                "--invoke takes a module, and this is a component",
            )));
        }
        return component::execute(&engine, wasi.build(), bytes).map(Ok);
    }
    // What is wrong with a module is told of the bytes as they were given.
    let exporting = Tags::export(bytes)
        .and_then(|(tags, copy)| Some((tags, Module::from_binary(&engine, &copy).ok()?)));
    let (tags, module) = match exporting {
        Some(exporting) => exporting,
        None => (Tags::default(), Module::from_binary(&engine, bytes)?),
    };
    let mut store = Store::new(&engine, wasi.build_p1());
    let instance = host(&mut store, &module)?.instantiate(&mut store, &module)?;
    let outcome = start(&mut store, instance, arguments);
    let Some(exception) = store.take_pending_exception() else { return outcome };
    let (tag, payload) = (exception.tag(&mut store)?, exception.fields(&mut store)?);
    let payload = Vec::from_iter(payload);
    let payload = Vec::from_iter(payload.iter().map(|value| show(&store, value))).join(", ");
    let tag = tags.describe(&mut store, instance, tag);
    bail!("uncaught exception with {tag} and the payload ({payload})")
}

fn start(
    mut store: &mut Store<WasiP1Ctx>,
    instance: Instance,
    arguments: &Run,
) -> wasmtime::Result<Result<(), Failure>> {
    let entry = arguments.invoke.as_deref().unwrap_or("_start");
    let Some(function) = instance.get_func(&mut store, entry) else {
        return Ok(Err(no_such_function(instance.module(&store), entry)));
    };
    if let Some(initialize) =
        instance.get_func(&mut store, "_initialize").filter(|_| entry != "_initialize")
    {
        initialize.call(&mut store, &[], &mut [])?;
    }
    invoke(store, function, if arguments.invoke.is_some() { &arguments.args } else { &[] })
}

/// All that `module` imports: WASI, a shared memory, and tags.
fn host(store: &mut Store<WasiP1Ctx>, module: &Module) -> wasmtime::Result<Linker<WasiP1Ctx>> {
    let mut linker = Linker::new(module.engine());
    p1::add_to_linker_sync(linker.allow_shadowing(true), |wasi| wasi)?;
    // The engine's own refuses the codes from 126 on, and so the -1 of many C programs.
    linker.func_wrap(
        "wasi_snapshot_preview1",
        "proc_exit",
        |code: i32| -> wasmtime::Result<()> { Err(I32Exit(code).into()) },
    )?;
    for import in module.imports() {
        let (from, name) = (import.module(), import.name());
        if name == "__linear_memory" {
            bail!("this is an object; make a module of it with `mirl link`");
        } else if let Some(ty) = import.ty().memory().filter(|ty| ty.is_shared()) {
            linker.define(&*store, from, name, SharedMemory::new(module.engine(), ty.clone())?)?;
        } else if let Some(ty) = import.ty().tag() {
            let tag = Tag::new(&mut *store, ty)?;
            linker.define(&*store, from, name, tag)?;
        } else if linker.get_by_import(&mut *store, &import).is_none() {
            bail!(
                "nothing defines `{name}` of `{from}`: `mirl run` has only WASI preview 1, so link with what does, such as `-lc`"
            );
        }
    }
    Ok(linker)
}

/// For a debugger, the engine translates the module's DWARF, and leaves its code as it is.
fn engine(debug: bool) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config.wasm_memory64(true).shared_memory(true);
    config.wasm_function_references(true).wasm_gc(true).wasm_multi_memory(true);
    config.wasm_relaxed_simd(true).wasm_wide_arithmetic(true);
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
    let args: Option<Vec<_>> =
        ty.params().zip(words).map(|(ty, word)| parse(store, &ty, word)).collect();
    let Some(args) = args.filter(|_| words.len() == ty.params().len()) else {
        let params = ty.params().map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ");
        let has_references = ty.params().any(|ty| ty.is_ref());
        let advice =
            if has_references { "; a reference is `null`, or an integer for an `i31`" } else { "" };
        return Ok(Err(Failure::wrong_call(format_args!(
            "the function takes ({params}); give those numbers after `--`{advice}"
        ))));
    };
    let mut results = vec![Val::I32(0); ty.results().len()];
    function.call(&mut *store, &args, &mut results)?;
    Ok(output::print(
        results.iter().map(|result| show(store, result) + "\n").collect::<String>().as_bytes(),
    ))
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
        format!("in {}{}", readable(symbol.name().unwrap_or(own)), place.unwrap_or_default())
    });
    let mut lines: Vec<_> = lines.collect();
    match lines.last_mut() {
        None => lines.push(format!("in {}", readable(own))),
        // DWARF describes only the first of the functions that were merged.
        Some(last) if is_folded(own) => *last += &format!(", the code of {own}"),
        Some(_) => {}
    }
    lines.iter().map(|line| terminal::escape_name(line)).collect()
}

/// Whether `name` is several names with `|` between them, and not one of C++'s operators.
fn is_folded(name: &str) -> bool {
    name.split("operator|").any(|part| part.trim_start_matches('|').contains('|'))
}
