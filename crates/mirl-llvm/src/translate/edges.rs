//! Turns the labels of terminators into edges, and the entries of phis into their arguments.
//!
//! Cost: linear in jumps and entries. For each block with phis, the entries are sorted into a table with a
//! row per edge, in one pass.

use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Value};

use super::values::Values;
use super::{Label, Names};
use crate::error::{Error, Result};

/// A successor of a terminator. Its position among the jumps is that of its edge.
#[derive(Debug)]
struct Jump {
    from: Block,
    label: Label,
    /// The jump before it that leads to the same block.
    sibling: Option<u32>,
}

/// What one parameter of `block` gets when control comes from `label`.
#[derive(Debug)]
pub(super) struct PhiEntry {
    pub(super) block: Block,
    pub(super) position: u32,
    pub(super) value: Value,
    pub(super) label: Label,
}

#[derive(Debug, Default)]
pub(super) struct Edges {
    jumps: Vec<Jump>,
    /// In the order of their blocks.
    entries: Vec<PhiEntry>,
    /// For each block, the last jump to it.
    last_jump: Vec<Option<u32>>,
    /// For each block, a successor and its row in that successor's table.
    rows: Vec<Option<(Block, u32)>>,
    table: Vec<Option<Value>>,
    args: Vec<Value>,
}

fn index(block: Block) -> usize {
    block.as_bits() as usize
}

impl Edges {
    pub(super) fn clear(&mut self) {
        self.jumps.clear();
        self.entries.clear();
        self.last_jump.clear();
        self.rows.clear();
    }

    #[inline]
    pub(super) fn add_jump(&mut self, from: Block, label: Label) {
        self.jumps.push(Jump { from, label, sibling: None });
    }

    #[inline]
    pub(super) fn add_entry(&mut self, entry: PhiEntry) {
        self.entries.push(entry);
    }

    pub(super) fn connect(
        &mut self,
        body: &mut Body,
        values: &mut Values,
        names: &impl Names,
    ) -> Result<()> {
        self.last_jump.resize(body.block_count(), None);
        self.rows.resize(body.block_count(), None);
        for jump in &mut self.jumps {
            let to = names.block(jump.label)?;
            if to == body.entry() {
                return Err(Error::invalid(jump.label.at, "no branch may lead to the entry block"));
            }
            let edge = body.add_edge(jump.from, to, &[]);
            jump.sibling = self.last_jump[index(to)].replace(edge.as_bits());
        }
        let mut first = 0;
        for block in body.blocks().skip(1) {
            if let Some(&param) = body.params(block).first() {
                let count =
                    self.entries[first..].iter().take_while(|entry| entry.block == block).count();
                if !self.pass_arguments(block, first..first + count, body, values, names)? {
                    let at = body.origin(param).offset().unwrap_or(0);
                    return Err(Error::invalid(
                        at,
                        "a phi of this block lacks an entry for a predecessor",
                    ));
                }
                first += count;
            }
        }
        Ok(())
    }

    /// Gives every edge to `block` its arguments, and tells whether the phis had them all.
    fn pass_arguments(
        &mut self,
        block: Block,
        entries: std::ops::Range<usize>,
        body: &mut Body,
        values: &mut Values,
        names: &impl Names,
    ) -> Result<bool> {
        let Self { jumps, rows, table, args, .. } = self;
        let incoming = std::iter::successors(self.last_jump[index(block)], |&jump| {
            jumps[jump as usize].sibling
        });
        let width = body.params(block).len();
        let mut height = 0;
        for jump in incoming.clone() {
            rows[index(jumps[jump as usize].from)] = Some((block, height));
            height += 1;
        }
        if (height as usize).saturating_mul(width) > entries.len() {
            return Ok(false);
        }
        table.clear();
        table.resize(height as usize * width, None);
        let row_start = |from: Block| {
            rows[index(from)].filter(|&(to, _)| to == block).map(|(_, row)| row as usize * width)
        };
        for entry in &self.entries[entries] {
            if let Some(start) = row_start(names.block(entry.label)?) {
                table[start + entry.position as usize] = Some(values.meaning(body, entry.value));
            }
        }
        for jump in incoming {
            let start = row_start(jumps[jump as usize].from).expect("every predecessor has a row");
            args.clear();
            args.extend(table[start..][..width].iter().flatten());
            if args.len() < width {
                return Ok(false);
            }
            body.set_args(Edge::from_bits(jump), args);
        }
        Ok(true)
    }
}
