//! Toy's types, each with what it is to mirl and to a debugger.

use std::rc::Rc;

use mirl::debug::{self, Encoding, Member};
use mirl::{Aggregate, Layouts, Module, Record, Signature, Target, Type};

use crate::Result;

#[derive(Clone)]
pub(crate) struct Ty {
    pub(crate) shape: Shape,
    pub(crate) ir: Type,
    pub(crate) debug: debug::Type,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Shape {
    Int,
    Str,
    Struct(Rc<Struct>),
    Function(Rc<Function>),
}

pub(crate) struct Struct {
    pub(crate) name: String,
    pub(crate) fields: Vec<(String, Ty)>,
}

#[derive(PartialEq)]
pub(crate) struct Function {
    pub(crate) params: Vec<Ty>,
    pub(crate) result: Ty,
    pub(crate) variadic: bool,
}

impl PartialEq for Ty {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape
    }
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Ty {
    pub(crate) fn int(module: &mut Module) -> Self {
        let debug = module.debug_mut().base_type("int", Encoding::Signed, 4);
        Self { shape: Shape::Int, ir: Type::I32, debug }
    }

    pub(crate) fn str(module: &mut Module) -> Self {
        let character = module.debug_mut().base_type("char", Encoding::SignedChar, 1);
        let debug = module.debug_mut().pointer_type(Some(character));
        Self { shape: Shape::Str, ir: Type::PTR, debug }
    }

    pub(crate) fn of_struct(module: &mut Module, target: &Target, own: Struct) -> Result<Self> {
        let record = Record::new(own.fields.iter().map(|(_, ty)| ty.ir));
        let ir = module.types_mut().intern(Aggregate::Struct(record))?;

        let layouts = Layouts::new(module.types(), target);
        let debug = module.debug_mut().struct_type(&own.name, Some(layouts.of(ir).size));
        for (index, (name, ty)) in (0..).zip(&own.fields) {
            let offset = layouts.member_bit_offset(ir, index).expect("it has the field") / 8;
            module.debug_mut().add_member(debug, Member::new(name, ty.debug, offset));
        }
        Ok(Self { shape: Shape::Struct(Rc::new(own)), ir, debug })
    }

    pub(crate) fn of_function(module: &mut Module, own: Rc<Function>) -> Self {
        let code = own.describe(module);
        let debug = module.debug_mut().pointer_type(Some(code));
        Self { shape: Shape::Function(own), ir: Type::PTR, debug }
    }
}

impl Function {
    pub(crate) fn signature(&self) -> Signature {
        let signature = Signature::new(self.params.iter().map(|ty| ty.ir), [self.result.ir]);
        if self.variadic { signature.variadic() } else { signature }
    }

    pub(crate) fn describe(&self, module: &mut Module) -> debug::Type {
        let params: Vec<_> = self.params.iter().map(|ty| ty.debug).collect();
        module.debug_mut().function_type(&params, Some(self.result.debug), self.variadic)
    }
}
