//! A value for each id of a binary, and for each id that decoding makes up within one function.

use std::ops::{Index, IndexMut};

use spvweld_binary::{Id, IdMap, Object};

/// Its size follows the words of the binary, however high the ids are.
pub(crate) struct IdTable<T> {
    of_binary: IdMap<T>,
    /// The first id that is made up.
    bound: Id,
    made_up: Vec<T>,
}

impl<T: Copy + Default> IdTable<T> {
    pub(crate) fn new(object: &Object) -> IdTable<T> {
        IdTable { of_binary: object.id_map(), bound: object.bound(), made_up: Vec::new() }
    }

    /// Forgets the ids that were made up for another function, and makes room for those below `bound`.
    pub(crate) fn start_function(&mut self, bound: Id) {
        self.made_up.clear();
        self.made_up.resize(bound.saturating_sub(self.bound) as usize, T::default());
    }
}

impl<T: Copy + Default> Index<Id> for IdTable<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        match id.checked_sub(self.bound) {
            None => &self.of_binary[id],
            Some(index) => &self.made_up[index as usize],
        }
    }
}

impl<T: Copy + Default> IndexMut<Id> for IdTable<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        match id.checked_sub(self.bound) {
            None => &mut self.of_binary[id],
            Some(index) => &mut self.made_up[index as usize],
        }
    }
}
