//! Runs a pass of one's own between mirl's: each call that inlining leaves is charged to a meter.

use std::error::Error;

use mirl_ir::{BodyEditor, Module, Opcode, Symbol, Target, Type};
use mirl_opt::{CustomPass, Goal, Pass, Pipeline};

const TEXT: &str = "mirl 1
import func @print(i32)
export var @calls: i64

func @twice(%x: i32) -> i32 {
  %sum = add %x, %x
  ret %sum
}

export func @main() {
  %answer = call @twice(21)
  call @print(%answer)
  ret
}";

/// Adds one to a global before each call.
struct CountCalls {
    meter: Symbol,
}

impl CustomPass for CountCalls {
    fn name(&self) -> &str {
        "count-calls"
    }

    fn run(&self, editor: &mut BodyEditor<'_>) {
        let body = editor.view();
        let insts = body.blocks().flat_map(|block| body.instructions(block)).copied();
        let calls: Vec<_> = insts.filter(|&inst| body.call_info(inst).is_some()).collect();
        let one = editor.constant(Type::I64, &[1]);
        for call in calls {
            let before = editor.get_global(call, self.meter);
            let after = editor.instruction(call, Opcode::Add, &[before, one]);
            editor.set_global(call, self.meter, after);
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut module = Module::parse(TEXT)?;
    let meter = module.find("calls").ok_or("the module has no meter")?;
    let pipeline = Pipeline::standard(Goal::Speed).insert_after(Pass::Inline, CountCalls { meter });
    pipeline.run(&mut module, &Target::named("wasm32")?)?;
    print!("{module}");
    Ok(())
}
