//! The contents of all objects at one point of a program. States share the objects that they have not changed.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::contents::Contents;
use crate::fact::Fact;
use crate::lasting::Lasting;
use crate::provenance::{Object, Objects, Provenance};
use crate::trail::Taint;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Memory {
    /// The root's pointees, and the objects that have been written. Any other holds what is [`Lasting`].
    pub(crate) objects: BTreeMap<Object, Rc<Contents>>,
    /// The local objects whose addresses were stored in a global or outside, or given to code that is not followed.
    pub(crate) escaped: Objects,
}

impl Memory {
    pub(crate) fn get<'m>(&'m self, lasting: &'m Lasting, object: Object) -> &'m Rc<Contents> {
        self.objects.get(&object).unwrap_or_else(|| lasting.of(object))
    }

    pub(crate) fn get_mut(&mut self, lasting: &Lasting, object: Object) -> &mut Contents {
        Rc::make_mut(self.objects.entry(object).or_insert_with(|| Rc::clone(lasting.of(object))))
    }

    /// How many objects, cells and pointers it has.
    pub(crate) fn size(&self) -> usize {
        self.escaped.len() + self.objects.values().map(|held| 1 + held.size()).sum::<usize>()
    }

    /// The globals that have been written.
    pub(crate) fn globals(&self) -> impl Iterator<Item = Object> {
        let shared = self.objects.keys().copied().take_while(|object| !object.is_local());
        shared.filter(|&object| object != Object::Outside)
    }

    pub(crate) fn pointees(&self) -> impl Iterator<Item = Object> {
        self.objects.range(Object::Pointee(0)..=Object::Pointee(u32::MAX)).map(|(&own, _)| own)
    }

    /// Adds what a callee has left of the objects that it was given.
    pub(crate) fn take_back(&mut self, left: Self) {
        self.objects.extend(left.objects);
        self.escaped = left.escaped;
    }

    /// Says whether it changed.
    pub(crate) fn join(&mut self, lasting: &Lasting, other: &Self, widens: bool) -> bool {
        let escaped = self.escaped.union(&other.escaped);
        let mut has_changed = std::mem::replace(&mut self.escaped, escaped) != self.escaped;
        for &object in
            Objects::from_iter(self.objects.keys().chain(other.objects.keys()).copied()).iter()
        {
            let (own, new) = (self.get(lasting, object), other.get(lasting, object));
            if let Some(joined) =
                (own != new).then(|| own.join(new, widens)).filter(|joined| *joined != **own)
            {
                self.objects.insert(object, Rc::new(joined));
                has_changed = true;
            }
        }
        has_changed
    }

    /// The objects that `pointer` may lead into, but for those that it reaches only because they have escaped.
    pub(crate) fn behind(&self, pointer: &Fact) -> impl Iterator<Item = Object> {
        let provenance = pointer.provenance;
        let pointees = provenance.has_pointees().then(|| self.pointees()).into_iter().flatten();
        let is_meant = move |object: &Object| matches!(*object, Object::Pointee(own) if provenance.includes(Provenance::found_in(own)));
        pointer.targets.iter().copied().chain(pointees.filter(is_meant))
    }

    /// `objects`, and all that pointers lead to from there. It does not go on from a global: what that leads to
    /// has escaped.
    pub(crate) fn reachable(&self, objects: impl IntoIterator<Item = Object>) -> BTreeSet<Object> {
        let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(objects));
        while let Some(object) = waiting.pop() {
            if reached.insert(object)
                && let Some(contents) = self.objects.get(&object).filter(|_| object.is_local())
            {
                waiting.extend(contents.facts().flat_map(|fact| self.behind(fact)));
            }
        }
        reached
    }

    /// All that `values` lead to.
    pub(crate) fn reachable_from(&self, values: &[Fact]) -> BTreeSet<Object> {
        self.reachable(values.iter().flat_map(|value| self.behind(value)))
    }

    /// The local objects that code which is not followed can get at.
    pub(crate) fn exposed(&self) -> BTreeSet<Object> {
        let mut reached = self.reachable(self.escaped.iter().copied());
        reached.retain(|object| object.is_local());
        reached
    }

    /// Notes that code which is not followed may get hold of `pointer`.
    pub(crate) fn escape(&mut self, pointer: &Fact) {
        let locals = self.behind(pointer).filter(|object| object.is_local()).collect();
        self.escaped = self.escaped.union(&locals);
    }

    /// A secret that one of `objects` holds.
    pub(crate) fn secret_in(
        &self,
        lasting: &Lasting,
        objects: impl IntoIterator<Item = Object>,
    ) -> Taint {
        objects.into_iter().map(|object| self.get(lasting, object).taint()).collect()
    }
}
