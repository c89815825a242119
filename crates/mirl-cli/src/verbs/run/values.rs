//! The arguments and the results of a function, as words.

use wasmtime::{AnyRef, HeapType, I31, Rooted, Store, Val, ValType};

/// An integer may be signed or unsigned. A reference is `null`, or an integer that an `i31` holds.
pub(super) fn parse<T>(store: &mut Store<T>, ty: &ValType, word: &str) -> Option<Val> {
    Some(match ty {
        ValType::I32 => {
            Val::I32(word.parse().or_else(|_| word.parse().map(u32::cast_signed)).ok()?)
        }
        ValType::I64 => {
            Val::I64(word.parse().or_else(|_| word.parse().map(u64::cast_signed)).ok()?)
        }
        ValType::F32 => word.parse::<f32>().ok()?.into(),
        ValType::F64 => word.parse::<f64>().ok()?.into(),
        ValType::V128 => return None,
        ValType::Ref(ty) if word == "null" => {
            ty.is_nullable().then(|| Val::null_ref(ty.heap_type()))?
        }
        ValType::Ref(ty) => {
            let bits = word
                .parse()
                .ok()
                .and_then(I31::new_i32)
                .or_else(|| I31::new_u32(word.parse().ok()?))?;
            HeapType::I31.matches(ty.heap_type()).then(|| AnyRef::from_i31(store, bits))?.into()
        }
    })
}

/// An `i31` shows as signed, and any other reference by its kind.
pub(super) fn show<T>(store: &Store<T>, value: &Val) -> String {
    match *value {
        Val::I32(number) => number.to_string(),
        Val::I64(number) => number.to_string(),
        Val::F32(bits) => format!("{:?}", f32::from_bits(bits)),
        Val::F64(bits) => format!("{:?}", f64::from_bits(bits)),
        Val::V128(bits) => format!("{:#034x}", bits.as_u128()),
        Val::AnyRef(Some(object)) => show_object(store, object),
        Val::FuncRef(Some(_)) => "a function".to_owned(),
        Val::ExnRef(Some(_)) => "an exception".to_owned(),
        Val::ExternRef(Some(_)) | Val::ContRef(Some(_)) => "a reference".to_owned(),
        Val::AnyRef(None)
        | Val::FuncRef(None)
        | Val::ExnRef(None)
        | Val::ExternRef(None)
        | Val::ContRef(None) => "null".to_owned(),
    }
}

fn show_object<T>(store: &Store<T>, object: Rooted<AnyRef>) -> String {
    if let Ok(Some(bits)) = object.as_i31(store) {
        return bits.get_i32().to_string();
    }
    let kind = match (object.is_struct(store), object.is_array(store)) {
        (Ok(true), _) => "a struct",
        (_, Ok(true)) => "an array",
        _ => "a reference",
    };
    kind.to_owned()
}
