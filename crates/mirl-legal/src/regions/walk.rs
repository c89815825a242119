//! Walks a region tree in the order in which structured code is written.
//!
//! The walk keeps a stack of its own, so deep nesting costs its caller no recursion. Cost: linear.

use cranelift_entity::SecondaryMap;
use mirl_ir::Block;
use mirl_ir::internal::Body;

use super::{MergeBlock, Regions};

/// A scope of structured code: the only thing that a [jump](Step::Jump) can name.
///
/// `N` is what names a block: a [`Block`] of legal IR, or the number of a node in [`structure`](crate::structure).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope<N = Block> {
    /// A scope that ends just before this block. A jump leaves the scope, like `break`.
    Before(N),
    /// The loop that this block heads. A jump starts the loop again, like `continue`.
    Loop(N),
    /// A scope that ends just before the dispatch with this first block. A jump leaves the scope.
    BeforeDispatch(N),
    /// The loop that holds a cycle with several entries, named by its first block. It starts with one
    /// [`Step::Case`] for each entry, and a jump goes back to those.
    Dispatch(N),
}

/// One step in writing a graph as structured code.
///
/// Control never runs off the end of a scope or of an edge: every path ends in a jump, or in a block without edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step<N = Block> {
    /// A scope starts.
    Open(Scope<N>),
    /// The innermost scope ends.
    Close(Scope<N>),
    /// The code of a block. Each of the block's edges follows, in order.
    Block(N),
    /// What lies between here and the matching [`Step::EndEdge`] runs if the block takes its edge at this position.
    /// This is the place to pass the edge's arguments.
    Edge(N, usize),
    /// The innermost edge ends.
    EndEdge(N, usize),
    /// Control goes to an open scope.
    Jump(Scope<N>),
    /// The selector, one variable for the whole function, is set to this block. A jump to its dispatch follows.
    SetSelector(N),
    /// If the selector holds this block, control leaves the scope [before](Scope::Before) the block.
    Case(N),
}

impl<N> Scope<N> {
    pub(super) fn map<M>(self, rename: impl FnOnce(N) -> M) -> Scope<M> {
        match self {
            Self::Before(block) => Scope::Before(rename(block)),
            Self::Loop(block) => Scope::Loop(rename(block)),
            Self::BeforeDispatch(block) => Scope::BeforeDispatch(rename(block)),
            Self::Dispatch(block) => Scope::Dispatch(rename(block)),
        }
    }
}

impl<N> Step<N> {
    pub(super) fn map<M>(self, rename: impl FnOnce(N) -> M) -> Step<M> {
        match self {
            Self::Open(scope) => Step::Open(scope.map(rename)),
            Self::Close(scope) => Step::Close(scope.map(rename)),
            Self::Block(block) => Step::Block(rename(block)),
            Self::Edge(block, position) => Step::Edge(rename(block), position),
            Self::EndEdge(block, position) => Step::EndEdge(rename(block), position),
            Self::Jump(scope) => Step::Jump(scope.map(rename)),
            Self::SetSelector(block) => Step::SetSelector(rename(block)),
            Self::Case(block) => Step::Case(rename(block)),
        }
    }
}

/// The [steps](Step) of one region tree.
#[derive(Debug)]
pub struct Steps<'a> {
    body: &'a Body,
    regions: &'a Regions,
    /// What is left to do, the next task last.
    tasks: Vec<Task<'a>>,
    /// The scope through which each block is reached from the present place. An inline block has none.
    routes: SecondaryMap<Block, Option<Scope>>,
}

#[derive(Clone, Copy, Debug)]
enum Task<'a> {
    Yield(Step),
    Route(Block, Option<Scope>),
    /// A block with all that it owns: its loop, and the merge blocks in and after that.
    Region(Block),
    /// The blocks of a dispatch.
    Dispatch(&'a [MergeBlock]),
    /// A block with its merge blocks.
    Code(Block),
    /// Control goes to a block.
    Goto(Block),
}

impl<'a> Steps<'a> {
    pub(crate) fn new(body: &'a Body, regions: &'a Regions) -> Self {
        Self { body, regions, tasks: vec![Task::Region(body.entry())], routes: SecondaryMap::new() }
    }

    fn region(&mut self, block: Block) {
        if !self.regions.is_loop_header(block) {
            return self.tasks.push(Task::Code(block));
        }
        let scope = Scope::Loop(block);
        let inside = [
            Task::Yield(Step::Open(scope)),
            Task::Route(block, Some(scope)),
            Task::Code(block),
            Task::Yield(Step::Close(scope)),
            Task::Route(block, self.routes[block]),
        ];
        self.nest(inside, self.regions.exits(block));
    }

    fn code(&mut self, block: Block) {
        let body = self.body;
        let edges = body.edges(block).enumerate().flat_map(|(position, edge)| {
            [
                Task::Yield(Step::Edge(block, position)),
                Task::Goto(body.destination(edge)),
                Task::Yield(Step::EndEdge(block, position)),
            ]
        });
        let inside = [Task::Yield(Step::Block(block))].into_iter().chain(edges);
        self.nest(inside, self.regions.merge_blocks(block));
    }

    fn goto(&mut self, block: Block) {
        let Some(scope) = self.routes[block] else { return self.tasks.push(Task::Region(block)) };
        self.tasks.push(Task::Yield(Step::Jump(scope)));
        if matches!(scope, Scope::BeforeDispatch(_) | Scope::Dispatch(_)) {
            self.tasks.push(Task::Yield(Step::SetSelector(block)));
        }
    }

    /// Plans `inside` within a scope for each of `after`, the first innermost.
    fn nest(&mut self, inside: impl IntoIterator<Item = Task<'a>>, mut after: &'a [MergeBlock]) {
        let mut groups = Vec::new();
        while let Some(first) = after.first() {
            let (group, rest) = after.split_at(first.dispatch_length.max(1) as usize);
            let (scope, task) = match first.dispatch_length {
                0 => (Scope::Before(first.block), Task::Region(first.block)),
                _ => (Scope::BeforeDispatch(first.block), Task::Dispatch(group)),
            };
            group.iter().for_each(|member| self.routes[member.block] = Some(scope));
            groups.push((scope, task));
            after = rest;
        }
        let opening = groups.iter().rev().map(|&(scope, _)| Task::Yield(Step::Open(scope)));
        let closing =
            groups.iter().flat_map(|&(scope, task)| [Task::Yield(Step::Close(scope)), task]);
        self.plan(opening.chain(inside).chain(closing));
    }

    /// A member that still lies ahead is reached directly, and one that has begun through the selector.
    fn dispatch(&mut self, members: &[MergeBlock]) {
        let (again, blocks) =
            (Scope::Dispatch(members[0].block), members.iter().map(|member| member.block));
        blocks.clone().for_each(|block| self.routes[block] = Some(Scope::Before(block)));
        let scopes = [again].into_iter().chain(blocks.clone().rev().map(Scope::Before));
        let head = scopes.map(Step::Open).chain(blocks.clone().map(Step::Case)).map(Task::Yield);
        let regions = blocks.flat_map(|block| {
            let close = Step::Close(Scope::Before(block));
            [Task::Yield(close), Task::Route(block, Some(again)), Task::Region(block)]
        });
        self.plan(head.chain(regions).chain([Task::Yield(Step::Close(again))]));
    }

    /// Puts `tasks`, in their order, before all that is planned.
    fn plan(&mut self, tasks: impl Iterator<Item = Task<'a>>) {
        let start = self.tasks.len();
        self.tasks.extend(tasks);
        self.tasks[start..].reverse();
    }
}

impl Iterator for Steps<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            match self.tasks.pop()? {
                Task::Yield(step) => return Some(step),
                Task::Route(block, route) => self.routes[block] = route,
                Task::Region(block) => self.region(block),
                Task::Dispatch(members) => self.dispatch(members),
                Task::Code(block) => self.code(block),
                Task::Goto(block) => self.goto(block),
            }
        }
    }
}
