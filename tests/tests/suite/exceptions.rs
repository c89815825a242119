//! Exceptions where they meet a host, a front end, and a row that lacks a feature.

use mirl::{
    Block, Catch, Features, FunctionBuilder, Linkage, Module, Opcode, Options, Target, Type, Var,
};
use mirl_tests::{Case, LEVELS, Runner, Val, engine};
use wasmtime::{Caller, ExnRef, ExnRefPre, ExnType, FuncType, Tag, TagType, ValType};

use crate::files::assert_behaviour_everywhere;
use crate::random::with_exceptions;

/// `@fail` has the host throw: with 0 its tag `known`, with 1 one that the module has never seen, and with 2 `@own`.
const HOSTED: &str = "mirl 1
import func @fail(i32) import_module \"host\"
import tag @known(i32) import_module \"host\"
export tag @own(i32)
var @cleanups: i32 = 0

func @guarded(%kind: i32) inline never {
  %room = slot i64, count 8
entry:
  barrier %room
  invoke @fail(%kind), done [all: cleanup(exception)]
cleanup(%caught: exn):
  %count = var.get @cleanups
  %more = add %count, 1
  var.set @cleanups, %more
  throw_ref %caught
done:
  ret
}

export func @catch(%kind: i32) -> i32 {
entry:
  invoke @guarded(%kind), done(0) [@known: done(payload 0), @own: own(payload 0), all: done(-1)]
own(%code: i32):
  %marked = add %code, 1000
  br done(%marked)
done(%r: i32):
  ret %r
}

export func @pass(%kind: i32) {
  call @guarded(%kind)
  ret
}

export func @raise(%code: i32) {
  throw @known(%code)
}

export func @count() -> i32 {
  %count = var.get @cleanups
  ret %count
}
";

#[test]
fn exceptions_cross_between_a_module_and_its_host() {
    let (case, ty) =
        (Case::parse(HOSTED), TagType::new(FuncType::new(engine(), [ValType::I32], [])));
    for (row, level) in
        ["wasm32", "wasm64"].into_iter().flat_map(|row| LEVELS.map(|level| (row, level)))
    {
        let options = Options::new().target(with_exceptions(Target::named(row).unwrap()));
        let mut hosts = Vec::new();
        let mut runner =
            Runner::with_imports(&case.compile(options.level(level)), |linker, store| {
                let tags = [(); 2].map(|()| Tag::new(&mut *store, &ty).unwrap());
                let allocator = ExnRefPre::new(&mut *store, ExnType::from_tag_type(&ty).unwrap());
                let fail = move |mut caller: Caller<'_, _>, kind: u32| -> wasmtime::Result<()> {
                    let own = caller.get_export("own").and_then(|own| own.into_tag()).unwrap();
                    let tag = tags.get(kind as usize).unwrap_or(&own);
                    let exception = ExnRef::new(&mut caller, &allocator, tag, &[Val::I32(42)])?;
                    wasmtime::AsContextMut::as_context_mut(&mut caller).throw(exception)
                };
                linker.define(&*store, "host", "known", tags[0]).unwrap();
                linker.func_wrap("host", "fail", fail).unwrap();
                hosts.extend(tags);
            });
        for (kind, expected) in [(0, 42), (1, -1), (2, 1042)] {
            assert_eq!(runner.call("catch", &[Val::I32(kind)]).unwrap()[0].unwrap_i32(), expected);
        }
        assert_eq!(runner.thrown("pass", &[Val::I32(1)], &hosts[1])[0].unwrap_i32(), 42);
        assert_eq!(runner.thrown("raise", &[Val::I32(7)], &hosts[0])[0].unwrap_i32(), 7);
        assert_eq!(runner.call("count", &[]).unwrap()[0].unwrap_i32(), 4);
    }
}

#[test]
fn the_cases_run_on_wasm64() {
    for text in [
        include_str!("programs/exceptions.mirl"),
        include_str!("lowering/cleanup-throws-again.mirl"),
    ] {
        assert_behaviour_everywhere(&Case::parse(
            &text.replace("mirl 1\n", "mirl 1\ntarget \"wasm64\"\n"),
        ));
    }
}

#[test]
fn each_feature_that_is_missing_is_named() {
    let catching = |tag: &str, handler: &str, params: &str| {
        format!(
            "import func @g()\n{tag}\nexport func @f() {{\nentry:\ninvoke @g(), done [{handler}]\ncaught({params}):\nret\ndone:\nret\n}}"
        )
    };
    for (feature, text) in [
        ("exception-handling", "export tag @t()".to_owned()),
        ("exception-handling", catching("", "all: caught", "")),
        ("exception-handling", "export func @f(%e: exn) {\nthrow_ref %e\n}".to_owned()),
        ("reference-types", catching("", "all: caught(exception)", "%e: exn")),
        ("reference-types", "export tag @t(exn)".to_owned()),
        ("multivalue", catching("tag @t(i128)", "@t: caught(payload 0)", "%x: i128")),
    ] {
        let case = Case::parse(&format!("mirl 1\n{text}\n"));
        let options = Options::new().enable(Features::EXCEPTION_HANDLING);
        let options = options.link(|link| link.allow_undefined = true);
        case.compile(options.clone());
        let lacking = options.disable(Features::from_name(feature).unwrap());
        let message = mirl::compile(case.module(), &lacking).expect_err(&text).to_string();
        assert!(message.contains(&format!("`{feature}`")), "{message}");
    }
}

#[test]
fn a_large_payload_is_refused() {
    let case = Case::parse("mirl 1\nexport tag @t([100 x i32])\n");
    let error = mirl::compile(case.module(), &Options::new().enable(Features::EXCEPTION_HANDLING));
    assert!(error.unwrap_err().to_string().contains("throw its address"));
}

/// A front end whose `finally` clauses each append a digit to a number.
struct FrontEnd<'a> {
    builder: FunctionBuilder<'a>,
    log: Var,
    /// The handler and the digit of each `try` that is open.
    tries: Vec<(Block, i64)>,
}

impl FrontEnd<'_> {
    fn clause(&mut self, digit: i64) {
        let [ten, digit] = [10, digit].map(|number| self.builder.iconst(Type::I32, number));
        let log = self.builder.use_var(self.log);
        let shifted = self.builder.binary(Opcode::Mul, log, ten);
        let log = self.builder.binary(Opcode::Add, shifted, digit);
        self.builder.def_var(self.log, log);
    }

    fn with_finally(&mut self, digit: i64, body: impl FnOnce(&mut Self)) {
        let handler = self.builder.create_handler_with_ref(Catch::All);
        self.builder.push_handlers(&[handler]);
        self.tries.push((handler, digit));
        body(self);
        self.tries.pop();
        self.builder.pop_handlers();
        self.clause(digit);
        let done = self.builder.current_block();
        self.builder.switch_to_block(handler);
        self.clause(digit);
        self.builder.throw_ref(self.builder.block_params(handler)[0]);
        self.builder.switch_to_block(done);
    }

    /// A `break` or a `return`, from all but the outermost `kept` of the open `try`s.
    fn leave(&mut self, kept: usize, to: Block) {
        let left = self.tries.split_off(kept);
        for &(_, digit) in left.iter().rev() {
            self.builder.pop_handlers();
            self.clause(digit);
        }
        self.builder.jump(to, &[]);
        left.iter().for_each(|&(handler, _)| self.builder.push_handlers(&[handler]));
        self.tries.extend(left);
    }
}

#[test]
fn a_jump_out_of_a_try_runs_its_finally_once() {
    let mut module =
        Module::parse("mirl 1\nfeatures [\"exception-handling\", \"reference-types\"]\ntag @t()")
            .unwrap();
    let (tag, signature) =
        (module.find("t").unwrap(), mirl::Signature::new([Type::I32], [Type::I32]));
    let function = module.declare_function("f", Linkage::Export, signature).unwrap();
    let mut builder = FunctionBuilder::new(&mut module, function);
    let (way, log) =
        (builder.block_params(builder.entry_block())[0], builder.declare_var(Type::I32));
    let [breaks, returns, throws, falls, broken, exit] = [(); 6].map(|()| builder.create_block());
    let caught = builder.create_handler(Catch::Tag(tag));
    builder.push_handlers(&[caught]);
    let mut front = FrontEnd { builder, log, tries: Vec::new() };
    front.with_finally(2, |front| {
        front.with_finally(1, |front| {
            let cases = [(1, breaks), (2, returns), (3, throws)];
            let cases =
                cases.map(|(case, to)| (front.builder.iconst(Type::I32, case), to, &[][..]));
            front.builder.switch(way, falls, &[], &cases);
            for (from, kept, to) in [(breaks, 1, broken), (returns, 0, exit)] {
                front.builder.switch_to_block(from);
                front.leave(kept, to);
            }
            front.builder.switch_to_block(throws);
            front.builder.throw(tag, &[]);
            front.builder.switch_to_block(falls);
        });
        front.clause(7);
        front.builder.jump(broken, &[]);
        front.builder.switch_to_block(broken);
        front.clause(8);
    });
    front.builder.jump(exit, &[]);
    front.builder.switch_to_block(caught);
    front.clause(9);
    front.builder.jump(exit, &[]);
    front.builder.switch_to_block(exit);
    let log = front.builder.use_var(log);
    front.builder.ret(&[log]);
    front.builder.finish().unwrap();
    let runs = "; run: f(0) = 1782\n; run: f(1) = 182\n; run: f(2) = 12\n; run: f(3) = 129\n";
    assert_behaviour_everywhere(&Case::parse(&format!("{runs}{module}")));
}
