//! Says that what a function returns is public, for input that has no `declassify` of its own.

use mirl_ir::analysis::Use;
use mirl_ir::{Module, Opcode, Symbol, TerminatorKind, VerifyErrors};

/// Puts a `declassify` on each value that `function` returns.
///
/// # Errors
/// If the function has no body that verifies, or a result is an aggregate. It then stays as it was.
pub fn declassify_results(module: &mut Module, function: Symbol) -> Result<(), VerifyErrors> {
    module.edit_body(function, |editor| {
        for block in editor.view().blocks() {
            let body = editor.view();
            let is_return =
                |&last: &_| body.opcode(last).terminator_kind() == Some(TerminatorKind::Return);
            let Some(ret) = body.terminator(block).filter(is_return) else { continue };
            for (result, position) in body.operands(ret).to_vec().into_iter().zip(0..) {
                let public = editor.instruction(ret, Opcode::Declassify, &[result]);
                editor.set_use(Use::Operand(ret, position), public);
            }
        }
    })
}
