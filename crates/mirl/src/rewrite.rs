//! A WebAssembly module in, and a better one out.

use mirl_wasm::ReadOptions;

use crate::{Compiled, Error, Options, Warning, compile_source};

/// Validates a WebAssembly module, and compiles it again with the same meaning, imports and exports.
///
/// The output uses no feature that the input did not, unless `options` turn it on. With [debug info](Options::debug) or
/// a [source map](Options::source_map), the line tables of the input's DWARF are kept.
///
/// ```
/// use mirl::{OptLevel, Options};
///
/// // (func (export "seven") (result i32) i32.const 3 i32.const 4 i32.add)
/// let before = b"\0asm\x01\0\0\0\x01\x05\x01\x60\0\x01\x7f\x03\x02\x01\0\
///     \x07\x09\x01\x05seven\0\0\x0a\x09\x01\x07\0\x41\x03\x41\x04\x6a\x0b";
/// let after = mirl::rewrite(before, &Options::new().level(OptLevel::Size))?;
/// assert!(after.bytes().ends_with(b"\x41\x07\x0b"));
/// # Ok::<(), mirl::Error>(())
/// ```
///
/// # Errors
/// If the module is refused, that is an [`Error::Read`] which holds a [`wasm::Error`](crate::wasm::Error).
pub fn rewrite(module: &[u8], options: &Options) -> Result<Compiled, Error> {
    let reading = ReadOptions::new().debug(options.needs_debug_info());
    let source = reading.read(module).map_err(|error| Error::Read(error.into()))?;
    let mut compiled = compile_source(&source, options)?;
    compiled.warnings.extend(source.dropped().iter().cloned().map(Warning::Dropped));
    Ok(compiled)
}
