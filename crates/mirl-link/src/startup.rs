//! Arranges what runs around the program: the filling of the memory, constructors, destructors and flushing.
//!
//! Invariant: the constructors run once, before the first export does. If the program or its host can
//! call `__wasm_call_ctors`, all that is left to them, and no export is wrapped. A dynamic loader must
//! apply the relocations of data first, so it is such a host.

use mirl_object::{FuncType, GlobalType, ValType};
use rustc_hash::FxHashMap;

use crate::error::LinkError;
use crate::exports::Exports;
use crate::live::Live;
use crate::options::Options;
use crate::program::{
    CALL_CTORS, CALL_CTORS_NAME, Epilogue, FunctionDef, FunctionId, FunctionSource, Generated,
    GlobalDef, GlobalSource, Guard, OWN_TABLE, Program, TLS_BASE, Target,
};

/// The exports that a WASI host calls first, in a command and in a library.
const COMMAND: &str = "_start";
const REACTOR: &str = "_initialize";
/// The export at which a new thread starts. It has no stack before, and no thread-locals after.
const THREAD_START: &str = "wasi_thread_start";

/// The C library's function that runs `atexit` handlers and flushes streams.
pub(crate) const CALL_DTORS: &str = "__wasm_call_dtors";
pub(crate) const FLUSH: &str = "fflush";
/// The function that wasi-libc calls before it puts anything in the buffer of a stream.
pub(crate) const BUFFERS_OUTPUT: &str = "__towrite";

/// Returns the function for the start section, if the module needs one.
pub(crate) fn arrange<'o>(
    program: &mut Program<'o>,
    exports: &mut Exports<'o>,
    live: &mut Live,
    options: &Options,
) -> Result<Option<FunctionId>, LinkError> {
    let mut startup = Startup { program, exports, live };
    if startup.program.is_standalone {
        return Ok(startup.with_start_functions(None));
    }
    let mut starts_with_ctors = false;
    if startup.live.functions.contains(CALL_CTORS) {
        startup.list_constructors();
    } else if startup.program.is_pic()
        || startup.program.dynamic.is_some() && startup.entry(options).is_none()
    {
        startup.exports.add(CALL_CTORS_NAME, Target::Function(CALL_CTORS))?;
        startup.live.keep(startup.program, CALL_CTORS);
        startup.list_constructors();
    } else {
        starts_with_ctors = startup.add_callers(options)?;
    }
    let mut start = starts_with_ctors.then_some(CALL_CTORS);
    if startup.program.shared_memory || startup.program.clears_memory() && startup.has_data() {
        let body = Generated::InitMemory { then_ctors: starts_with_ctors };
        start = Some(startup.add_procedure("__wasm_init_memory", body));
    }
    if startup.has_global_relocs() {
        let body = Generated::ApplyGlobalRelocs { then: start };
        start = Some(startup.add_procedure("__wasm_apply_global_relocs", body));
    }
    Ok(startup.with_start_functions(start))
}

struct Startup<'s, 'o> {
    program: &'s mut Program<'o>,
    exports: &'s mut Exports<'o>,
    live: &'s mut Live,
}

impl Startup<'_, '_> {
    /// The function that calls the linker's own start function, and then those of the objects.
    fn with_start_functions(&mut self, first: Option<FunctionId>) -> Option<FunctionId> {
        let mut stated = Vec::new();
        for (_, file) in self.program.ranked_objects() {
            stated.extend(
                file.start_functions().filter_map(|symbol| file.symbols[symbol as usize].callee()),
            );
        }
        match (first, &stated[..]) {
            (_, []) => first,
            (None, &[only]) => Some(only),
            (_, _) => {
                self.program.start_functions = stated;
                Some(self.add_procedure("__wasm_start", Generated::Start { first }))
            }
        }
    }

    /// The export that the host calls first.
    fn entry<'n>(&self, options: &'n Options) -> Option<&'n str> {
        let mut first_called = options.entry.as_deref().into_iter().chain([COMMAND, REACTOR]);
        first_called.find(|name| self.exports.function(name).is_some())
    }

    /// Whether some global of the module's own holds an address that depends on where the module is loaded.
    fn has_global_relocs(&self) -> bool {
        let program = &*self.program;
        let has_tls_base = self.live.globals.contains(TLS_BASE) && !program.shared_memory;
        program.is_pic()
            && (has_tls_base || self.live.got.keys().any(|&it| program.base_of(it).is_some()))
    }

    /// Gives the constructors and the epilogues their callers. Returns whether the start section must
    /// call the constructors.
    fn add_callers(&mut self, options: &Options) -> Result<bool, LinkError> {
        let entry = self.entry(options);
        let command = entry.filter(|&name| name != REACTOR);
        let dtors =
            if command.is_some() { self.reach(CALL_DTORS, &FuncType::new([], []))? } else { None };
        // Only the command may run destructors: after any other export, the host may call again.
        let ends_program = |name: &str| dtors.is_some() && Some(name) == command;
        let needs_flush = self.buffers_output() && self.wrappable().any(|name| !ends_program(name));
        let flush_type = FuncType::new([self.program.pointer_type()], [ValType::I32]);
        let flush = if needs_flush { self.reach(FLUSH, &flush_type)? } else { None };

        self.list_constructors();
        let has_ctors = !self.program.constructors.is_empty();
        let is_wasi_library = entry.is_none() && self.imports_wasi();
        // During the start section the host has neither the memory nor the exports.
        let is_deferred = has_ctors
            && (entry.is_some()
                || is_wasi_library
                || self.wrappable().next().is_some() && self.constructors_call_host(options)?);
        let before = is_deferred.then(|| self.add_call_ctors_once());
        self.wrap_exports(before, |name| {
            if ends_program(name) {
                dtors.map(Epilogue::Destructors)
            } else {
                flush.map(Epilogue::Flush)
            }
        });
        if let Some(once) = before.filter(|_| is_wasi_library) {
            self.exports.add(REACTOR, Target::Function(once))?;
        }
        Ok(has_ctors && !is_deferred)
    }

    /// Puts the constructors of the objects that stay in the order in which they run.
    fn list_constructors(&mut self) {
        let mut constructors = Vec::new();
        for (id, file) in self.program.ranked_objects() {
            let callee = |symbol: u32| file.symbols[symbol as usize].callee();
            if self.live.objects.contains(id) {
                constructors.extend(
                    file.constructors()
                        .filter_map(|init| Some((init.priority(), callee(init.symbol())?))),
                );
            }
        }
        constructors.sort_by_key(|&(priority, _)| priority);
        self.program.constructors = constructors.into_iter().map(|(_, id)| id).collect();
        if !self.program.constructors.is_empty() {
            self.live.keep(self.program, CALL_CTORS);
        }
    }

    /// Keeps the function `name`, if an object defines it with the type `ty`.
    fn reach(&mut self, name: &str, ty: &FuncType) -> Result<Option<FunctionId>, LinkError> {
        let program = &*self.program;
        let found = program.find(name).and_then(Target::function).filter(|&id| {
            let function = &program.functions[id];
            function.import().is_none() && program.signature(function.ty) == ty
        });
        found.map(|id| self.live.reach(program, id).map(|()| id)).transpose()
    }

    fn has_data(&self) -> bool {
        !self.live.segments.is_empty()
    }

    fn buffers_output(&self) -> bool {
        let function = self.program.find(BUFFERS_OUTPUT).and_then(Target::function);
        function.is_some_and(|id| self.live.functions.contains(id))
    }

    fn imports_wasi(&self) -> bool {
        let functions = self.live.functions.iter().map(|id| &self.program.functions[id]);
        functions.filter_map(FunctionDef::import).any(|import| import.module.starts_with("wasi"))
    }

    fn constructors_call_host(&self, options: &Options) -> Result<bool, LinkError> {
        let reached = self.live.of_constructors(self.program)?;
        let is_import = |id| self.program.functions[id].import().is_some();
        // A table other than the linker's own may hold anything.
        let is_open = |table| table != OWN_TABLE || options.import_table;
        Ok(reached.functions.iter().any(is_import) || reached.tables.iter().any(is_open))
    }

    /// The names of the exports that may get a wrapper.
    fn wrappable(&self) -> impl Iterator<Item = &str> {
        self.exports.iter().filter_map(|(name, target)| {
            is_wrappable(self.program, name, target.function()?).then_some(name)
        })
    }

    fn wrap_exports(
        &mut self,
        before: Option<FunctionId>,
        after: impl Fn(&str) -> Option<Epilogue>,
    ) {
        let mut wrappers = FxHashMap::default();
        for (name, function) in self.exports.functions_mut() {
            let (export, after) = (*function, after(name));
            if (before.is_some() || after.is_some()) && is_wrappable(self.program, name, export) {
                *function = *wrappers.entry((export, after)).or_insert_with(|| {
                    let source =
                        FunctionSource::Generated(Generated::Wrapper { before, export, after });
                    let FunctionDef { name, ty, .. } = self.program.functions[export];
                    self.program.functions.push(FunctionDef { name, ty, source })
                });
                self.live.keep(self.program, *function);
            }
        }
    }

    fn add_call_ctors_once(&mut self) -> FunctionId {
        let mut guard = Guard::MemoryFlag;
        if !self.program.shared_memory {
            let global = self.program.globals.push(GlobalDef {
                name: "__wasm_ctors_called",
                ty: GlobalType::new(ValType::I32, true),
                source: GlobalSource::Flag,
            });
            self.live.globals.insert(global);
            guard = Guard::Global(global);
        }
        self.add_procedure("__wasm_call_ctors_once", Generated::CallCtorsOnce(guard))
    }

    /// Adds a function without parameters and results.
    fn add_procedure(&mut self, name: &'static str, body: Generated) -> FunctionId {
        let (ty, source) = (self.program.functions[CALL_CTORS].ty, FunctionSource::Generated(body));
        let id = self.program.functions.push(FunctionDef { name, ty, source });
        self.live.keep(self.program, id);
        id
    }
}

/// Whether the export `name` is one through which the host enters the program's own code.
fn is_wrappable(program: &Program<'_>, name: &str, function: FunctionId) -> bool {
    name != THREAD_START && matches!(program.functions[function].source, FunctionSource::Object(..))
}
