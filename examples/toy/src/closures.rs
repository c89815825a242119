//! Closures. Each is a pair: the address of its code, and that of a copy of the variables that it captures.

use mirl::{Aggregate, Record, Type, Value};

use crate::Result;
use crate::body::{Body, Typed};
use crate::items::Definition;
use crate::syntax::{Form, Kind};
use crate::types::Ty;

impl Body<'_> {
    pub(crate) fn lambda(
        &mut self,
        keyword: &Form,
        params: &Form,
        result: &Form,
        body: &[Form],
    ) -> Result<Typed> {
        let captured = self.captured(body);
        let module = self.builder.module();
        let (params, function) = self.items.header(module, params, result)?;
        let record = Record::new(captured.iter().map(|(_, (_, ty))| ty.ir));
        let captures = module.types_mut().intern(Aggregate::Struct(record))?;
        let ty = Ty::of_closure(module, function.clone())?;

        let symbol = module.declare_anonymous_function("lambda", function.closure_signature());
        let definition = Definition { name: keyword, symbol, function, params, body };
        let mut inner = Body::start(module, self.items, &definition)?;
        let address = inner.builder.block_params(inner.builder.entry_block())[0];
        let copies = inner.builder.load(captures, address);
        for (index, (name, (_, ty))) in (0..).zip(&captured) {
            let copy = inner.builder.extract(copies, index);
            inner.declare(name, keyword.line, (copy, ty.clone()));
        }
        inner.finish(&definition)?;

        let values: Vec<Value> = captured.iter().map(|(_, (value, _))| *value).collect();
        let copies = self.builder.make(captures, &values);
        let address =
            if values.is_empty() { self.builder.iconst(Type::PTR, 0) } else { self.boxed(copies) };
        let code = self.builder.address(symbol, 0);
        Ok((self.builder.make(ty.ir, &[code, address]), ty))
    }

    /// The variables in sight that `body` names, with their present values.
    fn captured(&mut self, body: &[Form]) -> Vec<(String, Typed)> {
        let mut names: Vec<String> = self.locals.iter().map(|local| local.0.clone()).collect();
        names.retain(|name| mentions(body, name));
        names.sort();
        names.dedup();
        let capture = |name: String| {
            let (var, ty) = self.local(&name)?;
            Some((name, (self.builder.use_var(var), ty)))
        };
        names.into_iter().filter_map(capture).collect()
    }
}

fn mentions(forms: &[Form], wanted: &str) -> bool {
    forms.iter().any(|form| match &form.kind {
        Kind::Name(name) => name == wanted,
        Kind::List(inner) => mentions(inner, wanted),
        Kind::Number(_) | Kind::Text(_) => false,
    })
}
