#![doc = include_str!("../README.md")]

mod check;
mod declarations;
mod decorations;
mod definitions;
mod error;
mod grammar;
mod instruction;
mod module;
mod op;
mod pass;
pub mod passes;
mod section;
mod transformer;

pub use crate::error::{Cause, Error};
pub use crate::instruction::Instruction;
pub use crate::module::Module;
pub use crate::op::Op;
pub use crate::pass::Pass;
pub use crate::transformer::Transformer;

/// The name of a value, type, block or function. It is a plain word, as operands are.
pub type Id = u32;
