//! `hosted COMPILER FILE...` runs the wasm build of mirl on each file, and compares it with this native build.

use std::{env, fs};

use mirl::{OptLevel, Options};
use wasmtime::{Instance, Module, Result, Store, ensure};

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    ensure!(arguments.len() > 1, "usage: hosted COMPILER FILE...");
    let module = Module::from_binary(mirl_tests::engine(), &fs::read(&arguments[0])?)?;
    let mut store = Store::new(module.engine(), ());
    let instance = Instance::new(&mut store, &module, &[])?;

    for path in &arguments[1..] {
        let text = fs::read_to_string(path)?;
        for (level, threads) in [(OptLevel::None, 0), (OptLevel::Speed, 4)] {
            let native = mirl::compile(&mirl::Module::parse(&text)?, &Options::new().level(level))?;
            let hosted = compile(&mut store, instance, &text, level, threads)?;
            ensure!(hosted == native.bytes(), "{path} comes out differently at {level:?}");
        }
    }
    println!("mirl in wasm gives the native bytes for {} files", arguments.len() - 1);
    Ok(())
}

fn compile(
    store: &mut Store<()>,
    mirl: Instance,
    text: &str,
    level: OptLevel,
    threads: u32,
) -> Result<Vec<u8>> {
    let buffer = mirl.get_typed_func::<u32, u32>(&mut *store, "buffer")?;
    let length = mirl.get_typed_func::<(), u32>(&mut *store, "length")?;
    let compile = mirl.get_typed_func::<(u32, u32), u32>(&mut *store, "compile")?;
    let memory = mirl.get_memory(&mut *store, "memory").expect("the memory is exported");

    let address = buffer.call(&mut *store, text.len() as u32)?;
    memory.write(&mut *store, address as usize, text.as_bytes())?;
    let succeeded = compile.call(&mut *store, ((level != OptLevel::None).into(), threads))? != 0;
    let length = length.call(&mut *store, ())?;
    let address = buffer.call(&mut *store, length)?;
    let output = &memory.data(store)[address as usize..][..length as usize];
    ensure!(succeeded, "{}", String::from_utf8_lossy(output));
    Ok(output.to_vec())
}
