//! The instructions of a function as the encoder wrote them, before each is given its opcode.

use mirl_abi::MachineType;
use mirl_ir::{Block, Catch, Value};

use crate::control::Kind;

/// An instruction after which control goes straight on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// Pushes a constant or an address of the body.
    Literal(Value),
    /// Pushes the number of a dispatch's member.
    Number(u32),
    /// Replaces the operands of an instruction of the body with its results.
    Run(Value),
    /// Runs the mirror of an instruction of the body, which takes the two operands in reverse.
    RunSwapped(Value),
    /// Negates a condition.
    Not,
    /// Gives a reference a type without null.
    NonNull,
    Get(u32),
    Set(u32),
    Tee(u32),
    Drop,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Instr {
    Op(Op),
    /// No instruction, but the encoder's claim that the code of this block starts here.
    Start(Block),
    Open(Kind, Vec<MachineType>),
    /// A `try_table`: its results, and of each clause what it catches, whether with the reference, and its depth.
    Try(Vec<MachineType>, Vec<(Catch, bool, u32)>),
    Else,
    End,
    Br(u32),
    BrIf(u32),
    /// Runs a test of a reference, and branches to the depth if its success is the one given.
    BrOnCast(Value, bool, u32),
    /// The depths, with the default last.
    BrTable(Vec<u32>),
    Return,
    Unreachable,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    /// The type of each local, the parameters first.
    pub(crate) locals: Vec<MachineType>,
    pub(crate) results: Vec<MachineType>,
    /// The locals that the prologue sets, and that addresses of slots and the epilogue read.
    pub(crate) frame_locals: Vec<u32>,
    pub(crate) instrs: Vec<Instr>,
}
