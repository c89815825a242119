//! The time that each step takes. The caller brings the clock, since not every host has one.

use std::sync::Mutex;
use std::time::Duration;

/// Gives the time since some fixed moment.
pub(crate) type Clock = fn() -> Duration;

/// The time of each step, summed over functions and threads.
#[derive(Debug, Default)]
pub(crate) struct Timings {
    clock: Option<Clock>,
    totals: Mutex<Vec<(&'static str, Duration)>>,
}

impl Timings {
    /// Without a clock no time is taken, at no cost.
    pub(crate) fn new(clock: Option<Clock>) -> Self {
        Self { clock, ..Self::default() }
    }

    /// Each step with its total, in the order in which they first ended.
    pub(crate) fn into_totals(self) -> Vec<(&'static str, Duration)> {
        self.totals.into_inner().unwrap_or_default()
    }

    /// Starts to time a run of steps.
    pub(crate) fn start(&self) -> Stopwatch<'_> {
        Stopwatch { timings: self, last: self.clock.map(|clock| clock()).unwrap_or_default() }
    }
}

/// Times steps that follow each other on one thread.
#[derive(Debug)]
pub(crate) struct Stopwatch<'t> {
    timings: &'t Timings,
    last: Duration,
}

impl Stopwatch<'_> {
    /// Counts the time since the last lap toward `step`.
    pub(crate) fn lap(&mut self, step: &'static str) {
        let Some(clock) = self.timings.clock else { return };
        let Ok(mut totals) = self.timings.totals.lock() else { return };
        let before = std::mem::replace(&mut self.last, clock());
        match totals.iter_mut().find(|(known, _)| *known == step) {
            Some((_, total)) => *total += self.last - before,
            None => totals.push((step, self.last - before)),
        }
    }
}
