//! Variants. Each is a struct of a tag and a union, whose members are the structs of the cases.

use mirl::{Block, Type, Value};

use crate::Result;
use crate::body::{Body, Typed};
use crate::syntax::Form;
use crate::types::{Shape, Struct, Ty};

impl Body<'_> {
    pub(crate) fn construct_case(
        &mut self,
        form: &Form,
        ty: &Ty,
        position: u32,
        fields: &[Form],
    ) -> Result<Typed> {
        let Shape::Variant(own) = &ty.shape else { return form.fail("this is no variant") };
        let (fields, _) = self.construct(form, &own.fields[position as usize].1, fields)?;
        let union = self.builder.module().types().member_type(ty.ir, 1).ok_or("no payload")?;
        let payload = self.builder.make_union(union, position, fields);
        let tag = self.builder.iconst(Type::I32, position.into());
        Ok((self.builder.make(ty.ir, &[tag, payload]), ty.clone()))
    }

    /// A `match`, whose arms name every case in the order of their declaration.
    pub(crate) fn examine(&mut self, form: &Form, arms: &[Form]) -> Result<Typed> {
        let (value, ty) = self.expression(form)?;
        let Shape::Variant(own) = &ty.shape else { return form.fail("this is no variant") };
        if arms.is_empty() || arms.len() != own.fields.len() {
            return form.fail(&format!("expected {} arms", own.fields.len()));
        }
        let (tag, payload) = (self.builder.extract(value, 0), self.builder.extract(value, 1));
        let blocks = self.dispatch(tag, arms.len());

        let (join, mut result) = (self.builder.create_block(), None);
        for (position, (arm, block)) in (0..).zip(arms.iter().zip(blocks)) {
            self.builder.switch_to_block(block);
            let fields = self.builder.extract(payload, position);
            let (value, ty) = self.arm(arm, (fields, own.fields[position as usize].1.clone()))?;
            if *result.get_or_insert_with(|| ty.clone()) != ty {
                return arm.fail("this has the wrong type");
            }
            self.builder.jump(join, &[value]);
        }
        self.builder.switch_to_block(join);
        let ty = result.ok_or("no arm")?;
        Ok((self.builder.append_block_param(join, ty.ir), ty))
    }

    /// Branches on `tag` to one of `count` new blocks. The last is the default.
    fn dispatch(&mut self, tag: Value, count: usize) -> Vec<Block> {
        let blocks: Vec<Block> = (0..count).map(|_| self.builder.create_block()).collect();
        let cases: Vec<(Value, Block, &[Value])> = (0..)
            .zip(&blocks[..count - 1])
            .map(|(position, &block)| (self.builder.iconst(Type::I32, position), block, &[][..]))
            .collect();
        self.builder.switch(tag, blocks[count - 1], &[], &cases);
        blocks
    }

    fn arm(&mut self, arm: &Form, (value, ty): Typed) -> Result<Typed> {
        let ([pattern, forms @ ..], Shape::Struct(own)) = (arm.list()?, &ty.shape) else {
            return arm.fail("expected a pattern");
        };
        let (Struct { name, fields }, (case, names)) = (&**own, pattern.split()?);
        if case != name || names.len() != fields.len() {
            return pattern.fail(&format!("expected `{name}` with {} names", fields.len()));
        }
        let (outer_locals, outer_scope) = (self.locals.len(), self.scope);
        for (index, (name, (_, ty))) in (0..).zip(names.iter().zip(fields)) {
            let field = self.builder.extract(value, index);
            self.declare(name.name()?, name.line, (field, ty.clone()));
        }
        let result = self.sequence(forms)?;
        self.locals.truncate(outer_locals);
        self.scope = outer_scope;
        Ok(result)
    }
}
