//! Stack allocation, loads, stores and atomics.

use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Opcode, SlotRole, StackSlot, Symbol, Type, Value};

use super::Translator;
use super::locals::Held;
use crate::error::{Error, Result};
use crate::index::VARIABLE_SPACE;
use crate::types::{Leaf, Ty};

/// How memory is read or written.
#[derive(Clone, Copy)]
pub(super) struct Access {
    flags: Flags,
    align: u32,
}

impl Access {
    #[inline]
    fn inst(self, opcode: Opcode, operands: &[Value]) -> Inst {
        Inst::new(opcode, operands).with_flags(self.flags).with_align(self.align)
    }

    /// The access to a leaf of the aggregate that this one is to.
    fn to(self, leaf: Leaf) -> Self {
        Self { align: 1 << (u64::from(self.align) | leaf.offset).trailing_zeros(), ..self }
    }
}

/// What is read or written.
enum Place {
    Memory(Value),
    Global(Symbol),
}

/// The stack.
impl Translator<'_> {
    pub(super) fn alloca(&mut self) -> Result<Value> {
        if let b"inalloca" | b"swifterror" = self.cursor.peek_word() {
            return Err(self.cursor.unsupported("the attribute"));
        }
        let ty = self.ty()?;
        let layout = self.types.layout(ty);
        let (mut count, mut align) = (None, layout.align);
        while self.cursor.eat_operand_comma() {
            if self.cursor.eat_keyword("align") {
                align = self.cursor.required_alignment()?;
            } else if self.cursor.at_keyword("addrspace") {
                self.cursor.expect_default_address_space()?;
            } else {
                count = Some(self.typed_value()?);
            }
        }
        let known_count = count.map_or(Some(1), |count| self.body.as_constant(count));
        let fixed_count = known_count.filter(|_| self.block == self.body.entry());
        let address = fixed_count.map(|count| self.new_slot(ty, count, align));
        if let Some(exposure) = &mut self.exposure {
            let slot = address.map(|address| self.body.inst(address).slot());
            exposure.note(&mut self.body, slot, layout, known_count);
        }
        Ok(address.unwrap_or_else(|| {
            let size = self.bytes_of_array(layout.size, count);
            self.emit(Inst::new(Opcode::StackAlloc, &[size]).with_align(align), Type::PTR)
        }))
    }

    /// The product never wraps: a count that is too large gives a size for which `stack.alloc` traps.
    fn bytes_of_array(&mut self, element: u64, count: Option<Value>) -> Value {
        let least = if element > i32::MAX as u64 { Type::I64 } else { self.types.pointer_int() };
        let Some(count) = count.filter(|_| element > 0) else {
            return self.body.constant(least, element);
        };
        if element == 1 {
            return count;
        }
        let ty = std::cmp::max_by_key(self.body.ty(count), least, |ty| ty.bits());
        let most = (u64::MAX >> (64 - ty.bits().min(64))) / element;
        let (count, [most, element]) = (
            self.resize(count, ty, Opcode::Zext),
            [most, element].map(|bits| self.uniform(ty, bits.into())),
        );
        let bounded = self.binary(Opcode::Umin, count, most);
        self.binary(Opcode::Mul, bounded, element)
    }

    /// The address of fresh room in the frame for `count` values of type `ty`.
    pub(super) fn new_slot(&mut self, ty: Ty, count: u64, align: u32) -> Value {
        let (ty, count) = match ty {
            Ty::Leaf(ty) => (ty, count),
            Ty::Aggregate(_) => (Type::I8, self.types.layout(ty).size.saturating_mul(count)),
        };
        let slot = self.body.slots.push(StackSlot {
            ty,
            count,
            align: Some(align),
            role: SlotRole::Plain,
        });
        self.body.slot_address(slot, 0)
    }

    pub(super) fn variadic_argument(&mut self) -> Result<Value> {
        let list = self.typed_value()?;
        self.cursor.expect(b',')?;
        match self.ty()? {
            Ty::Leaf(ty) => Ok(self.operation(Opcode::VaArg, &[list], ty)),
            Ty::Aggregate(_) => Err(Error::unsupported(self.start, "`va_arg` of an aggregate")),
        }
    }
}

/// Loads and stores.
impl Translator<'_> {
    #[inline]
    pub(super) fn load(&mut self) -> Result<Held> {
        let flags = self.access_flags();
        let ty = self.ty()?;
        let place = self.place()?;
        let access = self.access(flags, ty)?;
        match (place, ty) {
            (Place::Memory(address), Ty::Leaf(ty)) => {
                Ok(Held::One(self.emit(access.inst(Opcode::Load, &[address]), ty)))
            }
            (Place::Memory(address), _) => self.load_leaves(address, ty, access),
            (Place::Global(symbol), Ty::Leaf(ty)) => {
                Ok(Held::One(self.emit(Inst::new(Opcode::GlobalGet, &[]).with_symbol(symbol), ty)))
            }
            (Place::Global(_), _) => Err(self.invalid("a wasm global holds one scalar")),
        }
    }

    #[inline]
    pub(super) fn store(&mut self) -> Result<()> {
        let flags = self.access_flags();
        let ty = self.push_typed_operand()?;
        let place = self.place()?;
        let access = self.access(flags, ty)?;
        let store = match (place, &self.stack[..]) {
            (Place::Memory(address), &[value]) if matches!(ty, Ty::Leaf(_)) => {
                access.inst(Opcode::Store, &[address, value])
            }
            (Place::Memory(address), _) => return self.store_leaves(address, ty, access),
            (Place::Global(symbol), &[value]) => {
                Inst::new(Opcode::GlobalSet, &[value]).with_symbol(symbol)
            }
            (Place::Global(_), _) => return Err(self.invalid("a wasm global holds one scalar")),
        };
        self.stack.clear();
        self.emit(store, Type::VOID);
        Ok(())
    }

    pub(super) fn load_leaves(&mut self, base: Value, ty: Ty, access: Access) -> Result<Held> {
        for leaf in self.leaves(ty)? {
            let address = self.offset_address(base, leaf.offset as i64, Flags::NOWRAP);
            let value = self.emit(access.to(leaf).inst(Opcode::Load, &[address]), leaf.ty);
            self.stack.push(value);
        }
        Ok(self.hold(0))
    }

    /// Stores the value whose leaves are on the stack.
    pub(super) fn store_leaves(&mut self, base: Value, ty: Ty, access: Access) -> Result<()> {
        for (position, leaf) in self.leaves(ty)?.into_iter().enumerate() {
            let address = self.offset_address(base, leaf.offset as i64, Flags::NOWRAP);
            let store = access.to(leaf).inst(Opcode::Store, &[address, self.stack[position]]);
            self.emit(store, Type::VOID);
        }
        self.stack.clear();
        Ok(())
    }

    /// An ordinary access at the alignment of `ty`.
    pub(super) fn plain_access(&self, ty: Ty) -> Access {
        Access { flags: Flags::empty(), align: self.types.layout(ty).align }
    }

    #[inline(always)]
    fn access_flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        if self.cursor.eat_keyword("atomic") {
            flags = Flags::ATOMIC;
        }
        if self.cursor.eat_keyword("volatile") {
            flags = flags | Flags::VOLATILE;
        }
        flags
    }

    #[inline(always)]
    fn place(&mut self) -> Result<Place> {
        if !self.cursor.eat_printed(", ptr ") {
            self.cursor.expect(b',')?;
            self.cursor.expect_keyword("ptr")?;
        }
        if self.cursor.peek() == b'a' {
            self.place_in_address_space()
        } else {
            self.value(Type::PTR).map(Place::Memory)
        }
    }

    fn place_in_address_space(&mut self) -> Result<Place> {
        let mut ahead = self.cursor;
        if ahead.address_space()? == VARIABLE_SPACE && ahead.peek() == b'@' {
            self.cursor = ahead;
            let address = self.value(Type::PTR)?;
            return Ok(Place::Global(self.body.inst(address).symbol()));
        }
        self.cursor.expect_default_address_space()?;
        self.value(Type::PTR).map(Place::Memory)
    }

    /// Reads what follows the operands of an access to a value of type `ty`.
    #[inline(always)]
    fn access(&mut self, flags: Flags, ty: Ty) -> Result<Access> {
        if flags.contains(Flags::ATOMIC) {
            return self.atomic_access(flags, ty);
        }
        Ok(Access { flags, align: self.stated_alignment(ty)? })
    }

    #[inline(always)]
    fn stated_alignment(&mut self, ty: Ty) -> Result<u32> {
        if !self.cursor.eat_printed(", align ") {
            if !self.cursor.eat_operand_comma() {
                return Ok(self.types.layout(ty).align);
            }
            self.cursor.expect_keyword("align")?;
        }
        self.cursor.known_alignment()
    }
}

/// Atomics. WebAssembly has only the strongest ordering.
impl Translator<'_> {
    fn atomic_access(&mut self, flags: Flags, ty: Ty) -> Result<Access> {
        self.ordering()?;
        let align = self.stated_alignment(ty)?;
        if u64::from(align) < self.types.layout(ty).size {
            return Err(Error::unsupported(
                self.start,
                "an atomic access that is not naturally aligned",
            ));
        }
        Ok(Access { flags, align })
    }

    /// Reads a scope and an ordering, and tells whether other threads are concerned.
    fn ordering(&mut self) -> Result<bool> {
        let mut across_threads = true;
        if self.cursor.eat_keyword("syncscope") {
            self.cursor.expect(b'(')?;
            across_threads = self.cursor.string()? != b"singlethread";
            self.cursor.expect(b')')?;
        }
        let start = self.cursor;
        match self.cursor.word() {
            b"unordered" | b"monotonic" | b"acquire" | b"release" | b"acq_rel" | b"seq_cst" => {
                Ok(across_threads)
            }
            _ => Err(start.expected("an ordering")),
        }
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        if self.ordering()? {
            self.effect(Opcode::Fence, &[]);
        } else {
            self.effect_of_stack(Opcode::Barrier);
        }
        Ok(())
    }

    pub(super) fn atomic_update(&mut self) -> Result<Value> {
        self.cursor.eat_keyword("volatile");
        let start = self.cursor;
        let opcode = match self.cursor.word() {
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
            _ => return Err(start.unsupported("the atomic operation")),
        };
        let (address, operand) = (self.typed_value()?, self.next_typed_value()?);
        let ty = self.body.ty(operand);
        self.atomic_access(Flags::ATOMIC, Ty::Leaf(ty))?;
        Ok(self.operation(opcode, &[address, operand], ty))
    }

    /// The old value, and whether it was the expected one.
    pub(super) fn compare_exchange(&mut self) -> Result<Held> {
        self.cursor.eat_keyword("weak");
        self.cursor.eat_keyword("volatile");
        let (address, expected) = (self.typed_value()?, self.next_typed_value()?);
        let (new, ty) = (self.next_typed_value()?, self.body.ty(expected));
        self.ordering()?;
        self.atomic_access(Flags::ATOMIC, Ty::Leaf(ty))?;
        let old = self.operation(Opcode::AtomicCas, &[address, expected, new], ty);
        let stored = self.test(Opcode::Eq, old, expected);
        Ok(self.locals.hold(&[old, stored]))
    }
}
