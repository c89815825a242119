//! What the whole module does with its globals, tables and segments.
//!
//! Cost: a look at each declaration and, if any is private, one sweep over all bodies.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{
    Callee, ConstExpr, ConstOp, Declaration, Global, Item, Linkage, Module, Opcode, Symbol, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::function::Functions;
use crate::work::has_heap_types;

/// How many of the functions in a constant global are optimised before a function that reads it.
const MAX_HELD: usize = 16;
/// No longer constant expression is searched.
pub(crate) const MAX_EXPRESSION: usize = 256;

/// For each function, those that it may find in a constant global or table.
pub(crate) type Held = SecondaryMap<Symbol, Vec<Symbol>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    /// The globals that are optimised as the fields of objects are. The others are only forwarded.
    tracked: FxHashSet<Symbol>,
    /// Those of them that are not mutable.
    readonly: FxHashSet<Symbol>,
    /// The private symbols that no instruction writes, and those that nothing reads.
    unwritten: FxHashSet<Symbol>,
    unread: FxHashSet<Symbol>,
    /// The function at each index of a table that nothing writes, where that is known.
    entries: FxHashMap<(Symbol, u64), Symbol>,
}

impl Usage {
    pub(crate) fn new(
        module: &Module,
        functions: &Functions,
        is_unread: impl Fn(Symbol) -> bool,
    ) -> (Self, Held) {
        let (mut usage, mut held) = (Self::default(), Held::new());
        usage.declare(module);
        if usage.tracked.is_empty() && usage.unwritten.is_empty() {
            return (usage, held);
        }
        if module.defined_functions().any(is_unread) {
            usage.forget_bodies();
        }
        for read in module.symbols().flat_map(|symbol| module.declaration(symbol).item.symbols()) {
            usage.unread.remove(&read);
        }
        let mut reads = Vec::new();
        for (own, function) in functions.iter() {
            for body in function.iter().map(|function| &function.body) {
                let found = body.values().filter_map(|value| usage.note(body, value));
                reads.extend(found.map(|read| (own, read)));
            }
        }
        usage.fill_tables(module);
        for (own, (symbol, index)) in reads {
            held[own].extend(usage.entry(symbol, index));
            let ops = usage
                .constant(module, symbol)
                .and_then(|it| it.expression.as_ref())
                .map_or(&[][..], ConstExpr::ops);
            held[own].extend(
                ops.iter().take(MAX_EXPRESSION).filter_map(|op| op.symbol()).take(MAX_HELD),
            );
        }
        (usage, held)
    }

    /// Drops what holds only as long as no instruction is added.
    pub(crate) fn forget_bodies(&mut self) {
        (self.unwritten, self.unread, self.entries) = Default::default();
    }

    #[inline]
    pub(crate) fn is_tracked(&self, global: Symbol) -> bool {
        self.tracked.contains(&global)
    }

    /// The declaration of `symbol`, if it is a global that keeps its first value.
    pub(crate) fn constant<'m>(&self, module: &'m Module, symbol: Symbol) -> Option<&'m Global> {
        let Item::Global(global) = &module.declaration(symbol).item else { return None };
        (self.readonly.contains(&symbol) || self.unwritten.contains(&symbol)).then_some(global)
    }

    /// Whether nothing can tell what a global or a segment holds.
    #[inline]
    pub(crate) fn is_unread(&self, symbol: Symbol) -> bool {
        self.unread.contains(&symbol)
    }

    /// The function that `table` always has at `index`.
    pub(crate) fn entry(&self, table: Symbol, index: u64) -> Option<Symbol> {
        self.entries.get(&(table, index)).copied()
    }

    /// Starts from the guess that no private symbol is read or written.
    fn declare(&mut self, module: &Module) {
        // In a module of linear memory, a number in a global is a register that its front end has asked for.
        let tracks_numbers = module.is_standalone() || has_heap_types(module);
        for symbol in module.symbols() {
            let declaration = module.declaration(symbol);
            match &declaration.item {
                Item::Global(global) if global.root_frames || global.secret => continue,
                Item::Global(global)
                    if tracks_numbers
                        || global.ty.is_reference()
                        || global.expression.is_some() =>
                {
                    self.tracked.insert(symbol);
                    self.readonly.extend((!global.mutable).then_some(symbol));
                }
                Item::Table(_) | Item::Segment(_) => {}
                Item::Global(_)
                | Item::Function(_)
                | Item::Data(_)
                | Item::Alias(_)
                | Item::Tag(_)
                | Item::Memory(_) => continue,
            }
            if is_private(declaration) {
                self.unwritten.insert(symbol);
                self.unread.insert(symbol);
            }
        }
    }

    /// Notes what an instruction reads and writes. Returns the global that it reads, or the table and a constant index.
    fn note(&mut self, body: &Body, value: Value) -> Option<(Symbol, u64)> {
        use Opcode::*;
        let inst = body.inst(value);
        let entity = |position: usize| body.inst(body.operands(value)[position]).symbol();
        match inst.opcode {
            GlobalGet => {
                self.unread.remove(&inst.symbol());
                return Some((inst.symbol(), 0));
            }
            TableGet => return Some((entity(0), body.as_constant(inst.operand(1))?)),
            CallIndirect | InvokeIndirect => {
                let Callee::Table { table, index, .. } = body.call_info(value)?.callee else {
                    return None;
                };
                return Some((table, body.as_constant(index)?));
            }
            GlobalSet => _ = self.unwritten.remove(&inst.symbol()),
            TableSet | TableGrow | TableFill | TableCopy => _ = self.unwritten.remove(&entity(0)),
            TableInit | MemoryInit => {
                self.unwritten.remove(&entity(0));
                self.unread.remove(&entity(1));
            }
            ArrayNewSegment | ArrayInit => _ = self.unread.remove(&entity(0)),
            _ => {}
        }
        None
    }

    fn fill_tables(&mut self, module: &Module) {
        let mut unknown = FxHashSet::default();
        for segment in module.symbols().filter_map(|symbol| module.segment(symbol)) {
            let Some((table, _)) =
                segment.placement.as_ref().filter(|_| segment.element_type().is_some())
            else {
                continue;
            };
            // Through an imported table, a function may run though a later segment has trapped.
            if !module.declaration(*table).linkage.is_definition() {
                return self.entries.clear();
            }
            let Some(start) = segment.constant_offset().filter(|_| self.unwritten.contains(table))
            else {
                unknown.insert(*table);
                continue;
            };
            for (index, element) in (start..=u64::MAX).zip(segment.expressions()) {
                match *element.ops() {
                    [ConstOp::Function(function)] => self.entries.insert((*table, index), function),
                    _ => self.entries.remove(&(*table, index)),
                };
            }
        }
        self.entries.retain(|(table, _), _| !unknown.contains(table));
    }
}

/// Whether only this module's instructions and declarations can use a symbol.
pub(crate) fn is_private(declaration: &Declaration) -> bool {
    declaration.linkage == Linkage::Local && !declaration.has_unseen_uses()
}
