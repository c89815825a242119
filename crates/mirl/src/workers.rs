//! Spreads independent jobs over threads, each of which keeps one set of buffers.

use std::sync::Mutex;
use std::thread;

/// The buffers of each thread. They outlive one batch of jobs.
pub(crate) struct Workers<W>(Vec<W>);

impl<W: Send> Workers<W> {
    /// So many workers, or one per core for zero, but no more than there will be `jobs`.
    pub(crate) fn new(threads: usize, jobs: usize, worker: impl FnMut() -> W) -> Self {
        let threads = if threads == 0 {
            thread::available_parallelism().map_or(1, usize::from)
        } else {
            threads
        };
        Self(std::iter::repeat_with(worker).take(threads.min(jobs).max(1)).collect())
    }

    /// The calling thread's worker.
    pub(crate) fn first(&mut self) -> &mut W {
        &mut self.0[0]
    }

    /// Does every job, and gives the results in the order of the jobs.
    ///
    /// The calling thread works too, so a host that cannot start threads still gets everything done.
    pub(crate) fn map<J, R: Send>(
        &mut self,
        jobs: impl IntoIterator<Item = J, IntoIter: ExactSizeIterator + Send>,
        perform: impl Fn(&mut W, J) -> R + Sync,
    ) -> Vec<R> {
        let jobs = jobs.into_iter();
        let count = jobs.len();
        let (own, others) = self.0.split_first_mut().expect("there is a worker");
        if others.is_empty() || count < 2 {
            return jobs.map(|job| perform(own, job)).collect();
        }
        let queue = Mutex::new(jobs.enumerate());
        let work = &|worker: &mut W| {
            let claims = std::iter::from_fn(|| queue.lock().ok()?.next());
            claims.map(|(index, job)| (index, perform(worker, job))).collect::<Vec<_>>()
        };
        let mut results = thread::scope(|scope| {
            let spawn =
                |worker| thread::Builder::new().spawn_scoped(scope, move || work(worker)).ok();
            let threads: Vec<_> = others.iter_mut().take(count - 1).map_while(spawn).collect();
            let mut results = work(own);
            for thread in threads {
                results
                    .extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            results
        });
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
