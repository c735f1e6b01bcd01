//! Runs queries on all cores.
//!
//! Parallel work starts outside any query, never within one: a waiting worker takes other jobs,
//! and salsa cannot begin a second snapshot's query on a thread that is in the middle of one.

use rayon::prelude::*;

use crate::Database;

/// Room for the recursion of the parser and printer at the limit of nesting.
pub const WORKER_STACK_BYTES: usize = 16 << 20;

/// Sizes the process's pool to `count` threads (0: one for each core), of which the calling
/// thread is one, so a count of 1 starts none. Only a call before any parallel work has an effect.
///
/// This suits a batch run. A server whose main thread waits for messages should not call it.
pub fn start_workers(count: usize) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(WORKER_STACK_BYTES);
    // It fails if the pool is running already, which is as good.
    let _ = pool.use_current_thread().build_global();
}

/// Maps `items` on the pool, each worker on a snapshot of `db`, and keeps their order. It nests.
///
/// A result cannot borrow from a snapshot. To get references, run the query here to fill its memo
/// and then ask `db` for it.
pub fn parallel_map<Item: Sync, Output: Send>(
    db: &Database,
    items: &[Item],
    map: impl Fn(&Database, &Item) -> Output + Sync,
) -> Vec<Output> {
    if items.len() < 2 || rayon::current_num_threads() == 1 {
        return items.iter().map(|item| map(db, item)).collect();
    }
    // Items differ widely in cost, so no worker may be left alone with a long run of them.
    let longest_run = items.len().div_ceil(rayon::current_num_threads() * 32);
    let items = items.par_iter().with_max_len(longest_run);
    items.map_with(db.clone(), |db, item| map(db, item)).collect()
}
