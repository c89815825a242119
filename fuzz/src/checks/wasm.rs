//! WebAssembly as input: a damaged module is refused or rewritten, and a random one behaves as before.

use std::path::Path;

use mirl::{Module, OptLevel, Options};

use super::{Checked, Verdict, dwarf, engine, fault, refused};

pub(super) fn rewrite(bytes: &[u8]) -> Checked {
    let module = mirl::wasm::read(bytes).and_then(|it| it.into_module()).map_err(refused)?;
    Module::parse(&module.to_string()).map_err(fault("the text of a module is refused"))?;
    for (level, debug) in
        [(OptLevel::None, true), (OptLevel::Speed, false), (OptLevel::Size, false)]
    {
        let options = Options::new().level(level).debug(debug).threads(1).verify_each(true);
        let output = mirl::rewrite(bytes, &options).map_err(fault("a valid module is refused"))?;
        wasmparser::validate(output.bytes()).map_err(fault("a rewritten module is invalid"))?;
        dwarf::read_all(output.bytes()).map_err(fault("unreadable DWARF of a rewritten module"))?;
    }
    Ok(())
}

/// The example `compare` of the tests does the work. It is built with `mirl`, and so lies near that.
pub(super) fn compare(entropy: &[u8], mirl: &Path) -> Checked {
    let program = mirl.with_file_name("examples").join("compare");
    let output = engine::run(&program, &[], entropy).map_err(fault("the engine does not start"))?;
    let said = String::from_utf8_lossy(&output.stdout);
    match output.status.code() {
        Some(0) => Ok(()),
        Some(2) => Err(Verdict::Refused),
        _ if said.is_empty() => Err(fault("a comparison dies")(output.status)),
        _ => Err(fault("a random module")(said.trim())),
    }
}
