//! Rewrites mirl IR into what a target allows.
