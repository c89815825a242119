//! Structured control as blocks and edges.
//!
//! A label gets its block when something first branches to it, so a `block` that nothing leaves early costs nothing.
//! Code that cannot be reached is not translated.

use mirl_ir::{Block, Edge, Opcode, Param, Signature, Type, Value};
use wasmparser::{BlockType, BrTable, Operator};

use super::Translator;
use super::code::Values;

/// The types that a frame takes or gives.
#[derive(Clone, Copy, Default)]
pub(super) struct Types<'i>(Option<Type>, &'i [Param]);

impl Types<'_> {
    pub(super) fn len(self) -> usize {
        usize::from(self.0.is_some()) + self.1.len()
    }

    pub(super) fn iter(self) -> impl DoubleEndedIterator<Item = Type> {
        self.0.into_iter().chain(self.1.iter().map(|param| param.ty))
    }
}

#[derive(Clone, Copy)]
pub(super) enum FrameKind {
    /// The function, a `block`, or the second arm of an `if`.
    Block,
    Loop,
    /// The first arm of an `if`. The edge for a false condition holds the parameters, and leads nowhere yet.
    Then(Edge),
    Try,
}

pub(super) struct Frame<'i> {
    kind: FrameKind,
    /// What a branch to the label carries.
    pub(super) carried: Types<'i>,
    label: Option<Block>,
    /// The height of the stack below the parameters.
    height: usize,
}

impl<'i> Translator<'i, '_> {
    pub(super) fn start_frames(&mut self, signature: &'i Signature) {
        let carried = Types(None, &signature.results);
        self.frames.clear();
        self.frames.push(Frame { kind: FrameKind::Block, carried, label: None, height: 0 });
        self.dead_depth = None;
    }

    #[inline]
    pub(super) fn control(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            Operator::Nop => {}
            Operator::Unreachable => {
                self.code.emit(Opcode::Trap, &[], Type::VOID);
                self.dead_depth = Some(0);
            }
            Operator::Block { blockty } => self.open(FrameKind::Block, blockty),
            Operator::Loop { blockty } => self.open_loop(blockty),
            Operator::If { blockty } => self.open_if(blockty),
            Operator::Else => self.start_else(),
            Operator::End => self.close(),
            Operator::Br { relative_depth } => self.branch(self.frame_at(relative_depth)),
            Operator::Return => self.branch(0),
            Operator::BrIf { relative_depth } => {
                let condition = self.code.pop_condition();
                self.branch_if(condition, relative_depth);
            }
            Operator::BrTable { ref targets } => self.branch_table(targets),
            Operator::Drop => _ = self.code.pop_any(),
            Operator::Select => self.select(None),
            Operator::TypedSelect { ty } => self.select(Some(self.index.types.value(ty))),
            _ => return false,
        }
        true
    }

    /// Passes over an operator that cannot be reached.
    pub(super) fn skip(&mut self, operator: &Operator<'_>) {
        use Operator::{Block, Else, End, If, Loop, TryTable};
        match (operator, &mut self.dead_depth) {
            (Block { .. } | Loop { .. } | If { .. } | TryTable { .. }, Some(depth)) => *depth += 1,
            (Else, Some(0)) => self.start_else(),
            (End, Some(0)) => self.close(),
            (End, Some(depth)) => *depth -= 1,
            _ => {}
        }
    }

    /// The position among the frames of the one that a branch names.
    pub(super) fn frame_at(&self, relative_depth: u32) -> usize {
        self.frames.len() - 1 - relative_depth as usize
    }

    /// The block that a branch to `frame` goes to.
    pub(super) fn label(&mut self, frame: usize) -> Block {
        let (Frame { carried, label, .. }, body) = (&mut self.frames[frame], &mut self.code.body);
        *label.get_or_insert_with(|| {
            let block = body.add_block();
            carried.iter().for_each(|ty| _ = body.add_param(block, ty));
            block
        })
    }

    fn block_type(&self, ty: BlockType) -> (Types<'i>, Types<'i>) {
        let types = &self.index.types;
        match ty {
            BlockType::Empty => Default::default(),
            BlockType::Type(result) => (Types::default(), Types(Some(types.value(result)), &[])),
            BlockType::FuncType(index) => {
                let signature = types.signature(index);
                (Types(None, &signature.params), Types(None, &signature.results))
            }
        }
    }

    pub(super) fn open(&mut self, kind: FrameKind, ty: BlockType) {
        let (params, results) = self.block_type(ty);
        let carried = if matches!(kind, FrameKind::Loop) { params } else { results };
        let height = self.code.stack.len() - params.len();
        self.frames.push(Frame { kind, carried, label: None, height });
    }

    fn open_loop(&mut self, ty: BlockType) {
        self.open(FrameKind::Loop, ty);
        let (header, args) = self.destination(self.frame_at(0));
        self.code.jump(header, &args);
        self.enter(header, self.code.stack.len() - args.len());
    }

    fn open_if(&mut self, ty: BlockType) {
        let condition = self.code.pop_condition();
        let params = self.code.peek_many(self.block_type(ty).0.len());
        let then = self.code.body.add_block();
        self.code.emit(Opcode::BrIf, &[condition], Type::VOID);
        self.code.add_edge(then, &[]);
        let otherwise = self.code.add_edge(then, &params);
        self.code.block = then;
        self.open(FrameKind::Then(otherwise), ty);
    }

    fn start_else(&mut self) {
        let frame = self.frame_at(0);
        let Frame { kind: FrameKind::Then(otherwise), height, .. } = self.frames[frame] else {
            unreachable!("a valid `else` follows an `if`")
        };
        self.frames[frame].kind = FrameKind::Block;
        if self.dead_depth.is_none() {
            self.branch(frame);
        }
        let block = self.code.body.add_block();
        self.enter(block, height);
        self.code.stack.extend(self.code.body.args(otherwise));
        self.code.body.set_args(otherwise, &[]);
        self.code.body.set_destination(otherwise, block);
    }

    fn close(&mut self) {
        let frame = self.frame_at(0);
        match self.frames[frame].kind {
            FrameKind::Block => {}
            FrameKind::Loop => return self.frames.truncate(frame),
            FrameKind::Then(otherwise) => {
                let label = self.label(frame);
                self.code.body.set_destination(otherwise, label);
            }
            FrameKind::Try => self.handlers.pop(),
        }
        let Frame { label, height, .. } = self.frames[frame];
        if let Some(label) = label {
            if self.dead_depth.is_none() {
                self.branch(frame);
            }
            self.enter(label, height);
        }
        if frame == 0 && self.dead_depth.is_none() {
            self.branch(frame);
        }
        self.frames.pop();
    }

    /// Goes on in `block`, whose parameters lie on the stack above `height`.
    pub(super) fn enter(&mut self, block: Block, height: usize) {
        self.code.block = block;
        self.code.stack.truncate(height);
        self.code.stack.extend(self.code.body.params(block));
        self.dead_depth = None;
    }

    /// The label of `frame`, and what a branch to it takes along.
    fn destination(&mut self, frame: usize) -> (Block, Values) {
        (self.label(frame), self.code.peek_many(self.frames[frame].carried.len()))
    }

    pub(super) fn branch(&mut self, frame: usize) {
        if frame == 0 {
            let results = self.code.peek_many(self.frames[0].carried.len());
            self.code.emit(Opcode::Ret, &results, Type::VOID);
        } else {
            let (label, args) = self.destination(frame);
            self.code.jump(label, &args);
        }
        self.dead_depth = Some(0);
    }

    pub(super) fn branch_if(&mut self, condition: Value, relative_depth: u32) {
        let (label, args) = self.destination(self.frame_at(relative_depth));
        let next = self.code.body.add_block();
        self.code.emit(Opcode::BrIf, &[condition], Type::VOID);
        self.code.add_edge(label, &args);
        self.code.add_edge(next, &[]);
        self.code.block = next;
    }

    fn branch_table(&mut self, table: &BrTable<'_>) {
        let mut operands = vec![self.code.pop()];
        let (default, args) = self.destination(self.frame_at(table.default()));
        // The cases of a label share one copy of its arguments.
        let mut forwarders = rustc_hash::FxHashMap::default();
        let mut cases = Vec::new();
        for (depth, case) in table.targets().zip(0..) {
            let depth = depth.expect("validation has read the table");
            if depth == table.default() {
                continue;
            }
            operands.push(self.code.body.constant(Type::I32, case));
            cases.push(match self.label(self.frame_at(depth)) {
                label if args.is_empty() => label,
                _ => *forwarders.entry(depth).or_insert_with(|| self.code.body.add_block()),
            });
        }
        self.code.emit(Opcode::Switch, &operands, Type::VOID);
        self.code.add_edge(default, &args);
        cases.into_iter().for_each(|block| _ = self.code.add_edge(block, &[]));
        let mut forwarders = Vec::from_iter(forwarders);
        forwarders.sort_unstable();
        for (depth, block) in forwarders {
            self.code.block = block;
            self.branch(self.frame_at(depth));
        }
        self.dead_depth = Some(0);
    }

    fn select(&mut self, stated: Option<Type>) {
        let condition = self.code.pop_condition();
        let (otherwise, chosen) = (self.code.pop(), self.code.pop());
        let ty = stated.unwrap_or(self.code.body.ty(chosen));
        self.code.push_new(Opcode::Select, &[condition, chosen, otherwise], ty);
    }
}
