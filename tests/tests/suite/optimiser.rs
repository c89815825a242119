//! The optimiser: what it makes of small cases, and that no list of passes changes what a program does.

use std::fmt::Write;

use mirl::opt::Pass::{self, *};
use mirl::opt::{Goal, Pipeline};
use mirl::{Module, OptLevel, Options, Target};
use mirl_interp::internal::{ENTRY, ROWS, Theme, answers, generate};
use mirl_interp::{Bits, Error, Interpreter, Trap};
use mirl_tests::Case;

use crate::files::assert_behaviour_everywhere;
use crate::random::{seeds, with_exceptions};

/// Each pass follows those that make work for it, and several meet what another left untidy.
const REALISTIC: &[Pass] = &[
    Inline,
    Split,
    Promote,
    Simplify,
    Sweep,
    Refine,
    Scalarise,
    TailRecursion,
    Unpack,
    LowerSwitches,
    Thread,
    Simplify,
    Sweep,
    IfConvert,
    Rotate,
    Simplify,
    Sweep,
    Unroll,
    Simplify,
    Promote,
    Hoist,
    Carry,
    CollapseLoops,
    Widen,
    MergeTails,
    ShortCircuit,
    Sink,
];
/// A run that takes more instructions ends the comparison of its program.
const FUEL: u64 = 100_000;

fn at(level: OptLevel) -> Options {
    Options::new().level(level)
}

/// The module after `passes`, verified.
fn optimised(module: &Module, target: &Target, passes: Option<&[Pass]>) -> Module {
    let mut module = module.clone();
    let listed = |passes: &[Pass]| Pipeline::new(Goal::Speed).then(passes.iter().copied());
    let pipeline = passes.map_or(Pipeline::standard(Goal::Speed), listed);
    pipeline.verify_each(true).run(&mut module, target).unwrap();
    module.verify().unwrap_or_else(|errors| panic!("{passes:?}: {errors:#?}\n{module}"));
    module
}

/// Each pass alone, prefixes of a realistic list, and the usual passes.
fn lists() -> impl Iterator<Item = Option<&'static [Pass]>> {
    let prefixes = (3..=REALISTIC.len()).step_by(2).map(|length| &REALISTIC[..length]);
    Pass::ALL.chunks(1).chain(prefixes).map(Some).chain([None])
}

/// What the calls give, one after another, for as long as the fuel lasts.
fn outcomes(
    module: &Module,
    target: &Target,
    calls: &[(&str, Vec<Bits>)],
    fuel: u64,
) -> Vec<Result<Vec<Bits>, Trap>> {
    let mut interpreter = Interpreter::new(module, target).unwrap();
    let outcome = |(name, args): &(&str, Vec<Bits>)| {
        interpreter.set_fuel(fuel);
        match interpreter.call(name, args) {
            Ok(results) => Some(Ok(results)),
            Err(Error::Trapped { trap: Trap::OutOfFuel, .. }) => None,
            Err(Error::Trapped { trap, .. }) => Some(Err(trap)),
            Err(error) => panic!("{error}"),
        }
    };
    calls.iter().map_while(outcome).collect()
}

/// Says how many of the calls were short enough to be compared.
fn assert_no_list_changes(module: &Module, target: &Target, calls: &[(&str, Vec<Bits>)]) -> usize {
    let expected = outcomes(module, target, calls, FUEL);
    for passes in lists() {
        let module = optimised(module, target, passes);
        let found = outcomes(&module, target, &calls[..expected.len()], 10 * FUEL);
        assert_eq!(found, expected, "{passes:?}\n{module}");
    }
    expected.len()
}

/// The snapshot shows what the passes do; running it shows that they are right.
#[test]
fn cases() {
    insta::glob!("optimiser/*.mirl", |path| {
        let case = Case::load(path);
        assert_behaviour_everywhere(&case);
        case.checked_wat(&case.compile(at(OptLevel::Speed)));
        let text = optimised(case.module(), &case.target(), None).to_string();
        insta::assert_snapshot!(text.split_once("mirl 1\n").unwrap().1.trim_start());
    });
}

#[test]
fn no_list_of_passes_changes_a_case() {
    let mut compared = 0;
    insta::glob!("{optimiser,lowering,programs}/*", |path| {
        let case = Case::load(path);
        compared += assert_no_list_changes(case.module(), &case.target(), &case.calls());
    });
    assert!(compared > 100);
}

#[test]
fn no_list_of_passes_changes_a_random_program() {
    let targets: Vec<_> = Target::built_in().map(with_exceptions).collect();
    let calls: Vec<_> = (0..ROWS).step_by(3).map(|row| (ENTRY, vec![row.into()])).collect();
    // Each program goes through many lists, so fewer are tried.
    for seed in seeds().step_by(3) {
        println!("seed {seed}");
        let target = &targets[seed as usize % targets.len()];
        let module = generate(seed, target).module;
        assert_eq!(assert_no_list_changes(&module, target, &calls), calls.len());
    }
}

#[test]
fn no_list_of_passes_changes_a_themed_program() {
    for (seed, theme) in seeds().step_by(3).zip(Theme::ALL.into_iter().cycle()) {
        let target = theme.target(Target::named("wasm32").unwrap());
        let module = theme.generate(seed, &target);
        let expected = answers(&module, &target).unwrap();
        // A pass alone meets little before the helpers are inlined.
        for passes in lists()
            .filter(|passes| passes.is_none_or(|passes| passes.len() > 1))
            .step_by(2)
            .chain([None])
        {
            let module = optimised(&module, &target, passes);
            assert_eq!(
                answers(&module, &target).unwrap(),
                expected,
                "{theme:?} {seed}, {passes:?}\n{module}"
            );
        }
    }
}

/// WebAssembly's own tests count on that.
#[test]
fn a_recursion_without_end_exhausts_the_stack_of_a_standalone_module() {
    let case =
        Case::parse("; run: f() = trap\nmirl 1\nstandalone\nexport func @f() {\ncall @f()\nret\n}");
    let wasm = case.compile(at(OptLevel::Speed));
    assert!(!case.checked_wat(&wasm).contains("loop"));
    case.assert_behaviour(&wasm);
}

/// Many functions, which each call a helper in a short loop.
fn sample() -> Case {
    let mut text = String::from(
        "mirl 1
         func @mix(%x: i32, %y: i32) -> i32 {
           %product = mul %x, %y
           %turned = rotl %product, 5
           %sum = add %turned, %x
           %mixed = xor %sum, %y
           ret %mixed
         }",
    );
    for index in 0..300 {
        let function = format!(
            "export func @f{index}(%x: i32) -> i32 {{
               br loop(0, {index})
             loop(%turn: i32, %state: i32):
               %mixed = call @mix(%state, %x)
               %next = add %turn, 1
               %is_done = icmp.eq %next, 4
               br_if %is_done, exit, loop(%next, %mixed)
             exit:
               ret %mixed
             }}"
        );
        write!(text, "\n{function}").unwrap();
    }
    Case::parse(&text)
}

#[test]
fn code_for_size_is_smaller() {
    let case = sample();
    assert!(case.compile(at(OptLevel::Size)).len() < case.compile(at(OptLevel::Speed)).len());
}

#[test]
fn threads_do_not_change_the_bytes() {
    let case = sample();
    let [one, two] = [1, 2].map(|threads| case.compile(at(OptLevel::Speed).threads(threads)));
    assert!(one == two);
}

/// The jump and the branch each have many ways in, and many arguments on their way out.
#[test]
fn many_arguments_are_not_copied_to_each_case() {
    let list = |item: &dyn Fn(u32) -> String| (0..300).map(item).collect::<Vec<_>>().join(", ");
    let numbers = list(&|number| number.to_string());
    let (params, values) =
        (list(&|index| format!("%p{index}: i32")), list(&|index| format!("%p{index}")));
    for (pass, way_in) in [(Sweep, "jump"), (Thread, "branch(true)")] {
        let cases = list(&|case| format!("{case}: {way_in}"));
        let text = format!(
            "mirl 1
             export func @f(%x: i32) {{
               switch %x, wide({numbers}) [{cases}]
             jump:
               br wide({numbers})
             branch(%goes_on: i1):
               br_if %goes_on, wide({numbers}), jump
             wide({params}):
               barrier {values}
               ret
             }}"
        );
        let case = Case::parse(&text);
        let after = optimised(case.module(), &case.target(), Some(&[pass])).to_string();
        assert!(after.len() < 2 * text.len(), "{pass:?}");
    }
}

#[test]
fn a_short_memcmp_is_a_comparison_of_loads() {
    let text = |import: &str| {
        format!(
            "; run: f(8) = 1\n; run: f(4) = 0\nmirl 1
            import func @memcmp(ptr, ptr, i32) -> i32 {import}
            data @numbers = [i32 1, i32 2, i32 1]
            export func @f(%offset: i32) -> i1 {{
              %other = ptr.add @numbers, %offset
              %order = call @memcmp(@numbers, %other, 4)
              %is_same = icmp.eq %order, 0
              ret %is_same
            }}"
        )
    };
    let case = Case::parse(&text(""));
    case.assert_behaviour(&case.compile(at(OptLevel::Speed)));
    let hosted = Case::parse(&text("import_module \"host\""));
    assert!(hosted.checked_wat(&hosted.compile(at(OptLevel::Speed))).contains("call $memcmp"));
}
