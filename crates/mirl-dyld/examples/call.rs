//! Loads objects, and calls a function `int f(int)` in them.
//!
//! ```text
//! echo 'int square(int x) { return x * x; }' | cc -c -x c - -o square.o
//! cargo run -p mirl-dyld --example call -- square 7 square.o
//! ```

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[expect(unsafe_code)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use mirl_dyld::{Loader, Object};

    let words: Vec<_> = std::env::args().collect();
    let [_, name, number, paths @ ..] = &words[..] else {
        return Err("usage: call FUNCTION NUMBER OBJECT...".into());
    };
    let mut loader = Loader::new();
    for path in paths {
        let file = std::fs::read(path)?;
        // SAFETY: the user vouches for the objects.
        unsafe { loader.load([Object::from_bytes(path, &file)?])? };
    }
    let address = loader.symbol(name).ok_or("there is no such function")?;
    // SAFETY: the user vouches for the function's type, and the loader outlives the call.
    let function: extern "C" fn(i32) -> i32 = unsafe { std::mem::transmute(address) };
    println!("{}", function(number.parse()?));
    Ok(())
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
fn main() {
    eprintln!("objects run only on Linux for x86-64 and AArch64");
}
