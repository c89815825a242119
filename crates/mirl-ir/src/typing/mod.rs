//! The type of an instruction's result. The parser and the builder give an instruction this type, and
//! the verifier demands it, or for a reference a supertype.

pub(crate) mod const_expr;
mod declared;

pub(crate) use self::declared::Declared;
use crate::body::{Body, Inst};
use crate::shape::{Gives, Shape};
use crate::{Item, Module, Opcode, Signature, TerminatorKind, Type, Value};

impl Shape {
    /// Whether the result's type is stated, because nothing else determines it.
    pub(crate) fn states_type(self) -> bool {
        use Shape::*;
        matches!(
            self,
            Convert(..)
                | Splat
                | Make
                | Load
                | Query
                | NextArgument
                | Declared(_, Gives::Stated | Gives::Converted | Gives::Allocated)
        )
    }

    /// Whether an instruction that is not a call gives a value.
    pub(crate) fn has_result(self) -> bool {
        use Shape::*;
        !matches!(
            self,
            Store
                | Copy
                | Fill
                | Consume
                | SetGlobal
                | Fixed(_, Type::VOID)
                | Declared(_, Gives::Nothing)
                | Terminator(_)
        )
    }
}

/// The signature that a call follows, if `inst` is a call and names one.
#[inline]
pub(crate) fn callee<'a>(module: &'a Module, body: &'a Body, inst: &Inst) -> Option<&'a Signature> {
    match inst.direct_callee() {
        Some(function) => module.signature(function),
        None if matches!(inst.opcode, Opcode::CallIndirect | Opcode::InvokeIndirect) => {
            body.signatures().get(inst.signature())
        }
        None => None,
    }
}

/// The type of the first result of `inst`, whose operands are values of `body`; `void` if there is none.
///
/// `None` if the type is a stated one, or if the instruction is too wrong to have any.
#[inline(always)]
#[deny(clippy::wildcard_enum_match_arm)]
pub(crate) fn result_type(module: &Module, body: &Body, value: Value) -> Option<Type> {
    use Shape::*;
    use TerminatorKind::*;
    let operands = body.operands(value);
    let inst = body.inst(value);
    let operand = |index: usize| body.ty(operands[index]);
    Some(match inst.opcode.shape() {
        Unary(_) | Binary(_) | Ternary(_) | Scale | PtrAdd | Insert => operand(0),
        Select if operand(1).is_reference() => {
            module.types().common_supertype(operand(1), operand(2))?
        }
        Declared(_, Gives::Derived) => self::Declared::new(module, body, value).result_type()?,
        Declared(_, Gives::Nothing) => Type::VOID,
        Declared(_, Gives::Stated | Gives::Converted | Gives::Allocated) => return None,
        Select | Update(_) | Exchange => operand(1),
        Test(_) => operand(0).with_lane_type(Type::I1),
        Exponent => operand(0).with_lane_type(Type::I32),
        Reduce(_) => operand(0).lane_type(),
        Shuffle => operand(2).with_lane_type(operand(0).lane_type()),
        Extract => member_type(module, body, operand(0), operands[1])?,
        Wait => Type::I32,
        Allocate => Type::PTR,
        Fixed(_, result) => result,
        GetGlobal => global_type(module, inst)?,
        Call | CallIndirect | Terminator(Invoke) => {
            callee(module, body, inst)?.results.first().map_or(Type::VOID, |result| result.ty)
        }
        Store | Copy | Fill | Consume | SetGlobal => Type::VOID,
        Terminator(Jump | Branch | Switch | Table | Return | Trap | Unreachable | Throw) => {
            Type::VOID
        }
        Convert(..) | Splat | Make | Load | Query | NextArgument => return None,
        Floating | Lowered(_) => return None,
    })
}

/// Gives an instruction that was just made its `stated` type, or else the one that follows from its operands.
#[inline]
pub(crate) fn assign_type(module: &Module, body: &mut Body, inst: Value, stated: Option<Type>) {
    // An instruction without a type is wrong, and the verifier says why. Until then any type will do.
    let ty = stated.or_else(|| result_type(module, body, inst));
    body.set_type(inst, ty.unwrap_or(Type::I32));
}

/// The type of the member of `whole` that `index` picks.
pub(crate) fn member_type(module: &Module, body: &Body, whole: Type, index: Value) -> Option<Type> {
    if whole.is_vector() {
        return Some(whole.lane_type());
    }
    module.types().member_type(whole, body.as_constant(index)?)
}

/// The type of the global that `inst` names.
pub(crate) fn global_type(module: &Module, inst: &Inst) -> Option<Type> {
    if let Item::Global(global) = module.resolved_item(inst.symbol())? {
        Some(global.ty)
    } else {
        None
    }
}

/// The types of the operands of a `make` of `ty`, and their number.
pub(crate) fn members(module: &Module, ty: Type) -> Option<(u64, impl Iterator<Item = Type>)> {
    use crate::Aggregate::{Array, Struct};
    let (fields, element, length) = match module.types().get(ty) {
        Some(Struct(record)) => (record.fields.as_slice(), Type::VOID, 0),
        Some(&Array(element, length)) => (&[][..], element, length),
        None if ty.is_vector() => (&[][..], ty.lane_type(), ty.lane_count().into()),
        _ => return None,
    };
    let fields = fields.iter().filter_map(|field| field.value_type());
    Some((length + fields.clone().count() as u64, fields.chain((0..length).map(move |_| element))))
}
