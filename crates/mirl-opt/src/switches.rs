//! Replaces a switch with something that is less work.
//!
//! | A switch | Becomes |
//! |---|---|
//! | With edges that are never taken | One without them |
//! | With one case | A branch |
//! | On a three-way comparison | Branches on what was compared |
//! | That only picks a small constant | A shift of a table that fits in an `i64` |
//!
//! Cost: one sweep over the cases.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Flags, Type, Value};

use crate::orderings::{Orderings, ThreeWay};
use crate::work::{Known, Work, is_never_reached, mask};

/// A table takes about as long as this many tests.
const MIN_TABLE_CASES: usize = 3;

/// Where an edge leads, and with what.
#[derive(Clone, PartialEq)]
struct Jump {
    to: Block,
    args: Vec<Value>,
}

struct Switch {
    selector: Value,
    cases: Vec<(u64, Jump)>,
    default: Jump,
}

/// Says whether it changed anything.
pub(crate) fn run(work: &mut Work) -> bool {
    work.analyse(Known::Cfg);
    let mut has_changed = false;
    for &block in work.cfg.order() {
        has_changed |= lower(&mut work.body, block).is_some();
    }
    if has_changed {
        work.graph_changed();
    }
    has_changed
}

fn lower(body: &mut Body, block: Block) -> Option<()> {
    let terminator =
        Some(body.terminator(block)).filter(|&it| body.opcode(it) == Opcode::Switch)?;
    let (&selector, keys) =
        body.operands(terminator).split_first().filter(|it| body.ty(*it.0).bits() <= 64)?;
    let jump = |position| {
        let edge = body.edge(block, position);
        Jump { to: body.destination(edge), args: body.args(edge).to_vec() }
    };
    let cases =
        keys.iter().zip(1..).map(|(&key, position)| (body.inst(key).bits(), jump(position)));
    let mut switch = Switch { selector, cases: cases.collect(), default: jump(0) };
    let (count, has_default) = (keys.len(), !is_never_reached(body, switch.default.to));
    switch.cases.retain(|(_, jump)| !is_never_reached(body, jump.to));
    let table = Table::of(body, &switch, has_default);
    if let Some((_, last)) = switch.cases.pop_if(|_| !has_default) {
        switch.default = last;
    }
    switch.cases.retain(|(_, jump)| *jump != switch.default);

    let tests =
        ThreeWay::of(body, selector).and_then(|it| Some((it.operands, tests(&switch, it)?)));
    if tests.is_none() && table.is_none() && switch.cases.len() == count && count > 1 {
        return None;
    }
    let mut out = Rewriter::new(body, block);
    match (tests, table, &switch.cases[..]) {
        (Some((operands, (tests, last))), ..) => out.chain(operands, &tests, &last),
        (_, _, []) => out.end(Br, &[], [&switch.default]),
        (_, _, [(key, jump)]) => {
            let key = out.body.constant(out.body.ty(selector), *key);
            out.chain([selector, key], &[(Eq, jump.clone())], &switch.default);
        }
        (_, Some(table), _) => out.look_up(&switch, &table, has_default),
        (_, None, cases) => {
            let keys = cases.iter().map(|&(key, _)| out.body.constant(out.body.ty(selector), key));
            let operands: Vec<Value> = [selector].into_iter().chain(keys).collect();
            out.end(
                Opcode::Switch,
                &operands,
                [&switch.default].into_iter().chain(cases.iter().map(|it| &it.1)),
            );
        }
    }
    Some(())
}

/// The comparisons that pick each way out of a switch on `three_way` but the last, and that one.
fn tests(switch: &Switch, three_way: ThreeWay) -> Option<(Vec<(Opcode, Jump)>, Jump)> {
    let jump = |value| {
        switch.cases.iter().find(|case| case.0 == value).map_or(&switch.default, |it| &it.1)
    };
    let (mut tests, mut left) = (Vec::new(), Orderings::ALL);
    for value in three_way.values() {
        let holds = three_way.such_that(|other| jump(other) == jump(value));
        if left.without(holds).is_empty() {
            return Some((tests, jump(value).clone()));
        }
        if !left.and(holds).is_empty() {
            tests.push((holds.comparison()?, jump(value).clone()));
            left = left.without(holds);
        }
    }
    None
}

/// The constants that the cases of a switch give to one parameter of one block.
struct Table {
    jump: Jump,
    position: usize,
    least: u64,
    count: u64,
    entry_bits: u32,
    entries: u64,
}

impl Table {
    fn of(body: &Body, switch: &Switch, has_default: bool) -> Option<Self> {
        let ((_, jump), others) =
            switch.cases.split_first().filter(|_| switch.cases.len() >= MIN_TABLE_CASES)?;
        let differs =
            |at: &usize| others.iter().any(|(_, it)| it.args.get(*at) != Some(&jump.args[*at]));
        let position = (0..jump.args.len()).find(differs)?;
        let entry = |own: &Jump| {
            let is_alike = own.to == jump.to
                && (0..jump.args.len()).all(|at| at == position || own.args[at] == jump.args[at]);
            is_alike.then(|| {
                body.as_constant(own.args[position])
                    .filter(|_| body.ty(own.args[position]).is_int())
            })?
        };
        let keys = || switch.cases.iter().map(|case| case.0);
        let (least, span) = (keys().min()?, keys().max()? - keys().min()?);
        let value = |key| match switch.cases.iter().find(|case| case.0 == key) {
            Some((_, own)) => entry(own),
            None if has_default => entry(&switch.default),
            None => Some(0),
        };
        let values: Vec<u64> =
            (span < 64).then(|| (least..=least + span).map(value).collect::<Option<_>>())??;
        let entry_bits = (64 - values.iter().max()?.leading_zeros()).max(1);
        (values.len() as u32 * entry_bits <= 64).then_some(())?;
        let entries = (0..).zip(values).map(|(at, value)| value << (at * entry_bits)).sum();
        Some(Self { jump: jump.clone(), position, least, count: span + 1, entry_bits, entries })
    }
}

/// Writes what takes the place of a block's terminator.
struct Rewriter<'a> {
    body: &'a mut Body,
    block: Block,
}

impl<'a> Rewriter<'a> {
    fn new(body: &'a mut Body, block: Block) -> Self {
        let mut insts = body.insts(block).to_vec();
        body.cursor = body.origin(insts.pop().expect("a block has a terminator"));
        body.set_insts(block, &insts);
        body.clear_edges(block);
        Self { body, block }
    }

    fn add(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        let flags = opcode.allowed_flags().intersection(Flags::UNCHECKED);
        self.body.append(self.block, Inst::new(opcode, operands).with_flags(flags), ty)
    }

    fn with_constant(&mut self, opcode: Opcode, a: Value, bits: u64) -> Value {
        let ty = self.body.ty(a);
        let constant = self.body.constant(ty, bits);
        self.add(
            opcode,
            &[a, constant],
            if Orderings::of(opcode).is_some() { Type::I1 } else { ty },
        )
    }

    fn resize(&mut self, value: Value, to: Type) -> Value {
        let from = self.body.ty(value);
        if from == to {
            value
        } else {
            self.add(if from.bits() < to.bits() { Zext } else { Trunc }, &[value], to)
        }
    }

    fn end<'j>(
        &mut self,
        opcode: Opcode,
        operands: &[Value],
        jumps: impl IntoIterator<Item = &'j Jump>,
    ) {
        let terminator = self.body.instruction(opcode, operands);
        self.body.append(self.block, terminator, Type::VOID);
        jumps.into_iter().for_each(|jump| _ = self.body.add_edge(self.block, jump.to, &jump.args));
    }

    /// Takes `jump` if the condition holds, and otherwise goes on in a new block.
    fn leave_if(&mut self, condition: Value, jump: &Jump) {
        let rest = Jump { to: self.body.add_block(), args: Vec::new() };
        self.end(BrIf, &[condition], [jump, &rest]);
        self.block = rest.to;
    }

    fn chain(&mut self, operands: [Value; 2], tests: &[(Opcode, Jump)], last: &Jump) {
        for (opcode, jump) in tests {
            let condition = self.add(*opcode, &operands, Type::I1);
            self.leave_if(condition, jump);
        }
        self.end(Br, &[], [last]);
    }

    fn look_up(&mut self, switch: &Switch, table: &Table, has_default: bool) {
        let index = self.with_constant(Sub, switch.selector, table.least);
        if has_default {
            let is_outside = self.with_constant(Ugt, index, table.count - 1);
            self.leave_if(is_outside, &switch.default);
        }
        let word =
            if table.count * u64::from(table.entry_bits) <= 32 { Type::I32 } else { Type::I64 };
        let (index, entries) = (self.resize(index, word), self.body.constant(word, table.entries));
        let amount = self.with_constant(Mul, index, table.entry_bits.into());
        let shifted = self.add(Lshr, &[entries, amount], word);
        let entry = self.with_constant(And, shifted, mask(table.entry_bits));
        let mut jump = table.jump.clone();
        jump.args[table.position] = self.resize(entry, self.body.ty(jump.args[table.position]));
        self.end(Br, &[], [&jump]);
    }
}
