//! The expansions: how each operation that the machine lacks is made of simpler ones.
//!
//! An expansion is a function of its operands. It keeps no state, knows nothing of the source body, and is
//! written once, for values of any type, with the basic operations of [`Ops`](crate::ops::Ops).

pub(crate) mod aggregate;
pub(crate) mod arithmetic;
pub(crate) mod call;
pub(crate) mod float;
pub(crate) mod helpers;
pub(crate) mod int;
pub(crate) mod memory;
pub(crate) mod simd;
pub(crate) mod switch;
pub(crate) mod vector;
