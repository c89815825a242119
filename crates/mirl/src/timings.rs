//! The time that each step takes. The caller brings the clock, since not every host has one.

use std::sync::Mutex;
use std::time::Duration;

/// Gives the time since some fixed moment.
pub type Clock = fn() -> Duration;

/// The time of each step, summed over functions and threads.
#[derive(Debug, Default)]
pub struct Timings {
    clock: Option<Clock>,
    totals: Mutex<Vec<(&'static str, Duration)>>,
}

impl Timings {
    /// Timings that are really taken. The default takes none, at no cost.
    pub fn new(clock: Clock) -> Self {
        Self { clock: Some(clock), ..Self::default() }
    }

    /// Each step with its total, in the order in which they first ended.
    pub fn into_totals(self) -> Vec<(&'static str, Duration)> {
        self.totals.into_inner().unwrap_or_default()
    }

    /// Starts to time a run of steps.
    pub fn start(&self) -> Stopwatch<'_> {
        Stopwatch { timings: self, last: self.clock.map(|clock| clock()).unwrap_or_default() }
    }
}

/// Times steps that follow each other on one thread.
#[derive(Debug)]
pub struct Stopwatch<'t> {
    timings: &'t Timings,
    last: Duration,
}

impl Stopwatch<'_> {
    /// Counts the time since the last lap toward `step`.
    pub fn lap(&mut self, step: &'static str) {
        let Some(clock) = self.timings.clock else { return };
        let Ok(mut totals) = self.timings.totals.lock() else { return };
        let before = std::mem::replace(&mut self.last, clock());
        match totals.iter_mut().find(|(known, _)| *known == step) {
            Some((_, total)) => *total += self.last - before,
            None => totals.push((step, self.last - before)),
        }
    }
}
