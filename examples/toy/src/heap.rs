//! Values and bytes on the heap.

use mirl::{Module, Opcode, Symbol, Type, Value};

use crate::Result;
use crate::body::{Body, Typed};
use crate::syntax::Form;
use crate::types::{Shape, Ty};

/// Adds the runtime to a module that has no symbols yet, and returns its allocator.
pub(crate) fn add_runtime(module: &mut Module) -> Result<Symbol> {
    module.merge(&Module::parse(include_str!("runtime.mirl"))?)?;
    Ok(module.find("toy.allocate").ok_or("the runtime has no allocator")?)
}

impl Body<'_> {
    /// The address of a new copy of `value` on the heap.
    pub(crate) fn boxed(&mut self, value: Value) -> Value {
        let size = self.builder.size_of(self.builder.value_type(value));
        let address = self.builder.call(self.items.allocate, &[size])[0];
        self.builder.store(address, value);
        address
    }

    pub(crate) fn allocate(&mut self, form: &Form) -> Result<Typed> {
        let (value, ty) = self.expression(form)?;
        let Some(name) = ty.name() else { return form.fail("the type of this has no name") };
        Ok((self.boxed(value), Ty::of_ref(self.builder.module(), name, Some(&ty))))
    }

    pub(crate) fn read(&mut self, reference: &Form) -> Result<Typed> {
        let (address, ty) = self.referent(reference)?;
        Ok((self.builder.load(ty.ir, address), ty))
    }

    pub(crate) fn write(&mut self, reference: &Form, value: &Form) -> Result<Typed> {
        let (address, ty) = self.referent(reference)?;
        let value = self.checked(value, &ty)?;
        self.builder.store(address, value);
        Ok((value, ty))
    }

    /// The address that a reference holds, and the type of what lies there.
    fn referent(&mut self, form: &Form) -> Result<Typed> {
        match self.expression(form)? {
            (address, Ty { shape: Shape::Ref(name), .. }) => match self.items.types.get(&name) {
                Some(ty) => Ok((address, ty.clone())),
                None => form.fail(&format!("`{name}` is no type")),
            },
            _ => form.fail("this is no reference"),
        }
    }

    /// Room for a string of `count` bytes and its final zero.
    pub(crate) fn bytes(&mut self, count: &Form) -> Result<Typed> {
        let count = self.checked(count, &self.items.types["int"])?;
        let (three, one) = (self.builder.iconst(Type::I32, 3), self.builder.iconst(Type::I32, 1));
        let last = self.builder.binary(Opcode::Or, count, three);
        let size = self.builder.binary(Opcode::UaddSat, last, one);
        Ok((self.builder.call(self.items.allocate, &[size])[0], self.items.types["str"].clone()))
    }

    pub(crate) fn byte_at(&mut self, text: &Form, index: &Form) -> Result<Typed> {
        let int = &self.items.types["int"];
        let (text, index) =
            (self.checked(text, &self.items.types["str"])?, self.checked(index, int)?);
        let address = self.builder.element_address(Type::I8, text, index);
        let byte = self.builder.load(Type::I8, address);
        Ok((self.builder.convert(Opcode::Zext, Type::I32, byte), int.clone()))
    }
}
