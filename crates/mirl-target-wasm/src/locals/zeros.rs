//! Leaves out the copies of zero into a local that still holds the zero which it starts with.
//!
//! Control gets to a position only from earlier ones, and from those in the cycles around it. The last of those is
//! the position's *horizon*. A local holds zero wherever its first write of anything else lies beyond the horizon.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{Edge, Value};
use mirl_legal::internal::Legal;

use super::Locals;

#[derive(Debug, Default)]
pub(super) struct Zeros {
    /// Each copy of zero: its edge, the position of that, and the parameter.
    copies: Vec<(Edge, u32, Value)>,
    /// The horizon of each edge that may leave out a copy.
    horizons: SecondaryMap<Edge, Option<u32>>,
}

impl Zeros {
    pub(super) fn add_copy(&mut self, edge: Edge, position: u32, param: Value) {
        self.copies.push((edge, position, param));
    }
}

impl Locals {
    /// Marks the webs that gain by a local of their own. The webs are final.
    pub(super) fn find_initial_zeros(&mut self, legal: &Legal) {
        self.zeros.horizons.clear();
        while let Some((edge, position, param)) = self.zeros.copies.pop() {
            let leader = self.leader(param).expect("a needed parameter has a web");
            let web = &mut self.webs[leader];
            // From the end of the hull on, another web may have the local.
            web.first_write = web.first_write.min(web.hull.to);
            if position < web.first_write {
                let horizon = self.timeline.end_of_cycles(legal, position);
                self.zeros.horizons[edge] = Some(horizon);
                web.starts_as_zero |= horizon < web.first_write;
            }
        }
    }

    /// Whether the local of `param` holds `arg` already when `edge` is taken, because nothing has been written there.
    pub(super) fn is_initial_zero(
        &self,
        body: &Body,
        edge: Edge,
        arg: Value,
        param: Value,
    ) -> bool {
        self.zeros.horizons[edge].zip(self.leader(param)).is_some_and(|(horizon, web)| {
            let web = &self.webs[web];
            web.starts_as_zero && horizon < web.first_write && body.is_zero_bits(arg)
        })
    }
}
