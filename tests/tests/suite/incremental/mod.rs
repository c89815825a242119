//! A compiler that keeps its functions gives what a fresh compilation does, and makes only what it has to.

mod program;

use mirl::opt::CustomPass;
use mirl::{
    BodyEditor, Compiled, Compiler, Error, FunctionBuilder, Item, Module, OptLevel, Options,
    OutputKind, Type,
};
use mirl_tests::{LEVELS, Runner};

use self::program::Program;
use crate::random::seeds_or;

/// Enough for one of each kind.
const EDITS: usize = 29;

/// All that a caller sees of a compilation.
fn seen(outcome: Result<Compiled, Error>) -> Result<(Vec<String>, Vec<u8>), String> {
    let compiled = outcome.map_err(|error| error.to_string())?;
    Ok((compiled.warnings().iter().map(ToString::to_string).collect(), compiled.into_bytes()))
}

#[test]
fn after_any_edits_the_output_is_that_of_a_fresh_compilation() {
    let (mut functions, mut recompiled) = (0, 0);
    for seed in seeds_or(0..12) {
        let (level, debug) = (LEVELS[seed as usize % 3], seed % 2 == 1);
        let output = if seed % 5 == 4 { OutputKind::Object } else { OutputKind::Module };
        let options = Options::new().level(level).debug(debug).output(output).threads(1);
        let (mut program, mut compiler) =
            (Program::new(seed, debug), Compiler::new(options.clone()));
        let mut edits = Vec::new();
        for _ in 0..EDITS {
            let module = Module::parse(&program.text()).unwrap();
            let (kept, fresh) =
                (seen(compiler.compile(&module)), seen(mirl::compile(&module, &options)));
            assert!(kept == fresh, "seed {seed}, after {edits:?}");
            assert_eq!(fresh.is_err(), edits.last() == Some(&"a mistake"), "{fresh:?}");
            functions += module.defined_functions().count();
            recompiled += compiler.recompiled().len();
            edits.push(program.edit());
        }
    }
    assert!(recompiled < functions / 2, "{recompiled} of {functions} were compiled again");
}

/// `@top` calls `@middle`, which calls `@leaf`.
const CHAIN: &str = "mirl 1
func @leaf() -> i32 {
  ret 1
}
func @middle() -> i32 inline never {
  %it = call @leaf()
  %even = and %it, -2
  ret %even
}
export func @top() -> i32 {
  %it = call @middle()
  ret %it
}
export func @apart() -> i32 {
  ret 5
}
";

fn set_leaf(module: &mut Module, number: i64) {
    let leaf = module.find("leaf").unwrap();
    let mut builder = FunctionBuilder::replace(module, leaf);
    let number = builder.iconst(Type::I32, number);
    builder.ret(&[number]);
    builder.finish().unwrap();
}

#[test]
fn an_edit_reaches_only_the_functions_whose_code_it_changes() {
    for (level, expected) in [(OptLevel::None, "leaf"), (OptLevel::Speed, "middle")] {
        let mut module = Module::parse(CHAIN).unwrap();
        let mut compiler = Compiler::new(Options::new().level(level));
        compiler.compile(&module).unwrap();
        compiler.compile(&module).unwrap();
        assert_eq!(compiler.recompiled(), []);

        set_leaf(&mut module, 43);
        let compiled = compiler.compile(&module).unwrap();
        assert_eq!(compiler.recompiled(), [module.find(expected).unwrap()]);
        assert_eq!(Runner::new(compiled.bytes()).call("top", &[]).unwrap()[0].unwrap_i32(), 42);
    }
}

/// `@guard` names the tag only in a handler.
const GUARDED: &str = "mirl 1
features [\"exception-handling\"]
import func @work() import_module \"host\"
export tag @error()
export func @guard() -> i32 {
entry:
  invoke @work(), done(0) [@error: done(1)]
done(%r: i32):
  ret %r
}
export func @apart() -> i32 {
  ret 5
}
";

#[test]
fn a_handler_follows_its_tag_and_its_callees_promise() {
    type Edit = fn(&mut Item);
    let edits: [(Edit, bool); 4] = [
        (|_| (), true),
        (
            |item| {
                if let Item::Function(work) = item {
                    work.nothrow = true
                }
            },
            false,
        ),
        (
            |item| {
                if let Item::Tag(tag) = item {
                    tag.forced = true
                }
            },
            true,
        ),
        (
            |item| {
                if let Item::Tag(tag) = item {
                    tag.payload.push(Type::I64)
                }
            },
            true,
        ),
    ];
    for level in LEVELS {
        let (mut module, options) = (Module::parse(GUARDED).unwrap(), Options::new().level(level));
        let mut compiler = Compiler::new(options.clone());
        for (edit, has_handler) in edits {
            for name in ["work", "error"] {
                edit(&mut module.declaration_mut(module.find(name).unwrap()).item);
            }
            let kept = seen(compiler.compile(&module));
            assert_eq!(kept, seen(mirl::compile(&module, &options)));
            let wat = wasmprinter::print_bytes(kept.unwrap().1).unwrap();
            assert_eq!(wat.contains("try_table"), has_handler, "{wat}");
        }
        assert_eq!(compiler.recompiled(), [module.find("guard").unwrap()]);
    }
}

#[test]
fn a_pass_from_outside_runs_each_time() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    struct Count;
    impl CustomPass for Count {
        fn name(&self) -> &str {
            "count"
        }

        fn run(&self, _: &mut BodyEditor<'_>) {
            RUNS.fetch_add(1, Relaxed);
        }
    }
    let module = Module::parse(CHAIN).unwrap();
    let pipeline = OptLevel::Speed.pipeline().then_custom(Count);
    let mut compiler = Compiler::new(Options::new().pipeline(pipeline));
    let [first, second] = [(); 2].map(|()| seen(compiler.compile(&module)));
    assert_eq!((first, RUNS.load(Relaxed), compiler.recompiled()), (second, 8, &[][..]));
}
