//! Joins a parameter with each argument that is never live together with it, the hottest edges first.

use std::cmp::Reverse;

use mirl_abi::MachineType;
use mirl_ir::{Block, Value};
use mirl_legal::internal::Legal;

use super::Locals;
use super::range::Range;
use crate::uses::Uses;

/// A copy on an edge, which costs nothing if both ends share a web.
#[derive(Clone, Copy, Debug)]
pub(super) struct Copy {
    arg: Value,
    param: Value,
    /// The end of the block that the edge leaves.
    position: u32,
    loop_depth: u32,
    pub(super) is_of_zero: bool,
}

impl Copy {
    pub(super) fn new(
        legal: &Legal,
        from: Block,
        to: Block,
        arg: Value,
        param: Value,
        position: u32,
    ) -> Self {
        Self {
            arg,
            param,
            position,
            loop_depth: legal.loops.depth(from).min(legal.loops.depth(to)),
            is_of_zero: legal.body.is_zero_bits(arg),
        }
    }
}

impl Locals {
    /// Afterwards each web names its final leader. The first `params` webs are the function's parameters.
    pub(super) fn coalesce(&mut self, uses: &Uses, params: usize) {
        let mut copies = std::mem::take(&mut self.copies);
        copies.sort_by_key(|copy| Reverse(copy.loop_depth));
        for Copy { arg, param, position, is_of_zero, .. } in copies.drain(..) {
            let param = self.find(self.web(param).expect("a needed parameter has a web"));
            // The copy may run before the branch, so the local is the parameter's from there on.
            self.webs[param].hull =
                self.webs[param].hull.hull(Range { from: position - 1, to: position });
            if !is_of_zero {
                self.webs[param].first_write = self.webs[param].first_write.min(position);
            }
            if let Some(own) = self.web(arg) {
                let own = self.find(own);
                let (earlier, later) = (own.min(param), own.max(param));
                let ty = self.joint_type(own, param, || uses[arg].count == 1);
                if let Some(ty) = ty.filter(|&ty| earlier >= params || ty == self.webs[earlier].ty)
                {
                    self.try_join(earlier, later, ty);
                }
            }
        }
        self.copies = copies;
        for web in 0..self.webs.len() {
            self.webs[web].leader = self.webs[self.webs[web].leader as usize].leader;
        }
    }

    /// The type of a local that serves the webs of an argument and of its parameter, if one does.
    ///
    /// Null is cheap to rule out again, and a supertype is not. So that is only for an argument which nothing else reads.
    #[inline]
    fn joint_type(
        &self,
        arg: usize,
        param: usize,
        has_one_use: impl Fn() -> bool,
    ) -> Option<MachineType> {
        let (arg, param) = (&self.webs[arg], &self.webs[param]);
        let (MachineType::Reference(own), MachineType::Reference(wanted)) = (arg.ty, param.ty)
        else {
            return Some(param.ty);
        };
        let is_alone = arg.accesses == 2 && has_one_use();
        (own.heap_type() == wanted.heap_type() || is_alone).then(|| {
            MachineType::Reference(wanted.with_null(own.is_nullable() || wanted.is_nullable()))
        })
    }

    fn find(&mut self, mut web: usize) -> usize {
        while self.webs[web].leader as usize != web {
            self.webs[web].leader = self.webs[self.webs[web].leader as usize].leader;
            web = self.webs[web].leader as usize;
        }
        web
    }

    /// The earlier web leads, so a parameter of the function keeps its own local.
    fn try_join(&mut self, earlier: usize, later: usize, ty: MachineType) {
        let Ok([leader, other]) = self.webs.get_disjoint_mut([earlier, later]) else { return };
        let is_leader_longer = leader.ranges.len() >= other.ranges.len();
        let (longer, shorter) =
            if is_leader_longer { (&*leader, &*other) } else { (&*other, &*leader) };
        if shorter.ranges.iter().any(|range| range.overlaps(&longer.ranges)) {
            return;
        }
        if !is_leader_longer {
            std::mem::swap(&mut leader.ranges, &mut other.ranges);
        }
        for range in std::mem::take(&mut other.ranges) {
            let ranges = &mut leader.ranges;
            let next = ranges.partition_point(|known| known.from < range.from);
            let touches_previous = next > 0 && ranges[next - 1].to == range.from;
            let touches_next = ranges.get(next).is_some_and(|known| known.from == range.to);
            match (touches_previous, touches_next) {
                (true, true) => ranges[next - 1].to = ranges.remove(next).to,
                (true, false) => ranges[next - 1].to = range.to,
                (false, true) => ranges[next].from = range.from,
                (false, false) => ranges.insert(next, range),
            }
        }
        leader.ty = ty;
        leader.hull = leader.hull.hull(other.hull);
        leader.accesses += other.accesses;
        leader.first_write = leader.first_write.min(other.first_write);
        other.leader = earlier as u32;
    }
}
