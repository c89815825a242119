//! Turns the draft of a body into the body: binds names, and gives literals and results their types.
//!
//! Blocks come in any order, so an instruction is settled after those of its operands whose types are
//! still unknown, by a depth-first walk with its own stack. Each is settled once.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Line;
use super::body_debug_info::DraftDebugInfo;
use super::cursor::{Cursor, Name};
use super::operand::Operand;
use crate::body::Body;
use crate::ids::Edge;
use crate::notes::Anchor;
use crate::opcode::Properties;
use crate::text::context::{self, Context};
use crate::text::error::{Cause, Parsed};
use crate::{Block, Catch, Module, Opcode, Slot, Symbol, Type, Value, typing};

/// What a name after `%` stands for.
#[derive(Clone, Copy)]
pub(super) enum Local {
    Value(Value),
    Slot(Slot),
}

/// An instruction whose operands are not yet values.
pub(super) struct Pending<'a> {
    inst: Value,
    operands: Vec<Operand<'a>>,
    /// The field that it accesses, if that was written by its name.
    field: Option<Name<'a>>,
    /// Whether the type of its result is known.
    is_typed: bool,
    is_visited: bool,
}

impl<'a> Pending<'a> {
    pub(super) fn new(
        inst: Value,
        operands: Vec<Operand<'a>>,
        field: Option<Name<'a>>,
        is_typed: bool,
    ) -> Self {
        Self { inst, operands, field, is_typed, is_visited: false }
    }
}

/// An edge as it was written.
pub(super) struct Successor<'a> {
    pub(super) from: Block,
    pub(super) label: Name<'a>,
    pub(super) args: Vec<Operand<'a>>,
    pub(super) catch: Option<Catch>,
    /// Where its line starts, if it is a case or a handler on a line of its own.
    pub(super) line: Option<usize>,
}

pub(super) struct Draft<'a> {
    pub(super) function: Symbol,
    pub(super) body: Body,
    /// The block that is being read; none before the first label or instruction.
    pub(super) block: Option<Block>,
    /// In the order of their values.
    pub(super) pending: Vec<Pending<'a>>,
    pub(super) successors: Vec<Successor<'a>>,
    pub(super) debug_info: DraftDebugInfo<'a>,
    locals: FxHashMap<Cow<'a, str>, Local>,
    labels: FxHashMap<Cow<'a, str>, Block>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(function: Symbol) -> Self {
        let mut body = Body::default();
        body.add_block();
        Self {
            function,
            body,
            block: None,
            pending: Vec::new(),
            successors: Vec::new(),
            debug_info: DraftDebugInfo::default(),
            locals: FxHashMap::default(),
            labels: FxHashMap::default(),
        }
    }

    pub(super) fn define(&mut self, name: Name<'a>, local: Local) -> Parsed<()> {
        match local {
            Local::Value(value) => self.body.names_mut().values.set(value.index(), &name.text),
            Local::Slot(slot) => self.body.names_mut().slots.set(slot.index(), &name.text),
        }
        match self.locals.insert(name.text.clone(), local) {
            Some(_) => Err(name.error(Cause::Duplicate)),
            None => Ok(()),
        }
    }

    pub(super) fn local(&self, name: &Name<'_>) -> Parsed<Local> {
        self.locals.get(&name.text).copied().ok_or_else(|| name.error(Cause::Undefined))
    }

    /// The block that the line at `start` belongs to.
    pub(super) fn open_block(&mut self, start: Cursor<'_>) -> Parsed<Block> {
        let block = *self.block.get_or_insert(self.body.entry());
        match self.body.insts(block).last() {
            Some(&last) if self.body.opcode(last).is(Properties::TERMINATES) => {
                Err(start.expected("a label or `}` after the terminator"))
            }
            _ => Ok(block),
        }
    }

    pub(super) fn start_block(&mut self, label: Name<'a>) -> Parsed<Block> {
        let block = if self.block.is_none() { self.body.entry() } else { self.body.add_block() };
        self.block = Some(block);
        self.body.names_mut().blocks.set(block.index(), &label.text);
        match self.labels.insert(label.text.clone(), block) {
            Some(_) => Err(label.error(|label| Cause::Duplicate(format!("the block {label}")))),
            None => Ok(block),
        }
    }

    pub(super) fn resolve(mut self, module: &Module, lines: &mut Vec<Line>) -> Parsed<Body> {
        let mut path = Vec::new();
        for root in 0..self.pending.len() {
            if !self.pending[root].is_visited {
                self.settle_from(module, root, &mut path)?;
            }
        }
        for successor in std::mem::take(&mut self.successors) {
            let edge = self.add_edge(module, &successor)?;
            let (function, anchor) = (Some(self.function), Anchor::Case(edge));
            lines.extend(successor.line.map(|offset| Line { offset, function, anchor }));
        }
        self.resolve_debug_info()?;
        Ok(self.body)
    }

    /// `path` holds the instructions that wait, each with the next operand to look at.
    fn settle_from(
        &mut self,
        module: &Module,
        root: usize,
        path: &mut Vec<(usize, usize)>,
    ) -> Parsed<()> {
        path.push((root, 0));
        while let Some((waiting, next)) = path.pop() {
            self.pending[waiting].is_visited = true;
            let Some(operand) = self.pending[waiting].operands.get(next) else {
                self.settle(module, waiting)?;
                continue;
            };
            path.push((waiting, next + 1));
            if let Operand::Local(name, _) = operand
                && let Some(needed) = self.untyped_definition(name)
            {
                if self.pending[needed].is_visited {
                    return Err(name.error(Cause::Cycle));
                }
                path.push((needed, 0));
            }
        }
        Ok(())
    }

    fn untyped_definition(&self, name: &Name<'_>) -> Option<usize> {
        let Local::Value(value) = *self.locals.get(&name.text)? else { return None };
        let position = self.pending.binary_search_by_key(&value, |pending| pending.inst).ok()?;
        (!self.pending[position].is_typed).then_some(position)
    }

    fn settle(&mut self, module: &Module, position: usize) -> Parsed<()> {
        let inst = self.pending[position].inst;
        let operands = std::mem::take(&mut self.pending[position].operands);
        self.body.cursor = self.body.origin(inst);
        let is_evident = |index: usize| !matches!(operands[index], Operand::Literal(_, None));
        for index in (0..operands.len()).filter(|&index| is_evident(index)) {
            self.body.operands_mut(inst)[index] = self.value(module, &operands[index], None)?;
        }
        if let Some(name) = self.pending[position].field.take() {
            self.name_field(module, inst, &name)?;
        }
        let context = Context::new(module, self.function, &self.body, inst);
        for (index, operand) in operands.iter().enumerate() {
            if let Operand::Null = operand {
                let ty = context::null_type(context.operand(&self.body, index, is_evident));
                self.body.set_type(self.body.operands(inst)[index], ty);
            }
            let Operand::Literal(literal, None) = operand else { continue };
            if self.body.opcode(inst) == Opcode::PtrAdd
                && index == 1
                && literal.exceeds_signed_i32()
            {
                return Err(Cause::LargeOffset.at(literal.offset));
            }
            let suggested = context.operand(&self.body, index, is_evident);
            self.body.operands_mut(inst)[index] = self.value(module, operand, suggested)?;
        }
        if !std::mem::replace(&mut self.pending[position].is_typed, true) {
            // An instruction without a type is wrong, and the verifier says why. Until then any type will do.
            let ty = typing::result_type(module, &self.body, inst).unwrap_or(Type::I32);
            self.body.set_type(inst, ty);
        }
        Ok(())
    }

    /// Has `inst` access the field of its first operand that is called `name`.
    fn name_field(&mut self, module: &Module, inst: Value, name: &Name<'_>) -> Parsed<()> {
        let ty = self.body.ty(self.body.operands(inst)[0]);
        let position = context::field_position(module, ty, &name.text)
            .ok_or_else(|| name.error(|name| Cause::Field { ty: module.type_name(ty), name }))?;
        *self.body.inst_mut(inst) = self.body.inst(inst).with_immediate(position);
        Ok(())
    }

    fn add_edge(&mut self, module: &Module, successor: &Successor<'_>) -> Parsed<Edge> {
        let Successor { from, label, args, catch, .. } = successor;
        let undefined = || label.error(|label| Cause::Undefined(format!("the block {label}")));
        let to = *self.labels.get(&label.text).ok_or_else(undefined)?;
        self.body.cursor = self.body.origin(self.body.terminator(*from));
        let edge = self.body.add_edge(*from, to, &[]);
        catch.inspect(|&catch| self.body.set_catch(edge, catch));
        let tag = catch.and_then(Catch::tag).and_then(|tag| module.tag(tag));
        for (index, arg) in args.iter().enumerate() {
            let thrown = match (arg, tag) {
                (&Operand::Payload(position), Some(tag)) => tag.payload.get(position as usize),
                _ => None,
            };
            let ty = thrown.copied().unwrap_or_else(|| context::argument(&self.body, to, index));
            let arg = self.value(module, arg, Some(ty))?;
            self.body.add_arg(edge, arg);
        }
        Ok(edge)
    }

    /// The value of an operand, in a place that suggests a type for a literal.
    fn value(
        &mut self,
        module: &Module,
        operand: &Operand<'_>,
        suggested: Option<Type>,
    ) -> Parsed<Value> {
        match operand {
            Operand::Address(symbol, offset) => Ok(self.body.address(*symbol, *offset)),
            Operand::Entity(symbol, offset) => Ok(self.body.entity(*symbol, *offset)),
            Operand::FunctionReference(function) => {
                Ok(self.body.function_reference(*function, module.reference_type(*function)))
            }
            Operand::Null => Ok(self.body.constant(context::null_type(suggested), 0)),
            Operand::Payload(position) => {
                Ok(self.body.payload(*position, suggested.unwrap_or(Type::I32)))
            }
            Operand::Exception => Ok(self.body.exception()),
            Operand::Local(name, offset) => match (self.local(name)?, offset) {
                (Local::Slot(slot), _) => Ok(self.body.slot_address(slot, offset.unwrap_or(0))),
                (Local::Value(value), None) => Ok(value),
                (Local::Value(_), Some(_)) => Err(name.error(Cause::NotSlot)),
            },
            Operand::Literal(literal, stated) => {
                let ty = stated.or(suggested.map(|ty| literal.type_in(ty)));
                literal.value(
                    module,
                    &mut self.body,
                    ty.ok_or_else(|| Cause::Untyped.at(literal.offset))?,
                )
            }
        }
    }
}
