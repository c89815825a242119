//! Compiles random programs with the checker on, and runs none: `compile_random FIRST_SEED COUNT`.
//!
//! Each program gets the next target in turn, and every level. Some get DWARF.
//! `cargo xtask coverage` measures this program.

use mirl::{Features, Module, OptLevel, Options, OutputKind, Target};
use mirl_interp::internal::{Theme, generate};

/// Each theme has one of so many programs. It is a prime, so that every target still gets the others.
const THEME_PERIOD: usize = 13;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|word| word.parse()).collect();
    let [first, count] = numbers?[..] else { return Err("give a first seed and a count".into()) };
    let variants = |row: Target| {
        [row.features(), Features::empty(), Features::all()]
            .map(|set| row.clone().with_features(set))
    };
    let targets: Vec<Target> = Target::built_in().flat_map(variants).collect();
    for seed in first..first + count {
        let (target, text) = match Theme::ALL.get(seed as usize % THEME_PERIOD) {
            Some(theme) => {
                let target = theme.target(Target::named("wasm32")?);
                (target.clone(), theme.generate(seed, &target).to_string())
            }
            None => {
                let target = &targets[seed as usize % targets.len()];
                (target.clone(), generate(seed, target).module.to_string())
            }
        };
        let mut module = Module::parse(&text)?;
        module.describe_by_text("random.mirl", &text);
        for level in [OptLevel::None, OptLevel::Speed, OptLevel::Size] {
            let options =
                Options::new().target(target.clone()).level(level).threads(1).debug(seed % 5 == 0);
            mirl::compile(&module, &options.output(OutputKind::Object).verify_each(true))
                .map_err(|error| format!("seed {seed}, at {level:?}: {error}"))?;
        }
    }
    Ok(())
}
