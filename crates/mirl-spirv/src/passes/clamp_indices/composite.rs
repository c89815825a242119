//! Clamps the literal indices of `OpCompositeExtract` and `OpCompositeInsert` under a specialised length.
//!
//! A literal cannot depend on that length, so the composite goes through a variable and an access chain.

use spirv::{Decoration, StorageClass};

use super::clamp::{Length, clamp_unsigned};
use super::{ClampIndices, MAX_INDICES, fixed_length};
use crate::{Id, Instruction, Module, Op, Transformer};

/// One literal index, with the length that it must stay below if that is specialised.
type Step = (u32, Option<Length>);

impl ClampIndices {
    pub(super) fn composite_access(&mut self, at: Instruction<'_>, out: &mut Transformer<'_>) {
        let module = out.module();
        let (inserted, composite, literals) = match (at.op(), at.operands()) {
            (Op::CompositeInsert, [inserted, composite, literals @ ..]) => {
                (Some(*inserted), *composite, literals)
            }
            (Op::CompositeExtract, [composite, literals @ ..]) => (None, *composite, literals),
            _ => return out.keep(at),
        };
        let Some(ty) = module.type_of(composite) else { return out.keep(at) };
        let Some((steps, member)) =
            path(module, ty, literals).filter(|(steps, _)| may_overrun(steps))
        else {
            return out.keep(at);
        };
        if !may_be_local(module, ty) || steps.len() > MAX_INDICES {
            self.leave(at);
            return out.keep(at);
        }

        let variable = out.local_variable(ty.words()[1], None);
        out.emit(Op::Store, &[variable, composite]);
        let mut chain = vec![variable];
        for (literal, length) in steps {
            let index = out.uint(literal);
            chain.push(
                length.and_then(|length| clamp_unsigned(index, length, out)).unwrap_or(index),
            );
        }
        let pointer_type = out.ty(Op::TypePointer, &[StorageClass::Function as u32, member]);
        let mut source = out.value(Op::AccessChain, pointer_type, &chain);
        if let Some(inserted) = inserted {
            out.emit(Op::Store, &[source, inserted]);
            source = variable;
        }
        out.emit(Op::Load, &[at.words()[1], at.words()[2], source]);
    }
}

/// The steps that `literals` take through `ty`, and the type that they end at.
fn path<'m>(
    module: &'m Module,
    mut ty: Instruction<'m>,
    literals: &[u32],
) -> Option<(Vec<Step>, Id)> {
    let mut steps = Vec::new();
    for &literal in literals {
        let length = fixed_length(module, ty).filter(|it| matches!(it, Length::Specialised(_)));
        steps.push((literal, length.filter(|_| literal > 0)));
        let member = if ty.op() == Op::TypeStruct { literal as usize } else { 0 };
        ty = module.definition(*ty.operands().get(member)?)?;
    }
    Some((steps, ty.result()?))
}

fn may_overrun(steps: &[Step]) -> bool {
    steps.iter().any(|(_, length)| length.is_some())
}

/// Whether a function's variable may have the type: it holds only numbers, and has no explicit layout.
fn may_be_local(module: &Module, ty: Instruction<'_>) -> bool {
    /// A type with more parts is left alone, so that each access costs a bounded time.
    const MAX_PARTS: usize = 1024;

    let mut parts = vec![ty];
    for _ in 0..MAX_PARTS {
        let Some(part) = parts.pop() else { return true };
        let members = match part.op() {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix => &[],
            Op::TypeArray
                if module.decoration(part.words()[1], Decoration::ArrayStride as u32).is_none() =>
            {
                &part.operands()[..1]
            }
            Op::TypeStruct => part.operands(),
            _ => return false,
        };
        parts
            .extend(members.iter().take(MAX_PARTS).filter_map(|&member| module.definition(member)));
    }
    false
}
