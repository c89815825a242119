//! AArch64, after "ELF for the Arm 64-bit Architecture". No instruction is relaxed.

use object::elf;

use super::Action::{Aim, Nothing, Put};
use super::Operand::{SlotOfSum, Symbol};
use super::Origin::{GotPage, Place, PlacePage, Zero};
use super::rule::{Field, SIGNED32, WORD32, WORD64, distance, rules, signed, unsigned, with_bits};
use super::{Branch, Code, Encoder, Machine, Rule, Unit};

pub(super) static AARCH64: Machine = Machine {
    number: elf::EM_AARCH64,
    refused_flags: &[],
    address: Unit::Word64,
    page_size: 0x1_0000,
    stub_size: 16,
    is_code_address: |address| address % 4 == 0,
    rule,
    emit,
};

fn rule(number: u32, _: &[u8]) -> Option<&'static Rule> {
    rules! { number;
        R_AARCH64_NONE => Nothing,
        R_AARCH64_ABS64 => Put(Symbol, Zero, WORD64),
        R_AARCH64_ABS32 => Put(Symbol, Zero, WORD32),
        R_AARCH64_PREL64 => Put(Symbol, Place, WORD64),
        R_AARCH64_PREL32 => Put(Symbol, Place, SIGNED32),
        R_AARCH64_CALL26 | R_AARCH64_JUMP26 => Aim(BRANCH),
        R_AARCH64_CONDBR19 | R_AARCH64_LD_PREL_LO19 => Put(Symbol, Place, field(words::<19>)),
        R_AARCH64_TSTBR14 => Put(Symbol, Place, field(words::<14>)),
        R_AARCH64_ADR_PREL_LO21 => Put(Symbol, Place, field(adr)),
        R_AARCH64_ADR_PREL_PG_HI21 => Put(Symbol, PlacePage, field(adrp)),
        R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => Put(Symbol, Zero, field(low::<0>)),
        R_AARCH64_LDST16_ABS_LO12_NC => Put(Symbol, Zero, field(low::<1>)),
        R_AARCH64_LDST32_ABS_LO12_NC => Put(Symbol, Zero, field(low::<2>)),
        R_AARCH64_LDST64_ABS_LO12_NC => Put(Symbol, Zero, field(low::<3>)),
        R_AARCH64_LDST128_ABS_LO12_NC => Put(Symbol, Zero, field(low::<4>)),
        R_AARCH64_MOVW_UABS_G0_NC => Put(Symbol, Zero, field(quarter::<0>)),
        R_AARCH64_MOVW_UABS_G1_NC => Put(Symbol, Zero, field(quarter::<1>)),
        R_AARCH64_MOVW_UABS_G2_NC => Put(Symbol, Zero, field(quarter::<2>)),
        R_AARCH64_MOVW_UABS_G3 => Put(Symbol, Zero, field(quarter::<3>)),
        R_AARCH64_ADR_GOT_PAGE => Put(SlotOfSum, PlacePage, field(adrp)),
        R_AARCH64_LD64_GOT_LO12_NC => Put(SlotOfSum, Zero, field(low::<3>)),
        R_AARCH64_LD64_GOTPAGE_LO15 => Put(SlotOfSum, GotPage, field(offset::<3>)),
        R_AARCH64_GOT_LD_PREL19 => Put(SlotOfSum, Place, field(words::<19>)),
    }
}

const BRANCH: Branch = Branch {
    unit: Unit::A64,
    addend: None,
    bias: 0,
    stated_mode: |_| 0,
    stub_entry: 0,
    skip: Some(4),
    aim: |word, place, to| Some(with_bits(word, 0, 26, signed(distance(place, to), 26, 2)?)),
};

const fn field(insert: fn(u64, i64) -> Option<u64>) -> Field {
    Field::new(Unit::A64, None, insert)
}

/// A distance in instructions.
fn words<const BITS: u32>(word: u64, value: i64) -> Option<u64> {
    Some(with_bits(word, 5, BITS, signed(value, BITS, 2)?))
}

fn adr(word: u64, value: i64) -> Option<u64> {
    let value = signed(value, 21, 0)?;
    Some(with_bits(with_bits(word, 29, 2, value), 5, 19, value >> 2))
}

fn adrp(word: u64, value: i64) -> Option<u64> {
    adr(word, value >> 12)
}

/// An unsigned offset, in units of the size of the access.
fn offset<const SCALE: u32>(word: u64, value: i64) -> Option<u64> {
    Some(with_bits(word, 10, 12, unsigned(value, 12, SCALE)?))
}

/// The offset in a page.
fn low<const SCALE: u32>(word: u64, value: i64) -> Option<u64> {
    offset::<SCALE>(word, value & 0xfff)
}

/// Sixteen bits of an address, for `movz` or `movk`.
fn quarter<const INDEX: u32>(word: u64, value: i64) -> Option<u64> {
    Some(with_bits(word, 5, 16, value as u64 >> (16 * INDEX)))
}

fn emit(code: Code, out: &mut Encoder) {
    match code {
        Code::Stub(to) => {
            out.words(Unit::A64, &[0x5800_0050, 0xd61f_0200]); // ldr x16, . + 8; br x16
            out.addresses(&[to]);
        }
        Code::Call(to) => {
            // movk x16, a quarter of the address
            let parts =
                [0, 1, 2, 3].map(|i| with_bits(0xf280_0010 | i << 21, 5, 16, to >> (16 * i)));
            out.words(Unit::A64, &parts);
            out.words(Unit::A64, &[0xd63f_0200]); // blr x16
        }
        // ldr x0, [sp]; add x1, sp, 8; add x2, x1, x0, lsl 3; add x2, x2, 8
        Code::PassArguments => {
            out.words(Unit::A64, &[0xf940_03e0, 0x9100_23e1, 0x8b00_0c22, 0x9100_2042])
        }
        Code::DropArguments => {}
        Code::KeepResult => out.words(Unit::A64, &[0x2a00_03f3]), // mov w19, w0
        // mov w0, w19; mov x8, exit_group; svc 0
        Code::Exit => out.words(Unit::A64, &[0x2a13_03e0, 0xd280_0bc8, 0xd400_0001]),
    }
}
