//! How arguments and results travel under WebAssembly's Basic C ABI.
