//! The names that values are printed with.

use crate::{Name, ValueId};

/// A plain list by value, since it is filled and read in the order of the values, and most have a
/// name if any has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValueNames(Vec<Option<Name>>);

impl ValueNames {
    #[inline]
    pub fn get(&self, value: &ValueId) -> Option<&Name> {
        self.0.get(value.index())?.as_ref()
    }

    #[inline]
    pub fn insert(&mut self, value: ValueId, name: Name) {
        if self.0.len() <= value.index() {
            self.0.resize(value.index() + 1, None);
        }
        self.0[value.index()] = Some(name);
    }

    /// Makes room for the names of `count` values in all.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.0.reserve(count.saturating_sub(self.0.len()));
    }

    /// Gives `new` the name of `old`, unless it has its own.
    #[inline]
    pub fn inherit(&mut self, old: ValueId, new: ValueId) {
        if let (Some(name), None) = (self.get(&old), self.get(&new)) {
            self.insert(new, name.clone());
        }
    }
}
