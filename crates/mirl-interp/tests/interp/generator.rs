//! The generator's programs are worth running: they use every opcode, and their answers tell runs apart.

use std::collections::BTreeSet;

use mirl_interp::Interpreter;
use mirl_interp::internal::{ENTRY, ROWS, Theme, answers, generate};
use mirl_ir::internal::{Body, Shape};
use mirl_ir::{Features, Opcode, Target};

fn target() -> Target {
    Target::named("wasm32").unwrap().with_features(Features::all())
}

fn opcodes(body: &Body) -> impl Iterator<Item = Opcode> {
    let insts = body.blocks().flat_map(|block| body.insts(block));
    let args = body.blocks().flat_map(|block| body.edges(block)).flat_map(|edge| body.args(edge));
    insts
        .flat_map(|inst| body.operands(*inst).iter().chain([inst]))
        .chain(args)
        .map(|&value| body.opcode(value))
}

#[test]
fn every_opcode_is_used() {
    let is_lowered = |opcode: Opcode| opcode.stage() == mirl_ir::Stage::Legal;
    let mut unused: BTreeSet<_> = Opcode::all().filter(|&opcode| !is_lowered(opcode)).collect();
    let (target, mut seeds) = (target(), 0..2000);
    while !unused.is_empty() {
        let seed = seeds.next().unwrap_or_else(|| panic!("no program has {unused:?}"));
        let needs_themes =
            unused.iter().any(|opcode| matches!(opcode.shape(), Shape::Declared(..)));
        let themed = needs_themes.then(|| Theme::ALL[seed as usize % 3].generate(seed, &target));
        for module in themed.into_iter().chain([generate(seed, &target).module]) {
            let bodies = module.symbols().filter_map(|symbol| module.stored_body(symbol));
            bodies.flat_map(opcodes).for_each(|opcode| _ = unused.remove(&opcode));
        }
    }
}

#[test]
fn a_seed_stands_for_one_program() {
    let text = |seed| generate(seed, &target()).module.to_string();
    assert!(text(1) == text(1) && text(1) != text(2));
}

#[test]
fn some_runs_trap_and_all_others_differ() {
    let (target, mut sums, mut traps) = (target(), Vec::new(), 0);
    for seed in 0..40 {
        let module = generate(seed, &target).module;
        let mut interpreter = Interpreter::new(&module, &target).unwrap();
        for row in [0, ROWS - 1] {
            match interpreter.call(ENTRY, &[row.into()]) {
                Ok(results) => sums.push(results[0].low_u64()),
                Err(_) => traps += 1,
            }
        }
    }
    assert!((1..sums.len() / 8).contains(&traps), "{traps} runs trap");
    assert_eq!(sums.iter().collect::<BTreeSet<_>>().len(), sums.len());
}

#[test]
fn themed_programs_end_and_seldom_trap() {
    for theme in Theme::ALL {
        let (target, mut sums) = (theme.target(target()), Vec::new());
        for seed in 0..6 {
            let found = answers(&theme.generate(seed, &target), &target);
            sums.extend(
                found
                    .unwrap_or_else(|error| panic!("{theme:?} {seed}: {error}"))
                    .into_iter()
                    .flatten(),
            );
        }
        assert!(sums.len() > 3 * ROWS as usize, "{theme:?}: {} runs end", sums.len());
        assert_eq!(sums.iter().collect::<BTreeSet<_>>().len(), sums.len(), "{theme:?}");
    }
}
