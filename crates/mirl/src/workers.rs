//! Spreads independent jobs over threads, each of which keeps one set of buffers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Does every job, and gives the results in the order of the jobs. Each thread calls `new_worker` once.
///
/// The calling thread works too, so a host that cannot start threads still gets everything done.
pub(crate) fn map<J: Sync, R: Send, W: FnMut(&J) -> R>(
    jobs: &[J],
    threads: usize,
    new_worker: impl Fn() -> W + Sync,
) -> Vec<R> {
    let threads =
        if threads == 0 { thread::available_parallelism().map_or(1, usize::from) } else { threads };
    if threads.min(jobs.len()) <= 1 {
        return jobs.iter().map(new_worker()).collect();
    }
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = new_worker();
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claims.map_while(|index| Some((index, worker(jobs.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..threads.min(jobs.len())).map_while(spawn).collect();
        let mut results = work();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
