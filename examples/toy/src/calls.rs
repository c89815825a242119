//! Calls and tail calls, of functions, of function values and of closures.

use mirl::{Signature, Symbol, Value};

use crate::Result;
use crate::body::{Body, Typed};
use crate::syntax::Form;
use crate::types::{Shape, Ty};

/// A call whose arguments are computed.
struct Call {
    target: Target,
    args: Vec<Value>,
    result: Ty,
}

enum Target {
    Known(Symbol),
    At(Value, Signature),
}

impl Body<'_> {
    pub(crate) fn call(&mut self, callee: &Form, args: &[Form]) -> Result<Typed> {
        let Call { target, args, result } = self.prepare_call(callee, args)?;
        let results = match target {
            Target::Known(function) => self.builder.call(function, &args),
            Target::At(address, signature) => {
                self.builder.call_indirect(&signature, address, &args)
            }
        };
        Ok((results[0], result))
    }

    pub(crate) fn tail_call(&mut self, callee: &Form, args: &[Form]) -> Result<Typed> {
        let Call { target, args, result } = self.prepare_call(callee, args)?;
        if result != self.result {
            return callee.fail("this gives another type than the function that it ends");
        }
        match target {
            Target::Known(function) => self.builder.tail_call(function, &args),
            Target::At(address, signature) => {
                self.builder.tail_call_indirect(&signature, address, &args)
            }
        }
        Ok(self.unreached(result))
    }

    /// Whatever wants a value of an expression that never ends goes into a block that nothing reaches.
    pub(crate) fn unreached(&mut self, ty: Ty) -> Typed {
        let unreached = self.builder.create_block();
        self.builder.switch_to_block(unreached);
        (self.builder.any(ty.ir), ty)
    }

    fn prepare_call(&mut self, callee: &Form, forms: &[Form]) -> Result<Call> {
        let (value, ty) = self.expression(callee)?;
        let (Shape::Function(own) | Shape::Closure(own)) = &ty.shape else {
            return callee.fail("this is no function");
        };
        let mut args = self.arguments(callee, forms, own.params.iter(), own.variadic)?;
        let target = match (&ty.shape, callee.name()) {
            (Shape::Closure(_), _) => {
                args.insert(0, self.builder.extract(value, 1));
                Target::At(self.builder.extract(value, 0), own.closure_signature())
            }
            (_, Ok(name)) if self.local(name).is_none() => {
                Target::Known(self.items.functions[name].0)
            }
            _ => Target::At(value, own.signature()),
        };
        Ok(Call { target, args, result: own.result.clone() })
    }

    pub(crate) fn arguments<'t>(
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
