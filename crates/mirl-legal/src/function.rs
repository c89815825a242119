//! How code outside mirl reads a legal function, without seeing how it is stored.

use std::borrow::Cow;

use mirl_ir::analysis::{Cfg, Dominators, Loops};
use mirl_ir::{BodyView, Opcode, Signature, Symbol, Value};

use crate::legal::Legal;
use crate::{Context, Helper, Libcall, Simd, Steps};

/// Which function a legal body is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FunctionId {
    /// A function of the module.
    Symbol(Symbol),
    /// A helper that the legaliser builds.
    Helper(Helper),
}

/// Reads a function as the legaliser leaves it: a body that the machine can run instruction by instruction, and its
/// region tree. It prints as the text form of legal IR.
///
/// The body is still SSA with block parameters, but differs from the IR that front ends write:
/// - Every value has a [machine type](mirl_abi::MachineType). A pointer is an integer, and a truth value an `i32`.
/// - A condition is any `i32`, and is true unless it is zero.
/// - A shift takes its amount modulo the width. A division or conversion does what the row says of the machine,
///   and is `unchecked` if it need not run for its trap alone.
/// - A memory access adds a [displacement](Self::displacement) to its address.
/// - Signatures are machine types, slots are counted in bytes, and a `musttail` call ends its function.
/// - Instructions whose results are unused may remain. So may blocks that cannot be reached, which need not be whole.
#[derive(Clone, Copy, Debug)]
pub struct LegalFunction<'a> {
    cx: &'a Context<'a>,
    id: FunctionId,
    storage: &'a Legal,
}

/// The function as a whole.
impl<'a> LegalFunction<'a> {
    #[doc(hidden)]
    pub fn new(cx: &'a Context<'a>, id: FunctionId, storage: &'a Legal) -> Self {
        Self { cx, id, storage }
    }

    /// The module and the row that the function is legal for.
    pub fn context(self) -> &'a Context<'a> {
        self.cx
    }

    /// Which function this is.
    pub fn id(self) -> FunctionId {
        self.id
    }

    /// The name of the function's symbol.
    pub fn name(self) -> Cow<'a, str> {
        match self.id {
            FunctionId::Symbol(symbol) => self.cx.module.name(symbol).into(),
            FunctionId::Helper(helper) => helper.name().into(),
        }
    }

    /// The function's machine type.
    pub fn signature(self) -> Signature {
        match self.id {
            FunctionId::Symbol(symbol) => {
                self.cx.abi.lower(self.cx.signature(symbol).expect("a body is a function's"))
            }
            FunctionId::Helper(helper) => self.cx.abi.lower(&helper.signature()),
        }
    }

    /// The instructions.
    pub fn body(self) -> BodyView<'a> {
        (&self.storage.body).into()
    }

    /// The body's graph, which lists the blocks that can be reached.
    pub fn cfg(self) -> &'a Cfg {
        &self.storage.cfg
    }

    /// The body's dominator tree.
    pub fn dominators(self) -> &'a Dominators {
        &self.storage.dominators
    }

    /// The body's natural loops.
    pub fn loops(self) -> &'a Loops {
        &self.storage.loops
    }

    /// Walks the region tree: the blocks that can be reached, as structured code.
    pub fn regions(self) -> Steps<'a> {
        Steps::new(&self.storage.body, &self.storage.regions)
    }

    /// What each [`Callee::Libcall`](mirl_ir::Callee::Libcall) calls, by its number. A function may stand here several times.
    pub fn libcalls(self) -> &'a [Libcall] {
        &self.storage.libcalls
    }

    /// Whether an atomic became a plain access, so that the code is wrong in a shared memory.
    pub fn assumes_one_thread(self) -> bool {
        self.storage.assumes_one_thread
    }

    /// The callee of each call that is to get a [warning](mirl_ir::Function::call_warning).
    pub fn discouraged_callees(self) -> &'a [Symbol] {
        &self.storage.discouraged_callees
    }

    #[doc(hidden)]
    #[inline]
    pub fn storage(self) -> &'a Legal {
        self.storage
    }
}

/// The immediates that only legal IR has. Each method gives `None` for an instruction that has no such immediate.
impl<'a> LegalFunction<'a> {
    /// How many bytes a memory access touches, a `sext.part` keeps, or a lane of a `simd` instruction has.
    pub fn size(self, inst: Value) -> Option<u8> {
        Some(self.storage.body.inst(inst).part_bytes()).filter(|&bytes| bytes > 0)
    }

    /// The literal that a memory access adds to its address, without wrapping: a constant, the address of a symbol,
    /// a slot, or a declared memory with its offset. A slot stands here for its offset from `frame.base`.
    pub fn displacement(self, access: Value) -> Option<Value> {
        self.storage.body.inst(access).has_displacement().then(|| self.storage.displacement(access))
    }

    /// For each index of a `br_table`, the position of the edge that it takes. Any greater index takes the first edge.
    pub fn table(self, terminator: Value) -> Option<&'a [u32]> {
        self.storage.stored_table(self.storage.body.inst(terminator))
    }

    /// What a `simd` instruction does.
    pub fn simd(self, inst: Value) -> Option<Simd> {
        Simd::of(self.storage.body.inst(inst))
    }

    /// For each byte that a `shuffle.bytes` gives, its position among the 32 bytes of the operands.
    pub fn shuffle_indices(self, shuffle: Value) -> Option<[u8; 16]> {
        let body = &self.storage.body;
        let indices = (body.opcode(shuffle) == Opcode::ByteShuffle)
            .then(|| self.storage.displacement(shuffle))?;
        let word = |index| u128::from(body.constant_word(indices, index));
        Some((word(0) | word(1) << 64).to_le_bytes())
    }
}
