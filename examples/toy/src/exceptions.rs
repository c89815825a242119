//! Exceptions. There is one kind, which carries an `int`.

use mirl::{Block, Catch, Features, Linkage, Symbol, Tag, Type};

use crate::Result;
use crate::body::{Body, Typed, expect};
use crate::syntax::Form;

impl Body<'_> {
    pub(crate) fn throw(&mut self, form: &Form, code: &Form) -> Result<Typed> {
        let int = &self.items.types["int"];
        let (tag, code) = (self.tag()?, self.checked(code, int)?);
        self.locate(form);
        self.builder.throw(tag, &[code]);
        Ok(self.unreached(int.clone()))
    }

    /// A `try`. Its last clause protects the body and the clause before.
    pub(crate) fn attempt(&mut self, body: &Form, clauses: &[Form]) -> Result<Typed> {
        let [inner @ .., clause] = clauses else { return self.expression(body) };
        let tag = self.tag()?;
        match clause.split()? {
            ("catch", [name, forms @ ..]) if inner.is_empty() => self.catch(body, tag, name, forms),
            ("finally", forms) if inner.len() < 2 => self.finally(body, inner, forms),
            _ => clause.fail("expected a `catch`, a `finally`, or both in this order"),
        }
    }

    fn protected(&mut self, handler: Block, body: &Form, clauses: &[Form]) -> Result<Typed> {
        self.builder.push_handlers(&[handler]);
        let result = self.attempt(body, clauses);
        self.builder.pop_handlers();
        result
    }

    fn catch(&mut self, body: &Form, tag: Symbol, name: &Form, forms: &[Form]) -> Result<Typed> {
        let (handler, join) =
            (self.builder.create_handler(Catch::Tag(tag)), self.builder.create_block());
        let (value, ty) = self.protected(handler, body, &[])?;
        self.builder.jump(join, &[value]);

        self.builder.switch_to_block(handler);
        let code = (self.builder.block_params(handler)[0], self.items.types["int"].clone());
        let (outer_locals, outer_scope) = (self.locals.len(), self.scope);
        self.declare(name.name()?, name.line, code);
        let value = expect(forms.last().unwrap_or(name), self.sequence(forms)?, &ty)?;
        self.locals.truncate(outer_locals);
        self.scope = outer_scope;
        self.builder.jump(join, &[value]);

        self.builder.switch_to_block(join);
        Ok((self.builder.append_block_param(join, ty.ir), ty))
    }

    fn finally(&mut self, body: &Form, inner: &[Form], forms: &[Form]) -> Result<Typed> {
        let handler = self.builder.create_handler_with_ref(Catch::All);
        let result = self.protected(handler, body, inner)?;
        self.sequence(forms)?;
        let done = self.builder.current_block();

        self.builder.switch_to_block(handler);
        self.sequence(forms)?;
        self.builder.throw_ref(self.builder.block_params(handler)[0]);

        self.builder.switch_to_block(done);
        Ok(result)
    }

    /// Only a program that uses exceptions gets the tag and needs the feature.
    fn tag(&mut self) -> Result<Symbol> {
        let module = self.builder.module();
        if let Some(tag) = module.find("toy.error") {
            return Ok(tag);
        }
        module.set_features(module.features().unwrap_or_default() | Features::EXCEPTION_HANDLING);
        Ok(module.declare_tag("toy.error", Linkage::Local, Tag::new([Type::I32]))?)
    }
}
