//! The constant-time check, held to what the emitted code is seen to do.

mod cases;
mod declared;
mod exceptions;
mod generate;
mod record;
mod scale;
mod surroundings;

use mirl::ct::{Report, Verdict};
use mirl::{Compiled, Error, Features, Item, Module, OptLevel, Options, Target, Warning};
use mirl_interp::Interpreter;

use self::record::{DRIVER, PUBLICS, SECRETS, run_all};
use crate::instrument::PRELUDE;
use crate::random::seeds_or;

fn module(text: &str) -> Module {
    let text = [text, DRIVER, PRELUDE].concat();
    let mut module = Module::parse(&text)
        .unwrap_or_else(|error| panic!("{error} at `{:.40}`", &text[error.offset()..]));
    module.describe_by_text("case.mirl", &text);
    module
}

fn check(module: &Module) -> Report {
    mirl::check_constant_time(module, &Options::new()).unwrap_or_else(|error| panic!("{error}"))
}

/// Without features, copies and vectors take other ways through the legaliser.
fn builds(module: &Module) -> [Result<Compiled, Error>; 3] {
    let row = Target::named("wasm32").unwrap();
    [
        (OptLevel::None, row.features()),
        (OptLevel::Speed, row.features() | Features::SIMD128),
        (OptLevel::Size, Features::empty()),
    ]
    .map(|(level, features)| {
        let features = features | module.features().unwrap_or_default();
        mirl::compile(
            module,
            &Options::new().level(level).target(row.clone().with_features(features)).threads(1),
        )
    })
}

fn assert_hides_secrets(module: &Module, compiled: &Compiled) {
    assert!(matches!(compiled.warnings(), [Warning::ConstantTime]), "{:?}", compiled.warnings());
    let runs = run_all(compiled.bytes());
    assert!(!runs.shows_secret, "{module}");
    let target = Target::named("wasm32").unwrap();
    let mut interpreter = Interpreter::new(module, &target).unwrap();
    let inputs = PUBLICS.into_iter().flat_map(|public| {
        SECRETS.map(|secret| [public, secret].map(|input| u64::from(input as u32).into()))
    });
    let expected: Vec<_> = inputs
        .map(|inputs| Some(interpreter.call("run", &inputs).unwrap()[0].low_u64() as i32))
        .collect();
    assert_eq!(runs.results, expected, "{module}");
}

/// Whether the secret shows in the code that mirl emits when it is not asked to check.
fn leaks_unchecked(module: &Module) -> bool {
    let mut module = module.clone();
    let Item::Function(function) = &mut module.declaration_mut(module.find("f").unwrap()).item
    else {
        panic!("`f` is a function")
    };
    function.constant_time = None;
    run_all(mirl::compile(&module, &Options::new()).unwrap().bytes()).shows_secret
}

#[test]
fn random_programs_that_compile_hide_their_secrets() {
    let (seeds, mut clean) = (seeds_or(0..40), 0);
    for seed in seeds.clone() {
        let module = module(&generate::program(seed));
        let is_clean = check(&module).verdict() == Verdict::Clean;
        clean += usize::from(is_clean);
        for build in builds(&module) {
            match build {
                Ok(compiled) => assert_hides_secrets(&module, &compiled),
                Err(error) => assert!(
                    !is_clean && matches!(error, Error::Leak(_)),
                    "seed {seed} is clean, but {error}\n{module}"
                ),
            }
        }
    }
    assert!((seeds.clone().count() / 8..seeds.count()).contains(&clean), "{clean} are clean");
}
