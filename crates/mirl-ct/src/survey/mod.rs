//! What the whole module does with each symbol: who names it, and whether its address escapes.

mod flows;
mod summary;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Shape};
use mirl_ir::{Flags, Item, Linkage, Opcode, Symbol, Type, Value};

use self::flows::{Flows, Node};
pub use self::summary::Summary;
use crate::program::Program;
use crate::symbols::aliasee;

#[derive(Clone, Debug, Default)]
pub(crate) struct Usage {
    /// Whether other objects can name it, or its address may be in memory or given to code that is not known.
    pub(crate) escapes: bool,
    /// For a function, whether it may be called through a pointer.
    pub(crate) is_address_taken: bool,
    /// For a function, whether it may run while no constant-time function does, or be called back from an import.
    pub(crate) runs_unchecked: bool,
    /// For a global, whether such a function or one of its callees may read it.
    pub(crate) is_read_unchecked: bool,
    pub(crate) calls_indirectly: bool,
    /// For a function, whether it or one of its callees names a constant-time function.
    pub(crate) leads_to_checked: bool,
    /// The functions that name it.
    pub(crate) users: Vec<Symbol>,
    /// For a function, the symbols that it names.
    used: Vec<Symbol>,
}

#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub(crate) symbols: SecondaryMap<Symbol, Usage>,
    /// Whether any code may wait for another thread.
    pub(crate) has_synchronisation: bool,
    /// Whether the target allows exceptions or any code uses them, so that code which is not followed may throw.
    pub(crate) has_exceptions: bool,
    pub(crate) has_forced_tags: bool,
    /// Whether a reference is declared secret. Then its tag may be, on which the choice of a handler depends.
    pub(crate) has_secret_references: bool,
}

impl Survey {
    pub(crate) fn new(program: &Program<'_>) -> Self {
        let mut survey = Self {
            has_exceptions: program.allows_exceptions,
            has_forced_tags: program.module.has_forced_tags(),
            has_secret_references: has_secret_references(program),
            ..Self::default()
        };
        let summaries =
            || program.summaries.iter().filter_map(|(own, it)| Some((own, it.as_deref()?)));
        summaries().for_each(|(function, summary)| survey.function(function, summary));
        survey.declarations(program);
        let is_called_unchecked = survey.find_unchecked(program);
        let mut waiting =
            Vec::from_iter(program.module.constant_time_functions().map(|(own, _)| own));
        while let Some(function) = waiting.pop() {
            let usage = &mut survey.symbols[function];
            if !std::mem::replace(&mut usage.leads_to_checked, true) {
                waiting.extend(&usage.users);
            }
        }

        let (flows, first_nodes) = join_flows(program);
        let [escapes, is_read] =
            [&flows.escaping, &flows.read_through].map(|ends| flows.sources(ends));
        for (function, summary) in summaries() {
            for &(node, symbol) in &summary.mentions {
                let (usage, node) = (&mut survey.symbols[symbol], first_nodes[function] + node);
                usage.escapes |= escapes[node];
                usage.is_read_unchecked |= is_read[node] && is_called_unchecked[function];
            }
        }
        survey
    }

    fn declarations(&mut self, program: &Program<'_>) {
        for symbol in program.module.symbols() {
            let declaration = program.module.declaration(symbol);
            let mut is_visible =
                declaration.linkage != Linkage::Local || declaration.export_name.is_some();
            if let Item::Data(data) = &declaration.item {
                is_visible |= data.section.is_some();
            } else if let Item::Function(function) = &declaration.item {
                is_visible |= function.start;
            }
            if !matches!(declaration.item, Item::Alias(_)) {
                for held in declaration.item.symbols() {
                    let usage = &mut self.symbols[aliasee(program.module, held)];
                    (usage.escapes, usage.is_address_taken) = (true, true);
                }
            }
            self.symbols[aliasee(program.module, symbol)].escapes |= is_visible;
        }
        for export in program.module.exports() {
            self.symbols[aliasee(program.module, export.symbol)].escapes = true;
        }
    }

    fn function(&mut self, own: Symbol, summary: &Summary) {
        self.has_synchronisation |= summary.has_synchronisation;
        self.has_exceptions |= summary.has_exceptions;
        self.symbols[own].calls_indirectly = summary.calls_indirectly;
        for &(symbol, is_address) in &summary.named {
            self.symbols[symbol].is_address_taken |= is_address;
            if self.symbols[symbol].users.last() != Some(&own) {
                self.symbols[symbol].users.push(own);
                self.symbols[own].used.push(symbol);
            }
        }
    }

    /// Marks the functions that run unchecked, and gives those together with all that they call.
    fn find_unchecked(&mut self, program: &Program<'_>) -> SecondaryMap<Symbol, bool> {
        let is_unmarked = |symbol| program.has_body(symbol) && !program.is_constant_time(symbol);
        let is_entry =
            |usage: &Usage| usage.escapes || usage.is_address_taken || usage.users.is_empty();
        let symbols = program.module.symbols().filter(|&symbol| is_entry(&self.symbols[symbol]));
        let constructors = program.module.constructors().iter().map(|own| own.function);
        let entries = Vec::from_iter(symbols.chain(constructors).filter(|&own| is_unmarked(own)));
        let unchecked = self.used_from(entries.clone(), is_unmarked);
        unchecked.iter().for_each(|(symbol, &runs)| self.symbols[symbol].runs_unchecked = runs);
        self.used_from(entries, |_| true)
    }

    fn used_from(
        &self,
        mut waiting: Vec<Symbol>,
        admits: impl Fn(Symbol) -> bool,
    ) -> SecondaryMap<Symbol, bool> {
        let mut is_reached = SecondaryMap::new();
        while let Some(symbol) = waiting.pop() {
            if admits(symbol) && !std::mem::replace(&mut is_reached[symbol], true) {
                waiting.extend(&self.symbols[symbol].used);
            }
        }
        is_reached
    }
}

fn has_secret_references(program: &Program<'_>) -> bool {
    program.module.constant_time_functions().any(|(function, secrets)| {
        let params = program.module.signature(function).into_iter().flat_map(|own| &own.params);
        params.zip(0..).any(|(param, at)| {
            param.ty.with_null(true) == Type::EXN && secrets.values().contains(&at)
        })
    })
}

/// One graph for the whole module, in which arguments flow into parameters, and each function's first node in it.
fn join_flows(program: &Program<'_>) -> (Flows, SecondaryMap<Symbol, Node>) {
    let (mut flows, mut first_nodes) = (Flows::default(), SecondaryMap::new());
    let summaries = || program.summaries.iter().filter_map(|(own, it)| Some((own, it.as_deref()?)));
    for (function, summary) in summaries() {
        first_nodes[function] = flows.append(&summary.flows);
    }
    for (function, summary) in summaries() {
        for &(arg, callee, position) in &summary.arguments {
            let arg = first_nodes[function] + arg;
            match program.summaries[callee].as_ref().and_then(|callee| callee.params.get(position))
            {
                Some(param) => flows.edges.push((first_nodes[callee] + param, arg)),
                None => flows.escaping.push(arg),
            }
        }
    }
    flows.edges.sort_unstable();
    (flows, first_nodes)
}

/// An instruction at which the writes of another thread, or of the host, may show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Synchronisation {
    Atomic,
    VolatileRead,
}

pub(crate) fn synchronisation(body: &Body, value: Value) -> Option<Synchronisation> {
    let inst = body.inst(value);
    if inst.is_atomic()
        || matches!(inst.opcode, Opcode::Fence | Opcode::AtomicNotify | Opcode::MemoryAtomic)
        || matches!(inst.opcode.shape(), Shape::Update(_) | Shape::Exchange | Shape::Wait)
    {
        return Some(Synchronisation::Atomic);
    }
    let reads =
        matches!(inst.opcode, Opcode::Load | Opcode::LoadPart | Opcode::MemCopy | Opcode::MemMove);
    // A load from a declared memory is volatile only for its trap.
    let is_declared =
        || inst.has_displacement() && body.as_entity(Value::from_bits(inst.immediate())).is_some();
    (reads && inst.flags.contains(Flags::VOLATILE) && !is_declared())
        .then_some(Synchronisation::VolatileRead)
}
