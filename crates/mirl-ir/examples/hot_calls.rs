//! An analysis that walks bodies: estimates how often each function runs, from the loops around its calls.

use std::error::Error;

use mirl_ir::analysis::{CallGraph, Cfg, Dominators, Loops};
use mirl_ir::{Callee, Linkage, Module};

/// How many turns a loop is taken to make.
const TURNS: f64 = 10.0;

const TEXT: &str = "mirl 1
func @square(%x: i32) -> i32 {
  %product = mul %x, %x
  ret %product
}

func @sum_of_squares(%n: i32) -> i32 {
entry:
  br next(i32 0, i32 0)
next(%i: i32, %sum: i32):
  %term = call @square(%i)
  %total = add %sum, %term
  %further = add %i, 1
  %more = icmp.ult %further, %n
  br_if %more, next(%further, %total), done
done:
  ret %total
}

export func @main() -> i32 {
  %small = call @sum_of_squares(3)
  %large = call @sum_of_squares(%small)
  ret %large
}";

fn main() -> Result<(), Box<dyn Error>> {
    let module = Module::parse(TEXT)?;
    module.verify()?;

    let is_entry = |symbol| module.declaration(symbol).linkage == Linkage::Export;
    let mut runs: Vec<f64> = module.symbols().map(|symbol| f64::from(is_entry(symbol))).collect();
    let (mut cfg, mut dominators, mut loops) =
        (Cfg::default(), Dominators::default(), Loops::default());

    // Callers first, so that a function's figure is final before it is passed on.
    for &function in CallGraph::new(&module).levels().rev().flatten() {
        let body = module.body(function).ok_or("a function of the call graph has a body")?;
        cfg.compute(body);
        dominators.compute(&cfg);
        loops.compute(&cfg, &dominators);
        for &block in cfg.order() {
            let block_runs = runs[function.index()] * TURNS.powf(loops.depth(block).into());
            for call in body.instructions(block).iter().filter_map(|&inst| body.call_info(inst)) {
                match call.callee {
                    Callee::Direct(callee) => runs[callee.index()] += block_runs,
                    Callee::Indirect { .. }
                    | Callee::Reference { .. }
                    | Callee::Table { .. }
                    | Callee::Libcall(_) => {}
                }
            }
        }
        println!("{:<16} {}", module.name(function), runs[function.index()]);
    }
    Ok(())
}
