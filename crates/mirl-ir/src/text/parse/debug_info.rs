//! Reads the debug info that stand outside bodies.
//!
//! The first pass gives each name the next id of its kind. The second adds the entries in the same order, so
//! they get those ids, and any of them may be named before it is defined.

use std::borrow::Cow;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Parser;
use crate::debug::types::TypeInfo;
use crate::debug::{File, Member, Scope, Type, Variable};
use crate::notes::{Anchor, DebugEntry};
use crate::text::error::{Cause, Parsed};
use crate::text::lexer::Kind;
use crate::text::{ENCODINGS, LANGUAGES};

#[derive(Default)]
pub(super) struct DebugEntryNames<'a> {
    pub(super) known: FxHashMap<Cow<'a, str>, DebugEntry>,
    /// How many files, types, scopes and variables have been declared.
    counts: [usize; 4],
    has_unit: bool,
}

impl DebugEntryNames<'_> {
    fn next<Id: EntityRef>(&mut self, kind: usize) -> Id {
        self.counts[kind] += 1;
        Id::new(self.counts[kind] - 1)
    }
}

/// Defines a method that reads the name of an entry of one kind.
macro_rules! references {
    ($($method:ident $kind:ident $what:literal;)*) => {$(
        pub(super) fn $method(&mut self) -> Parsed<$kind> {
            let name = self.at.name(Kind::DebugEntry, concat!($what, ", such as `!name`"))?;
            match self.debug_names.known.get(&name.text) {
                Some(&DebugEntry::$kind(id)) => Ok(id),
                Some(_) => Err(name.error(|name| Cause::WrongFact(name, $what))),
                None => Err(name.error(Cause::Undefined)),
            }
        }
    )*};
}

impl Parser<'_> {
    references! {
        debug_file File "a file";
        debug_type Type "a debug type";
        debug_scope Scope "a scope";
        debug_variable Variable "a variable";
    }

    /// Declares the name that the statement defines, if it does, and does not move.
    pub(super) fn declare_fact(&mut self) -> Parsed<()> {
        let mut at = self.at;
        if at.kind() != Kind::DebugEntry {
            return Ok(());
        }
        let name = at.name(Kind::DebugEntry, "a name")?;
        at.expect("=")?;
        let entry = match at.text() {
            "debug.file" => DebugEntry::File(self.debug_names.next(0)),
            "debug.function" | "debug.block" => DebugEntry::Scope(self.debug_names.next(2)),
            "debug.local" | "debug.param" => DebugEntry::Variable(self.debug_names.next(3)),
            _ => DebugEntry::Type(self.debug_names.next(1)),
        };
        self.module.notes_mut().debug_names.insert(entry, name.text.to_string());
        self.debug_names
            .known
            .insert(name.text.clone(), entry)
            .map_or(Ok(()), |_| Err(name.error(Cause::Duplicate)))
    }

    pub(super) fn debug_statement(&mut self) -> Parsed<()> {
        let start = self.at;
        let anchor = match self.at.advance() {
            "debug.unit" if std::mem::replace(&mut self.debug_names.has_unit, true) => {
                return Err(Cause::Repeated("`debug.unit`".to_owned()).at(start.offset()));
            }
            "debug.unit" => self.debug_unit()?,
            "debug.global" => self.debug_global()?,
            _ if start.kind() == Kind::DebugEntry => {
                self.at.expect("=").and_then(|()| self.entry()).map(Anchor::DebugEntry)?
            }
            _ => {
                return Err(start.expected("`debug.unit`, `debug.global` or a name such as `!int`"));
            }
        };
        self.mark(start, None, anchor);
        Ok(())
    }

    fn debug_unit(&mut self) -> Parsed<Anchor> {
        let language = self.keyword(&LANGUAGES, "`c`, `cpp` or `rust`")?;
        let directory = self.at.string()?;
        self.module.debug_mut().set_language(language);
        self.module.debug_mut().set_directory(&directory);
        Ok(Anchor::DebugUnit)
    }

    fn debug_global(&mut self) -> Parsed<Anchor> {
        let (symbol, name, ty) = (self.symbol()?, self.at.string()?, self.debug_type()?);
        let (file, line) = (self.debug_file()?, self.at.number()?);
        let scope = self.at.eat("in").then(|| self.debug_scope()).transpose()?;
        self.module.debug_mut().global(symbol, &name, ty, file, line, scope);
        Ok(Anchor::DebugGlobal(self.module.debug().globals.len() - 1))
    }

    fn entry(&mut self) -> Parsed<DebugEntry> {
        let start = self.at;
        Ok(match self.at.advance() {
            "debug.file" => {
                let path = self.at.string()?;
                DebugEntry::File(self.module.debug_mut().file(&path))
            }
            "debug.function" => {
                let (name, file, line) = (self.at.string()?, self.debug_file()?, self.at.number()?);
                let ty =
                    (self.at.kind() == Kind::DebugEntry).then(|| self.debug_type()).transpose()?;
                DebugEntry::Scope(self.module.debug_mut().function(&name, file, line, ty))
            }
            "debug.block" => DebugEntry::Scope(self.debug_block()?),
            kind @ ("debug.local" | "debug.param") => {
                let position = (kind == "debug.param").then(|| self.at.number()).transpose()?;
                let (name, ty) = (self.at.string()?, self.debug_type()?);
                let (scope, line, info) =
                    (self.debug_scope()?, self.at.number()?, self.module.debug_mut());
                DebugEntry::Variable(match position {
                    Some(position) => info.parameter(position, &name, ty, scope, line),
                    None => info.local(&name, ty, scope, line),
                })
            }
            _ => {
                self.at = start;
                let ty = self.type_info()?;
                DebugEntry::Type(self.module.debug_mut().types.push(ty))
            }
        })
    }

    fn debug_block(&mut self) -> Parsed<Scope> {
        let (start, parent) = (self.at, self.debug_scope()?);
        if !self.module.debug().scopes.is_valid(parent) {
            return Err(start.expected("a scope that is defined further up"));
        }
        Ok(self.module.debug_mut().block(parent))
    }

    fn type_info(&mut self) -> Parsed<TypeInfo> {
        let start = self.at;
        Ok(match self.at.advance() {
            "debug.base" => TypeInfo::Base {
                name: self.at.string()?,
                encoding: self.keyword(&ENCODINGS, "an encoding, such as `signed` or `float`")?,
                size: self.at.number()?,
            },
            "debug.pointer" => TypeInfo::Pointer(self.debug_type_or_void()?),
            "debug.const" => TypeInfo::Constant(self.debug_type_or_void()?),
            "debug.volatile" => TypeInfo::Volatile(self.debug_type_or_void()?),
            "debug.alias" => {
                TypeInfo::Alias { name: self.at.string()?, of: self.debug_type_or_void()? }
            }
            "debug.array" => {
                TypeInfo::Array { element: self.debug_type()?, length: self.optional_number()? }
            }
            kind @ ("debug.struct" | "debug.union") => TypeInfo::Record {
                is_union: kind == "debug.union",
                name: self.at.string()?,
                size: self.optional_number()?,
                members: self.debug_list(Self::member)?,
            },
            "debug.enum" => TypeInfo::Enum {
                name: self.at.string()?,
                base: self.debug_type()?,
                cases: self.debug_list(|parser| Ok((parser.at.string()?, parser.at.number()?)))?,
            },
            "debug.signature" => self.debug_signature()?,
            _ => {
                return Err(
                    start.expected("a kind of debug info, such as `debug.file` or `debug.struct`")
                );
            }
        })
    }

    fn debug_signature(&mut self) -> Parsed<TypeInfo> {
        let params = self.list("(", ")", Self::debug_type)?;
        let variadic = self.at.eat("...");
        let result = self.at.eat("->").then(|| self.debug_type()).transpose()?;
        Ok(TypeInfo::Function { params, result, variadic })
    }

    /// The members or cases of the type that is being read.
    fn debug_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let (owner, mut positions) = (self.module.debug().types.next_key(), 0..);
        self.list("[", "]", |parser| {
            parser.mark(parser.at, None, Anchor::Member(owner, positions.next().unwrap_or(0)));
            item(parser)
        })
    }

    fn member(&mut self) -> Parsed<Member> {
        let mut member = Member::new(&self.at.string()?, self.debug_type()?, self.at.number()?);
        member.bits = self.pair_after("bits")?;
        Ok(member)
    }

    /// The two numbers after `keyword`, if that is there.
    pub(super) fn pair_after(&mut self, keyword: &str) -> Parsed<Option<(u32, u32)>> {
        self.at.eat(keyword).then(|| Ok((self.at.number()?, self.at.number()?))).transpose()
    }

    fn debug_type_or_void(&mut self) -> Parsed<Option<Type>> {
        (!self.at.eat("void")).then(|| self.debug_type()).transpose()
    }

    fn optional_number(&mut self) -> Parsed<Option<u64>> {
        (self.at.kind() == Kind::Number).then(|| self.at.number()).transpose()
    }

    fn keyword<T: Copy>(&mut self, table: &[(&str, T)], what: &str) -> Parsed<T> {
        let found = table.iter().find(|(word, _)| self.at.eat(word));
        found.map(|&(_, meaning)| meaning).ok_or_else(|| self.at.expected(what))
    }
}
