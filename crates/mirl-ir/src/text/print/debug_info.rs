//! Writes the debug info that stand outside bodies.

use rustc_hash::FxHashSet;

use super::Printer;
use super::page::Page;
use super::types::unused_name;
use crate::debug::info::{ScopeInfo, VariableInfo};
use crate::debug::types::TypeInfo;
use crate::debug::{Language, Member, Type};
use crate::notes::{Anchor, DebugEntry, Notes};
use crate::text::quote::{self, string};
use crate::text::{ENCODINGS, LANGUAGES};

/// The given names of debug entries, and made-up ones for the others.
pub(super) struct DebugEntryNames<'a> {
    notes: &'a Notes,
    taken: FxHashSet<&'a str>,
}

impl<'a> DebugEntryNames<'a> {
    pub(super) fn new(notes: &'a Notes) -> Self {
        Self { notes, taken: notes.debug_names.values().map(String::as_str).collect() }
    }

    pub(super) fn get(&self, entry: DebugEntry) -> String {
        let id = match entry {
            _ if let Some(given) = self.notes.debug_names.get(&entry) => {
                return quote::name('!', given);
            }
            DebugEntry::File(id) => id.to_string(),
            DebugEntry::Type(id) => id.to_string(),
            DebugEntry::Scope(id) => id.to_string(),
            DebugEntry::Variable(id) => id.to_string(),
            DebugEntry::Call(id) => id.to_string(),
        };
        format!("!{}", unused_name(id, &self.taken))
    }
}

/// A space, `keyword` and the text for something that may be absent.
pub(super) fn clause<T>(keyword: &str, value: Option<T>, text: impl FnOnce(T) -> String) -> String {
    value
        .map(|value| {
            format!(" {keyword}{}{}", if keyword.is_empty() { "" } else { " " }, text(value))
        })
        .unwrap_or_default()
}

fn word_for<T: PartialEq>(table: &[(&'static str, T)], meaning: T) -> &'static str {
    table.iter().find(|(_, known)| *known == meaning).expect("the table is complete").0
}

impl Printer<'_> {
    pub(super) fn debug_info(&self, page: &mut Page<'_>) {
        let (info, names) = (self.module.debug(), &self.debug_names);
        if info.language != Language::default()
            || !info.directory.is_empty()
            || page.has_comments(Anchor::DebugUnit)
        {
            page.line(
                Anchor::DebugUnit,
                &format!(
                    "debug.unit {} {}",
                    word_for(&LANGUAGES, info.language),
                    string(&info.directory)
                ),
            );
        }
        for (file, path) in info.files.iter() {
            self.entry(page, DebugEntry::File(file), &format!("file {}", string(path)));
        }
        for (ty, stated) in info.types.iter() {
            self.type_info(page, ty, stated);
        }
        for (scope, stated) in info.scopes.iter() {
            self.entry(page, DebugEntry::Scope(scope), &self.scope_info(stated));
        }
        for (variable, stated) in info.variables.iter() {
            self.entry(page, DebugEntry::Variable(variable), &self.variable_info(stated));
        }
        for (position, global) in info.globals.values().enumerate() {
            let (symbol, ty, file) = (
                self.symbol(global.symbol),
                self.debug_type(global.ty),
                names.get(DebugEntry::File(global.file)),
            );
            let scope = clause("in", global.scope, |scope| names.get(DebugEntry::Scope(scope)));
            let text = format!(
                "debug.global {symbol} {} {ty} {file} {}{scope}",
                string(&global.name),
                global.line
            );
            page.line(Anchor::DebugGlobal(position), &text);
        }
    }

    fn entry(&self, page: &mut Page<'_>, entry: DebugEntry, text: &str) {
        page.line(
            Anchor::DebugEntry(entry),
            &format!("{} = debug.{text}", self.debug_names.get(entry)),
        );
    }

    fn scope_info(&self, stated: &ScopeInfo) -> String {
        match stated {
            ScopeInfo::Block { parent, .. } => {
                format!("block {}", self.debug_names.get(DebugEntry::Scope(*parent)))
            }
            ScopeInfo::Function(function) => {
                let (file, ty) = (
                    self.debug_names.get(DebugEntry::File(function.file)),
                    clause("", function.ty, |ty| self.debug_type(ty)),
                );
                format!("function {} {file} {}{ty}", string(&function.name), function.line)
            }
        }
    }

    fn variable_info(
        &self,
        VariableInfo { name, ty, scope, line, position }: &VariableInfo,
    ) -> String {
        let kind = position.map_or("local".to_owned(), |position| format!("param {position}"));
        format!(
            "{kind} {} {} {} {line}",
            string(name),
            self.debug_type(*ty),
            self.debug_names.get(DebugEntry::Scope(*scope))
        )
    }

    fn type_info(&self, page: &mut Page<'_>, ty: Type, stated: &TypeInfo) {
        let number = |number: &Option<u64>| clause("", *number, |number| number.to_string());
        let text = match stated {
            TypeInfo::Base { name, encoding, size } => {
                format!("base {} {} {size}", string(name), word_for(&ENCODINGS, *encoding))
            }
            TypeInfo::Pointer(to) => format!("pointer {}", self.debug_type(*to)),
            TypeInfo::Constant(of) => format!("const {}", self.debug_type(*of)),
            TypeInfo::Volatile(of) => format!("volatile {}", self.debug_type(*of)),
            TypeInfo::Alias { name, of } => {
                format!("alias {} {}", string(name), self.debug_type(*of))
            }
            TypeInfo::Array { element, length } => {
                format!("array {}{}", self.debug_type(*element), number(length))
            }
            TypeInfo::Function { params, result, variadic } => {
                let params: Vec<_> = params.iter().map(|&param| self.debug_type(param)).collect();
                let result = clause("->", *result, |result| self.debug_type(result));
                format!(
                    "signature ({}){}{result}",
                    params.join(", "),
                    if *variadic { " ..." } else { "" }
                )
            }
            TypeInfo::Record { name, is_union, size, members } => {
                let head = format!(
                    "{} {}{}",
                    if *is_union { "union" } else { "struct" },
                    string(name),
                    number(size)
                );
                return self.debug_list(
                    page,
                    ty,
                    &head,
                    members.iter().map(|member| self.member(member)),
                );
            }
            TypeInfo::Enum { name, base, cases } => {
                let head = format!("enum {} {}", string(name), self.debug_type(*base));
                return self.debug_list(
                    page,
                    ty,
                    &head,
                    cases.iter().map(|(name, value)| format!("{} {value}", string(name))),
                );
            }
        };
        self.entry(page, DebugEntry::Type(ty), &text);
    }

    fn debug_list(
        &self,
        page: &mut Page<'_>,
        ty: Type,
        head: &str,
        items: impl Iterator<Item = String>,
    ) {
        let items = items.enumerate().map(|(position, text)| (Anchor::Member(ty, position), text));
        page.list(
            Anchor::DebugEntry(DebugEntry::Type(ty)),
            &format!("{} = debug.{head} [", self.debug_type(ty)),
            items.collect(),
            "]",
        );
    }

    fn member(&self, Member { name, ty, offset, bits }: &Member) -> String {
        let bits = clause("bits", *bits, |(first, width)| format!("{first} {width}"));
        format!("{} {} {offset}{bits}", string(name), self.debug_type(*ty))
    }

    fn debug_type(&self, ty: impl Into<Option<Type>>) -> String {
        ty.into().map_or("void".to_owned(), |ty| self.debug_names.get(DebugEntry::Type(ty)))
    }
}
