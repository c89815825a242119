//! `alloca`: a slot of the frame if it is in the entry block with a constant count, and else a `stack.alloc`.

use mirl_ir::internal::Inst;
use mirl_ir::{Opcode, Type, Value};

use super::{Emitter, Translator};
use crate::types::Ty;

impl Translator<'_> {
    /// The address of room for `count` values of type `ty`, or for one.
    pub(crate) fn alloca(&mut self, ty: Ty, count: Option<Value>, align: Option<u32>) -> Value {
        let code = &mut self.code;
        let layout = code.types.layout(ty);
        let align = align.unwrap_or(layout.align);
        let known_count = count.map_or(Some(1), |count| code.body.as_constant(count));
        let fixed_count = known_count.filter(|_| self.block == code.body.entry());
        let address = fixed_count.map(|count| code.new_slot(ty, count, align));
        if let Some(exposure) = &mut self.exposure {
            let slot = address.map(|address| code.body.inst(address).slot());
            exposure.note(&mut code.body, slot, layout, known_count);
        }
        address.unwrap_or_else(|| {
            let size = bytes_of_array(code, layout.size, count.filter(|_| known_count != Some(1)));
            code.emit(Inst::new(Opcode::StackAlloc, &[size]).with_align(align), Type::PTR)
        })
    }
}

/// The product never wraps: a count that is too large gives a size for which `stack.alloc` traps.
fn bytes_of_array(code: &mut Emitter<'_>, element: u64, count: Option<Value>) -> Value {
    let least = if element > i32::MAX as u64 { Type::I64 } else { code.types.pointer_int() };
    let Some(count) = count.filter(|_| element > 0) else {
        return code.body.constant(least, element);
    };
    if element == 1 {
        return count;
    }
    let ty = std::cmp::max_by_key(code.body.ty(count), least, |ty| ty.bits());
    let most = (u64::MAX >> (64 - ty.bits().min(64))) / element;
    let (count, [most, element]) = (
        code.resize(count, ty, Opcode::Zext),
        [most, element].map(|bits| code.uniform(ty, bits.into())),
    );
    let bounded = code.binary(Opcode::Umin, count, most);
    code.binary(Opcode::Mul, bounded, element)
}
