//! A table with an entry for some rows of the op table.

use rustc_hash::FxHashMap;
use spvweld_ir::OpDef;

/// Keyed by address, since a pass asks once for every op and a row hashes by its name.
pub struct RowMap<T>(FxHashMap<usize, T>);

fn key(def: &'static OpDef) -> usize {
    std::ptr::from_ref(def).addr()
}

impl<T> RowMap<T> {
    #[inline]
    pub fn get(&self, def: &'static OpDef) -> Option<&T> {
        self.0.get(&key(def))
    }
}

impl<T> FromIterator<(&'static OpDef, T)> for RowMap<T> {
    fn from_iter<I: IntoIterator<Item = (&'static OpDef, T)>>(entries: I) -> RowMap<T> {
        RowMap(entries.into_iter().map(|(def, entry)| (key(def), entry)).collect())
    }
}
