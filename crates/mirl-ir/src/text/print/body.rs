//! Writes the slots, blocks and instructions of a body. Nothing in the body is trusted to be in range.

use rustc_hash::FxHashSet;

use super::Printer;
use super::body_debug_info::Progress;
use super::debug_info::DebugEntryNames;
use super::page::{INDENT, Page};
use super::types::unused_name;
use crate::body::{Body, Inst};
use crate::debug::body_info::Base;
use crate::ids::Edge;
use crate::notes::Anchor;
use crate::opcode::Properties;
use crate::shape::{Gives, Shape};
use crate::text::SLOT_ROLES;
use crate::text::{context, quote};
use crate::{Block, Immediate, Signature, Slot, Symbol, TerminatorKind, Value, typing};

pub(super) struct BodyPrinter<'a> {
    pub(super) printer: &'a Printer<'a>,
    pub(super) function: Symbol,
    pub(super) body: &'a Body,
    pub(super) calls: DebugEntryNames<'a>,
    /// Whether the entry has the parameters of the signature, as it does until it is legalised.
    entry_fits: bool,
    local_names: FxHashSet<&'a str>,
    labels: FxHashSet<&'a str>,
    used: FxHashSet<Value>,
    /// Dead code can define values by one another. These are used there before their definitions, and
    /// show their types so that the parser can break each such cycle.
    used_early: FxHashSet<Value>,
}

impl<'a> BodyPrinter<'a> {
    pub(super) fn new(
        printer: &'a Printer<'a>,
        function: Symbol,
        signature: &Signature,
        body: &'a Body,
    ) -> Self {
        let names = body.names();
        let entry_types =
            body.blocks().take(1).flat_map(|entry| body.params(entry)).map(|&param| body.ty(param));
        let mut this = Self {
            printer,
            function,
            body,
            calls: DebugEntryNames::new(body.notes()),
            entry_fits: entry_types.eq(signature.params.iter().map(|param| param.ty)),
            local_names: names.values.iter().chain(names.slots.iter()).collect(),
            labels: names.blocks.iter().collect(),
            used: FxHashSet::default(),
            used_early: FxHashSet::default(),
        };
        this.find_uses();
        this
    }

    fn find_uses(&mut self) {
        let body = self.body;
        let bindings = body.debug_info.iter().flat_map(|info| info.bindings.values().flatten());
        self.used.extend(bindings.filter_map(|binding| match binding.location?.base {
            Base::Value(value) => Some(value),
            _ => None,
        }));
        let reachable = reachable_blocks(body);
        let mut used_in_dead_code = FxHashSet::default();
        for block in body.blocks() {
            for &inst in body.insts(block).iter().filter(|inst| inst.index() < body.value_count()) {
                self.used.extend(body.operands(inst));
                if !reachable.contains(&block) {
                    used_in_dead_code.extend(body.operands(inst).iter().copied());
                    self.used_early.extend(used_in_dead_code.get(&inst));
                }
            }
            self.used.extend(body.edges(block).flat_map(|edge| body.args(edge)));
        }
    }

    pub(super) fn has(&self, value: Value) -> bool {
        value.index() < self.body.value_count()
    }

    pub(super) fn value_name(&self, value: Value) -> String {
        self.local_name(self.body.names().values.get(value.index()), value)
    }

    pub(super) fn slot_name(&self, slot: Slot) -> String {
        self.local_name(self.body.names().slots.get(slot.index()), slot)
    }

    fn local_name(&self, given: Option<&str>, id: impl ToString) -> String {
        match given {
            Some(name) => quote::name('%', name),
            None => format!("%{}", unused_name(id.to_string(), &self.local_names)),
        }
    }

    pub(super) fn label(&self, block: Block) -> String {
        match self.body.names().blocks.get(block.index()) {
            Some(name) => quote::label(name),
            None => unused_name(block.to_string(), &self.labels),
        }
    }

    /// The name of the function's parameter at `index`, if it needs one.
    pub(super) fn param_name(&self, index: usize) -> Option<String> {
        let param = self.entry_fits.then(|| self.body.params(self.body.entry())[index])?;
        self.needs_name(param).then(|| self.value_name(param))
    }

    fn needs_name(&self, value: Value) -> bool {
        self.used.contains(&value) || self.body.names().values.get(value.index()).is_some()
    }

    pub(super) fn lines(&self, page: &mut Page<'_>) {
        page.indent = INDENT;
        for (slot, room) in &self.body.slots {
            let mut text =
                format!("{} = slot {}", self.slot_name(slot), self.printer.types.ty(room.ty));
            text.extend((room.count != 1).then(|| format!(", count {}", room.count)));
            text.extend(room.align.map(|bytes| format!(", align {bytes}")));
            let role = SLOT_ROLES.iter().find(|&&(_, role)| role == room.role);
            text.extend(role.map(|(word, _)| format!(", {word}")));
            page.line(Anchor::Slot(slot), &text);
        }
        self.calls_and_homes(page);
        self.body.blocks().for_each(|block| self.block(page, block));
    }

    pub(super) fn block(&self, page: &mut Page<'_>, block: Block) {
        let mut written = Progress::default();
        page.indent = "";
        page.line(Anchor::Block(block), &self.block_header(block));
        page.indent = INDENT;
        for &inst in self.body.insts(block) {
            match self.has(inst) {
                true => {
                    self.debug_info_before(page, block, inst, &mut written);
                    self.instruction(page, block, inst);
                }
                false => page.line(Anchor::Value(inst), &self.value_name(inst)),
            }
        }
    }

    fn block_header(&self, block: Block) -> String {
        let params = self.body.params(block);
        if params.is_empty() || block == self.body.entry() && self.entry_fits {
            return format!("{}:", self.label(block));
        }
        let params: Vec<_> = params.iter().map(|&param| self.annotated(param)).collect();
        format!("{}({}):", self.label(block), params.join(", "))
    }

    fn annotated(&self, value: Value) -> String {
        format!("{}: {}", self.value_name(value), self.printer.types.ty(self.body.ty(value)))
    }

    fn instruction(&self, page: &mut Page<'_>, block: Block, value: Value) {
        let inst = self.body.inst(value);
        let mut head = self.bindings(value) + inst.opcode.name();
        inst.flags.names().for_each(|flag| head.extend([" ", flag]));
        let (anchor, operands) = (Anchor::Value(value), self.operands(value));
        let edges = self.body.edges(block).filter(|_| inst.opcode.is(Properties::TERMINATES));
        let edges: Vec<Edge> = edges.collect();
        if let (
            Shape::Terminator(TerminatorKind::Switch),
            [selector, cases @ ..],
            [default, targets @ ..],
        ) = (inst.opcode.shape(), &operands[..], &edges[..])
            && cases.len() == targets.len()
        {
            let cases = cases.iter().zip(targets);
            let cases = cases.map(|(case, &edge)| {
                (Anchor::Case(edge), format!("{case}: {}", self.successor(edge)))
            });
            let open = format!("{head} {selector}, {} [", self.successor(*default));
            return page.list(anchor, &open, cases.collect(), "]");
        }
        let mut parts = self.parts(value, operands);
        let plain = edges.iter().filter(|&&edge| self.body.catch(edge).is_none());
        parts.extend(plain.map(|&edge| self.successor(edge)));
        parts.extend(inst.align().map(|bytes| format!("align {bytes}")));
        head.extend(self.qualifier(value).map(|word| format!(" {word}")));
        let line = format!("{head} {}", parts.join(", "));
        let handlers: Vec<_> = edges.iter().filter_map(|&edge| self.handler(edge)).collect();
        match handlers.is_empty() {
            true => page.line(anchor, line.trim_end()),
            false => page.list(anchor, &format!("{line} ["), handlers, "]"),
        }
    }

    /// The type or the operation that stands between the opcode and the operands, if any does.
    fn qualifier(&self, value: Value) -> Option<String> {
        let (inst, ty, types) = (self.body.inst(value), self.body.ty(value), &self.printer.types);
        match (inst.opcode.shape(), inst.typed_immediate(), ty.heap_type()) {
            (_, Some(Immediate::Atomic(opcode)), _) => {
                Some(opcode.name().trim_start_matches("atomic.").to_owned())
            }
            (_, Some(Immediate::Relaxed(operation)), _) => Some(operation.name().to_owned()),
            (Shape::Declared(_, Gives::Allocated), _, Some(heap)) => Some(types.heap(heap)),
            (shape, ..) => (shape.states_type() && !shape.converts()).then(|| types.ty(ty)),
        }
    }

    /// The name of the field at `position` of `object`, if that leads back to it, and else the position.
    fn field(&self, object: Value, position: u32) -> String {
        let module = self.printer.module;
        let name = self.has(object).then(|| self.body.ty(object)).and_then(|ty| {
            let name = module.types().heap_field(ty, position)?.name.as_deref()?;
            (context::field_position(module, ty, name) == Some(position)).then_some(name)
        });
        name.map_or_else(|| position.to_string(), quote::label)
    }

    /// The entry of `edge` in a list of handlers, if it is one.
    fn handler(&self, edge: Edge) -> Option<(Anchor, String)> {
        let tag = self.body.catch(edge)?.tag();
        let catch = tag.map_or("all".to_owned(), |tag| self.printer.symbol(tag));
        Some((Anchor::Case(edge), format!("{catch}: {}", self.successor(edge))))
    }

    /// The names of the results and `=`, unless nothing needs them.
    fn bindings(&self, inst: Value) -> String {
        let body = self.body;
        if !body.results(inst).any(|result| self.needs_name(result)) {
            return String::new();
        }
        let names = body.results(inst).map(|result| {
            let shows_type =
                body.notes().annotated.contains(&result) || result == inst && self.hides_type(inst);
            if shows_type { self.annotated(result) } else { self.value_name(result) }
        });
        names.collect::<Vec<_>>().join(", ") + " = "
    }

    /// Whether the parser could not tell the type of `inst` from its line.
    fn hides_type(&self, inst: Value) -> bool {
        let body = self.body;
        let is_derived = || {
            body.operands(inst).iter().all(|&operand| self.has(operand))
                && typing::result_type(self.printer.module, body, inst) == Some(body.ty(inst))
        };
        !body.opcode(inst).shape().states_type()
            && (self.used_early.contains(&inst) || !is_derived())
    }

    /// The operands and immediates, as the parts that commas separate.
    fn parts(&self, value: Value, mut operands: Vec<String>) -> Vec<String> {
        let (inst, types) = (self.body.inst(value), &self.printer.types);
        let ty = self.body.ty(value);
        match inst.opcode.shape() {
            shape if shape.converts() => {
                return vec![format!("{} to {}", operands[0], types.ty(ty))];
            }
            Shape::Declared(..) => match inst.typed_immediate() {
                Some(Immediate::Type(tested)) => {
                    return vec![format!("{} is {}", operands[0], types.ty(tested))];
                }
                Some(Immediate::Field(position)) => {
                    operands.insert(1, self.field(inst.operand(0), position))
                }
                Some(Immediate::Atomic(_) | Immediate::Relaxed(_)) | None => {}
            },
            Shape::Call | Shape::Terminator(_) if inst.named_symbol().is_some() => {
                return vec![format!(
                    "{}({})",
                    self.printer.symbol(inst.symbol()),
                    operands.join(", ")
                )];
            }
            Shape::CallIndirect | Shape::Terminator(TerminatorKind::Invoke) => {
                let mut address = operands.pop().unwrap_or_default();
                let last = self.body.operands(value).last().filter(|&&last| self.has(last));
                if last.is_some_and(|&last| self.body.as_entity(last).is_some()) {
                    address += &format!("[{}]", operands.pop().unwrap_or_default());
                }
                let signature = match self.body.signatures().get(inst.signature()) {
                    Some(signature) => types.signature(signature, |_| None),
                    None => inst.signature().to_string(),
                };
                return vec![format!("{address}({}) : {signature}", operands.join(", "))];
            }
            Shape::GetGlobal | Shape::SetGlobal => {
                operands.insert(0, self.printer.symbol(inst.symbol()))
            }
            Shape::Lowered(_) | Shape::Load | Shape::Store => {
                operands.extend(self.lowered_parts(inst))
            }
            _ => {}
        }
        operands
    }

    /// What only the legaliser puts into an instruction. This is for people, and does not parse.
    fn lowered_parts(&self, inst: &Inst) -> Vec<String> {
        let bytes = format!("bytes {}", inst.part_bytes());
        match (inst.part_bytes(), inst.immediate()) {
            (0, 0) => Vec::new(),
            (0, immediate) => vec![format!("entry {immediate}")],
            (_, displacement) if inst.opcode.is(Properties::READS | Properties::WRITES) => {
                vec![
                    bytes,
                    format!("offset {}", self.operand(Value::from_bits(displacement), false)),
                ]
            }
            _ => vec![bytes],
        }
    }
}

fn reachable_blocks(body: &Body) -> FxHashSet<Block> {
    let (mut reached, mut to_visit) = (FxHashSet::default(), vec![body.entry()]);
    while let Some(block) = to_visit.pop() {
        if block.index() < body.block_count() && reached.insert(block) {
            to_visit.extend(body.edges(block).map(|edge| body.destination(edge)));
        }
    }
    reached
}
