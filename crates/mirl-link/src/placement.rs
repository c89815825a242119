//! Tells where the first object's code went, so that debug information can be written for it.
//!
//! Cost: nothing until a function is asked for, then one visit of its holes. An offset is a binary search.

use crate::layout::{Holes, Layout};
use crate::program::{FIRST_INPUT, Program};

/// Where the functions of the first object lie in the final module.
#[derive(Clone, Copy)]
pub struct Placement<'l> {
    pub(crate) program: &'l Program<'l>,
    pub(crate) layout: &'l Layout,
    pub(crate) code_offset: usize,
}

impl Placement<'_> {
    /// Where the contents of the code section start in the module's file.
    pub fn code_offset(&self) -> usize {
        self.code_offset
    }

    /// The place of the function at `index` of the first object's functions, if it is kept.
    pub fn function(&self, index: u32) -> Option<PlacedFunction> {
        let input = self.program.inputs.get(FIRST_INPUT)?;
        let id = (*input.functions.get(index as usize)?)?;
        let body = self.layout.code.bodies[id]?;
        let mut savings = Vec::new();
        if body.is_shortened {
            let holes = Holes::new(self.program, self.layout);
            savings = holes.savings(input, &input.object.functions[index as usize]);
        }
        Some(PlacedFunction { start: body.start, savings })
    }
}

/// Where one function lies in the final module.
#[derive(Clone, Debug)]
pub struct PlacedFunction {
    start: u32,
    /// For each hole, its original end and how many bytes are gone up to there.
    savings: Vec<(u32, u32)>,
}

impl PlacedFunction {
    /// Where the body, which begins with the locals, starts in the contents of the code section.
    pub fn start(&self) -> u32 {
        self.start
    }

    /// Where an offset of the original body lies in the final one.
    /// It may be the body's length, but must not be inside a hole.
    pub fn offset(&self, original: u32) -> u32 {
        let passed = self.savings.partition_point(|&(end, _)| end <= original);
        original - self.savings[..passed].last().map_or(0, |&(_, saved)| saved)
    }
}
