//! Pipelines as code outside mirl builds and runs them.

use std::sync::{Arc, Mutex};

use mirl_ir::{BodyEditor, Module, Opcode, Target, Type};
use mirl_opt::{CustomPass, Goal, OptError, Pass, Pipeline};

const TEXT: &str = "mirl 1

func @twice(%x: i32) -> i32 {
entry:
  %sum = add %x, %x
  ret %sum
}

export func @main() -> i32 {
  %cell = slot i32
entry:
  store %cell, i32 21
  %loaded = load i32 %cell
  %answer = call @twice(%loaded)
  ret %answer
}
";

struct Named<F>(&'static str, F);

impl<F: Fn(&mut BodyEditor<'_>) + Send + Sync> CustomPass for Named<F> {
    fn name(&self) -> &str {
        self.0
    }

    fn run(&self, editor: &mut BodyEditor<'_>) {
        self.1(editor);
    }
}

fn run(pipeline: &Pipeline) -> (Module, Result<(), OptError>) {
    let mut module = Module::parse(TEXT).unwrap();
    let outcome = pipeline.run(&mut module, &Target::named("wasm32").unwrap());
    (module, outcome)
}

fn opcodes(body: mirl_ir::BodyView<'_>) -> String {
    let insts = body.blocks().flat_map(|block| body.instructions(block));
    insts.map(|&inst| body.opcode(inst).name()).collect::<Vec<_>>().join(" ")
}

fn main_after(pipeline: &Pipeline) -> String {
    let (module, outcome) = run(pipeline);
    outcome.unwrap();
    opcodes(module.body(module.find("main").unwrap()).unwrap())
}

#[test]
fn a_pipeline_does_what_its_name_or_its_list_says() {
    let named = |name| main_after(&Pipeline::named(name).unwrap());
    assert_eq!(
        [named("speed"), named("size"), named("minimal")],
        ["ret", "ret", "store load call ret"]
    );
    assert!(Pipeline::named("fastest").is_none());

    let listed = |name| main_after(&Pipeline::new(Goal::Speed).then(Pass::from_name(name)));
    assert_eq!([listed("promote"), listed("inline")], ["call ret", "store load add ret"]);
}

#[test]
fn a_custom_pass_runs_where_it_is_put_and_on_callees_first() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let spy = |place: &'static str| {
        let seen = seen.clone();
        Named(place, move |editor: &mut BodyEditor<'_>| {
            let name = editor.module().name(editor.function());
            seen.lock().unwrap().push(format!("{place} {name}: {}", opcodes(editor.view())));
        })
    };
    let pipeline = Pipeline::standard(Goal::Speed).insert_after(Pass::Promote, spy("early"));
    main_after(&pipeline.then_custom(spy("late")));
    let expected =
        ["early twice: add ret", "late twice: add ret", "early main: call ret", "late main: ret"];
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[test]
fn later_passes_work_on_what_a_custom_pass_has_made() {
    let subtract = Named("subtract", |editor: &mut BodyEditor<'_>| {
        let body = editor.view();
        let first = body.instructions(body.entry())[0];
        if body.opcode(first) == Opcode::Add {
            let (x, one) = (body.operands(first)[0], editor.constant(Type::I32, &[1]));
            let less = editor.instruction(first, Opcode::Sub, &[x, one]);
            editor.replace_uses(first, less);
        }
    });
    let (module, outcome) =
        run(&Pipeline::standard(Goal::Speed).insert_after(Pass::Inline, subtract));
    outcome.unwrap();
    assert!(module.to_string().contains("ret 20"), "{module}");
}

#[test]
fn a_custom_pass_that_breaks_a_function_is_named_and_the_module_stays() {
    let breaker = Named("breaker", |editor: &mut BodyEditor<'_>| {
        editor.set_terminator(editor.view().entry(), Opcode::Ret, &[], &[]);
    });
    let (module, outcome) = run(&Pipeline::standard(Goal::Speed).then_custom(breaker));
    let message = outcome.unwrap_err().to_string();
    assert!(message.starts_with("the pass `breaker` has left invalid IR"), "{message}");
    assert_eq!(module.to_string(), TEXT);
}

#[test]
fn an_invalid_module_reaches_no_pass() {
    let mut module = Module::parse(&TEXT.replace("ret %sum", "ret")).unwrap();
    let outcome = Pipeline::minimal().run(&mut module, &Target::named("wasm32").unwrap());
    assert!(matches!(outcome, Err(OptError::Invalid(_))));
}
