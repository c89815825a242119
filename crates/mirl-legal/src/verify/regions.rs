//! The region tree against the graph.
//!
//! The check reads the tree as a back end does, step by step, and follows where control is heading. It knows
//! nothing of how the tree was found.

use cranelift_entity::SecondaryMap;
use mirl_ir::Block;
use mirl_ir::internal::Body;
use rustc_hash::FxHashSet;

use super::error::{Fault, Rule};
use crate::{LegalFunction, Scope, Step};

pub(super) fn check(function: LegalFunction<'_>) -> Result<(), Fault> {
    let body = &function.storage().body;
    let mut replay = Replay { heading: Some(body.entry()), ..Replay::default() };
    let mut last = body.entry();
    for step in function.regions() {
        if let Step::Block(block) | Step::Edge(block, _) = step {
            last = block;
        }
        replay.step(body, step).map_err(|how| Fault::in_block(last, Rule::Regions(how)))?;
    }
    if let Some(&(block, _)) =
        replay.selected.difference(&replay.cases).min_by_key(|(block, _)| block)
    {
        return Err(Fault::in_block(
            block,
            Rule::Regions("selects the block in a dispatch that lacks it"),
        ));
    }
    match function.cfg().order().iter().find(|&&block| !replay.is_written[block]) {
        Some(&block) => Err(Fault::in_block(block, Rule::Regions("lacks the block"))),
        None => Ok(()),
    }
}

#[derive(Default)]
struct Replay {
    /// The block that has to run next, if control can be at the present step.
    heading: Option<Block>,
    /// The block that was just put into the selector.
    selector: Option<Block>,
    /// The first block of the last dispatch that was opened.
    dispatch: Option<Block>,
    open: FxHashSet<Scope>,
    is_written: SecondaryMap<Block, bool>,
    /// Each block that a jump selects, and each that has a case, with the first block of its dispatch.
    selected: FxHashSet<(Block, Block)>,
    cases: FxHashSet<(Block, Block)>,
}

impl Replay {
    fn step(&mut self, body: &Body, step: Step) -> Result<(), &'static str> {
        match step {
            Step::Open(scope) => {
                self.open.insert(scope);
                match scope {
                    Scope::Loop(header) if self.heading != Some(header) => return Err(WRONG_BLOCK),
                    Scope::Dispatch(first) => self.dispatch = Some(first),
                    Scope::Loop(_) | Scope::Before(_) | Scope::BeforeDispatch(_) => {}
                }
            }
            Step::Close(scope) => {
                self.open.remove(&scope);
                self.has_left()?;
                self.heading = if let Scope::Before(block) = scope { Some(block) } else { None };
            }
            Step::Block(block) => {
                self.arrive_at(block)?;
                if std::mem::replace(&mut self.is_written[block], true) {
                    return Err("holds the block twice");
                }
            }
            Step::Edge(from, position) => {
                self.heading = Some(body.destination(body.edge(from, position)))
            }
            Step::EndEdge(..) => self.has_left()?,
            Step::SetSelector(block) => {
                self.arrive_at(block)?;
                self.selector = Some(block);
            }
            Step::Jump(scope) => {
                self.is_open(scope)?;
                match scope {
                    Scope::Before(block) | Scope::Loop(block) => self.arrive_at(block)?,
                    Scope::BeforeDispatch(first) | Scope::Dispatch(first) => {
                        self.selected.insert((self.selector.take().ok_or(WRONG_BLOCK)?, first));
                    }
                }
            }
            Step::Case(block) => {
                self.is_open(Scope::Before(block))?;
                self.cases.insert((block, self.dispatch.ok_or(WRONG_BLOCK)?));
            }
        }
        Ok(())
    }

    fn arrive_at(&mut self, block: Block) -> Result<(), &'static str> {
        if self.heading.take() == Some(block) { Ok(()) } else { Err(WRONG_BLOCK) }
    }

    fn has_left(&self) -> Result<(), &'static str> {
        if self.heading.is_none() { Ok(()) } else { Err("lets control run off the end of a scope") }
    }

    fn is_open(&self, scope: Scope) -> Result<(), &'static str> {
        if self.open.contains(&scope) { Ok(()) } else { Err("jumps to a scope that is not open") }
    }
}

const WRONG_BLOCK: &str = "leads an edge to another block than its destination";
