//! The definitions of heap types. They may name one another in any order, so all are read before anything else is.

use super::Parser;
use super::cursor::Cursor;
use crate::heap::ABSTRACT;
use crate::notes::Anchor;
use crate::text::error::{Cause, Parsed};
use crate::text::lexer::Kind;
use crate::{Composite, HeapDefinition, HeapField, HeapType, HeapTypesDraft, Type};

/// The `heap` lines of a text so far.
#[derive(Default)]
struct Definitions<'a> {
    draft: HeapTypesDraft,
    /// Each type, with the place of its word `heap`.
    declared: Vec<(HeapType, Cursor<'a>)>,
}

impl<'a> Parser<'a> {
    /// Reads every `heap`, `rec` and `type` statement unless there are only the last, and says whether it did.
    /// The cursor stays where it was.
    pub(super) fn heap_types(&mut self) -> Parsed<bool> {
        let (start, first_line) = (self.at, self.lines.len());
        let starts = std::iter::successors(Some(start), |at| at.next_statement());
        let statements: Vec<Cursor<'a>> =
            starts.filter(|at| matches!(at.text(), "heap" | "rec" | "type")).collect();
        if statements.iter().all(|at| at.text() == "type") {
            return Ok(false);
        }
        let mut definitions = Definitions::default();
        for &statement in &statements {
            self.at = statement;
            self.declare_statement(&mut definitions)?;
        }
        let Definitions { mut draft, declared } = definitions;
        for &(heap, at) in &declared {
            self.at = at.ahead(2);
            draft.define(heap, self.heap_definition(heap)?);
            self.at.end_statement()?;
        }
        let added = self.module.add_heap_types(draft).map_err(|error| {
            let offset = declared[error.position].1.offset();
            Cause::HeapType(error).at(offset)
        })?;
        self.heap_names.values_mut().for_each(|heap| *heap = added.get(*heap));
        for line in &mut self.lines[first_line..] {
            if let Anchor::Heap(heap) | Anchor::HeapField(heap, _) | Anchor::Group(heap) =
                &mut line.anchor
            {
                *heap = added.get(*heap);
            }
        }
        self.at = start;
        Ok(true)
    }

    /// Defines an aggregate, or declares the heap types of one statement.
    fn declare_statement(&mut self, definitions: &mut Definitions<'a>) -> Parsed<()> {
        let start = self.at;
        match start.text() {
            "type" => self.statement()?,
            "heap" => _ = self.declare_heap_type(definitions)?,
            _ => {
                self.at.advance();
                self.at.expect("{")?;
                self.at.skip_line_end();
                let mut members = Vec::new();
                while !self.at.eat("}") {
                    members.push(self.declare_heap_type(definitions)?);
                    self.at.skip_line_end();
                }
                members.first().inspect(|&&first| self.mark(start, None, Anchor::Group(first)));
                definitions.draft.group(&members);
            }
        }
        self.at.end_statement()
    }

    fn declare_heap_type(&mut self, definitions: &mut Definitions<'a>) -> Parsed<HeapType> {
        let start = self.at;
        self.at.expect("heap")?;
        let name = self.at.name(Kind::TypeName, "the name of a heap type, such as `$name`")?;
        // A type that is called by a number has no name.
        let is_numbered = name.text.bytes().all(|byte| byte.is_ascii_digit());
        let heap = definitions.draft.declare(if is_numbered { "" } else { &name.text });
        if self.types.contains_key(&name.text)
            || self.heap_names.insert(name.text.clone(), heap).is_some()
        {
            return Err(name.error(Cause::Duplicate));
        }
        definitions.declared.push((heap, start));
        self.mark(start, None, Anchor::Heap(heap));
        self.at = self.at.statement_end();
        Ok(heap)
    }

    /// What follows the name of `heap`.
    fn heap_definition(&mut self, heap: HeapType) -> Parsed<HeapDefinition> {
        let open = self.at.eat("open");
        let supertype = self.at.eat("extends").then(|| self.defined_heap_type()).transpose()?;
        self.at.expect("=")?;
        let composite = if self.at.eat("struct") {
            let mut positions = 0..;
            Composite::Struct(self.list("{", "}", |parser| {
                let position = positions.next().expect("the range has no end");
                parser.mark(parser.at, None, Anchor::HeapField(heap, position));
                parser.heap_field()
            })?)
        } else if self.at.eat("array") {
            Composite::Array(self.heap_field()?)
        } else if self.at.eat("func") {
            Composite::Function(self.plain_signature()?.0)
        } else {
            return Err(self.at.expected("`struct`, `array` or `func`"));
        };
        Ok(HeapDefinition { composite, supertype, open })
    }

    fn heap_field(&mut self) -> Parsed<HeapField> {
        let is_named = self.at.ahead(1).text() == ":";
        let name =
            is_named.then(|| self.at.label()).transpose()?.map(|name| name.text.into_owned());
        self.at.eat(":");
        let mutable = self.at.eat("mut");
        Ok(HeapField { ty: self.ty()?, mutable, name })
    }

    pub(super) fn defined_heap_type(&mut self) -> Parsed<HeapType> {
        let name = self.at.name(Kind::TypeName, "a heap type, such as `$name`")?;
        let undefined = || name.error(|name| Cause::Undefined(format!("the heap type {name}")));
        self.heap_names.get(&name.text).copied().ok_or_else(undefined)
    }

    /// The type of a reference, if one starts here.
    pub(super) fn reference_type(&mut self) -> Parsed<Option<Type>> {
        if !self.at.eat("ref") {
            return Ok(ABSTRACT
                .iter()
                .find(|(_, _, short)| self.at.eat(short))
                .map(|(heap, ..)| heap.nullable()));
        }
        let nullable = self.at.eat("null");
        let heap = match ABSTRACT.iter().find(|(_, name, _)| self.at.eat(name)) {
            Some(&(heap, ..)) => heap,
            None => self.defined_heap_type()?,
        };
        Ok(Some(Type::reference(heap, nullable)))
    }

    /// The `type $name` after a signature, if there is one.
    pub(super) fn stated_heap_type(&mut self) -> Parsed<Option<HeapType>> {
        self.at.eat("type").then(|| self.defined_heap_type()).transpose()
    }
}
