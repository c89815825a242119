//! Lets a linker encode types and definitions, once the symbols in them are the indices of its module.

use wasm_encoder::Encode;

use super::Binary;
use crate::contents::Contents;
use crate::file::{DataEntry, ElementEntry, GlobalEntry, TableEntry};
use crate::model::{DataMode, ElementSegment, Global, Table};
use crate::types::{GlobalType, Limits, TableType, Types};

macro_rules! encode {
    ($($ty:ty => |$item:ident, $out:ident| $write:expr;)*) => {$(
        #[doc(hidden)]
        impl Encode for $ty {
            fn encode(&self, $out: &mut Vec<u8>) {
                let $item = self;
                $write;
            }
        }
    )*};
}

encode! {
    Types => |types, out| types.write(out);
    GlobalType => |ty, out| ty.write(out);
    TableType => |ty, out| ty.write(out);
    Limits => |limits, out| limits.write(out);
    Global => |global, out| GlobalEntry::new(global).write(out);
    Table => |table, out| TableEntry::new(table).write(out);
    ElementSegment => |segment, out| ElementEntry::new(segment).write(out);
    // What stands before the size of a data segment's bytes.
    DataMode => |mode, out| DataEntry::new(mode, Contents::default()).write_head(out);
}
