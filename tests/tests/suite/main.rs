//! Tests that run what mirl emits. They are one program, so that the engine is linked once.

mod boundary;
mod debug;
mod features;
mod files;
mod limits;
mod modules;
mod optimiser;
mod random;
mod threads;
