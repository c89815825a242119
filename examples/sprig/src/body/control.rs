//! Branches, loops, matches and exceptions.

use std::slice;

use mirl::{Block, Catch, Opcode};
use toy::syntax::Form;

use super::{Body, Typed, expect};
use crate::Result;
use crate::types::Ty;

/// Where the arms of an expression meet. The first of them decides the type.
struct Join {
    block: Block,
    ty: Option<Ty>,
}

impl<'a> Body<'a> {
    pub(super) fn branch(
        &mut self,
        condition: &'a Form,
        yes: &'a Form,
        no: &'a Form,
    ) -> Result<Typed> {
        let (blocks, mut join) = (self.test(condition)?, self.join());
        for (block, form) in blocks.into_iter().zip([yes, no]) {
            self.builder.switch_to_block(block);
            self.arm(&mut join, form, Vec::new(), slice::from_ref(form))?;
        }
        self.meet(join)
    }

    pub(super) fn repeat(&mut self, condition: &'a Form, forms: &'a [Form]) -> Result<Typed> {
        let header = self.builder.create_block();
        self.builder.jump(header, &[]);
        self.builder.switch_to_block(header);
        let [body, done] = self.test(condition)?;
        self.builder.switch_to_block(body);
        self.sequence(forms)?;
        self.builder.jump(header, &[]);
        self.builder.switch_to_block(done);
        Ok(self.int(0))
    }

    /// A `match`. It has an arm for each case, in order, so the last needs no test.
    pub(super) fn choose(&mut self, subject: &'a Form, arms: &'a [Form]) -> Result<Typed> {
        let (object, Ty::Data(variant)) = self.expression(subject)? else {
            return subject.fail("this is no variant");
        };
        let (cases, mut join) = (&self.program.variants[&variant], self.join());
        if arms.len() != cases.len() {
            return subject.fail(&format!("expected {} arms", cases.len()));
        }
        for (arm, case) in arms.iter().zip(cases) {
            let [pattern, forms @ ..] = arm.list()? else { return arm.fail("expected a case") };
            let (name, names) = pattern.split()?;
            if name != case.name || names.len() != case.fields.len() {
                return pattern.fail(&format!(
                    "expected `{}`, and {} names",
                    case.name,
                    case.fields.len()
                ));
            }
            let (taken, other) = (self.builder.create_block(), self.builder.create_block());
            if case.tag as usize + 1 < cases.len() {
                let is_case = self.heap.is_case(&mut self.builder, object, case)?;
                self.builder.brif(is_case, taken, &[], other, &[]);
                self.builder.switch_to_block(taken);
            }
            let fields = self
                .heap
                .fields(&mut self.builder, object, case)?
                .into_iter()
                .zip(case.fields.clone());
            self.arm(&mut join, arm, names.iter().zip(fields).collect(), forms)?;
            self.builder.switch_to_block(other);
        }
        self.meet(join)
    }

    pub(super) fn throw(&mut self, message: &'a Form) -> Result<Typed> {
        let (message, unreached) = (self.checked(message, &Ty::Str)?, self.builder.create_block());
        self.builder.throw(self.program.error, &[message]);
        self.builder.switch_to_block(unreached);
        Ok(self.int(0))
    }

    pub(super) fn attempt(&mut self, protected: &'a Form, clause: &'a Form) -> Result<Typed> {
        let ("catch", [name, forms @ ..]) = clause.split()? else {
            return clause.fail("expected a `catch`");
        };
        let (handler, mut join) =
            (self.builder.create_handler(Catch::Tag(self.program.error)), self.join());
        self.builder.push_handlers(&[handler]);
        self.arm(&mut join, protected, Vec::new(), slice::from_ref(protected))?;
        self.builder.pop_handlers();

        self.builder.switch_to_block(handler);
        let message = (self.builder.block_params(handler)[0], Ty::Str);
        self.arm(&mut join, clause, vec![(name, message)], forms)?;
        self.meet(join)
    }

    /// Branches on `condition`, and gives the blocks for true and for false.
    fn test(&mut self, condition: &'a Form) -> Result<[Block; 2]> {
        let (value, (zero, _)) = (self.checked(condition, &Ty::Int)?, self.int(0));
        let [yes, no] = [(); 2].map(|()| self.builder.create_block());
        let is_true = self.builder.binary(Opcode::Ne, value, zero);
        self.builder.brif(is_true, yes, &[], no, &[]);
        Ok([yes, no])
    }

    fn join(&mut self) -> Join {
        Join { block: self.builder.create_block(), ty: None }
    }

    /// Builds `forms` with further names in scope, and goes to `join` with their value.
    fn arm(
        &mut self,
        join: &mut Join,
        place: &Form,
        names: Vec<(&'a Form, Typed)>,
        forms: &'a [Form],
    ) -> Result<()> {
        let outer = self.locals.len();
        names.into_iter().try_for_each(|(name, value)| self.declare(name.name()?, value))?;
        let result = self.sequence(forms)?;
        self.locals.truncate(outer);
        let ty = join.ty.get_or_insert(result.1.clone());
        self.builder.jump(join.block, &[expect(place, result, ty)?]);
        Ok(())
    }

    fn meet(&mut self, join: Join) -> Result<Typed> {
        let ty = join.ty.ok_or("a join has an arm")?;
        let param = self.ir_type(&ty)?;
        self.builder.switch_to_block(join.block);
        Ok((self.builder.append_block_param(join.block, param), ty))
    }
}
