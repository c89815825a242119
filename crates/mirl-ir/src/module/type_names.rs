//! What messages call a type: the name that it was given, or else its structure.

use crate::aggregate::FieldKind;
use crate::{Aggregate, Field, Module, Record, Signature, Type};

/// How many levels of nesting, and how many fields of each, a message spells out.
const MAX_DEPTH: usize = 4;
const MAX_FIELDS: usize = 12;

impl Module {
    /// Gives an aggregate a name for messages and the text form, unless it has one. Equal aggregates are one type.
    pub fn name_type(&mut self, ty: Type, name: &str) {
        if self.types.get(ty).is_some() && self.given_name(ty).is_none() {
            self.type_names.top_mut().insert(ty, name.to_owned());
        }
    }

    pub(crate) fn given_name(&self, ty: Type) -> Option<&str> {
        self.type_names.all().find_map(|names| names.get(&ty)).map(String::as_str)
    }

    /// What a message calls `ty`: `$pair` if it [has a name](Self::name_type), and else `struct { i32, f64 }`.
    #[doc(hidden)]
    pub fn type_name(&self, ty: Type) -> String {
        self.spell_type(ty, MAX_DEPTH)
    }

    /// What a message calls `signature`.
    pub(crate) fn signature_name(&self, signature: &Signature) -> String {
        let names = |params: &[crate::Param]| -> Vec<_> {
            params.iter().map(|param| self.type_name(param.ty)).collect()
        };
        let mut params = names(&signature.params);
        params.extend(signature.variadic.then(|| "...".to_owned()));
        let convention = match signature.convention {
            crate::Convention::C => "",
            crate::Convention::Fast => "fast ",
        };
        format!("{convention}({}) -> ({})", params.join(", "), names(&signature.results).join(", "))
    }

    fn spell_type(&self, ty: Type, depth: usize) -> String {
        if let Some(heap) = ty.heap_type() {
            let name = self.types.heap_name(heap).filter(|name| !name.is_empty());
            let name = |id| name.map_or_else(|| format!("${id}"), |name| format!("${name}"));
            return crate::heap::spell_reference(heap, ty.is_nullable(), name);
        }
        match (self.given_name(ty), self.types.get(ty)) {
            (Some(name), _) => format!("${name}"),
            (None, None) => ty.to_string(),
            (None, Some(_)) if depth == 0 => "...".to_owned(),
            (None, Some(Aggregate::Struct(record))) => self.spell_record("struct", record, depth),
            (None, Some(Aggregate::Union(record))) => self.spell_record("union", record, depth),
            (None, Some(&Aggregate::Array(element, length))) => {
                format!("[{length} x {}]", self.spell_type(element, depth - 1))
            }
        }
    }

    fn spell_record(&self, keyword: &str, record: &Record, depth: usize) -> String {
        let spell = |field: &Field| {
            let ty = self.spell_type(field.declared_type(), depth - 1);
            match field.kind() {
                FieldKind::Plain => ty,
                FieldKind::Bits(width) => format!("{ty}:{width}"),
                FieldKind::Padding(width) => format!("pad {ty}:{width}"),
                FieldKind::Flexible => format!("[{ty}]"),
            }
        };
        let mut fields: Vec<_> = record.fields.iter().take(MAX_FIELDS).map(spell).collect();
        fields.extend((record.fields.len() > MAX_FIELDS).then(|| "...".to_owned()));
        let packed = if record.packed { " packed" } else { "" };
        let align = record.align.map(|bytes| format!(" align {bytes}")).unwrap_or_default();
        let space = if fields.is_empty() { "" } else { " " };
        format!("{keyword}{packed}{align} {{{space}{}{space}}}", fields.join(", "))
    }
}
