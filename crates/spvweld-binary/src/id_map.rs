//! A value for each id.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use crate::Id;
use crate::object::stored::{put_table, take_table};

/// Every id starts with the default value. Producers number densely, so this is a plain table, but
/// its size follows the words of the module: a few instructions may have ids in the millions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IdMap<T> {
    dense: Vec<T>,
    /// The ids that are beyond `dense`.
    sparse: FxHashMap<Id, T>,
    default: T,
}

impl<T: Copy + Default> IdMap<T> {
    /// For a module of `word_count` words, most of whose ids are below `bound`.
    pub fn new(bound: u32, word_count: usize) -> IdMap<T> {
        let mut map = IdMap::default();
        map.reset(bound, word_count);
        map
    }

    /// Makes it as good as [new](IdMap::new), in the memory that it has.
    pub fn reset(&mut self, bound: u32, word_count: usize) {
        self.dense.clear();
        self.dense.resize((4 * word_count + 1024).min(bound as usize), T::default());
        self.sparse.clear();
    }

    #[cold]
    fn sparse(&self, id: Id) -> &T {
        self.sparse.get(&id).unwrap_or(&self.default)
    }

    #[cold]
    fn sparse_mut(&mut self, id: Id) -> &mut T {
        self.sparse.entry(id).or_default()
    }
}

impl IdMap<u32> {
    pub(crate) fn store(&self, bytes: &mut Vec<u8>) {
        put_table(bytes, &self.dense);
        put_table(bytes, &Vec::from_iter(self.sparse.iter().map(|(&id, &value)| [id, value])));
    }

    pub(crate) fn restore(bytes: &mut &[u8]) -> Option<IdMap<u32>> {
        let dense = take_table(bytes)?;
        let sparse = take_table::<[u32; 2]>(bytes)?.into_iter().map(Into::into).collect();
        Some(IdMap { dense, sparse, default: 0 })
    }
}

impl<T: Copy + Default> Index<Id> for IdMap<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: Id) -> &T {
        self.dense.get(id as usize).unwrap_or_else(|| self.sparse(id))
    }
}

impl<T: Copy + Default> IndexMut<Id> for IdMap<T> {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut T {
        match (id as usize) < self.dense.len() {
            true => &mut self.dense[id as usize],
            false => self.sparse_mut(id),
        }
    }
}
