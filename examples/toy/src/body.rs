//! Checks the types in a function's body and builds its code, in one walk.

use mirl::debug::{self, File, Location, Scope};
use mirl::{Data, FunctionBuilder, Module, Opcode, Type, Value, Var};

use crate::Result;
use crate::items::{Definition, Items};
use crate::syntax::{Form, Kind};
use crate::types::{Shape, Ty};

/// What every expression gives.
type Typed = (Value, Ty);

struct Body<'a> {
    builder: FunctionBuilder<'a>,
    items: &'a Items,
    /// The variables in sight, the innermost last.
    locals: Vec<(String, Var, Ty)>,
    scope: Scope,
}

pub(crate) fn define(
    module: &mut Module,
    items: &Items,
    file: File,
    definition: &Definition<'_>,
) -> Result<()> {
    let Definition { name, symbol, function, params, body: forms } = definition;
    let described = function.describe(module);
    let scope = module.debug_mut().function(name.name()?, file, name.line, Some(described));

    let builder = FunctionBuilder::new(module, *symbol);
    let given = builder.block_params(builder.entry_block()).to_vec();
    let mut body = Body { builder, items, locals: Vec::new(), scope };
    for (position, ((param, ty), value)) in (0..).zip(params.iter().zip(given)) {
        let info = body.builder.module().debug_mut();
        let shown = info.parameter(position, param, ty.debug, scope, name.line);
        body.bind(param, shown, (value, ty.clone()));
    }
    let result = expect(forms.last().unwrap_or(name), body.sequence(forms)?, &function.result)?;
    body.builder.ret(&[result]);
    Ok(body.builder.finish()?)
}

fn expect(form: &Form, (value, found): Typed, wanted: &Ty) -> Result<Value> {
    if found == *wanted { Ok(value) } else { form.fail("this has the wrong type") }
}

impl Body<'_> {
    fn expression(&mut self, form: &Form) -> Result<Typed> {
        self.locate(form);
        match &form.kind {
            Kind::Number(number) => Ok(self.number(*number)),
            Kind::Text(text) => Ok(self.text(text)),
            Kind::Name(name) => self.named(form, name),
            Kind::List(forms) => match form.split()? {
                ("do", forms) => self.sequence(forms),
                ("set", [name, value]) => self.assign(name, value),
                ("if", [condition, then, otherwise]) => self.choose(condition, then, otherwise),
                ("while", [condition, body @ ..]) => self.repeat(condition, body),
                (".", [whole, field]) => self.field(whole, field),
                (name, [left, right]) if let Some(opcode) = operator(name) => {
                    self.operate(form, opcode, left, right)
                }
                (name, fields) if let Some(ty) = self.items.types.get(name) => {
                    self.construct(form, ty, fields)
                }
                (_, args) => self.call(&forms[0], args),
            },
        }
    }

    fn checked(&mut self, form: &Form, wanted: &Ty) -> Result<Value> {
        expect(form, self.expression(form)?, wanted)
    }

    fn locate(&mut self, form: &Form) {
        self.builder.set_location(Location::new(self.scope, form.line, form.column));
    }

    fn number(&mut self, number: i32) -> Typed {
        (self.builder.iconst(Type::I32, number.into()), self.items.types["int"].clone())
    }

    fn text(&mut self, text: &str) -> Typed {
        let data = Data::constant(format!("{text}\0").as_bytes(), 1);
        let symbol = self.builder.module().declare_anonymous_data(data);
        (self.builder.address(symbol, 0), self.items.types["str"].clone())
    }

    fn operate(&mut self, form: &Form, opcode: Opcode, left: &Form, right: &Form) -> Result<Typed> {
        let int = &self.items.types["int"];
        let (left, right) = (self.checked(left, int)?, self.checked(right, int)?);
        self.locate(form);
        let mut result = self.builder.binary(opcode, left, right);
        if self.builder.value_type(result) == Type::I1 {
            result = self.builder.convert(Opcode::Zext, Type::I32, result);
        }
        Ok((result, int.clone()))
    }
}

fn operator(name: &str) -> Option<Opcode> {
    Some(match name {
        "+" => Opcode::Add,
        "-" => Opcode::Sub,
        "*" => Opcode::Mul,
        "/" => Opcode::Sdiv,
        "<" => Opcode::Slt,
        "=" => Opcode::Eq,
        _ => return None,
    })
}

/// Variables.
impl Body<'_> {
    /// Gives the value of the last form, or zero. A `let` is seen up to the end.
    fn sequence(&mut self, forms: &[Form]) -> Result<Typed> {
        let (outer_locals, outer_scope) = (self.locals.len(), self.scope);
        let mut last = self.number(0);
        for form in forms {
            last = match form.split() {
                Ok(("let", [name, value])) => self.introduce(name, value)?,
                _ => self.expression(form)?,
            };
        }
        self.locals.truncate(outer_locals);
        self.scope = outer_scope;
        Ok(last)
    }

    fn introduce(&mut self, name: &Form, value: &Form) -> Result<Typed> {
        let (value, ty) = self.expression(value)?;
        let info = self.builder.module().debug_mut();
        self.scope = info.block(self.scope);
        let shown = info.local(name.name()?, ty.debug, self.scope, name.line);
        self.bind(name.name()?, shown, (value, ty.clone()));
        Ok((value, ty))
    }

    fn bind(&mut self, name: &str, shown: debug::Variable, (value, ty): Typed) {
        let var = self.builder.declare_var(ty.ir);
        self.builder.debug_var(shown, var);
        self.builder.def_var(var, value);
        self.locals.push((name.to_owned(), var, ty));
    }

    fn local(&self, name: &str) -> Option<(Var, Ty)> {
        self.locals.iter().rfind(|local| local.0 == name).map(|(_, var, ty)| (*var, ty.clone()))
    }

    fn named(&mut self, form: &Form, name: &str) -> Result<Typed> {
        if let Some((var, ty)) = self.local(name) {
            Ok((self.builder.use_var(var), ty))
        } else if let Some((symbol, ty)) = self.items.functions.get(name) {
            Ok((self.builder.address(*symbol, 0), ty.clone()))
        } else {
            form.fail(&format!("`{name}` is not declared"))
        }
    }

    fn assign(&mut self, name: &Form, value: &Form) -> Result<Typed> {
        let Some((var, ty)) = self.local(name.name()?) else {
            return name.fail("this is no variable");
        };
        let value = self.checked(value, &ty)?;
        self.builder.def_var(var, value);
        Ok((value, ty))
    }
}

/// Control flow.
impl Body<'_> {
    fn condition(&mut self, form: &Form) -> Result<Value> {
        let (zero, int) = self.number(0);
        let value = self.checked(form, &int)?;
        Ok(self.builder.binary(Opcode::Ne, value, zero))
    }

    fn choose(&mut self, condition: &Form, then: &Form, otherwise: &Form) -> Result<Typed> {
        let [then_block, else_block, join] = [(); 3].map(|()| self.builder.create_block());
        let condition = self.condition(condition)?;
        self.builder.brif(condition, then_block, &[], else_block, &[]);

        self.builder.switch_to_block(then_block);
        let (value, ty) = self.expression(then)?;
        self.builder.jump(join, &[value]);

        self.builder.switch_to_block(else_block);
        let value = self.checked(otherwise, &ty)?;
        self.builder.jump(join, &[value]);

        self.builder.switch_to_block(join);
        Ok((self.builder.append_block_param(join, ty.ir), ty))
    }

    fn repeat(&mut self, condition: &Form, body: &[Form]) -> Result<Typed> {
        let [test, turn, exit] = [(); 3].map(|()| self.builder.create_block());
        self.builder.jump(test, &[]);

        self.builder.switch_to_block(test);
        let condition = self.condition(condition)?;
        self.builder.brif(condition, turn, &[], exit, &[]);

        self.builder.switch_to_block(turn);
        self.sequence(body)?;
        self.builder.jump(test, &[]);

        self.builder.switch_to_block(exit);
        Ok(self.number(0))
    }
}

/// Structs and calls.
impl Body<'_> {
    fn construct(&mut self, form: &Form, ty: &Ty, forms: &[Form]) -> Result<Typed> {
        let Shape::Struct(own) = &ty.shape else { return form.fail("this is no struct") };
        let fields = self.arguments(form, forms, own.fields.iter().map(|(_, ty)| ty), false)?;
        Ok((self.builder.typed_instruction(Opcode::Make, ty.ir, &fields), ty.clone()))
    }

    fn field(&mut self, whole: &Form, field: &Form) -> Result<Typed> {
        let (value, ty) = self.expression(whole)?;
        let Shape::Struct(own) = &ty.shape else { return whole.fail("this is no struct") };
        let name = field.name()?;
        match (0..).zip(&own.fields).find(|(_, (known, _))| known == name) {
            Some((index, (_, ty))) => Ok((self.builder.extract(value, index), ty.clone())),
            None => field.fail(&format!("`{}` has no such field", own.name)),
        }
    }

    fn call(&mut self, callee: &Form, args: &[Form]) -> Result<Typed> {
        let name = callee.name()?;
        let (address, ty) = self.named(callee, name)?;
        let Shape::Function(own) = &ty.shape else { return callee.fail("this is no function") };
        let args = self.arguments(callee, args, own.params.iter(), own.variadic)?;
        let results = match self.local(name) {
            Some(_) => self.builder.call_indirect(&own.signature(), address, &args),
            None => self.builder.call(self.items.functions[name].0, &args),
        };
        Ok((results[0], own.result.clone()))
    }

    fn arguments<'t>(
        &mut self,
        user: &Form,
        forms: &[Form],
        mut types: impl ExactSizeIterator<Item = &'t Ty>,
        variadic: bool,
    ) -> Result<Vec<Value>> {
        if forms.len() < types.len() || forms.len() > types.len() && !variadic {
            return user.fail(&format!("expected {} arguments", types.len()));
        }
        let argument = |form| match types.next() {
            Some(ty) => self.checked(form, ty),
            None => Ok(self.expression(form)?.0),
        };
        let values = forms.iter().map(argument).collect();
        self.locate(user);
        values
    }
}
