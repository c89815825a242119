//! Makes constants of any type, and recognises them.

use mirl_ir::{Type, TypeKind};
use smallvec::SmallVec;

use super::Ops;
use crate::expand::aggregate::temporary;
use crate::expand::simd::packing::pack;
use crate::val::{Upper, Val, Vals, part_count, spare_bits};

impl Ops<'_> {
    #[inline]
    pub(crate) fn small_constant(&mut self, ty: Type, bits: u64) -> Val {
        let unused = 64 - ty.lane_bits();
        let value = self.out.constant(self.machine_type(ty), bits << unused >> unused);
        Val::new(ty, value, Upper { zeros: true, signs: (bits << unused) as i64 >= 0 })
    }

    /// A scalar constant from its words, cut to fit or widened with zeros; or a packed vector of it.
    pub(crate) fn constant(&mut self, ty: Type, words: &[u64]) -> Val {
        let word = |index: u32| words.get(index as usize).copied().unwrap_or(0);
        match part_count(ty) {
            0 => self.small_constant(ty, word(0)),
            count if ty.is_vector() => {
                let lane = self.small_constant(ty.lane_type(), word(0));
                pack(self, ty, &Vals::from_elem(lane, count as usize))
            }
            count => {
                let mask =
                    |index| if index + 1 == count { u64::MAX >> spare_bits(ty) } else { u64::MAX };
                let limbs: Vals = (0..count)
                    .map(|index| self.small_constant(Type::I64, word(index) & mask(index)))
                    .collect();
                self.parts.join(ty, &limbs, Upper::ZEROS)
            }
        }
    }

    pub(crate) fn int(&mut self, ty: Type, number: i64) -> Val {
        let words = (0..ty.lane_bits().div_ceil(64))
            .map(|index| if index == 0 { number } else { number >> 63 } as u64);
        self.constant(ty, &words.collect::<SmallVec<[u64; 2]>>())
    }

    /// The scalar that has only the bit at `position` set.
    pub(crate) fn single_bit(&mut self, ty: Type, position: u32) -> Val {
        let words =
            (0..=position / 64).map(|index| u64::from(index == position / 64) << (position % 64));
        self.constant(ty, &words.collect::<SmallVec<[u64; 2]>>())
    }

    /// An arbitrary value.
    pub(crate) fn any(&mut self, ty: Type) -> Val {
        match ty.kind() {
            TypeKind::Aggregate => self
                .fill_cells(ty, |this, _, ty| this.any(ty))
                .unwrap_or_else(|| temporary(self, ty)),
            TypeKind::Vector { lane, .. } if self.is_packed(ty) => {
                let lane = if lane == Type::I1 { self.int(lane, 0) } else { self.any(lane) };
                self.splat(ty, lane)
            }
            TypeKind::Int(_)
            | TypeKind::Float(_)
            | TypeKind::Vector { .. }
            | TypeKind::Reference { .. } => {
                // Spare bits are known to be zero only in a constant.
                let is_whole = spare_bits(ty) == 0;
                self.assemble(ty, Upper::BOTH, &mut |this, machine| {
                    if is_whole {
                        this.out.body_mut().any(machine)
                    } else {
                        this.out.constant(machine, 0)
                    }
                })
            }
            TypeKind::Void | TypeKind::Ptr | TypeKind::Root => {
                unreachable!("no lowered value has the type {ty}")
            }
        }
    }

    #[inline]
    pub(crate) fn as_constant(&self, val: Val) -> Option<u64> {
        if val.is_packed() {
            return self.as_constant(self.splatted(val)?);
        }
        if val.is_wide() {
            let limbs = self.parts.of(self.without_spare_limbs(val)?);
            return self.out.body().as_constant(limbs[0].value());
        }
        self.out.body().as_constant(val.value()).map(|bits| bits & u64::MAX >> (64 - val.bits()))
    }

    /// A wide value, if all limbs but its lowest are known to be zero.
    fn without_spare_limbs(&self, val: Val) -> Option<Val> {
        self.parts.of(val)[1..]
            .iter()
            .all(|limb| self.out.body().as_constant(limb.value()) == Some(0))
            .then_some(val)
    }

    /// The scalar that is known to be in every lane.
    pub(crate) fn splatted(&self, val: Val) -> Option<Val> {
        let (&first, others) = self.parts.known_lanes(val)?.split_first()?;
        let constant = self.as_constant(first);
        let is_same = |&lane: &Val| {
            lane.value() == first.value()
                || constant.is_some() && self.as_constant(lane) == constant
        };
        others.iter().all(is_same).then_some(first)
    }
}
