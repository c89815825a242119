//! Constants, arithmetic, comparisons and conversions of scalars.

use mirl_ir::Opcode::{self, *};
use mirl_ir::{Type, Value};
use wasmparser::Operator::{self, *};

use super::code::Code;

impl Code {
    #[inline]
    pub(super) fn numeric(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            I32Const { value } => self.constant(Type::I32, value.cast_unsigned().into()),
            I64Const { value } => self.constant(Type::I64, value.cast_unsigned()),
            F32Const { value } => self.constant(Type::F32, value.bits().into()),
            F64Const { value } => self.constant(Type::F64, value.bits()),

            I32Clz | I64Clz => self.unary(Clz),
            I32Ctz | I64Ctz => self.unary(Ctz),
            I32Popcnt | I64Popcnt => self.unary(Popcnt),
            I32Add | I64Add => self.binary(Add),
            I32Sub | I64Sub => self.binary(Sub),
            I32Mul | I64Mul => self.binary(Mul),
            I32DivS | I64DivS => self.binary(Sdiv),
            I32DivU | I64DivU => self.binary(Udiv),
            I32RemS | I64RemS => self.binary(SremWrapping),
            I32RemU | I64RemU => self.binary(Urem),
            I32Shl | I64Shl => self.binary(Shl),
            I32ShrS | I64ShrS => self.binary(Ashr),
            I32ShrU | I64ShrU => self.binary(Lshr),
            I32Rotl | I64Rotl => self.binary(Rotl),
            I32Rotr | I64Rotr => self.binary(Rotr),
            I32And | I64And => self.bitwise(And),
            I32Or | I64Or => self.bitwise(Or),
            I32Xor | I64Xor => self.bitwise(Xor),
            I32Eqz | I64Eqz => self.is_zero(),
            I32Eq | I64Eq => self.compare(Eq),
            I32Ne | I64Ne => self.compare(Ne),
            I32LtS | I64LtS => self.compare(Slt),
            I32LtU | I64LtU => self.compare(Ult),
            I32GtS | I64GtS => self.compare(Sgt),
            I32GtU | I64GtU => self.compare(Ugt),
            I32LeS | I64LeS => self.compare(Sle),
            I32LeU | I64LeU => self.compare(Ule),
            I32GeS | I64GeS => self.compare(Sge),
            I32GeU | I64GeU => self.compare(Uge),

            F32Abs | F64Abs => self.unary(Fabs),
            F32Neg | F64Neg => self.unary(Fneg),
            F32Ceil | F64Ceil => self.unary(Ceil),
            F32Floor | F64Floor => self.unary(Floor),
            F32Trunc | F64Trunc => self.unary(Ftrunc),
            F32Nearest | F64Nearest => self.unary(Nearest),
            F32Sqrt | F64Sqrt => self.unary(Sqrt),
            F32Add | F64Add => self.binary(Fadd),
            F32Sub | F64Sub => self.binary(Fsub),
            F32Mul | F64Mul => self.binary(Fmul),
            F32Div | F64Div => self.binary(Fdiv),
            F32Min | F64Min => self.binary(Fmin),
            F32Max | F64Max => self.binary(Fmax),
            F32Copysign | F64Copysign => self.binary(Copysign),
            F32Eq | F64Eq => self.compare(Foeq),
            F32Ne | F64Ne => self.compare(Fune),
            F32Lt | F64Lt => self.compare(Folt),
            F32Gt | F64Gt => self.compare(Fogt),
            F32Le | F64Le => self.compare(Fole),
            F32Ge | F64Ge => self.compare(Foge),

            I32WrapI64 => self.convert(Trunc, Type::I32),
            I64ExtendI32S => self.convert(Sext, Type::I64),
            I64ExtendI32U => self.convert(Zext, Type::I64),
            I32TruncF32S | I32TruncF64S => self.convert(Fptosi, Type::I32),
            I32TruncF32U | I32TruncF64U => self.convert(Fptoui, Type::I32),
            I64TruncF32S | I64TruncF64S => self.convert(Fptosi, Type::I64),
            I64TruncF32U | I64TruncF64U => self.convert(Fptoui, Type::I64),
            I32TruncSatF32S | I32TruncSatF64S => self.convert(FptosiSat, Type::I32),
            I32TruncSatF32U | I32TruncSatF64U => self.convert(FptouiSat, Type::I32),
            I64TruncSatF32S | I64TruncSatF64S => self.convert(FptosiSat, Type::I64),
            I64TruncSatF32U | I64TruncSatF64U => self.convert(FptouiSat, Type::I64),
            F32ConvertI32S | F32ConvertI64S => self.convert(Sitofp, Type::F32),
            F32ConvertI32U | F32ConvertI64U => self.convert(Uitofp, Type::F32),
            F64ConvertI32S | F64ConvertI64S => self.convert(Sitofp, Type::F64),
            F64ConvertI32U | F64ConvertI64U => self.convert(Uitofp, Type::F64),
            F32DemoteF64 => self.convert(Fptrunc, Type::F32),
            F64PromoteF32 => self.convert(Fpext, Type::F64),
            I32ReinterpretF32 => self.convert(Bitcast, Type::I32),
            F32ReinterpretI32 => self.convert(Bitcast, Type::F32),
            I64ReinterpretF64 => self.convert(Bitcast, Type::I64),
            F64ReinterpretI64 => self.convert(Bitcast, Type::F64),
            I32Extend8S => self.extend_part(Type::I8, Type::I32),
            I32Extend16S => self.extend_part(Type::I16, Type::I32),
            I64Extend8S => self.extend_part(Type::I8, Type::I64),
            I64Extend16S => self.extend_part(Type::I16, Type::I64),
            I64Extend32S => self.extend_part(Type::I32, Type::I64),

            I64Add128 => self.wide_sum(Add),
            I64Sub128 => self.wide_sum(Sub),
            I64MulWideS => self.wide_product(Sext),
            I64MulWideU => self.wide_product(Zext),
            _ => return false,
        }
        true
    }

    fn constant(&mut self, ty: Type, bits: u64) {
        self.stack.push(self.body.constant(ty, bits));
    }

    fn unary(&mut self, opcode: Opcode) {
        let operand = self.pop();
        self.push_new(opcode, &[operand], self.body.ty(operand));
    }

    fn binary(&mut self, opcode: Opcode) {
        let (second, first) = (self.pop(), self.pop());
        self.push_new(opcode, &[first, second], self.body.ty(first));
    }

    /// Of two truth values, this gives one.
    fn bitwise(&mut self, opcode: Opcode) {
        match self.stack[..] {
            [.., first, second]
                if [first, second].iter().all(|&it| self.body.ty(it) == Type::I1) =>
            {
                self.stack.truncate(self.stack.len() - 2);
                self.push_new(opcode, &[first, second], Type::I1);
            }
            _ => self.binary(opcode),
        }
    }

    fn compare(&mut self, opcode: Opcode) {
        let (second, first) = (self.pop(), self.pop());
        self.push_new(opcode, &[first, second], Type::I1);
    }

    fn is_zero(&mut self) {
        let value = self.pop_any();
        let (opcode, operands) = match self.as_truth(value) {
            Some(truth) => (Xor, [truth, self.body.constant(Type::I1, 1)]),
            None => (Eq, [value, self.body.constant(self.body.ty(value), 0)]),
        };
        self.push_new(opcode, &operands, Type::I1);
    }

    fn convert(&mut self, opcode: Opcode, ty: Type) {
        let operand = self.pop();
        self.push_new(opcode, &[operand], ty);
    }

    fn extend_part(&mut self, part: Type, ty: Type) {
        let part = self.pop_as(part);
        self.push_new(Sext, &[part], ty);
    }

    fn wide_sum(&mut self, opcode: Opcode) {
        let (second, first) = (self.pop_halves(), self.pop_halves());
        let sum = self.emit(opcode, &[first, second], Type::I128);
        self.push_halves(sum);
    }

    fn wide_product(&mut self, extension: Opcode) {
        let (second, first) = (self.pop(), self.pop());
        let factors = [first, second].map(|factor| self.emit(extension, &[factor], Type::I128));
        let product = self.emit(Mul, &factors, Type::I128);
        self.push_halves(product);
    }

    fn pop_halves(&mut self) -> Value {
        let (high, low) = (self.pop_as(Type::I128), self.pop_as(Type::I128));
        let distance = self.body.constant(Type::I128, 64);
        let high = self.emit(Shl, &[high, distance], Type::I128);
        self.emit(Or, &[low, high], Type::I128)
    }

    fn push_halves(&mut self, wide: Value) {
        let distance = self.body.constant(Type::I128, 64);
        let high = self.emit(Lshr, &[wide, distance], Type::I128);
        self.push_new(Trunc, &[wide], Type::I64);
        self.push_new(Trunc, &[high], Type::I64);
    }
}
