//! Builds an object, writes it, reads it back, lists what it holds and edits it:
//! `cargo run -p mirl-object --example build_and_edit [OUT]`.

use mirl_object::{
    FuncType, Function, Object, Reloc, RelocKind, Segment, Symbol, SymbolFlags, SymbolKind, ValType,
};

/// An object whose function `greet` passes a string to `puts`.
fn build() -> Object<'static> {
    let mut object = Object::new();
    let text = b"hello\0";
    let segment = object.add_segment(Segment::new(".rodata.text", text, Vec::new()));
    let data = SymbolKind::Data { segment, offset: 0, size: text.len() as u64 };
    let text = object.add_symbol(Symbol::new("text", data, SymbolFlags::LOCAL));

    let ty = object.add_type(FuncType::new([ValType::I32], [ValType::I32]));
    let undefined = SymbolKind::UndefinedFunction { ty };
    let puts = object.add_symbol(Symbol::new("puts", undefined, SymbolFlags::empty()));

    // No locals, then `i32.const` and `call`, each with a site for the linker to fill, then `end`.
    let (mut body, mut relocs) = (vec![0], Vec::new());
    for (opcode, kind, symbol) in
        [(0x41, RelocKind::MemoryAddrSleb, text), (0x10, RelocKind::FunctionIndexLeb, puts)]
    {
        body.push(opcode);
        relocs.push(Reloc::new(kind, body.len() as u32, symbol, 0));
        body.resize(body.len() + kind.encoding().size(), 0);
    }
    body.push(0x0b);
    let ty = object.add_type(FuncType::new([], [ValType::I32]));
    let greet = object.add_function(Function::new(ty, body, relocs));
    object.add_symbol(Symbol::new("greet", SymbolKind::Function(greet), SymbolFlags::empty()));
    object
}

/// Prints each symbol, and what each function refers to.
fn list(object: &Object<'_>) {
    for symbol in object.symbols() {
        println!("{}: {:?} {:?}", symbol.name(), symbol.kind(), symbol.flags());
        let SymbolKind::Function(index) = symbol.kind() else { continue };
        let relocs = object.functions()[index as usize].relocs().iter();
        for reloc in relocs.filter(|reloc| reloc.kind() != RelocKind::TypeIndexLeb) {
            println!(
                "  at {}: {}",
                reloc.offset(),
                object.symbols()[reloc.index() as usize].name()
            );
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = build().to_bytes()?;
    let mut object = Object::from_bytes(&bytes)?;
    object.check()?;
    list(&object);

    // Let the host provide `puts`, and shout.
    let puts = object.find_symbol("puts").ok_or("there is no `puts`")?;
    object.symbols_mut()[puts as usize].set_import_module(Some("console".into()));
    let text = object.segments_mut()[0].contents_mut().stored_mut(0).ok_or("there is no text")?;
    text.make_ascii_uppercase();

    let edited = object.to_bytes()?;
    println!("{} bytes, and {} once edited", bytes.len(), edited.len());
    if let Some(path) = std::env::args_os().nth(1) {
        std::fs::write(path, edited)?;
    }
    Ok(())
}
