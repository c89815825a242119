//! Reads the headers of functions, and the groups of attributes that they name.

use std::borrow::Cow;

use mirl_ir::Signature;
use rustc_hash::FxHashMap;

use super::linkage::{comdat_name, qualifiers};
use super::outline::{Named, Outline};
use super::types::TypeNames;
use super::{Cursor, File, FunctionBody, unescaped};
use crate::attributes::FunctionAttributes;
use crate::error::{Error, Result};
use crate::index::{Declarer, FunctionHeader, Global};
use crate::name::Name;

type Groups<'a> = FxHashMap<Name<'a>, FunctionAttributes>;

/// What follows the parameters.
#[derive(Default)]
struct Suffixes<'a> {
    attributes: FunctionAttributes,
    comdat: Option<Cow<'a, [u8]>>,
    unnamed_address: bool,
    has_personality: bool,
}

impl<'a> File<'a> {
    pub(super) fn declare_functions(
        &mut self,
        outline: &Outline<'a>,
        declarer: &mut Declarer<'_>,
    ) -> Result<()> {
        let groups = outline.attribute_groups.iter().map(read_group).collect::<Result<Groups>>()?;
        self.nounwind_groups
            .extend(groups.iter().filter(|(_, it)| it.nounwind).map(|(name, _)| name));
        let mut names = TypeNames::new(&self.type_names);
        for function in &outline.functions {
            let (name, at, mut cursor) = (function.name, function.at, function.header);
            if name.is_reserved() {
                let intrinsic = declarer.intrinsic(name, function.body.is_some(), at)?;
                self.globals
                    .extend(intrinsic.map(|intrinsic| (name, Global::Intrinsic(intrinsic))));
                continue;
            }
            while cursor.peek() == b'!' {
                cursor.skip_attachment()?;
            }
            let mut qualifiers = qualifiers(&mut cursor)?;
            let (mut signature, mut noalias) = (Signature::default(), Vec::new());
            let mut convention = cursor.convention()?;
            let result = cursor.result(declarer.types(), &mut names, &mut signature)?;
            cursor.name(b'@')?;
            let params = function.header.moved_to(cursor.offset());
            cursor.parameters(
                declarer.types(),
                &mut names,
                &mut signature,
                |_, _, leaves, attributes| {
                    convention.add_param(attributes.swift_role);
                    noalias.extend(
                        leaves.filter(|_| attributes.is_unaliased()).map(|leaf| leaf as u32),
                    );
                },
            )?;
            let mut suffixes = Suffixes::default();
            while !cursor.at_end() {
                suffixes.read_one(&mut cursor, name, &groups)?;
            }
            qualifiers.unnamed_address |= suffixes.unnamed_address;
            let body = function.body.map(|_| self.bodies.len());
            self.bodies.extend(function.body.map(|text| FunctionBody { name, params, text }));
            let (attributes, comdat) = (&suffixes.attributes, suffixes.comdat.as_deref());
            let symbol = unescaped(name, |name| {
                declarer.function(FunctionHeader {
                    name,
                    at,
                    qualifiers,
                    convention,
                    result,
                    signature,
                    noalias,
                    attributes,
                    comdat,
                    has_personality: suffixes.has_personality,
                    body,
                })
            })?;
            if self.globals.insert(name, Global::Symbol(symbol)).is_some() {
                return Err(Error::redefined(at, '@', name));
            }
        }
        Ok(())
    }
}

fn read_group<'a>(group: &Named<'a>) -> Result<(Name<'a>, FunctionAttributes)> {
    let mut cursor = group.cursor;
    let mut attributes = FunctionAttributes::default();
    cursor.expect(b'{')?;
    while !cursor.eat(b'}') {
        cursor.function_attribute(&mut attributes)?;
    }
    cursor.expect_end()?;
    Ok((group.name, attributes))
}

impl<'a> Suffixes<'a> {
    fn read_one(
        &mut self,
        cursor: &mut Cursor<'a>,
        name: Name<'a>,
        groups: &Groups<'a>,
    ) -> Result<()> {
        match (cursor.peek(), cursor.peek_word()) {
            (b'!', _) => cursor.skip_attachment()?,
            (b'#', _) => {
                if let Some(group) = groups.get(&cursor.name(b'#')?) {
                    self.attributes.include(group);
                }
            }
            (_, b"addrspace") => cursor.expect_default_address_space()?,
            (_, b"gc" | b"prefix" | b"prologue") => return Err(cursor.unsupported("a function's")),
            (_, b"unnamed_addr") => self.unnamed_address = cursor.eat_keyword("unnamed_addr"),
            (_, b"local_unnamed_addr") => _ = cursor.word(),
            (_, b"comdat") => {
                cursor.word();
                self.comdat = Some(comdat_name(cursor, name)?);
            }
            // Code has no address, so neither its place nor its alignment can be seen.
            (_, b"align" | b"section" | b"partition") => {
                cursor.word();
                cursor.skip_token()?;
            }
            // The run time knows which routine to call.
            (_, b"personality") => {
                self.has_personality = cursor.eat_keyword("personality");
                cursor.leaf_type()?;
                cursor.eat(b'@');
                cursor.skip_token()?;
            }
            _ => cursor.function_attribute(&mut self.attributes)?,
        }
        Ok(())
    }
}
