//! A name as the key of a hash map that a reader of text asks several times a line.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;

/// A name of up to 16 bytes, as nearly all are, is hashed and compared as two numbers. That takes
/// no call and no branch on its length, which the processor would often guess wrong.
#[derive(Clone, Copy)]
pub struct NameKey<'a> {
    /// The first eight bytes, with zeros for those that it lacks.
    head: u64,
    /// The last eight bytes, if it has as many.
    tail: u64,
    pub text: &'a str,
}

impl<'a> NameKey<'a> {
    #[inline]
    pub fn of(name: &'a str) -> NameKey<'a> {
        let bytes = name.as_bytes();
        let head = match bytes.first_chunk() {
            Some(&eight) => u64::from_le_bytes(eight),
            None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let tail = bytes.last_chunk().map_or(0, |&eight| u64::from_le_bytes(eight));
        NameKey { head, tail, text: name }
    }
}

impl PartialEq for NameKey<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.head, self.tail, self.text.len()) == (other.head, other.tail, other.text.len())
            && (self.text.len() <= 16 || self.text == other.text)
    }
}

impl Eq for NameKey<'_> {}

impl Hash for NameKey<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Names differ in their last bytes, which a multiplying hash wants to have low.
        state.write_u64(self.head ^ self.head >> 29);
        state.write_u64(self.tail.swap_bytes());
        if self.text.len() > 16 {
            state.write_u64(hash_of_long_name(self.text));
        }
    }
}

/// Apart, so that the rest of the hash is small enough to inline.
#[inline(never)]
fn hash_of_long_name(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

#[cfg(test)]
mod tests {
    use super::NameKey;

    #[test]
    fn keys_are_equal_exactly_when_their_names_are() {
        let names = [
            "",
            "%a",
            "%ab",
            "%abcdefg",
            "%abcdefgh",
            "%abcdefg_1_abcdefgh",
            "%abcdefg_2_abcdefgh",
        ];
        for a in names {
            for b in names {
                assert_eq!(NameKey::of(a) == NameKey::of(b), a == b, "{a} {b}");
            }
        }
    }
}
