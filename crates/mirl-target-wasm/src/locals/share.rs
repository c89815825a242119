//! Shares locals among webs by a linear scan, then numbers the busiest first: an index below 128 is one byte.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mirl_abi::MachineType;
use mirl_object::HeapType;
use rustc_hash::FxHashMap;

use super::Web;
use crate::types::{heap_of, heap_type};

const SHORT_INDICES: usize = 128;
const NUMBER_TYPES: usize = 5;

/// The position of a type among the declarations of locals. That of a reference is at least [`NUMBER_TYPES`].
#[inline]
fn type_rank(ty: MachineType) -> usize {
    match ty {
        MachineType::I32 => 0,
        MachineType::I64 => 1,
        MachineType::F32 => 2,
        MachineType::F64 => 3,
        MachineType::V128 => 4,
        MachineType::Reference(ty) => {
            let heap = match heap_type(heap_of(ty)) {
                HeapType::Abstract(kind) => kind as usize,
                HeapType::Concrete(index) => 256 + index as usize,
            };
            2 * heap + usize::from(ty.is_nullable())
        }
    }
}

/// The locals that are not in use, by their types.
#[derive(Debug, Default)]
struct FreeLocals {
    numbers: [Vec<u32>; NUMBER_TYPES],
    references: FxHashMap<usize, Vec<u32>>,
}

impl FreeLocals {
    fn clear(&mut self) {
        self.numbers.iter_mut().for_each(Vec::clear);
        self.references.clear();
    }

    #[inline]
    fn of(&mut self, ty: MachineType) -> &mut Vec<u32> {
        let rank = type_rank(ty);
        self.numbers.get_mut(rank).unwrap_or_else(|| self.references.entry(rank).or_default())
    }
}

#[derive(Clone, Copy, Debug)]
struct Local {
    ty: MachineType,
    accesses: u32,
    index: u32,
}

#[derive(Debug, Default)]
pub(super) struct Sharing {
    pub(super) declarations: Vec<(u32, MachineType)>,
    locals: Vec<Local>,
    /// The locals in use, by the position at which they become free.
    taken: BinaryHeap<Reverse<(u32, u32)>>,
    free: FreeLocals,
    order: Vec<u32>,
}

impl Sharing {
    pub(super) fn count(&self) -> u32 {
        self.locals.len() as u32
    }

    /// The first `params` webs are the function's parameters. They start first, so each gets a new local.
    pub(super) fn assign(&mut self, webs: &mut [Web], params: usize) {
        self.scan(webs);
        self.number(params);
        for web in (0..webs.len()).rev() {
            webs[web].local = self.locals[webs[webs[web].leader as usize].local as usize].index;
        }
    }

    fn scan(&mut self, webs: &mut [Web]) {
        self.locals.clear();
        self.taken.clear();
        self.free.clear();
        self.order.clear();
        self.order.extend((0..webs.len() as u32).filter(|&web| webs[web as usize].leader == web));
        self.order.sort_by_key(|&web| webs[web as usize].hull.from);
        for &web in &self.order {
            let web = &mut webs[web as usize];
            while let Some(&Reverse((end, local))) = self.taken.peek()
                && end <= web.hull.from
            {
                self.taken.pop();
                self.free.of(self.locals[local as usize].ty).push(local);
            }
            let gets_new = web.starts_as_zero && self.locals.len() < SHORT_INDICES;
            let used = self.free.of(web.ty).pop_if(|_| !gets_new);
            web.starts_as_zero &= used.is_none();
            web.local = used.unwrap_or_else(|| {
                self.locals.push(Local {
                    ty: web.ty,
                    accesses: 0,
                    index: self.locals.len() as u32,
                });
                self.locals.len() as u32 - 1
            });
            self.locals[web.local as usize].accesses += web.accesses;
            self.taken.push(Reverse((web.hull.to, web.local)));
        }
    }

    /// Within the short indices and within the rest, locals of one type stand together, as one declaration.
    fn number(&mut self, params: usize) {
        let Self { locals, order, declarations, .. } = self;
        order.clear();
        order.extend(params as u32..locals.len() as u32);
        if locals.len() > SHORT_INDICES {
            order.sort_by_key(|&local| Reverse(locals[local as usize].accesses));
        }
        let short_count = SHORT_INDICES.saturating_sub(params).min(order.len());
        let (short, long) = order.split_at_mut(short_count);
        for tier in [short, long] {
            tier.sort_by_key(|&local| type_rank(locals[local as usize].ty));
        }
        declarations.clear();
        for (&local, index) in order.iter().zip(params as u32..) {
            let local = &mut locals[local as usize];
            local.index = index;
            match declarations.last_mut() {
                Some((count, ty)) if *ty == local.ty => *count += 1,
                _ => declarations.push((1, local.ty)),
            }
        }
    }
}
