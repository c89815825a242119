//! All that the survey needs of one function, so that its body need not be kept.
//!
//! Addresses are followed through arithmetic and block parameters. What is kept of that graph is the parameters,
//! the addresses of symbols, and the values that lead on to an argument of a direct call.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::internal::{Body, Shape};
use mirl_ir::{CallInfo, Callee, Module, Opcode, Symbol, TerminatorKind, Value};

use super::flows::{Flows, Node};
use super::synchronisation;
use crate::function::Function;
use crate::symbols::{StringFunction, aliasee, string_function};

/// What one function does with symbols and with its parameters.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Whether it is compiled as constant-time code is. Constant-time code cannot rely on any other.
    pub(crate) is_hardened: bool,
    pub(super) calls_indirectly: bool,
    pub(super) has_synchronisation: bool,
    /// Whether it throws or catches.
    pub(super) has_exceptions: bool,
    /// Each symbol that it names, and whether that is to take its address.
    pub(super) named: Vec<(Symbol, bool)>,
    pub(super) flows: Flows,
    pub(super) params: Vec<Node>,
    /// Each value that gives access to a symbol.
    pub(super) mentions: Vec<(Node, Symbol)>,
    /// Each argument of a call whose callee's definition is known, with that callee and the position.
    pub(super) arguments: Vec<(Node, Symbol, usize)>,
}

impl Summary {
    /// Summarises a function, which `is_hardened` if it is compiled as constant-time code is.
    pub fn new(module: &Module, function: &Function<'_>, is_hardened: bool) -> Self {
        let body = &*function.body;
        let mut summary =
            Self { is_hardened, has_exceptions: body.has_handlers(), ..Self::default() };
        summary.flows.node_count = body.value_count();
        summary.params.extend(body.params(body.entry()).iter().map(|param| param.index()));
        body.values().for_each(|value| summary.note_symbol(module, body, value));
        for block in body.blocks() {
            for &inst in body.insts(block) {
                summary.has_synchronisation |= synchronisation(body, inst).is_some();
                summary.instruction(module, function, inst);
            }
            for edge in body.edges(block) {
                let passed = body.params(body.destination(edge)).iter().zip(body.args(edge));
                summary.flows.edges.extend(passed.map(|(to, from)| (to.index(), from.index())));
            }
        }
        summary.condense();
        summary
    }

    fn note_symbol(&mut self, module: &Module, body: &Body, value: Value) {
        let inst = body.inst(value);
        // The verifier does not look at an address that nothing uses.
        let known = inst.named_symbol().filter(|&symbol| module.resolved_item(symbol).is_some());
        let Some(symbol) = known.map(|symbol| aliasee(module, symbol)) else { return };
        self.named.push((symbol, inst.opcode == Opcode::Address));
        if inst.opcode == Opcode::Address {
            self.mentions.push((value.index(), symbol));
        } else if inst.opcode == Opcode::GlobalGet {
            let access = self.flows.node_count;
            self.flows.node_count += 1;
            self.flows.read_through.push(access);
            self.mentions.push((access, symbol));
        }
    }

    fn instruction(&mut self, module: &Module, function: &Function<'_>, value: Value) {
        use Shape::*;
        let (body, inst) = (&*function.body, function.body.inst(value));
        let operands: Vec<Node> = body.operands(value).iter().map(|used| used.index()).collect();
        match body.call_info(value) {
            Some(CallInfo { callee: Callee::Direct(callee), .. }) => {
                return self.call(module, callee, value.index(), &operands);
            }
            Some(CallInfo {
                callee: Callee::Indirect { .. } | Callee::Reference { .. } | Callee::Table { .. },
                ..
            }) => {
                self.calls_indirectly = true;
                return self.flows.escaping.extend(operands);
            }
            // A libcall counts as the operation that it carries out.
            Some(CallInfo { callee: Callee::Libcall(_), .. }) | None => {}
        }
        let opcode = function.operations[value].unwrap_or(inst.opcode);
        let displacement = inst.has_displacement().then(|| inst.immediate() as Node);
        let address = displacement.into_iter().chain(operands.first().copied());
        let flows = &mut self.flows;
        match opcode.shape() {
            _ if matches!(opcode, Opcode::Load | Opcode::LoadPart) => {
                flows.read_through.extend(address);
            }
            _ if opcode == Opcode::StorePart => flows.escaping.push(operands[1]),
            Store | Fill => flows.escaping.push(operands[1]),
            Copy => flows.read_through.push(operands[1]),
            SetGlobal | NextArgument => flows.escaping.extend(operands),
            Update(_) | Exchange | Wait => {
                flows.read_through.extend(address);
                flows.escaping.extend(&operands[1..]);
            }
            Terminator(kind) => {
                use TerminatorKind::*;
                self.has_exceptions |= kind == Throw;
                match kind {
                    Return | Throw => flows.escaping.extend(operands),
                    Invoke => unreachable!("it is a call"),
                    Jump | Branch | Switch | Table | Trap | Unreachable => {}
                }
            }
            _ if opcode == Opcode::MemoryLoad => flows.read_through.push(operands[1]),
            Declared(..) => flows.escaping.extend(operands),
            Test(_) => {}
            Floating | Unary(_) | Binary(_) | Ternary(_) | Convert(..) | Scale | Exponent
            | PtrAdd | Select | Reduce(_) | Splat | Shuffle | Make | Extract | Insert | Load
            | Allocate | Query | Fixed(..) | Consume | GetGlobal | Call | CallIndirect
            | Lowered(_) => {
                flows.edges.extend(operands.iter().map(|&operand| (value.index(), operand)));
            }
        }
    }

    fn call(&mut self, module: &Module, callee: Symbol, result: Node, args: &[Node]) {
        let target = aliasee(module, callee);
        let is_known = |symbol| module.declaration(symbol).resolution().is_known();
        match (string_function(module, callee), args) {
            (Some(StringFunction::Compare), _) => self.flows.read_through.extend(args),
            (Some(StringFunction::Copy | StringFunction::Fill), &[to, from, ..]) => {
                self.flows.read_through.push(from);
                self.flows.edges.push((result, to));
            }
            _ if is_known(callee) && is_known(target) => {
                self.arguments.extend(args.iter().zip(0..).map(|(&arg, at)| (arg, target, at)));
            }
            _ => self.flows.escaping.extend(args),
        }
    }

    /// Drops the nodes that nothing outside the function depends on. Each that stays says itself where it ends.
    fn condense(&mut self) {
        let mut old = std::mem::take(&mut self.flows);
        old.edges.sort_unstable();
        let arguments: Vec<Node> = self.arguments.iter().map(|&(arg, ..)| arg).collect();
        let [leads_to_call, escapes, is_read] =
            [&arguments, &old.escaping, &old.read_through].map(|ends| old.sources(ends));

        let mut numbers: Vec<Option<Node>> = vec![None; old.node_count];
        let mut kept = Flows::default();
        let mut keep = |node: &mut Node| {
            *node = *numbers[*node].get_or_insert_with(|| {
                let number = kept.node_count;
                kept.node_count += 1;
                kept.escaping.extend(escapes[*node].then_some(number));
                kept.read_through.extend(is_read[*node].then_some(number));
                number
            });
        };
        old.edges.retain(|&(to, _)| leads_to_call[to]);
        old.edges.iter_mut().flat_map(|(to, from)| [to, from]).for_each(&mut keep);
        self.params.iter_mut().for_each(&mut keep);
        self.mentions.iter_mut().for_each(|(node, _)| keep(node));
        self.arguments.iter_mut().for_each(|(node, ..)| keep(node));
        old.edges.shrink_to_fit();
        self.flows = Flows { edges: old.edges, ..kept };
    }
}
