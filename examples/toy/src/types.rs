//! Toy's types, each with what it is to mirl and to a debugger.

use std::rc::Rc;

use mirl::debug::{self, Encoding, Member};
use mirl::{Aggregate, Module, Record, Signature, Type};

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
    /// One struct for each case.
    Variant(Rc<Struct>),
    /// The address of a value on the heap. It has only the name of its type, which may not be complete yet.
    Ref(String),
    Function(Rc<Function>),
    Closure(Rc<Function>),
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

    pub(crate) fn of_struct(module: &mut Module, own: Struct) -> Result<Self> {
        let record = Record::new(own.fields.iter().map(|(_, ty)| ty.ir));
        let ir = module.types_mut().intern(Aggregate::Struct(record))?;
        let debug = describe(module, ir, &own);
        Ok(Self { shape: Shape::Struct(Rc::new(own)), ir, debug })
    }

    pub(crate) fn of_variant(module: &mut Module, own: Struct) -> Result<Self> {
        let cases = Record::new(own.fields.iter().map(|(_, ty)| ty.ir));
        let ir = module.types_mut().intern(Aggregate::Union(cases))?;
        let own = Rc::new(own);
        let payload =
            Self { shape: Shape::Struct(own.clone()), ir, debug: describe(module, ir, &own) };

        let fields = vec![("tag".to_owned(), Self::int(module)), ("payload".to_owned(), payload)];
        let tagged = Self::of_struct(module, Struct { name: own.name.clone(), fields })?;
        Ok(Self { shape: Shape::Variant(own), ..tagged })
    }

    pub(crate) fn of_ref(module: &mut Module, name: &str, to: Option<&Self>) -> Self {
        let debug = module.debug_mut().pointer_type(to.map(|ty| ty.debug));
        Self { shape: Shape::Ref(name.to_owned()), ir: Type::PTR, debug }
    }

    pub(crate) fn of_closure(module: &mut Module, own: Rc<Function>) -> Result<Self> {
        let address = Self::of_ref(module, "", None);
        let fields = ["code", "captures"].map(|name| (name.to_owned(), address.clone())).into();
        let pair = Self::of_struct(module, Struct { name: "closure".to_owned(), fields })?;
        Ok(Self { shape: Shape::Closure(own), ..pair })
    }

    /// The name that the program knows this type by, if it has one.
    pub(crate) fn name(&self) -> Option<&str> {
        match &self.shape {
            Shape::Int => Some("int"),
            Shape::Str => Some("str"),
            Shape::Struct(own) | Shape::Variant(own) => Some(&own.name),
            Shape::Ref(_) | Shape::Function(_) | Shape::Closure(_) => None,
        }
    }

    pub(crate) fn of_function(module: &mut Module, own: Rc<Function>) -> Self {
        let code = own.describe(module);
        let debug = module.debug_mut().pointer_type(Some(code));
        Self { shape: Shape::Function(own), ir: Type::PTR, debug }
    }
}

/// Names a struct or a union, for mirl's messages and for a debugger.
fn describe(module: &mut Module, ir: Type, own: &Struct) -> debug::Type {
    module.name_type(ir, &own.name);
    let size = Some(module.layout(ir).size);
    let debug = match module.types().get(ir) {
        Some(Aggregate::Union(_)) => module.debug_mut().union_type(&own.name, size),
        _ => module.debug_mut().struct_type(&own.name, size),
    };
    for (index, (name, ty)) in (0..).zip(&own.fields) {
        let offset = module.member_offset(ir, index).expect("it has the field");
        module.debug_mut().add_member(debug, Member::new(name, ty.debug, offset));
    }
    debug
}

impl Function {
    pub(crate) fn signature(&self) -> Signature {
        let signature = Signature::new(self.params.iter().map(|ty| ty.ir), [self.result.ir]);
        if self.variadic { signature.variadic() } else { signature }
    }

    /// The signature of a closure's code, which takes the address of its captures first.
    pub(crate) fn closure_signature(&self) -> Signature {
        let mut signature = self.signature().fast();
        signature.params.insert(0, Type::PTR.into());
        signature
    }

    pub(crate) fn describe(&self, module: &mut Module) -> debug::Type {
        let params: Vec<_> = self.params.iter().map(|ty| ty.debug).collect();
        module.debug_mut().function_type(&params, Some(self.result.debug), self.variadic)
    }
}
