//! The disk cache: a folder of entries, each a checksum and then its payload.
//!
//! It can only ever cost time. The checksum is seeded with the entry's name, so an entry that is
//! cut short, changed or under another's name is a miss. Entries appear by renaming, so processes
//! share the folder without locks. A file's time says when it was last used, and decides nothing
//! but the order of eviction.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use rustc_hash::FxBuildHasher;

use super::digest::{Checksum, Digest};
use crate::files::reserve_blocks;

/// Follows the key in the name of an entry, finished or not. No other file is ever removed.
const SUFFIX: &str = ".spvweld";

/// What even the smallest entry takes up on a disk.
const BLOCK_BYTES: u64 = 4096;

pub(super) struct Cache {
    folder: PathBuf,
    limit_bytes: u64,
    /// What this process has added, in whole blocks.
    written_bytes: AtomicU64,
    /// The first failure to write.
    failure: OnceLock<io::Error>,
}

impl Cache {
    pub(super) fn open(folder: PathBuf, limit_bytes: u64) -> Cache {
        let cache =
            Cache { folder, limit_bytes, written_bytes: 0.into(), failure: OnceLock::new() };
        if !cache.folder.exists() {
            let created = fs::create_dir_all(&cache.folder);
            cache.note(created.and_then(|()| fs::write(cache.folder.join(".gitignore"), "*\n")));
        }
        cache
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    /// What `decode` makes of the payload, if there is a sound entry.
    pub(super) fn get<T>(&self, key: Digest, decode: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let path = self.folder.join(name(key));
        let metadata =
            path.metadata().ok().filter(|it| it.is_file() && it.len() <= self.limit_bytes)?;
        let file = File::open(path).ok()?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        (&file).take(metadata.len()).read_to_end(&mut bytes).ok()?;
        let (stored, payload) = bytes.split_first_chunk()?;
        if checksum(key, payload) != Checksum(*stored) {
            return None;
        }
        mark_used(&file);
        decode(payload)
    }

    pub(super) fn put(&self, key: Digest, payload: &[u8]) {
        let length = (size_of::<Checksum>() + payload.len()) as u64;
        let write = || {
            let name = name(key);
            let create = |path: &Path| File::create_new(path);
            let mut temporary =
                tempfile::Builder::new().prefix(&name).make_in(&self.folder, create)?;
            reserve_blocks(temporary.as_file(), length);
            temporary.write_all(&checksum(key, payload).0)?;
            temporary.write_all(payload)?;
            temporary.persist(self.folder.join(name)).map(drop).map_err(|failure| failure.error)
        };
        self.note(write());
        self.written_bytes.fetch_add(in_blocks(length), Ordering::Relaxed);
    }

    /// Counts an entry as used, without reading it.
    pub(super) fn touch(&self, key: Digest) {
        let path = self.folder.join(name(key));
        if let Some(Ok(file)) = path.is_file().then(|| File::open(path)) {
            mark_used(&file);
        }
    }

    /// Each entry, with its last use and its size.
    fn entries(&self) -> impl Iterator<Item = (SystemTime, u64, fs::DirEntry)> {
        let listing = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let listing = listing.filter(|entry| entry.file_name().to_str().is_some_and(is_entry));
        listing.filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, in_blocks(metadata.len()), entry))
        })
    }

    /// What the entries take up. It may be asked while others are being written.
    pub(super) fn size(&self) -> u64 {
        self.entries().map(|(_, size, _)| size).sum()
    }

    /// Removes the entries that were used longest ago, until the rest are within the limit. An
    /// `earlier_size` that leaves room for all that has been written spares it a look at them.
    pub(super) fn trim(&self, earlier_size: u64) {
        if earlier_size + self.written_bytes.load(Ordering::Relaxed) <= self.limit_bytes {
            return;
        }
        let mut entries: Vec<_> = self.entries().collect();
        entries.sort_unstable_by_key(|(used, ..)| std::cmp::Reverse(*used));
        let mut total = 0;
        for (_, size, entry) in entries {
            total += size;
            if total > self.limit_bytes {
                // Another process may have been quicker.
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn note(&self, result: io::Result<()>) {
        if let Err(error) = result {
            self.failure.get_or_init(|| error);
        }
    }
}

fn checksum(key: Digest, payload: &[u8]) -> Checksum {
    Checksum::of(payload, FxBuildHasher.hash_one(key))
}

fn in_blocks(bytes: u64) -> u64 {
    bytes.next_multiple_of(BLOCK_BYTES)
}

fn name(key: Digest) -> String {
    format!("{}{SUFFIX}", key.0)
}

fn is_entry(name: &str) -> bool {
    name.split_once(SUFFIX).is_some_and(|(key, _)| blake3::Hash::from_hex(key).is_ok())
}

/// In a read-only cache this fails, and there nothing is evicted either.
fn mark_used(file: &File) {
    let _ = file.set_modified(SystemTime::now());
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn read(cache: &Cache, key: u8) -> Option<Vec<u8>> {
        cache.get(Digest::of(&key), |payload| Some(payload.to_vec()))
    }

    #[test]
    fn any_damage_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path().into(), 1 << 20);
        cache.put(Digest::of(&1u8), b"payload");
        assert_eq!(read(&cache, 1).unwrap(), b"payload");
        let path = folder.path().join(name(Digest::of(&1u8)));
        let sound = fs::read(&path).unwrap();
        for index in 0..sound.len() {
            let mut flipped = sound.clone();
            flipped[index] ^= 1;
            for damaged in [&flipped[..], &sound[..index]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(read(&cache, 1), None);
            }
        }
        fs::write(folder.path().join(name(Digest::of(&2u8))), sound).unwrap();
        assert_eq!(read(&cache, 2), None);
    }

    #[test]
    fn trimming_keeps_what_was_used_last_and_what_is_not_an_entry() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path().into(), 2 * BLOCK_BYTES);
        fs::write(folder.path().join("notes.spvweld"), [0; 20_000]).unwrap();
        for key in 0..4u8 {
            cache.put(Digest::of(&key), &[key]);
            let file = File::open(folder.path().join(name(Digest::of(&key)))).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(key.into())).unwrap();
        }
        read(&cache, 0).unwrap();
        cache.trim(0);
        assert_eq!([0, 1, 2, 3].map(|key| read(&cache, key).is_some()), [true, false, false, true]);
        assert!(folder.path().join("notes.spvweld").exists());
    }
}
