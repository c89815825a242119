//! A pass of one's own: a float division that gives NaN gives zero instead.
//!
//! `cargo run -p mirl-spirv --example flush_nans -- in.spv out.spv`

use std::{env, fs};

use mirl_spirv::{Error, Instruction, Module, Op, Pass, Transformer};

struct FlushNans;

impl Pass for FlushNans {
    fn visit(&mut self, at: Instruction<'_>, out: &mut Transformer<'_>) -> Result<(), Error> {
        let is_scalar = |ty| out.module().definition(ty).is_some_and(|it| it.op() == Op::TypeFloat);
        match (at.op(), at.result_type().zip(at.result())) {
            (Op::FDiv, Some((ty, result))) if is_scalar(ty) => {
                let boolean = out.ty(Op::TypeBool, &[]);
                let zero = out.constant(Op::ConstantNull, ty, &[]);
                let quotient = out.value(Op::FDiv, ty, at.operands());
                let is_nan = out.value(Op::IsNan, boolean, &[quotient]);
                out.emit(Op::Select, &[ty, result, is_nan, zero, quotient]);
            }
            _ => out.keep(at),
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = env::args_os().skip(1).collect();
    let [input, output] = &paths[..] else { return Err("usage: flush_nans IN OUT".into()) };
    let module = Module::from_bytes(&fs::read(input)?)?;
    Ok(fs::write(output, module.transform(&mut FlushNans)?.to_bytes())?)
}
