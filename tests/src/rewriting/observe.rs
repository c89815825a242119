//! Runs any module in wasmtime, and notes all that its host can see.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use fastrand::Rng;
use wasmtime::{
    AsContextMut, Config, Engine, Extern, ExternType, Func, Instance, Module, OptLevel, Store,
    StoreLimits, StoreLimitsBuilder, ThrownException, Trap, Val, ValType,
};

/// How often each exported function is called.
const ROUNDS: usize = 3;
const MAX_MEMORY_BYTES: usize = 16 << 16;
const MAX_TABLE_ENTRIES: usize = 1000;
/// The bits of arguments, where they are not random.
const EDGES: [u64; 8] = [0, 1, 2, 8, u64::MAX, 1 << 31, 1 << 63, 0x7fff_ffff];

/// What a module has done, as far as the specification fixes that.
#[derive(Debug, Default)]
pub struct Trace {
    /// Its imports and exports, each call between it and its host, and the exported state after each call.
    pub events: Vec<String>,
    /// Whether the run met a limit of the engine or of this host, which another module need not meet.
    pub is_cut_short: bool,
}

impl Trace {
    pub(super) fn first_difference<'a>(&'a self, other: &'a Self) -> Option<(&'a str, &'a str)> {
        let event = |trace: &'a Self, position: usize| match trace.events.get(position) {
            Some(event) => Some(event.as_str()),
            None => (!trace.is_cut_short).then_some("the end"),
        };
        let count = self.events.len().max(other.events.len());
        let mut pairs = (0..count).map_while(|at| event(self, at).zip(event(other, at)));
        pairs.find(|(before, after)| before != after)
    }
}

struct Host {
    events: Vec<String>,
    random: Rng,
    limits: StoreLimits,
}

fn engine() -> &'static Engine {
    static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
        let mut config = Config::new();
        config.cranelift_opt_level(OptLevel::None).cranelift_nan_canonicalization(true);
        config.relaxed_simd_deterministic(true).wasm_wide_arithmetic(true).shared_memory(true);
        config.wasm_function_references(true).wasm_gc(true).wasm_exceptions(true);
        Engine::new(config.wasm_memory64(true)).expect("the engine starts")
    });
    &ENGINE
}

/// Instantiates a module with made-up imports, and calls each export with the same made-up arguments every time.
pub fn observe(bytes: &[u8]) -> Result<Trace, String> {
    let module =
        Module::from_binary(engine(), bytes).map_err(|it| format!("the engine: {it:#}"))?;
    let imports = module.imports().map(|it| format!("import {:?} {:?}", it.module(), it.name()));
    let exports = module.exports().map(|it| format!("export {:?}", it.name()));
    let limits =
        StoreLimitsBuilder::new().memory_size(MAX_MEMORY_BYTES).table_elements(MAX_TABLE_ENTRIES);
    let host = Host {
        events: imports.chain(exports).collect(),
        random: Rng::with_seed(1),
        limits: limits.build(),
    };
    let mut store = Store::new(engine(), host);
    store.limiter(|host| &mut host.limits);
    let is_cut_short = may_wait(bytes) || run(&mut store, &module).is_none();
    Ok(Trace { events: store.into_data().events, is_cut_short })
}

/// No other thread would wake it.
fn may_wait(bytes: &[u8]) -> bool {
    // The opcodes of `memory.atomic.wait` are these, and looking for them spares most modules the printing.
    bytes.windows(2).any(|pair| matches!(pair, [0xfe, 1 | 2 | 0x81 | 0x82]))
        && wasmprinter::print_bytes(bytes)
            .is_ok_and(|text| text.contains(" shared") && text.contains("memory.atomic.wait"))
}

fn run(store: &mut Store<Host>, module: &Module) -> Option<()> {
    let names: Vec<_> =
        module.exports().filter(|it| it.ty().func().is_some()).map(|it| it.name()).collect();
    let mut calls = names.iter().cycle().take(ROUNDS * names.len()).peekable();
    loop {
        let imports = module.imports().map(|import| stand_in(store, import.name(), import.ty()));
        let imports: Vec<Extern> = imports.collect::<Option<_>>()?;
        let instance = match Instance::new(&mut *store, module, &imports) {
            Ok(instance) => instance,
            Err(error) => {
                let failure = failure(store, &error)?;
                store.data_mut().events.push(format!("instantiation: {failure}"));
                return note_state(store, &imports);
            }
        };
        let exports = instance.exports(&mut *store).map(|export| export.into_extern());
        let state: Vec<_> = exports.chain(imports.iter().cloned()).collect();
        note_state(store, &state)?;
        for name in calls.by_ref() {
            let function = instance.get_func(&mut *store, name)?;
            let has_returned = call(store, name, function)?;
            note_state(store, &state)?;
            // An instance that has used up its fuel does nothing but trap, so most that fail make way for another.
            if !has_returned && store.data_mut().random.u8(..4) > 0 {
                break;
            }
        }
        if calls.peek().is_none() {
            return Some(());
        }
    }
}

/// Says whether the call has not failed.
fn call(store: &mut Store<Host>, name: &str, function: Func) -> Option<bool> {
    let ty = function.ty(&*store);
    let args = ty.params().map(|ty| made_up(&ty, &mut store.data_mut().random));
    let Some(args) = args.collect::<Option<Vec<Val>>>() else { return Some(true) };
    let mut results = vec![Val::I32(0); ty.results().len()];
    let outcome = function.call(&mut *store, &args, &mut results);
    let shown = match &outcome {
        Ok(()) => describe(&mut *store, &results),
        Err(error) => failure(store, error)?.to_owned(),
    };
    let args = describe(&mut *store, &args);
    store.data_mut().events.push(format!("{name:?}({args}) = {shown}"));
    Some(outcome.is_ok())
}

fn stand_in(store: &mut Store<Host>, name: &str, ty: ExternType) -> Option<Extern> {
    let ExternType::Func(ty) = ty else { return ty.default_value(store).ok() };
    let (name, types) = (name.to_owned(), Vec::from_iter(ty.results()));
    let function = Func::new(store, ty, move |mut caller, args, results| {
        let args = describe(&mut caller, args);
        caller.data_mut().events.push(format!("the host's {name:?}({args})"));
        for (result, ty) in results.iter_mut().zip(&types) {
            let value = made_up(ty, &mut caller.data_mut().random);
            *result =
                value.ok_or_else(|| wasmtime::Error::msg("the host has no such reference"))?;
        }
        Ok(())
    });
    Some(function.into())
}

fn made_up(ty: &ValType, random: &mut Rng) -> Option<Val> {
    let bits = if random.bool() { EDGES[random.usize(..EDGES.len())] } else { random.u64(..) };
    match ty {
        ValType::I32 => Some(Val::I32(bits as i32)),
        ValType::I64 => Some(Val::I64(bits as i64)),
        ValType::F32 => Some(Val::F32((bits as i16 as f32 / 4.0).to_bits())),
        ValType::F64 => Some(Val::F64((bits as i32 as f64 / 4.0).to_bits())),
        ValType::V128 => Some(Val::V128(random.u128(..).into())),
        ValType::Ref(_) => ty.default_value(),
    }
}

/// The specification has one kind of trap. Running out of stack or of memory is none.
fn failure(store: &mut Store<Host>, error: &wasmtime::Error) -> Option<&'static str> {
    match error.downcast_ref::<Trap>() {
        Some(Trap::StackOverflow | Trap::AllocationTooLarge) => None,
        Some(_) => Some("a trap"),
        None if error.is::<ThrownException>() => {
            store.take_pending_exception().map(|_| "an exception")
        }
        None => None,
    }
}

fn describe(mut store: impl AsContextMut, values: &[Val]) -> String {
    let store = store.as_context_mut();
    let describe = |value: &Val| match value {
        Val::AnyRef(Some(object)) if let Ok(Some(small)) = object.as_i31(&store) => {
            format!("i31 {}", small.get_i32())
        }
        Val::I32(_) | Val::I64(_) | Val::F32(_) | Val::F64(_) | Val::V128(_) => {
            format!("{value:?}")
        }
        _ if value.ref_().is_some_and(|reference| reference.is_null()) => "null".to_owned(),
        _ => "a reference".to_owned(),
    };
    values.iter().map(describe).collect::<Vec<_>>().join(", ")
}

fn note_state(store: &mut Store<Host>, state: &[Extern]) -> Option<()> {
    let mut parts = Vec::new();
    for item in state {
        match item {
            Extern::Global(global) => {
                let value = global.get(&mut *store);
                parts.push(describe(&mut *store, &[value]));
            }
            Extern::Memory(memory) => {
                let mut hasher = DefaultHasher::new();
                memory.data(&*store).hash(&mut hasher);
                parts.push(format!("memory {:x}", hasher.finish()));
            }
            // Its bytes cannot be read without `unsafe`.
            Extern::SharedMemory(memory) => parts.push(format!("{} pages", memory.size())),
            Extern::Table(table) => {
                let entries = (0..table.size(&*store)).map(|at| table.get(&mut *store, at));
                let mark =
                    |entry: Option<wasmtime::Ref>| Some(if entry?.is_null() { '-' } else { '+' });
                parts.push(entries.map(mark).collect::<Option<String>>()?);
            }
            Extern::Func(_) | Extern::Tag(_) => {}
        }
    }
    store.data_mut().events.push(format!("state: {}", parts.join("; ")));
    Some(())
}
