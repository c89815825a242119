//! A function as the legaliser leaves it.

use mirl_ir::analysis::{Cfg, Dominators, Loops};
use mirl_ir::internal::Body;
use mirl_ir::{Opcode, Symbol, Value};

use crate::callee::Libcall;
use crate::regions::Regions;
use crate::simd::{Extra, Simd};

/// A body that the machine can run instruction by instruction, with its region tree.
///
/// It is still SSA with block parameters, but differs from the IR that front ends write:
/// - Every value has a machine type. Pointers are integers, and a truth value is an `i32` that is 0 or 1.
/// - A condition is any `i32`, and is true unless it is zero. `select` takes it last.
/// - Shifts take their amount modulo the width. A division or conversion does what the machine does,
///   and is `unchecked` if it need not run for its trap alone.
/// - The immediate of a memory access is its displacement: a constant, the address of a symbol, or
///   the offset of a slot from `frame.base`. `part_bytes` is the size of the access.
/// - Signatures are machine types, slots are counted in bytes, and a `musttail` call ends its function.
/// - Instructions whose results are unused, and blocks that cannot be reached, may remain.
#[derive(Debug, Default)]
pub struct Legal {
    /// The instructions.
    pub body: Body,
    /// What `call.routine` calls, by its immediate.
    pub libcalls: Vec<Libcall>,
    /// Each table of a `br_table`: its length, then its entries.
    pub(crate) tables: Vec<u32>,
    /// Whether an atomic became a plain access, so that the code is wrong in a shared memory.
    pub assumes_one_thread: bool,
    /// The callee of each call that is to get a warning.
    pub discouraged_callees: Vec<Symbol>,
    /// The body's graph.
    pub cfg: Cfg,
    /// Its dominator tree.
    pub dominators: Dominators,
    /// Its natural loops.
    pub loops: Loops,
    /// How its blocks nest.
    pub regions: Regions,
}

impl Legal {
    /// For each index of a `br_table`, the position of the edge that it takes.
    pub fn table(&self, terminator: Value) -> &[u32] {
        let stored = &self.tables[self.body.inst(terminator).immediate() as usize..];
        &stored[1..=stored[0] as usize]
    }

    /// The displacement of a memory access.
    #[inline]
    pub fn displacement(&self, access: Value) -> Value {
        Value::from_bits(self.body.inst(access).immediate())
    }

    /// The operation that a `simd` or a `call.routine` carries out.
    pub fn operation(&self, value: Value) -> Option<Opcode> {
        let inst = self.body.inst(value);
        match Simd::of(inst) {
            Some(Simd::Plain(opcode)) => Some(opcode),
            Some(Simd::Extra(Extra::PseudoMin | Extra::PseudoMax)) => Some(Opcode::Fmin),
            _ if inst.opcode == Opcode::CallLibcall => {
                Some(self.libcalls[inst.immediate() as usize].opcode)
            }
            _ => None,
        }
    }

    pub(crate) fn clear(&mut self) {
        self.body.clear();
        self.libcalls.clear();
        self.tables.clear();
        self.discouraged_callees.clear();
        self.assumes_one_thread = false;
    }

    pub(crate) fn structurise(&mut self) {
        self.cfg.compute(&self.body);
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg, &self.dominators);
        self.regions.compute(&self.body, &self.cfg, &self.dominators, &self.loops);
    }
}
