//! Reads the lines of a body into a draft: blocks, slots and instructions exist, but operands and
//! branches are still as they were written.

use cranelift_entity::EntityRef;

use super::Parser;
use super::cursor::{Cursor, Name, shorten};
use super::operand::Operand;
use super::resolve::{Draft, Local, Pending, Successor};
use crate::body::{Inst, Origin, SlotRole, StackSlot};
use crate::notes::Anchor;
use crate::opcode::Properties;
use crate::shape::{Gives, Shape};
use crate::text::SLOT_ROLES;
use crate::text::error::{Cause, Parsed};
use crate::text::lexer::Kind;
use crate::{
    Block, Catch, Flags, Immediate, Opcode, Relaxed, Signature, Stage, Symbol, TerminatorKind,
    Type, Value,
};

/// A name before `=`, and the type written after it.
type Binding<'a> = (Name<'a>, Option<Type>);

/// All that follows an opcode and its flags.
#[derive(Default)]
struct Parts<'a> {
    operands: Vec<Operand<'a>>,
    /// The types of the results, if they do not depend on the operands.
    results: Option<Vec<Type>>,
    immediate: Option<u32>,
    field: Option<Name<'a>>,
    align: Option<u32>,
}

impl<'a> Parser<'a> {
    /// What follows the `{` of a function.
    pub(super) fn body(&mut self, function: Symbol, names: Vec<Option<Name<'a>>>) -> Parsed<()> {
        let mut draft = Draft::new(function);
        draft.body.cursor = self.module.declaration(function).origin;
        let params = self.module.signature(function).into_iter().flat_map(|own| &own.params);
        for (param, name) in params.zip(names) {
            let value = draft.body.add_param(draft.body.entry(), param.ty);
            name.map(|name| draft.define(name, Local::Value(value))).transpose()?;
        }
        self.at.skip_line_end();
        while self.at.text() != "}" {
            if self.at.kind() != Kind::Local && matches!(self.at.ahead(1).text(), ":" | "(") {
                self.block_header(&mut draft)?;
                self.at.skip_line_end();
            } else if self.at_body_fact() {
                self.body_fact(&mut draft)?;
                self.at.end_statement()?;
            } else {
                self.line(&mut draft)?;
                self.at.end_statement()?;
            }
        }
        self.mark(self.at, Some(function), Anchor::End);
        self.at.advance();
        let body = draft.resolve(&self.module, &mut self.lines)?;
        self.module.set_body(function, body);
        Ok(())
    }

    fn block_header(&mut self, draft: &mut Draft<'a>) -> Parsed<()> {
        let start = self.at;
        let block = draft.start_block(self.at.label()?)?;
        self.mark(start, Some(draft.function), Anchor::Block(block));
        if self.at.text() == "(" {
            self.list("(", ")", |parser| {
                let name = parser.param_name()?;
                if block == draft.body.entry() {
                    return Err(Cause::EntryParams.at(name.offset));
                }
                draft.body.cursor = Origin::at(name.offset);
                let param = draft.body.add_param(block, parser.ty()?);
                draft.define(name, Local::Value(param))
            })?;
        }
        self.at.expect(":")
    }

    /// An instruction or a slot.
    fn line(&mut self, draft: &mut Draft<'a>) -> Parsed<()> {
        let start = self.at;
        let mut bindings = self.bindings()?;
        let anchor = if let [(_, None)] = bindings[..]
            && self.at.eat("slot")
        {
            let slot = draft.body.slots.push(self.slot()?);
            draft.define(bindings.remove(0).0, Local::Slot(slot))?;
            Anchor::Slot(slot)
        } else {
            Anchor::Value(self.instruction(draft, start, bindings)?)
        };
        self.mark(start, Some(draft.function), anchor);
        Ok(())
    }

    fn bindings(&mut self) -> Parsed<Vec<Binding<'a>>> {
        let mut bindings = Vec::new();
        while self.at.kind() == Kind::Local || !bindings.is_empty() {
            let name = self.at.name(Kind::Local, "the name of a result")?;
            bindings.push((name, self.at.eat(":").then(|| self.ty()).transpose()?));
            if !self.at.eat(",") {
                self.at.expect("=")?;
                break;
            }
        }
        Ok(bindings)
    }

    fn slot(&mut self) -> Parsed<StackSlot> {
        let ty = self.ty()?;
        let count = if self.eat_clause("count") { self.at.number()? } else { 1 };
        let align = self.eat_clause("align").then(|| self.at.alignment()).transpose()?;
        let role = SLOT_ROLES.into_iter().find(|(word, _)| self.eat_clause(word));
        Ok(StackSlot { ty, count, align, role: role.map_or(SlotRole::Plain, |(_, role)| role) })
    }

    /// Passes a comma and `keyword`, if both are there.
    fn eat_clause(&mut self, keyword: &str) -> bool {
        self.at.ahead(1).text() == keyword && self.at.eat(",") && self.at.eat(keyword)
    }

    fn instruction(
        &mut self,
        draft: &mut Draft<'a>,
        start: Cursor<'a>,
        bindings: Vec<Binding<'a>>,
    ) -> Parsed<Value> {
        let block = draft.open_block(start)?;
        let offset = self.at.offset();
        let opcode = self.opcode()?;
        let mut flags = Flags::empty();
        // The word after `br` is a label, even if it is spelled like a flag.
        while let Some(flag) = Flags::from_name(self.at.text()).filter(|_| opcode != Opcode::Br) {
            flags = flags | flag;
            self.at.advance();
        }
        let parts = self.parts(draft, block, opcode)?;
        let found = parts.operands.len();
        let unresolved = std::iter::repeat_n(Value::new(0), found);
        let mut inst = match opcode.arity().map(usize::from) {
            None => draft.body.list(opcode, unresolved),
            Some(expected) if expected == found => Inst::new(opcode, &[Value::new(0); 3][..found]),
            Some(expected) => return Err(Cause::Operands { opcode, expected, found }.at(offset)),
        };
        inst = parts.immediate.map_or(inst, |immediate| inst.with_immediate(immediate));
        inst = parts.align.map_or(inst, |bytes| inst.with_align(bytes));
        draft.body.cursor = Origin::at(start.offset());
        let value = draft.body.append(block, inst.with_flags(flags), Type::VOID);
        self.add_site(draft, value, start.offset(), opcode.is(Properties::TERMINATES));
        let is_typed = self.results(draft, value, parts.results, bindings)?;
        draft.pending.push(Pending::new(value, parts.operands, parts.field, is_typed));
        Ok(value)
    }

    fn opcode(&mut self) -> Parsed<Opcode> {
        if self.at.kind() != Kind::Word {
            return Err(self.at.expected("an instruction"));
        }
        let (offset, name) = (self.at.offset(), self.at.advance());
        match Opcode::from_name(name) {
            Some(opcode) if opcode.is_floating() => Err(Cause::Floating(opcode).at(offset)),
            Some(opcode) if opcode.stage() != Stage::Legal => Ok(opcode),
            _ => Err(Cause::UnknownOpcode(shorten(name)).at(offset)),
        }
    }

    /// Makes and names the results of `inst`, and tells whether their types are known yet.
    fn results(
        &self,
        draft: &mut Draft<'a>,
        inst: Value,
        types: Option<Vec<Type>>,
        bindings: Vec<Binding<'a>>,
    ) -> Parsed<bool> {
        let expected = match &types {
            Some(types) => types.len(),
            None => draft.body.opcode(inst).shape().has_result().into(),
        };
        if let Some((first, _)) = bindings.first().filter(|_| bindings.len() != expected) {
            return Err(Cause::Results { expected, found: bindings.len() }.at(first.offset));
        }
        if let Some([first, later @ ..]) = types.as_deref() {
            draft.body.set_type(inst, *first);
            later.iter().for_each(|&ty| _ = draft.body.add_result(inst, ty));
        }
        let mut is_typed = types.is_some();
        for ((name, annotation), result) in
            bindings.into_iter().zip((inst.index()..).map(Value::new))
        {
            if let Some(ty) = annotation {
                if types.is_some() && ty != draft.body.ty(result) {
                    let given = self.module.type_name(draft.body.ty(result));
                    return Err(Cause::ResultType(given).at(name.offset));
                }
                draft.body.set_type(result, ty);
                draft.body.notes_mut().annotated.insert(result);
                is_typed = true;
            }
            draft.define(name, Local::Value(result))?;
        }
        Ok(is_typed)
    }

    fn parts(&mut self, draft: &mut Draft<'a>, block: Block, opcode: Opcode) -> Parsed<Parts<'a>> {
        let (shape, mut parts) = (opcode.shape(), Parts::default());
        match shape {
            Shape::Call | Shape::CallIndirect => return self.call(draft, opcode),
            Shape::Terminator(kind) => self.terminator(draft, block, (opcode, kind), &mut parts)?,
            Shape::Declared(..) if opcode == Opcode::RefTest => {
                parts.operands.push(self.operand()?);
                self.at.expect("is")?;
                let (start, ty) = (self.at, self.reference_type()?);
                parts.immediate = Some(
                    Immediate::Type(ty.ok_or_else(|| start.expected("the type of a reference"))?)
                        .bits(),
                );
            }
            Shape::Declared(..) if matches!(opcode, Opcode::StructGet | Opcode::StructSet) => {
                self.field_access(&mut parts)?
            }
            Shape::Declared(..) if matches!(opcode, Opcode::MemoryAtomic | Opcode::Relaxed) => {
                parts.immediate = Some(self.operation(opcode)?.bits());
                self.plain_operands(&mut parts)?;
            }
            Shape::Declared(_, Gives::Allocated) => {
                parts.results = Some(vec![self.defined_heap_type()?.reference()]);
                self.plain_operands(&mut parts)?;
            }
            _ if shape.converts() => {
                parts.operands.push(self.operand()?);
                self.at.expect("to")?;
                parts.results = Some(vec![self.ty()?]);
            }
            Shape::GetGlobal | Shape::SetGlobal => {
                parts.immediate = Some(self.symbol()?.as_bits());
                parts.operands.extend(self.at.eat(",").then(|| self.operand()).transpose()?);
            }
            _ => {
                parts.results =
                    shape.states_type().then(|| self.ty().map(|ty| vec![ty])).transpose()?;
                self.plain_operands(&mut parts)?;
            }
        }
        Ok(parts)
    }

    /// `%object, field`, and then the value if there is one.
    fn field_access(&mut self, parts: &mut Parts<'a>) -> Parsed<()> {
        parts.operands.push(self.operand()?);
        self.at.expect(",")?;
        match self.at.kind() {
            Kind::Word | Kind::String => parts.field = Some(self.at.label()?),
            _ => parts.immediate = Some(self.at.number()?),
        }
        parts.operands.extend(self.at.eat(",").then(|| self.operand()).transpose()?);
        Ok(())
    }

    /// The word that says which member of its family a `memory.atomic` or a `relaxed` is.
    fn operation(&mut self, family: Opcode) -> Parsed<Immediate> {
        let (start, word) = (self.at, self.at.advance());
        match family {
            Opcode::Relaxed => (Relaxed::all()
                .find(|known| known.name() == word)
                .map(Immediate::Relaxed))
            .ok_or_else(|| start.expected("an instruction of relaxed SIMD, such as `f32x4.madd`")),
            _ => (Opcode::from_name(&format!("atomic.{word}")).map(Immediate::Atomic))
                .ok_or_else(|| start.expected("an atomic operation, such as `add`")),
        }
    }

    fn plain_operands(&mut self, parts: &mut Parts<'a>) -> Parsed<()> {
        let mut has_more = !self.at.at_statement_end();
        while has_more {
            parts.operands.push(self.operand()?);
            parts.align = self.eat_clause("align").then(|| self.at.alignment()).transpose()?;
            has_more = parts.align.is_none() && self.at.eat(",");
        }
        if parts.align.is_none() && !self.at.at_statement_end() {
            return Err(self.at.expected("`,` or the end of the line"));
        }
        Ok(())
    }

    fn call(&mut self, draft: &mut Draft<'a>, opcode: Opcode) -> Parsed<Parts<'a>> {
        let types =
            |signature: &Signature| signature.results.iter().map(|result| result.ty).collect();
        let (operands, results, immediate) = if opcode.is(Properties::NAMES_SYMBOL) {
            let start = self.at;
            let callee = self.symbol()?;
            let results = self.module.signature(callee).map(types);
            let results = results.ok_or_else(|| {
                Cause::NotFunction(format!("`{}`", start.text())).at(start.offset())
            })?;
            (self.list("(", ")", Self::operand)?, results, callee.as_bits())
        } else {
            let address = self.operand()?;
            let index =
                matches!(address, Operand::Entity(..)).then(|| self.table_index()).transpose()?;
            let mut operands = self.list("(", ")", Self::operand)?;
            operands.extend(index.into_iter().chain([address]));
            self.at.expect(":")?;
            let (signature, _) = self.signature()?;
            (operands, types(&signature), draft.body.import_signature(&signature).as_bits())
        };
        Ok(Parts {
            operands,
            results: Some(results),
            immediate: Some(immediate),
            ..Parts::default()
        })
    }

    /// The `[%index]` after the table of a call.
    fn table_index(&mut self) -> Parsed<Operand<'a>> {
        self.at.expect("[")?;
        let index = self.operand()?;
        self.at.expect("]").map(|()| index)
    }

    /// The operands of a terminator go into `parts`, and its successors into the draft.
    fn terminator(
        &mut self,
        draft: &mut Draft<'a>,
        from: Block,
        (opcode, kind): (Opcode, TerminatorKind),
        parts: &mut Parts<'a>,
    ) -> Parsed<()> {
        match kind {
            TerminatorKind::Jump => draft.successors.push(self.successor(from, None)?),
            TerminatorKind::Branch => {
                parts.operands.push(self.operand()?);
                for _ in 0..2 {
                    self.at.expect(",")?;
                    draft.successors.push(self.successor(from, None)?);
                }
            }
            TerminatorKind::Switch => {
                parts.operands.push(self.operand()?);
                self.at.expect(",")?;
                draft.successors.push(self.successor(from, None)?);
                let cases = self.list("[", "]", |parser| {
                    let line = parser.at.starts_line().then(|| parser.at.offset());
                    parts.operands.push(parser.operand()?);
                    parser.at.expect(":")?;
                    parser.successor(from, line)
                })?;
                draft.successors.extend(cases);
            }
            TerminatorKind::Return | TerminatorKind::Trap | TerminatorKind::Unreachable => {
                self.plain_operands(parts)?;
            }
            TerminatorKind::Invoke => {
                *parts = self.call(draft, opcode)?;
                self.at.expect(",")?;
                draft.successors.push(self.successor(from, None)?);
                draft.successors.extend(self.handlers(from)?);
            }
            TerminatorKind::Throw => {
                if opcode == Opcode::Throw {
                    parts.immediate = Some(self.symbol()?.as_bits());
                    parts.operands = self.list("(", ")", Self::operand)?;
                } else {
                    parts.operands.push(self.operand()?);
                }
                draft.successors.extend(self.handlers(from)?);
            }
            TerminatorKind::Table => unreachable!("no opcode of legal IR is read"),
        }
        Ok(())
    }

    /// `[@tag: label(args), all: label]`, if that follows.
    fn handlers(&mut self, from: Block) -> Parsed<Vec<Successor<'a>>> {
        if self.at.text() != "[" {
            return Ok(Vec::new());
        }
        self.list("[", "]", |parser| {
            let line = parser.at.starts_line().then(|| parser.at.offset());
            let catch = match parser.at.kind() {
                Kind::Global => Catch::Tag(parser.symbol()?),
                _ if parser.at.eat("all") => Catch::All,
                _ => return Err(parser.at.expected("a tag, such as `@name`, or `all`")),
            };
            parser.at.expect(":")?;
            Ok(Successor { catch: Some(catch), ..parser.successor(from, line)? })
        })
    }

    fn successor(&mut self, from: Block, line: Option<usize>) -> Parsed<Successor<'a>> {
        let label = self.at.label()?;
        let args =
            if self.at.text() == "(" { self.list("(", ")", Self::operand)? } else { Vec::new() };
        Ok(Successor { from, label, args, catch: None, line })
    }
}
