//! Gathers objects, decides which definition each name means, and gives sections their addresses.
//!
//! Invariant: a call that fails changes nothing. Cost: linear in the symbols, n log n in the sections.

use rustc_hash::FxHashMap;

use crate::object::{Binding, Role, Symbol};
use crate::target::Target;
use crate::{Error, Image, Object, Section, SectionId, relocate};

/// Objects for one target, and the addresses at which their sections will run.
///
/// It never changes an object's bytes, so sections can be moved and resolved any number of times.
/// To try an object and perhaps take it back, add it to a clone.
#[derive(Clone, Debug, Default)]
pub struct Linker<'data> {
    pub(crate) members: Vec<Member<'data>>,
    pub(crate) sections: Vec<Section<'data>>,
    pub(crate) globals: FxHashMap<&'data str, Definition>,
}

#[derive(Clone, Debug)]
pub(crate) struct Member<'data> {
    pub(crate) object: Object<'data>,
    /// Its parts are the sections from this one on.
    pub(crate) first_section: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition {
    pub(crate) member: usize,
    pub(crate) symbol: usize,
}

impl<'data> Linker<'data> {
    /// A linker with no objects. The first decides the target.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an object, whose sections have no addresses yet.
    ///
    /// A global definition prevails over a common one, and that over a weak one. Of weak definitions the
    /// first holds. Common ones become one, with the greatest size and alignment.
    pub fn add(&mut self, object: Object<'data>) -> Result<(), Error> {
        self.check(&object)?;
        let first_section = self.sections.len();
        self.sections.extend(object.parts.iter().zip(first_section..).map(|(part, id)| Section {
            id: SectionId(id),
            object: object.name,
            name: part.name,
            access: part.access,
            size: part.size,
            alignment: part.alignment,
            address: None,
            is_blank: matches!(part.role, Role::Blank),
        }));
        let exports: Vec<_> = object.exports().map(|(symbol, _)| symbol).collect();
        let member = self.members.len();
        self.members.push(Member { object, first_section });
        self.globals.reserve(exports.len());
        exports.into_iter().for_each(|symbol| self.define(Definition { member, symbol }));
        Ok(())
    }

    /// The sections of all objects, in the order in which they were added.
    pub fn sections(&self) -> &[Section<'data>] {
        &self.sections
    }

    /// Says where a section will run. [`resolve`](Self::resolve) checks the address.
    ///
    /// # Panics
    ///
    /// If the section is not one of this linker's.
    pub fn set_address(&mut self, section: SectionId, address: u64) {
        self.sections[section.0].address = Some(address);
    }

    /// Gives every section an address from `base` up, and returns the address after the last.
    ///
    /// Code comes first, then constants, then variables. No two of these share a page.
    pub fn lay_out(&mut self, base: u64) -> Result<u64, Error> {
        let Some(target) = self.target() else { return Ok(base) };
        let mut placed = self.sections.clone();
        let mut order: Vec<_> = placed.iter_mut().collect();
        order.sort_by_key(|section| (section.access, section.is_blank));
        let (mut end, mut access) = (base, None);
        for section in order {
            // Skipping a whole page, not the rest of one, leaves no gap in a file of these sections.
            let changes = access.replace(section.access).is_some_and(|last| last != section.access);
            let start = end.saturating_add(if changes { target.machine.page_size } else { 0 });
            let start = start.checked_next_multiple_of(section.alignment).unwrap_or(u64::MAX);
            end = end_of(section, start, target)?;
            section.address = Some(start);
        }
        self.sections = placed;
        Ok(end)
    }

    /// Relocates every section for its present address.
    ///
    /// `resolver` gives the addresses of the symbols that are used, but defined in no object. That of a
    /// Thumb function has bit 0 set. A weak symbol that it does not know is zero.
    pub fn resolve(
        &self,
        mut resolver: impl FnMut(&str) -> Option<u64>,
    ) -> Result<Image<'data>, Error> {
        relocate::image(self, &self.addresses()?, &mut resolver)
    }

    pub(crate) fn target(&self) -> Option<Target> {
        self.members.first().map(|member| member.object.target)
    }

    pub(crate) fn symbol(&self, definition: Definition) -> &Symbol<'data> {
        &self.members[definition.member].object.symbols[definition.symbol]
    }

    fn check(&self, object: &Object<'_>) -> Result<(), Error> {
        object.check_target(self.target().unwrap_or(object.target))?;
        for (_, symbol) in object.exports().filter(|(_, it)| it.binding == Binding::Global) {
            if let Some(&earlier) = self.globals.get(symbol.name)
                && self.symbol(earlier).binding == Binding::Global
            {
                return Err(object.duplicate(symbol.name, self.members[earlier.member].object.name));
            }
        }
        Ok(())
    }

    fn define(&mut self, new: Definition) {
        let Symbol { name, binding, .. } = *self.symbol(new);
        let Some(old) = self.globals.insert(name, new) else { return };
        let prevails = binding > self.symbol(old).binding
            || (binding, self.symbol(old).binding) == (Binding::Common, Binding::Common);
        let (winner, loser) = if prevails { (new, old) } else { (old, new) };
        self.globals.insert(name, winner);
        let Some(lost) = self.common_section(loser) else { return };
        let Section { size, alignment, .. } = self.sections[lost];
        self.sections[lost].size = 0;
        if let Some(kept) = self.common_section(winner) {
            let kept = &mut self.sections[kept];
            (kept.size, kept.alignment) = (kept.size.max(size), kept.alignment.max(alignment));
        }
    }

    pub(crate) fn common_section(&self, definition: Definition) -> Option<usize> {
        Some(
            self.members[definition.member].first_section
                + self.symbol(definition).common_part()?,
        )
    }

    /// The address of each section, checked.
    fn addresses(&self) -> Result<Vec<u64>, Error> {
        let Some(target) = self.target() else { return Ok(Vec::new()) };
        let (mut addresses, mut extents) = (Vec::new(), Vec::new());
        for section in &self.sections {
            let start = section.address.ok_or_else(|| section.misplaced("has no address"))?;
            if start % section.alignment != 0 {
                let reason = format!("at {start:#x} is not aligned to {}", section.alignment);
                return Err(section.misplaced(reason));
            }
            addresses.push(start);
            extents.push((start, end_of(section, start, target)?, section));
        }
        extents.retain(|(start, end, _)| start != end);
        extents.sort_by_key(|&(start, ..)| start);
        for [(_, end, lower), (start, _, upper)] in extents.array_windows() {
            if start < end {
                return Err(upper.misplaced(format!("overlaps {} of {}", lower.name, lower.object)));
            }
        }
        Ok(addresses)
    }
}

fn end_of(section: &Section<'_>, start: u64, target: Target) -> Result<u64, Error> {
    // With the last pages free, no sum of an address and a small offset can wrap.
    let limit = target.last_address() - 2 * target.machine.page_size;
    let end = start.checked_add(section.size).filter(|&end| end <= limit);
    end.ok_or_else(|| section.misplaced(format!("at {start:#x} does not end below {limit:#x}")))
}
