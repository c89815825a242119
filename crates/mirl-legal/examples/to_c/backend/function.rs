//! Writes one function: its frame, a variable for each value, and its region tree as nested scopes.
//!
//! C has no labelled `break`, so a jump is a `goto`. Each label is local to its scope (`__label__`, in GCC and
//! clang), so that a jump which the region tree does not allow would not compile.

use mirl_ir::{Block, EdgeArg, TerminatorKind, Type, Value};
use mirl_legal::{LegalFunction, Scope, Step};

use super::expression::Expressions;
use super::image::Image;
use super::{Error, c_type, declarator, function_name, lacks};

pub(super) fn write(function: LegalFunction<'_>, image: &Image) -> Result<String, Error> {
    let body = function.body();
    let (mut slot_offsets, mut size) = (Vec::new(), 0u64);
    let mut align = function.context().target().stack_align();
    for (_, slot) in body.slots() {
        let own_align = slot.align.unwrap_or(1);
        let offset = size.checked_next_multiple_of(own_align.into()).unwrap_or(u64::MAX);
        slot_offsets.push(offset);
        (size, align) = (offset.saturating_add(slot.count), align.max(own_align));
    }

    let mut writer =
        Writer { function, c: Expressions { function, image, slot_offsets }, text: String::new() };
    writer.line(format!(
        "static {} {{",
        declarator(&function_name(function.id()), &function.signature())?
    ));
    writer.line(format!("u64 caller_top = stack_top, frame = allocate({size}u, {align});"));
    writer.line("u32 selector, edge;");
    writer.variables()?;
    function.regions().try_for_each(|step| writer.step(step))?;
    Ok(writer.text + "}\n\n")
}

struct Writer<'a> {
    function: LegalFunction<'a>,
    c: Expressions<'a>,
    text: String,
}

impl Writer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    fn variables(&mut self) -> Result<(), Error> {
        let body = self.function.body();
        for &block in self.function.cfg().order() {
            let values = body.params(block).iter().chain(body.instructions(block));
            for &value in values.filter(|&&value| body.ty(value) != Type::VOID) {
                self.line(format!("{} {value};", c_type(body.ty(value))?));
            }
        }
        for (position, param) in body.params(body.entry()).iter().enumerate() {
            self.line(format!("{param} = p{position};"));
        }
        Ok(())
    }

    fn step(&mut self, step: Step) -> Result<(), Error> {
        match step {
            Step::Open(scope) if is_loop(scope) => {
                self.line(format!("{{ __label__ {0}; {0}:;", label(scope)))
            }
            Step::Open(scope) => self.line(format!("{{ __label__ {};", label(scope))),
            Step::Close(scope) if !is_loop(scope) => self.line(format!("{}:; }}", label(scope))),
            Step::Close(_) | Step::EndEdge(..) => self.line("}"),
            Step::Block(block) => self.block(block)?,
            Step::Edge(from, position) => self.edge(from, position)?,
            Step::Jump(scope) => self.line(format!("goto {};", label(scope))),
            Step::SetSelector(block) => self.line(format!("selector = {};", block.index())),
            Step::Case(block) => {
                self.line(format!(
                    "if (selector == {}) goto {};",
                    block.index(),
                    label(Scope::Before(block))
                ));
            }
        }
        Ok(())
    }

    fn block(&mut self, block: Block) -> Result<(), Error> {
        let body = self.function.body();
        for &inst in body.instructions(block) {
            let statement = match body.opcode(inst).terminator_kind() {
                Some(kind) => self.terminator(inst, kind)?,
                None if body.ty(inst) == Type::VOID => format!("{};", self.c.instruction(inst)?),
                None => format!("{inst} = {};", self.c.instruction(inst)?),
            };
            self.line(statement);
        }
        Ok(())
    }

    /// Leaves the function, or sets `edge` to the position of the edge that is taken.
    fn terminator(&self, inst: Value, kind: TerminatorKind) -> Result<String, Error> {
        let operands = self.c.operands(inst)?.concat();
        Ok(match kind {
            TerminatorKind::Jump => "edge = 0;".to_owned(),
            TerminatorKind::Branch => format!("edge = {operands} ? 0 : 1;"),
            TerminatorKind::Table => {
                let table = self.function.table(inst).expect("a `br_table` has a table");
                let entries: String =
                    table.iter().map(|position| format!("{position}, ")).collect();
                format!(
                    "edge = {operands} < {} ? (const u32[]){{{entries}}}[{operands}] : 0;",
                    table.len()
                )
            }
            TerminatorKind::Return => format!("stack_top = caller_top; return {operands};"),
            TerminatorKind::Trap | TerminatorKind::Unreachable => "trap();".to_owned(),
            TerminatorKind::Invoke | TerminatorKind::Throw => return Err(lacks("exceptions")),
            TerminatorKind::Switch => unreachable!("the legaliser leaves no `switch`"),
        })
    }

    /// All arguments are read before any parameter is written, so they may swap.
    fn edge(&mut self, from: Block, position: usize) -> Result<(), Error> {
        let body = self.function.body();
        let edge = body.edges(from).nth(position).expect("the block has the edge");
        let params = body.params(body.destination(edge));
        self.line(format!("if (edge == {position}) {{"));
        for (&param, arg) in params.iter().zip(body.edge_args(from, edge)) {
            let EdgeArg::Value(arg) = arg else {
                return Err(lacks("exceptions"));
            };
            self.line(format!(
                "{} next_{param} = {};",
                c_type(body.ty(param))?,
                self.c.value(arg)?
            ));
        }
        params.iter().for_each(|param| self.line(format!("{param} = next_{param};")));
        Ok(())
    }
}

fn is_loop(scope: Scope) -> bool {
    matches!(scope, Scope::Loop(_) | Scope::Dispatch(_))
}

fn label(scope: Scope) -> String {
    match scope {
        Scope::Before(block) => format!("before_{block}"),
        Scope::Loop(header) => format!("loop_{header}"),
        Scope::BeforeDispatch(first) => format!("before_dispatch_{first}"),
        Scope::Dispatch(first) => format!("dispatch_{first}"),
    }
}
