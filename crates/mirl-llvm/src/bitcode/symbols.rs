//! Decodes the records of variables, aliases and functions.

use mirl_ir::{Linkage, Signature, Type};

use super::budget::Budget;
use super::codes::{alignment, convention, inst, module, unknown};
use super::constants::{Constants, Kind};
use super::expand::Expander;
use super::metadata::Attachments;
use super::outline::{Entity, Outline};
use super::{File, FunctionBody};
use crate::attributes::required_alignment;
use crate::error::{Error, Result};
use crate::index::{
    Contents, Declared, Declarer, Defined, Form, FunctionHeader, GlobalHeader, GlobalKind, Image,
    Index, Qualifiers, Resolved,
};
use crate::name::Name;
use crate::translate::Emitter;
use crate::types::admit_address_space;
use crate::vocabulary::Class;

/// The positions of the fields of a variable.
mod variable {
    pub(super) const TYPE: usize = 0;
    /// Whether it is constant in the lowest bit, and its address space from the third on.
    pub(super) const FLAGS: usize = 1;
    /// One more than the number of its constant, or zero.
    pub(super) const INITIALIZER: usize = 2;
    pub(super) const LINKAGE: usize = 3;
    pub(super) const ALIGNMENT: usize = 4;
    pub(super) const SECTION: usize = 5;
    pub(super) const VISIBILITY: usize = 6;
    pub(super) const THREAD_LOCAL: usize = 7;
    pub(super) const UNNAMED_ADDRESS: usize = 8;
    pub(super) const EXTERNALLY_INITIALIZED: usize = 9;
    pub(super) const COMDAT: usize = 11;
    pub(super) const SANITIZERS: usize = 16;
}

/// The positions of the fields of a function.
mod function {
    pub(super) const TYPE: usize = 0;
    pub(super) const CONVENTION: usize = 1;
    pub(super) const IS_DECLARATION: usize = 2;
    pub(super) const LINKAGE: usize = 3;
    pub(super) const ATTRIBUTES: usize = 4;
    pub(super) const VISIBILITY: usize = 7;
    pub(super) const GC: usize = 8;
    pub(super) const UNNAMED_ADDRESS: usize = 9;
    pub(super) const PROLOGUE: usize = 10;
    pub(super) const COMDAT: usize = 12;
    pub(super) const PREFIX: usize = 13;
    pub(super) const PERSONALITY: usize = 14;
    pub(super) const ADDRESS_SPACE: usize = 16;
}

/// The positions of the fields of an alias.
mod alias {
    pub(super) const ADDRESS_SPACE: usize = 1;
    pub(super) const ALIASEE: usize = 2;
    pub(super) const LINKAGE: usize = 3;
    pub(super) const VISIBILITY: usize = 4;
    pub(super) const THREAD_LOCAL: usize = 6;
    pub(super) const UNNAMED_ADDRESS: usize = 7;
}

/// The bit of `sanitize_memtag` among a variable's sanitizers.
const MEMORY_TAGGING: u32 = 4;

impl File<'_> {
    /// Declares the symbols in the order in which LLVM prints and numbers them, and makes them the first constants.
    pub(super) fn declare(
        &mut self,
        outline: &Outline<'_>,
        declarer: &mut Declarer<'_>,
    ) -> Result<Vec<Declared>> {
        let (mut kinds, mut globals, mut unnamed) =
            (vec![None; outline.entities.len()], Vec::new(), 0..);
        self.check_sizes(outline)?;
        for code in [module::VARIABLE, module::ALIAS, module::FUNCTION] {
            for (number, entity) in
                outline.entities.iter().enumerate().filter(|(_, entity)| entity.code == code)
            {
                let name = match entity.name {
                    [] => Name::Number(unnamed.next().unwrap_or(0)),
                    name => Name::Text(name),
                };
                kinds[number] = if code == module::FUNCTION {
                    let in_function = |error: Error| error.in_function(&name.to_string());
                    self.declare_function(outline, number, name, declarer).map_err(in_function)?
                } else {
                    let header = self.global_header(entity, number, name)?;
                    let (space, declared) =
                        (header.qualifiers.address_space as u32, declarer.global(header)?);
                    let symbol = declared.as_ref().and_then(Declared::symbol);
                    globals.extend(declared);
                    symbol.map(|symbol| Kind::Symbol(symbol, space))
                };
            }
        }
        for (kind, entity) in kinds.into_iter().zip(&outline.entities) {
            let kind = kind.unwrap_or_else(|| self.constants.reserved(entity.name));
            self.constants.push_global(kind);
        }
        match outline.bodies.get(self.bodies.len()) {
            Some(extra) => Err(Error::malformed(extra.start, "a body belongs to no function")),
            None => Ok(globals),
        }
    }

    /// Any number of symbols may share one long name, section or list of parameters, and each would get a copy.
    fn check_sizes(&self, outline: &Outline<'_>) -> Result<()> {
        let mut budget = Budget::of_symbols(self.container.bytes);
        for &Entity { code, at, name, ref fields } in &outline.entities {
            let shared = match code {
                module::VARIABLE => {
                    let names = [
                        outline.section(fields[variable::SECTION], at)?,
                        outline.comdat(fields[variable::COMDAT], at)?,
                    ];
                    names.into_iter().flatten().map(<[u8]>::len).sum()
                }
                module::FUNCTION => {
                    self.types.function(fields[function::TYPE].into(), at)?.params.len()
                }
                _ => 0,
            };
            budget.spend(name.len() + shared, at)?;
        }
        Ok(())
    }

    fn global_header<'h>(
        &self,
        entity: &Entity<'_>,
        number: usize,
        name: Name<'h>,
    ) -> Result<GlobalHeader<'h>> {
        let Entity { at, fields, .. } = *entity;
        if entity.code == module::ALIAS {
            let mut qualifiers =
                qualifiers(entity, [alias::LINKAGE, alias::VISIBILITY, alias::UNNAMED_ADDRESS])?;
            qualifiers.thread_local = fields[alias::THREAD_LOCAL] != 0;
            admit_address_space(fields[alias::ADDRESS_SPACE].into(), at)?;
            return Ok(GlobalHeader { name, at, qualifiers, kind: GlobalKind::Alias, number });
        }
        let mut qualifiers = qualifiers(
            entity,
            [variable::LINKAGE, variable::VISIBILITY, variable::UNNAMED_ADDRESS],
        )?;
        qualifiers.thread_local = fields[variable::THREAD_LOCAL] != 0;
        qualifiers.externally_initialized = fields[variable::EXTERNALLY_INITIALIZED] != 0;
        qualifiers.address_space = (fields[variable::FLAGS] >> 2).into();
        if fields[variable::INITIALIZER] == 0 && !qualifiers.is_external() {
            qualifiers.linkage = Some(Linkage::Import);
        }
        if fields[variable::SANITIZERS] & MEMORY_TAGGING != 0 {
            Class::GlobalAttribute.admit(b"sanitize_memtag", at)?;
        }
        let ty = self.types.value(fields[variable::TYPE].into(), at)?;
        let kind = GlobalKind::Variable { ty, is_constant: fields[variable::FLAGS] & 1 != 0 };
        Ok(GlobalHeader { name, at, qualifiers, kind, number })
    }

    /// `None` for an intrinsic that mirl lacks.
    fn declare_function(
        &mut self,
        outline: &Outline<'_>,
        number: usize,
        name: Name<'_>,
        declarer: &mut Declarer<'_>,
    ) -> Result<Option<Kind>> {
        let entity @ &Entity { at, fields, .. } = &outline.entities[number];
        let has_body = fields[function::IS_DECLARATION] == 0;
        if name.is_reserved() {
            let intrinsic = declarer.intrinsic(name, has_body, at)?.map(Kind::Intrinsic);
            return Ok(debug_record_code(entity.name).map(Kind::DebugIntrinsic).or(intrinsic));
        }
        let mut convention = convention(fields[function::CONVENTION].into(), at)?;
        admit_address_space(fields[function::ADDRESS_SPACE].into(), at)?;
        for (field, word) in
            [(function::GC, "gc"), (function::PREFIX, "prefix"), (function::PROLOGUE, "prologue")]
        {
            if fields[field] != 0 {
                return Err(Error::unsupported_word(at, "a function's", word.as_bytes()));
            }
        }
        let ty = u64::from(fields[function::TYPE]);
        let (stated, list) = (
            self.types.function(ty, at)?,
            self.attributes.list(fields[function::ATTRIBUTES].into(), at)?,
        );
        let (result, mut signature, mut noalias) =
            (self.types.result(stated.result, at)?, Signature::default(), Vec::new());
        declarer.types().start_signature(&mut signature, result, list.result.extension, at)?;
        signature.variadic = stated.is_variadic;
        for (position, &param) in stated.params.iter().enumerate() {
            let (attributes, first) = (list.param(position), signature.params.len() as u32);
            convention.add_param(attributes.swift_role);
            declarer.types().push_params(
                &mut signature.params,
                self.types.value(param, at)?,
                attributes.extension,
                at,
            )?;
            noalias.extend(
                (first..signature.params.len() as u32).filter(|_| attributes.is_unaliased()),
            );
        }
        let body = has_body.then_some(self.bodies.len());
        if let Some(body) = body {
            let block = *outline
                .bodies
                .get(body)
                .ok_or_else(|| Error::malformed(at, "its body is missing"))?;
            self.bodies.push(FunctionBody { block, value: number as u64, ty, first_node: 0 });
        }
        let symbol = declarer.function(FunctionHeader {
            name,
            at,
            qualifiers: qualifiers(
                entity,
                [function::LINKAGE, function::VISIBILITY, function::UNNAMED_ADDRESS],
            )?,
            convention,
            result,
            signature,
            noalias,
            attributes: self.attributes.of_function(list),
            comdat: outline.comdat(fields[function::COMDAT], at)?,
            has_personality: fields[function::PERSONALITY] != 0,
            body,
        })?;
        Ok(Some(Kind::Symbol(symbol, 0)))
    }

    pub(super) fn define_globals(
        &self,
        outline: &Outline<'_>,
        globals: &[Declared],
        attached: &Attachments,
        index: &mut Index,
    ) -> Result<()> {
        index.define_globals(globals, self, |index, batch| {
            let (own, mut code) = (Constants::default(), Emitter::new(index));
            let mut budget = Budget::of_symbols(self.container.bytes);
            let mut expander =
                Expander { file: self, own: &own, code: &mut code, budget: &mut budget, depth: 0 };
            batch.iter().map(|global| define(outline, global, attached, &mut expander)).collect()
        })
    }
}

fn define(
    outline: &Outline<'_>,
    global: &Declared,
    attached: &Attachments,
    expander: &mut Expander<'_, '_>,
) -> Result<Defined> {
    let Entity { at, fields, .. } = outline.entities[global.number];
    let initializer = u64::from(fields[variable::INITIALIZER]).wrapping_sub(1);
    expander.code.clear();
    expander.code.mark(at);
    let mut scalar = |id, ty| {
        let value = expander.value_of_type(id, ty)?;
        Resolved::of(expander.code, value).map(Contents::Scalar)
    };
    let contents = match global.form {
        Form::Aliasee => {
            return Ok(Defined {
                contents: scalar(fields[alias::ALIASEE].into(), Type::PTR)?,
                ..Defined::default()
            });
        }
        Form::Nothing => Contents::Nothing,
        Form::Scalar(ty) => scalar(initializer, ty)?,
        Form::Data(ty) => {
            let mut image = Image::default();
            expander.write(&mut image, initializer, ty)?;
            Contents::Data(image.finish())
        }
    };
    Ok(Defined {
        contents,
        align: alignment(fields[variable::ALIGNMENT].into())
            .map(|bytes| required_alignment(bytes, at))
            .transpose()?,
        section: outline.section(fields[variable::SECTION], at)?.map(<[u8]>::to_vec),
        comdat: outline.comdat(fields[variable::COMDAT], at)?.map(<[u8]>::to_vec),
        described: attached.get(&(global.number as u64)).cloned().unwrap_or_default(),
    })
}

/// What the `fields` for linkage, visibility and `unnamed_addr` say. Some linkages have an older number too.
fn qualifiers(entity: &Entity<'_>, fields: [usize; 3]) -> Result<Qualifiers> {
    let [linkage, visibility, unnamed_address] = fields.map(|field| entity.fields[field]);
    let mut qualifiers = Qualifiers {
        hidden: visibility == 1,
        unnamed_address: unnamed_address == 1,
        ..Qualifiers::default()
    };
    match linkage {
        // `external`
        0 | 5 | 6 | 15 => {}
        2 => qualifiers.appending = true,
        // `internal` and `private`
        3 | 9 | 13 | 14 => qualifiers.linkage = Some(Linkage::Local),
        7 => qualifiers.linkage = Some(Linkage::WeakImport),
        8 => (qualifiers.linkage, qualifiers.common) = (Some(Linkage::Weak), true),
        // `weak`, `weak_odr` and `linkonce`
        1 | 16 | 10 | 17 | 4 | 18 => qualifiers.linkage = Some(Linkage::Weak),
        11 | 19 => qualifiers.linkage = Some(Linkage::LinkOnce),
        12 => qualifiers.copy_of_import = true,
        _ => return Err(unknown("the linkage", linkage.into(), entity.at)),
    }
    Ok(qualifiers)
}

/// The code of the debug record that has taken the place of the intrinsic `name`, since LLVM 19.
fn debug_record_code(name: &[u8]) -> Option<u8> {
    match name {
        b"llvm.dbg.value" => Some(inst::DEBUG_VALUE as u8),
        b"llvm.dbg.declare" => Some(inst::DEBUG_DECLARE as u8),
        b"llvm.dbg.assign" => Some(inst::DEBUG_ASSIGN as u8),
        _ => None,
    }
}
