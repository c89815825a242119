//! Declares types and functions. All are declared before any body is built, so calls may go in any direction.

use std::collections::HashMap;
use std::rc::Rc;

use mirl::debug::File;
use mirl::{Import, Linkage, Module, Symbol};

use crate::syntax::{Form, Kind};
use crate::types::{Function, Struct, Ty};
use crate::{Result, heap};

pub(crate) struct Items {
    pub(crate) file: File,
    /// The runtime's function that takes bytes from the heap.
    pub(crate) allocate: Symbol,
    pub(crate) types: HashMap<String, Ty>,
    /// The variant of each case, and its position there.
    pub(crate) cases: HashMap<String, (Ty, u32)>,
    pub(crate) functions: HashMap<String, (Symbol, Ty)>,
}

type Params = Vec<(String, Ty)>;

/// A function whose body is yet to be built.
pub(crate) struct Definition<'a> {
    pub(crate) name: &'a Form,
    pub(crate) symbol: Symbol,
    pub(crate) function: Rc<Function>,
    pub(crate) params: Params,
    pub(crate) body: &'a [Form],
}

impl Items {
    pub(crate) fn new(module: &mut Module, file: File) -> Result<Self> {
        let allocate = heap::add_runtime(module)?;
        let types = [("int".to_owned(), Ty::int(module)), ("str".to_owned(), Ty::str(module))];
        let (cases, functions) = Default::default();
        Ok(Self { file, allocate, types: types.into(), cases, functions })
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
                self.types.insert(own.name.clone(), Ty::of_struct(module, own)?);
            }
            ("variant", [name, cases @ ..]) => self.declare_variant(module, name, cases)?,
            ("extern", [name, params, result]) => {
                let function = self.function_type(module, params, result)?;
                self.declare_function(module, name, Linkage::Import, function)?;
            }
            ("import", [from, name, params, result]) => {
                let function = self.function_type(module, params, result)?;
                let symbol = self.declare_function(module, name, Linkage::Import, function)?;
                module.declaration_mut(symbol).import =
                    Some(Import::new(from.name()?, name.name()?));
            }
            (keyword @ ("fn" | "local"), [name, params, result, body @ ..]) => {
                let (params, function) = self.header(module, params, result)?;
                let linkage = if keyword == "fn" { Linkage::Export } else { Linkage::Local };
                let symbol = self.declare_function(module, name, linkage, function.clone())?;
                return Ok(Some(Definition { name, symbol, function, params, body }));
            }
            _ => return form.fail("expected a type or a function"),
        }
        Ok(None)
    }

    /// The parameters of a function or a lambda, and its type.
    pub(crate) fn header(
        &self,
        module: &mut Module,
        params: &Form,
        result: &Form,
    ) -> Result<(Params, Rc<Function>)> {
        let named = self.typed_names(module, params.list()?)?;
        let params = named.iter().map(|(_, ty)| ty.clone()).collect();
        Ok((named, Rc::new(Function { params, result: self.ty(module, result)?, variadic: false })))
    }

    fn declare_variant(&mut self, module: &mut Module, name: &Form, cases: &[Form]) -> Result<()> {
        let mut own = Struct { name: self.fresh(name)?, fields: Vec::new() };
        for case in cases {
            let (name, fields) = case.split()?;
            let fields =
                Struct { name: name.to_owned(), fields: self.typed_names(module, fields)? };
            own.fields.push((name.to_owned(), Ty::of_struct(module, fields)?));
        }
        let ty = Ty::of_variant(module, own)?;
        self.types.insert(name.name()?.to_owned(), ty.clone());
        for (position, case) in (0..).zip(cases) {
            self.cases.insert(self.fresh(&case.list()?[0])?, (ty.clone(), position));
        }
        Ok(())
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
        if self.types.contains_key(name)
            || self.cases.contains_key(name)
            || self.functions.contains_key(name)
        {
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
        match form.split()? {
            ("ref", [name]) => Ok(Ty::of_ref(module, name.name()?, self.types.get(name.name()?))),
            ("fn", [params, result]) => {
                let function = self.function_type(module, params, result)?;
                Ok(Ty::of_function(module, function))
            }
            ("closure", [params, result]) => {
                let function = self.function_type(module, params, result)?;
                Ty::of_closure(module, function)
            }
            _ => form.fail("expected a type"),
        }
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
