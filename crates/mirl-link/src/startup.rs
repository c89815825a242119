//! Arranges what runs around the program: the filling of a shared memory, constructors and destructors.
//!
//! Invariant: the constructors have exactly one caller. If the program or its host can call
//! `__wasm_call_ctors`, they are that caller and the linker adds none, nor one of the destructors.

use crate::error::LinkError;
use crate::exports::Exports;
use crate::live::Live;
use crate::options::Options;
use crate::program::{
    CALL_CTORS, CALL_DTORS_NAME, FunctionDef, FunctionId, FunctionSource, Generated, Program,
    Target,
};

/// The exports that a WASI host calls first, in a command and in a library.
const COMMAND: &str = "_start";
const REACTOR: &str = "_initialize";

/// Returns the function for the start section, if the module needs one.
pub(crate) fn arrange<'o>(
    program: &mut Program<'o>,
    exports: &mut Exports<'o>,
    live: &mut Live,
    options: &Options,
) -> Result<Option<FunctionId>, LinkError> {
    let has_caller = live.functions.contains(CALL_CTORS);
    let mut first_called = options.entry.as_deref().into_iter().chain([COMMAND, REACTOR]);
    let entry = first_called.find_map(|name| Some((name, exports.function(name)?)));
    let is_command = entry.is_some_and(|(name, _)| name != REACTOR);
    let dtors = destructors(program).filter(|_| is_command && !has_caller);
    dtors.map_or(Ok(()), |dtors| live.reach(program, dtors))?;

    program.constructors = constructors(program, live);
    let mut ctors = !program.constructors.is_empty() && live.keep(program, CALL_CTORS);
    if let Some((name, entry)) = entry.filter(|_| ctors || dtors.is_some()) {
        let source = FunctionSource::Generated(Generated::Entry { ctors, entry, dtors });
        let ty = program.functions[entry].ty;
        exports
            .redirect(name, add(program, live, FunctionDef { name: "__wasm_entry", ty, source }));
        ctors = false;
    } else if ctors && imports_wasi(program, live) {
        // WASI works on the exported memory, which its host does not have until the start section has run.
        exports.add(REACTOR, Target::Function(CALL_CTORS))?;
        ctors = false;
    }
    if !program.shared_memory {
        return Ok(ctors.then_some(CALL_CTORS));
    }
    let source = FunctionSource::Generated(Generated::InitMemory { then_ctors: ctors });
    let ty = program.functions[CALL_CTORS].ty;
    Ok(Some(add(program, live, FunctionDef { name: "__wasm_init_memory", ty, source })))
}

/// The constructors of the objects that stay, in the order in which they run.
fn constructors(program: &Program<'_>, live: &Live) -> Vec<FunctionId> {
    let mut constructors = Vec::new();
    for input in live.inputs.iter().map(|id| &program.inputs[id]) {
        let callee = |symbol: u32| input.symbols[symbol as usize].callee();
        constructors.extend(
            input.constructors().filter_map(|init| Some((init.priority, callee(init.symbol)?))),
        );
    }
    constructors.sort_by_key(|&(priority, _)| priority);
    constructors.into_iter().map(|(_, function)| function).collect()
}

/// The C library's function that runs `atexit` handlers and flushes streams.
fn destructors(program: &Program<'_>) -> Option<FunctionId> {
    let id = program.names.get(CALL_DTORS_NAME)?.function()?;
    (program.functions[id].ty == program.functions[CALL_CTORS].ty).then_some(id)
}

fn imports_wasi(program: &Program<'_>, live: &Live) -> bool {
    let mut imports = live.functions.iter().filter_map(|id| program.functions[id].import());
    imports.any(|import| import.module.starts_with("wasi"))
}

fn add<'o>(program: &mut Program<'o>, live: &mut Live, function: FunctionDef<'o>) -> FunctionId {
    let id = program.functions.push(function);
    live.keep(program, id);
    id
}
