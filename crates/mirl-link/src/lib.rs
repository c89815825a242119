//! A linker for WebAssembly objects.
