//! The intermediate representation of mirl, a compiler back end for WebAssembly.
