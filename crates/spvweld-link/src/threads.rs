//! Work that is split by input. Results are in input order, however many threads made them.

use rayon::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// For a caller that must not wait on a thread pool, such as a query.
    One,
    /// Those of the current rayon pool.
    Pool,
}

impl Threads {
    pub(crate) fn map<'a, T: Sync, R: Send>(
        self,
        items: &'a [T],
        work: impl Fn(usize, &'a T) -> R + Sync,
    ) -> Vec<R> {
        let work = |(index, item)| work(index, item);
        match self {
            Threads::One => items.iter().enumerate().map(work).collect(),
            Threads::Pool => items.par_iter().enumerate().map(work).collect(),
        }
    }

    pub(crate) fn for_each<T: Send>(self, items: Vec<T>, work: impl Fn(T) + Sync + Send) {
        match self {
            Threads::One => items.into_iter().for_each(work),
            Threads::Pool => items.into_par_iter().for_each(work),
        }
    }
}
