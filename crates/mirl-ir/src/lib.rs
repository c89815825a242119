//! The intermediate representation of mirl, a compiler back end for WebAssembly.
//!
//! A [`Module`] declares functions and data. A function's body is SSA with block parameters and any
//! control flow; its instructions are the rows of [`Opcode`]. A [`Target`] states what the machine allows.
//!
//! This crate knows no other part of mirl.

mod aggregate;
mod analysis;
mod body;
mod builder;
pub mod debug;
mod evaluate;
mod flag_set;
mod ids;
mod layout;
mod module;
mod opcode;
mod shape;
mod signature;
mod spelling;
mod target;
mod text;
mod types;
mod typing;
mod verify;

pub use aggregate::{Aggregate, Field, Record, TypeError, Types};
pub use body::Flags;
pub use builder::{FunctionBuilder, Var};
pub use ids::{Block, Comdat, Slot, Symbol, Value};
pub use layout::{Layout, Layouts};
pub use module::{
    Alias, Data, Declaration, Function, Import, Initializer, Inlining, Item, Linkage, Module,
    ModuleError, Secrets, Variable, Visibility,
};
pub use opcode::Opcode;
pub use signature::{Extension, Param, Signature};
pub use target::{Capabilities, Features, Target, TargetError};
pub use text::ParseError;
pub use types::Type;
pub use verify::{VerifyCause, VerifyError, VerifyErrors};

/// What only the other crates of mirl need. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::aggregate::FieldKind;
    pub use crate::analysis::{Cfg, Dominators, Incoming, Liveness, Loops};
    pub use crate::body::{Body, Inst, Origin, SlotRole, StackSlot};
    pub use crate::builder::Variables;
    pub use crate::debug::facts::{Base, Binding, Facts, Holder, Home, Site};
    pub use crate::debug::info::{FunctionFacts, GlobalFacts, ScopeFacts, VariableFacts};
    pub use crate::debug::types::TypeFacts;
    pub use crate::evaluate::signed;
    pub use crate::ids::{Edge, SignatureRef};
    pub use crate::layout::round_up;
    pub use crate::module::{BodyReader, Constructor, CustomSection, Difference, Piece, Program};
    pub use crate::opcode::Properties;
    pub use crate::shape::{Class, Shape, Width};
    pub use crate::target::{Host, Nan, Outcome, Threading};
    pub use crate::verify::{
        Lines, Verifier, debug_info_fault, global_fault, location_fault, part_fault,
        verify_declarations,
    };
}
