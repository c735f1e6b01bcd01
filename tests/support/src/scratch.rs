//! A temporary folder to run programs in.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Invocation, Outcome, Peer, files_below};

/// Names are relative to the folder, which is removed on drop.
pub struct Scratch {
    folder: TempDir,
    spvweld: PathBuf,
}

impl Scratch {
    pub fn new(spvweld: impl Into<PathBuf>) -> Scratch {
        let folder = TempDir::with_prefix("spvweld-").expect("a temporary folder can be made");
        Scratch { folder, spvweld: spvweld.into() }
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    /// Writes a file, and the folders on the way to it.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Scratch {
        let path = self.path(name);
        let parent = path.parent().expect("the file is in the folder");
        let written = fs::create_dir_all(parent).and_then(|()| fs::write(&path, contents));
        written.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        self
    }

    /// Copies all that is below `source` into the folder `name`.
    pub fn copy_folder(&self, source: &Path, name: impl AsRef<Path>) -> &Scratch {
        for file in files_below(source, "") {
            let relative = file.strip_prefix(source).expect("the file was found there");
            self.write(name.as_ref().join(relative), self.read(&file));
        }
        self
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(name);
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn read_text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(name)).expect("the file is text")
    }

    /// spvweld with the words of `arguments`, ready to take more or to be run in the folder.
    pub fn spvweld(&self, arguments: &str) -> Invocation {
        Invocation::new(&self.spvweld).words(arguments).in_folder(self.root())
    }

    /// Runs spvweld in the folder with the words of `arguments`.
    pub fn run(&self, arguments: &str) -> Outcome {
        self.spvweld(arguments).run()
    }

    /// Runs a peer in the folder with the words of `arguments`.
    pub fn run_peer(&self, peer: Peer, arguments: &str) -> Outcome {
        peer.with(arguments).in_folder(self.root()).run()
    }
}
