//! Writes the region tree as a flat list of scopes, branches and runs of steps.
//!
//! Each stretch of code knows the label that control reaches by running off its end, and a branch there is
//! left out. Labels stay symbolic, so a scope that nothing branches to can still be dropped afterwards.
//! This runs after locals are assigned, because the best form of a branch depends on what its edges copy.
//!
//! Cost: linear. The tree is walked with a stack of tasks, and no scope is ever searched for.

mod casts;
mod handlers;
mod scopes;
mod shortcuts;
mod terminators;
mod tries;

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use mirl_abi::MachineType;
use mirl_ir::{Block, Catch, Edge, Signature, Types, Value};
use mirl_legal::internal::Legal;

use crate::locals::Locals;
use crate::stackify::Schedule;
use crate::types::machine_type;

/// A scope, as the target of branches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label(u32);
entity_impl!(Label);

impl Label {
    /// The function's own scope.
    pub(crate) const EXIT: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Block,
    Loop,
    If,
    /// A `try_table`, with the [clauses](Outline::clauses) from the first number up to the second.
    Try(u32, u32),
}

/// What a scope leaves on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Results {
    None,
    One(MachineType),
    /// An index into [`Outline::result_lists`].
    Several(u32),
}

/// One handler of a `try_table`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Clause {
    pub(crate) catch: Catch,
    pub(crate) with_ref: bool,
    pub(crate) label: Label,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub(crate) kind: Kind,
    pub(crate) results: Results,
    is_target: bool,
}

impl Scope {
    pub(crate) fn is_needed(&self) -> bool {
        self.is_target || matches!(self.kind, Kind::If | Kind::Try(..))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Open(Label),
    /// `else` and `end` say whether control comes to them.
    Else(Label, bool),
    End(Label, bool),
    /// A block's steps, but for those of its terminator, which follow.
    Statements(Block),
    Steps(Range<usize>),
    /// Steps that leave a condition, which is then turned into its opposite.
    NegatedSteps(Range<usize>),
    /// An argument, and the parameter that takes it from the stack.
    Fetch(Value, Value),
    Copies(Edge),
    /// Takes what a handler has caught from the stack, into the locals of its landing pad.
    Receive(Edge),
    /// The call or the throw that ends a block.
    Run(Value),
    SetSelector(u32),
    GetSelector,
    Br(Label),
    BrIf(Label),
    /// Takes the place of the test at `step`, and branches if that has the outcome `on_success`.
    BrOnCast {
        step: usize,
        on_success: bool,
        label: Label,
    },
    /// Drops the reference that has failed a cast.
    Drop,
    /// A range of [`Outline::table_labels`], the default last.
    BrTable(Range<usize>),
    Epilogue,
    Trap,
}

/// How control gets to a block from the code in hand.
#[derive(Clone, Copy, Debug, Default)]
enum Route {
    /// The block's code stands at the one branch to it.
    #[default]
    Inline,
    Label(Label),
    /// Through the dispatch at this label, with this number in the selector.
    Dispatch(Label, u32),
}

/// Where control goes on after running off the end of some code, if it may.
type Next = Option<Label>;

#[derive(Clone, Copy, Debug)]
enum Task {
    /// A block with its loop, and all that follows either.
    Region(Block, Next),
    /// A block with its merge blocks.
    Code(Block, Next),
    Edge(Edge, Next),
    /// The edge of a failed cast, with the reference on the stack.
    FailedCast(Edge, Next),
    /// A handler that needs code of its own.
    Handler(Edge, Next),
    /// After the first arm of an `if`: the edge of the second, unless that just runs on.
    SecondArm(Label, Option<Edge>, Next),
    Close(Label, Next),
    SetRoute(Block, Route),
    /// A range of [`Outline::dispatch_members`].
    Dispatch(usize, usize, Next),
}

/// The control flow of one function.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub(crate) items: Vec<Item>,
    pub(crate) scopes: PrimaryMap<Label, Scope>,
    pub(crate) table_labels: Vec<Label>,
    pub(crate) clauses: Vec<Clause>,
    pub(crate) result_lists: Vec<Vec<MachineType>>,
    /// The terminators that have handlers, in the order of their items.
    sites: Vec<tries::Site>,
    /// The most members that any dispatch has.
    pub(crate) widest_dispatch: usize,
    tasks: Vec<Task>,
    routes: SecondaryMap<Block, Route>,
    /// Whether the other edge of its branch has made the edge's copies, before the branch.
    is_copied: SecondaryMap<Edge, bool>,
    shortcuts: shortcuts::Shortcuts,
    /// The members of every dispatch.
    dispatch_members: Vec<Block>,
}

struct Writer<'a> {
    types: &'a Types,
    legal: &'a Legal,
    schedule: &'a Schedule,
    locals: &'a Locals,
    out: &'a mut Outline,
    /// Whether control can come to the end of the items.
    is_reachable: bool,
    /// Several results cannot run off the end of a scope, whose type names only one.
    has_several_results: bool,
}

impl Outline {
    pub(crate) fn compute(
        &mut self,
        types: &Types,
        legal: &Legal,
        schedule: &Schedule,
        locals: &Locals,
        signature: &Signature,
        has_epilogue: bool,
    ) {
        self.items.clear();
        self.scopes.clear();
        self.table_labels.clear();
        self.clauses.clear();
        self.result_lists.clear();
        self.sites.clear();
        self.widest_dispatch = 0;
        self.routes.clear();
        self.routes.resize(legal.body.block_count());
        self.is_copied.clear();
        self.dispatch_members.clear();
        let has_several_results = signature.results.len() > 1;
        self.shortcuts.compute(legal, schedule, locals, has_epilogue);
        self.scopes.push(Scope {
            kind: Kind::Block,
            results: signature
                .results
                .first()
                .map_or(Results::None, |result| Results::One(machine_type(result.ty))),
            is_target: true,
        });
        self.tasks.push(Task::Region(legal.body.entry(), Some(Label::EXIT)));
        let mut writer = Writer {
            types,
            legal,
            schedule,
            locals,
            out: self,
            is_reachable: true,
            has_several_results,
        };
        while let Some(task) = writer.out.tasks.pop() {
            writer.perform(task);
        }
        if !writer.out.sites.is_empty() {
            tries::place(&legal.body, schedule, writer.out);
        }
        writer.close_function();
    }

    /// The most clauses that any `try_table` has.
    pub(crate) fn most_clauses(&self) -> usize {
        self.sites.iter().map(|site| site.clauses.len()).max().unwrap_or(0)
    }

    /// The types that `results` stands for.
    pub(crate) fn types<'a>(&'a self, results: &'a Results) -> &'a [MachineType] {
        match results {
            Results::None => &[],
            Results::One(ty) => std::slice::from_ref(ty),
            Results::Several(list) => &self.result_lists[*list as usize],
        }
    }
}

impl Writer<'_> {
    fn perform(&mut self, task: Task) {
        match task {
            Task::Region(block, next) => self.region(block, next),
            Task::Code(block, next) => self.code(block, next),
            Task::Edge(edge, next) => self.edge(edge, next),
            Task::FailedCast(edge, next) => self.failed_cast(edge, next),
            Task::Handler(edge, next) => self.handler(edge, next),
            Task::SecondArm(label, edge, next) => self.second_arm(label, edge, next),
            Task::Close(label, next) => self.close(label, next),
            Task::SetRoute(block, route) => self.out.routes[block] = route,
            Task::Dispatch(start, end, next) => self.dispatch(start..end, next),
        }
    }

    #[inline(always)]
    fn add(&mut self, item: Item) {
        self.out.items.push(item);
    }

    /// Adds an item after which control does not go on.
    fn add_last(&mut self, item: Item) {
        self.add(item);
        self.is_reachable = false;
    }

    /// The results of a scope that leaves `values`.
    fn results_of(&mut self, values: &[Value]) -> Results {
        let ty = |&value: &Value| machine_type(self.legal.body.ty(value));
        match values {
            [] => Results::None,
            [only] => Results::One(ty(only)),
            _ => {
                self.out.result_lists.push(values.iter().map(ty).collect());
                Results::Several(self.out.result_lists.len() as u32 - 1)
            }
        }
    }

    fn target(&mut self, label: Label) -> Label {
        self.out.scopes[label].is_target = true;
        label
    }
}
