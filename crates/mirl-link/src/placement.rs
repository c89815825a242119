//! Tells where the objects' code went and how large it is, for debug information and size reports.
//!
//! Cost: nothing until a function is asked for, then one visit of its holes. An offset is a binary search.

use crate::layout::{Holes, Layout};
use crate::live::Live;
use crate::program::{FIRST_INPUT, Input, Program};

/// Where the functions of the first object lie in the final module.
#[derive(Clone, Copy)]
pub struct Placement<'l> {
    pub(crate) program: &'l Program<'l>,
    pub(crate) layout: &'l Layout,
    pub(crate) live: &'l Live,
    pub(crate) code_offset: usize,
}

impl Placement<'_> {
    /// Where the contents of the code section start in the module's file.
    pub fn code_offset(&self) -> usize {
        self.code_offset
    }

    /// The place of the function at `index` of the first object's functions, if it is kept.
    pub fn function(&self, index: u32) -> Option<PlacedFunction> {
        self.place(self.program.inputs.get(FIRST_INPUT)?, index)
    }

    /// The name and final size of each function that is kept, of all objects.
    pub fn function_sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.program.inputs.values().flat_map(move |input| {
            (0..).zip(&input.object.functions).filter_map(move |(index, function)| {
                let size = self.place(input, index)?.offset(function.body.len() as u32);
                Some((self.program.functions[input.functions[index as usize]?].name, size.into()))
            })
        })
    }

    /// The name and size in memory of each segment that is kept, of all objects.
    pub fn segment_sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        let inputs = self.program.inputs.values();
        inputs
            .flat_map(|input| input.segments.iter().zip(&input.object.segments))
            .filter(|(id, _)| id.is_some_and(|id| self.live.segments.contains(id)))
            .map(|(_, segment)| (&*segment.name, segment.contents.size()))
    }

    fn place(&self, input: &Input<'_>, index: u32) -> Option<PlacedFunction> {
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
