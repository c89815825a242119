//! Reads LLVM IR text as mirl IR.
