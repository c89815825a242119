//! What the whole module does with each symbol: who names it, and whether its address escapes.

mod flows;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Piece, Shape};
use mirl_ir::{Flags, Item, Linkage, Opcode, Symbol, Value};

use self::flows::Flows;
use crate::program::Program;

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
}

impl Survey {
    pub(crate) fn new(program: &Program<'_>) -> Self {
        let (mut survey, mut flows) = (Self::default(), Flows::default());
        let functions =
            || program.functions.iter().filter_map(|(own, it)| Some((own, it.as_ref()?.body)));
        for (function, body) in functions() {
            flows.first_nodes[function] = flows.node_count;
            flows.node_count += body.value_count();
        }
        for (function, body) in functions() {
            survey.function(program, function, body, &mut flows);
        }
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

        flows.edges.sort_unstable();
        let [escapes, is_read] =
            [&flows.escaping, &flows.read_through].map(|ends| flows.sources(ends));
        for &(node, function, symbol) in &flows.mentions {
            let usage = &mut survey.symbols[symbol];
            usage.escapes |= escapes[node];
            usage.is_read_unchecked |= is_read[node] && is_called_unchecked[function];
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
                for held in data.initializer.pieces().iter().flat_map(Piece::symbols) {
                    let usage = &mut self.symbols[program.aliasee(held)];
                    (usage.escapes, usage.is_address_taken) = (true, true);
                }
            }
            self.symbols[program.aliasee(symbol)].escapes |= is_visible;
        }
    }

    fn function(&mut self, program: &Program<'_>, own: Symbol, body: &Body, flows: &mut Flows) {
        let first = flows.first_nodes[own];
        for value in body.values() {
            let inst = body.inst(value);
            if let Opcode::Address | Opcode::Call | Opcode::GlobalGet | Opcode::GlobalSet =
                inst.opcode
            {
                let symbol = program.aliasee(inst.symbol());
                self.symbols[symbol].is_address_taken |= inst.opcode == Opcode::Address;
                if self.symbols[symbol].users.last() != Some(&own) {
                    self.symbols[symbol].users.push(own);
                    self.symbols[own].used.push(symbol);
                }
                match inst.opcode {
                    Opcode::Address => flows.mentions.push((first + value.index(), own, symbol)),
                    Opcode::GlobalGet => {
                        let access = flows.add_node();
                        flows.read_through.push(access);
                        flows.mentions.push((access, own, symbol));
                    }
                    _ => {}
                }
            }
        }
        for block in body.blocks() {
            for &inst in body.insts(block) {
                self.symbols[own].calls_indirectly |= body.opcode(inst) == Opcode::CallIndirect;
                self.has_synchronisation |= synchronisation(body, inst).is_some();
                flows.instruction(program, own, inst);
            }
            for edge in body.edges(block) {
                let passed = body.params(body.destination(edge)).iter().zip(body.args(edge));
                flows
                    .edges
                    .extend(passed.map(|(to, from)| (first + to.index(), first + from.index())));
            }
        }
    }

    /// Marks the functions that run unchecked, and gives those together with all that they call.
    fn find_unchecked(&mut self, program: &Program<'_>) -> SecondaryMap<Symbol, bool> {
        let is_unmarked =
            |symbol| program.functions[symbol].is_some() && !program.is_constant_time(symbol);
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

/// An instruction at which the writes of another thread, or of the host, may show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Synchronisation {
    Atomic,
    VolatileRead,
}

pub(crate) fn synchronisation(body: &Body, value: Value) -> Option<Synchronisation> {
    let inst = body.inst(value);
    if inst.is_atomic()
        || matches!(inst.opcode, Opcode::Fence | Opcode::AtomicNotify)
        || matches!(inst.opcode.shape(), Shape::Update(_) | Shape::Exchange | Shape::Wait)
    {
        return Some(Synchronisation::Atomic);
    }
    let reads =
        matches!(inst.opcode, Opcode::Load | Opcode::LoadPart | Opcode::MemCopy | Opcode::MemMove);
    (reads && inst.flags.contains(Flags::VOLATILE)).then_some(Synchronisation::VolatileRead)
}
