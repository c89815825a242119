//! The `mirl` program.

fn main() {}
