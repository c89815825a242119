//! Calls of the functions that carry out what the machine cannot.

use mirl_ir::{Flags, Opcode, Signature, Type};

use super::OutgoingCall;
use crate::helper::HelperKind;
use crate::libcalls::libcall;
use crate::ops::Ops;
use crate::val::Val;
use crate::{Helper, Libcall};

/// Calls the library function that the [table](crate::libcalls) has for `opcode` on `ty`.
pub(crate) fn call_library(
    ops: &mut Ops<'_>,
    opcode: Opcode,
    ty: Type,
    args: &[Val],
    result: Type,
) -> Val {
    let name = libcall(opcode, ty).expect("what the machine lacks has a libcall").to_owned();
    let signature = Signature::new(args.iter().map(|arg| arg.ty), [result]);
    let callee = Libcall { name, signature: ops.cx.abi.lower(&signature), opcode, helper: None };
    emit_libcall(ops, callee, &signature, args)
}

/// Calls a helper that the legaliser builds. One without a result gives a meaningless `Val`.
pub(crate) fn call_helper(ops: &mut Ops<'_>, kind: HelperKind, args: &[Val], result: Type) -> Val {
    let helper = Helper { kind, operand: args[0].ty, result };
    let signature = helper.signature();
    let callee = Libcall {
        name: helper.name(),
        signature: ops.cx.abi.lower(&signature),
        opcode: helper.opcode(),
        helper: Some(helper),
    };
    emit_libcall(ops, callee, &signature, args)
}

fn emit_libcall(ops: &mut Ops<'_>, callee: Libcall, signature: &Signature, args: &[Val]) -> Val {
    let callee = ops.out.legal_mut().add_libcall(callee);
    let results = OutgoingCall::new(ops, signature, args).emit(ops, callee, Flags::empty());
    results.first().copied().unwrap_or_default()
}
