//! What a compilation can ask of its link, and where its imports come from.

use mirl::{EmitError, Error, Features, LinkOptions, Module, Options, OutputKind, Target};
use mirl_tests::{LEVELS, Runner, engine};
use wasmtime::{Instance, Memory, MemoryType, Ref, RefType, Store, Table, TableType};

const PAGE: u64 = 1 << 16;
const PROGRAM: &str = "mirl 1
import data @__heap_base
data @seven align 4 = [i32 7]
func @read() -> i32 {
  %value = load i32 @seven
  ret %value
}
export func @callback() -> ptr {
  ret @read
}
export func @heap() -> ptr {
  ret @__heap_base
}
";

fn compile(text: &str, options: &Options) -> Result<Vec<u8>, Error> {
    Ok(mirl::compile(&Module::parse(text).unwrap(), options)?.into_bytes())
}

fn program(options: &Options) -> (Store<()>, wasmtime::Module) {
    let wasm = compile(PROGRAM, options).unwrap();
    (Store::new(engine(), ()), wasmtime::Module::from_binary(engine(), &wasm).unwrap())
}

fn call(store: &mut Store<()>, instance: Instance, name: &str) -> u32 {
    instance.get_typed_func(&mut *store, name).unwrap().call(store, ()).unwrap()
}

/// Calls the function whose address `callback` gives, as a host does.
fn call_back(store: &mut Store<()>, instance: Instance, table: Table) -> i32 {
    let slot = call(store, instance, "callback");
    let function = *table.get(&mut *store, slot.into()).unwrap().unwrap_func().unwrap();
    function.typed(&*store).unwrap().call(store, ()).unwrap()
}

fn wasi() -> Options {
    Options::new().target(Target::named("wasm32-wasip1").unwrap())
}

#[test]
fn the_host_gets_the_table_the_heap_and_a_memory_with_limits() {
    for level in LEVELS {
        let options = wasi().level(level).link(|link| {
            link.stack_size = 4096;
            (link.initial_memory, link.max_memory) = (Some(2 * PAGE), Some(3 * PAGE));
            link.export_table = true;
            link.exports.push("__heap_base".into());
        });
        let (mut store, module) = program(&options);
        let instance = Instance::new(&mut store, &module, &[]).unwrap();
        let table = instance.get_table(&mut store, "__indirect_function_table").unwrap();
        assert_eq!(call_back(&mut store, instance, table), 7);

        let exported = instance.get_global(&mut store, "__heap_base").unwrap().get(&mut store);
        assert_eq!((call(&mut store, instance, "heap"), exported.unwrap_i32()), (4112, 4112));
        let memory = instance.get_memory(&mut store, "memory").unwrap().ty(&store);
        assert_eq!((memory.minimum(), memory.maximum()), (2, Some(3)));
    }
}

#[test]
fn the_host_may_bring_the_memory_and_the_table() {
    let options = Options::new()
        .link(|link| link.import_memory = Some(("js".into(), "heap".into())))
        .link(|link| link.import_table = true);
    let (mut store, module) = program(&options);
    let memory = Memory::new(&mut store, MemoryType::new(2, None)).unwrap();
    let table = TableType::new(RefType::FUNCREF, 2, None);
    let table = Table::new(&mut store, table, Ref::Func(None)).unwrap();
    let imports = module.imports().map(|import| match (import.module(), import.name()) {
        ("js", "heap") => memory.into(),
        ("env", "__indirect_function_table") => table.into(),
        other => panic!("{other:?} is imported"),
    });
    let instance = Instance::new(&mut store, &module, &Vec::from_iter(imports)).unwrap();
    memory.write(&mut store, PAGE as usize, &[9]).unwrap();
    assert_eq!(call_back(&mut store, instance, table), 9);
}

#[test]
fn one_setting_leaves_the_others_whenever_the_target_is_set() {
    let row = Target::named("wasm32-wasip1-threads").unwrap();
    let limit = |link: &mut LinkOptions| link.max_memory = Some(64 * PAGE);
    let [early, late] =
        [Options::new().target(row.clone()).link(limit), Options::new().link(limit).target(row)];
    assert_eq!(compile(PROGRAM, &early).unwrap(), compile(PROGRAM, &late).unwrap());
    let (_, module) = program(&late);
    let memory = module.imports().next().unwrap().ty().unwrap_memory().clone();
    assert_eq!((memory.is_shared(), memory.minimum(), memory.maximum()), (true, 17, Some(64)));
}

#[test]
fn what_the_link_cannot_give_is_an_error() {
    let export = |name: &'static str| Options::new().link(move |it| it.exports.push(name.into()));
    for (options, cause) in [
        (export("__heap_bass"), "`__heap_bass`"),
        (export("__stack_pointer").disable(Features::MUTABLE_GLOBALS), "`mutable-globals`"),
        (Options::new().link(|link| link.max_memory = Some(PAGE)), "the limit is 65536"),
    ] {
        let message = compile(PROGRAM, &options).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_optimiser_keeps_a_link_once_function_that_is_to_be_exported() {
    for level in LEVELS {
        let options = Options::new().level(level).link(|link| link.exports.push("once".into()));
        let wasm = compile("mirl 1\nshared hidden func @once() -> i32 {\nret 5\n}", &options);
        assert_eq!(Runner::new(&wasm.unwrap()).call("once", &[]).unwrap()[0].unwrap_i32(), 5);
    }
}

fn calling(import: &str) -> String {
    format!("mirl 1\nimport func @g() {import}\nexport func @f() {{\ncall @g()\nret\n}}\n")
}

#[test]
fn a_name_that_wasi_lacks_is_an_error_at_its_declaration() {
    for (attributes, unknown) in [("", "g"), ("import_name \"fd_writ\"", "fd_writ")] {
        let text = calling(attributes);
        let Err(Error::Emit(error)) = compile(&text, &wasi()) else { panic!("{text} compiles") };
        assert!(matches!(&error, EmitError::UnknownImport { name, .. } if name == unknown));
        assert!(text[..error.offset().unwrap()].lines().count() <= 2);
    }
    // Another object may define it, and what nothing calls does no harm.
    compile(&calling(""), &wasi().output(OutputKind::Object)).unwrap();
    compile("mirl 1\nimport func @g()\n", &wasi()).unwrap();
}

#[test]
fn an_import_comes_from_where_the_caller_says() {
    const WASI: &str = "wasi_snapshot_preview1";
    for (attributes, options, from) in [
        ("import_module \"js\"", wasi(), ("js", "g")),
        ("import_module default", wasi(), (WASI, "g")),
        ("import_name \"sched_yield\"", wasi(), (WASI, "sched_yield")),
        ("", wasi().link(|link| link.allow_undefined = true), ("env", "g")),
        ("", wasi().link(|link| link.allowed_undefined.push("g".into())), ("env", "g")),
        ("", Options::new().link(|link| link.import_module = "js".into()), ("js", "g")),
        ("", wasi().link(|link| link.import_module = "js".into()), ("js", "g")),
    ] {
        let wasm = compile(&calling(attributes), &options).unwrap();
        let module = wasmtime::Module::from_binary(engine(), &wasm).unwrap();
        let import = module.imports().next().unwrap();
        assert_eq!((import.module(), import.name()), from);
    }
}
