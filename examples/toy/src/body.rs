//! Checks the types in a function's body and builds its code, in one walk.

use mirl::debug::{self, Location, Scope};
use mirl::{Data, FunctionBuilder, Module, Opcode, Type, Value, Var};

use crate::Result;
use crate::items::{Definition, Items};
use crate::syntax::{Form, Kind};
use crate::types::{Shape, Ty};

/// What every expression gives.
pub(crate) type Typed = (Value, Ty);

pub(crate) struct Body<'a> {
    pub(crate) builder: FunctionBuilder<'a>,
    pub(crate) items: &'a Items,
    /// The variables in sight, the innermost last.
    pub(crate) locals: Vec<(String, Var, Ty)>,
    pub(crate) scope: Scope,
    pub(crate) result: Ty,
}

pub(crate) fn define(
    module: &mut Module,
    items: &Items,
    definition: &Definition<'_>,
) -> Result<()> {
    Body::start(module, items, definition)?.finish(definition)
}

pub(crate) fn expect(form: &Form, (value, found): Typed, wanted: &Ty) -> Result<Value> {
    if found == *wanted { Ok(value) } else { form.fail("this has the wrong type") }
}

/// The function as a whole.
impl<'a> Body<'a> {
    pub(crate) fn start(
        module: &'a mut Module,
        items: &'a Items,
        Definition { name, symbol, function, .. }: &Definition<'_>,
    ) -> Result<Self> {
        let described = function.describe(module);
        let scope =
            module.debug_mut().function(name.name()?, items.file, name.line, Some(described));
        let (builder, result) = (FunctionBuilder::new(module, *symbol), function.result.clone());
        Ok(Self { builder, items, locals: Vec::new(), scope, result })
    }

    pub(crate) fn finish(mut self, definition: &Definition<'_>) -> Result<()> {
        let Definition { name, params, body: forms, .. } = definition;
        let given = self.builder.block_params(self.builder.entry_block());
        let given = given[given.len() - params.len()..].to_vec();
        for (position, ((param, ty), value)) in (0..).zip(params.iter().zip(given)) {
            let info = self.builder.module().debug_mut();
            let shown = info.parameter(position, param, ty.debug, self.scope, name.line);
            self.bind(param, shown, (value, ty.clone()));
        }
        let result = expect(forms.last().unwrap_or(name), self.sequence(forms)?, &self.result)?;
        self.builder.ret(&[result]);
        Ok(self.builder.finish()?)
    }
}

impl Body<'_> {
    pub(crate) fn expression(&mut self, form: &Form) -> Result<Typed> {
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
                ("new", [value]) => self.allocate(value),
                ("get", [reference]) => self.read(reference),
                ("put", [reference, value]) => self.write(reference, value),
                ("bytes", [count]) => self.bytes(count),
                ("at", [text, index]) => self.byte_at(text, index),
                ("match", [value, arms @ ..]) => self.examine(value, arms),
                ("lambda", [params, result, body @ ..]) => {
                    self.lambda(&forms[0], params, result, body)
                }
                ("become", [callee, args @ ..]) => self.tail_call(callee, args),
                ("throw", [code]) => self.throw(form, code),
                ("try", [body, clauses @ ..]) => self.attempt(body, clauses),
                (name, fields) if let Some((ty, position)) = self.items.cases.get(name) => {
                    self.construct_case(form, ty, *position, fields)
                }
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

    pub(crate) fn checked(&mut self, form: &Form, wanted: &Ty) -> Result<Value> {
        expect(form, self.expression(form)?, wanted)
    }

    pub(crate) fn locate(&mut self, form: &Form) {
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
    pub(crate) fn sequence(&mut self, forms: &[Form]) -> Result<Typed> {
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
        let value = self.expression(value)?;
        self.declare(name.name()?, name.line, value.clone());
        Ok(value)
    }

    pub(crate) fn declare(&mut self, name: &str, line: u32, (value, ty): Typed) {
        let info = self.builder.module().debug_mut();
        self.scope = info.block(self.scope);
        let shown = info.local(name, ty.debug, self.scope, line);
        self.bind(name, shown, (value, ty));
    }

    fn bind(&mut self, name: &str, shown: debug::Variable, (value, ty): Typed) {
        let var = self.builder.declare_var(ty.ir);
        self.builder.debug_var(shown, var);
        self.builder.def_var(var, value);
        self.locals.push((name.to_owned(), var, ty));
    }

    pub(crate) fn local(&self, name: &str) -> Option<(Var, Ty)> {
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

/// Structs.
impl Body<'_> {
    pub(crate) fn construct(&mut self, form: &Form, ty: &Ty, forms: &[Form]) -> Result<Typed> {
        let Shape::Struct(own) = &ty.shape else { return form.fail("this is no struct") };
        let fields = self.arguments(form, forms, own.fields.iter().map(|(_, ty)| ty), false)?;
        Ok((self.builder.make(ty.ir, &fields), ty.clone()))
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
}
