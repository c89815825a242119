//! Chores of the mirl repository.

fn main() {}
