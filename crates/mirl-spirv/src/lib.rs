//! Rewrites SPIR-V modules, and loses nothing.
//!
//! A [`Module`] is the words of a file, checked and indexed. A [`Pass`] sees each [`Instruction`], and
//! tells a [`Transformer`] what stands in its place. What it keeps comes out as it went in, whether or
//! not this crate knows the opcode. Four ready passes are in [`passes`].
//!
//! ```
//! use mirl_spirv::passes::StripDebug;
//! use mirl_spirv::{Error, Instruction, Module, Op, Pass, Transformer};
//!
//! /// Makes every float product a sum.
//! struct Weaken;
//!
//! impl Pass for Weaken {
//!     fn visit(&mut self, at: Instruction<'_>, out: &mut Transformer<'_>) -> Result<(), Error> {
//!         match at.op() {
//!             Op::FMul => out.emit(Op::FAdd, &at.words()[1..]),
//!             _ => out.keep(at),
//!         }
//!         Ok(())
//!     }
//! }
//!
//! fn rewrite(file: &[u8]) -> Result<Vec<u8>, Error> {
//!     let module = Module::from_bytes(file)?;
//!     Ok(module.transform(&mut Weaken)?.transform(&mut StripDebug::new())?.to_bytes())
//! }
//! ```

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
