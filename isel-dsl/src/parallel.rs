//! Spreads independent work over threads that end with it, as those of a macro must.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Terms and expressions are walked by recursion, to the depths in `limits`, with unoptimised frames.
const STACK_BYTES: usize = 256 << 20;

/// The results in the order of `items`, from `threads` threads, or else one for each processor.
pub fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    threads: Option<usize>,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let threads = threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from).min(16));
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker).ok();
        let workers: Vec<_> = (0..threads.min(items.len())).filter_map(spawn).collect();
        let joined = workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        // Where no thread could be started, this one does it all.
        joined.flatten().chain(std::iter::once_with(worker).flatten()).collect::<Vec<_>>()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
