//! Loads, stores and atomics. WebAssembly has only the strongest ordering.

use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Opcode, Symbol, Type, Value};

use super::Emitter;
use crate::error::Result;
use crate::types::{Leaf, Ty};

/// What is read or written.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Memory(Value),
    Global(Symbol),
}

impl Place {
    /// The place at a pointer into the address space of globals and tables.
    pub(crate) fn of_variable(code: &mut Emitter<'_>, address: Value) -> Self {
        code.has_references = true;
        let symbol = code
            .body
            .inst(address)
            .named_symbol()
            .filter(|_| code.body.opcode(address) == Opcode::Address);
        symbol
            .filter(|&symbol| code.index.module.table(symbol).is_none())
            .map_or(Self::Memory(address), Self::Global)
    }
}

/// How memory is read or written.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) flags: Flags,
    pub(crate) align: u32,
}

impl Access {
    /// An ordinary access at the alignment of `ty`.
    pub(super) fn plain(code: &Emitter<'_>, ty: Ty) -> Self {
        Self { flags: Flags::empty(), align: code.types.layout(ty).align }
    }

    /// Loads a scalar or a vector.
    #[inline(always)]
    pub(crate) fn load(self, code: &mut Emitter<'_>, place: Place, ty: Type) -> Result<Value> {
        self.check(code, Ty::Leaf(ty))?;
        code.has_references |= ty.is_reference();
        let load = match place {
            Place::Memory(address) => self.inst(Opcode::Load, &[address]),
            Place::Global(symbol) => Inst::new(Opcode::GlobalGet, &[]).with_symbol(symbol),
        };
        Ok(code.emit(load, ty))
    }

    /// Stores a scalar or a vector.
    #[inline(always)]
    pub(crate) fn store(self, code: &mut Emitter<'_>, place: Place, value: Value) -> Result<()> {
        if self.flags.contains(Flags::ATOMIC) {
            self.check(code, Ty::Leaf(code.body.ty(value)))?;
        }
        code.has_references |= code.body.ty(value).is_reference();
        let store = match place {
            Place::Memory(address) => self.inst(Opcode::Store, &[address, value]),
            Place::Global(symbol) => Inst::new(Opcode::GlobalSet, &[value]).with_symbol(symbol),
        };
        code.emit(store, Type::VOID);
        Ok(())
    }

    /// Loads an aggregate onto the stack.
    pub(crate) fn load_leaves(self, code: &mut Emitter<'_>, place: Place, ty: Ty) -> Result<()> {
        let base = self.address_of_aggregate(code, place, ty)?;
        for leaf in code.leaves(ty)? {
            let address = code.offset_address(base, leaf.offset as i64, Flags::NOWRAP);
            let value = code.emit(self.to(leaf).inst(Opcode::Load, &[address]), leaf.ty);
            code.stack.push(value);
        }
        Ok(())
    }

    /// Stores the aggregate that is on the stack.
    pub(crate) fn store_leaves(self, code: &mut Emitter<'_>, place: Place, ty: Ty) -> Result<()> {
        let base = self.address_of_aggregate(code, place, ty)?;
        for (position, leaf) in code.leaves(ty)?.into_iter().enumerate() {
            let address = code.offset_address(base, leaf.offset as i64, Flags::NOWRAP);
            let store = self.to(leaf).inst(Opcode::Store, &[address, code.stack[position]]);
            code.emit(store, Type::VOID);
        }
        code.stack.clear();
        Ok(())
    }

    /// An `atomicrmw`, which gives the old value.
    pub(crate) fn update(
        self,
        code: &mut Emitter<'_>,
        opcode: Opcode,
        address: Value,
        operand: Value,
    ) -> Result<Value> {
        let ty = code.body.ty(operand);
        self.check(code, Ty::Leaf(ty))?;
        Ok(code.operation(opcode, &[address, operand], ty))
    }

    /// A `cmpxchg` of an address, an expected value and a new one. It pushes the old value, and whether that was expected.
    pub(crate) fn compare_exchange(
        self,
        code: &mut Emitter<'_>,
        operands: [Value; 3],
    ) -> Result<()> {
        let (expected, ty) = (operands[1], code.body.ty(operands[1]));
        self.check(code, Ty::Leaf(ty))?;
        let old = code.operation(Opcode::AtomicCas, &operands, ty);
        let stored = code.test(Opcode::Eq, old, expected);
        code.stack.extend([old, stored]);
        Ok(())
    }

    #[inline(always)]
    fn check(self, code: &Emitter<'_>, ty: Ty) -> Result<()> {
        if self.flags.contains(Flags::ATOMIC) && u64::from(self.align) < code.types.layout(ty).size
        {
            return Err(code.unsupported("an atomic access that is not naturally aligned"));
        }
        Ok(())
    }

    fn address_of_aggregate(self, code: &Emitter<'_>, place: Place, ty: Ty) -> Result<Value> {
        self.check(code, ty)?;
        match place {
            Place::Memory(address) => Ok(address),
            Place::Global(_) => Err(code.invalid("a wasm global holds one scalar")),
        }
    }

    #[inline]
    fn inst(self, opcode: Opcode, operands: &[Value]) -> Inst {
        Inst::new(opcode, operands).with_flags(self.flags).with_align(self.align)
    }

    /// The access to a leaf of the aggregate that this one is to.
    fn to(self, leaf: Leaf) -> Self {
        Self { align: 1 << (u64::from(self.align) | leaf.offset).trailing_zeros(), ..self }
    }
}

/// The opcode for the operation that an `atomicrmw` calls `word`, if mirl has one.
pub(crate) fn atomic_opcode(word: &[u8]) -> Option<Opcode> {
    Some(match word {
        b"xchg" => Opcode::AtomicSwap,
        b"add" => Opcode::AtomicAdd,
        b"sub" => Opcode::AtomicSub,
        b"and" => Opcode::AtomicAnd,
        b"nand" => Opcode::AtomicNand,
        b"or" => Opcode::AtomicOr,
        b"xor" => Opcode::AtomicXor,
        b"min" => Opcode::AtomicSmin,
        b"max" => Opcode::AtomicSmax,
        b"umin" => Opcode::AtomicUmin,
        b"umax" => Opcode::AtomicUmax,
        b"fadd" => Opcode::AtomicFadd,
        b"fsub" => Opcode::AtomicFsub,
        b"fmin" => Opcode::AtomicFminNum,
        b"fmax" => Opcode::AtomicFmaxNum,
        _ => return None,
    })
}

impl Emitter<'_> {
    pub(crate) fn fence(&mut self, is_across_threads: bool) {
        if is_across_threads {
            self.effect(Opcode::Fence, &[]);
        } else {
            self.effect_of_stack(Opcode::Barrier);
        }
    }

    pub(crate) fn variadic_argument(&mut self, list: Value, ty: Ty) -> Result<Value> {
        match ty {
            Ty::Leaf(ty) => Ok(self.operation(Opcode::VaArg, &[list], ty)),
            Ty::Aggregate(_) => Err(self.unsupported("`va_arg` of an aggregate")),
        }
    }
}
