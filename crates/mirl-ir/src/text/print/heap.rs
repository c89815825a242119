//! Writes the definitions of heap types. A group of several always stands in a `rec`, so its order is kept.

use super::page::{INDENT, Page};
use super::types::TypeNames;
use crate::notes::Anchor;
use crate::text::quote;
use crate::{Composite, HeapField, HeapType, Types};

impl TypeNames<'_> {
    pub(super) fn heap_definitions(&self, page: &mut Page<'_>, types: &Types) {
        for first in types.heap_types().filter(|&heap| types.group(heap).next() == Some(heap)) {
            let is_enclosed =
                types.group(first).len() > 1 || page.has_comments(Anchor::Group(first));
            if is_enclosed {
                page.line(Anchor::Group(first), "rec {");
                page.indent = INDENT;
            }
            types.group(first).for_each(|member| self.heap_definition(page, types, member));
            if is_enclosed {
                page.close_group();
            }
        }
    }

    fn heap_definition(&self, page: &mut Page<'_>, types: &Types, heap: HeapType) {
        let definition = types.definition(heap).expect("the type is of this module");
        let mut head = format!("heap {}", self.heap(heap));
        head.extend(definition.open.then_some(" open"));
        head.extend(definition.supertype.map(|above| format!(" extends {}", self.heap(above))));
        let anchor = Anchor::Heap(heap);
        match &definition.composite {
            Composite::Struct(fields) => {
                let (open, close) = if fields.is_empty() { ("{", "}") } else { ("{ ", " }") };
                let line =
                    |(position, field)| (Anchor::HeapField(heap, position), self.heap_field(field));
                let fields = fields.iter().enumerate().map(line).collect();
                page.list(anchor, &format!("{head} = struct {open}"), fields, close);
            }
            Composite::Array(element) => {
                page.line(anchor, &format!("{head} = array {}", self.heap_field(element)))
            }
            Composite::Function(signature) => {
                page.line(
                    anchor,
                    &format!("{head} = func {}", self.signature(signature, |_| None)),
                );
            }
        }
    }

    fn heap_field(&self, field: &HeapField) -> String {
        let name = field.name.as_ref().map(|name| quote::label(name) + ": ").unwrap_or_default();
        format!("{name}{}{}", if field.mutable { "mut " } else { "" }, self.ty(field.ty))
    }
}
