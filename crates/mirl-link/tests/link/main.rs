//! Links small hand-made objects, validates each module and pins its text.

mod archives;
mod debug;
mod dynamic;
mod errors;
mod in_memory;
mod layout;
mod options;
mod relocatable;
mod segments;
mod standalone;
mod startup;
mod support;
mod symbols;
mod types;
