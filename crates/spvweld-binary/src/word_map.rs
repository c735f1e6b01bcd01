//! A map whose keys are runs of words, by which equal instructions and functions are found.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The keys lie end to end, so a million of them take no allocation each.
pub struct WordMap<Value> {
    table: HashTable<Slot>,
    words: Vec<u32>,
    /// In the order of insertion, each with the end of its key.
    values: Vec<(usize, Value)>,
}

#[derive(Clone, Copy)]
struct Slot {
    /// Kept so that the table can grow without reading the keys.
    hash: u32,
    index: u32,
}

impl<Value> Default for WordMap<Value> {
    fn default() -> Self {
        WordMap::with_capacity(0)
    }
}

impl<Value> WordMap<Value> {
    pub fn with_capacity(keys: usize) -> Self {
        let (table, values) = (HashTable::with_capacity(keys), Vec::with_capacity(keys));
        WordMap { table, words: Vec::with_capacity(4 * keys), values }
    }
}

impl<Value: Copy> WordMap<Value> {
    #[inline]
    pub fn get(&self, key: &[u32]) -> Option<Value> {
        let hash = hash_of(key);
        let is_it = |slot: &Slot| slot.hash == hash && self.key(slot.index as usize) == key;
        self.table.find(widen(hash), is_it).map(|slot| self.values[slot.index as usize].1)
    }

    /// Adds a key that the map does not have yet.
    #[inline]
    pub fn insert_new(&mut self, key: &[u32], value: Value) {
        debug_assert!(self.get(key).is_none());
        let slot = Slot { hash: hash_of(key), index: self.values.len() as u32 };
        self.table.insert_unique(widen(slot.hash), slot, |slot| widen(slot.hash));
        self.words.extend_from_slice(key);
        self.values.push((self.words.len(), value));
    }

    fn key(&self, index: usize) -> &[u32] {
        let start = index.checked_sub(1).map_or(0, |before| self.values[before].0);
        &self.words[start..self.values[index].0]
    }
}

#[inline]
fn hash_of(key: &[u32]) -> u32 {
    FxBuildHasher.hash_one(key) as u32
}

/// The table reads both ends of a hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
