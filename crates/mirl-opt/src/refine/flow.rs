//! Finds the least types that a graph of *merges* can have, each being the common supertype of what flows to it.
//!
//! Merges start with no type and only rise, so one that feeds itself round a loop stays exact.
//! Cost: each edge is followed once for each rise of its source, and a type has few supertypes.

use mirl_ir::internal::Body;
use mirl_ir::{HeapType, Opcode, Type, Types, Value};

use crate::references::is_managed;

/// Numbers the values of one body as nodes, from this number on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Nodes(pub(crate) usize);

impl Nodes {
    #[inline]
    pub(crate) fn of(self, value: Value) -> usize {
        self.0 + value.index()
    }
}

/// A directed graph that is only added to.
pub(crate) struct Graph {
    /// One more than the position of each node's latest edge, or zero.
    latest: Vec<u32>,
    /// Where each edge leads, and its node's edge before it, as in `latest`.
    edges: Vec<(u32, u32)>,
}

impl Graph {
    pub(crate) fn new(nodes: usize) -> Self {
        Self { latest: vec![0; nodes], edges: Vec::new() }
    }

    #[inline]
    pub(crate) fn add(&mut self, from: usize, to: usize) {
        self.edges.push((to as u32, self.latest[from]));
        self.latest[from] = self.edges.len() as u32;
    }

    #[inline]
    pub(crate) fn successors(&self, node: usize) -> impl Iterator<Item = usize> {
        let at = |link: u32| Some(self.edges[link.checked_sub(1)? as usize]);
        std::iter::successors(at(self.latest[node]), move |&(_, earlier)| at(earlier))
            .map(|(to, _)| to as usize)
    }
}

pub(crate) struct TypeFlow<'t> {
    types: &'t Types,
    graph: Graph,
    merges: Vec<usize>,
    /// For a merge its stated type, and the one that it has so far. Both are `void` where there is none.
    declared: Vec<Type>,
    found: Vec<Type>,
    risen: Vec<usize>,
}

impl<'t> TypeFlow<'t> {
    pub(crate) fn new(types: &'t Types, nodes: usize) -> Self {
        let (declared, found) = (vec![Type::VOID; nodes], vec![Type::VOID; nodes]);
        Self {
            types,
            graph: Graph::new(nodes),
            merges: Vec::new(),
            declared,
            found,
            risen: Vec::new(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.merges.is_empty()
    }

    /// Makes a merge of `node`, if `ty` has subtypes. All are declared before anything flows.
    pub(crate) fn declare(&mut self, node: usize, ty: Type) {
        if ty.is_reference() && is_managed(ty) {
            self.declared[node] = ty;
            self.merges.push(node);
        }
    }

    /// Has `value` flow to the node `to`.
    pub(crate) fn give(&mut self, nodes: Nodes, body: &Body, value: Value, to: usize) {
        match body.opcode(value) {
            _ if self.declared[to] == Type::VOID => {}
            Opcode::Any => {}
            Opcode::Const => self.raise(to, self.null_of(body.ty(value))),
            _ if self.declared[nodes.of(value)] == Type::VOID => self.raise(to, body.ty(value)),
            _ => self.graph.add(nodes.of(value), to),
        }
    }

    /// Has one merge flow to another.
    pub(crate) fn connect(&mut self, from: usize, to: usize) {
        self.graph.add(from, to);
    }

    pub(crate) fn solve(&mut self) {
        self.propagate();
        // A merge that gets no object is not worth a type of its own.
        for position in 0..self.merges.len() {
            let merge = self.merges[position];
            if self.found[merge].heap_type().is_none_or(HeapType::is_bottom) {
                self.raise(merge, self.declared[merge]);
            }
        }
        self.propagate();
    }

    /// The type of `node`, if it is a merge and that is more exact than its stated one.
    #[inline]
    pub(crate) fn refined(&self, node: usize) -> Option<Type> {
        self.found.get(node).copied().filter(|&found| found != self.declared[node])
    }

    fn propagate(&mut self) {
        let mut successors = Vec::new();
        while let Some(node) = self.risen.pop() {
            successors.extend(self.graph.successors(node));
            successors.drain(..).for_each(|to| self.raise(to, self.found[node]));
        }
    }

    fn raise(&mut self, node: usize, ty: Type) {
        let common = self.types.common_supertype(self.found[node], ty).unwrap_or(ty);
        if self.declared[node] != Type::VOID
            && std::mem::replace(&mut self.found[node], common) != common
        {
            self.risen.push(node);
        }
    }

    /// The type that has only null, in the hierarchy of `ty`.
    fn null_of(&self, ty: Type) -> Type {
        let bottoms = [HeapType::None, HeapType::NoFunc, HeapType::NoExtern, HeapType::NoExn];
        bottoms
            .map(HeapType::nullable)
            .into_iter()
            .find(|&null| self.types.is_subtype(null, ty))
            .unwrap_or(ty)
    }
}
