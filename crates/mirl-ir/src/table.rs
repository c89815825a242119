//! Storage that a [fork](crate::Fork) shares with its module, so that forking takes constant time.
//!
//! Invariant: only the top layer is ever written, and it is copied first if it is shared. A module that is no fork
//! has just that layer.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::EntityRef;

/// A module's own part of something, above the parts of the modules that it was forked from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layers<T> {
    top: Arc<T>,
    below: Vec<Arc<T>>,
}

impl<T> Layers<T> {
    /// These layers, with `top` above them.
    pub(crate) fn fork(&self, top: T) -> Self {
        Self { top: top.into(), below: self.below.iter().chain([&self.top]).cloned().collect() }
    }

    #[inline]
    pub(crate) fn top(&self) -> &T {
        &self.top
    }

    /// The inherited layers, the newest first.
    #[inline]
    pub(crate) fn below(&self) -> impl Iterator<Item = &T> {
        self.below.iter().rev().map(Arc::as_ref)
    }

    /// Every layer, the newest first.
    #[inline]
    pub(crate) fn all(&self) -> impl Iterator<Item = &T> {
        std::iter::once(self.top()).chain(self.below())
    }
}

impl<T: Clone> Layers<T> {
    #[inline]
    pub(crate) fn top_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.top)
    }

    pub(crate) fn into_top(self) -> T {
        Arc::unwrap_or_clone(self.top)
    }
}

crate::ids::ids! {
    /// The key of a [`IdTable`] whose entries have no id of their own.
    Position "position";
}

/// Entries with dense ids, like a `PrimaryMap`.
#[derive(Clone, Debug)]
pub struct IdTable<K, V> {
    layers: Layers<Layer<V>>,
    key: PhantomData<K>,
}

/// What one module has done to a [`IdTable`].
#[derive(Clone, Debug)]
pub(crate) struct Layer<V> {
    /// The index of the first entry that it added.
    pub(crate) first: usize,
    pub(crate) added: Vec<V>,
    /// Its own versions of inherited entries, by their indices.
    pub(crate) changed: BTreeMap<usize, V>,
}

impl<V> Layer<V> {
    pub(crate) fn new(first: usize, added: Vec<V>) -> Self {
        Self { first, added, changed: BTreeMap::new() }
    }

    #[inline]
    fn own(&self, index: usize) -> Option<&V> {
        self.added.get(index.wrapping_sub(self.first))
    }
}

impl<K, V> Default for IdTable<K, V> {
    fn default() -> Self {
        let layers = Layers { top: Layer::new(0, Vec::new()).into(), below: Vec::new() };
        Self { layers, key: PhantomData }
    }
}

impl<K: EntityRef, V> IdTable<K, V> {
    /// How many entries there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.layers.top().first + self.layers.top().added.len()
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `key` has an entry.
    #[inline]
    pub fn is_valid(&self, key: K) -> bool {
        key.index() < self.len()
    }

    /// The key that the next entry will get.
    pub fn next_key(&self) -> K {
        K::new(self.len())
    }

    /// The entry of `key`, if it has one.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.layers.top().own(key.index()).or_else(|| self.inherited(key.index()))
    }

    #[inline(never)]
    fn inherited(&self, index: usize) -> Option<&V> {
        self.layers.all().find_map(|layer| layer.own(index).or_else(|| layer.changed.get(&index)))
    }

    /// Every key, in order.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + use<K, V> {
        (0..self.len()).map(K::new)
    }

    /// Every entry, in order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + ExactSizeIterator {
        self.keys().map(|key| &self[key])
    }

    /// Every key with its entry, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> + ExactSizeIterator {
        self.keys().map(|key| (key, &self[key]))
    }

    pub(crate) fn fork(&self) -> Self {
        Self { layers: self.layers.fork(Layer::new(self.len(), Vec::new())), key: PhantomData }
    }
}

impl<K: EntityRef, V: Clone> IdTable<K, V> {
    /// Adds an entry.
    #[inline]
    pub fn push(&mut self, value: V) -> K {
        let key = self.next_key();
        self.layers.top_mut().added.push(value);
        key
    }

    /// The entry of `key`, if it has one, to be changed.
    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        let (index, top) = (key.index(), self.layers.top());
        if let Some(own) = index.checked_sub(top.first) {
            return self.layers.top_mut().added.get_mut(own);
        }
        if !top.changed.contains_key(&index) {
            self.set(key, self[key].clone());
        }
        self.layers.top_mut().changed.get_mut(&index)
    }

    /// Replaces the entry of `key`, without making a copy of an inherited one.
    pub(crate) fn set(&mut self, key: K, value: V) {
        let top = self.layers.top_mut();
        match key.index().checked_sub(top.first) {
            Some(own) => top.added[own] = value,
            None => _ = top.changed.insert(key.index(), value),
        }
    }

    /// What has been done to the table since it was forked.
    pub(crate) fn into_top(self) -> Layer<V> {
        self.layers.into_top()
    }

    /// The whole table as one layer.
    pub(crate) fn flattened(&self) -> Layer<V> {
        Layer::new(0, self.values().cloned().collect())
    }
}

impl<K: EntityRef, V: PartialEq> PartialEq for IdTable<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.values().eq(other.values())
    }
}

impl<K: EntityRef, V> Index<K> for IdTable<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.get(key).expect("the id is of this module")
    }
}

impl<K: EntityRef, V: Clone> IndexMut<K> for IdTable<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        self.get_mut(key).expect("the id is of this module")
    }
}
