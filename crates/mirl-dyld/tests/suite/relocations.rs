//! The bytes that relocations give, at the edges of their ranges too.

use mirl_dyld::Error;
use object::elf::*;

use crate::builder::*;
use crate::{bytes, linker, message, section};

const PLACE: u64 = 0x2000_0000;

/// The `.text` of an object at `PLACE`, with every outside symbol at `address`.
fn text(object: Builder, address: u64) -> Result<Vec<u8>, Error> {
    let files = [object.finish()];
    let mut linker = linker(&files)?;
    linker.lay_out(PLACE)?;
    Ok(bytes(&linker.resolve(|_| Some(address))?, ".text").to_vec())
}

/// One little-endian word, relocated against a symbol at `distance` from it.
fn word(target: Target, word: u32, kind: u32, distance: i64) -> Result<Vec<u8>, Error> {
    let object = Builder::new(target).section(".text", &little(&[word])).relocate(0, kind, "f", 0);
    text(object, PLACE.wrapping_add_signed(distance))
}

#[track_caller]
fn check(target: Target, before: u32, kind: u32, distance: i64, after: &[u32]) {
    assert_eq!(word(target, before, kind, distance).unwrap(), little(after));
}

#[test]
fn arm_calls_change_mode_and_jumps_take_a_stub() {
    let (bl, blx, b) = (0xebff_fffe, 0xfaff_fffe, 0xeaff_fffe);
    check(ARM, bl, R_ARM_CALL, 0x108, &[0xeb00_0040]);
    check(ARM, bl, R_ARM_CALL, 0x10b, &[0xfb00_0040]);
    check(ARM, blx, R_ARM_CALL, 0x108, &[0xeb00_0040]);
    check(ARM, 0x1aff_fffe, R_ARM_PC24, 0x108, &[0x1a00_0040]);
    check(ARM, b, R_ARM_JUMP24, 0x109, &[0xea00_0000, 0xf004_f8df, 0xe51f_f004, 0x2000_0109]);
}

#[test]
fn thumb_calls_change_mode_and_jumps_take_a_stub() {
    let (bl, b) = (0xfffe_f7ff, 0xbffe_f7ff);
    check(ARM, bl, R_ARM_THM_PC22, 0x105, &[0xf880_f000]);
    check(ARM, bl, R_ARM_THM_PC22, 0x104, &[0xe880_f000]);
    check(ARM, b, R_ARM_THM_JUMP24, 0x104, &[0xb800_f000, 0xf004_f8df, 0xe51f_f004, 0x2000_0104]);
}

#[test]
fn a_stub_is_made_only_past_the_reach() {
    let cases = [
        (AARCH64, 0x9400_0000, R_AARCH64_CALL26, -(1 << 27), (1 << 27) - 4, 4),
        (ARM, 0xebff_fffe, R_ARM_CALL, 8 - (1 << 25), 4 + (1 << 25), 4),
        (ARM, 0xfffe_f7ff, R_ARM_THM_PC22, 5 - (1 << 24), 3 + (1 << 24), 2),
        (ARM, 0xaffe_f43f, R_ARM_THM_JUMP19, 5 - (1 << 20), 3 + (1 << 20), 2),
        (MIPSEL, 0x0c00_0000, R_MIPS_26, 0, (1 << 28) - 4, 4),
    ];
    for (target, branch, kind, least, most, step) in cases {
        let has_stub = |distance| word(target, branch, kind, distance).unwrap().len() > 4;
        let stubs = [least - step, least, most, most + step].map(has_stub);
        assert_eq!(stubs, [true, false, false, true], "{target:?} {kind}");
    }
}

#[test]
fn a_value_that_does_not_fit_is_named() {
    assert_eq!(
        message(word(X86_64, 0, R_X86_64_32S, 0x6000_0000)),
        "a.o: .text+0x0: R_X86_64_32S does not fit, with `f` at 0x80000000"
    );
    check(X86_64, 0, R_X86_64_32, 0x6000_0000, &[0x8000_0000]);
    let misfits = [
        (X86_64, R_X86_64_32, 0xe000_0000),
        (X86_64, R_X86_64_PC32, 1 << 31),
        (I386, R_386_32, 1 << 32),
        (ARM, R_ARM_PREL31, 1 << 30),
        (AARCH64, R_AARCH64_ADR_PREL_PG_HI21, 1 << 32),
        (AARCH64, R_AARCH64_LDST64_ABS_LO12_NC, 4),
        (AARCH64, R_AARCH64_CALL26, 2),
    ];
    for (target, kind, distance) in misfits {
        let result = word(target, 0, kind, distance);
        assert!(matches!(result, Err(Error::DoesNotFit { .. })), "{target:?} {kind}");
    }
}

#[test]
fn a_high_half_takes_the_addend_and_carry_of_its_low_half() {
    for (target, words) in [(MIPS, big as fn(&[u32]) -> Vec<u8>), (MIPSEL, little)] {
        let object = Builder::new(target)
            .section(".text", &words(&[0x3c02_0001, 0x3c03_0001, 0x2442_7000, 0x2442_fff0]))
            .relocate(0, R_MIPS_HI16, "x", 0)
            .relocate(4, R_MIPS_HI16, "x", 0)
            .relocate(8, R_MIPS_LO16, "y", 0)
            .relocate(12, R_MIPS_LO16, "x", 0);
        let expected = words(&[0x3c02_1235, 0x3c03_1235, 0x2442_f008, 0x2442_7ff8]);
        assert_eq!(text(object, 0x1234_8008).unwrap(), expected);
    }
}

#[test]
fn big_endian_aarch64_keeps_its_instructions_little_endian() {
    let object = Builder::new(AARCH64_BE)
        .section(".text", &little(&[0x9100_0000, 0]))
        .relocate(0, R_AARCH64_ADD_ABS_LO12_NC, "x", 1)
        .relocate(4, R_AARCH64_ABS32, "x", 1);
    assert_eq!(text(object, 0x1122).unwrap(), [little(&[0x9104_8c00]), big(&[0x1123])].concat());
}

#[test]
fn an_i386_operand_without_a_base_takes_the_address_of_its_slot() {
    let object = Builder::new(I386)
        .section(".text", &[0x8b, 0x83, 0, 0, 0, 0, 0x8b, 0x05, 0, 0, 0, 0])
        .relocate(2, R_386_GOT32X, "x", 0)
        .relocate(8, R_386_GOT32X, "y", 0);
    let expected = [0x8b, 0x83, 0, 0, 0, 0, 0x8b, 0x05, 0x10, 0x10, 0, 0x20];
    assert_eq!(text(object, 1).unwrap(), expected);
}

#[test]
fn a_call_of_an_absent_weak_function_steps_forward_on_arm() {
    let object = Builder::new(AARCH64).section(".text", &little(&[0x9400_0000]));
    let files = [object.relocate(0, R_AARCH64_CALL26, "f", 0).weak("f").finish()];
    assert_eq!(bytes(&crate::link(&files).unwrap(), ".text"), little(&[0x9400_0001]));
}

#[test]
fn stubs_are_shared_and_follow_every_move() {
    let files = [Builder::new(X86_64)
        .section(".text", &[0xe8, 0, 0, 0, 0, 0xe9, 0, 0, 0, 0])
        .relocate(1, R_X86_64_PLT32, "f", -4)
        .relocate(6, R_X86_64_PC32, "alias", -4)
        .section(".text.f", &[0xc3])
        .global("f", 0)
        .local("alias", 0)
        .finish()];
    let mut linker = linker(&files).unwrap();
    let [caller, callee] = [".text", ".text.f"].map(|name| section(&linker, name).id());
    for (from, to) in [(0x1000, 1 << 40), (1 << 41, 1 << 40), (1 << 41, 0x1000_u64)] {
        linker.set_address(caller, from);
        linker.set_address(callee, to);
        let code = [0xe8, 11, 0, 0, 0, 0xe9, 6, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let stub = [[0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b], to.to_le_bytes()].concat();
        assert_eq!(linker.resolve(|_| None).unwrap().bytes(caller), [&code[..], &stub].concat());
    }
    linker.set_address(caller, 0xf00);
    let direct = [0xe8, 0xfb, 0, 0, 0, 0xe9, 0xf6, 0, 0, 0];
    assert_eq!(linker.resolve(|_| None).unwrap().bytes(caller), direct);
}

#[test]
fn an_implicit_addend_counts_once_however_often_a_section_moves() {
    let files =
        [Builder::new(MIPS).section(".data", &big(&[3])).relocate(0, R_MIPS_32, ".", 0).finish()];
    let mut linker = linker(&files).unwrap();
    for address in [0x1000, 0x9000_0000] {
        linker.lay_out(address.into()).unwrap();
        assert_eq!(bytes(&linker.resolve(|_| None).unwrap(), ".data"), big(&[address + 3]));
    }
}
