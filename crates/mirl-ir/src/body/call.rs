//! What all kinds of call have in common, so that no pass lists their opcodes.

use super::{Body, Inst};
use crate::ids::SignatureRef;
use crate::opcode::Properties;
use crate::{Opcode, Symbol, Value};

/// What a call calls. Match it whole, so that a new kind of call fails to compile where it needs a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A function of the module, or an alias of one.
    Direct(Symbol),
    /// Whichever function lies at an address.
    Indirect {
        /// The address, which is the call's last operand.
        address: Value,
        /// What the function is called as.
        signature: SignatureRef,
    },
    /// The function that a reference refers to.
    Reference {
        /// The reference, which is the call's last operand. Its type is a function type, or the bottom of those.
        reference: Value,
        /// What the function is called as.
        signature: SignatureRef,
    },
    /// The function in an entry of a declared table.
    Table {
        /// The table, which the call's last operand names.
        table: Symbol,
        /// The index, which is the operand before that.
        index: Value,
        /// What the function must be.
        signature: SignatureRef,
    },
    /// In legal IR, the function's libcall of this number.
    Libcall(u32),
}

impl Callee {
    /// What the function is called as, unless the call names it.
    #[inline]
    pub fn signature(self) -> Option<SignatureRef> {
        match self {
            Self::Indirect { signature, .. }
            | Self::Reference { signature, .. }
            | Self::Table { signature, .. } => Some(signature),
            Self::Direct(_) | Self::Libcall(_) => None,
        }
    }
}

/// A call of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallInfo<'a> {
    /// What is called.
    pub callee: Callee,
    /// What is passed.
    pub args: &'a [Value],
}

impl Inst {
    /// Whether [`Body::call_info`] answers for this instruction.
    #[inline]
    pub fn is_call(&self) -> bool {
        self.opcode.is(Properties::CALLS)
    }

    /// The function that the instruction calls, if it names one.
    #[inline]
    pub fn direct_callee(&self) -> Option<Symbol> {
        self.named_symbol().filter(|_| self.is_call())
    }

    /// The symbol that the instruction names: a callee, a global, a tag, or that of an address or an entity.
    #[inline]
    pub fn named_symbol(&self) -> Option<Symbol> {
        self.opcode.is(Properties::NAMES_SYMBOL).then(|| self.symbol())
    }
}

impl Body {
    /// The callee and the arguments of `value`, if it is a call. An indirect call without an address is none.
    #[inline]
    pub fn call_info(&self, value: Value) -> Option<CallInfo<'_>> {
        let inst = Some(self.inst(value)).filter(|inst| inst.is_call())?;
        let operands = self.operands(value);
        let (callee, args) = match inst.direct_callee() {
            Some(symbol) => (Callee::Direct(symbol), operands),
            None if inst.opcode == Opcode::CallLibcall => {
                (Callee::Libcall(inst.immediate()), operands)
            }
            None => {
                let ((&last, args), signature) = (operands.split_last()?, inst.signature());
                match self.as_entity(last) {
                    Some(table) => {
                        let (&index, args) = args.split_last()?;
                        (Callee::Table { table, index, signature }, args)
                    }
                    None if self.ty(last).is_reference() => {
                        (Callee::Reference { reference: last, signature }, args)
                    }
                    None => (Callee::Indirect { address: last, signature }, args),
                }
            }
        };
        Some(CallInfo { callee, args })
    }
}
