//! Structures a graph that is not mirl IR.

use mirl_ir::analysis::{Cfg, Dominators, Loops};
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Opcode, Type};

use super::{Regions, Step, Steps};

/// Why a graph cannot be structured.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// The graph has no node.
    #[error("the graph has no node to start at")]
    Empty,
    /// An edge leads to a node that the graph lacks.
    #[error("an edge leads from node {from} to node {to}, which the graph lacks")]
    #[non_exhaustive]
    NoSuchNode {
        /// The node that the edge leaves.
        from: usize,
        /// The node that the edge names.
        to: usize,
    },
}

/// Turns any control-flow graph into nested scopes, loops and jumps, with no `goto` and no node copied.
///
/// `successors` lists, for each node, where its edges lead. Node 0 is the entry, and may have predecessors.
/// Nodes that cannot be reached are left out. Every edge of a node with more than two is just a jump, as a
/// jump table needs.
///
/// ```
/// use mirl_legal::{Scope, Step, structure};
///
/// let steps = structure(&[vec![0, 1], vec![]])?;
/// assert_eq!(steps[..4], [
///     Step::Open(Scope::Loop(0)),
///     Step::Block(0),
///     Step::Edge(0, 0),
///     Step::Jump(Scope::Loop(0)),
/// ]);
/// # Ok::<(), mirl_legal::GraphError>(())
/// ```
pub fn structure(successors: &[impl AsRef<[usize]>]) -> Result<Vec<Step<usize>>, GraphError> {
    let body = skeleton(successors)?;
    let (mut cfg, mut dominators, mut loops, mut regions) =
        <(Cfg, Dominators, Loops, Regions)>::default();
    cfg.compute(&body);
    dominators.compute(&cfg);
    loops.compute(&cfg, &dominators);
    regions.compute(&body, &cfg, &dominators, &loops);

    let is_of_entry = |step: &Step| matches!(*step, Step::Block(block) | Step::Edge(block, _) | Step::EndEdge(block, _) if block == body.entry());
    let steps = Steps::new(&body, &regions).filter(|step| !is_of_entry(step));
    Ok(steps.map(|step| step.map(node_of)).collect())
}

/// A body with the same edges and no code. No edge may lead to a body's entry, so that is a block of its own.
fn skeleton(successors: &[impl AsRef<[usize]>]) -> Result<Body, GraphError> {
    if successors.is_empty() {
        return Err(GraphError::Empty);
    }
    let mut body = Body::default();
    add_block(&mut body, &[0]);
    for (from, targets) in successors.iter().map(AsRef::as_ref).enumerate() {
        if let Some(&to) = targets.iter().find(|&&to| to >= successors.len()) {
            return Err(GraphError::NoSuchNode { from, to });
        }
        add_block(&mut body, targets);
    }
    Ok(body)
}

fn add_block(body: &mut Body, targets: &[usize]) {
    let (block, choice) = (body.add_block(), body.any(Type::I32));
    let terminator = match targets.len() {
        0 => Inst::new(Opcode::Trap, &[]),
        1 => Inst::new(Opcode::Br, &[]),
        2 => Inst::new(Opcode::BrIf, &[choice]),
        _ => Inst::new(Opcode::BrTable, &[choice]),
    };
    body.append(block, terminator, Type::VOID);
    for &target in targets {
        body.add_edge(block, block_of(target), &[]);
    }
}

fn block_of(node: usize) -> Block {
    Block::from_bits(node as u32 + 1)
}

fn node_of(block: Block) -> usize {
    block.as_bits() as usize - 1
}
