#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! A [`Module`] holds the declarations, each instruction has an [`Opcode`], and a [`Target`] states what the machine allows.
//!
//! A [`FunctionBuilder`] writes a body, a [`BodyView`] reads one, a [`BodyEditor`] changes one, and [`analysis`]
//! answers questions about it. A [`ModuleSource`] gives bodies one at a time, for a module that is never whole in
//! memory.
//!
//! A [`Fork`] of a module is built apart from it, on any thread, and [`Module::merge`] joins two modules.

mod aggregate;
pub mod analysis;
mod body;
mod builder;
mod cells;
pub mod debug;
mod editor;
mod evaluate;
mod flag_set;
mod heap;
mod ids;
mod layout;
mod module;
mod notes;
mod opcode;
mod shape;
mod signature;
mod spelling;
mod table;
mod target;
mod text;
mod types;
mod typing;
mod verify;

pub use aggregate::{Aggregate, Field, Record, TypeError, Types};
pub use body::{
    BodyView, CallInfo, Callee, Catch, Definition, EdgeArg, Flags, FunctionBody, Immediate,
    SlotRole, StackSlot,
};
pub use builder::{Flagged, FunctionBuilder, Var};
pub use cells::Cell;
pub use editor::BodyEditor;
pub use heap::{
    Composite, HeapDefinition, HeapField, HeapId, HeapType, HeapTypeCause, HeapTypeError,
    HeapTypeMap, HeapTypesDraft,
};
pub use ids::{Block, Comdat, Edge, SignatureRef, Slot, Symbol, Value};
pub use layout::{Layout, Layouts};
pub use module::{
    Alias, BodyReader, ConstExpr, ConstOp, Constant, ConstantError, Constructor, CustomSection,
    Data, Declaration, Difference, Export, Fork, Function, Global, Import, Initializer, Inlining,
    Item, Limits, Linkage, Memory, MergeError, Module, ModuleError, ModuleSource, Overlay, Patch,
    Piece, Preempted, Renumbering, Resolution, Secrets, Segment, SegmentContents, Table, Tag,
    Visibility,
};
pub use opcode::{Opcode, Relaxed, Stage, TerminatorKind};
pub use signature::{Convention, Extension, Param, Signature};
pub use target::{
    AbiKind, Capabilities, DivisionOutcome, Features, Host, NanRule, RelocationModel, Target,
    TargetError, Threading,
};
pub use text::ParseError;
pub use types::{Type, TypeKind};
pub use verify::{Verified, Verifier, VerifyCause, VerifyError, VerifyErrors};

/// What only the other crates of mirl need. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::aggregate::FieldKind;
    pub use crate::analysis::liveness::Liveness;
    pub use crate::body::{Body, Inst, Origin};
    pub use crate::builder::Variables;
    pub use crate::cells::Cells;
    pub use crate::debug::body_info::{
        Base, Binding, BodyDebugInfo, Site, StackLocation, ValueLocation,
    };
    pub use crate::debug::info::{FunctionInfo, GlobalInfo, ScopeInfo, VariableInfo};
    pub use crate::debug::types::TypeInfo;
    pub use crate::evaluate::signed;
    pub use crate::heap::{components, visit_components};
    pub use crate::layout::round_up;
    pub use crate::module::original::{OriginalCode, OriginalIndex};
    pub use crate::opcode::Properties;
    pub use crate::shape::{Class, Gives, Shape, Width};
    pub use crate::table::{IdTable, Position};
    pub use crate::text::quote_name;
    pub use crate::verify::{Lines, debug_info_fault, global_fault, location_fault, part_fault};
}
