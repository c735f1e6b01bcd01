//! Reads and hashes the inputs of a build.
//!
//! Most inputs have their objects in the cache, so their text is needed only for its digest. Keeping
//! it would take more fresh memory than all the rest, so it is dropped, and read again on demand.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use rustc_hash::FxHashMap;
use spvweld_db::{Contents, DeferredText, File};

use super::digest::Digest;
use crate::files::{self, Loaded};
use crate::session::Session;

#[derive(Default)]
pub(super) struct BuildInputs {
    digests: FxHashMap<File, Digest>,
    /// A file whose text was no longer the same when it was read again.
    changed: Arc<OnceLock<PathBuf>>,
}

impl BuildInputs {
    pub(super) fn load(session: &mut Session, paths: &[PathBuf], defers_text: bool) -> BuildInputs {
        let mut inputs = BuildInputs::default();
        if !session.prepare_to_read(paths) {
            return inputs;
        }
        let read = session.map("read", paths, |_, path| inputs.read(path, defers_text));
        for (path, read) in paths.iter().zip(read) {
            let digest = read.as_ref().ok().map(|(_, digest)| *digest);
            inputs.digests.extend(session.store(path, read.map(|(loaded, _)| loaded)).zip(digest));
        }
        inputs
    }

    pub(super) fn digest(&self, file: File) -> Digest {
        self.digests[&file]
    }

    /// An input that has changed under the build. Nothing may be stored under its digest.
    pub(super) fn changed(&self) -> Option<&Path> {
        self.changed.get().map(PathBuf::as_path)
    }

    fn read(&self, path: &Path, defers_text: bool) -> Result<(Loaded, Digest)> {
        let mut loaded = files::load(path)?;
        let digest = Digest::of_contents(&loaded.contents);
        // A pipe cannot be read twice.
        if defers_text && matches!(loaded.contents, Contents::Text(_)) && path.is_file() {
            let (path, changed) = (path.to_owned(), Arc::clone(&self.changed));
            loaded.contents = Contents::Deferred(DeferredText::new(move || {
                let again = files::load(&path).ok().map(|it| it.contents);
                match again.filter(|it| Digest::of_contents(it) == digest) {
                    Some(Contents::Text(text)) => text,
                    _ => {
                        changed.get_or_init(|| path);
                        Arc::default()
                    }
                }
            }));
        }
        Ok((loaded, digest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_changes_before_it_is_read_again_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        let (path, inputs) = (folder.path().join("a.mlir"), BuildInputs::default());
        std::fs::write(&path, "module {}").unwrap();
        let [early, late] = [(); 2].map(|()| match inputs.read(&path, true).unwrap().0.contents {
            Contents::Deferred(text) => text,
            other => panic!("{other:?} was kept"),
        });
        assert_eq!((early.get().as_str(), inputs.changed()), ("module {}", None));
        std::fs::write(&path, "module { }").unwrap();
        assert_eq!((late.get().as_str(), inputs.changed()), ("", Some(&*path)));
    }
}
