//! The debug info of one body.
//!
//! In a body that has any, an [`Origin`] numbers a *site* and no longer a byte of text. Whatever replaces an
//! instruction inherits its origin, so a pass that rewrites in place keeps the debug info true without knowing it.
//!
//! Invariant: within a block, sites never fall. A binding takes effect at the first instruction whose site
//! is at least its own, so it needs no instruction to hang on. An instruction that moves loses its site.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use super::{Info, InlinedCall, Location, Part, SourcePosition};
use crate::body::{Body, Origin};
use crate::{Block, Opcode, Slot, Value};

/// How many unused instructions are looked through for a value that still exists.
const MAX_RECOVERY_STEPS: usize = 4;

/// Where some instructions come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// The place in the text of the IR, for errors.
    pub text: Origin,
    /// The place in the source.
    pub location: Option<Location>,
}

/// What a [`ValueLocation`] starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Base {
    /// Zero, so that the offset is a constant.
    Zero,
    /// A parameter or a result.
    Value(Value),
    /// The address of a slot.
    Slot(Slot),
}

/// A sum that is a variable's value, or its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueLocation {
    /// The first term.
    pub base: Base,
    /// The second.
    pub offset: i64,
    /// Whether the variable lies in memory there.
    pub is_address: bool,
}

impl ValueLocation {
    /// The location of `value` itself, or of what lies at it, if it can be told.
    pub fn of(body: &Body, value: Value, is_address: bool) -> Option<Self> {
        Self { base: Base::Zero, offset: 0, is_address }.based_on(body, value)
    }

    /// This location with `value` as its base.
    pub fn based_on(self, body: &Body, value: Value) -> Option<Self> {
        let inst = body.inst(value);
        let (base, offset) = match inst.opcode {
            Opcode::Const => (Base::Zero, body.as_constant(value)? as i64),
            Opcode::SlotAddress => (Base::Slot(inst.slot()), inst.offset()),
            opcode if opcode.is_literal() => return None,
            _ => (Base::Value(value), 0),
        };
        Some(Self { base, offset: self.offset.wrapping_add(offset), ..self })
    }

    /// This location in terms of a value that `exists`, by undoing conversions and additions of constants.
    pub fn recovered(mut self, body: &Body, exists: impl Fn(Value) -> bool) -> Option<Self> {
        for _ in 0..=MAX_RECOVERY_STEPS {
            let lost = match self.base {
                Base::Value(value) if !exists(value) => value,
                _ => return Some(self),
            };
            let (inst, ty) = (body.inst(lost), body.ty(lost));
            // A debugger adds at the width of an address, and reads whole bytes.
            let is_exact = ty.is_scalar() && ty.bits() <= 32 && ty.bits().is_multiple_of(8);
            let addend = match inst.opcode {
                Opcode::Add | Opcode::PtrAdd if is_exact => {
                    body.as_signed_constant(inst.operand(1))?
                }
                Opcode::Sub if is_exact => body.as_signed_constant(inst.operand(1))?.wrapping_neg(),
                Opcode::Trunc if is_exact && !self.is_address => 0,
                Opcode::Freeze | Opcode::Opaque | Opcode::Declassify => 0,
                _ => return None,
            };
            self.offset = self.offset.wrapping_add(addend);
            self = self.based_on(body, inst.operand(0))?;
        }
        None
    }
}

/// From here on a variable is there, or nowhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Binding {
    /// The first site that sees it.
    pub since: u32,
    /// What is bound.
    pub part: Part,
    /// Where the variable is, if anywhere.
    pub location: Option<ValueLocation>,
}

impl Binding {
    /// A binding that takes effect once the instruction with this origin has run.
    pub fn after(origin: Origin, part: Part, location: Option<ValueLocation>) -> Self {
        Self { since: origin.site().map_or(0, |site| site as u32 + 1), part, location }
    }
}

/// A variable lies in a slot, for all of its scope unless a binding says otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StackLocation {
    /// The variable.
    pub part: Part,
    /// The slot.
    pub slot: Slot,
    /// Where in it the variable starts.
    pub offset: i64,
}

impl StackLocation {
    /// This stack location as a binding states it.
    pub fn location(&self) -> ValueLocation {
        ValueLocation { base: Base::Slot(self.slot), offset: self.offset, is_address: true }
    }
}

/// Where a body's code comes from, and where its variables are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BodyDebugInfo {
    /// What origins stand for.
    pub sites: Vec<Site>,
    /// Where each inlined call stood. One that lies in another comes after it.
    pub calls: PrimaryMap<InlinedCall, Location>,
    /// Each block's, by rising site.
    pub bindings: SecondaryMap<Block, Vec<Binding>>,
    /// The variables that lie in slots.
    pub stack_locations: Vec<StackLocation>,
    /// The slots that hold the address of a variable, and not the variable. Sorted.
    pub address_slots: Vec<Slot>,
    /// Whether the code must need the base of its frame up to each return, since the variables are found by it.
    pub keeps_frame: bool,
    /// Whether the variables are only watched. If not, stating one is a use of its values where nothing is optimised.
    pub only_observes: bool,
}

impl BodyDebugInfo {
    /// Adds a site, above all others.
    pub fn add_site(&mut self, site: Site) -> Origin {
        self.sites.push(site);
        Origin::at_site(self.sites.len() - 1)
    }

    /// The site that an origin of the body numbers.
    #[inline]
    pub fn site(&self, origin: Origin) -> Option<&Site> {
        self.sites.get(origin.site()?)
    }

    /// The place in the source that an origin of the body stands for.
    #[inline]
    pub fn location(&self, origin: Origin) -> Option<Location> {
        self.site(origin)?.location
    }

    /// Binds `part` for the sites that are still to be added.
    pub fn bind(&mut self, block: Block, part: Part, location: Option<ValueLocation>) {
        self.bindings[block].push(Binding { since: self.sites.len() as u32, part, location });
    }

    /// Takes from the front of `bindings` those that an instruction with this origin sees.
    #[inline]
    pub fn take_due<'b>(bindings: &mut &'b [Binding], origin: Origin) -> &'b [Binding] {
        let is_due =
            |binding: &&Binding| origin.site().is_some_and(|site| binding.since as usize <= site);
        let due;
        (due, *bindings) = bindings.split_at(bindings.iter().take_while(is_due).count());
        due
    }
}

/// Debug info.
impl Body {
    /// The place in the text of the IR that an origin of this body stands for.
    pub fn text_origin(&self, origin: Origin) -> Origin {
        match &self.debug_info {
            Some(info) if origin.site().is_some() => {
                info.site(origin).map(|site| site.text).unwrap_or_default()
            }
            _ => origin,
        }
    }

    /// The place in the front end's source that an origin of this body stands for.
    pub fn source_position(&self, info: &Info, origin: Origin) -> Option<SourcePosition> {
        info.source_position(&self.debug_info.as_ref()?.location(origin)?)
    }

    /// Gives a body that was read from text the debug info that was read with it, whose sites are in the text's order.
    pub fn adopt_debug_info(&mut self, info: Box<BodyDebugInfo>) {
        let mut site = 0;
        for value in (0..self.value_count()).map(Value::new) {
            let text = self.origin(value);
            let is_at = |site: usize| info.sites.get(site).is_some_and(|site| site.text == text);
            let found = [site, site + 1].into_iter().find(|&near| is_at(near)).or_else(|| {
                info.sites.binary_search_by_key(&text.offset(), |site| site.text.offset()).ok()
            });
            site = found.unwrap_or(site);
            self.set_origin(value, found.map(Origin::at_site).unwrap_or_default());
        }
        self.debug_info = Some(info);
    }

    /// Says that an instruction no longer runs where its source stands.
    #[inline]
    pub fn forget_site(&mut self, inst: Value) {
        if self.debug_info.is_some() {
            self.set_origin(inst, Origin::default());
        }
    }

    /// Gives `block` other bindings, and returns those that it had.
    #[inline]
    pub fn replace_bindings(&mut self, block: Block, bindings: &[Binding]) -> Vec<Binding> {
        self.debug_info
            .as_mut()
            .map(|info| std::mem::replace(&mut info.bindings[block], bindings.to_vec()))
            .unwrap_or_default()
    }

    /// The bindings of `block`.
    #[inline]
    pub fn bindings(&self, block: Block) -> &[Binding] {
        self.debug_info.as_ref().map_or(&[], |info| &info.bindings[block])
    }

    /// Adds bindings in any order, each after those that `block` has at the same site, and leaves none in `bindings`.
    #[inline]
    pub fn add_bindings(&mut self, block: Block, bindings: &mut Vec<Binding>) {
        if let Some(info) = self.debug_info.as_mut().filter(|_| !bindings.is_empty()) {
            info.bindings[block].append(bindings);
            info.bindings[block].sort_by_key(|binding| binding.since);
        }
    }

    /// Has each binding of `block` name what `change` gives for its value, or nothing.
    pub fn map_bound(&mut self, block: Block, mut change: impl FnMut(Value) -> Option<Value>) {
        let Some(mut info) = self.debug_info.take() else { return };
        for binding in &mut info.bindings[block] {
            if let Some(location @ ValueLocation { base: Base::Value(value), .. }) =
                binding.location
            {
                binding.location = change(value).and_then(|value| location.based_on(self, value));
            }
        }
        self.debug_info = Some(info);
    }
}
