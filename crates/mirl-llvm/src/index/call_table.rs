//! The table of one entry that calls through a `funcref` go by, as they do with llc.

use mirl_ir::{Declaration, Item, Limits, Linkage, Table, Type, Visibility};

use super::Index;

const NAME: &str = "__funcref_call_table";

impl Index {
    /// Declares the table if a `funcref` can get to any function.
    pub(super) fn declare_call_table(&mut self) {
        let has_funcref = |symbol| match &self.module.declaration(symbol).item {
            Item::Function(function) => function.signature.types().any(|ty| ty == Type::FUNCREF),
            Item::Global(global) => global.ty == Type::FUNCREF,
            Item::Table(table) => table.element == Type::FUNCREF,
            _ => false,
        };
        if self.module.symbols().any(has_funcref) {
            let table = Table::new(Type::FUNCREF, Limits::new(1, None));
            let mut declaration = Declaration::new(table, Linkage::LinkOnce);
            declaration.visibility = Visibility::Hidden;
            self.call_table = Some(self.declare_new(NAME.to_owned(), declaration));
        }
    }
}
