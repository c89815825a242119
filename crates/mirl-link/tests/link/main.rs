//! Links small hand-made objects, validates each module and pins its text.

mod debug;
mod errors;
mod layout;
mod startup;
mod support;
mod symbols;
