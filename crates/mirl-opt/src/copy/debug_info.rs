//! Carries debug info along with the instructions that are copied into another body.
//!
//! Each copy gets a new site, so sites rise within a block however blocks are joined. An inlined call is
//! copied when an instruction first names it: the debug info of one that has no code left is dropped.

use cranelift_entity::SecondaryMap;
use mirl_ir::debug::{InlinedCall, Location, Part};
use mirl_ir::internal::{
    Base, Binding, Body, BodyDebugInfo, Origin, Site, StackLocation, ValueLocation,
};
use mirl_ir::{Block, Value};

use super::Copier;

/// Code that is inlined more deeply counts as part of the call. Each level costs time in all above it.
const MAX_INLINED_DEPTH: u32 = 32;

#[derive(Clone, Copy, Debug, Default)]
enum Mode {
    /// The copy stands for the whole source.
    #[default]
    Whole,
    /// The copy takes the place of this call.
    Inlined(InlinedCall),
    /// The copy takes the place of a call, and all of it is shown at that place.
    Flat(Option<Location>),
}

#[derive(Debug, Default)]
pub(super) struct DebugInfoCopier {
    mode: Mode,
    calls: SecondaryMap<InlinedCall, Option<InlinedCall>>,
    /// The source block in hand, and how many of its bindings are taken.
    progress: Option<(Block, usize)>,
    /// Bindings with their new blocks and sites, that still name things of the source.
    taken: Vec<(Block, Binding)>,
}

fn inlined_depth(info: &BodyDebugInfo) -> u32 {
    let mut depths = SecondaryMap::<InlinedCall, u32>::new();
    for (call, location) in &info.calls {
        depths[call] = 1 + location.inlined_at.map_or(0, |outer| depths[outer]);
    }
    depths.values().copied().max().unwrap_or(0)
}

impl DebugInfoCopier {
    /// `replaced` is the call in `out` whose place the copy takes, if it does.
    pub(super) fn start(&mut self, source: &Body, out: &mut Body, replaced: Option<Value>) {
        self.calls.clear();
        self.progress = None;
        let Some(origin) = replaced.map(|call| out.origin(call)) else {
            out.debug_info = source.debug_info.as_ref().map(|_| Box::default());
            self.mode = Mode::Whole;
            return;
        };
        let location = out.debug_info.as_ref().and_then(|info| info.location(origin));
        self.mode = match (&source.debug_info, &mut out.debug_info, location) {
            (Some(callee), Some(caller), Some(call))
                if inlined_depth(callee) < MAX_INLINED_DEPTH =>
            {
                Mode::Inlined(caller.calls.push(call))
            }
            _ => Mode::Flat(location),
        };
    }

    /// The debug info of the source and of the copy, if the former's is carried over.
    fn both<'a>(
        &self,
        source: &'a Body,
        out: &'a mut Body,
    ) -> Option<(&'a BodyDebugInfo, &'a mut BodyDebugInfo)> {
        source
            .debug_info
            .as_deref()
            .zip(out.debug_info.as_deref_mut())
            .filter(|_| !matches!(self.mode, Mode::Flat(_)))
    }

    #[inline(never)]
    fn copy_site(&mut self, source: &Body, out: &mut Body, block: Block, origin: Origin) -> Origin {
        self.take_bindings(source, out, block, Some(origin));
        let text = source.text_origin(origin);
        let location = match (self.both(source, out), self.mode) {
            (_, Mode::Flat(call)) => call,
            (Some((from, to)), _) if let Some(site) = from.site(origin) => {
                site.location.map(|location| self.location(from, to, location))
            }
            _ => return Origin::default(),
        };
        out.debug_info.as_mut().map_or(text, |info| info.add_site(Site { text, location }))
    }

    /// Takes the bindings that an instruction with this origin sees, or else all that the block has left.
    fn take_bindings(
        &mut self,
        source: &Body,
        out: &mut Body,
        block: Block,
        origin: Option<Origin>,
    ) {
        let (Some((from, to)), Some((own, taken))) = (self.both(source, out), &mut self.progress)
        else {
            return;
        };
        let mut rest = &from.bindings[*own][*taken..];
        let due = origin.map_or(rest, |origin| BodyDebugInfo::take_due(&mut rest, origin));
        *taken += due.len();
        self.taken.extend(
            due.iter().map(|&binding| (block, Binding { since: to.sites.len() as u32, ..binding })),
        );
    }

    fn location(
        &mut self,
        from: &BodyDebugInfo,
        to: &mut BodyDebugInfo,
        location: Location,
    ) -> Location {
        let outward =
            std::iter::successors(location.inlined_at, |&call| from.calls[call].inlined_at);
        let missing: Vec<_> = outward.take_while(|&call| self.calls[call].is_none()).collect();
        for call in missing.into_iter().rev() {
            self.calls[call] = Some(to.calls.push(self.renamed(from.calls[call])));
        }
        self.renamed(location)
    }

    fn renamed(&self, mut location: Location) -> Location {
        location.inlined_at = self.call(location.inlined_at).expect("outer calls are copied first");
        location
    }

    /// What stands for a call, or for the source's own code. `None` if the call has not been copied.
    fn call(&self, call: Option<InlinedCall>) -> Option<Option<InlinedCall>> {
        match (call, self.mode) {
            (Some(call), _) => self.calls[call].map(Some),
            (None, Mode::Inlined(call)) => Some(Some(call)),
            (None, _) => Some(None),
        }
    }

    fn part(&self, mut part: Part) -> Option<Part> {
        part.inlined_at = self.call(part.inlined_at)?;
        Some(part)
    }
}

impl Copier {
    /// Says which block of the source the coming instructions are from.
    #[inline]
    pub(crate) fn enter(&mut self, block: Block) {
        self.debug_info.progress = Some((block, 0));
    }

    /// Sets the cursor for the copy of an instruction, or for what takes its place.
    #[inline]
    pub(crate) fn locate(&mut self, source: &Body, out: &mut Body, block: Block, inst: Value) {
        out.cursor = match (&source.debug_info, &out.debug_info) {
            (None, None) => source.origin(inst),
            _ => self.debug_info.copy_site(source, out, block, source.origin(inst)),
        };
    }

    /// Ends the block of the source, whose copy lies in `block`.
    #[inline]
    pub(crate) fn leave(&mut self, source: &Body, out: &mut Body, block: Block) {
        if source.debug_info.is_some() {
            self.debug_info.take_bindings(source, out, block, None);
        }
    }

    /// A block of the source gets no copy, so what it bound is unknown from here on.
    pub(crate) fn pass_over(
        &mut self,
        source: &Body,
        out: &mut Body,
        block: Block,
        skipped: Block,
    ) {
        let Some((from, to)) = self.debug_info.both(source, out) else { return };
        let unknown = |binding: &Binding| {
            (block, Binding { since: to.sites.len() as u32, part: binding.part, location: None })
        };
        self.debug_info.taken.extend(from.bindings[skipped].iter().map(unknown));
    }

    /// Completes the debug info, now that it is known which values and slots have copies.
    pub(crate) fn finish(&mut self, source: &Body, out: &mut Body) {
        let Some(from) = self.debug_info.both(source, out).and(source.debug_info.as_deref()) else {
            return;
        };
        let mut to = out.debug_info.take().expect("both have debug info");
        for &(block, Binding { since, part, location }) in &self.debug_info.taken {
            let location = location.and_then(|location| self.value_location(source, out, location));
            to.bindings[block].extend(self.debug_info.part(part).map(|part| Binding {
                since,
                part,
                location,
            }));
        }
        self.debug_info.taken.clear();
        to.stack_locations.extend(from.stack_locations.iter().filter_map(
            |&StackLocation { part, slot, offset }| {
                Some(StackLocation {
                    part: self.debug_info.part(part)?,
                    slot: self.slots[slot].expand()?,
                    offset,
                })
            },
        ));
        out.debug_info = Some(to);
    }

    fn value_location(
        &self,
        source: &Body,
        out: &Body,
        location: ValueLocation,
    ) -> Option<ValueLocation> {
        let location = location.recovered(source, |value| self.copy_of(value).is_some())?;
        match location.base {
            Base::Zero => Some(location),
            Base::Value(value) => location.based_on(out, self.copy_of(value)?),
            Base::Slot(slot) => {
                Some(ValueLocation { base: Base::Slot(self.slots[slot].expand()?), ..location })
            }
        }
    }
}
