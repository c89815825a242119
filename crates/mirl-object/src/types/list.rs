//! The defined types of a module, in their recursion groups.

use std::ops::{Deref, Range};

use super::{FuncType, HeapType, SubType, ValType};

/// A list of defined types, which is also a slice of them. Each is in one recursion group, mostly alone.
///
/// A type may name those of its own group and of earlier ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Types {
    list: Vec<SubType>,
    /// The groups of more than one type, in their order.
    groups: Vec<Range<u32>>,
}

impl Deref for Types {
    type Target = [SubType];

    fn deref(&self) -> &[SubType] {
        &self.list
    }
}

impl Types {
    /// Appends a recursion group, and returns the index of its first type.
    #[doc(hidden)]
    pub fn push_group(&mut self, group: impl IntoIterator<Item = SubType>) -> u32 {
        let first = self.list.len() as u32;
        self.list.extend(group);
        let group = first..self.list.len() as u32;
        if group.len() > 1 {
            self.groups.push(group);
        }
        first
    }

    /// The indices of the types in the recursion group of the type at `index`.
    #[inline]
    pub fn group_of(&self, index: u32) -> Range<u32> {
        let next = self.groups.get(self.groups.partition_point(|group| group.end <= index));
        next.filter(|group| group.start <= index).cloned().unwrap_or(index..index.saturating_add(1))
    }

    /// The indices of the types in each recursion group.
    pub fn groups(&self) -> impl Iterator<Item = Range<u32>> + Clone {
        let starting_at = |index| ((index as usize) < self.len()).then(|| self.group_of(index));
        std::iter::successors(starting_at(0), move |group| starting_at(group.end))
    }

    /// The types of a recursion group.
    pub fn members(&self, group: Range<u32>) -> &[SubType] {
        &self.list[group.start as usize..group.end as usize]
    }

    /// The parameters and results of the type at `index`, if there is one and it is that of a function.
    #[inline]
    pub fn func(&self, index: u32) -> Option<&FuncType> {
        self.list.get(index as usize)?.as_func()
    }

    /// Whether the type at `index` is no more than a list of parameters and results: it is final, is alone in its
    /// group, and names no type.
    pub fn is_plain(&self, index: u32) -> bool {
        let ty = &self.list[index as usize];
        ty.as_func().is_some_and(|func| func.all().iter().all(|ty| ty.type_index().is_none()))
            && ty.is_final
            && ty.supertype.is_none()
            && self.group_of(index).len() == 1
    }

    /// The type at `index`, and then each of its supertypes. It ends if each follows its supertype.
    pub(crate) fn ancestry(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(index), |&index| self.list[index as usize].supertype)
    }

    /// Whether the type at `index` is that at `of`, or is declared below it.
    ///
    /// Types count as equal only if their indices are, so the list must be sound and hold no group twice.
    #[inline]
    #[doc(hidden)]
    pub fn is_below(&self, index: u32, of: u32) -> bool {
        self.ancestry(index).any(|ancestor| ancestor == of)
    }

    /// Whether each value of the type `ty` is also of the type `of`. Defined types are compared by their
    /// indices and their declared supertypes, and not by their structure.
    pub fn is_subtype(&self, ty: ValType, of: ValType) -> bool {
        let (ValType::Ref(ty), ValType::Ref(of)) = (ty, of) else { return ty == of };
        let kind = |index: u32| self.list[index as usize].kind();
        let heap_suits = match (ty.heap(), of.heap()) {
            (HeapType::Abstract(ty), HeapType::Abstract(of)) => ty.is_subtype(of),
            (HeapType::Concrete(ty), HeapType::Abstract(of)) => kind(ty).is_subtype(of),
            (HeapType::Abstract(ty), HeapType::Concrete(of)) => ty == kind(of).bottom(),
            (HeapType::Concrete(ty), HeapType::Concrete(of)) => self.is_below(ty, of),
        };
        heap_suits && (of.is_nullable() || !ty.is_nullable())
    }
}
