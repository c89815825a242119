//! Sends each source instruction to the expansion for its shape.

use mirl_ir::internal::{Body, BodyDebugInfo, Class, Inst, Origin, Shape};
use mirl_ir::{Block, Flags, Opcode, Signature, Type, Value};

use super::Legaliser;
use super::memory::Access;
use super::val::{Upper, Val, Vals};

impl Legaliser<'_> {
    pub(super) fn lower_block(&mut self, source: &Body, block: Block, signature: &Signature) {
        self.block = block;
        self.out.body.cursor = Origin::default();
        let mut bindings = source.bindings(block);
        if block != source.entry() {
            self.copy_aggregate_params(source.params(block));
        }
        let (&terminator, insts) =
            source.insts(block).split_last().expect("a verified block has a terminator");
        for (position, &value) in insts.iter().enumerate() {
            self.out.body.cursor = source.origin(value);
            if !bindings.is_empty() {
                self.place_bindings(BodyDebugInfo::take_due(&mut bindings, source.origin(value)));
            }
            let may_leave = source.inst(value).flags.intersects(Flags::TAIL | Flags::MUST_TAIL);
            if may_leave
                && self.tail_call(source, value, source.insts(block)[position + 1], signature)
            {
                return;
            }
            self.lower_instruction(source, value);
            if self.is_too_large() {
                return;
            }
        }
        self.out.body.cursor = source.origin(terminator);
        self.place_bindings(bindings);
        self.lower_terminator(source, block, signature);
    }

    pub(super) fn operands(&mut self, source: &Body, values: &[Value]) -> Vals {
        values.iter().map(|&value| self.operand(source, value)).collect()
    }

    fn lower_instruction(&mut self, source: &Body, value: Value) {
        let (inst, ty) = (source.inst(value), self.lowered_type(source.ty(value)));
        // The commonest instructions, on values that need no legalising, skip the layers.
        match inst.opcode {
            Opcode::Load if is_machine_word(ty) && !inst.is_atomic() => {
                let address = self.operand(source, inst.operand(0));
                self.vals[value] = self.load_word(self.access(inst, address, ty), ty);
                return;
            }
            Opcode::Store if !inst.is_atomic() => {
                let (address, val) =
                    (self.operand(source, inst.operand(0)), self.operand(source, inst.operand(1)));
                return self.store(self.access(inst, address, val.ty), val);
            }
            Opcode::PtrAdd if !ty.is_vector() => {
                let (address, offset) =
                    (self.operand(source, inst.operand(0)), self.operand(source, inst.operand(1)));
                self.vals[value] = self.pointer_add(address, offset, inst.flags);
                return;
            }
            _ => {}
        }
        let Some(arity) = inst.opcode.arity() else { return self.lower_list(source, value, ty) };
        if matches!(inst.opcode, Opcode::LifetimeStart | Opcode::LifetimeEnd) {
            return;
        }
        let mut args = [Val::default(); 3];
        for (arg, &operand) in args.iter_mut().zip(source.operands(value)) {
            *arg = self.operand(source, operand);
        }
        self.vals[value] = self.lower_fixed(inst, ty, &args[..arity.into()]);
    }

    fn lower_list(&mut self, source: &Body, value: Value, ty: Type) {
        match source.opcode(value) {
            Opcode::Make => {
                let members = self.operands(source, source.operands(value));
                self.vals[value] = if ty.is_vector() {
                    self.vector(ty, &members)
                } else {
                    self.make_aggregate(ty, &members)
                };
            }
            // Nothing after the legaliser reorders, merges or forwards accesses to memory.
            Opcode::Barrier => {}
            _ => self.lower_call(source, value),
        }
    }

    /// An instruction with at most three operands. One without a result gives a meaningless `Val`.
    #[inline]
    fn lower_fixed(&mut self, inst: &Inst, ty: Type, args: &[Val]) -> Val {
        match inst.opcode.shape() {
            Shape::Load => return self.load(self.access(inst, args[0], ty), ty),
            Shape::Store => self.store(self.access(inst, args[0], args[1].ty), args[1]),
            Shape::Copy | Shape::Fill => self.bulk(inst, args[0], args[1], args[2]),
            Shape::Update(_) => return self.atomic_update(inst.opcode, args[0], args[1]),
            Shape::Exchange => return self.atomic_exchange(args[0], args[1], args[2]),
            Shape::Wait => return self.atomic_wait(args[0], args[1], args[2]),
            Shape::Allocate => return self.stack_alloc(args[0], inst.align()),
            Shape::NextArgument => return self.next_variadic(args[0], ty),
            Shape::Extract if args[0].ty.is_aggregate() => {
                return self.extract_member(args[0], args[1]);
            }
            Shape::Insert if ty.is_aggregate() => {
                return self.insert_member(args[0], args[1], args[2]);
            }
            Shape::GetGlobal => return Val::whole(ty, self.emit(*inst, ty)),
            Shape::SetGlobal => {
                self.emit(
                    Inst::new(inst.opcode, &[args[0].value()]).with_symbol(inst.symbol()),
                    Type::VOID,
                );
            }
            Shape::Query | Shape::Fixed(..) => return self.lower_special(inst.opcode, ty, args),
            _ if matches!(
                inst.opcode,
                Opcode::Freeze | Opcode::Opaque | Opcode::Declassify | Opcode::MemoryGrow
            ) =>
            {
                return self.lower_special(inst.opcode, ty, args);
            }
            _ if ty.is_vector() || args[0].ty.is_vector() => {
                return self.vector_operation(inst, ty, args);
            }
            _ => return self.scalar_operation(inst.opcode, inst.flags, ty, args),
        }
        Val::default()
    }

    fn lower_special(&mut self, opcode: Opcode, ty: Type, args: &[Val]) -> Val {
        match opcode {
            Opcode::Opaque | Opcode::Declassify => return self.hide(opcode, args[0]),
            Opcode::Freeze => return self.freeze(args[0]),
            _ if let Some(answer) = opcode.default_answer() => return self.int(ty, answer as i64),
            Opcode::MemorySize | Opcode::MemoryGrow => {
                return self.memory_pages(ty, args.first().copied());
            }
            Opcode::StackSave => return self.stack_top(),
            Opcode::StackRestore => self.set_stack_top(args[0]),
            Opcode::VaStart => return self.first_variadic(),
            Opcode::AtomicNotify => return self.atomic_notify(args[0], args[1]),
            Opcode::Fence => self.fence(),
            Opcode::TrapIf => self.trap_if(args[0]),
            _ => unreachable!("`{opcode}` has an expansion of its own"),
        }
        Val::default()
    }

    /// Only an access could see another value than the other uses do, by taking apart a sum that wraps.
    fn freeze(&mut self, val: Val) -> Val {
        if val.ty.lane_type() != self.pointer {
            return val;
        }
        self.map_values(val, |this, value| {
            let flags = &mut this.out.body.inst_mut(value).flags;
            *flags = flags.difference(Flags::NOWRAP);
            value
        })
    }

    /// Hides a value from folding. The machine's `opaque` and `declassify` take no code.
    fn hide(&mut self, opcode: Opcode, val: Val) -> Val {
        self.map_values(val, |this, value| {
            this.emit_plain(opcode, &[value], this.out.body.ty(value))
        })
    }

    /// An operation without effects on memory, on scalars or on the packed vectors that its expansion takes.
    #[inline]
    pub(super) fn scalar_operation(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        ty: Type,
        args: &[Val],
    ) -> Val {
        let is_checked =
            opcode.allowed_flags().contains(Flags::UNCHECKED) && !flags.contains(Flags::UNCHECKED);
        match opcode.shape() {
            Shape::Binary(Class::Int) if is_checked => {
                self.checked_binary(opcode, args[0], args[1])
            }
            Shape::Binary(Class::Int) => self.binary(opcode, args[0], args[1]),
            Shape::Unary(Class::Int) => self.unary(opcode, args[0]),
            Shape::Ternary(Class::Int) if opcode == Opcode::Bitselect => {
                self.bit_select(args[0], args[1], args[2])
            }
            Shape::Ternary(Class::Int) => {
                self.funnel_shift(opcode == Opcode::Fshl, args[0], args[1], args[2])
            }
            Shape::Test(Class::IntOrPtr) => self.compare(opcode, args[0], args[1]),
            Shape::Test(Class::Int) => self.overflows(opcode, args[0], args[1]),
            Shape::Test(_) => self.compare_floats(opcode, args[0], args[1]),
            Shape::Convert(..) => self.convert(opcode, is_checked, args[0], ty),
            Shape::PtrAdd => self.pointer_add(args[0], args[1], flags),
            Shape::Select => self.select(args[0], args[1], args[2]),
            Shape::Exponent => self.frexp(args[0]).1,
            _ => self.float_operation(opcode, args),
        }
    }

    fn convert(&mut self, opcode: Opcode, is_checked: bool, val: Val, to: Type) -> Val {
        match opcode {
            Opcode::Trunc | Opcode::Zext | Opcode::PtrToInt | Opcode::IntToPtr => {
                self.resize(val, to, false)
            }
            Opcode::Sext => self.resize(val, to, true),
            Opcode::TruncSsat | Opcode::TruncUsat => {
                self.clamp(val, to, opcode == Opcode::TruncSsat)
            }
            Opcode::Bitcast => self.reinterpret(val, to),
            Opcode::Fptrunc | Opcode::Fpext => self.resize_float(val, to),
            Opcode::Uitofp | Opcode::Sitofp => self.int_to_float(val, to, opcode == Opcode::Sitofp),
            Opcode::FptouiSat | Opcode::FptosiSat => {
                self.saturate_to_int(val, to, opcode == Opcode::FptosiSat)
            }
            _ if is_checked => self.checked_to_int(val, to, opcode == Opcode::Fptosi),
            _ => self.float_to_int(val, to, opcode == Opcode::Fptosi),
        }
    }

    /// The bits of a scalar as another scalar of the same width.
    pub(super) fn reinterpret(&mut self, val: Val, to: Type) -> Val {
        if val.is_packed() {
            return self.repack(val, to);
        }
        if val.ty == to || !matches!(val.bits(), 32 | 64) {
            return val.retyped(to, val.upper);
        }
        let value = match self.out.body.as_constant(val.value()) {
            Some(bits) => self.out.body.constant(to, bits),
            None => self.emit_plain(Opcode::Bitcast, &[val.value()], to),
        };
        Val::new(to, value, Upper::BOTH)
    }

    #[inline]
    fn access(&self, inst: &Inst, address: Val, ty: Type) -> Access {
        let align = inst.align().unwrap_or_else(|| self.cx.abi.layouts().of(ty).align);
        Access::new(address, align).with_flags(inst.flags)
    }
}

#[inline]
fn is_machine_word(ty: Type) -> bool {
    (ty == Type::I32) | (ty == Type::I64) | (ty == Type::F32) | (ty == Type::F64)
}
