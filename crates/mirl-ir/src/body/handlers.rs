//! The edges that an exception takes, and the values that exist only on them.

use super::{Body, EdgeArg, Inst};
use crate::{Block, Edge, Opcode, Symbol, Type, Value};

/// Which exceptions a handler takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Catch {
    /// Those with this [tag](crate::Tag).
    Tag(Symbol),
    /// Every exception, the host's included.
    All,
}

impl Catch {
    /// The tag, if there is one.
    #[inline]
    pub fn tag(self) -> Option<Symbol> {
        match self {
            Self::Tag(tag) => Some(tag),
            Self::All => None,
        }
    }
}

impl Body {
    /// Whether a handler was ever added.
    #[inline]
    pub fn has_handlers(&self) -> bool {
        !self.catches.is_empty()
    }

    /// What `edge` catches, if it is a handler.
    #[inline]
    pub fn catch(&self, edge: Edge) -> Option<Catch> {
        *self.catches.get(edge.index())?
    }

    /// The handlers of the terminator of `block`, in the order in which they are tried.
    pub fn handlers(&self, block: Block) -> impl Iterator<Item = (Edge, Catch)> + Clone {
        self.edges(block).filter_map(|edge| Some((edge, self.catch(edge)?)))
    }

    /// The tag of each handler that was ever added.
    #[inline]
    pub fn caught_tags(&self) -> impl Iterator<Item = Symbol> {
        self.catches.iter().filter_map(|catch| catch.as_ref()?.tag())
    }

    /// Makes `edge` a handler.
    pub fn set_catch(&mut self, edge: Edge, catch: Catch) {
        if self.catches.len() <= edge.index() {
            self.catches.resize(edge.index() + 1, None);
        }
        self.catches[edge.index()] = Some(catch);
    }

    /// [Adds an edge](Self::add_edge) that is a handler.
    pub fn add_handler(&mut self, from: Block, catch: Catch, to: Block, args: &[Value]) -> Edge {
        let edge = self.add_edge(from, to, args);
        self.set_catch(edge, catch);
        edge
    }

    pub(crate) fn map_caught_tags(&mut self, change: impl Fn(Symbol) -> Symbol) {
        for catch in self.catches.iter_mut().flatten() {
            *catch = catch.tag().map_or(Catch::All, |tag| Catch::Tag(change(tag)));
        }
    }

    /// The argument by which a handler passes the value at `position` of its payload. Any number of handlers may share it.
    pub fn payload(&mut self, position: u32, ty: Type) -> Value {
        self.make(Inst::raw(Opcode::Payload, [0, 0, position]), ty)
    }

    /// The argument by which a handler passes the exception itself. Any number of handlers may share it.
    pub fn exception(&mut self) -> Value {
        self.make(Inst::raw(Opcode::Exception, [0; 3]), Type::EXN)
    }

    /// What `arg` is to an edge that leaves `from`.
    #[inline]
    pub fn edge_arg(&self, from: Block, arg: Value) -> EdgeArg {
        let inst = self.inst(arg);
        let is_terminator = |call| self.insts(from).last() == Some(&call);
        match inst.opcode {
            Opcode::Payload => EdgeArg::Payload(inst.immediate()),
            Opcode::Exception => EdgeArg::Exception,
            Opcode::Result if is_terminator(self.call_of(arg)) => EdgeArg::Result(inst.immediate()),
            Opcode::Invoke | Opcode::InvokeIndirect if is_terminator(arg) => EdgeArg::Result(0),
            _ => EdgeArg::Value(arg),
        }
    }

    /// Whether `value` comes into being on an edge, so that no instruction can use it.
    #[inline]
    pub fn is_edge_defined(&self, value: Value) -> bool {
        let is_invoke = |call| {
            self.nodes.is_valid(call)
                && matches!(self.opcode(call), Opcode::Invoke | Opcode::InvokeIndirect)
        };
        match self.opcode(value) {
            Opcode::Payload | Opcode::Exception => true,
            Opcode::Result => is_invoke(self.call_of(value)),
            _ => is_invoke(value),
        }
    }
}
