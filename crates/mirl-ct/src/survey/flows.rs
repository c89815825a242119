//! A graph of how values flow into each other, without regard to order, and of where they end.
//!
//! Cost: one sort of the edges.

/// A value, by its number in one graph.
pub(super) type Node = usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Flows {
    pub(super) node_count: usize,
    /// A value, and one that it is made from.
    pub(super) edges: Vec<(Node, Node)>,
    pub(super) escaping: Vec<Node>,
    pub(super) read_through: Vec<Node>,
}

impl Flows {
    /// Adds all of `other`, and gives the number that its first node has here.
    pub(super) fn append(&mut self, other: &Self) -> Node {
        let first = self.node_count;
        self.node_count += other.node_count;
        self.edges.extend(other.edges.iter().map(|&(to, from)| (first + to, first + from)));
        self.escaping.extend(other.escaping.iter().map(|&node| first + node));
        self.read_through.extend(other.read_through.iter().map(|&node| first + node));
        first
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
