//! Dominance in a graph whose entry is node 0, by Lengauer and Tarjan's simple algorithm.
//!
//! Cost: O(e log n), with no recursion. A query compares two intervals of the dominator tree.

use std::ops::Range;

const NONE: usize = usize::MAX;

pub(super) struct Dominators {
    /// For each node, the preorder numbers of its subtree. Those of an unreachable node are empty.
    subtrees: Vec<Range<usize>>,
    parents: Vec<Option<usize>>,
    /// The edges that close a cycle in a depth-first search.
    pub(super) retreating: Vec<(usize, usize)>,
}

impl Dominators {
    pub(super) fn new(successors: &[Vec<usize>]) -> Self {
        let search = Search::new(successors);
        let immediate = search.immediate_dominators();
        let mut sizes = vec![1; immediate.len()];
        for node in (1..immediate.len()).rev() {
            sizes[immediate[node]] += sizes[node];
        }

        let mut subtrees = vec![0..0; successors.len()];
        let mut parents = vec![None; successors.len()];
        subtrees[0] = 0..sizes[0];
        let mut next_free = vec![1; immediate.len()];
        for (node, &parent) in immediate.iter().enumerate().skip(1) {
            let start = next_free[parent];
            next_free[parent] += sizes[node];
            next_free[node] = start + 1;
            subtrees[search.nodes[node]] = start..start + sizes[node];
            parents[search.nodes[node]] = Some(search.nodes[parent]);
        }
        Self { subtrees, parents, retreating: search.retreating }
    }

    pub(super) fn is_reachable(&self, node: usize) -> bool {
        !self.subtrees[node].is_empty()
    }

    /// False if either is unreachable.
    pub(super) fn dominates(&self, above: usize, below: usize) -> bool {
        self.is_reachable(below) && self.subtrees[above].contains(&self.subtrees[below].start)
    }

    pub(super) fn immediate(&self, node: usize) -> Option<usize> {
        self.parents[node]
    }
}

/// A depth-first search. Its vectors are indexed by preorder number.
struct Search {
    nodes: Vec<usize>,
    parents: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
    retreating: Vec<(usize, usize)>,
}

impl Search {
    fn new(successors: &[Vec<usize>]) -> Self {
        let mut search = Self {
            nodes: vec![0],
            parents: vec![0],
            predecessors: vec![vec![]],
            retreating: vec![],
        };
        let mut numbers = vec![NONE; successors.len()];
        let mut is_finished = vec![false; successors.len()];
        numbers[0] = 0;
        let mut path = vec![(0, successors[0].iter())];
        while let Some(&mut (node, ref mut rest)) = path.last_mut() {
            let Some(&next) = rest.next() else {
                is_finished[node] = true;
                path.pop();
                continue;
            };
            if numbers[next] == NONE {
                numbers[next] = search.nodes.len();
                search.nodes.push(next);
                search.parents.push(numbers[node]);
                search.predecessors.push(Vec::new());
                path.push((next, successors[next].iter()));
            } else if !is_finished[next] {
                search.retreating.push((node, next));
            }
            search.predecessors[numbers[next]].push(numbers[node]);
        }
        search
    }

    fn immediate_dominators(&self) -> Vec<usize> {
        let count = self.nodes.len();
        let mut forest = Forest {
            semi: (0..count).collect(),
            lowest: (0..count).collect(),
            ancestors: vec![NONE; count],
        };
        let mut immediate = vec![0; count];
        let mut buckets = vec![Vec::new(); count];
        for node in (1..count).rev() {
            for &predecessor in &self.predecessors[node] {
                let lowest = forest.lowest_above(predecessor);
                forest.semi[node] = forest.semi[node].min(forest.semi[lowest]);
            }
            buckets[forest.semi[node]].push(node);
            let parent = self.parents[node];
            forest.ancestors[node] = parent;
            for waiting in std::mem::take(&mut buckets[parent]) {
                let lowest = forest.lowest_above(waiting);
                immediate[waiting] = if forest.semi[lowest] < parent { lowest } else { parent };
            }
        }
        for node in 1..count {
            if immediate[node] != forest.semi[node] {
                immediate[node] = immediate[immediate[node]];
            }
        }
        immediate
    }
}

/// The part of the search tree whose semidominators are known, with its paths compressed.
struct Forest {
    semi: Vec<usize>,
    lowest: Vec<usize>,
    ancestors: Vec<usize>,
}

impl Forest {
    /// The node with the lowest semidominator from `node` up to its root, which is left out.
    fn lowest_above(&mut self, node: usize) -> usize {
        let mut path = Vec::new();
        let mut at = node;
        while self.ancestors[at] != NONE && self.ancestors[self.ancestors[at]] != NONE {
            path.push(at);
            at = self.ancestors[at];
        }
        for &at in path.iter().rev() {
            let ancestor = self.ancestors[at];
            if self.semi[self.lowest[ancestor]] < self.semi[self.lowest[at]] {
                self.lowest[at] = self.lowest[ancestor];
            }
            self.ancestors[at] = self.ancestors[ancestor];
        }
        self.lowest[node]
    }
}

#[cfg(test)]
mod tests {
    use super::Dominators;

    fn reached_without(successors: &[Vec<usize>], removed: Option<usize>) -> Vec<bool> {
        let (mut reached, mut work) = (vec![false; successors.len()], vec![0]);
        while let Some(node) = work.pop() {
            if Some(node) != removed && !std::mem::replace(&mut reached[node], true) {
                work.extend(&successors[node]);
            }
        }
        reached
    }

    #[test]
    fn a_node_dominates_what_its_removal_cuts_off() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let count = random.usize(1..14);
            let mut edges = |_| (0..random.usize(..4)).map(|_| random.usize(..count)).collect();
            let graph: Vec<Vec<_>> = (0..count).map(&mut edges).collect();
            let (dominators, reached) = (Dominators::new(&graph), reached_without(&graph, None));
            for above in 0..count {
                for (below, still) in reached_without(&graph, Some(above)).into_iter().enumerate() {
                    let expected = reached[below] && !still;
                    assert_eq!(dominators.dominates(above, below), expected, "{graph:?}");
                }
            }
        }
    }
}
