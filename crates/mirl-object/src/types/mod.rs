//! The types of WebAssembly. One that names another does so by its index in a list of [`Types`].

#![deny(clippy::wildcard_enum_match_arm)]

mod defined;
mod external;
mod list;
mod value;

pub use self::defined::{CompositeType, FieldType, FuncType, StorageType, SubType};
pub use self::external::{GlobalType, Limits, TableType};
pub use self::list::Types;
pub use self::value::{AbstractHeapType, HeapType, RefType, ValType};
