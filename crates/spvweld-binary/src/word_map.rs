//! A map whose keys are runs of words, by which equal instructions and functions are found.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The keys lie end to end, so a million of them take no allocation each.
pub struct WordMap<Value> {
    /// Indices into `entries`. The smaller this is, the more of it stays in the processor's cache.
    table: HashTable<u32>,
    words: Vec<u32>,
    entries: Vec<Entry<Value>>,
}

struct Entry<Value> {
    /// Where its key ends in `words`.
    end: usize,
    /// Kept so that the table can grow without reading the keys.
    hash: u32,
    value: Value,
}

impl<Value> Default for WordMap<Value> {
    fn default() -> Self {
        WordMap { table: HashTable::new(), words: Vec::new(), entries: Vec::new() }
    }
}

impl<Value: Copy> WordMap<Value> {
    #[inline]
    pub fn get(&self, key: &[u32]) -> Option<Value> {
        let is_it = |&index: &u32| self.key(index as usize) == key;
        self.table.find(widen(hash_of(key)), is_it).map(|&index| self.entries[index as usize].value)
    }

    /// Adds a key that the map does not have yet.
    #[inline]
    pub fn insert_new(&mut self, key: &[u32], value: Value) {
        debug_assert!(self.get(key).is_none());
        let (hash, index) = (hash_of(key), self.entries.len() as u32);
        self.words.extend_from_slice(key);
        self.entries.push(Entry { end: self.words.len(), hash, value });
        self.table.insert_unique(widen(hash), index, |&it| widen(self.entries[it as usize].hash));
    }

    /// The value of `key`, which is `value` if the key is new.
    #[inline]
    pub fn get_or_insert(&mut self, key: &[u32], value: Value) -> Value {
        self.get(key).unwrap_or_else(|| {
            self.insert_new(key, value);
            value
        })
    }

    fn key(&self, index: usize) -> &[u32] {
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].end);
        &self.words[start..self.entries[index].end]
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
