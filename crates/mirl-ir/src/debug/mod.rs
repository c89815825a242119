//! What a front end states about its source, for debuggers.
//!
//! A module's [`Info`] holds files, types, scopes and variables. A [`FunctionBuilder`](crate::FunctionBuilder)
//! gives each instruction a [`Location`], and says where each variable is.
//!
//! ```
//! use mirl_ir::debug::{Encoding, Location};
//! use mirl_ir::{FunctionBuilder, Linkage, Module, Signature, Type};
//!
//! let mut module = Module::new();
//! let info = module.debug_mut();
//! let (file, int) = (info.file("same.toy"), info.base_type("int", Encoding::Signed, 4));
//! let scope = info.function("same", file, 1, None);
//! let x = info.parameter(0, "x", int, scope, 1);
//!
//! let signature = Signature::new([Type::I32], [Type::I32]);
//! let function = module.declare_function("same", Linkage::Export, signature).unwrap();
//! let mut builder = FunctionBuilder::new(&mut module, function);
//! let given = builder.block_params(builder.entry_block())[0];
//! builder.debug_value(x, given);
//! builder.set_location(Location::new(scope, 2, 5));
//! builder.ret(&[given]);
//! builder.finish().unwrap();
//! ```
//!
//! Debug info is no instruction, and the optimiser takes no notice of it. Without optimisation, stating a variable
//! is a use: the variable is kept in the frame, whether or not DWARF is written.

pub(crate) mod body_info;
pub(crate) mod info;
mod location;
pub(crate) mod own_source;
pub(crate) mod types;

pub use self::info::{Info, Language};
pub use self::location::{Location, Part, SourcePosition};
pub use self::types::{Encoding, Member};

crate::ids::ids! {
    /// A source file.
    File "file";
    /// A type of the source language.
    Type "type";
    /// A function of the source, or a block within one.
    Scope "scope";
    /// A parameter or a local variable of the source.
    Variable "variable";
    /// A call that was replaced with its callee's code, in the table of the function that now holds that code.
    InlinedCall "call";
}
