//! A link between its two phases: the code has its place, and custom sections can still be added.
//!
//! Cost: nothing until a function is asked for, then one visit of its relocations. An offset is a binary search.

use std::fmt;
use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use mirl_object::CustomSection;

use crate::custom;
use crate::error::{LinkError, LinkWarning};
use crate::exports::Exports;
use crate::layout::{Layout, Relocator};
use crate::limits::Limit;
use crate::live::Live;
use crate::options::Options;
use crate::program::{Address, ObjectFile, ObjectId, Program};
use crate::write::{Unfinished, Writer};

/// A module that is written up to its custom sections.
///
/// An `input` is a position among the inputs of the [`Linker`](crate::Linker), and must be that of an object.
pub struct Placement<'l> {
    pub(crate) options: &'l Options,
    pub(crate) object_of_input: &'l [Option<usize>],
    pub(crate) program: Program<'l>,
    pub(crate) exports: Exports<'l>,
    pub(crate) live: Live,
    pub(crate) layout: Layout,
    pub(crate) module: Unfinished,
    pub(crate) added_sections: SecondaryMap<ObjectId, Vec<CustomSection<'l>>>,
}

/// The result of a link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The output.
    pub bytes: Vec<u8>,
    /// The same module with its DWARF, if [`Options::external_debug_info`] keeps that apart.
    pub debug_file: Option<Vec<u8>>,
    /// What is probably a mistake, but does not stop the module from running.
    pub warnings: Vec<LinkWarning>,
}

impl<'l> Placement<'l> {
    /// Where the contents of the code section start in the module's file.
    pub fn code_offset(&self) -> usize {
        self.module.code_offset
    }

    /// The place of the function at `index` among the functions of `input`, if there is one and it is kept.
    pub fn function(&self, input: usize, index: u32) -> Option<PlacedFunction> {
        self.place(&self.program.objects[self.object_id(input)?], index)
    }

    /// The name and final size of each function that is kept, of all objects.
    pub fn function_sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.program.objects.values().flat_map(move |file| {
            (0..).zip(file.object.functions()).filter_map(move |(index, function)| {
                let size = self.place(file, index)?.offset(function.body().len() as u32);
                Some((self.program.functions[file.functions[index as usize]?].name, size.into()))
            })
        })
    }

    /// The name and size in memory of each segment that is kept, of all objects.
    pub fn segment_sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        let segments = self.live.segments.iter().map(|id| self.program.segments[id].segment);
        segments.map(|segment| (segment.name(), segment.contents().size()))
    }

    /// Each function and segment of the objects, in their order, with its place if it is kept. Those that
    /// went with their comdat are left out.
    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        self.program.objects.values().flat_map(move |file| {
            let functions =
                (0..).zip(file.object.functions()).filter_map(move |(index, function)| {
                    let name = self.program.functions[file.functions[index as usize]?].name;
                    let place = self.place(file, index).map(|placed| {
                        let start = self.code_offset() as u64 + u64::from(placed.start);
                        start..start + u64::from(placed.offset(function.body().len() as u32))
                    });
                    Some(Item { object: file.name, name, is_function: true, place })
                });
            let segments = file.segments.iter().flatten().map(move |&id| {
                let segment = self.program.segments[id].segment;
                let place = self.live.segments.contains(id).then(|| {
                    let start = self.layout.memory.value(Address::InSegment(id, 0));
                    start..start + segment.contents().size()
                });
                Item { object: file.name, name: segment.name(), is_function: false, place }
            });
            functions.chain(segments)
        })
    }

    /// Adds custom sections, as if [`Object::add_sections_with_symbols`] had appended them to `input`.
    ///
    /// Unlike the object's own, they keep nothing alive, no option or comdat strips them, and the addend of
    /// an offset into a function counts in the [final body](PlacedFunction::offset). [`finish`](Self::finish)
    /// checks their relocations.
    ///
    /// [`Object::add_sections_with_symbols`]: mirl_object::Object::add_sections_with_symbols
    pub fn add_sections(
        &mut self,
        input: usize,
        sections: impl IntoIterator<Item = CustomSection<'l>>,
    ) -> Result<(), LinkError> {
        let id = self.object_id(input).ok_or(LinkError::NotAnObject { input })?;
        self.added_sections[id].extend(sections);
        Ok(())
    }

    /// Joins and relocates the custom sections, and ends the module with them.
    pub fn finish(self) -> Result<Linked, LinkError> {
        let Self { options, program, exports, live, layout, module, added_sections, .. } = self;
        for (id, sections) in added_sections.iter() {
            let file = &program.objects[id];
            let checked = file.object.check_added_sections(sections);
            checked.map_err(|cause| LinkError::malformed(file.name, &cause))?;
        }
        let sections = custom::join(&program, &layout, &live, &added_sections);
        let write = |module, debug_url| {
            Writer::new(&program, &layout, options, &exports)
                .finish(module, &live, &sections, debug_url)
        };
        let debug_url = options.external_debug_info.as_deref();
        let debug_file = debug_url.map(|_| write(module.clone(), None));
        let bytes = write(module, debug_url);
        Limit::ModuleBytes.check(bytes.len() as u64)?;
        Ok(Linked { bytes, debug_file, warnings: live.warnings(&program) })
    }

    fn object_id(&self, input: usize) -> Option<ObjectId> {
        self.object_of_input.get(input)?.map(ObjectId::new)
    }

    fn place(&self, file: &ObjectFile<'_>, index: u32) -> Option<PlacedFunction> {
        let id = (*file.functions.get(index as usize)?)?;
        let body = self.layout.code.bodies[id]?;
        let mut savings = Vec::new();
        if body.is_shortened {
            let relocator = Relocator::new(&self.program, &self.layout);
            savings = relocator.savings(file, &file.object.functions()[index as usize]);
        }
        Some(PlacedFunction { start: body.start, savings })
    }
}

impl fmt::Debug for Placement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Placement")
            .field("code_offset", &self.code_offset())
            .finish_non_exhaustive()
    }
}

/// A function or a segment of an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item<'l> {
    /// What messages call the object.
    pub object: &'l str,
    /// The name of the function's first symbol, or of the segment.
    pub name: &'l str,
    /// Whether the item is a function, and not a segment.
    pub is_function: bool,
    /// The offsets of a function's body in the module's file, or the addresses of a segment. None if it is dropped.
    pub place: Option<Range<u64>>,
}

/// Where one function lies in the final module, whose LEBs may be shorter than the object's.
#[derive(Clone, Debug)]
pub struct PlacedFunction {
    start: u32,
    /// For each relocation site, its original end and how many bytes are gone up to there.
    savings: Vec<(u32, u32)>,
}

impl PlacedFunction {
    /// Where the body, which begins with the locals, starts in the contents of the code section.
    pub fn start(&self) -> u32 {
        self.start
    }

    /// Where an offset of the original body lies in the final one.
    /// It may be the body's length, but has no meaning inside a relocation site.
    pub fn offset(&self, original: u32) -> u32 {
        let passed = self.savings.partition_point(|&(end, _)| end <= original);
        original - self.savings[..passed].last().map_or(0, |&(_, saved)| saved)
    }
}
