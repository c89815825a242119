//! Runs a function of a module with no compiler and no engine, on integers of an odd width.

use std::error::Error;

use mirl_interp::{Bits, Interpreter};
use mirl_ir::{Module, Target};

const TEXT: &str = "mirl 1
export func @gcd(%a: i24, %b: i24) -> i24 {
entry:
  br test(%a, %b)
test(%x: i24, %y: i24):
  %is_done = icmp.eq %y, 0
  br_if %is_done, done, step
step:
  %rest = urem %x, %y
  br test(%y, %rest)
done:
  ret %x
}";

fn main() -> Result<(), Box<dyn Error>> {
    let module = Module::parse(TEXT)?;
    let mut interpreter = Interpreter::new(&module, &Target::named("wasm32")?)?;
    println!("{:?}", interpreter.call("gcd", &[Bits::from(1071), Bits::from(462)])?);
    Ok(())
}
