//! Finds the strongly connected components of a graph, by Tarjan's algorithm with a stack of its own.

const UNSEEN: usize = usize::MAX;

/// The components of the graph in which each node has these `successors`. Each comes after those that it leads to.
pub fn components(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let count = successors.len();
    // A node is `open` from its visit until its component is found. Then its `lowest` is past all positions.
    let (mut lowest, mut open, mut found) = (vec![UNSEEN; count], Vec::new(), Vec::new());
    // Each node on the way down, with its position in `open` and the successors that are left.
    let mut path: Vec<(usize, usize, std::slice::Iter<'_, usize>)> = Vec::new();
    for root in 0..count {
        let mut next = (lowest[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = next.take() {
                lowest[node] = open.len();
                path.push((node, open.len(), successors[node].iter()));
                open.push(node);
            }
            let Some(&mut (node, position, ref mut left)) = path.last_mut() else { break };
            match left.next() {
                Some(&successor) if lowest[successor] == UNSEEN => next = Some(successor),
                Some(&successor) => lowest[node] = lowest[node].min(lowest[successor]),
                None => {
                    path.pop();
                    if lowest[node] == position {
                        open[position..].iter().for_each(|&member| lowest[member] = count);
                        found.push(open.split_off(position));
                    } else if let Some(&(parent, ..)) = path.last() {
                        lowest[parent] = lowest[parent].min(lowest[node]);
                    }
                }
            }
        }
    }
    found
}
