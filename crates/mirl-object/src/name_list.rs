//! Collects names in any order, and makes a `name` section of them.

use std::borrow::Cow;

use wasm_encoder::Encode;

use crate::coded::coded;

coded! {
    /// The subsections of the `name` section. As a `u8` each is its id.
    #[allow(missing_docs, reason = "each is called as what it names")]
    pub enum NameKind: "kind of name" {
        Module = 0 "MODULE",
        Function = 1 "FUNCTION",
        Local = 2 "LOCAL",
        Type = 4 "TYPE",
        Table = 5 "TABLE",
        Memory = 6 "MEMORY",
        Global = 7 "GLOBAL",
        ElementSegment = 8 "ELEM",
        DataSegment = 9 "DATA",
        Field = 10 "FIELD",
        Tag = 11 "TAG",
    }
}

impl NameKind {
    /// Whether the names are listed for each function or type.
    pub(crate) fn is_nested(self) -> bool {
        matches!(self, Self::Local | Self::Field)
    }
}

/// The names of a module. Of several for one item, the first stays.
#[derive(Debug, Default)]
pub struct NameList<'a>(Vec<Name<'a>>);

#[derive(Debug)]
pub(crate) struct Name<'a> {
    pub(crate) kind: NameKind,
    pub(crate) index: u32,
    /// The index of a local or a field, and otherwise 0.
    pub(crate) member: u32,
    pub(crate) text: Cow<'a, str>,
}

impl<'a> NameList<'a> {
    /// Names the item at `index` of its index space. That of the module is 0.
    pub fn add(&mut self, kind: NameKind, index: u32, text: impl Into<Cow<'a, str>>) {
        self.add_member(kind, index, 0, text);
    }

    /// Names a local of the function at `index`, or a field of the type there.
    pub fn add_member(
        &mut self,
        kind: NameKind,
        index: u32,
        member: u32,
        text: impl Into<Cow<'a, str>>,
    ) {
        self.0.push(Name { kind, index, member, text: text.into() });
    }

    /// What follows the name of the section. There are no bytes if there are no names.
    pub fn into_bytes(mut self) -> Vec<u8> {
        let key = |name: &Name<'_>| (name.kind as u8, name.index, name.member);
        self.0.sort_by_key(key);
        self.0.dedup_by_key(|name| key(name));
        let (mut section, mut contents) = (Vec::new(), Vec::new());
        for names in self.0.chunk_by(|a, b| a.kind == b.kind) {
            let kind = names[0].kind;
            contents.clear();
            if kind == NameKind::Module {
                names[0].text.encode(&mut contents);
            } else if kind.is_nested() {
                let scopes = names.chunk_by(|a, b| a.index == b.index);
                scopes.clone().count().encode(&mut contents);
                for scope in scopes {
                    scope[0].index.encode(&mut contents);
                    write_map(&mut contents, scope, |name| name.member);
                }
            } else {
                write_map(&mut contents, names, |name| name.index);
            }
            section.push(kind as u8);
            contents.as_slice().encode(&mut section);
        }
        section
    }
}

fn write_map(out: &mut Vec<u8>, names: &[Name<'_>], index: impl Fn(&Name<'_>) -> u32) {
    names.len().encode(out);
    for name in names {
        index(name).encode(out);
        name.text.encode(out);
    }
}
