//! MIPS32 with the o32 ABI and without PIC, after its System V processor supplement.

use super::Action::{Aim, Nothing, Put};
use super::Operand::Symbol;
use super::Origin::{Place, Zero};
use super::rule::{Field, WORD32, bits, rules, sign_extend, with_bits};
use super::{Branch, Code, Encoder, Half, Machine, Rule, Unit};

/// With what `object` lacks.
mod elf {
    pub(super) use object::elf::*;

    pub(super) const R_MIPS_PC32: u32 = 248;
    pub(super) const EF_MIPS_MICROMIPS: u32 = 0x0200_0000;
    pub(super) const EF_MIPS_ARCH_ASE_M16: u32 = 0x0400_0000;
}

pub(super) static MIPS: Machine = Machine {
    number: elf::EM_MIPS,
    refused_flags: &[
        (
            elf::EF_MIPS_PIC,
            "position-independent MIPS code; compile with -fno-pic -mno-abicalls -G0",
        ),
        (elf::EF_MIPS_ABI2, "the n32 ABI of MIPS"),
        (elf::EF_MIPS_ARCH_ASE_M16 | elf::EF_MIPS_MICROMIPS, "MIPS16 and microMIPS"),
    ],
    address: Unit::Word32,
    page_size: 0x1_0000,
    stub_size: 16,
    is_code_address: |address| address % 4 == 0,
    rule,
    emit,
};

fn rule(number: u32, _: &[u8]) -> Option<&'static Rule> {
    rules! { number;
        R_MIPS_NONE | R_MIPS_JALR => Nothing,
        R_MIPS_32 => Put(Symbol, Zero, WORD32),
        R_MIPS_PC32 => Put(Symbol, Place, WORD32),
        R_MIPS_26 => Aim(JUMP),
        R_MIPS_HI16 => Put(Symbol, Zero, HIGH),
        R_MIPS_LO16 => Put(Symbol, Zero, LOW),
    }
}

/// The low half is signed, so the high one is rounded.
const HIGH: Field = Field {
    unit: Unit::Word32,
    addend: Some(|word| sign_extend(word, 16) << 16),
    half: Some(Half::High),
    insert: |word, value| Some(with_bits(word, 0, 16, (value + 0x8000) as u64 >> 16)),
};

const LOW: Field = Field {
    unit: Unit::Word32,
    addend: Some(|word| sign_extend(word, 16)),
    half: Some(Half::Low),
    insert: |word, value| Some(with_bits(word, 0, 16, value as u64)),
};

/// `j` and `jal` stay in the 256 MiB region of their delay slot.
const JUMP: Branch = Branch {
    unit: Unit::Word32,
    addend: Some(|word| sign_extend(word, 26) << 2),
    bias: 0,
    stated_mode: |_| 0,
    stub_entry: 0,
    skip: None,
    aim: |word, place, to| ((place + 4) >> 28 == to >> 28).then(|| with_bits(word, 0, 26, to >> 2)),
};

fn emit(code: Code, out: &mut Encoder) {
    // lui at; ori at, at. A compiler may keep a value in any other register across a call that it can see into.
    let load = |to| [0x3c01_0000 | bits(to, 16, 16), 0x3421_0000 | bits(to, 0, 16)];
    let words: &[u64] = match code {
        // jalr zero, at, since release 6 has no `jr`; nop
        Code::Stub(to) => &[load(to), [0x0020_0009, 0]].concat(),
        // jalr at; addiu sp, sp, -16, for the callee to spill its arguments; addiu sp, sp, 16; nop
        Code::Call(to) => &[load(to), [0x0020_f809, 0x27bd_fff0], [0x27bd_0010, 0]].concat(),
        // lw a0, 0(sp); addiu a1, sp, 4; sll a2, a0, 2; addu a2, a2, a1; addiu a2, a2, 4
        Code::PassArguments => &[0x8fa4_0000, 0x27a5_0004, 0x0004_3080, 0x00c5_3021, 0x24c6_0004],
        Code::DropArguments => &[],
        Code::KeepResult => &[0x0040_8025], // move s0, v0
        // move a0, s0; li v0, exit_group; syscall
        Code::Exit => &[0x0200_2025, 0x2402_1096, 0x0000_000c],
    };
    out.words(Unit::Word32, words);
}
