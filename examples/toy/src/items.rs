//! Declares structs and functions. All are declared before any body is built, so calls may go in any direction.

use std::collections::HashMap;
use std::rc::Rc;

use mirl::{Linkage, Module, Symbol, Target};

use crate::Result;
use crate::syntax::{Form, Kind};
use crate::types::{Function, Struct, Ty};

pub(crate) struct Items {
    target: Target,
    pub(crate) types: HashMap<String, Ty>,
    pub(crate) functions: HashMap<String, (Symbol, Ty)>,
}

/// A function whose body is yet to be built.
pub(crate) struct Definition<'a> {
    pub(crate) name: &'a Form,
    pub(crate) symbol: Symbol,
    pub(crate) function: Rc<Function>,
    pub(crate) params: Vec<(String, Ty)>,
    pub(crate) body: &'a [Form],
}

impl Items {
    pub(crate) fn new(module: &mut Module, target: Target) -> Self {
        let types = [("int".to_owned(), Ty::int(module)), ("str".to_owned(), Ty::str(module))];
        Self { target, types: types.into(), functions: HashMap::new() }
    }

    pub(crate) fn declare<'a>(
        &mut self,
        module: &mut Module,
        form: &'a Form,
    ) -> Result<Option<Definition<'a>>> {
        match form.split()? {
            ("struct", [name, fields @ ..]) => {
                let own =
                    Struct { name: self.fresh(name)?, fields: self.typed_names(module, fields)? };
                self.types.insert(own.name.clone(), Ty::of_struct(module, &self.target, own)?);
            }
            ("extern", [name, params, result]) => {
                let function = self.function_type(module, params, result)?;
                self.declare_function(module, name, Linkage::Import, function)?;
            }
            ("fn", [name, params, result, body @ ..]) => {
                let params = self.typed_names(module, params.list()?)?;
                let function = Rc::new(Function {
                    params: params.iter().map(|(_, ty)| ty.clone()).collect(),
                    result: self.ty(module, result)?,
                    variadic: false,
                });
                let symbol =
                    self.declare_function(module, name, Linkage::Export, function.clone())?;
                return Ok(Some(Definition { name, symbol, function, params, body }));
            }
            _ => return form.fail("expected a `struct`, an `extern` or a `fn`"),
        }
        Ok(None)
    }

    fn declare_function(
        &mut self,
        module: &mut Module,
        name: &Form,
        linkage: Linkage,
        function: Rc<Function>,
    ) -> Result<Symbol> {
        let name = self.fresh(name)?;
        // The C library's `_start` knows `int main(void)` by this name.
        let link_name = if name == "main" { "__main_void" } else { &name };
        let symbol = module.declare_function(link_name, linkage, function.signature())?;
        self.functions.insert(name, (symbol, Ty::of_function(module, function)));
        Ok(symbol)
    }

    fn fresh(&self, form: &Form) -> Result<String> {
        let name = form.name()?;
        if self.types.contains_key(name) || self.functions.contains_key(name) {
            return form.fail(&format!("`{name}` is already declared"));
        }
        Ok(name.to_owned())
    }

    fn typed_names(&self, module: &mut Module, forms: &[Form]) -> Result<Vec<(String, Ty)>> {
        let typed_name = |form: &Form| match form.split()? {
            (name, [ty]) => Ok((name.to_owned(), self.ty(module, ty)?)),
            _ => form.fail("expected a name and a type"),
        };
        forms.iter().map(typed_name).collect()
    }

    fn ty(&self, module: &mut Module, form: &Form) -> Result<Ty> {
        if let Kind::Name(name) = &form.kind {
            return self
                .types
                .get(name)
                .cloned()
                .map_or_else(|| form.fail(&format!("`{name}` is no type")), Ok);
        }
        let ("fn", [params, result]) = form.split()? else { return form.fail("expected a type") };
        let function = self.function_type(module, params, result)?;
        Ok(Ty::of_function(module, function))
    }

    fn function_type(
        &self,
        module: &mut Module,
        params: &Form,
        result: &Form,
    ) -> Result<Rc<Function>> {
        let (params, variadic) = match params.list()? {
            [fixed @ .., Form { kind: Kind::Name(last), .. }] if last == "..." => (fixed, true),
            all => (all, false),
        };
        let params = params.iter().map(|form| self.ty(module, form)).collect::<Result<_>>()?;
        Ok(Rc::new(Function { params, result: self.ty(module, result)?, variadic }))
    }
}
