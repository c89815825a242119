//! Files that are given by mistake where mirl reads text: what each is, and what to do with it.

/// What a file is that is no text, if its first bytes after decoding tell.
pub(crate) fn not_text(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0, b'a', b's', b'm', ..] => {
            "this is WebAssembly; `mirl emit` and `mirl run` take a module, `mirl link` an object, and `mirl obj2yaml` both"
        }
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => {
            "this is LLVM bitcode; `mirl emit` and `mirl link` take it"
        }
        [0x7F, b'E', b'L', b'F', ..] => "this is a native ELF file; `mirl dyld` loads such objects",
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => {
            "this is an archive; `mirl link` takes it"
        }
        [3, 2, 0x23, 7, ..] => "this is SPIR-V; `mirl spirv` takes it",
        // UTF-16 that has no mark, or UTF-32.
        [1..=127, 0, _, 0, ..] | [0, 0..=127, ..] => {
            "this is UTF-16 or UTF-32; save the file as UTF-8"
        }
        _ => return None,
    })
}

/// The language of a text that is no IR, if its name or its first line tells.
pub(crate) fn other_language(name: &str, first_line: &[u8]) -> Option<&'static str> {
    let is = |extensions: &[&str], starts: &[&str]| {
        name.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
            || starts.iter().any(|start| first_line.starts_with(start.as_bytes()))
    };
    if is(&["rs"], &[]) {
        Some("this is Rust; make LLVM IR of it with `rustc --target=wasm32-wasip1 --emit=llvm-ir`")
    } else if is(&["c", "cc", "cpp", "cxx", "h"], &["#include", "#define", "#if", "int ", "void "])
    {
        Some(
            "this is C or C++; make LLVM IR of it with `clang --target=wasm32-wasip1 -S -emit-llvm`",
        )
    } else if is(&["wat"], &["(module"]) {
        Some("this is WebAssembly text; make a module of it with `wat2wasm`")
    } else {
        None
    }
}
