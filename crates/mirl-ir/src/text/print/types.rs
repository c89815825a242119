//! Names the aggregates and heap types of a module, and writes types, their definitions and signatures.
//!
//! Every struct and union has a name. An array that was given none is written out where it is used.
//! A heap type without a name is called by its number.

use rustc_hash::{FxHashMap, FxHashSet};

use super::page::Page;
use crate::aggregate::FieldKind;
use crate::heap::spell_reference;
use crate::notes::Anchor;
use crate::text::quote;
use crate::{Aggregate, Convention, Extension, Field, HeapType, Module, Param, Signature, Type};

/// `wanted`, or a name like it that is not taken.
pub(super) fn unused_name(mut wanted: String, taken: &FxHashSet<&str>) -> String {
    while taken.contains(wanted.as_str()) {
        wanted.push('_');
    }
    wanted
}

pub(super) struct TypeNames<'a> {
    module: &'a Module,
    /// Each name with its sigil, after those of its type's members. The text's own come in their order.
    definitions: Vec<(String, Type)>,
    /// The first definition of each type that has one.
    first: FxHashMap<Type, usize>,
    /// The name of each heap type, with its sigil.
    heap_names: Vec<String>,
}

impl<'a> TypeNames<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        let mut names = Self {
            module,
            definitions: Vec::new(),
            first: FxHashMap::default(),
            heap_names: Vec::new(),
        };
        let given = &module.notes().definitions;
        given.iter().for_each(|(name, ty)| names.define(name, *ty));
        let mut taken: FxHashSet<_> = given.iter().map(|(name, _)| name.clone()).collect();
        for (index, (ty, aggregate)) in module.types().iter().enumerate() {
            let own = module.given_name(ty);
            let needs_name = own.is_some() || !matches!(aggregate, Aggregate::Array(..));
            if needs_name && !names.first.contains_key(&ty) {
                let mut name = own.map_or_else(|| format!("t{index}"), str::to_owned);
                while !taken.insert(name.clone()) {
                    name += &own.map_or("_".to_owned(), |_| format!(".{index}"));
                }
                names.define(&name, ty);
            }
        }
        for (index, heap) in module.types().heap_types().enumerate() {
            let own = module.types().heap_name(heap).filter(|name| !name.is_empty());
            let mut name = own.map_or_else(|| index.to_string(), str::to_owned);
            while !taken.insert(name.clone()) {
                name += &format!(".{index}");
            }
            names.heap_names.push(quote::name('$', &name));
        }
        names
    }

    /// The name of a defined heap type.
    pub(super) fn heap(&self, heap: HeapType) -> String {
        let name = heap.id().and_then(|id| self.heap_names.get(id.index()));
        name.cloned().unwrap_or_else(|| heap.reference().to_string())
    }

    /// The ` type $name` of a signature or a tag that states a heap type.
    pub(super) fn stated(&self, heap: Option<HeapType>) -> String {
        heap.map(|heap| format!(" type {}", self.heap(heap))).unwrap_or_default()
    }

    fn define(&mut self, name: &str, ty: Type) {
        self.first.entry(ty).or_insert(self.definitions.len());
        self.definitions.push((quote::name('$', name), ty));
    }

    pub(super) fn ty(&self, ty: Type) -> String {
        match ty.heap_type() {
            Some(heap) => spell_reference(heap, ty.is_nullable(), |_| self.heap(heap)),
            None => self.before(self.definitions.len(), ty),
        }
    }

    /// `ty` in the words of the definitions that come before the one at `position`.
    fn before(&self, position: usize, mut ty: Type) -> String {
        let (mut text, mut depth) = (String::new(), 0);
        let innermost = loop {
            match (self.first.get(&ty), self.module.types().get(ty)) {
                (Some(&first), _) if first < position => break self.definitions[first].0.clone(),
                (_, Some(&Aggregate::Array(element, length))) => {
                    text += &format!("[{length} x ");
                    (ty, depth) = (element, depth + 1);
                }
                _ => break ty.to_string(),
            }
        };
        text + &innermost + &"]".repeat(depth)
    }

    pub(super) fn definitions(&self, page: &mut Page<'_>) {
        for (position, (name, ty)) in self.definitions.iter().enumerate() {
            let anchor = Anchor::Type(position);
            let (keyword, record) = match self.module.types().get(*ty) {
                Some(Aggregate::Struct(record)) => ("struct", record),
                Some(Aggregate::Union(record)) => ("union", record),
                Some(&Aggregate::Array(element, length)) => {
                    let element = self.before(position, element);
                    page.line(anchor, &format!("type {name} = [{length} x {element}]"));
                    continue;
                }
                None => continue,
            };
            let packed = if record.packed { " packed" } else { "" };
            let align = record.align.map(|bytes| format!(" align {bytes}")).unwrap_or_default();
            let (open, close) = if record.fields.is_empty() { ("{", "}") } else { ("{ ", " }") };
            let fields = record.fields.iter().enumerate();
            let fields = fields.map(|(index, &field)| {
                (Anchor::Field(position, index), self.field(position, field))
            });
            page.list(
                anchor,
                &format!("type {name} = {keyword}{packed}{align} {open}"),
                fields.collect(),
                close,
            );
        }
    }

    fn field(&self, position: usize, field: Field) -> String {
        let ty = self.before(position, field.declared_type());
        match field.kind() {
            FieldKind::Plain => ty,
            FieldKind::Bits(width) => format!("{ty}:{width}"),
            FieldKind::Padding(width) => format!("pad {ty}:{width}"),
            FieldKind::Flexible => format!("[{ty}]"),
        }
    }

    /// A signature, with the names that `name_of` gives to the parameters at each position.
    pub(super) fn signature(
        &self,
        signature: &Signature,
        name_of: impl Fn(usize) -> Option<String>,
    ) -> String {
        let params =
            signature.params.iter().enumerate().map(|(index, param)| match name_of(index) {
                Some(name) => format!("{name}: {}", self.param(param)),
                None => self.param(param),
            });
        let params: Vec<_> = params.chain(signature.variadic.then(|| "...".to_owned())).collect();
        let results: Vec<_> = signature.results.iter().map(|result| self.param(result)).collect();
        let results = match &results[..] {
            [] => String::new(),
            [result] => format!(" -> {result}"),
            _ => format!(" -> ({})", results.join(", ")),
        };
        let convention = match signature.convention {
            Convention::C => "",
            Convention::Fast => " fast",
        };
        format!("({}){results}{convention}{}", params.join(", "), self.stated(signature.heap_type))
    }

    fn param(&self, param: &Param) -> String {
        let extension = match param.extension {
            Extension::None => "",
            Extension::Zero => " zext",
            Extension::Sign => " sext",
        };
        self.ty(param.ty) + extension
    }
}
