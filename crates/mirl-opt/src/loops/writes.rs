//! What each loop may overwrite. Cost: one backward sweep.

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::{Cfg, Loops};
use mirl_ir::internal::Body;
use mirl_ir::{Block, Value};

use crate::alias::Clobber;

/// A loop with more writes is taken to write everything.
const MAX_WRITES: usize = 12;

#[derive(Debug, Default)]
pub(crate) struct LoopWrites {
    by_header: SecondaryMap<Block, Vec<Clobber>>,
}

impl LoopWrites {
    pub(crate) fn compute(
        &mut self,
        body: &Body,
        cfg: &Cfg,
        loops: &Loops,
        clobber: impl Fn(Value) -> Option<Clobber>,
    ) {
        self.by_header.clear();
        for &block in cfg.order().iter().rev() {
            let Some(header) = loops.innermost(block) else { continue };
            self.add(header, body.insts(block).iter().filter_map(|&inst| clobber(inst)));
            if let Some(outer) = loops.enclosing(header).filter(|_| block == header) {
                self.add(outer, self.by_header[header].clone().into_iter());
            }
        }
    }

    /// The writes of the loop that `header` heads, with those of the loops in it.
    pub(crate) fn of(&self, header: Block) -> &[Clobber] {
        &self.by_header[header]
    }

    fn add(&mut self, header: Block, clobbers: impl Iterator<Item = Clobber>) {
        let writes = &mut self.by_header[header];
        if !matches!(writes[..], [Clobber::Everything]) {
            writes.extend(clobbers.take(MAX_WRITES + 1));
        }
        if writes.len() > MAX_WRITES {
            writes.clear();
            writes.push(Clobber::Everything);
        }
    }
}
