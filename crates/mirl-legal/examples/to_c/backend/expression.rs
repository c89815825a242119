//! Selects the C expression for each value and instruction.

use mirl_ir::{CallInfo, Callee, Flags, Opcode, Value};
use mirl_legal::{FunctionId, LegalFunction};

use super::image::Image;
use super::{Error, c_type, declarator, function_name, lacks};

/// The C for an opcode, where `$0`, `$1` and `$2` are its operands, `$T` is the type of the first, `$W` that
/// type's width, and `$R` the type of the result. The functions are those of `runtime.c` and `<tgmath.h>`.
fn pattern(opcode: Opcode) -> Option<&'static str> {
    use Opcode::*;
    Some(match opcode {
        Add | Fadd => "$0 + $1",
        Sub | Fsub => "$0 - $1",
        Mul | Fmul => "$0 * $1",
        Fdiv => "$0 / $1",
        Udiv => "$0 / divisor($1)",
        Urem => "$0 % divisor($1)",
        Sdiv => "quotient((s$W)$0, (s$W)$1, INT$W_MIN)",
        Srem => "signed_remainder((s$W)$0, (s$W)$1)",
        And => "$0 & $1",
        Or => "$0 | $1",
        Xor => "$0 ^ $1",
        Shl => "$0 << $1 % $W",
        Lshr => "$0 >> $1 % $W",
        Ashr => "(s$W)$0 >> $1 % $W",
        Rotl => "$0 << $1 % $W | $0 >> -$1 % $W",
        Rotr => "$0 >> $1 % $W | $0 << -$1 % $W",
        Clz => "$0 ? __builtin_clzll($0) + $W - 64 : $W",
        Ctz => "$0 ? __builtin_ctzll($0) : $W",
        Popcnt => "__builtin_popcountll($0)",
        IsZero => "!$0",
        Eq | Foeq => "$0 == $1",
        Ne | Fune => "$0 != $1",
        Ult | Folt => "$0 < $1",
        Ule | Fole => "$0 <= $1",
        Ugt | Fogt => "$0 > $1",
        Uge | Foge => "$0 >= $1",
        Slt => "(s$W)$0 < (s$W)$1",
        Sle => "(s$W)$0 <= (s$W)$1",
        Sgt => "(s$W)$0 > (s$W)$1",
        Sge => "(s$W)$0 >= (s$W)$1",
        Fneg => "-$0",
        Fabs => "fabs($0)",
        Copysign => "copysign($0, $1)",
        Sqrt => "sqrt($0)",
        Ceil => "ceil($0)",
        Floor => "floor($0)",
        Ftrunc => "trunc($0)",
        Nearest => "nearbyint($0)",
        Fmin => "minimum($0, $1)",
        Fmax => "-minimum(-$0, -$1)",
        Trunc | Zext | Fptrunc | Fpext | Uitofp | Opaque | Declassify => "$0",
        Sext | Sitofp => "(s$W)$0",
        Fptoui => "to_unsigned($0, 8 * sizeof($R), trap)",
        Fptosi => "to_signed($0, 8 * sizeof($R), trap)",
        FptouiSat => "to_unsigned($0, 8 * sizeof($R), carry_on)",
        FptosiSat => "to_signed($0, 8 * sizeof($R), carry_on)",
        Bitcast => "as_$R(bits_of_$T($0))",
        MachineSelect => "$2 ? $0 : $1",
        MemMove => "memmove(at($0, 0, $2), at($1, 0, $2), $2)",
        MemFill => "memset(at($0, 0, $2), $1, $2)",
        MemorySize => "memory_size / PAGE",
        MemoryGrow => "grow($0)",
        StackSave => "stack_top",
        StackRestore => "stack_top = $0",
        TrapIf => "if ($0) trap()",
        _ => return None,
    })
}

pub(super) struct Expressions<'a> {
    pub(super) function: LegalFunction<'a>,
    pub(super) image: &'a Image,
    /// Where each slot lies in the frame.
    pub(super) slot_offsets: Vec<u64>,
}

impl Expressions<'_> {
    /// A value where it is used.
    pub(super) fn value(&self, value: Value) -> Result<String, Error> {
        let body = self.function.body();
        let ty = c_type(body.ty(value))?;
        Ok(match body.opcode(value) {
            Opcode::FrameBase => format!("({ty})frame"),
            Opcode::SlotAddress => format!("({ty})(frame + {}u)", self.number(value)),
            opcode if opcode.is_literal() => format!("as_{ty}({}u)", self.number(value)),
            _ => value.to_string(),
        })
    }

    pub(super) fn operands(&self, inst: Value) -> Result<Vec<String>, Error> {
        self.function.body().operands(inst).iter().map(|&operand| self.value(operand)).collect()
    }

    /// An instruction that is no terminator.
    pub(super) fn instruction(&self, inst: Value) -> Result<String, Error> {
        let body = self.function.body();
        let (opcode, operands) = (body.opcode(inst), self.operands(inst)?);
        if body.flags(inst).intersects(Flags::ATOMIC | Flags::MUST_TAIL) {
            return Err(lacks(format!("`{opcode}` with the flags {:?}", body.flags(inst))));
        }
        if let Some(call) = body.call_info(inst) {
            return self.call(call, &operands);
        }
        let operand_type = |position: usize| c_type(body.ty(body.operands(inst)[position]));
        let size = self.function.size(inst).unwrap_or(0);
        let displacement =
            self.function.displacement(inst).map_or(0, |literal| self.number(literal));
        let place = || format!("at({}, {displacement}u, {size}), {size}", operands[0]);
        let global = || body.symbol(inst).expect("an access names its global");
        Ok(match opcode {
            Opcode::Load | Opcode::LoadPart => {
                format!("as_{}(load({}))", c_type(body.ty(inst))?, place())
            }
            Opcode::Store | Opcode::StorePart => {
                format!("store({}, bits_of_{}({}))", place(), operand_type(1)?, operands[1])
            }
            Opcode::SextPart => format!("(int{}_t){}", 8 * size, operands[0]),
            Opcode::GlobalGet => global().to_string(),
            Opcode::GlobalSet => format!("{} = {}", global(), operands[0]),
            _ => {
                let pattern = pattern(opcode).ok_or_else(|| lacks(format!("`{opcode}`")))?;
                self.fill_in(pattern, inst, &operands)?
            }
        })
    }

    fn fill_in(&self, pattern: &str, inst: Value, operands: &[String]) -> Result<String, Error> {
        let (body, mut text) = (self.function.body(), pattern.to_owned());
        if text.contains("$R") {
            text = text.replace("$R", c_type(body.ty(inst))?);
        }
        if let Some(first) = body.operands(inst).first().map(|&first| body.ty(first)) {
            text = text.replace("$T", c_type(first)?).replace("$W", &first.bits().to_string());
        }
        for (position, operand) in operands.iter().enumerate() {
            text = text.replace(&format!("${position}"), operand);
        }
        Ok(text)
    }

    fn call(&self, call: CallInfo<'_>, operands: &[String]) -> Result<String, Error> {
        let callee = match call.callee {
            Callee::Direct(symbol) => function_name(FunctionId::Symbol(symbol)),
            Callee::Libcall(number) => {
                let libcall = &self.function.libcalls()[number as usize];
                let missing = || lacks(format!("the library function `{}`", libcall.name));
                function_name(FunctionId::Helper(libcall.helper.ok_or_else(missing)?))
            }
            Callee::Reference { .. } | Callee::Table { .. } => return Err(lacks("references")),
            Callee::Indirect { address, signature } => {
                let signature = self.function.body().signature(signature);
                let (pointer, ty) = (declarator("(*)", signature)?, declarator("", signature)?);
                format!("(({pointer})function_at({}, \"{ty}\"))", self.value(address)?)
            }
        };
        Ok(format!("{callee}({})", operands[..call.args.len()].join(", ")))
    }

    /// The bits of a literal. A slot counts from the frame's base, and an arbitrary value is zero.
    fn number(&self, literal: Value) -> u64 {
        let body = self.function.body();
        if let Some((symbol, offset)) = body.as_address(literal) {
            self.image.address(symbol).wrapping_add_signed(offset)
        } else if let Some((slot, offset)) = body.as_slot_address(literal) {
            self.slot_offsets[slot.index()].wrapping_add_signed(offset)
        } else {
            body.as_constant(literal).unwrap_or(0)
        }
    }
}
