//! Tests of the interpreter and of the generator of programs.

mod declared;
mod generator;
mod machine;
mod opcodes;
