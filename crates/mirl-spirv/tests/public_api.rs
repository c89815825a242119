//! The ready passes compile here, outside their crate, so they use nothing but its public API.
#![allow(dead_code, unreachable_pub, unused_imports)]

#[path = "../src/passes/mod.rs"]
mod passes;

use mirl_spirv::*;
