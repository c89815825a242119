//! What an object can give a name for the `name` section of the final module.

/// Something of an object that has a name for people to read. The name means nothing to a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Named {
    /// The final module.
    Module,
    /// The function, global, tag, table or memory that the symbol of this index defines or imports.
    /// The name is shown in place of the symbol's.
    Symbol(u32),
    /// A parameter or a local.
    Local {
        /// The index of the symbol that defines or imports the function.
        symbol: u32,
        /// The index of the local. The parameters come first.
        local: u32,
    },
    /// The type of this index.
    Type(u32),
    /// A field of a struct.
    Field {
        /// The index of the struct's type.
        ty: u32,
        /// The index of the field.
        field: u32,
    },
    /// The element segment of this index.
    ElementSegment(u32),
    /// The [`DataSegment`](super::DataSegment) of this index.
    DataSegment(u32),
}
