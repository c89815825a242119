//! A random control-flow graph, irreducible as often as not.
//!
//! Invariant: each block is reached from an earlier one, so its dominators come before it. Once every
//! counted block takes only its first edge, each path reaches a return: that edge leads forward, and a
//! block whose only edge leads back goes to a counted one whose first edge leads to the last block.

use super::random::Random;

#[derive(Clone, Default)]
pub(super) struct Node {
    /// The successors. A block without any returns.
    pub(super) targets: Vec<usize>,
    /// Whether the block takes a step, and takes its first edge when none is left.
    pub(super) is_counted: bool,
    /// The immediate dominator.
    pub(super) dominator: usize,
}

/// A graph with one of these numbers of blocks.
pub(super) fn plan(random: &mut Random, counts: &[usize]) -> Vec<Node> {
    let count = random.pick(counts);
    let (mut nodes, last) = (vec![Node::default(); count], count - 1);
    for block in 1..count {
        nodes[random.within(block.saturating_sub(3)..block)].targets.push(block);
    }
    for block in 0..last {
        if nodes[block].targets.is_empty() {
            continue_leaf(random, &mut nodes, block);
        }
        let node = &mut nodes[block];
        if node.targets.first().is_some_and(|&first| first > block) {
            let extra = random.pick(&[0, 0, 1, 1, 2]);
            node.targets.extend((0..extra).map(|_| random.within(1..count)));
            node.is_counted |= node.targets.iter().any(|&target| target <= block);
        }
    }
    find_dominators(&mut nodes);
    nodes
}

/// Has a block without successors go forward, or back to the top of a loop, or leaves it to return.
fn continue_leaf(random: &mut Random, nodes: &mut [Node], block: usize) {
    let goes_forward =
        |&header: &usize| nodes[header].targets.first().is_some_and(|&first| first > header);
    match (random.below(5), random.choose((1..block).filter(goes_forward))) {
        (0, _) => {}
        (1 | 2, Some(header)) => {
            let last = nodes.len() - 1;
            nodes[header].targets.insert(0, last);
            nodes[header].is_counted = true;
            nodes[block].targets.push(header);
        }
        _ => nodes[block].targets.push(random.within(block + 1..nodes.len())),
    }
}

/// The textbook fixed point, on sets that are bit masks.
fn find_dominators(nodes: &mut [Node]) {
    let mut sets = vec![u32::MAX; nodes.len()];
    sets[0] = 1;
    for _ in 0..nodes.len() {
        for (block, node) in nodes.iter().enumerate() {
            for &target in &node.targets {
                sets[target] &= sets[block] | 1 << target;
            }
        }
    }
    for (block, node) in nodes.iter_mut().enumerate().skip(1) {
        node.dominator = (sets[block] & !(1 << block)).ilog2() as usize;
    }
}
