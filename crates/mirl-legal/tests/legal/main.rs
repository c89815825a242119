//! The legaliser through its public API.

mod graphs;
