//! The value names that are visible at one point of the text.
//!
//! The names form a stack, since a region's names all end with it. Each also links to the previous
//! name of its hash bucket. So a search meets a name before any that it hides, and closing a region
//! needs no search at all.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use spvweld_diagnostics::Span;

use crate::ValueRange;

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub values: ValueRange,
    /// The name where it is defined, with its `%`.
    pub span: Span,
}

pub(super) struct Bindings<'a> {
    text: &'a [u8],
    stack: Vec<Entry>,
    /// The latest entry of each bucket, or [`NO_ENTRY`]. Their number is a power of two.
    buckets: Vec<u32>,
}

struct Entry {
    key: u64,
    binding: Binding,
    previous_in_bucket: u32,
}

const NO_ENTRY: u32 = u32::MAX;
/// Marks a key that is only a hash. Names are ASCII, so a key that holds a whole name lacks this bit.
const HASHED: u64 = 1 << 63;

impl<'a> Bindings<'a> {
    pub(super) fn new(text: &'a str, capacity: usize) -> Self {
        let buckets = vec![NO_ENTRY; (2 * capacity).next_power_of_two()];
        Bindings { text: text.as_bytes(), stack: Vec::with_capacity(capacity), buckets }
    }

    pub(super) fn len(&self) -> usize {
        self.stack.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Binding> {
        self.stack.iter().map(|entry| entry.binding)
    }

    #[inline(always)]
    pub(super) fn get(&self, name: Span) -> Option<Binding> {
        self.find(self.key(name), name)
    }

    /// Returns the binding that the new one hides.
    #[inline(always)]
    pub(super) fn push(&mut self, binding: Binding) -> Option<Binding> {
        if 2 * self.stack.len() >= self.buckets.len() {
            self.grow();
        }
        let key = self.key(binding.span);
        let (hidden, bucket) = (self.find(key, binding.span), self.bucket(key));
        let index = self.stack.len() as u32;
        let previous_in_bucket = std::mem::replace(&mut self.buckets[bucket], index);
        self.stack.push(Entry { key, binding, previous_in_bucket });
        hidden
    }

    /// Forgets all but the first `length` names.
    pub(super) fn truncate(&mut self, length: usize) {
        for entry in self.stack[length..].iter().rev() {
            let bucket = self.bucket(entry.key);
            self.buckets[bucket] = entry.previous_in_bucket;
        }
        self.stack.truncate(length);
    }

    #[inline(always)]
    fn find(&self, key: u64, name: Span) -> Option<Binding> {
        let mut index = self.buckets[self.bucket(key)];
        loop {
            let entry = self.stack.get(index as usize)?;
            if entry.key == key && (key & HASHED == 0 || self.are_equal(entry.binding.span, name)) {
                return Some(entry.binding);
            }
            index = entry.previous_in_bucket;
        }
    }

    /// Up to eight bytes after the `%` are their own key, and are read at once.
    #[inline(always)]
    fn key(&self, name: Span) -> u64 {
        let length = name.len() - 1;
        match self.text.get(name.start as usize + 1..).and_then(<[u8]>::first_chunk) {
            Some(&bytes) if length <= 8 => {
                u64::from_le_bytes(bytes) & u64::MAX.unbounded_shr(64 - 8 * length)
            }
            _ => self.key_of_long_or_last(name),
        }
    }

    #[inline(never)]
    fn key_of_long_or_last(&self, name: Span) -> u64 {
        match &self.text[name.range()][1..] {
            bytes if bytes.len() > 8 => FxBuildHasher.hash_one(bytes) | HASHED,
            bytes => bytes.iter().rfold(0, |key, &byte| key << 8 | u64::from(byte)),
        }
    }

    #[inline(never)]
    fn are_equal(&self, a: Span, b: Span) -> bool {
        self.text[a.range()] == self.text[b.range()]
    }

    #[inline(always)]
    fn bucket(&self, key: u64) -> usize {
        const GOLDEN_RATIO: u128 = 0x9e37_79b9_7f4a_7c15;
        let product = u128::from(key) * GOLDEN_RATIO;
        ((product >> 64) as usize ^ (product >> 32) as usize) & (self.buckets.len() - 1)
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets = vec![NO_ENTRY; 4 * self.buckets.len()];
        for index in 0..self.stack.len() {
            let bucket = self.bucket(self.stack[index].key);
            self.stack[index].previous_in_bucket =
                std::mem::replace(&mut self.buckets[bucket], index as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_latest_definition_that_is_still_in_scope() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut text, mut spans) = (String::new(), Vec::new());
        for _ in 0..3000 {
            let name = format!("%{}{}", "a".repeat(random.usize(..12)), random.usize(..30));
            spans.push(Span::from(text.len()..text.len() + name.len()));
            text += &name;
        }
        let (mut bindings, mut model) = (Bindings::new(&text, 0), Vec::<Span>::new());
        for span in spans {
            let latest = model.iter().rfind(|it| text[it.range()] == text[span.range()]).copied();
            assert_eq!(bindings.get(span).map(|it| it.span), latest);
            let hidden = bindings.push(Binding { values: ValueRange::default(), span });
            assert_eq!(hidden.map(|it| it.span), latest);
            model.push(span);
            if random.usize(..40) == 0 {
                model.truncate(model.len().saturating_sub(random.usize(..50)));
                bindings.truncate(model.len());
            }
        }
    }
}
