//! Content hashes, which name everything in the cache.

use std::fs::File;
use std::hash::{Hash, Hasher};
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spvweld_binary::words_as_bytes;
use spvweld_db::Contents;
use spvweld_db::link::OutputPiece;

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

    /// The digest of the pieces laid end to end.
    pub(super) fn of_pieces(pieces: &[OutputPiece<'_>]) -> Digest {
        // BLAKE3 reaches its speed only on long runs of bytes that start at a round offset.
        const RUN_BYTES: usize = 64 << 10;
        let (mut hasher, mut run) = (blake3::Hasher::new(), Vec::with_capacity(RUN_BYTES));
        let mut add = |mut piece: &[u8]| {
            while let Some(rest_of_run) = piece.split_off(..RUN_BYTES - run.len()) {
                run.extend_from_slice(rest_of_run);
                hasher.update(&run);
                run.clear();
            }
            run.extend_from_slice(piece);
        };
        pieces.iter().for_each(|piece| piece.with_bytes(&mut add));
        Digest(hasher.update(&run).finalize())
    }

    /// Nothing unless it is a regular file that can be read.
    pub(super) fn of_file(path: &Path) -> Option<Digest> {
        let file = path.is_file().then(|| File::open(path))?.ok()?;
        Some(Digest(blake3::Hasher::new().update_reader(file).ok()?.finalize()))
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
