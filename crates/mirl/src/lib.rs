//! A fast compiler back end for WebAssembly.
