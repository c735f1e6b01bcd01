//! Which file a path leads to, however it is spelled and whether the file exists yet or not.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::{is_stdout, is_stream};

/// As many symbolic links as Linux follows.
pub(super) const MAX_LINKS: usize = 40;

/// One spelling for all the paths that lead to a place, whether a file is there yet or not.
pub(crate) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| system_spelling(&Route::of(path).end))
}

/// The place of each symbolic link that `path` leads through, and then the [`identity`] of `path`.
pub(crate) fn places_on_the_way(path: &Path) -> Vec<PathBuf> {
    if let Ok(real) = path.canonicalize()
        && std::path::absolute(path).is_ok_and(|absolute| absolute == real)
    {
        return vec![real];
    }
    let Route { links, end } = Route::of(path);
    let place = |link: &PathBuf| Some(system_spelling(link.parent()?).join(link.file_name()?));
    links.iter().filter_map(place).chain([system_spelling(&end)]).collect()
}

/// Spells the part of `path` that exists as the system does, which may ignore case.
fn system_spelling(path: &Path) -> PathBuf {
    let respell = |ancestor: &Path| {
        let mut real = ancestor.canonicalize().ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    };
    path.ancestors().find_map(respell).unwrap_or_else(|| path.to_owned())
}

/// A path resolved one name at a time. Unlike `canonicalize`, this goes on past a missing name and
/// through a dangling link, as a write does once the missing folders have been made.
struct Route {
    links: Vec<PathBuf>,
    end: PathBuf,
}

impl Route {
    fn of(path: &Path) -> Route {
        let mut route = Route { links: Vec::new(), end: PathBuf::new() };
        route.follow(&std::env::current_dir().unwrap_or_default().join(path));
        route
    }

    fn follow(&mut self, path: &Path) {
        for part in path.components() {
            match part {
                Component::CurDir => continue,
                Component::ParentDir => drop(self.end.pop()),
                _ => self.end.push(part),
            }
            if self.links.len() < MAX_LINKS
                && let Ok(target) = fs::read_link(&self.end)
            {
                self.links.push(self.end.clone());
                self.end.pop();
                self.follow(&target);
            }
        }
    }
}

/// What is equal for all the names of one file, hard links included.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum FileId {
    /// A regular file's device and inode.
    #[cfg(unix)]
    Inode(u64, u64),
    /// The [`identity`] of a file that does not exist yet, or on a system without inodes.
    Place(PathBuf),
    /// Standard output, where that is not a regular file.
    Stdout,
}

impl FileId {
    /// Nothing for a device or a named pipe, in which a write replaces nothing.
    pub(super) fn of_output(path: &Path) -> Option<FileId> {
        match is_stdout(path) {
            true => FileId::of_stream(std::io::stdout()).or(Some(FileId::Stdout)),
            false => FileId::of_path(path),
        }
    }

    pub(super) fn of_input(path: &Path) -> Option<FileId> {
        if is_stream(path) { FileId::of_stream(std::io::stdin()) } else { FileId::of_path(path) }
    }

    fn of_path(path: &Path) -> Option<FileId> {
        // `missing/../a` is the file `a` as soon as `build` has made the folder.
        match path.metadata().or_else(|_| identity(path).metadata()) {
            Ok(metadata) if !metadata.is_file() => None,
            #[cfg(unix)]
            Ok(metadata) => Some(FileId::of_inode(&metadata)),
            _ => Some(FileId::Place(identity(path))),
        }
    }

    /// The regular file that a stream was redirected to or from.
    #[cfg(unix)]
    fn of_stream(stream: impl std::os::fd::AsFd) -> Option<FileId> {
        let metadata = fs::File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()?;
        metadata.is_file().then(|| FileId::of_inode(&metadata))
    }

    #[cfg(not(unix))]
    fn of_stream<Stream>(_: Stream) -> Option<FileId> {
        None
    }

    #[cfg(unix)]
    fn of_inode(metadata: &fs::Metadata) -> FileId {
        use std::os::unix::fs::MetadataExt;
        FileId::Inode(metadata.dev(), metadata.ino())
    }
}
