//! The machines, as data: a table of relocations and a few pieces of code for each.
//!
//! Nothing outside this module asks which machine it works for.

mod aarch64;
mod arm;
mod encoder;
mod mips;
mod rule;
mod x86;

use object::Endianness;

pub(crate) use self::encoder::{Encoder, Unit};
pub(crate) use self::rule::{Action, Branch, Half, Operand, Origin, Rule};

/// An instruction set, with its ELF conventions.
#[derive(Debug)]
pub(crate) struct Machine {
    pub(crate) number: u16,
    /// Bits of `e_flags` that are not supported, with what they mean.
    refused_flags: &'static [(u32, &'static str)],
    pub(crate) address: Unit,
    /// The largest page that Linux uses on it.
    pub(crate) page_size: u64,
    /// The size of [`Code::Stub`]. Stubs are aligned like addresses.
    pub(crate) stub_size: u64,
    pub(crate) is_code_address: fn(u64) -> bool,
    /// The rule for an `r_type`, given the code before the place.
    pub(crate) rule: fn(u32, &[u8]) -> Option<&'static Rule>,
    emit: fn(Code, &mut Encoder),
}

/// The code that the linker writes itself. All but the stub are steps of a Linux program's start.
#[derive(Clone, Copy)]
pub(crate) enum Code {
    /// A jump to any address, which spoils no register that a call must keep.
    Stub(u64),
    Call(u64),
    /// Makes `argc`, `argv` and `envp` the arguments of the next call.
    PassArguments,
    /// Takes those off the stack again, after the call.
    DropArguments,
    /// Keeps the last call's result safe from later calls.
    KeepResult,
    /// Ends the process with the kept result.
    Exit,
}

/// A machine in one byte order. Its name identifies it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) name: &'static str,
    pub(crate) machine: &'static Machine,
    pub(crate) endian: Endianness,
}

impl Target {
    const ALL: [Self; 7] = [
        Self { name: "x86-64", machine: &x86::X86_64, endian: Endianness::Little },
        Self { name: "i386", machine: &x86::I386, endian: Endianness::Little },
        Self { name: "ARM", machine: &arm::ARM, endian: Endianness::Little },
        Self { name: "AArch64", machine: &aarch64::AARCH64, endian: Endianness::Little },
        Self { name: "big-endian AArch64", machine: &aarch64::AARCH64, endian: Endianness::Big },
        Self { name: "little-endian MIPS32", machine: &mips::MIPS, endian: Endianness::Little },
        Self { name: "big-endian MIPS32", machine: &mips::MIPS, endian: Endianness::Big },
    ];

    /// The target that an ELF header states, or a description of the unknown one.
    pub(crate) fn find(
        number: u16,
        is_64: bool,
        endian: Endianness,
        flags: u32,
    ) -> Result<Self, String> {
        let is_stated =
            |it: &Self| (it.machine.number, it.is_64(), it.endian) == (number, is_64, endian);
        let target = Self::ALL.into_iter().find(is_stated).ok_or_else(|| {
            let order = if endian == Endianness::Big { "big" } else { "little" };
            format!("machine {number} in {order}-endian ELF{}", if is_64 { 64 } else { 32 })
        })?;
        match target.machine.refused_flags.iter().find(|(mask, _)| flags & mask != 0) {
            Some(&(_, what)) => Err(what.to_owned()),
            None => Ok(target),
        }
    }

    pub(crate) fn is_64(self) -> bool {
        self.machine.address == Unit::Word64
    }

    pub(crate) fn last_address(self) -> u64 {
        if self.is_64() { u64::MAX } else { u32::MAX.into() }
    }

    /// A sum or difference of addresses, as the machine's own arithmetic gives it.
    pub(crate) fn wrap(self, value: u64) -> i64 {
        if self.is_64() { value as i64 } else { (value as i32).into() }
    }
}
