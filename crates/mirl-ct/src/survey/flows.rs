//! Follows addresses through arithmetic, block parameters and direct calls, without regard to order.
//!
//! Cost: one sort of the operands.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Properties, Shape};
use mirl_ir::{Opcode, Symbol, Value};

use crate::program::{Binding, Program, StringFunction};

/// A value of some function, numbered across the module.
type Node = usize;

/// How values flow into each other, and where they end.
#[derive(Default)]
pub(super) struct Flows {
    pub(super) first_nodes: SecondaryMap<Symbol, Node>,
    pub(super) node_count: usize,
    /// A value, and one that it is made from.
    pub(super) edges: Vec<(Node, Node)>,
    pub(super) escaping: Vec<Node>,
    pub(super) read_through: Vec<Node>,
    /// Each value that gives access to a symbol, with its function.
    pub(super) mentions: Vec<(Node, Symbol, Symbol)>,
}

impl Flows {
    pub(super) fn add_node(&mut self) -> Node {
        self.node_count += 1;
        self.node_count - 1
    }

    pub(super) fn instruction(&mut self, program: &Program<'_>, function: Symbol, value: Value) {
        let (own, first) = (program.function(function), self.first_nodes[function]);
        let (inst, node) = (own.body.inst(value), |value: Value| first + value.index());
        let operands: Vec<_> = own.body.operands(value).iter().map(|&used| node(used)).collect();
        let opcode = own.operations[value].unwrap_or(inst.opcode);
        let displacement =
            inst.has_displacement().then(|| node(Value::from_bits(inst.immediate())));
        match opcode {
            Opcode::Load | Opcode::LoadPart => {
                self.read_through.extend(displacement.into_iter().chain([operands[0]]));
            }
            Opcode::Store | Opcode::StorePart | Opcode::MemFill => self.escaping.push(operands[1]),
            Opcode::MemCopy | Opcode::MemMove => self.read_through.push(operands[1]),
            Opcode::Call => self.call(program, inst.symbol(), node(value), &operands),
            Opcode::Ret | Opcode::CallIndirect | Opcode::GlobalSet | Opcode::VaArg => {
                self.escaping.extend(operands);
            }
            _ => match opcode.shape() {
                Shape::Update(_) | Shape::Exchange | Shape::Wait => {
                    self.read_through.extend(displacement.into_iter().chain([operands[0]]));
                    self.escaping.extend(&operands[1..]);
                }
                Shape::Test(_) => {}
                _ if opcode.is(Properties::TERMINATES) => {}
                _ => self.edges.extend(operands.into_iter().map(|operand| (node(value), operand))),
            },
        }
    }

    fn call(&mut self, program: &Program<'_>, callee: Symbol, result: Node, args: &[Node]) {
        let target = program.aliasee(callee);
        let is_known =
            |symbol| matches!(program.binding(symbol), Binding::Final | Binding::Equivalent);
        match (program.string_function(callee), &program.functions[target]) {
            (Some(StringFunction::Compare), _) => self.read_through.extend(args),
            (Some(StringFunction::Copy | StringFunction::Fill), _)
                if let [to, from, ..] = *args =>
            {
                self.read_through.push(from);
                self.edges.push((result, to));
            }
            (_, Some(function)) if is_known(callee) && is_known(target) => {
                let (first, params) =
                    (self.first_nodes[target], function.body.params(function.body.entry()));
                self.edges.extend(
                    params.iter().map(|param| first + param.index()).zip(args.iter().copied()),
                );
                self.escaping.extend(args.iter().skip(params.len()));
            }
            _ => self.escaping.extend(args),
        }
    }

    /// For each node, whether it flows into one of `ends`. The edges are sorted.
    pub(super) fn sources(&self, ends: &[Node]) -> Vec<bool> {
        let (mut is_source, mut waiting) = (vec![false; self.node_count], ends.to_vec());
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut is_source[node], true) {
                let edges = &self.edges[self.edges.partition_point(|&(to, _)| to < node)..];
                waiting
                    .extend(edges.iter().take_while(|&&(to, _)| to == node).map(|&(_, from)| from));
            }
        }
        is_source
    }
}
