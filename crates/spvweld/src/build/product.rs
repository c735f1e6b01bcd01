//! The digest of a file that a build writes.
//!
//! A linked module is made a piece at a time, on all cores, as it goes to its file. So each piece gets
//! a checksum at that moment, and is not made a second time for the digest.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use spvweld_db::link::OutputPiece;

use super::digest::{Checksum, Digest};

#[derive(Serialize, Deserialize)]
pub(super) struct ProductDigest {
    piece_lengths: Vec<u64>,
    of_pieces: Digest,
}

/// Gathers a [`ProductDigest`] from whoever makes the pieces.
pub(super) struct PieceDigests<'a>(Vec<(OutputPiece<'a>, OnceLock<Checksum>)>);

impl<'a> PieceDigests<'a> {
    pub(super) fn new(pieces: Vec<OutputPiece<'a>>) -> PieceDigests<'a> {
        PieceDigests(pieces.into_iter().map(|piece| (piece, OnceLock::new())).collect())
    }

    /// Takes the bytes of the piece at `index`.
    pub(super) fn observe(&self, index: usize, bytes: &[u8]) {
        self.0[index].1.get_or_init(|| checksum(bytes));
    }

    /// Makes the pieces that have not been observed.
    pub(super) fn finish(self) -> ProductDigest {
        let piece_lengths = self.0.iter().map(|(piece, _)| piece.byte_count() as u64).collect();
        let checksums = self.0.into_iter().map(|(piece, observed)| {
            observed.into_inner().unwrap_or_else(|| piece.with_bytes(checksum))
        });
        ProductDigest { piece_lengths, of_pieces: Digest::of(&Vec::from_iter(checksums)) }
    }
}

impl ProductDigest {
    pub(super) fn of_bytes(bytes: &[u8]) -> ProductDigest {
        PieceDigests::new(vec![OutputPiece::Bytes(bytes.into())]).finish()
    }

    /// Whether the file holds the product. It gives nothing unless that is a regular file that can be read.
    pub(super) fn is_in(&self, path: &Path) -> Option<bool> {
        let file = path.is_file().then(|| File::open(path))?.ok()?;
        if file.metadata().ok()?.len() != self.piece_lengths.iter().sum::<u64>() {
            return Some(false);
        }
        let mut piece = Vec::new();
        let next_piece = |&length: &u64| {
            piece.clear();
            piece.reserve(length as usize);
            (&file).take(length).read_to_end(&mut piece).ok().map(|_| checksum(&piece))
        };
        let checksums: Vec<_> = self.piece_lengths.iter().map(next_piece).collect::<Option<_>>()?;
        Some(Digest::of(&checksums) == self.of_pieces)
    }
}

fn checksum(piece: &[u8]) -> Checksum {
    Checksum::of(piece, 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_bytes_match_whichever_pieces_were_observed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.spv");
        let pieces = ["one", "", "three"].map(|it| OutputPiece::Bytes(it.as_bytes().into()));
        let digests = PieceDigests::new(pieces.into());
        digests.observe(2, b"three");
        let product = digests.finish();
        assert_eq!(product.is_in(&path), None);
        for text in ["onethree", "Onethree", "onethreE", "onethre", "onethree!", ""] {
            std::fs::write(&path, text).unwrap();
            assert_eq!(product.is_in(&path), Some(text == "onethree"), "{text}");
        }
    }
}
