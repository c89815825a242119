//! Runs a module in wasmtime, under WASI.

use std::sync::LazyLock;

use wasmtime::{
    Config, Engine, Instance, Linker, Module, OptLevel, SharedMemory, Store, Tag, Trap, Val,
    ValType,
};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p1::{self, WasiP1Ctx};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;

/// One engine for all tests, set to compile quickly.
pub fn engine() -> &'static Engine {
    static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
        let mut config = Config::new();
        config.cranelift_opt_level(OptLevel::None);
        config.wasm_function_references(true).wasm_gc(true).wasm_multi_memory(true);
        config.wasm_relaxed_simd(true).wasm_wide_arithmetic(true);
        Engine::new(config.wasm_memory64(true).shared_memory(true)).expect("the engine starts")
    });
    &ENGINE
}

/// One instance of a module. Its methods panic on anything but a trap.
pub struct Runner {
    store: Store<WasiP1Ctx>,
    instance: Instance,
    stdout: MemoryOutputPipe,
}

impl Runner {
    /// Instantiates a module that imports at most WASI and a shared memory.
    pub fn new(bytes: &[u8]) -> Self {
        Self::with_imports(bytes, |_, _| ())
    }

    /// Instantiates a module, after `define` has added further imports or replaced the memory.
    pub fn with_imports(
        bytes: &[u8],
        define: impl FnOnce(&mut Linker<WasiP1Ctx>, &mut Store<WasiP1Ctx>),
    ) -> Self {
        let module = Module::from_binary(engine(), bytes).expect("the engine takes the module");
        let stdout = MemoryOutputPipe::new(1 << 20);
        let mut store =
            Store::new(engine(), WasiCtxBuilder::new().stdout(stdout.clone()).build_p1());
        let mut linker = Linker::new(engine());
        p1::add_to_linker_sync(linker.allow_shadowing(true), |wasi| wasi).expect("WASI is defined");
        for import in module.imports() {
            if let Some(ty) = import.ty().memory() {
                let memory =
                    SharedMemory::new(engine(), ty.clone()).expect("an imported memory is shared");
                linker
                    .define(&store, import.module(), import.name(), memory)
                    .expect("the memory is defined");
            }
        }
        define(&mut linker, &mut store);
        let instance = linker.instantiate(&mut store, &module).expect("the module starts");
        Self { store, instance, stdout }
    }

    /// The types of an export's parameters, and of its results.
    pub fn signature(&mut self, name: &str) -> (Vec<ValType>, Vec<ValType>) {
        let ty = self.function(name).ty(&self.store);
        (ty.params().collect(), ty.results().collect())
    }

    /// Calls an export.
    pub fn call(&mut self, name: &str, args: &[Val]) -> Result<Vec<Val>, Trap> {
        let function = self.function(name);
        let mut results = vec![Val::I32(0); function.ty(&self.store).results().len()];
        match function.call(&mut self.store, args, &mut results) {
            Ok(()) => Ok(results),
            Err(error) => {
                Err(*error.downcast_ref().unwrap_or_else(|| panic!("`{name}` failed: {error:?}")))
            }
        }
    }

    /// Calls an export that lets out an exception with `tag`, and gives the payload.
    pub fn thrown(&mut self, name: &str, args: &[Val], tag: &Tag) -> Vec<Val> {
        let (function, store) = (self.function(name), &mut self.store);
        let mut results = vec![Val::I32(0); function.ty(&store).results().len()];
        let error = function.call(&mut *store, args, &mut results).expect_err("the call throws");
        let exception = store.take_pending_exception().unwrap_or_else(|| panic!("{error:?}"));
        assert!(Tag::eq(&exception.tag(&mut *store).expect("it is rooted"), tag, &store));
        exception.fields(store).expect("it is rooted").collect()
    }

    /// The value of an exported global.
    pub fn global(&mut self, name: &str) -> Val {
        let global = self.instance.get_global(&mut self.store, name);
        global.unwrap_or_else(|| panic!("no global `{name}` is exported")).get(&mut self.store)
    }

    /// What the module has written to standard output.
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.stdout.contents()).into_owned()
    }

    fn function(&mut self, name: &str) -> wasmtime::Func {
        self.instance
            .get_func(&mut self.store, name)
            .unwrap_or_else(|| panic!("no function `{name}` is exported"))
    }
}
