//! The names that values are printed with.

use crate::{Name, ValueId};

/// The table is indexed by value, since most values have a name if any has. A pass hands a name on
/// from value to value, so each value holds only the position of its name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValueNames {
    positions: Vec<u32>,
    names: Vec<Name>,
}

/// The position of a value that has no name.
const UNNAMED: u32 = u32::MAX;

impl ValueNames {
    #[inline]
    pub fn get(&self, value: &ValueId) -> Option<&Name> {
        self.names.get(self.position(*value) as usize)
    }

    #[inline]
    pub fn insert(&mut self, value: ValueId, name: Name) {
        self.set_position(value, self.names.len() as u32);
        self.names.push(name);
    }

    /// Makes room for the names of `count` values in all.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.positions.reserve(count.saturating_sub(self.positions.len()));
    }

    /// Gives `new` the name of `old`, unless it has its own.
    #[inline]
    pub fn inherit(&mut self, old: ValueId, new: ValueId) {
        if self.position(old) != UNNAMED && self.position(new) == UNNAMED {
            self.set_position(new, self.position(old));
        }
    }

    /// Takes the names of another body, whose values follow the first `value_count` of this one.
    pub(crate) fn append(&mut self, other: ValueNames, value_count: usize) {
        if other.names.is_empty() {
            return;
        }
        let first = self.names.len() as u32;
        self.positions.resize(value_count, UNNAMED);
        self.positions.extend(other.positions.iter().map(|it| it.saturating_add(first)));
        self.names.extend(other.names);
    }

    #[inline]
    fn position(&self, value: ValueId) -> u32 {
        self.positions.get(value.index()).copied().unwrap_or(UNNAMED)
    }

    #[inline]
    fn set_position(&mut self, value: ValueId, position: u32) {
        if self.positions.len() <= value.index() {
            self.positions.resize(value.index() + 1, UNNAMED);
        }
        self.positions[value.index()] = position;
    }
}
