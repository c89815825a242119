//! What the frame of values holds at one place in a function.
//!
//! Invariant: an entry that names a root has been within the frame's count at each safepoint since it was stored, so it
//! holds where that root's object is now. A *stale* root has such an entry, and no good copy in a local.

use mirl_ir::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct State {
    /// Whether the frame is on the stack, and linked.
    pub(super) is_pushed: bool,
    /// The root in each entry. The others hold anything.
    pub(super) entries: Vec<Option<Value>>,
    /// The count in the frame's header, if it is known.
    pub(super) count: Option<usize>,
    /// Sorted.
    pub(super) stale: Vec<Value>,
}

impl State {
    pub(super) fn is_stale(&self, root: Value) -> bool {
        self.stale.binary_search(&root).is_ok()
    }

    /// The same state, in which only the sorted roots `live` matter.
    pub(super) fn restricted_to(&self, live: &[Value]) -> Self {
        let is_live = |root: &Value| live.binary_search(root).is_ok();
        let mut entries: Vec<_> = self.entries.iter().map(|entry| entry.filter(is_live)).collect();
        while entries.pop_if(|last| last.is_none()).is_some() {}
        Self { entries, stale: self.stale.iter().copied().filter(is_live).collect(), ..*self }
    }

    /// A state with an entry for just each of `roots`, which are sorted as `live`. Those that have one keep it, and
    /// the others fill the gaps in their order. The frame is pushed only if it has to be.
    pub(super) fn saving(&self, roots: &[Value], live: &[Value]) -> Self {
        let mut state = self.restricted_to(live);
        let mut saved: Vec<Value> = state.entries.iter().flatten().copied().collect();
        saved.sort_unstable();
        let mut new = roots.iter().copied().filter(|root| saved.binary_search(root).is_err());
        state.entries.iter_mut().filter(|entry| entry.is_none()).for_each(|gap| *gap = new.next());
        state.entries.extend(new.map(Some));
        state.is_pushed |= !live.is_empty();
        state.count = state.is_pushed.then_some(state.entries.len());
        state
    }
}
