//! x86-64 and i386, after their System V processor supplements. No instruction is relaxed.

use object::elf;

use super::Action::{Aim, Nothing, Put};
use super::Operand::{Slot, Symbol};
use super::Origin::{Place, Zero};
use super::rule::{SIGNED32, UNSIGNED32, WORD32, WORD64, distance, rules, sign_extend, signed};
use super::{Branch, Code, Encoder, Machine, Operand, Origin, Rule, Unit};

pub(super) static X86_64: Machine = Machine {
    number: elf::EM_X86_64,
    refused_flags: &[],
    address: Unit::Word64,
    page_size: 0x1000,
    stub_size: 16,
    is_code_address: |_| true,
    rule: rule_64,
    emit: emit_64,
};

pub(super) static I386: Machine = Machine {
    number: elf::EM_386,
    refused_flags: &[],
    address: Unit::Word32,
    page_size: 0x1000,
    stub_size: 0,
    is_code_address: |_| true,
    rule: rule_32,
    emit: emit_32,
};

const BRANCH: Branch = Branch {
    unit: Unit::Word32,
    addend: Some(|word| sign_extend(word, 32)),
    bias: 4,
    stated_mode: |_| 0,
    stub_entry: 0,
    skip: None,
    aim: |_, place, to| signed(distance(place + 4, to), 32, 0),
};

fn rule_64(number: u32, before: &[u8]) -> Option<&'static Rule> {
    // The type does not tell a branch: GNU as uses PC32 for local calls, and LLVM PLT32 in tables.
    // These opcodes of `call`, `jmp` and `jcc` are no ModRM byte of an operand relative to `rip`.
    let branch = match before {
        [.., 0xe8 | 0xe9] | [.., 0x0f, 0x80..=0x8f] => {
            rules! { number; R_X86_64_PC32 | R_X86_64_PLT32 => Aim(BRANCH), }
        }
        _ => None,
    };
    branch.or(rules! { number;
        R_X86_64_NONE => Nothing,
        R_X86_64_64 => Put(Symbol, Zero, WORD64),
        R_X86_64_32 => Put(Symbol, Zero, UNSIGNED32),
        R_X86_64_32S => Put(Symbol, Zero, SIGNED32),
        R_X86_64_PC32 | R_X86_64_PLT32 => Put(Symbol, Place, SIGNED32),
        R_X86_64_PC64 => Put(Symbol, Place, WORD64),
        R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => Put(Slot, Place, SIGNED32),
        R_X86_64_GOTPCREL64 => Put(Slot, Place, WORD64),
        R_X86_64_GOT32 => Put(Slot, Origin::Got, SIGNED32),
        R_X86_64_GOT64 => Put(Slot, Origin::Got, WORD64),
        R_X86_64_GOTOFF64 | R_X86_64_PLTOFF64 => Put(Symbol, Origin::Got, WORD64),
        R_X86_64_GOTPC32 => Put(Operand::Got, Place, SIGNED32),
        R_X86_64_GOTPC64 => Put(Operand::Got, Place, WORD64),
    })
}

fn rule_32(number: u32, before: &[u8]) -> Option<&'static Rule> {
    // An operand with no base register takes the slot's whole address.
    let absolute = match before {
        [.., modrm] if modrm & 0xc7 == 0x05 => {
            rules! { number; R_386_GOT32 | R_386_GOT32X => Put(Slot, Zero, WORD32), }
        }
        _ => None,
    };
    absolute.or(rules! { number;
        R_386_NONE => Nothing,
        R_386_32 => Put(Symbol, Zero, WORD32),
        R_386_PC32 | R_386_PLT32 => Put(Symbol, Place, WORD32),
        R_386_GOT32 | R_386_GOT32X => Put(Slot, Origin::Got, WORD32),
        R_386_GOTOFF => Put(Symbol, Origin::Got, WORD32),
        R_386_GOTPC => Put(Operand::Got, Place, WORD32),
    })
}

fn emit_64(code: Code, out: &mut Encoder) {
    match code {
        Code::Stub(to) => {
            out.raw(&[0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b]); // jmp [rip + 2]; ud2
            out.addresses(&[to]);
        }
        Code::Call(to) => {
            out.raw(&[0x48]); // REX.W, which widens the `mov`
            emit_32(Code::Call(to), out);
        }
        Code::PassArguments => {
            out.raw(&[0x8b, 0x3c, 0x24, 0x48, 0x8d, 0x74, 0x24, 8]); // mov edi, [rsp]; lea rsi, [rsp + 8]
            out.raw(&[0x48, 0x8d, 0x54, 0xfe, 8]); // lea rdx, [rsi + 8 * rdi + 8]
        }
        Code::DropArguments => {}
        Code::KeepResult => emit_32(code, out),
        // mov edi, ebx; mov eax, exit_group; syscall
        Code::Exit => out.raw(&[0x89, 0xdf, 0xb8, 231, 0, 0, 0, 0x0f, 0x05]),
    }
}

fn emit_32(code: Code, out: &mut Encoder) {
    match code {
        Code::Stub(_) => unreachable!("every branch of i386 reaches, so no rule aims one"),
        Code::Call(to) => {
            out.raw(&[0xb8]); // mov eax, to
            out.addresses(&[to]);
            out.raw(&[0xff, 0xd0]); // call eax
        }
        Code::PassArguments => {
            out.raw(&[0x8b, 0x04, 0x24, 0x8d, 0x4c, 0x24, 4]); // mov eax, [esp]; lea ecx, [esp + 4]
            out.raw(&[0x8d, 0x54, 0x81, 4]); // lea edx, [ecx + 4 * eax + 4]
            out.raw(&[0x52, 0x52, 0x51, 0x50]); // push edx twice, to stay aligned; push ecx; push eax
        }
        Code::DropArguments => out.raw(&[0x83, 0xc4, 16]), // add esp, 16
        Code::KeepResult => out.raw(&[0x89, 0xc3]),        // mov ebx, eax
        Code::Exit => out.raw(&[0xb8, 252, 0, 0, 0, 0xcd, 0x80]), // mov eax, exit_group; int 0x80
    }
}
