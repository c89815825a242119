//! A front end that hands over its bodies one at a time, and one that brings its own passes.

use std::io;
use std::sync::Mutex;

use mirl::opt::{CustomPass, Pass};
use mirl::{
    BodyEditor, BodyReader, BodyView, Error, Module, ModuleSource, Opcode, OptLevel, Options,
    Symbol,
};
use mirl_tests::Case;

/// Notes each body that is read, and fails one time, when it has given `limit`.
struct Watched<'a> {
    module: &'a Module,
    limit: usize,
    reads: Mutex<Vec<&'a str>>,
}

impl<'a> Watched<'a> {
    fn new(module: &'a Module, limit: usize) -> Self {
        Self { module, limit, reads: Mutex::default() }
    }

    fn compile(self, options: Options) -> (Result<Vec<u8>, Error>, String) {
        let compiled = mirl::compile_source(&self, &options.threads(1).verify_each(true));
        (compiled.map(mirl::Compiled::into_bytes), self.reads.into_inner().unwrap().join(" "))
    }
}

impl ModuleSource for Watched<'_> {
    type Error = io::Error;

    fn module(&self) -> &Module {
        self.module
    }

    fn reader(&self) -> impl BodyReader<Error = io::Error> + Send {
        self
    }
}

impl BodyReader for &Watched<'_> {
    type Error = io::Error;

    fn read(&mut self, function: Symbol) -> io::Result<Option<BodyView<'_>>> {
        let mut reads = self.reads.lock().unwrap();
        if reads.len() == self.limit {
            reads.push("nothing");
            return Err(io::Error::other("the disk is gone"));
        }
        reads.push(self.module.name(function));
        Ok(self.module.body(function))
    }
}

const SECRETS: &str = "mirl 1
    data @key secret = [i32 7]
    export func @bystander(%x: i32) -> i32 {
      ret %x
    }
    export func @caller() -> i32 {
      %k = load i32 @key
      %r = call @mix(%k)
      ret %r
    }
    func @mix(%k: i32) -> i32 constant_time [0] {
      %r = call @turn(%k)
      ret %r
    }
    func @turn(%k: i32) -> i32 {
      %r = rotl %k, 1
      ret %r
    }
; run: caller() = 14";

#[test]
fn each_body_is_read_once_at_every_level() {
    let case = Case::parse(&SECRETS.replace(" constant_time [0]", ""));
    for level in [OptLevel::None, OptLevel::Speed] {
        let (wasm, reads) = Watched::new(case.module(), 99).compile(Options::new().level(level));
        assert_eq!(reads, "bystander caller mix turn");
        assert_eq!(wasm.unwrap(), case.compile(Options::new().level(level)));
    }
}

/// The constant-time code is read first and held. Of the rest, only what brings it a secret is read again.
#[test]
fn constant_time_code_does_not_stop_the_rest_from_streaming() {
    let case = Case::parse(SECRETS);
    let (wasm, reads) = Watched::new(case.module(), 99).compile(Options::new());
    assert_eq!(reads, "mix turn bystander caller caller");
    case.assert_behaviour(&wasm.unwrap());
}

#[test]
fn a_failure_of_the_source_comes_back_whenever_it_happens() {
    let case = Case::parse(SECRETS);
    for limit in 0..5 {
        let (outcome, _) = Watched::new(case.module(), limit).compile(Options::new());
        let Err(Error::Read(error)) = outcome else { panic!("after {limit} reads: {outcome:?}") };
        assert_eq!(error.downcast_ref::<io::Error>().unwrap().to_string(), "the disk is gone");
    }
}

/// Has each rotation call `@spare` instead.
struct Outline;

impl CustomPass for Outline {
    fn name(&self) -> &str {
        "outline"
    }

    fn run(&self, editor: &mut BodyEditor<'_>) {
        let (body, spare) = (editor.view(), editor.module().find("spare").unwrap());
        let first = body.instructions(body.entry())[0];
        if body.opcode(first) == Opcode::Rotl {
            let operand = body.operands(first)[0];
            let result = editor.call(first, spare, &[operand])[0];
            editor.replace_uses(first, result);
        }
    }
}

#[test]
fn a_custom_pass_may_call_a_function_that_has_lost_its_last_use() {
    let case = Case::parse(
        "mirl 1
         func @spare(%x: i32) -> i32 {
           %r = add %x, 100
           ret %r
         }
         export func @first(%x: i32) -> i32 {
           %r = call @spare(%x)
           ret %r
         }
         export func @second(%x: i32) -> i32 {
           %r = rotl %x, 1
           %s = call @first(%r)
           ret %s
         }
; run: second(1) = 201",
    );
    let pipeline = OptLevel::Speed.pipeline().insert_after(Pass::Inline, Outline);
    case.assert_behaviour(&case.compile(Options::new().level(OptLevel::Speed).pipeline(pipeline)));
}

#[test]
fn a_call_that_a_custom_pass_adds_to_constant_time_code_is_checked() {
    let case = Case::parse(
        "mirl 1
         func @spare(%x: i32) -> i32 inline never {
           %r = udiv i32 100, %x
           ret %r
         }
         export func @turn(%k: i32) -> i32 constant_time [0] {
           %r = rotl %k, 1
           ret %r
         }",
    );
    for level in [OptLevel::None, OptLevel::Speed] {
        let options = Options::new().level(level).pipeline(level.pipeline().then_custom(Outline));
        assert!(matches!(mirl::compile(case.module(), &options), Err(Error::Leak(_))), "{level:?}");
    }
}
