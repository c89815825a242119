//! Closures, arrays and strings.

use mirl::{Opcode, Type, Value};
use toy::syntax::{Form, Kind};

use super::{Body, Typed};
use crate::Result;
use crate::types::{Record, Ty};

impl<'a> Body<'a> {
    /// A closure, which holds a copy of each local that its body names.
    pub(super) fn lambda(
        &mut self,
        params: &'a Form,
        result: &Form,
        forms: &'a [Form],
    ) -> Result<Typed> {
        let (params, result) = (self.program.params(params)?, self.program.ty(result)?);
        let ty = Ty::Fn(params.iter().map(|(_, ty)| ty.clone()).collect(), result.clone().into());
        let mut captured = self.locals.clone();
        captured.retain(|(name, ..)| mentions(forms, name));
        let fields = captured.iter().map(|(.., ty)| ty.clone()).collect();
        let record = Record { ty: ty.clone(), name: "lambda".to_owned(), tag: 0, fields };

        let module = self.builder.module();
        let signature = self.heap.code_signature(module, &ty)?;
        let code = module.declare_anonymous_function("lambda", signature);
        let (mut body, values) = Body::new(module, self.heap, self.program, code);
        let fields = body.heap.fields(&mut body.builder, values[0], &record)?;
        let names = captured.iter().map(|(name, _, ty)| (*name, ty.clone())).chain(params);
        for ((name, ty), &value) in names.zip(fields.iter().chain(&values[1..])) {
            body.declare(name, (value, ty))?;
        }
        body.finish(forms, &result)?;

        let fields: Vec<Value> =
            captured.iter().map(|&(_, var, _)| self.builder.use_var(var)).collect();
        Ok((self.heap.record(&mut self.builder, &record, Some(code), &fields)?, ty))
    }

    /// An array of `fill`, or else a string of zeros.
    pub(super) fn array(&mut self, length: &'a Form, fill: Option<&'a Form>) -> Result<Typed> {
        let length = self.checked(length, &Ty::Int)?;
        let (fill, ty) = match fill.map(|fill| self.expression(fill)).transpose()? {
            Some((fill, element)) => (fill, Ty::Array(element.into())),
            None => (self.builder.iconst(Type::I8, 0), Ty::Str),
        };
        Ok((self.heap.array(&mut self.builder, &ty, length, fill)?, ty))
    }

    pub(super) fn length(&mut self, array: &'a Form) -> Result<Typed> {
        let ((array, _), _) = self.indexed(array)?;
        Ok((self.heap.length(&mut self.builder, array), Ty::Int))
    }

    pub(super) fn get(&mut self, array: &'a Form, index: &'a Form) -> Result<Typed> {
        let (((array, ty), element), index) =
            (self.indexed(array)?, self.checked(index, &Ty::Int)?);
        let value = self.heap.get(&mut self.builder, &ty, array, index);
        Ok((self.widen(value), element))
    }

    pub(super) fn set(
        &mut self,
        array: &'a Form,
        index: &'a Form,
        value: &'a Form,
    ) -> Result<Typed> {
        let (((array, ty), element), index) =
            (self.indexed(array)?, self.checked(index, &Ty::Int)?);
        let value = self.checked(value, &element)?;
        let stored = if ty == Ty::Str {
            self.builder.convert(Opcode::Trunc, Type::I8, value)
        } else {
            value
        };
        self.heap.set(&mut self.builder, &ty, array, index, stored);
        Ok(self.int(0))
    }

    /// An array or a string, and the type of its elements.
    fn indexed(&mut self, form: &'a Form) -> Result<(Typed, Ty)> {
        let array = self.expression(form)?;
        match array.1.element().cloned() {
            Some(element) => Ok((array, element)),
            None => form.fail("this is no array"),
        }
    }
}

fn mentions(forms: &[Form], name: &str) -> bool {
    forms.iter().any(|form| match &form.kind {
        Kind::Name(own) => own == name,
        Kind::List(inner) => mentions(inner, name),
        Kind::Number(_) | Kind::Text(_) => false,
    })
}
