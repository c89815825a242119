//! Truncated and altered objects get errors or stay within their sections.

use mirl_dyld::Error;
use object::elf::*;

use crate::builder::*;
use crate::link;

const ROUNDS: usize = 10_000;

/// Each target, with its relocation for an address and some for code.
const SEEDS: [(Target, u32, &[u32]); 7] = [
    (X86_64, R_X86_64_64, &[R_X86_64_PC32, R_X86_64_PLT32, R_X86_64_GOTPCREL, R_X86_64_32]),
    (I386, R_386_32, &[R_386_PC32, R_386_GOT32X, R_386_GOTOFF, R_386_GOTPC]),
    (ARM, R_ARM_ABS32, &[R_ARM_CALL, R_ARM_THM_JUMP24, R_ARM_MOVT_ABS, R_ARM_GOT_PREL]),
    (AARCH64, R_AARCH64_ABS64, &[R_AARCH64_CALL26, R_AARCH64_ADR_GOT_PAGE]),
    (AARCH64_BE, R_AARCH64_ABS64, &[R_AARCH64_JUMP26, R_AARCH64_ADR_PREL_PG_HI21]),
    (MIPS, R_MIPS_32, &[R_MIPS_26, R_MIPS_HI16, R_MIPS_LO16]),
    (MIPSEL, R_MIPS_32, &[R_MIPS_HI16, R_MIPS_LO16, R_MIPS_26]),
];

pub(crate) fn seed(index: usize) -> Vec<u8> {
    let (target, address, kinds) = SEEDS[index];
    let code = little(&[0xe800_0000; 8]);
    let mut object = Builder::new(target).section(".text", &code).global("main", 0);
    for (&kind, offset) in kinds.iter().zip((4..).step_by(4)) {
        object = object.relocate(offset, kind, "main", 0);
    }
    let object = object.section(".data", &[0; 16]).relocate(0, address, "shared", 0);
    let object = object.relocate(8, address, "absent", 0).weak("absent").common("shared", 8, 8);
    object.section(".bss", &[0; 8]).local("zeros", 0).finish()
}

pub(crate) fn alter(file: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut file = file.to_vec();
    for _ in 0..random.usize(1..4) {
        let (at, from) = (random.usize(..file.len() - 8), random.usize(..file.len() - 8));
        match random.u8(..4) {
            0 => file[at] = random.u8(..),
            1 => file[at] ^= 1 << random.u8(..8),
            2 => file[at & !3..][..8].fill(random.choice([0, 0x7f, 0x80, 0xff]).unwrap()),
            _ => file.copy_within(from & !3..(from & !3) + 4, at & !3),
        }
    }
    file
}

/// The linker has no `unsafe` and each section has a buffer of its own, so a stray write would be a
/// panic, or a buffer that outgrows its section.
fn check(file: Vec<u8>) -> Result<(), Error> {
    let files = [file];
    let image = link(&files)?;
    assert!(image.sections().all(|it| image.bytes(it.id()).len() as u64 <= it.size()));
    image.executable("main").map(drop)
}

#[test]
fn every_truncation_is_an_error() {
    for file in (0..SEEDS.len()).map(seed) {
        check(file.clone()).unwrap();
        assert!((0..file.len()).all(|end| check(file[..end].to_vec()).is_err()));
    }
}

#[test]
fn alterations_never_write_outside_a_section() {
    let mut random = fastrand::Rng::with_seed(1);
    for file in (0..SEEDS.len()).map(seed) {
        let refused = (0..ROUNDS).filter(|_| check(alter(&file, &mut random)).is_err()).count();
        assert!((ROUNDS / 10..ROUNDS * 9 / 10).contains(&refused), "{refused} were refused");
    }
}
