//! WebAssembly as input.

mod features;
mod refusals;
mod sections;
mod simd;
mod sizes;

use mirl::{OptLevel, Options};
use mirl_tests::rewriting::{check, generate};
use wasmparser::{Parser, Payload};

fn assemble(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

fn rewritten(module: &[u8], level: OptLevel) -> Vec<u8> {
    mirl::rewrite(module, &Options::new().level(level).threads(1)).unwrap().into_bytes()
}

fn printed(module: &[u8]) -> String {
    wasmprinter::print_bytes(module).unwrap()
}

fn payloads(module: &[u8]) -> impl Iterator<Item = Payload<'_>> {
    Parser::new(0).parse_all(module).map(Result::unwrap)
}

fn bodies(module: &[u8]) -> Vec<wasmparser::FunctionBody<'_>> {
    let body =
        |payload| if let Payload::CodeSectionEntry(body) = payload { Some(body) } else { None };
    payloads(module).filter_map(body).collect()
}

#[test]
fn each_case_behaves_as_before() {
    let pattern = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/wasm_input/*.wat");
    let paths: Vec<_> = glob::glob(pattern).unwrap().map(Result::unwrap).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let trace = check(&wat::parse_file(&path).unwrap());
        let trace = trace.unwrap_or_else(|fault| panic!("{}: {fault}", path.display()));
        let has_returned = |event: &String| event.contains(") = ") && !event.ends_with("a trap");
        assert!(!trace.is_cut_short && trace.events.iter().any(has_returned), "{}", path.display());
    }
}

/// `MIRL_SEEDS=0..1000` tries others.
#[test]
fn random_modules_behave_as_before() {
    let seeds = std::env::var("MIRL_SEEDS").unwrap_or_else(|_| "0..24".to_owned());
    let (first, end) = seeds.split_once("..").expect("MIRL_SEEDS is a range");
    let mut calls = 0;
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut entropy = vec![0; 4096];
        fastrand::Rng::with_seed(seed).fill(&mut entropy);
        let Some(module) = generate(&entropy) else { continue };
        let trace = check(&module).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
        calls += trace.events.iter().filter(|event| event.contains(") = ")).count();
    }
    assert!(calls > 0);
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let module = assemble(include_str!("control.wat"));
    for level in mirl_tests::LEVELS {
        let output = mirl::rewrite(&module, &Options::new().level(level).threads(4)).unwrap();
        assert_eq!(output.bytes(), rewritten(&module, level));
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    const DEPTH: usize = 3000;
    let (open, close) = ("block local.get 0 if ".repeat(DEPTH), "end end ".repeat(DEPTH));
    let module =
        assemble(&format!(r#"(func (export "f") (param i32) {open} unreachable {close})"#));
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let output = small_stack.spawn(move || rewritten(&module, OptLevel::None));
    assert_eq!(bodies(&output.unwrap().join().unwrap()).len(), 1);
}
