//! Checks an object's relocations, finds their addends, and makes room for the GOT and for stubs.
//!
//! REL addends are taken out here, once, so an object can be resolved any number of times.
//! Cost: linear, with one hash lookup for each branch and each use of the GOT.

use object::read::elf::Crel as Entry;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binding, Object, Part, Place, Relocation, Role};
use crate::target::{Action, Half, Operand, Origin};
use crate::{Access, Error, Site};

const GOT_SYMBOL: &str = "_GLOBAL_OFFSET_TABLE_";

/// What the relocations so far need of the GOT.
#[derive(Default)]
pub(super) struct Relocations {
    needs_got: bool,
    slots: Vec<(u32, i64)>,
    slot_indices: FxHashMap<(u32, i64), u32>,
}

impl Relocations {
    /// Adds one table of relocations to a part. With `is_rel`, their addends are in its contents.
    pub(super) fn add(
        &mut self,
        object: &mut Object<'_>,
        part: usize,
        entries: impl ExactSizeIterator<Item = Entry>,
        is_rel: bool,
    ) -> Result<(), Error> {
        let mut table = Vec::with_capacity(entries.len());
        for entry in entries {
            table.extend(decode(object, &object.parts[part], entry, is_rel)?);
        }
        if is_rel {
            join_halves(object, &object.parts[part], &mut table)?;
        }
        table.iter_mut().for_each(|relocation| self.assign_slot(relocation));
        match &mut object.parts[part].relocations {
            earlier if earlier.is_empty() => *earlier = table,
            earlier => earlier.append(&mut table),
        }
        Ok(())
    }

    fn assign_slot(&mut self, relocation: &mut Relocation) {
        let Action::Put(operand, origin, _) = relocation.rule.action else { return };
        self.needs_got |=
            operand != Operand::Symbol || matches!(origin, Origin::Got | Origin::GotPage);
        let held = match operand {
            Operand::Slot => (relocation.symbol, 0),
            Operand::SlotOfSum => (relocation.symbol, std::mem::take(&mut relocation.addend)),
            Operand::Symbol | Operand::Got => return,
        };
        relocation.slot = *self.slot_indices.entry(held).or_insert_with(|| {
            self.slots.push(held);
            self.slots.len() as u32 - 1
        });
    }

    pub(super) fn finish(mut self, object: &mut Object<'_>) {
        reserve_stubs(object);
        let got = object.parts.len();
        for symbol in &mut object.symbols {
            if symbol.place == Place::Undefined && symbol.name == GOT_SYMBOL {
                symbol.binding = Binding::Local;
                symbol.place = Place::InPart { part: got, offset: 0 };
                self.needs_got = true;
            }
        }
        if self.needs_got {
            let slot_size = object.target.machine.address.size() as u64;
            object.got = Some(got);
            object.parts.push(Part {
                name: ".got",
                access: Access::Read,
                size: self.slots.len() as u64 * slot_size,
                role: Role::Got(self.slots),
                alignment: slot_size,
                contents: &[],
                relocations: Vec::new(),
            });
        }
    }
}

/// Gives nothing for a relocation that changes no byte.
fn decode(
    object: &Object<'_>,
    part: &Part<'_>,
    entry: Entry,
    is_rel: bool,
) -> Result<Option<Relocation>, Error> {
    let Entry { r_offset, r_sym: index, r_type: number, r_addend } = entry;
    let symbol = object.symbols.get(index as usize).ok_or_else(|| Error::Malformed {
        object: object.name.to_owned(),
        reason: format!("{}+{r_offset:#x} uses symbol {index}, which does not exist", part.name),
    })?;
    let site = || Site::new(object.name, part.name, r_offset, symbol.name);
    let offset = usize::try_from(r_offset).unwrap_or(usize::MAX);
    let (before, rest) = part.contents.split_at_checked(offset).unwrap_or_default();
    let code_before = if part.access == Access::Execute { before } else { &[] };
    let rule = (object.target.machine.rule)(number, code_before).ok_or_else(|| {
        Error::UnknownRelocation { site: site(), number, target: object.target.name }
    })?;
    let Some(unit) = rule.unit() else { return Ok(None) };
    let bad = |reason| Error::BadRelocation { site: site(), relocation: rule.name, reason };
    if rest.len() < unit.size() {
        return Err(bad("lies outside the section's contents"));
    }
    if symbol.place == Place::Unloaded {
        return Err(bad("refers to a section that is not loaded"));
    }
    let addend = if is_rel {
        let word = unit.load(object.target.endian, rest);
        rule.implicit_addend(word).ok_or_else(|| bad("needs an explicit addend"))?
    } else {
        r_addend
    };
    Ok(Some(Relocation { rule, offset, symbol: index, slot: 0, addend }))
}

/// Completes the addend of each high half with that of the next low half for the same symbol.
fn join_halves(
    object: &Object<'_>,
    part: &Part<'_>,
    table: &mut [Relocation],
) -> Result<(), Error> {
    let mut next_low = FxHashMap::default();
    for relocation in table.iter_mut().rev() {
        let Action::Put(_, _, field) = &relocation.rule.action else { continue };
        match field.half {
            Some(Half::Low) => _ = next_low.insert(relocation.symbol, relocation.addend),
            Some(Half::High) => {
                let low = next_low.get(&relocation.symbol).ok_or_else(|| Error::BadRelocation {
                    site: object.site(part, relocation),
                    relocation: relocation.rule.name,
                    reason: "has no low half after it",
                })?;
                relocation.addend += low;
            }
            None => {}
        }
    }
    Ok(())
}

/// Stubs follow the section that uses them, so they move with it. Any destination may come to need one.
fn reserve_stubs(object: &mut Object<'_>) {
    let target = object.target;
    for part in &mut object.parts {
        let mut destinations = FxHashSet::default();
        for &Relocation { rule, offset, symbol, addend, .. } in &part.relocations {
            if let Action::Aim(branch) = &rule.action {
                let word = branch.unit.load(target.endian, &part.contents[offset..]);
                let addend = addend.wrapping_add(branch.bias);
                destinations.insert((symbol, addend, (branch.stated_mode)(word)));
            }
        }
        if !destinations.is_empty() {
            let stubs = destinations.len() as u64 * target.machine.stub_size;
            part.size = part.stubs_start(target) as u64 + stubs;
            part.alignment = part.alignment.max(target.machine.address.size() as u64);
        }
    }
}
