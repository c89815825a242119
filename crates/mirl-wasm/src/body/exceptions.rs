//! `try_table` and throws. Each call and each throw gets an edge for every clause that an exception can get to.

use mirl_ir::{Block, Catch, Opcode, Type, Value};
use rustc_hash::FxHashSet;
use wasmparser::{Operator, TryTable};

use super::Translator;
use super::code::Values;
use super::control::FrameKind;

struct Clause {
    catch: Catch,
    /// The position of the frame that it branches to.
    frame: usize,
    passes_exception: bool,
    /// Its edge's destination and arguments, once anything may throw to it.
    edge: Option<(Block, Values)>,
}

/// The clauses of the open `try_table`s.
#[derive(Default)]
pub(super) struct Handlers {
    /// The last is tried first.
    clauses: Vec<Clause>,
    tries: Vec<Try>,
}

struct Try {
    /// How many clauses lie outside it.
    outer: usize,
    /// The positions of the clauses that no earlier one hides, in the order of trial. They are found when first needed.
    visible: Option<Vec<usize>>,
}

impl Handlers {
    pub(super) fn clear(&mut self) {
        self.clauses.clear();
        self.tries.clear();
    }

    pub(super) fn any(&self) -> bool {
        !self.clauses.is_empty()
    }

    pub(super) fn pop(&mut self) {
        self.clauses.truncate(self.tries.pop().expect("a `try_table` is open").outer);
    }

    /// The clauses that an exception here can get to. The search ends at the nearest `try_table` that knows its own.
    fn visible(&mut self) -> Vec<usize> {
        let mut end = self.clauses.len();
        let mut visible = Vec::new();
        for own in self.tries.iter().rev() {
            if let Some(known) = &own.visible {
                visible.extend(known);
                break;
            }
            visible.extend((own.outer..end).rev());
            end = own.outer;
        }
        if let Some(innermost @ Try { visible: None, .. }) = self.tries.last_mut() {
            let mut caught = FxHashSet::default();
            visible.retain(|&position| {
                !caught.contains(&Catch::All) && caught.insert(self.clauses[position].catch)
            });
            innermost.visible = Some(visible.clone());
        }
        visible
    }
}

impl Translator<'_, '_> {
    pub(super) fn exception(&mut self, operator: &Operator<'_>) -> bool {
        let (index, code) = (self.index, &mut self.code);
        match *operator {
            Operator::TryTable { ref try_table } => {
                self.open_try(try_table);
                return true;
            }
            Operator::Throw { tag_index } => {
                let tag = index.symbols.tag(tag_index);
                let payload =
                    code.pop_many(index.module.tag(tag).expect("it is a tag").payload.len());
                let throw = code.body.instruction(Opcode::Throw, &payload);
                code.append(throw.with_symbol(tag), Type::VOID);
            }
            Operator::ThrowRef => code.apply(Opcode::ThrowRef, &[], 1, Type::VOID),
            _ => return false,
        }
        self.add_edges(None);
        self.dead_depth = Some(0);
        true
    }

    fn open_try(&mut self, table: &TryTable) {
        self.handlers.tries.push(Try { outer: self.handlers.clauses.len(), visible: None });
        for &clause in table.catches.iter().rev() {
            let (tag, label, passes_exception) = match clause {
                wasmparser::Catch::One { tag, label } => (Some(tag), label, false),
                wasmparser::Catch::OneRef { tag, label } => (Some(tag), label, true),
                wasmparser::Catch::All { label } => (None, label, false),
                wasmparser::Catch::AllRef { label } => (None, label, true),
            };
            let catch = tag.map_or(Catch::All, |tag| Catch::Tag(self.index.symbols.tag(tag)));
            let frame = self.frame_at(label);
            self.handlers.clauses.push(Clause { catch, frame, passes_exception, edge: None });
        }
        self.open(FrameKind::Try, table.ty);
    }

    /// Gives the terminator that was just made its `normal` edge, if it has one, and its handlers.
    pub(super) fn add_edges(&mut self, normal: Option<(Block, &[Value])>) {
        let visible = self.handlers.visible();
        for &position in &visible {
            if self.handlers.clauses[position].edge.is_none() {
                self.handlers.clauses[position].edge = Some(self.handler_edge(position));
            }
        }
        normal.into_iter().for_each(|(block, args)| _ = self.code.add_edge(block, args));
        for position in visible {
            let Clause { catch, edge, .. } = &self.handlers.clauses[position];
            let (block, args) = edge.as_ref().expect("it has been made");
            let edge = self.code.add_edge(*block, args);
            self.code.body.set_catch(edge, *catch);
        }
    }

    fn handler_edge(&mut self, position: usize) -> (Block, Values) {
        let Clause { catch, frame, passes_exception, .. } = self.handlers.clauses[position];
        let (label, code) = (self.label(frame), &mut self.code);
        let tag = catch.tag().and_then(|tag| self.index.module.tag(tag));
        let payload = tag.map_or(&[][..], |tag| &tag.payload).iter().zip(0..);
        let mut args: Values = payload.map(|(&ty, at)| code.body.payload(at, ty)).collect();
        args.extend(passes_exception.then(|| code.body.exception()));
        let wanted = self.frames[frame].carried.iter().next_back();
        let Some(wanted) = wanted.filter(|ty| passes_exception && !ty.is_nullable()) else {
            return (label, args);
        };
        // To the IR a caught exception may be null, so a block between says that it is not.
        let (from, landing) = (code.block, code.body.add_block());
        code.block = landing;
        let param = |&arg: &Value| code.body.add_param(landing, code.body.ty(arg));
        let mut params: Values = args.iter().map(param).collect();
        params[args.len() - 1] = code.assume(params[args.len() - 1], wanted);
        code.jump(label, &params);
        code.block = from;
        (landing, args)
    }
}
