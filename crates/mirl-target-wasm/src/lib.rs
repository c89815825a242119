//! Turns legal mirl IR into WebAssembly objects and modules.
