//! The IR as a front end meets it: the text form, the verifier and the builder.

mod text;
mod variables;
