//! Runs a native object and a wasm module in one process, for a debugger to find both.
//!
//! It calls the object's `main`, drops the object, and then calls the module's `answer`.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[expect(unsafe_code)]
fn main() -> wasmtime::Result<()> {
    use mirl_dyld::{Loader, Object};
    use wasmtime::{Config, Engine, Instance, Module, Store};

    let [_, object, module] = &std::env::args().collect::<Vec<_>>()[..] else {
        wasmtime::bail!("usage: two_jits OBJECT MODULE");
    };
    let (mut loader, file) = (Loader::new(), std::fs::read(object)?);
    // SAFETY: the user vouches for the object, and wasmtime has not started.
    unsafe { loader.load([Object::from_bytes(object, &file)?])? };
    let engine = Engine::new(Config::new().debug_info(true))?;
    let mut store = Store::new(&engine, ());
    let instance = Instance::new(&mut store, &Module::new(&engine, std::fs::read(module)?)?, &[])?;

    let Some(main) = loader.symbol("main") else { wasmtime::bail!("{object} has no `main`") };
    // SAFETY: this is the type of `main`, and the loader outlives the call.
    let main: extern "C" fn() -> i32 = unsafe { std::mem::transmute(main) };
    println!("native: {}", main());
    drop(loader);
    let answer = instance.get_typed_func::<(), i32>(&mut store, "answer")?;
    println!("wasm: {}", answer.call(&mut store, ())?);
    Ok(())
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
fn main() {
    eprintln!("objects run only on Linux for x86-64 and AArch64");
}
