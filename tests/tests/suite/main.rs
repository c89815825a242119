//! Tests that run what mirl emits. They are one program, so that the engine is linked once.

mod addresses;
mod boundary;
mod building;
mod constant_time;
mod data;
mod debug;
mod diagnostics;
mod exceptions;
mod features;
mod files;
mod folds;
mod incremental;
mod instrument;
mod limits;
mod link_options;
mod loops;
mod merging;
mod modules;
mod optimiser;
mod packages;
mod random;
mod sources;
mod startup;
mod tails;
mod threads;
mod tutorial;
