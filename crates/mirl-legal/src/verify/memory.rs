//! Loads, stores and atomic accesses: their sizes, alignments and displacements.

use mirl_ir::internal::Shape;
use mirl_ir::{Features, Memory, Opcode, Threading, Type, Value};

use super::Checker;
use super::error::{Rule, require};
use super::typing::is_part_of;
use crate::AddressForm;
use crate::emit::access::MAX_DISPLACEMENT;

impl Checker<'_> {
    pub(super) fn access(&self, access: Value) -> Result<(), Rule> {
        let (inst, memory) = (self.body.inst(access), self.declared_memory(access)?);
        let pointer = memory.map_or(self.pointer, |memory| memory.limits.index);
        let (bytes, loaded, stored) =
            (inst.part_bytes(), self.body.ty(access), self.operand_type(access, 1));
        let is_whole = |ty: Type| u32::from(bytes) * 8 == ty.bits();
        // The machine widens a narrow atomic result to an `i32` only.
        let is_atomic_size =
            |ty: Type| ty.is_int() && is_whole(ty) || ty == Type::I32 && is_part_of(bytes, ty);
        let (types, has_size) = match inst.opcode {
            Opcode::Load => (self.is(access, &[pointer], loaded), is_whole(loaded)),
            Opcode::LoadPart => (self.is(access, &[pointer], loaded), is_part_of(bytes, loaded)),
            Opcode::Store => (self.is(access, &[pointer, stored], Type::VOID), is_whole(stored)),
            Opcode::StorePart => {
                (self.is(access, &[pointer, stored], Type::VOID), is_part_of(bytes, stored))
            }
            Opcode::AtomicCas => (self.is(access, &[pointer, stored, stored], stored), true),
            Opcode::AtomicWait => {
                (self.is(access, &[pointer, stored, Type::I64], Type::I32), is_whole(stored))
            }
            Opcode::AtomicNotify => (self.is(access, &[pointer, Type::I32], Type::I32), bytes == 4),
            opcode if matches!(opcode.shape(), Shape::Update(_)) => {
                (self.is(access, &[pointer, stored], stored), true)
            }
            _ => return Err(Rule::Operation),
        };
        types?;
        require(has_size && bytes > 0, Rule::AccessSize(bytes))?;

        let is_store = matches!(inst.opcode, Opcode::Store | Opcode::StorePart);
        let is_load = matches!(inst.opcode, Opcode::Load | Opcode::LoadPart);
        if inst.is_atomic() || !is_load && !is_store {
            memory.map_or_else(|| self.threads_run(), |_| self.needs(Features::ATOMICS))?;
            let has_size = if is_store {
                stored.is_int()
            } else {
                is_atomic_size(if is_load { loaded } else { stored })
            };
            require(has_size, Rule::AccessSize(bytes))?;
            require(inst.align() == Some(bytes.into()), Rule::Alignment)?;
        }
        require(inst.align().is_some_and(|align| align <= bytes.into()), Rule::Alignment)?;
        self.function
            .displacement(access)
            .map_or(Ok(()), |displacement| self.displacement(displacement, inst.operand(0)))
    }

    /// The memory that the displacement of `access` names, if it names one.
    fn declared_memory(&self, access: Value) -> Result<Option<&Memory>, Rule> {
        let Some(displacement) = self.function.displacement(access) else { return Ok(None) };
        self.exists(displacement)?;
        let memory = |symbol| self.cx.module.memory(symbol).ok_or(Rule::Reference("memory"));
        self.body.as_entity(displacement).map(memory).transpose()
    }

    pub(super) fn threads_run(&self) -> Result<(), Rule> {
        match self.cx.target.threading() {
            Threading::Threaded { .. } => self.needs(Features::ATOMICS),
            Threading::Single | Threading::Unstated => Err(Rule::Threads),
        }
    }

    /// A slot's offset means something only when it is added to the frame's base, and that base only with a slot.
    fn displacement(&self, displacement: Value, address: Value) -> Result<(), Rule> {
        let inst = self.body.inst(displacement);
        let is_small = inst.bits() <= MAX_DISPLACEMENT;
        let can_be_added = match inst.opcode {
            Opcode::Entity => true,
            Opcode::Const => self.body.ty(displacement) == self.pointer,
            Opcode::Address => {
                self.literal(displacement)? == Some(AddressForm::Absolute) && is_small
            }
            Opcode::SlotAddress => self.literal(displacement).map(|_| is_small)?,
            _ => false,
        };
        let is_slot = inst.opcode == Opcode::SlotAddress;
        require(
            can_be_added && is_slot == self.is_from_frame_base(address),
            Rule::Displacement(displacement),
        )
    }

    /// Whether `address` is the frame's base, alone or with an index.
    fn is_from_frame_base(&self, address: Value) -> bool {
        let is_sum = self.body.opcode(address) == Opcode::Add;
        let base = if is_sum { self.body.operands(address)[0] } else { address };
        self.body.opcode(base) == Opcode::FrameBase
    }
}
