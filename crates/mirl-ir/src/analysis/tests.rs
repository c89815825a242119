//! Each analysis against its definition, or against `petgraph`, on random graphs.

use cranelift_entity::EntityRef;
use petgraph::algo::{dominators::simple_fast, has_path_connecting};
use petgraph::graph::{DiGraph, NodeIndex};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::liveness::Liveness;
use super::{Cfg, Dominators, Loops};
use crate::Block;
use crate::body::Body;

type Successors = Vec<Vec<usize>>;

fn successors() -> impl Strategy<Value = Successors> {
    (2..14usize)
        .prop_flat_map(|count| prop::collection::vec(prop::collection::vec(1..count, 0..4), count))
}

fn analyse(successors: &Successors) -> (Cfg, Dominators, Loops) {
    let mut body = Body::default();
    let blocks: Vec<_> = successors.iter().map(|_| body.add_block()).collect();
    for (&from, targets) in blocks.iter().zip(successors) {
        for &to in targets {
            body.add_edge(from, blocks[to], &[]);
        }
    }
    let (mut cfg, mut dominators, mut loops) = <(Cfg, Dominators, Loops)>::default();
    cfg.compute(&body);
    dominators.compute(&cfg);
    loops.compute(&cfg, &dominators);
    (cfg, dominators, loops)
}

/// The graph without the edges that lead to `avoided`.
fn graph(successors: &Successors, avoided: Option<Block>) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    let nodes: Vec<_> = successors.iter().map(|_| graph.add_node(())).collect();
    for (&from, targets) in nodes.iter().zip(successors) {
        for &to in targets.iter().filter(|&&to| Some(Block::new(to)) != avoided) {
            graph.add_edge(from, nodes[to], ());
        }
    }
    graph
}

fn node(block: Block) -> NodeIndex {
    NodeIndex::new(block.index())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn dominators_agree_with_petgraph(successors in successors()) {
        let (cfg, ours, _) = analyse(&successors);
        let theirs = simple_fast(&graph(&successors, None), NodeIndex::new(0));
        for &block in &cfg.order()[1..] {
            prop_assert_eq!(Some(node(ours.immediate(block))), theirs.immediate_dominator(node(block)));
            for &other in cfg.order() {
                let expected = theirs.dominators(node(block)).unwrap().any(|found| found == node(other));
                prop_assert_eq!(ours.dominates(other, block), expected);
            }
        }
    }

    #[test]
    fn a_loop_holds_what_reaches_a_latch_without_passing_the_header(successors in successors()) {
        let (cfg, dominators, loops) = analyse(&successors);
        for &header in cfg.order() {
            let graph = graph(&successors, Some(header));
            let sources = cfg.incoming(header).iter().map(|incoming| incoming.from);
            let latches: Vec<_> = sources.filter(|&from| dominators.dominates(header, from)).collect();
            for &block in cfg.order() {
                let expected = latches.iter().any(|&latch| has_path_connecting(&graph, node(block), node(latch), None));
                prop_assert_eq!(loops.at_depth(block, loops.depth(header)) == Some(header), expected);
            }
        }
    }

    #[test]
    fn a_value_is_live_where_a_use_is_reached_without_passing_its_definition(successors in successors()) {
        let (cfg, ..) = analyse(&successors);
        let mut liveness = Liveness::default();
        liveness.prepare(&cfg);
        for (&definition, &user) in cfg.order().iter().zip(cfg.order().iter().rev()).filter(|(definition, user)| definition != user) {
            let graph = graph(&successors, Some(definition));
            liveness.compute(&cfg, definition, [user].into_iter(), usize::MAX).unwrap();
            for &block in cfg.order() {
                let expected = block != definition && has_path_connecting(&graph, node(block), node(user), None);
                prop_assert_eq!(liveness.live_in().contains(&block), expected);
            }
        }
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    const DEPTH: usize = 100_000;
    let mut successors: Successors = (0..=DEPTH).map(|block| vec![block + 1]).collect();
    successors.extend((0..DEPTH).map(|level| vec![DEPTH - level, DEPTH + level + 2]));
    successors.push(Vec::new());
    let (_, _, loops) = analyse(&successors);
    assert_eq!(loops.depth(Block::new(DEPTH)), DEPTH as u32);
    assert_eq!(loops.at_depth(Block::new(DEPTH), 7), Some(Block::new(7)));
}
