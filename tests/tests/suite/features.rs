//! With a feature off, mirl emits an equivalent sequence or refuses by name.
//!
//! `Case::compile` validates with exactly the features that are on.

use mirl::{Features, Options, OutputKind, Target};
use mirl_tests::Case;

/// A feature, and what shows in the WAT only if it is used.
const SIGNS: [(Features, &str); 7] = [
    (Features::SIGN_EXT, "i32.extend8_s"),
    (Features::NONTRAPPING_FPTOINT, "i32.trunc_sat_f64_s"),
    (Features::BULK_MEMORY, "memory.fill"),
    (Features::MULTIVALUE, "(result i32 i64)"),
    (Features::SIMD128, "i32x4.mul"),
    (Features::TAIL_CALL, "return_call"),
    (Features::ATOMICS, "i32.atomic.rmw.add"),
];

fn all_but(row: &str, off: Features) -> Options {
    Options::new().target(Target::named(row).unwrap().with_features(Features::all().disable(off)))
}

fn every_feature() -> Case {
    Case::parse(include_str!("features/every-feature.mirl"))
}

#[test]
fn each_feature_is_used_exactly_if_it_is_on() {
    let case = every_feature();
    for row in ["wasm32", "wasm64"] {
        for (feature, sign) in SIGNS {
            // A shared memory cannot do without bulk memory.
            for (off, is_used) in [(Features::empty(), true), (feature | Features::ATOMICS, false)]
            {
                let wasm = case.compile(all_but(row, off));
                case.assert_behaviour(&wasm);
                assert_eq!(case.checked_wat(&wasm).contains(sign), is_used, "{row}: {sign}");
            }
        }
    }
}

#[test]
fn each_feature_works_alone_and_so_does_none() {
    let case = every_feature();
    let alone = Features::all().difference(Features::ATOMICS).names().flat_map(Features::from_name);
    for features in alone.chain([Features::empty()]) {
        let target = Target::named("wasm32").unwrap().with_features(features);
        case.assert_behaviour(&case.compile(Options::new().target(target)));
    }
}

#[test]
fn turning_one_feature_on_or_off_leaves_the_others_in_any_order() {
    let (row, module) = (Target::named("wasm32-wasip1").unwrap(), mirl::Module::new());
    let steps: [&dyn Fn(Options) -> Options; 4] = [
        &|options| options.target(row.clone()),
        &|options| options.enable(Features::TAIL_CALL),
        &|options| options.enable(Features::SIMD128),
        &|options| options.disable(Features::SIGN_EXT),
    ];
    let more = row.features() | Features::TAIL_CALL | Features::SIMD128;
    let expected = row.clone().with_features(more.difference(Features::SIGN_EXT));
    for first in 0..steps.len() {
        let rotated = steps.iter().cycle().skip(first).take(steps.len());
        let options = rotated.fold(Options::new(), |options, step| step(options));
        assert_eq!(options.target_for(&module).unwrap(), expected);
    }
}

#[test]
fn the_last_word_on_a_feature_counts() {
    let mut module = mirl::Module::new();
    module.set_features(Features::MULTIVALUE);
    let (whole, part) = (Features::BULK_MEMORY, Features::BULK_MEMORY_OPT);
    for (options, more) in [
        (Options::new().enable(whole).disable(part), Features::empty()),
        (Options::new().disable(part).enable(whole), whole | part),
        (Options::new().disable(whole).enable(part), part),
    ] {
        assert_eq!(options.target_for(&module).unwrap().features(), Features::MULTIVALUE | more);
    }
}

#[test]
fn an_object_relocates_the_table_of_a_call_only_with_reference_types() {
    for (off, has_symbol) in [(Features::empty(), true), (Features::REFERENCE_TYPES, false)] {
        let object = every_feature().compile(all_but("wasm32", off).output(OutputKind::Object));
        // `call_indirect`, then the type and the table, each as a padded LEB.
        let has_padded_table = object.windows(11).any(|bytes| {
            matches!(bytes, [0x11, _, 0x80, 0x80, 0x80, 0, 0x80, 0x80, 0x80, 0x80, 0])
        });
        assert_eq!(has_padded_table, has_symbol);
    }
}

#[test]
fn what_has_no_equivalent_is_refused_by_the_features_name() {
    let function = |body: &str| format!("export func @f(%p: ptr) {{\nentry:\n{body}\nret\n}}");
    for (feature, text) in [
        ("tail-call", format!("import func @g()\n{}", function("call musttail @g()"))),
        ("bulk-memory", function("atomic.add %p, i32 1")),
        ("mutable-globals", "export var @v: i32 export_name \"v\" = 0".to_owned()),
        ("mutable-globals", format!("import var @v: i32\n{}", function("var.set @v, i32 1"))),
    ] {
        let case = Case::parse(&format!("mirl 1\n{text}\n"));
        case.compile(all_but("wasm32", Features::empty()));
        let options = all_but("wasm32", Features::from_name(feature).unwrap());
        let message = mirl::compile(case.module(), &options).expect_err(&text).to_string();
        assert!(message.contains(&format!("`{feature}`")), "{message}");
    }
}

#[test]
fn a_required_tail_call_that_needs_the_callers_frame_is_refused() {
    for (callee, args, cause) in [
        ("(i32, ...)", "1, i32 2", "variadic arguments"),
        ("([2 x i32])", "any", "could have the `fast` convention"),
        ("([20 x i32]) fast", "any", "is not small"),
    ] {
        let case = Case::parse(&format!(
            "mirl 1\nimport func @g{callee}\nexport func @f() {{\nentry:\ncall musttail @g({args})\nret\n}}\n"
        ));
        let error =
            mirl::compile(case.module(), &all_but("wasm32", Features::empty())).unwrap_err();
        let message = error.to_string();
        assert!(message.starts_with("`f`: the required tail call") && message.contains(cause));
    }
}
