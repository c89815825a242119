//! All that the rest of the compiler knows of objects.

use mirl::{FunctionBuilder, Module, Signature, Symbol, Type, Value};

use crate::Result;
use crate::types::{Record, Ty, Variants};

pub(crate) type Builder<'a> = FunctionBuilder<'a>;

pub(crate) trait Heap {
    /// Tells the heap of every variant, before anything else is asked.
    fn declare(&mut self, variants: &Variants);

    fn ty(&mut self, module: &mut Module, ty: &Ty) -> Result<Type>;

    /// The signature of the code of a closure, whose first parameter is the closure itself.
    fn code_signature(&mut self, module: &mut Module, closure: &Ty) -> Result<Signature>;

    /// An object with these fields. That of a lambda also gets its `code`.
    fn record(
        &mut self,
        b: &mut Builder<'_>,
        record: &Record,
        code: Option<Symbol>,
        fields: &[Value],
    ) -> Result<Value>;

    /// Whether a variant has this case.
    fn is_case(&mut self, b: &mut Builder<'_>, object: Value, case: &Record) -> Result<Value>;

    /// The fields of an object that is known to be this record.
    fn fields(&mut self, b: &mut Builder<'_>, object: Value, record: &Record)
    -> Result<Vec<Value>>;

    /// Calls a closure, which is the first of `args`.
    fn call(&mut self, b: &mut Builder<'_>, closure: &Ty, args: &[Value]) -> Result<Value>;

    /// A new array or string, with `fill` in each element. An element of a string is an `i8`.
    fn array(&mut self, b: &mut Builder<'_>, ty: &Ty, length: Value, fill: Value) -> Result<Value>;

    /// A new string with these bytes.
    fn string(&mut self, b: &mut Builder<'_>, text: &str) -> Result<Value>;

    fn length(&mut self, b: &mut Builder<'_>, array: Value) -> Value;

    /// Traps unless the index is in range.
    fn get(&mut self, b: &mut Builder<'_>, ty: &Ty, array: Value, index: Value) -> Value;

    /// Traps unless the index is in range.
    fn set(&mut self, b: &mut Builder<'_>, ty: &Ty, array: Value, index: Value, value: Value);
}
