//! The model of a WebAssembly object, and its binary form.
