//! Little-endian ARM and Thumb-2, after "ELF for the Arm Architecture".
//!
//! The address of Thumb code has bit 0 set. A call changes mode by becoming `blx`, and a jump by going
//! through a stub. A 32-bit Thumb instruction is read as one word, so its first half is the low one.

use super::Action::{Aim, Nothing, Put};
use super::Operand::{Slot, Symbol};
use super::Origin::{Place, Zero};
use super::rule::{Field, WORD32, bits, distance, rules, sign_extend, signed, with_bits};
use super::{Branch, Code, Encoder, Machine, Operand, Origin, Rule, Unit};

/// With the present names of types that `object` has under former ones.
mod elf {
    pub(super) use object::elf::{
        R_ARM_GOT32 as R_ARM_GOT_BREL, R_ARM_GOTOFF as R_ARM_GOTOFF32,
        R_ARM_GOTPC as R_ARM_BASE_PREL, R_ARM_THM_PC22 as R_ARM_THM_CALL, *,
    };
}

pub(super) static ARM: Machine = Machine {
    number: elf::EM_ARM,
    refused_flags: &[],
    address: Unit::Word32,
    page_size: 0x1_0000,
    stub_size: 12,
    is_code_address: |address| address % 4 != 2,
    rule,
    emit,
};

fn rule(number: u32, _: &[u8]) -> Option<&'static Rule> {
    rules! { number;
        R_ARM_NONE | R_ARM_V4BX => Nothing,
        R_ARM_ABS32 | R_ARM_TARGET1 => Put(Symbol, Zero, WORD32),
        R_ARM_REL32 => Put(Symbol, Place, WORD32),
        R_ARM_PREL31 => Put(Symbol, Place, PREL31),
        R_ARM_GOT_PREL => Put(Slot, Place, WORD32),
        R_ARM_GOT_BREL => Put(Slot, Origin::Got, WORD32),
        R_ARM_GOTOFF32 => Put(Symbol, Origin::Got, WORD32),
        R_ARM_BASE_PREL => Put(Operand::Got, Place, WORD32),
        R_ARM_MOVW_ABS_NC => Put(Symbol, Zero, arm_move::<0>()),
        R_ARM_MOVT_ABS => Put(Symbol, Zero, arm_move::<16>()),
        R_ARM_MOVW_PREL_NC => Put(Symbol, Place, arm_move::<0>()),
        R_ARM_MOVT_PREL => Put(Symbol, Place, arm_move::<16>()),
        R_ARM_THM_MOVW_ABS_NC => Put(Symbol, Zero, thumb_move::<0>()),
        R_ARM_THM_MOVT_ABS => Put(Symbol, Zero, thumb_move::<16>()),
        R_ARM_THM_MOVW_PREL_NC => Put(Symbol, Place, thumb_move::<0>()),
        R_ARM_THM_MOVT_PREL => Put(Symbol, Place, thumb_move::<16>()),
        R_ARM_PC24 | R_ARM_PLT32 | R_ARM_CALL | R_ARM_JUMP24 => Aim(ARM_BRANCH),
        R_ARM_THM_CALL | R_ARM_THM_JUMP24 => Aim(THUMB_BRANCH),
        R_ARM_THM_JUMP19 => Aim(THUMB_CONDITIONAL),
    }
}

const PREL31: Field =
    Field::new(Unit::Word32, Some(|word| sign_extend(word, 31)), |word, value| {
        Some(with_bits(word, 0, 31, signed(value, 31, 0)?))
    });

/// The runs of bits in which a word keeps a value, from the value's lowest up: where each starts, and its length.
struct Scattered(&'static [(u32, u32)]);

impl Scattered {
    fn get(&self, word: u64) -> u64 {
        self.0.iter().rfold(0, |value, &(low, count)| value << count | bits(word, low, count))
    }

    fn set(&self, mut word: u64, mut value: u64) -> u64 {
        for &(low, count) in self.0 {
            word = with_bits(word, low, count, value);
            value >>= count;
        }
        word
    }
}

const ARM_MOVE: Scattered = Scattered(&[(0, 12), (16, 4)]);
const THUMB_MOVE: Scattered = Scattered(&[(16, 8), (28, 3), (10, 1), (0, 4)]);
/// imm11, imm10, J2, J1, S.
const THUMB_LONG: Scattered = Scattered(&[(16, 11), (0, 10), (27, 1), (29, 1), (10, 1)]);
/// imm11, imm6, J1, J2, S.
const THUMB_SHORT: Scattered = Scattered(&[(16, 11), (0, 6), (29, 1), (27, 1), (10, 1)]);

/// `movw` or `movt`. Each holds the whole addend, and gets one half of the value.
const fn arm_move<const SHIFT: u32>() -> Field {
    Field::new(Unit::Word32, Some(|word| sign_extend(ARM_MOVE.get(word), 16)), |word, value| {
        Some(ARM_MOVE.set(word, value as u64 >> SHIFT))
    })
}

const fn thumb_move<const SHIFT: u32>() -> Field {
    Field::new(Unit::Word32, Some(|word| sign_extend(THUMB_MOVE.get(word), 16)), |word, value| {
        Some(THUMB_MOVE.set(word, value as u64 >> SHIFT))
    })
}

fn is_thumb(address: u64) -> bool {
    address & 1 == 1
}

/// The top byte of an unconditional `bl`.
const BL: u64 = 0xeb;
/// The top seven bits of `blx`. The next is bit 1 of its distance.
const BLX: u64 = 0x7d;

fn is_blx(word: u64) -> bool {
    word >> 25 == BLX
}

const ARM_BRANCH: Branch = Branch {
    unit: Unit::Word32,
    addend: Some(|word| {
        let half = if is_blx(word) { bits(word, 24, 1) } else { 0 };
        sign_extend(word << 2 | half << 1, 26)
    }),
    bias: 8,
    stated_mode: |word| is_blx(word).into(),
    stub_entry: 4,
    skip: Some(4),
    aim: aim_arm,
};

fn aim_arm(word: u64, place: u64, to: u64) -> Option<u64> {
    let is_call = is_blx(word) || word >> 24 == BL;
    let distance = distance(place + 8, to & !1);
    if is_thumb(to) {
        let halves = signed(distance, 25, 1).filter(|_| is_call)?;
        return Some(BLX << 25 | (halves & 1) << 24 | halves >> 1);
    }
    Some(with_bits(if is_call { BL << 24 } else { word }, 0, 24, signed(distance, 24, 2)?))
}

/// Set in `bl` and `blx`, and clear in `b.w`.
const THUMB_LINKS: u32 = 30;
/// Set in `bl` and `b.w`, and clear in `blx`.
const THUMB_STAYS: u32 = 28;

const THUMB_BRANCH: Branch = Branch {
    unit: Unit::Word32,
    addend: Some(|word| sign_extend(flip_j_bits(THUMB_LONG.get(word)), 24) << 1),
    bias: 4,
    stated_mode: |word| bits(word, THUMB_STAYS, 1),
    stub_entry: 1,
    skip: Some(5),
    aim: aim_thumb,
};

/// The two bits below the sign are stored inverted if that is clear.
fn flip_j_bits(halves: u64) -> u64 {
    if bits(halves, 23, 1) == 0 { halves ^ 0b11 << 21 } else { halves }
}

fn aim_thumb(word: u64, place: u64, to: u64) -> Option<u64> {
    let distance = match (is_thumb(to), bits(word, THUMB_LINKS, 1) == 1) {
        (true, _) => distance(place + 4, to & !1),
        (false, true) => distance((place + 4) & !3, to),
        (false, false) => return None,
    };
    let word = with_bits(word, THUMB_STAYS, 1, to);
    Some(THUMB_LONG.set(word, flip_j_bits(signed(distance, 24, 1)?)))
}

const THUMB_CONDITIONAL: Branch = Branch {
    addend: Some(|word| sign_extend(THUMB_SHORT.get(word), 20) << 1),
    stated_mode: |_| 1,
    aim: |word, place, to| {
        let halves = signed(distance(place + 4, to & !1), 20, 1).filter(|_| is_thumb(to))?;
        Some(THUMB_SHORT.set(word, halves))
    },
    ..THUMB_BRANCH
};

/// `ldr pc, [pc, -4]`: a jump to the address in the next word, in the mode that this selects.
const JUMP: u64 = 0xe51f_f004;

fn emit(code: Code, out: &mut Encoder) {
    let words: &[u64] = match code {
        // Thumb enters at the first word, `ldr.w pc, [pc, 4]`, and ARM at the second.
        Code::Stub(to) => &[0xf004_f8df, JUMP, to],
        Code::Call(to) => &[0xe28f_e004, JUMP, to], // add lr, pc, 4
        // ldr r0, [sp]; add r1, sp, 4; add r2, r1, r0, lsl 2; add r2, r2, 4
        Code::PassArguments => &[0xe59d_0000, 0xe28d_1004, 0xe081_2100, 0xe282_2004],
        Code::DropArguments => &[],
        Code::KeepResult => &[0xe1a0_4000], // mov r4, r0
        // mov r0, r4; mov r7, exit_group; svc 0
        Code::Exit => &[0xe1a0_0004, 0xe3a0_70f8, 0xef00_0000],
    };
    out.words(Unit::Word32, words);
}
