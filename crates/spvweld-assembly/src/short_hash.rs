//! Hashes of 32 bits. A table of names that keeps them in its entries stays small, and grows
//! without reading a name again.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ShortHash(u32);

impl ShortHash {
    #[inline]
    pub(crate) fn of(name: &[u8]) -> ShortHash {
        ShortHash(FxBuildHasher.hash_one(name) as u32)
    }

    /// Spreads the hash over the bits that a table reads.
    #[inline]
    pub(crate) fn widened(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}
