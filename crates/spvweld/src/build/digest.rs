//! Content hashes, which name everything in the cache, and checksums, which guard it.

use std::hash::{Hash, Hasher};
use std::io::Read;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spvweld_binary::words_as_bytes;
use spvweld_db::Contents;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Digest(pub(super) blake3::Hash);

impl Digest {
    /// This holds for one build of spvweld only, as `Hash` promises no more.
    pub(super) fn of(value: &impl Hash) -> Digest {
        let mut adapter = Adapter(blake3::Hasher::new());
        value.hash(&mut adapter);
        Digest(adapter.0.finalize())
    }

    pub(super) fn of_bytes(bytes: &[u8]) -> Digest {
        Digest(blake3::hash(bytes))
    }

    /// Nothing if reading fails.
    pub(super) fn of_reader(reader: impl Read) -> Option<Digest> {
        Some(Digest(blake3::Hasher::new().update_reader(reader).ok()?.finalize()))
    }

    pub(super) fn of_contents(contents: &Contents) -> Digest {
        match contents {
            Contents::Text(text) => Digest::of(&("text", Digest::of_bytes(text.as_bytes()))),
            Contents::Deferred(text) => Digest::of_contents(&Contents::Text(text.get().clone())),
            Contents::Assembly(text) => {
                Digest::of(&("assembly", Digest::of_bytes(text.as_bytes())))
            }
            Contents::Binary(object) => {
                Digest::of(&("binary", Digest::of_bytes(&words_as_bytes(object.words()))))
            }
            Contents::Undecodable(diagnostic) => Digest::of(&("neither", diagnostic)),
        }
    }
}

struct Adapter(blake3::Hasher);

impl Hasher for Adapter {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        u64::from_le_bytes(*self.0.finalize().as_bytes().first_chunk().expect("it has 32 bytes"))
    }
}

/// Tells damaged bytes from those that were written. It is several times as fast as a [`Digest`],
/// but inputs can be made to share one, so it must not name anything.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Checksum(pub(super) [u8; 16]);

impl Checksum {
    pub(super) fn of(bytes: &[u8], seed: u64) -> Checksum {
        Checksum(twox_hash::XxHash3_128::oneshot_with_seed(seed, bytes).to_le_bytes())
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_hex())
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Digest, D::Error> {
        <&str>::deserialize(deserializer)?.parse().map(Digest).map_err(de::Error::custom)
    }
}
