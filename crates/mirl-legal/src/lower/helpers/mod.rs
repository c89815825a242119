//! The bodies of mirl's own helpers, so that a final module needs no other file for them.

mod bulk;
mod conversions;
mod loops;

use mirl_ir::{Opcode, Type};

use super::Legaliser;
use crate::callee::Helper;
use crate::{FunctionId, LegalFunction};

impl Legaliser<'_> {
    /// The legal body of a helper. It may call further routines.
    pub fn helper(&mut self, helper: Helper) -> LegalFunction<'_> {
        let signature = helper.signature();
        self.reset();
        let params = self.enter(&signature);
        let result = match helper.opcode {
            Opcode::Udiv | Opcode::Urem => {
                Some(self.long_division(helper.opcode, params[0], params[1]))
            }
            Opcode::Powi => Some(self.integer_power(params[0], params[1])),
            Opcode::Fpext => Some(self.half_to_single(params[0])),
            Opcode::Fptrunc => Some(self.double_to_half(params[0])),
            Opcode::Fptosi => Some(self.float_to_wide(params[0], helper.result)),
            Opcode::Uitofp => Some(self.wide_to_float(params[0], helper.result)),
            Opcode::Sitofp => Some(self.signed_wide_to_float(params[0], helper.result)),
            opcode => {
                debug_assert_eq!(helper.result, Type::VOID);
                self.bulk_in_loops(opcode, params[0], params[1], params[2]);
                None
            }
        };
        self.leave(&signature, result.as_slice());
        self.out.structurise();
        LegalFunction::new(self.cx, FunctionId::Helper(helper), &self.out)
    }
}
