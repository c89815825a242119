//! The declarations of a program: its variants and its functions, in any order.

use std::collections::HashMap;

use mirl::{Linkage, Module, Signature, Symbol, Tag};
use toy::syntax::{Form, Kind};

use crate::Result;
use crate::heap::Heap;
use crate::types::{Record, Ty, Variants};

/// The name and the type of each parameter.
pub(crate) type Params<'a> = Vec<(&'a str, Ty)>;

pub(crate) struct Function<'a> {
    pub(crate) symbol: Symbol,
    pub(crate) params: Params<'a>,
    pub(crate) result: Ty,
    pub(crate) body: &'a [Form],
}

pub(crate) struct Program<'a> {
    pub(crate) variants: Variants,
    pub(crate) cases: HashMap<&'a str, Record>,
    pub(crate) functions: HashMap<&'a str, Function<'a>>,
    /// The one kind of exception, which carries a string.
    pub(crate) error: Symbol,
    pub(crate) emit: Symbol,
}

impl<'a> Program<'a> {
    pub(crate) fn declare(
        module: &mut Module,
        heap: &mut dyn Heap,
        forms: impl Iterator<Item = &'a Form>,
    ) -> Result<Self> {
        let error = Tag::new([heap.ty(module, &Ty::Str)?]);
        let mut program = Self {
            variants: Variants::new(),
            cases: HashMap::new(),
            functions: HashMap::new(),
            error: module.declare_tag("sprig.error", Linkage::Local, error)?,
            emit: module.find("sprig.emit").ok_or("the runtime cannot write")?,
        };
        let (mut variants, mut functions) = (Vec::new(), Vec::new());
        for form in forms {
            match form.split()? {
                ("data", [name, cases @ ..]) if !cases.is_empty() => {
                    if program.variants.insert(name.name()?.to_owned(), Vec::new()).is_some() {
                        return name.fail("the type is already declared");
                    }
                    variants.push((name.name()?, cases));
                }
                ("fn", [name, params, result, body @ ..]) if !body.is_empty() => {
                    functions.push((name, params, result, body))
                }
                _ => return form.fail("expected a `data` with its cases, or a `fn` with its body"),
            }
        }
        variants.into_iter().try_for_each(|(name, cases)| program.declare_cases(name, cases))?;
        heap.declare(&program.variants);

        for (name, params, result, body) in functions {
            let (params, result) = (program.params(params)?, program.ty(result)?);
            let types =
                params.iter().map(|(_, ty)| heap.ty(module, ty)).collect::<Result<Vec<_>>>()?;
            let signature = Signature::new(types, [heap.ty(module, &result)?]);
            let name = program.unused(name)?;
            let symbol = module.declare_function(name, Linkage::Local, signature)?;
            program.functions.insert(name, Function { symbol, params, result, body });
        }
        Ok(program)
    }

    fn declare_cases(&mut self, variant: &str, cases: &'a [Form]) -> Result<()> {
        for (case, tag) in cases.iter().zip(0..) {
            let (_, fields) = case.split()?;
            let (name, fields) = (self.unused(&case.list()?[0])?, self.types(fields)?);
            let record =
                Record { ty: Ty::Data(variant.to_owned()), name: name.to_owned(), tag, fields };
            self.variants.entry(variant.to_owned()).or_default().push(record.clone());
            self.cases.insert(name, record);
        }
        Ok(())
    }

    /// A name that no case and no function has yet.
    fn unused(&self, form: &'a Form) -> Result<&'a str> {
        let name = form.name()?;
        let is_taken = self.cases.contains_key(name) || self.functions.contains_key(name);
        if is_taken { form.fail(&format!("`{name}` is already declared")) } else { Ok(name) }
    }

    pub(crate) fn params<'f>(&self, list: &'f Form) -> Result<Params<'f>> {
        let param = |form: &'f Form| match form.split()? {
            (name, [ty]) => Ok((name, self.ty(ty)?)),
            _ => form.fail("expected a name and a type"),
        };
        list.list()?.iter().map(param).collect()
    }

    pub(crate) fn ty(&self, form: &Form) -> Result<Ty> {
        match &form.kind {
            Kind::Name(name) if name == "int" => Ok(Ty::Int),
            Kind::Name(name) if name == "str" => Ok(Ty::Str),
            Kind::Name(name) if self.variants.contains_key(name) => Ok(Ty::Data(name.clone())),
            Kind::List(_) => match form.split()? {
                ("array", [element]) => Ok(Ty::Array(self.ty(element)?.into())),
                ("fn", [params, result]) => {
                    Ok(Ty::Fn(self.types(params.list()?)?, self.ty(result)?.into()))
                }
                _ => form.fail("this is no type"),
            },
            _ => form.fail("this is no type"),
        }
    }

    fn types(&self, forms: &[Form]) -> Result<Vec<Ty>> {
        forms.iter().map(|form| self.ty(form)).collect()
    }
}
