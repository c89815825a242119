//! Graphs that are not mirl IR: their structured form must take the same paths as they do.

use std::collections::HashMap;

use mirl_legal::{GraphError, Scope, Step, structure};

/// Runs structured code as a language with labelled `break` and `continue` would.
struct Program {
    steps: Vec<Step<usize>>,
    /// For each step that opens a scope or an edge, the step that ends it.
    ends: HashMap<usize, usize>,
    /// For each jump and case, the step that opens its scope.
    targets: HashMap<usize, usize>,
}

impl Program {
    fn new(steps: Vec<Step<usize>>) -> Self {
        let (mut ends, mut targets, mut open) = (HashMap::new(), HashMap::new(), Vec::new());
        for (at, &step) in steps.iter().enumerate() {
            let enclosing =
                |scope| open.iter().copied().find(|&start| steps[start] == Step::Open(scope));
            match step {
                Step::Open(_) | Step::Edge(..) => open.push(at),
                Step::Close(_) | Step::EndEdge(..) => _ = ends.insert(open.pop().unwrap(), at),
                Step::Jump(scope) => _ = targets.insert(at, enclosing(scope).unwrap()),
                Step::Case(node) => _ = targets.insert(at, enclosing(Scope::Before(node)).unwrap()),
                Step::Block(_) | Step::SetSelector(_) => {}
            }
        }
        assert_eq!(open, []);
        Self { steps, ends, targets }
    }

    /// The nodes that run, each of which takes the edge that `choose` gives, until that gives none.
    fn trace(&self, mut choose: impl FnMut(usize) -> Option<usize>) -> Vec<usize> {
        let (mut trace, mut at, mut chosen, mut selector) = (Vec::new(), 0, 0, None);
        loop {
            match self.steps[at] {
                Step::Block(node) => {
                    trace.push(node);
                    let Some(position) = choose(node) else { return trace };
                    chosen = position;
                }
                Step::Edge(_, position) if position != chosen => at = self.ends[&at],
                Step::Jump(Scope::Loop(_) | Scope::Dispatch(_)) => at = self.targets[&at],
                Step::Jump(_) => at = self.ends[&self.targets[&at]],
                Step::SetSelector(node) => selector = Some(node),
                Step::Case(node) if selector == Some(node) => at = self.ends[&self.targets[&at]],
                Step::Open(_) | Step::Edge(..) | Step::Case(_) => {}
                end @ (Step::Close(_) | Step::EndEdge(..)) => panic!("control runs into {end:?}"),
            }
            at += 1;
        }
    }
}

#[test]
fn random_graphs_keep_their_paths() {
    let mut dispatches = 0;
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(1..16);
        let node = |_| (0..random.usize(0..5)).map(|_| random.usize(..count)).collect();
        let graph: Vec<Vec<usize>> = (0..count).map(node).collect();
        let program = Program::new(structure(&graph).unwrap());
        dispatches += usize::from(program.steps.iter().any(|step| matches!(step, Step::Case(_))));
        for _ in 0..8 {
            let mut path = vec![0];
            let trace = program.trace(|_| {
                let targets = &graph[path[path.len() - 1]];
                let position = random.choice(0..targets.len()).filter(|_| path.len() < 40)?;
                path.push(targets[position]);
                Some(position)
            });
            assert_eq!(trace, path, "in {graph:?}");
        }
    }
    assert!(dispatches > 100, "only {dispatches} graphs were irreducible");
}

#[test]
fn a_node_that_cannot_be_reached_is_left_out() {
    assert_eq!(structure(&[vec![], vec![0]]), Ok(vec![Step::Block(0)]));
}

#[test]
fn deep_nesting_needs_no_stack() {
    let count = 50_000;
    let graph: Vec<_> = (0..count).map(|node| [(node + 1) % count, node / 2]).collect();
    let steps = structure(&graph).unwrap();
    assert_eq!(steps.iter().filter(|step| matches!(step, Step::Block(_))).count(), count);
}

#[test]
fn what_is_no_graph_is_an_error() {
    assert_eq!(structure(&Vec::<Vec<usize>>::new()), Err(GraphError::Empty));
    assert!(matches!(structure(&[[1], [2]]), Err(GraphError::NoSuchNode { from: 1, to: 2, .. })));
}
