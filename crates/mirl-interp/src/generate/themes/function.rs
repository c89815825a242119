//! Writes one function of a themed program, as text.
//!
//! Each block but the entry has all variables as its parameters. The values of the entry can be used anywhere. An edge
//! back, and a call of a function whose address is taken, uses up a turn, so the program ends.

use std::fmt::Write;

use super::book::{Book, Recipe};
use super::template::{Source, expand};
use crate::generate::random::Random;

/// How many recipes may be in progress, each for an operand of the one before.
const MAX_DEPTH: u32 = 3;

/// An operand, and a type that it has.
#[derive(Clone)]
struct Typed {
    text: String,
    ty: &'static str,
}

#[derive(Clone)]
pub(super) struct Header {
    name: String,
    params: Vec<&'static str>,
    result: &'static str,
    attributes: &'static str,
    is_called_indirectly: bool,
}

impl Header {
    pub(super) fn random(book: &Book, random: &mut Random, number: usize) -> Self {
        Self {
            name: format!("@f{number}"),
            params: random.several(0..4, |random| random.pick(&book.type_names)),
            result: random.pick(&book.type_names),
            attributes: random.pick(&["", "", "fast", "inline always", "inline never", "cold"]),
            is_called_indirectly: false,
        }
    }

    pub(super) fn main() -> Self {
        Self { is_called_indirectly: false, ..Self::parse("@main(i32) -> i32;") }
    }

    pub(super) fn parse(line: &'static str) -> Self {
        let parts = line.split_once('(').and_then(|(name, rest)| {
            let (params, rest) = rest.split_once(") -> ")?;
            Some((name, params, rest.split_once(';')?))
        });
        let (name, params, (result, attributes)) = parts.expect("a header has all its parts");
        Self {
            name: name.to_owned(),
            params: params.split(", ").collect(),
            result,
            attributes,
            is_called_indirectly: true,
        }
    }
}

pub(super) struct Writer<'a> {
    book: &'a Book,
    random: &'a mut Random,
    header: &'a Header,
    callees: &'a [Header],
    text: String,
    values: Vec<Typed>,
    variables: Vec<Typed>,
    block: usize,
    block_count: usize,
    calls_left: u32,
    depth: u32,
    next_number: u32,
}

impl Source for Writer<'_> {
    fn random(&mut self) -> &mut Random {
        self.random
    }

    fn operand(&mut self, ty: &str) -> String {
        let book = self.book;
        let is_deep = self.depth >= MAX_DEPTH;
        let fitting =
            (0..self.values.len()).rev().filter(|&at| book.is_subtype(self.values[at].ty, ty));
        let recent = self.random.pick(&[1, 3, usize::MAX]);
        if let Some(at) =
            self.random.choose(fitting.take(recent)).filter(|_| is_deep || !self.random.one_in(5))
        {
            return self.values[at].text.clone();
        }
        let suits = |recipe: &Recipe| {
            recipe.gives.is_some_and(|own| book.is_subtype(own, ty))
                && !(is_deep && recipe.template.contains('?'))
        };
        let recipe = self.random.choose(book.recipes.iter().copied().filter(suits));
        self.follow(recipe.unwrap_or_else(|| panic!("no recipe gives a {ty} from nothing")))
    }
}

impl<'a> Writer<'a> {
    pub(super) fn function(
        book: &'a Book,
        random: &'a mut Random,
        header: &'a Header,
        callees: &'a [Header],
    ) -> String {
        let (block_count, calls_left) = match header.name.as_str() {
            "@main" => (random.within(2..8), 8),
            _ => (random.pick(&[1, 1, 2, 4, 6]), 2),
        };
        let (text, values, variables) = Default::default();
        let mut writer = Self {
            book,
            random,
            header,
            callees,
            text,
            values,
            variables,
            block: 0,
            block_count,
            calls_left,
            depth: 0,
            next_number: 0,
        };
        writer.entry();
        let everywhere = writer.values.len();
        writer.terminator();
        for block in 1..block_count {
            writer.values.truncate(everywhere);
            writer.start_block(block);
            writer.statements();
            writer.terminator();
        }
        writer.text + "}\n"
    }

    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").expect("a string takes all");
    }

    fn number(&mut self) -> u32 {
        self.next_number += 1;
        self.next_number
    }

    fn entry(&mut self) {
        let Header { name, params, result, attributes, is_called_indirectly } = self.header;
        self.values
            .extend(params.iter().zip(0..).map(|(&ty, at)| Typed { text: format!("%p{at}"), ty }));
        self.line(format!("func {name}({}) -> {result} {attributes} {{", parameters(&self.values)));
        // The operands of the prologue cannot use what it defines, and come after its slots.
        let (slots, rest) = self.book.prologue.split_once("entry:").unwrap_or_default();
        self.line(format!("{slots}entry:"));
        self.depth = MAX_DEPTH;
        self.follow(Recipe { gives: None, template: rest });
        self.depth = 0;
        if *is_called_indirectly {
            self.line(
                "%may_run = call @takes_turn()\nbr_if %may_run, runs, stops\nstops:\nret 1\nruns:",
            );
        }
        for _ in 0..self.random.within(1..5) {
            let ty = self.random.pick(&self.book.type_names);
            let text = self.operand(ty);
            self.variables.push(Typed { text, ty });
        }
        self.statements();
    }

    fn start_block(&mut self, block: usize) {
        self.block = block;
        self.variables
            .iter_mut()
            .zip(0..)
            .for_each(|(variable, at)| variable.text = format!("%v{block}_{at}"));
        self.values.extend_from_slice(&self.variables);
        self.line(format!("b{block}({}):", parameters(&self.variables)));
    }

    fn statements(&mut self) {
        for _ in 0..self.random.within(1..8) {
            if self.calls_left > 0 && !self.callees.is_empty() && self.random.one_in(4) {
                self.call();
            } else {
                let recipe = self.random.pick(&self.book.recipes);
                self.follow(recipe);
            }
        }
    }

    /// Writes a recipe after what its operands need, and returns its result.
    fn follow(&mut self, recipe: Recipe) -> String {
        self.depth += 1;
        let text = expand(self, &mut self.book.names.clone(), recipe.template);
        self.depth -= 1;
        let number = self.number().to_string();
        let result = text.trim().strip_prefix("= ").map(str::to_owned).unwrap_or_else(|| {
            self.line(text.replace('#', &number));
            format!("%r{number}")
        });
        recipe.gives.into_iter().for_each(|ty| self.produce(Typed { text: result.clone(), ty }));
        result
    }

    fn produce(&mut self, value: Typed) {
        let fitting = (0..self.variables.len())
            .filter(|&at| self.book.is_subtype(value.ty, self.variables[at].ty));
        if let Some(at) = self.random.choose(fitting).filter(|_| self.random.one_in(2)) {
            self.variables[at].text.clone_from(&value.text);
        }
        if value.ty == "i32" && value.text.starts_with('%') && !self.random.one_in(3) {
            self.line(format!("call @observe({})", value.text));
        }
        self.values.push(value);
    }

    /// The name and the arguments of a call.
    fn call_of(&mut self, callee: &Header) -> String {
        let args = Vec::from_iter(callee.params.iter().map(|ty| self.operand(ty)));
        format!("{}({})", callee.name, args.join(", "))
    }

    fn call(&mut self) {
        self.calls_left -= 1;
        let callee = &self.callees[self.random.within(0..self.callees.len())];
        let (call, number, ty) = (self.call_of(callee), self.number(), callee.result);
        match self.handlers() {
            None => self.line(format!("%r{number} = call {call}")),
            Some(handlers) => self.line(format!(
                "%s{number} = invoke {call}, after{number}(%s{number}) {handlers}\nafter{number}(%r{number}: {ty}):"
            )),
        }
        self.produce(Typed { text: format!("%r{number}"), ty });
    }

    /// Sometimes a handler that leads to a later block, with the payload in a variable if one can hold it.
    fn handlers(&mut self) -> Option<String> {
        (self.block > 0 && self.block + 1 < self.block_count && !self.random.one_in(3))
            .then_some(())?;
        let (to, mut variables) =
            (self.random.within(self.block + 1..self.block_count), self.variables.clone());
        if self.random.one_in(4) {
            return Some(format!("[all: {}]", edge(to, &variables)));
        }
        if let Some(holder) =
            variables.iter_mut().find(|it| self.book.is_subtype(&self.book.names["payload"], it.ty))
        {
            holder.text = "payload 0".to_owned();
        }
        Some(format!("[@thrown: {}]", edge(to, &variables)))
    }

    fn forward(&mut self) -> String {
        edge(self.random.within(self.block + 1..self.block_count), &self.variables)
    }

    fn terminator(&mut self) {
        if self.block + 1 == self.block_count {
            return self.exit();
        }
        let (next, other) = (edge(self.block + 1, &self.variables), self.forward());
        let line = match self.random.below(8) {
            0 => format!("br {next}"),
            1 => format!(
                "switch {}, {next} [0: {other}, 1: {}]",
                self.operand("i32"),
                self.forward()
            ),
            2 if self.block > 0 => {
                let (condition, number) = (self.operand("i1"), self.number());
                self.line(format!("br_if {condition}, leaves{number}, {next}\nleaves{number}:"));
                return if self.random.one_in(2) { self.exit() } else { self.throw() };
            }
            3..6 if self.block > 0 => {
                let (back, number) =
                    (edge(self.random.within(1..self.block + 1), &self.variables), self.number());
                format!("%again{number} = call @goes_back()\nbr_if %again{number}, {back}, {next}")
            }
            _ => format!("br_if {}, {other}, {next}", self.operand("i1")),
        };
        self.line(line);
    }

    fn throw(&mut self) {
        let payload = self.operand(&self.book.names["payload"]);
        let handlers = self.handlers().unwrap_or_default();
        self.line(format!("throw @thrown({payload}) {handlers}"));
    }

    fn exit(&mut self) {
        let fits = |callee: &&Header| self.book.is_subtype(callee.result, self.header.result);
        let line = match self
            .random
            .choose(self.callees.iter().filter(fits))
            .filter(|_| self.random.one_in(3))
        {
            Some(callee) => {
                let (call, number) = (self.call_of(callee), self.number());
                format!("%r{number} = call tail {call}\nret %r{number}")
            }
            None => format!("ret {}", self.operand(self.header.result)),
        };
        self.line(line);
    }
}

fn parameters(values: &[Typed]) -> String {
    Vec::from_iter(values.iter().map(|Typed { text, ty }| format!("{text}: {ty}"))).join(", ")
}

fn edge(to: usize, variables: &[Typed]) -> String {
    format!("b{to}({})", Vec::from_iter(variables.iter().map(|it| it.text.as_str())).join(", "))
}
