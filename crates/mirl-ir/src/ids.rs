//! Dense 32-bit names for the things in a module and in a body.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}
pub(crate) use ids;

ids! {
    /// A value of one function, and also the instruction that defines it.
    Value "v";
    /// A basic block of one function.
    Block "block";
    /// A piece of one function's stack frame.
    Slot "slot";
    /// One successor of a terminator, with its arguments.
    Edge "edge";
    /// The signature of an indirect call, in the table of the calling function.
    SignatureRef "signature";
    /// A function, piece of data, variable or alias of one module.
    Symbol "symbol";
    /// A named group of definitions, of which a linker keeps one copy.
    Comdat "comdat";
}
