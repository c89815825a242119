//! Asks clang about the types: layout and passing are read from its LLVM IR, machine types from its assembly.

use std::fs;

use super::{Answer, TYPES};
use crate::{Result, tool};

pub(super) fn answers(row: &str) -> Result<Vec<Answer>> {
    let path = tool::scratch("golden")?.join("types.c");
    let probes = TYPES.iter().enumerate().map(|(index, (c, _))| probe(index, c));
    fs::write(&path, probes.collect::<String>())?;
    let compile = |flags: &[&str]| {
        tool::output(tool::clang(row).args(["-msimd128", "-S", "-o", "-"]).args(flags).arg(&path))
    };
    let (ir, assembly) = (compile(&["-emit-llvm"])?, compile(&[])?);
    (0..TYPES.len()).map(|index| answer(index, &ir, &assembly)).collect()
}

fn probe(index: usize, c: &str) -> String {
    let t = format!("t{index}");
    format!(
        "typedef {c} {t};\n\
         int size{index} = sizeof({t}), align{index} = _Alignof({t});\n\
         void f{index}({t} x) {{}}\n\
         {t} g{index}(void) {{ __builtin_trap(); }}\n"
    )
}

fn answer(index: usize, ir: &str, assembly: &str) -> Result<Answer> {
    let number = |name: &str| -> Result<u64> {
        let definition = rest_of_line(ir, &format!("@{name}{index} = "))?;
        let value = rest_of_line(definition, "i32 ")?;
        Ok(value.split_once(',').map_or(value, |(digits, _)| digits).parse()?)
    };
    let machine_type = |name: &str| {
        rest_of_line(assembly, &format!(".functype\t{name}{index} ")).map(String::from)
    };
    Ok(Answer {
        size: number("size")?,
        align: number("align")?,
        argument: match rest_of_line(ir, &format!("@f{index}("))? {
            params if params.starts_with(')') => "ignored",
            params if params.contains("byval") => "by reference",
            params if params.contains("zeroext") => "zero-extended",
            params if params.contains("signext") => "sign-extended",
            _ => "direct",
        },
        taking: machine_type("f")?,
        giving: machine_type("g")?,
    })
}

fn rest_of_line<'a>(text: &'a str, start: &str) -> Result<&'a str> {
    let rest = text.split_once(start).and_then(|(_, rest)| rest.lines().next());
    Ok(rest.ok_or_else(|| format!("clang's output lacks `{start}`"))?)
}
