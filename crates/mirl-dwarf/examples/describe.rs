//! Describes a function that another code generator encoded: as DWARF, and as a source map.

use mirl_dwarf::debug::{Encoding, Info, Location};
use mirl_dwarf::{AddressSize, Function, Place, SourceMap, Storage, Unit};

/// No locals, `local.get 0`, `local.get 0`, `i32.add`, `end`.
const BODY: [u8; 7] = [0, 0x20, 0, 0x20, 0, 0x6a, 0x0b];
/// The generator's own number for the function, and where it put the body in the module.
const SYMBOL: u32 = 0;
const OFFSET_IN_MODULE: u32 = 35;

fn main() -> Result<(), mirl_dwarf::Error> {
    let mut info = Info::new();
    let (file, int) = (info.file("twice.c"), info.base_type("int", Encoding::Signed, 4));
    let scope = info.function("twice", file, 1, None);
    let x = info.parameter(0, "x", int, scope, 1);

    let size = BODY.len() as u32;
    let mut function = Function::new(scope, size);
    function.statement(1, Location::new(scope, 2, 5));
    function.locate(x, 1..size, Place::value(Storage::Local(0)));

    let mut unit = Unit::new(&info, AddressSize::Wasm32)?;
    unit.add_function(SYMBOL, &function)?;
    for section in unit.finish()? {
        let (bytes, relocations) = (section.bytes.len(), section.relocations.len());
        println!("{}: {bytes} bytes, {relocations} relocations", section.name);
    }

    let mut map = SourceMap::new(&info)?;
    map.add_function(OFFSET_IN_MODULE, &function)?;
    println!("{}", map.finish());
    Ok(())
}
