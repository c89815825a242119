//! Runs mirl IR directly.
