//! Finds the strongly connected components of a graph, by Tarjan's algorithm with a stack of its own.

const UNSEEN: usize = usize::MAX;

/// The components of the graph in which each node has these `successors`. Each comes after those that it leads to.
pub fn components(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut found = Vec::new();
    let of = |node: usize| successors[node].iter().copied();
    visit_components(successors.len(), of, |component| found.push(component.to_vec()));
    found
}

/// Gives `visit` each of those components in turn, for a graph of `count` nodes.
pub fn visit_components<S: Iterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> S,
    mut visit: impl FnMut(&[usize]),
) {
    // A node is `open` from its visit until its component is found. Then its `lowest` is past all positions.
    let (mut lowest, mut open) = (vec![UNSEEN; count], Vec::new());
    // Each node on the way down, with its position in `open` and the successors that are left.
    let mut path: Vec<(usize, usize, S)> = Vec::new();
    for root in 0..count {
        let mut next = (lowest[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = next.take() {
                lowest[node] = open.len();
                path.push((node, open.len(), successors(node)));
                open.push(node);
            }
            let Some(&mut (node, position, ref mut left)) = path.last_mut() else { break };
            match left.next() {
                Some(successor) if lowest[successor] == UNSEEN => next = Some(successor),
                Some(successor) => lowest[node] = lowest[node].min(lowest[successor]),
                None => {
                    path.pop();
                    if lowest[node] == position {
                        open[position..].iter().for_each(|&member| lowest[member] = count);
                        visit(&open[position..]);
                        open.truncate(position);
                    } else if let Some(&(parent, ..)) = path.last() {
                        lowest[parent] = lowest[parent].min(lowest[node]);
                    }
                }
            }
        }
    }
}
