//! What is refused, and in which words.

use object::elf::*;

use crate::builder::*;
use crate::{link, linker, message};

#[track_caller]
fn check(object: Builder, expected: &str) {
    assert_eq!(message(link(&[object.finish()])), expected);
}

fn code(target: Target) -> Builder {
    Builder::new(target).section(".text", &[0; 8])
}

#[test]
fn relocations_that_cannot_be_applied() {
    check(
        code(X86_64).relocate(4, R_X86_64_TPOFF32, "x", 0),
        "a.o: .text+0x4: unknown relocation 23 for x86-64, against `x`",
    );
    check(
        code(X86_64).relocate(5, R_X86_64_32, "x", 0),
        "a.o: .text+0x5: R_X86_64_32 against `x` lies outside the section's contents",
    );
    check(
        code(MIPS).relocate(0, R_MIPS_HI16, "x", 0),
        "a.o: .text+0x0: R_MIPS_HI16 against `x` has no low half after it",
    );
    check(
        code(I386).relocate(0, R_386_32, "x", 0).section(".note", &[0]).flags(0).global("x", 0),
        "a.o: .text+0x0: R_386_32 against `x` refers to a section that is not loaded",
    );
}

#[test]
fn what_is_not_supported() {
    let flagged = |flags| code(X86_64).flags(SHF_ALLOC | flags);
    check(flagged(SHF_TLS), "a.o: not supported: thread-local storage, in .text");
    check(flagged(SHF_WRITE | SHF_EXECINSTR), "a.o: not supported: writable code, in .text");
    check(code(Target(ARM.0, MIPS.1)), "a.o: not supported: machine 40 in big-endian ELF32");
    check(
        code(X86_64).common("x", 1 << 40, 8),
        "a.o: not supported: sections of over 68719476736 bytes",
    );
    let mut pic = code(MIPSEL).finish();
    pic[std::mem::offset_of!(FileHeader32<object::Endianness>, e_flags)] |= EF_MIPS_PIC as u8;
    assert!(message(link(&[pic])).contains("position-independent MIPS code"));
    assert_eq!(
        message(link(&[b"int main;".to_vec()])),
        "a.o: malformed object: it does not start with an ELF header"
    );
    assert_eq!(
        message(link(&[code(MIPS).finish(), code(MIPSEL).finish()])),
        "b.o: the object is for little-endian MIPS32, not for big-endian MIPS32"
    );
}

#[test]
fn addresses_that_cannot_be() {
    let files = [code(I386).global("main", 0).section(".data", &[0; 4]).finish()];
    let mut linker = linker(&files).unwrap();
    assert_eq!(message(linker.resolve(|_| None)), "a.o: section .text has no address");
    linker.lay_out(0x1000).unwrap();
    for (address, reason) in [
        (0x1004, "overlaps .text of a.o"),
        (0x2002, "at 0x2002 is not aligned to 4"),
        (1 << 32, "at 0x100000000 does not end below 0xffffdfff"),
        (0x1008, "shares a page with one of another access"),
    ] {
        linker.set_address(linker.sections()[1].id(), address);
        let file = linker.resolve(|_| None).and_then(|image| image.executable("main"));
        assert_eq!(message(file), format!("a.o: section .data {reason}"));
    }
}
