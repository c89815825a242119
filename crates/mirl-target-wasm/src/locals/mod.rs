//! Gives a wasm local to every value that cannot stay on the operand stack.
//!
//! Invariant: two values share a local only if they are never live together, and its type serves all uses of both.
//! Liveness is computed after stackification, because that moves code. First a parameter and its arguments
//! are joined into a *web* wherever their exact ranges allow it, which removes the copy on that edge. Then
//! webs share locals by the hulls of their ranges.
//!
//! Cost: the liveness walks, which have a budget in step with the function's size, and three sorts.

mod coalesce;
mod liveness;
mod names;
mod range;
mod share;
mod zeros;

use cranelift_entity::SecondaryMap;
use mirl_abi::MachineType;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Value};
use mirl_legal::internal::Legal;
use smallvec::SmallVec;

use self::liveness::Timeline;
use self::range::Range;
use self::share::Sharing;
use self::zeros::Zeros;
use crate::stackify::Schedule;
use crate::uses::Uses;

/// More copies than this are not tried before a branch, since each is compared with every argument.
const MAX_EARLY_COPIES: usize = 32;

/// A local that lives through the whole function and holds no value of the IR.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reserved {
    FrameBase,
    CallersStackTop,
    /// Says where a dispatch goes. It is set just before each, so all of them share it.
    Selector,
}

/// Values that share a local because they flow into each other.
#[derive(Debug)]
struct Web {
    ty: MachineType,
    /// The web that this one was joined to; itself if none.
    leader: u32,
    /// From the first position at which the local is taken, to the last.
    hull: Range,
    /// Exactly where the web is live, sorted. Kept only for parameters and their arguments.
    ranges: SmallVec<[Range; 2]>,
    accesses: u32,
    /// Before this position the web's local holds nothing but zero, if no other web has had it.
    first_write: u32,
    /// Whether a copy can be left out if the web is the first to have its local.
    starts_as_zero: bool,
    local: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Locals {
    webs: Vec<Web>,
    /// One more than the index of each value's web; zero for a value without a local.
    web_numbers: SecondaryMap<Value, u32>,
    reserved: [u32; 3],
    timeline: Timeline,
    copies: Vec<coalesce::Copy>,
    zeros: Zeros,
    sharing: Sharing,
}

impl Locals {
    pub(crate) fn compute(
        &mut self,
        legal: &Legal,
        uses: &Uses,
        schedule: &Schedule,
        frame_uses: [u32; 2],
        pointer: MachineType,
    ) {
        self.webs.clear();
        self.web_numbers.clear();
        self.web_numbers.resize(legal.body.value_count());
        self.find_ranges(legal, uses, schedule);
        let params = legal.body.params(legal.body.entry()).len();
        self.coalesce(uses, params);
        self.find_initial_zeros(legal);
        let dispatched =
            legal.cfg.order().iter().filter(|&&block| legal.regions.is_dispatched(block)).count()
                as u32;
        let reserved =
            [(pointer, frame_uses[0]), (pointer, frame_uses[1]), (MachineType::I32, dispatched)];
        self.reserved = reserved.map(|(ty, accesses)| match accesses {
            0 => u32::MAX,
            _ => self.add_web(ty, Range { from: 0, to: u32::MAX }, accesses),
        });
        self.sharing.assign(&mut self.webs, params);
    }

    /// How many locals there are, the parameters included.
    pub(crate) fn count(&self) -> u32 {
        self.sharing.count()
    }

    /// The locals that are not parameters, as runs of one type.
    pub(crate) fn declarations(&self) -> &[(u32, MachineType)] {
        &self.sharing.declarations
    }

    /// Declares the locals that are not parameters anew, with these types.
    pub(crate) fn redeclare(&mut self, types: &[MachineType]) {
        let runs = types.chunk_by(PartialEq::eq).map(|run| (run.len() as u32, run[0]));
        self.sharing.declarations.clear();
        self.sharing.declarations.extend(runs);
    }

    #[inline]
    pub(crate) fn of(&self, value: Value) -> u32 {
        self.webs[self.web_numbers[value] as usize - 1].local
    }

    /// The local of a value that may have none.
    pub(crate) fn try_of(&self, value: Value) -> Option<u32> {
        self.web(value).map(|web| self.webs[web].local)
    }

    #[inline]
    pub(crate) fn reserved(&self, which: Reserved) -> u32 {
        self.webs[self.reserved[which as usize] as usize].local
    }

    /// The arguments that `edge` has to copy, each with its parameter.
    ///
    /// `any` is copied too, as the zero that it is everywhere else. The optimiser may have put it in the place
    /// of a named value, and all uses of that have to agree.
    #[inline]
    pub(crate) fn copies<'a>(
        &'a self,
        body: &'a Body,
        schedule: &Schedule,
        edge: Edge,
    ) -> impl DoubleEndedIterator<Item = (Value, Value)> + Clone + use<'a> {
        let to = body.destination(edge);
        let result = schedule.result(to);
        let pairs = body.args(edge).iter().copied().zip(body.params(to).iter().copied());
        pairs.filter(move |&(arg, param)| {
            let is_needed = self.web(param).is_some() && Some(param) != result;
            is_needed
                && match self.try_of(arg) {
                    Some(local) => local != self.of(param),
                    None => {
                        !body.is_edge_defined(arg) && !self.is_initial_zero(body, edge, arg, param)
                    }
                }
        })
    }

    /// The parameters that a handler takes from the stack itself, because its landing pad cannot.
    pub(crate) fn received<'a>(body: &'a Body, schedule: &Schedule, edge: Edge) -> &'a [Value] {
        let to = body.destination(edge);
        let caught = body.args(edge).iter().take_while(|&&arg| body.is_edge_defined(arg));
        &body.params(to)[schedule.landed(body, to).len()..caught.count()]
    }

    /// Whether the copies of `edge` may run before its branch: they overwrite nothing that `other` needs.
    pub(crate) fn can_copy_early(
        &self,
        body: &Body,
        schedule: &Schedule,
        edge: Edge,
        other: Edge,
    ) -> bool {
        self.copies(body, schedule, edge).enumerate().all(|(position, (_, param))| {
            let web = self.leader(param);
            let is_overwritten =
                || self.copies(body, schedule, other).any(|(_, param)| self.leader(param) == web);
            position < MAX_EARLY_COPIES
                && (!self.is_live_at_start(param, body.destination(other)) || is_overwritten())
                && body.args(other).iter().all(|&arg| self.leader(arg) != web)
        })
    }

    /// Whether each copy of `edge` puts into its local what one of `early` has put there.
    pub(crate) fn repeats_copies(
        &self,
        body: &Body,
        schedule: &Schedule,
        edge: Edge,
        early: Edge,
    ) -> bool {
        self.copies(body, schedule, edge).all(|(arg, param)| {
            self.copies(body, schedule, early).any(|(early_arg, early_param)| {
                self.of(early_param) == self.of(param) && body.is_same_value(early_arg, arg)
            })
        })
    }

    fn is_live_at_start(&self, value: Value, block: Block) -> bool {
        let position = self.timeline.of(block).from;
        self.leader(value).is_some_and(|web| {
            Range { from: position, to: position + 1 }.overlaps(&self.webs[web].ranges)
        })
    }

    #[inline]
    fn web(&self, value: Value) -> Option<usize> {
        (self.web_numbers[value] as usize).checked_sub(1)
    }

    fn leader(&self, value: Value) -> Option<usize> {
        self.web(value).map(|web| self.webs[web].leader as usize)
    }

    fn add_web(&mut self, ty: MachineType, hull: Range, accesses: u32) -> u32 {
        let leader = self.webs.len() as u32;
        let (ranges, first_write, starts_as_zero) = (SmallVec::new(), hull.from, false);
        self.webs.push(Web {
            ty,
            leader,
            hull,
            ranges,
            accesses,
            first_write,
            starts_as_zero,
            local: 0,
        });
        leader
    }
}
