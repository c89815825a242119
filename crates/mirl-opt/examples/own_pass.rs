//! Runs a pass of one's own between mirl's: it knows a function of the language's runtime, and puts an
//! instruction in the place of each call, which the later passes then fold.

use std::error::Error;

use mirl_ir::{BodyEditor, Callee, Module, Opcode, Symbol, Target, Value};
use mirl_opt::{CustomPass, Goal, Pass, Pipeline};

const TEXT: &str = "mirl 1
import func @count_ones(i32) -> i32

func @parity(%x: i32) -> i32 {
  %ones = call @count_ones(%x)
  %odd = and %ones, 1
  ret %odd
}

export func @main() -> i32 {
  %answer = call @parity(0x70)
  ret %answer
}";

/// Replaces each call of `function` with `opcode`.
struct Intrinsic {
    function: Symbol,
    opcode: Opcode,
}

impl CustomPass for Intrinsic {
    fn name(&self) -> &str {
        "intrinsic"
    }

    fn run(&self, editor: &mut BodyEditor<'_>) {
        let body = editor.view();
        let is_known = |&inst: &Value| {
            body.call_info(inst).is_some_and(|call| call.callee == Callee::Direct(self.function))
        };
        let insts = body.blocks().flat_map(|block| body.instructions(block));
        let calls: Vec<Value> = insts.copied().filter(is_known).collect();
        for call in calls {
            let args = editor.view().operands(call).to_vec();
            let result = editor.instruction(call, self.opcode, &args);
            editor.replace_uses(call, result);
            editor.remove(call);
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut module = Module::parse(TEXT)?;
    let function = module.find("count_ones").ok_or("the module does not use the runtime")?;
    let pass = Intrinsic { function, opcode: Opcode::Popcnt };
    let pipeline = Pipeline::standard(Goal::Speed).insert_after(Pass::Inline, pass);
    pipeline.run(&mut module, &Target::named("wasm32")?)?;
    print!("{module}");
    Ok(())
}
