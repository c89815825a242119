//! Checks tables, memories, segments, constant expressions, and what a module states about the final module.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::declarations::{invalid_type, wrong_symbol};
use super::{VerifyCause, VerifyError};
use crate::heap::components;
use crate::typing::const_expr::{operand_type, result_type};
use crate::{
    ConstExpr, ConstOp, Export, HeapType, Item, Limits, Memory, Module, Segment, Symbol, Table,
    Type,
};

const PAGE_BITS: u32 = 16;

pub(super) fn table_faults(
    module: &Module,
    table: &Table,
    is_defined: bool,
    mut fail: impl FnMut(VerifyCause),
) {
    limits_fault(module, table.limits, |bits| u64::MAX >> (64 - bits))
        .into_iter()
        .for_each(&mut fail);
    if !is_reference(module, table.element) {
        return fail(invalid_type(module, "an entry of a table", table.element));
    }
    match &table.initial {
        Some(_) if !is_defined => fail(VerifyCause::Attribute("an import", "an initial value")),
        Some(initial) => {
            expression_fault(module, initial, table.element).into_iter().for_each(&mut fail);
            let is_own = |global| module.get(global).is_some_and(|own| own.linkage.is_definition());
            let own = globals_in(initial).find(|&global| is_own(global));
            own.into_iter().for_each(|own| {
                fail(wrong_symbol(module, own, "imported, so no table can start as it"))
            });
        }
        None if is_defined && !table.element.is_nullable() => fail(VerifyCause::NoInitialValue),
        None => {}
    }
}

pub(super) fn memory_fault(module: &Module, memory: &Memory) -> Option<VerifyCause> {
    let is_unbounded = memory.shared && memory.limits.maximum.is_none();
    limits_fault(module, memory.limits, |bits| 1 << (bits - PAGE_BITS))
        .or(is_unbounded
            .then_some(VerifyCause::Attribute("a memory without a maximum", "`shared`")))
}

/// `greatest` tells the largest size from the bits of an index.
fn limits_fault(
    module: &Module,
    limits: Limits,
    greatest: impl Fn(u32) -> u64,
) -> Option<VerifyCause> {
    if !matches!(limits.index, Type::I32 | Type::I64) {
        return Some(invalid_type(module, "an index", limits.index));
    }
    let greatest = greatest(limits.index.bits());
    let maximum = limits.maximum.unwrap_or(greatest);
    (limits.minimum > maximum || maximum > greatest).then_some(VerifyCause::Limits(greatest))
}

pub(super) fn segment_faults(
    module: &Module,
    segment: &Segment,
    mut fail: impl FnMut(VerifyCause),
) {
    let element = segment.element_type();
    match element {
        Some(ty) if !is_reference(module, ty) => {
            return fail(invalid_type(module, "an element of a segment", ty));
        }
        Some(ty) => {
            segment
                .expressions()
                .iter()
                .filter_map(|own| expression_fault(module, own, ty))
                .for_each(&mut fail);
        }
        None => {}
    }
    let Some((target, offset)) = &segment.placement else { return };
    let limits = match element {
        Some(ty) => module
            .table(*target)
            .filter(|it| module.types().is_subtype(ty, it.element))
            .map(|it| it.limits),
        None => module.memory(*target).map(|memory| memory.limits),
    };
    match (limits, element) {
        (Some(limits), _) => {
            expression_fault(module, offset, limits.index).into_iter().for_each(fail)
        }
        (None, Some(_)) => {
            fail(wrong_symbol(module, *target, "a table that can hold these elements"))
        }
        (None, None) => fail(wrong_symbol(module, *target, "a memory")),
    }
}

fn is_reference(module: &Module, ty: Type) -> bool {
    ty.is_reference() && module.types().is_value_type(ty)
}

/// The first thing that keeps `expression` from giving a `ty`. It is read from its end, so each step meets the type that
/// is wanted of it.
pub(super) fn expression_fault(
    module: &Module,
    expression: &ConstExpr,
    ty: Type,
) -> Option<VerifyCause> {
    let mut wanted = vec![ty];
    for &op in expression.ops().iter().rev() {
        let expected = match (wanted.pop(), op) {
            (None, _) => return Some(VerifyCause::Unbalanced),
            // No step truncates, so a packed field takes the lowest bits of an `i32` that is no literal.
            (Some(Type::I8 | Type::I16), ConstOp::Global(_) | ConstOp::Arithmetic(_)) => Type::I32,
            (Some(expected), _) => expected,
        };
        let found = match (result_type(module, op, expected), op) {
            (_, ConstOp::FixedArray(_, length)) if length as usize > HeapType::MAX_FIELDS => {
                return Some(VerifyCause::TooManyElements);
            }
            (Some(found), _) => found,
            (None, ConstOp::Function(named)) => {
                return Some(wrong_symbol(module, named, "a function"));
            }
            (None, ConstOp::Global(named)) => {
                return Some(wrong_symbol(module, named, "a readonly wasm global"));
            }
            (None, _) => {
                let step =
                    op.opcode().map_or("a literal".to_owned(), |opcode| format!("`{opcode}`"));
                return Some(VerifyCause::ConstStep { step, expected: module.type_name(expected) });
            }
        };
        if !module.types().is_subtype(found, expected) {
            let [found, expected] = [found, expected].map(|ty| module.type_name(ty));
            return Some(VerifyCause::Type { what: "a constant".to_owned(), found, expected });
        }
        wanted.extend(
            (0..op.arity(module.types()))
                .filter_map(|position| operand_type(module, op, position, expected)),
        );
    }
    (!wanted.is_empty()).then_some(VerifyCause::Unbalanced)
}

fn globals_in(expression: &ConstExpr) -> impl Iterator<Item = Symbol> {
    expression
        .ops()
        .iter()
        .filter_map(|&op| if let ConstOp::Global(global) = op { Some(global) } else { None })
}

/// An error for each cycle of globals that start as one another.
pub(super) fn cycle_errors(module: &Module) -> impl Iterator<Item = VerifyError> {
    let read = |symbol| {
        let expressions = module.declaration(symbol).item.expressions();
        let known = expressions.flat_map(globals_in).filter(|&global| module.get(global).is_some());
        known.map(Symbol::index).collect()
    };
    let successors: Vec<Vec<usize>> = module.symbols().map(read).collect();
    let cycles = components(&successors).into_iter();
    cycles
        .filter(move |members| members.len() > 1 || successors[members[0]].contains(&members[0]))
        .map(|members| {
            VerifyError::of_symbol(module, Symbol::new(members[0]), VerifyCause::InitialCycle)
        })
}

pub(super) fn export_errors(module: &Module) -> impl Iterator<Item = VerifyError> {
    let mut names = FxHashSet::default();
    module.exports().iter().filter_map(move |Export { name, symbol }| {
        let cause = match module.resolved_item(*symbol) {
            None | Some(Item::Data(_) | Item::Alias(_) | Item::Segment(_)) => wrong_symbol(
                module,
                *symbol,
                "a function, a global, a tag, a table or a memory, as an export must be",
            ),
            Some(_) if !module.declaration(*symbol).retained => {
                wrong_symbol(module, *symbol, "retained, as an export must be")
            }
            Some(_) if !names.insert(name) => {
                VerifyCause::Redefined(format!("the export {name:?}"))
            }
            Some(_) => return None,
        };
        Some(VerifyError::of_symbol(module, *symbol, cause))
    })
}
