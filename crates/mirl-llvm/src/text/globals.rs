//! Reads globals and aliases: up to their contents at first, and the rest once every symbol is known.

use mirl_ir::Type;

use super::linkage::{comdat_name, qualifiers};
use super::outline::Named;
use super::types::TypeNames;
use super::{Cursor, File, Parser, unescape, unescaped};
use crate::error::{Error, Result};
use crate::index::{
    Contents, Declared, Declarer, Defined, Form, Global, GlobalHeader, GlobalKind, Image, Index,
};
use crate::name::Name;
use crate::vocabulary::Class;

/// The globals that are read up to their contents.
#[derive(Default)]
pub(super) struct Globals<'a> {
    declared: Vec<Declared>,
    /// By number: the name, and the text that is left.
    rests: Vec<(Name<'a>, Cursor<'a>)>,
}

impl<'a> File<'a> {
    pub(super) fn declare_globals(
        &mut self,
        all: &[Named<'a>],
        declarer: &mut Declarer<'_>,
    ) -> Result<Globals<'a>> {
        let (mut globals, mut names) = (Globals::default(), TypeNames::new(&self.type_names));
        for (number, global) in all.iter().enumerate() {
            let Named { name, at, mut cursor } = *global;
            let (qualifiers, start) = (qualifiers(&mut cursor)?, cursor);
            let kind = match cursor.word() {
                word @ (b"global" | b"constant") => {
                    let ty = cursor.ty(declarer.types(), &mut names)?;
                    GlobalKind::Variable { ty, is_constant: word == b"constant" }
                }
                b"alias" => {
                    cursor.result_type(declarer.types(), &mut names)?;
                    cursor.skip_brackets(b'(', b')')?;
                    cursor.expect(b',').map(|()| GlobalKind::Alias)?
                }
                b"ifunc" => return Err(start.unsupported("an")),
                _ => return Err(start.expected("`global`, `constant` or `alias`")),
            };
            globals.rests.push((name, global.cursor.moved_to(cursor.offset())));
            let declared = unescaped(name, |name| {
                declarer.global(GlobalHeader { name, at, qualifiers, kind, number })
            })?;
            if let Some(symbol) = declared.as_ref().and_then(Declared::symbol)
                && self.globals.insert(name, Global::Symbol(symbol)).is_some()
            {
                return Err(Error::redefined(at, '@', name));
            }
            globals.declared.extend(declared);
        }
        Ok(globals)
    }

    pub(super) fn define_globals(&self, globals: &Globals<'a>, index: &mut Index) -> Result<()> {
        index.define_globals(&globals.declared, &self.nodes, |index, batch| {
            let mut parser = Parser::new(self, index);
            let define = |global: &&Declared| {
                let (name, cursor) = globals.rests[global.number];
                parser.start_constant(cursor);
                let contents = read_contents(&mut parser, global.form)?;
                read_suffixes(parser.cursor, name, contents)
            };
            batch.iter().map(define).collect()
        })
    }
}

fn read_contents(parser: &mut Parser<'_>, form: Form) -> Result<Contents> {
    Ok(match form {
        Form::Nothing => Contents::Nothing,
        Form::Data(ty) => {
            let mut image = Image::default();
            parser.write(&mut image, ty)?;
            Contents::Data(image.finish())
        }
        Form::Scalar(ty) => Contents::Scalar(parser.resolved(ty)?),
        Form::Aliasee => {
            // Only a plain name has its type before it.
            parser.cursor.eat_keyword("ptr");
            Contents::Scalar(parser.resolved(Type::PTR)?)
        }
    })
}

/// Reads what follows the contents of a global.
fn read_suffixes<'a>(
    mut cursor: Cursor<'a>,
    name: Name<'a>,
    contents: Contents,
) -> Result<Defined> {
    let (mut comdat, mut align, mut section) = (None, None, None);
    while cursor.eat_operand_comma() {
        let start = cursor;
        match cursor.word() {
            b"align" => align = Some(cursor.required_alignment()?),
            b"comdat" => comdat = Some(comdat_name(&mut cursor, name)?.into_owned()),
            b"section" => section = Some(unescape(cursor.string()?).into_owned()),
            b"partition" | b"code_model" => _ = cursor.string()?,
            b"" => return Err(start.expected("a property of a global")),
            word => Class::GlobalAttribute.admit(word, start.offset())?,
        }
    }
    let mut described = Vec::new();
    while cursor.eat(b',') {
        if let (b"dbg", node) = cursor.attachment()? {
            described.push(node);
        }
    }
    cursor.skip_call_attributes()?;
    cursor.expect_end()?;
    Ok(Defined { contents, align, section, comdat, described })
}
