//! Checks the types in a function, and builds its code.

mod control;
mod objects;

use mirl::{Module, Opcode, Symbol, Type, Value, Var};
use toy::syntax::{Form, Kind};

use crate::Result;
use crate::heap::{Builder, Heap};
use crate::program::Program;
use crate::types::Ty;

const OPERATORS: [(&str, Opcode); 8] = [
    ("+", Opcode::Add),
    ("-", Opcode::Sub),
    ("*", Opcode::Mul),
    ("/", Opcode::Sdiv),
    ("%", Opcode::SremWrapping),
    ("&", Opcode::And),
    ("=", Opcode::Eq),
    ("<", Opcode::Slt),
];

type Typed = (Value, Ty);

struct Body<'a> {
    builder: Builder<'a>,
    heap: &'a mut dyn Heap,
    program: &'a Program<'a>,
    /// The names in scope, the innermost last.
    locals: Vec<(&'a str, Var, Ty)>,
}

pub(crate) fn define_all(
    module: &mut Module,
    heap: &mut dyn Heap,
    program: &Program<'_>,
) -> Result<()> {
    let mut functions = Vec::from_iter(program.functions.values());
    functions.sort_by_key(|function| function.symbol);
    for function in functions {
        let (mut body, values) = Body::new(module, heap, program, function.symbol);
        for ((name, ty), value) in function.params.iter().zip(values) {
            body.declare(name, (value, ty.clone()))?;
        }
        body.finish(function.body, &function.result)?;
    }
    Ok(())
}

impl<'a> Body<'a> {
    /// Starts the body of `function`, and gives its parameters.
    fn new(
        module: &'a mut Module,
        heap: &'a mut dyn Heap,
        program: &'a Program<'a>,
        function: Symbol,
    ) -> (Self, Vec<Value>) {
        let builder = Builder::new(module, function);
        let params = builder.block_params(builder.entry_block()).to_vec();
        (Self { builder, heap, program, locals: Vec::new() }, params)
    }

    /// Returns the value of the last of `forms`, of which there is at least one.
    fn finish(mut self, forms: &'a [Form], result: &Ty) -> Result<()> {
        let value = expect(&forms[forms.len() - 1], self.sequence(forms)?, result)?;
        self.builder.ret(&[value]);
        Ok(self.builder.finish()?)
    }

    fn expression(&mut self, form: &'a Form) -> Result<Typed> {
        let (head, rest) = match &form.kind {
            Kind::Number(number) => return Ok(self.int(*number)),
            Kind::Text(text) => return Ok((self.heap.string(&mut self.builder, text)?, Ty::Str)),
            Kind::Name(_) => {
                return self.local(form).map(|(var, ty)| (self.builder.use_var(var), ty));
            }
            Kind::List(_) => form.split()?,
        };
        match (head, rest) {
            ("let", [name, value]) => {
                let value = self.expression(value)?;
                self.declare(name.name()?, value.clone()).map(|()| value)
            }
            ("set", [name, value]) => {
                let (var, ty) = self.local(name)?;
                let value = self.checked(value, &ty)?;
                self.builder.def_var(var, value);
                Ok((value, ty))
            }
            ("do", forms) => self.sequence(forms),
            ("if", [condition, yes, no]) => self.branch(condition, yes, no),
            ("while", [condition, forms @ ..]) => self.repeat(condition, forms),
            ("match", [subject, arms @ ..]) => self.choose(subject, arms),
            ("throw", [message]) => self.throw(message),
            ("try", [protected, handler]) => self.attempt(protected, handler),
            ("lambda", [params, result, body @ ..]) if !body.is_empty() => {
                self.lambda(params, result, body)
            }
            ("array", [length, fill]) => self.array(length, Some(fill)),
            ("bytes", [length]) => self.array(length, None),
            ("length", [array]) => self.length(array),
            ("at", [array, index]) => self.get(array, index),
            ("put", [array, index, value]) => self.set(array, index, value),
            ("emit", [byte]) => {
                let byte = self.checked(byte, &Ty::Int)?;
                self.builder.call(self.program.emit, &[byte]);
                Ok((byte, Ty::Int))
            }
            (_, [a, b])
                if let Some(&(_, opcode)) = OPERATORS.iter().find(|(name, _)| *name == head) =>
            {
                let (a, b) = (self.checked(a, &Ty::Int)?, self.checked(b, &Ty::Int)?);
                let result = self.builder.binary(opcode, a, b);
                Ok((self.widen(result), Ty::Int))
            }
            _ => self.call(&form.list()?[0], rest),
        }
    }

    /// A call of a closure in a local, of a function, or of a case.
    fn call(&mut self, callee: &'a Form, args: &'a [Form]) -> Result<Typed> {
        let (name, program) = (callee.name()?, self.program);
        let is_local = self.locals.iter().any(|(own, ..)| *own == name);
        if let Some(function) = program.functions.get(name).filter(|_| !is_local) {
            let args = self.arguments(callee, args, function.params.iter().map(|(_, ty)| ty))?;
            return Ok((self.builder.call(function.symbol, &args)[0], function.result.clone()));
        }
        if let Some(case) = program.cases.get(name).filter(|_| !is_local) {
            let fields = self.arguments(callee, args, case.fields.iter())?;
            return Ok((
                self.heap.record(&mut self.builder, case, None, &fields)?,
                case.ty.clone(),
            ));
        }
        let (closure, ty) = self.expression(callee)?;
        let Ty::Fn(params, result) = &ty else { return callee.fail("this is no function") };
        let args = [vec![closure], self.arguments(callee, args, params.iter())?].concat();
        Ok((self.heap.call(&mut self.builder, &ty, &args)?, (**result).clone()))
    }

    fn arguments<'t>(
        &mut self,
        callee: &Form,
        args: &'a [Form],
        types: impl ExactSizeIterator<Item = &'t Ty>,
    ) -> Result<Vec<Value>> {
        if args.len() != types.len() {
            return callee.fail(&format!("expected {} arguments", types.len()));
        }
        args.iter().zip(types).map(|(arg, ty)| self.checked(arg, ty)).collect()
    }

    /// The value of the last of `forms`, or zero. What they declare ends with them.
    fn sequence(&mut self, forms: &'a [Form]) -> Result<Typed> {
        let (outer, zero) = (self.locals.len(), self.int(0));
        let last = forms.iter().try_fold(zero, |_, form| self.expression(form));
        self.locals.truncate(outer);
        last
    }

    fn checked(&mut self, form: &'a Form, ty: &Ty) -> Result<Value> {
        expect(form, self.sequence(std::slice::from_ref(form))?, ty)
    }

    fn declare(&mut self, name: &'a str, (value, ty): Typed) -> Result<()> {
        let var = self.ir_type(&ty).map(|ty| self.builder.declare_var(ty))?;
        self.builder.def_var(var, value);
        self.locals.push((name, var, ty));
        Ok(())
    }

    fn local(&self, form: &Form) -> Result<(Var, Ty)> {
        let name = form.name()?;
        match self.locals.iter().rfind(|(own, ..)| *own == name) {
            Some((_, var, ty)) => Ok((*var, ty.clone())),
            None => form.fail(&format!("`{name}` is not declared")),
        }
    }

    fn ir_type(&mut self, ty: &Ty) -> Result<Type> {
        self.heap.ty(self.builder.module(), ty)
    }

    fn int(&mut self, number: i32) -> Typed {
        (self.builder.iconst(Type::I32, number.into()), Ty::Int)
    }

    /// A truth value or a byte as an `int`. Any other value stays as it is.
    fn widen(&mut self, value: Value) -> Value {
        match self.builder.value_type(value) {
            Type::I1 | Type::I8 => self.builder.convert(Opcode::Zext, Type::I32, value),
            _ => value,
        }
    }
}

fn expect(form: &Form, (value, found): Typed, expected: &Ty) -> Result<Value> {
    if found == *expected { Ok(value) } else { form.fail("this has the wrong type") }
}
