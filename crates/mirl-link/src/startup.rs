//! Arranges what runs before the program: the filling of a shared memory, and the constructors.
//!
//! Invariant: the constructors have exactly one caller. If the program or its host can call
//! `__wasm_call_ctors`, they are that caller and the linker adds none.

use crate::error::LinkError;
use crate::exports::Exports;
use crate::live::Live;
use crate::options::Options;
use crate::program::{
    CALL_CTORS, FunctionDef, FunctionId, FunctionSource, Generated, Program, Target,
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
    let lack_caller = !program.constructors.is_empty() && live.keep(program, CALL_CTORS);
    let then_ctors = lack_caller && !call_from_export(program, exports, live, options)?;
    if !program.shared_memory {
        return Ok(then_ctors.then_some(CALL_CTORS));
    }
    let source = FunctionSource::Generated(Generated::InitMemory { then_ctors });
    let ty = program.functions[CALL_CTORS].ty;
    Ok(Some(add(program, live, FunctionDef { name: "__wasm_init_memory", ty, source })))
}

/// Has the export that the host calls first run the constructors. Tells whether there is such a one.
fn call_from_export<'o>(
    program: &mut Program<'o>,
    exports: &mut Exports<'o>,
    live: &mut Live,
    options: &Options,
) -> Result<bool, LinkError> {
    let mut first_called = options.entry.as_deref().into_iter().chain([COMMAND, REACTOR]);
    if let Some((name, entry)) = first_called.find_map(|name| Some((name, exports.function(name)?)))
    {
        let source = FunctionSource::Generated(Generated::CtorsThen(entry));
        let ty = program.functions[entry].ty;
        exports
            .redirect(name, add(program, live, FunctionDef { name: "__wasm_entry", ty, source }));
        return Ok(true);
    }
    // WASI works on the exported memory, which its host does not have until the start section has run.
    let imports_wasi = live.functions.iter().any(
        |id| matches!(program.functions[id].source, FunctionSource::Import(import) if import.module.starts_with("wasi")),
    );
    if imports_wasi {
        exports.add(REACTOR, Target::Function(CALL_CTORS))?;
    }
    Ok(imports_wasi)
}

fn add<'o>(program: &mut Program<'o>, live: &mut Live, function: FunctionDef<'o>) -> FunctionId {
    let id = program.functions.push(function);
    live.keep(program, id);
    id
}
