//! The storage of a legal function.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::analysis::{Cfg, Dominators, Loops};
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Callee, Opcode, Symbol, Value};

use crate::regions::Regions;
use crate::{Extra, Libcall, Simd};

/// What a [`LegalFunction`](crate::LegalFunction) reads.
///
/// The immediate of a memory access is its displacement, and `part_bytes` is its size.
#[derive(Debug, Default)]
pub struct Legal {
    /// The instructions.
    pub body: Body,
    /// What `call.libcall` calls, by its immediate.
    pub libcalls: Vec<Libcall>,
    /// Each table of a `br_table`: its length, then its entries.
    pub(crate) tables: Vec<u32>,
    /// Whether an atomic became a plain access, so that the code is wrong in a shared memory.
    pub assumes_one_thread: bool,
    /// Whether it throws, catches, or holds a reference to an exception.
    pub uses_exceptions: bool,
    /// Whether it has a reference, or works on a table or a declared memory.
    pub has_declared: bool,
    /// Whether an instruction that is no call has two results.
    pub has_pairs: bool,
    /// Whether an unchecked cast rules out nothing but null.
    pub(crate) has_null_casts: bool,
    /// The callee of each call that is to get a warning.
    pub discouraged_callees: Vec<Symbol>,
    /// The body's graph.
    pub cfg: Cfg,
    /// The body's dominator tree.
    pub dominators: Dominators,
    /// The body's natural loops.
    pub loops: Loops,
    /// How the body's blocks nest.
    pub regions: Regions,
}

impl Legal {
    /// For each index of a `br_table`, the position of the edge that it takes.
    pub fn table(&self, terminator: Value) -> &[u32] {
        self.stored_table(self.body.inst(terminator)).expect("a `br_table` has a table")
    }

    pub(crate) fn stored_table(&self, inst: &Inst) -> Option<&[u32]> {
        let start = (inst.opcode == Opcode::BrTable).then(|| inst.immediate() as usize)?;
        let (&length, entries) = self.tables.get(start..)?.split_first()?;
        entries.get(..length as usize)
    }

    /// Stores a table, and returns the immediate that names it.
    pub(crate) fn add_table(&mut self, entries: &[u32]) -> u32 {
        let start = self.tables.len() as u32;
        self.tables.push(entries.len() as u32);
        self.tables.extend_from_slice(entries);
        start
    }

    pub(crate) fn add_libcall(&mut self, libcall: Libcall) -> Callee {
        self.libcalls.push(libcall);
        Callee::Libcall(self.libcalls.len() as u32 - 1)
    }

    /// The displacement of a memory access.
    #[inline]
    pub fn displacement(&self, access: Value) -> Value {
        Value::from_bits(self.body.inst(access).immediate())
    }

    /// The operation that a `simd` or a `call.libcall` carries out.
    pub fn operation(&self, value: Value) -> Option<Opcode> {
        use Extra::*;
        let inst = self.body.inst(value);
        if inst.opcode == Opcode::CallLibcall {
            return Some(self.libcalls[inst.immediate() as usize].opcode);
        }
        match Simd::of(inst)? {
            Simd::Plain(opcode) => Some(opcode),
            Simd::Extra(PseudoMin | PseudoMax) => Some(Opcode::Fmin),
            Simd::Extra(Not | AndNot | Negate | AnyTrue | AllTrue | Bitmask)
            | Simd::Extra(ZextLow | ZextHigh | SextLow | SextHigh)
            | Simd::Extra(UmulLow | UmulHigh | SmulLow | SmulHigh)
            | Simd::Splat
            | Simd::Extract(_)
            | Simd::Replace(_) => None,
        }
    }

    pub(crate) fn clear(&mut self) {
        self.body.clear();
        self.libcalls.clear();
        self.tables.clear();
        self.discouraged_callees.clear();
        self.assumes_one_thread = false;
        self.uses_exceptions = false;
        (self.has_declared, self.has_pairs, self.has_null_casts) = (false, false, false);
    }

    pub(crate) fn structurise(&mut self) {
        self.analyse();
        self.regions.compute(&self.body, &self.cfg, &self.dominators, &self.loops);
    }

    pub(crate) fn analyse(&mut self) {
        self.cfg.compute(&self.body);
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg, &self.dominators);
    }
}
