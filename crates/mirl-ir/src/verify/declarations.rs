//! Checks all that a module holds outside its bodies.

use super::entities::{
    cycle_errors, export_errors, expression_fault, memory_fault, segment_faults, table_faults,
};
use super::{VerifyCause, VerifyError};
use crate::module::{Difference, Piece};
use crate::{
    Alias, Data, Declaration, Extension, Function, Global, Item, Linkage, Module, Signature,
    Symbol, Type,
};

/// Checks the declarations and constructors of `module`, and none of its bodies.
pub(super) fn verify_declarations(module: &Module) -> Result<(), Vec<VerifyError>> {
    let mut errors = Vec::new();
    let (mut has_start, mut has_root_frames, mut has_expressions) = (false, false, false);
    for symbol in module.symbols() {
        let mut fail = |cause| errors.push(VerifyError::of_symbol(module, symbol, cause));
        let declaration = module.declaration(symbol);
        attribute_faults(module, declaration, &mut fail);
        let is_defined = declaration.linkage.is_definition();
        match &declaration.item {
            Item::Function(function) => {
                if function.start && std::mem::replace(&mut has_start, true) {
                    fail(VerifyCause::Second("start function"));
                } else if function.start
                    && (function.signature.variadic || function.signature.types().next().is_some())
                {
                    fail(VerifyCause::Attribute("a start function", "parameters or results"));
                }
                signature_faults(module, &function.signature, &mut fail);
                secrets_fault(module, function)
                    .into_iter()
                    .chain(noalias_fault(function))
                    .for_each(fail);
            }
            Item::Data(data) => data_faults(module, data, fail),
            Item::Global(global) => {
                has_expressions |= global.expression.is_some();
                if global.root_frames && std::mem::replace(&mut has_root_frames, true) {
                    fail(VerifyCause::Second("global for the frames of roots"));
                }
                global_faults(module, global, is_defined, fail);
            }
            Item::Table(table) => table_faults(module, table, is_defined, fail),
            Item::Memory(memory) => memory_fault(module, memory).into_iter().for_each(fail),
            Item::Segment(segment) => segment_faults(module, segment, fail),
            Item::Alias(alias) => alias_fault(module, alias).into_iter().for_each(fail),
            Item::Tag(tag) => {
                let wrong = tag.payload.iter().filter(|&&ty| !module.types().is_value_type(ty));
                wrong.for_each(|&ty| fail(invalid_type(module, "a value of a payload", ty)));
                let plain = Signature::new(tag.payload.iter().copied(), [Type::VOID; 0]);
                heap_type_fault(module, &Signature { heap_type: tag.heap_type, ..plain })
                    .into_iter()
                    .for_each(fail);
            }
        }
    }
    for function in module.constructors().iter().map(|constructor| constructor.function) {
        if module.signature(function) != Some(&Signature::default()) {
            let expected = "a function without parameters and results, as a constructor must be";
            let cause = wrong_symbol(module, function, expected);
            errors.push(VerifyError::of_symbol(module, function, cause));
        }
    }
    errors.extend(export_errors(module));
    if has_expressions {
        errors.extend(cycle_errors(module));
    }
    errors.extend(super::debug::check_module(module).err().map(VerifyError::of_module));
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn attribute_faults(module: &Module, declaration: &Declaration, mut fail: impl FnMut(VerifyCause)) {
    let Declaration { item, comdat, import, .. } = declaration;
    if let Some(comdat) = comdat.filter(|comdat| comdat.index() >= module.comdats().len()) {
        fail(VerifyCause::Foreign(comdat.to_string()));
    }
    let mut forbid = |is_present: bool, owner, attribute| {
        if is_present {
            fail(VerifyCause::Attribute(owner, attribute));
        }
    };
    let is_inline_only = matches!(item, Item::Function(function) if function.inline_only);
    if let Item::Segment(_) = item {
        forbid(declaration.linkage != Linkage::Local, "a segment", "a linkage");
        forbid(declaration.export_name.is_some(), "a segment", "an export name");
    }
    if let Item::Table(_) | Item::Memory(_) | Item::Segment(_) = item {
        forbid(comdat.is_some(), "a table, a memory or a segment", "a comdat");
        forbid(
            declaration.linkage == Linkage::WeakImport,
            "a table or a memory",
            "the linkage of a weak import",
        );
    }
    if declaration.linkage.is_definition() {
        forbid(is_inline_only, "a definition", "`inline_only`");
        forbid(comdat.is_some() && matches!(item, Item::Tag(_)), "a tag", "a comdat");
        return forbid(import.is_some(), "a definition", "an import name");
    }
    forbid(comdat.is_some(), "an import", "a comdat");
    match item {
        Item::Function(_) | Item::Table(_) | Item::Memory(_) | Item::Segment(_) => {}
        Item::Data(data) => {
            forbid(!data.initializer.pieces().is_empty(), "an import", "contents");
            forbid(import.is_some(), "data", "an import name");
        }
        Item::Global(global) => {
            forbid(
                global.initial != 0 || global.address.is_some() || global.expression.is_some(),
                "an import",
                "an initial value",
            );
        }
        Item::Tag(_) => forbid(
            declaration.linkage == Linkage::WeakImport,
            "a tag",
            "the linkage of a weak import",
        ),
        Item::Alias(_) => forbid(true, "an alias", "the linkage of an import"),
    }
}

pub(super) fn signature_faults(
    module: &Module,
    signature: &Signature,
    mut fail: impl FnMut(VerifyCause),
) {
    for param in signature.params.iter().chain(&signature.results) {
        if !module.types().is_value_type(param.ty) {
            fail(invalid_type(module, "a parameter or result", param.ty));
        } else if param.extension != Extension::None && !param.ty.is_int() {
            fail(invalid_type(module, "a parameter or result with an extension", param.ty));
        }
    }
    heap_type_fault(module, signature).into_iter().for_each(fail);
}

/// Why the heap type that `signature` states is not its own.
fn heap_type_fault(module: &Module, signature: &Signature) -> Option<VerifyCause> {
    let heap = signature.heap_type?;
    let own = module.types().definition(heap).and_then(|definition| definition.signature());
    (own != Some(&Signature { heap_type: None, ..signature.clone() })).then(|| {
        VerifyCause::WrongKind {
            found: module.type_name(heap.reference()),
            expected: "a function type with this signature",
        }
    })
}

fn noalias_fault(function: &Function) -> Option<VerifyCause> {
    let params = &function.signature.params;
    let is_pointer =
        |position: u32| params.get(position as usize).is_some_and(|it| it.ty == Type::PTR);
    let position = function.noalias.iter().find(|&&position| !is_pointer(position))?;
    Some(VerifyCause::WrongKind {
        found: format!("`noalias` {position}"),
        expected: "a parameter of type ptr",
    })
}

fn secrets_fault(module: &Module, function: &Function) -> Option<VerifyCause> {
    let (secrets, ty) = (function.constant_time.as_ref()?, |position: u32| {
        function.signature.params.get(position as usize).map(|param| param.ty)
    });
    let wrong = |position, expected| VerifyCause::WrongKind {
        found: format!("the secret {position}"),
        expected,
    };
    let missing = secrets.values().iter().find(|&&position| ty(position).is_none());
    // The addresses of a standalone module are integers.
    let is_address =
        |ty| ty == Type::PTR || module.is_standalone() && matches!(ty, Type::I32 | Type::I64);
    let plain =
        secrets.pointees().iter().find(|&&(position, _)| !ty(position).is_some_and(is_address));
    missing
        .map(|&position| wrong(position, "a parameter"))
        .or(plain.map(|&(position, _)| wrong(position, "a parameter of type ptr")))
}

fn data_faults(module: &Module, data: &Data, mut fail: impl FnMut(VerifyCause)) {
    if !data.align.is_power_of_two() {
        fail(VerifyCause::Alignment(data.align));
    }
    for piece in data.initializer.pieces() {
        match *piece {
            Piece::Scalar(ty, _) if !ty.is_scalar() || ty.bits() > 128 => {
                fail(invalid_type(module, "a scalar in data, which has at most 128 bits,", ty));
            }
            Piece::Address(symbol, offset) => {
                address_fault(module, symbol, offset).into_iter().for_each(&mut fail);
            }
            Piece::Difference(difference) => {
                difference_fault(module, difference).into_iter().for_each(&mut fail);
            }
            Piece::Bytes(_) | Piece::Zeros(_) | Piece::Scalar(..) => {}
        }
    }
}

fn difference_fault(module: &Module, difference: Difference) -> Option<VerifyCause> {
    let Difference { ty, of, from, .. } = difference;
    let is_data = |symbol| matches!(module.resolved_item(symbol), Some(Item::Data(_)));
    if !matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64) {
        Some(invalid_type(module, "a difference of addresses", ty))
    } else if !is_data(of) {
        Some(wrong_symbol(module, of, "data, so it has no distance from data"))
    } else if !is_data(from) || !module.declaration(from).linkage.is_definition() {
        Some(wrong_symbol(module, from, "data that is defined here"))
    } else {
        None
    }
}

fn global_faults(
    module: &Module,
    global: &Global,
    is_defined: bool,
    mut fail: impl FnMut(VerifyCause),
) {
    match global.ty {
        Type::I32 | Type::F32 if global.initial > u32::MAX.into() => {
            fail(VerifyCause::Attribute("a wasm global of 32 bits", "a wider initial value"));
        }
        Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR | Type::ROOT => {}
        ty if !(ty.is_v128() || ty.is_reference() && module.types().is_value_type(ty)) => {
            return fail(invalid_type(module, "a wasm global", ty));
        }
        _ if global.initial != 0 => {
            fail(VerifyCause::Attribute("a vector or a reference", "initial bits"))
        }
        ty if is_defined && !ty.has_zero() && global.expression.is_none() => {
            fail(VerifyCause::NoInitialValue)
        }
        _ => {}
    }
    if global.root_frames && (global.ty != Type::PTR || !global.mutable) {
        fail(VerifyCause::Attribute("a wasm global that is no mutable ptr", "`root_frames`"));
    }
    if let Some(expression) = &global.expression {
        if global.initial != 0 || global.address.is_some() {
            fail(VerifyCause::Attribute("a wasm global", "two initial values"));
        }
        expression_fault(module, expression, global.ty).into_iter().for_each(&mut fail);
    }
    let Some((symbol, offset)) = global.address else { return };
    if global.ty != Type::PTR {
        fail(invalid_type(module, "a wasm global that starts as an address", global.ty));
    } else if global.initial != 0 {
        fail(VerifyCause::Attribute("a wasm global that starts as an address", "initial bits"));
    }
    address_fault(module, symbol, offset).into_iter().for_each(fail);
}

fn alias_fault(module: &Module, alias: &Alias) -> Option<VerifyCause> {
    match module.get(alias.of) {
        Some(Declaration { item: Item::Function(_) | Item::Data(_), linkage, .. })
            if linkage.is_definition() =>
        {
            address_fault(module, alias.of, alias.offset as i64)
        }
        _ => Some(wrong_symbol(module, alias.of, "a function or data that is defined here")),
    }
}

/// Why there is no address `offset` bytes after `symbol`.
#[inline]
pub(super) fn address_fault(module: &Module, symbol: Symbol, offset: i64) -> Option<VerifyCause> {
    match module.resolved_item(symbol) {
        Some(Item::Function(_)) if offset != 0 => {
            Some(VerifyCause::FunctionOffset(module.name(symbol).to_owned()))
        }
        Some(Item::Function(_) | Item::Data(_)) => None,
        _ => Some(wrong_symbol(module, symbol, "a function or data, so it has no address")),
    }
}

#[cold]
pub(super) fn wrong_symbol(module: &Module, symbol: Symbol, expected: &'static str) -> VerifyCause {
    match module.get(symbol) {
        Some(_) => VerifyCause::WrongKind { found: format!("@{}", module.name(symbol)), expected },
        None => VerifyCause::Foreign(symbol.to_string()),
    }
}

pub(super) fn invalid_type(module: &Module, what: &'static str, ty: Type) -> VerifyCause {
    VerifyCause::InvalidType { what, found: module.type_name(ty) }
}
