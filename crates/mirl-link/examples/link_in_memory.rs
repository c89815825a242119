//! Links two objects that never are files, and adds a section that says where a function went:
//! `cargo run -p mirl-link --example link_in_memory [OUT]`.

use mirl_link::{Input, Linker, Options};
use mirl_object::{
    CustomSection, FuncType, Function, Object, Reloc, RelocKind, Symbol, SymbolFlags, SymbolKind,
    ValType,
};

/// Defines `half`, which returns 21.
fn library() -> Object<'static> {
    let mut object = Object::new();
    let ty = object.add_type(FuncType::new([], [ValType::I32]));
    // No locals, `i32.const 21`, `end`.
    let half = object.add_function(Function::new(ty, &[0, 0x41, 21, 0x0b], Vec::new()));
    object.add_symbol(Symbol::new("half", SymbolKind::Function(half), SymbolFlags::empty()));
    object
}

/// Defines and exports `answer`, which returns `half() * 2`.
fn program() -> Object<'static> {
    let mut object = Object::new();
    let ty = object.add_type(FuncType::new([], [ValType::I32]));
    let undefined = SymbolKind::UndefinedFunction { ty };
    let half = object.add_symbol(Symbol::new("half", undefined, SymbolFlags::empty()));
    // No locals, `call` with five bytes for the callee, `i32.const 2`, `i32.mul`, `end`.
    let body = &[0, 0x10, 0, 0, 0, 0, 0, 0x41, 2, 0x6c, 0x0b];
    let callee = Reloc::new(RelocKind::FunctionIndexLeb, 2, half, 0);
    let answer = object.add_function(Function::new(ty, body, vec![callee]));
    object.add_symbol(Symbol::new("answer", SymbolKind::Function(answer), SymbolFlags::EXPORTED));
    object
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let inputs =
        [Input::from_object("program", program()), Input::from_object("library", library())];
    let options = Options::default();
    let linker = Linker::new(&inputs, &options)?;

    let mut placement = linker.place()?;
    for (name, size) in placement.function_sizes() {
        println!("{name}: {size} bytes");
    }
    let answer = placement.function(0, 0).ok_or("`answer` is exported, so it is kept")?;
    let note =
        format!("answer starts at byte {}", placement.code_offset() + answer.start() as usize);
    placement.add_sections(0, [CustomSection::new("note", note.as_bytes(), Vec::new())])?;

    let module = placement.finish()?.bytes;
    println!("{note} of {}", module.len());
    if let Some(path) = std::env::args_os().nth(1) {
        std::fs::write(path, module)?;
    }
    Ok(())
}
