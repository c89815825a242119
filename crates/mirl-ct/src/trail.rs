//! Remembers the way that each secret took, and puts findings into words.
//!
//! Cost: constant for each step and each finding, however long the way.

use std::hash::{Hash, Hasher};

use mirl_ir::debug::Location;
use mirl_ir::{Symbol, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::Program;
use crate::report::{Cause, Finding, Place, Report};

/// How many places are shown at each end of a path.
const SHOWN_STEPS: usize = 4;
/// How many steps at each end are searched for those.
const SEARCHED_STEPS: usize = 256;

/// An instruction of a function.
pub(crate) type Spot = (Symbol, Value);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Secrecy {
    #[default]
    Public,
    /// A secret gets here only by a way that the check has to guess. That is never clean, and never a leak.
    Doubtful,
    Secret,
}

/// Whether something is secret, and if so one way by which that came about. The way is no part of its identity.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub(crate) struct Taint {
    secrecy: Secrecy,
    /// The last step of the way.
    step: u32,
}

impl Taint {
    pub(crate) const PUBLIC: Self = Self { secrecy: Secrecy::Public, step: 0 };

    /// Whether it may be secret.
    pub(crate) fn is_secret(self) -> bool {
        self.secrecy != Secrecy::Public
    }

    pub(crate) fn is_doubtful(self) -> bool {
        self.secrecy == Secrecy::Doubtful
    }

    /// The same secret, by a way that is only guessed.
    pub(crate) fn doubted(self) -> Self {
        Self { secrecy: self.secrecy.min(Secrecy::Doubtful), ..self }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        if other.secrecy > self.secrecy { other } else { self }
    }

    pub(crate) fn add(&mut self, other: Self) {
        *self = self.or(other);
    }
}

impl FromIterator<Self> for Taint {
    fn from_iter<I: IntoIterator<Item = Self>>(taints: I) -> Self {
        taints.into_iter().fold(Self::PUBLIC, Self::or)
    }
}

impl PartialEq for Taint {
    fn eq(&self, other: &Self) -> bool {
        self.secrecy == other.secrecy
    }
}

impl Hash for Taint {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.secrecy.hash(state);
    }
}

/// The end of one way of a secret.
#[derive(Clone, Copy, Debug)]
struct Step {
    /// An index into [`Trail::sources`].
    source: usize,
    /// The instruction, and the step before it. The first step has neither.
    through: Option<(Spot, u32)>,
    /// How many instructions lie on the way.
    length: usize,
    /// The step that ends the searched start of the way.
    early: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Trail {
    /// Words for each secret.
    sources: Vec<String>,
    first_steps: FxHashMap<String, u32>,
    steps: Vec<Step>,
    /// Each instruction keeps the first way by which each source came to it, so loops add no steps.
    known: FxHashMap<(Spot, usize), u32>,
    reported: FxHashSet<(Spot, Cause)>,
    findings: Vec<Finding>,
}

impl Trail {
    pub(crate) fn source(&mut self, words: String) -> Taint {
        let step = *self.first_steps.entry(words).or_insert_with_key(|words| {
            let own = self.steps.len() as u32;
            self.steps.push(Step {
                source: self.sources.len(),
                through: None,
                length: 0,
                early: own,
            });
            self.sources.push(words.clone());
            own
        });
        Taint { secrecy: Secrecy::Secret, step }
    }

    pub(crate) fn through(&mut self, taint: Taint, spot: Spot) -> Taint {
        if !taint.is_secret() {
            return taint;
        }
        let Step { source, length, early, .. } = self.steps[taint.step as usize];
        let step = *self.known.entry((spot, source)).or_insert_with(|| {
            let own = self.steps.len() as u32;
            let early = if length < SEARCHED_STEPS { own } else { early };
            let through = Some((spot, taint.step));
            self.steps.push(Step { source, through, length: length + 1, early });
            own
        });
        Taint { step, ..taint }
    }

    /// `calls` lead to `spot`, the outermost first.
    pub(crate) fn report(
        &mut self,
        program: &Program<'_>,
        cause: Cause,
        spot: Spot,
        taint: Taint,
        calls: &[Spot],
    ) {
        if !self.reported.insert((spot, cause.clone())) {
            return;
        }
        let mut chain: Vec<_> = [spot]
            .iter()
            .chain(calls.iter().rev())
            .flat_map(|&spot| places(program, spot))
            .collect();
        let is_allowed = |(function, line): &(String, u32)| {
            let is_named =
                *function == chain[0].function || function == program.module.name(spot.0);
            is_named && chain[0].line.as_ref().is_some_and(|(_, own)| own == line)
        };
        if !program.allowed.iter().any(is_allowed) {
            let (place, (secret, mut path)) = (chain.remove(0), self.path(program, taint));
            path.pop_if(|last| is_same_line(last, &place));
            self.findings.push(Finding { cause, place, secret, path, callers: chain });
        }
    }

    /// One finding for each cause on each line. A leak that is found is not also suspected.
    pub(crate) fn finish(mut self) -> Report {
        self.findings.sort_by_key(|finding| !finding.cause.is_leak());
        let mut seen = FxHashSet::default();
        self.findings.retain(|Finding { cause, place, .. }| {
            seen.insert((
                if let Cause::Inconclusive(leak) = cause { *leak.clone() } else { cause.clone() },
                place.function.clone(),
                place.line.clone().ok_or(place.offset),
            ))
        });
        Report { findings: self.findings }
    }

    /// Words for the secret, and the first and last few lines on its way.
    fn path(&self, program: &Program<'_>, taint: Taint) -> (Option<String>, Vec<Place>) {
        if !taint.is_secret() {
            return (None, Vec::new());
        }
        let end = taint.step;
        let Step { source, early, .. } = self.steps[end as usize];
        let start: Vec<_> = self.back_from(early).collect();
        let mut first = distinct_lines(program, start.into_iter().rev());
        let last = distinct_lines(program, self.back_from(end));
        first.retain(|place| !last.iter().any(|known| is_same_line(known, place)));
        first.extend(last.into_iter().rev());
        (Some(self.sources[source].clone()), first)
    }

    /// The instructions that are searched on the way to `step`, the last first.
    fn back_from(&self, step: u32) -> impl Iterator<Item = Spot> {
        let through = |step: u32| self.steps[step as usize].through;
        let way = std::iter::successors(through(step), move |&(_, before)| through(before));
        way.map(|(spot, _)| spot).take(SEARCHED_STEPS)
    }
}

/// The places of the first few among `spots` that lie on different lines.
fn distinct_lines(program: &Program<'_>, spots: impl Iterator<Item = Spot>) -> Vec<Place> {
    let mut lines = Vec::new();
    for place in spots.map(|spot| places(program, spot).remove(0)) {
        if place.line.is_some() && !lines.iter().any(|known| is_same_line(known, &place)) {
            lines.push(place);
        }
        if lines.len() == SHOWN_STEPS {
            break;
        }
    }
    lines
}

fn is_same_line(a: &Place, b: &Place) -> bool {
    a.line == b.line
}

/// The place of an instruction, and then those of the inlined calls that it lies in.
fn places(program: &Program<'_>, (function, inst): Spot) -> Vec<Place> {
    let (info, body) = (program.module.debug(), program.body(function));
    let offset = body.text_origin(body.origin(inst)).offset();
    let Some((body_info, own)) = body
        .debug_info
        .as_ref()
        .and_then(|body_info| Some((body_info, body_info.location(body.origin(inst))?)))
    else {
        return vec![Place {
            function: program.module.name(function).to_owned(),
            line: None,
            offset,
        }];
    };
    let place = |location: Location| Place {
        function: info.function_info(location.scope).name.clone(),
        line: (location.line > 0)
            .then(|| (info.files[info.file_of(&location)].clone(), location.line)),
        offset,
    };
    std::iter::successors(Some(own), |inner| Some(body_info.calls[inner.inlined_at?]))
        .map(place)
        .collect()
}
