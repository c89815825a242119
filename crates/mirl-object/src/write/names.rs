//! Makes the `name` section, which has only the names that symbols do not.

use super::Writer;
use super::linking::tag;
use crate::file::{NAME_SECTION, Payload};
use crate::model::Named;
use crate::name_list::{NameKind, NameList};

impl Writer<'_> {
    pub(super) fn names(&mut self) {
        let (object, mut list) = (self.object, NameList::default());
        for (named, name) in object.names() {
            match named {
                Named::Module => list.add(NameKind::Module, 0, name),
                Named::Symbol(symbol) => {
                    let kind = tag(object.symbols[symbol as usize].kind).name_kind();
                    list.add(
                        kind.expect("the object is checked"),
                        self.plan.indices[symbol as usize],
                        name,
                    );
                }
                Named::Local { symbol, local } => list.add_member(
                    NameKind::Local,
                    self.plan.indices[symbol as usize],
                    local,
                    name,
                ),
                Named::Type(ty) => list.add(NameKind::Type, ty, name),
                Named::Field { ty, field } => list.add_member(NameKind::Field, ty, field, name),
                Named::ElementSegment(index) => list.add(NameKind::ElementSegment, index, name),
                Named::DataSegment(index) => {
                    list.add(NameKind::DataSegment, object.segments.len() as u32 + index, name)
                }
            }
        }
        if !object.names.is_empty() {
            self.add(Payload::Custom {
                name: NAME_SECTION.into(),
                bytes: list.into_bytes().into(),
            });
        }
    }
}
