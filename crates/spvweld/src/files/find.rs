//! Turns the paths of a command line into a list of files.

use std::path::{Path, PathBuf, is_separator};

use anyhow::{Context, Result, ensure};

use super::{Dependencies, identity, is_hidden};

/// The suffixes of the files that a folder stands for.
pub(crate) const INPUT_SUFFIXES: &[&str] = &["mlir", "spv", "spvasm"];

/// The same for a link. A folder often holds a binary beside its disassembly.
pub(crate) const LINKED_SUFFIXES: &[&str] = &["mlir", "spv"];

/// Sources that a compiler turns into binaries.
pub(crate) const SHADER_SUFFIXES: &[&str] = &[
    "comp", "vert", "frag", "geom", "tesc", "tese", "mesh", "task", "rgen", "rchit", "rahit",
    "rmiss", "rint", "rcall", "glsl", "hlsl", "slang",
];

/// What a search of a folder does with the files that `.gitignore` and `.ignore` list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ignored {
    /// For a folder that the user named, which may well hold build products.
    Include,
    Skip,
}

/// Whether the name ends in a dot and `suffix`, in either case.
pub(crate) fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(suffix))
}

/// `paths`, with each folder replaced by the files below it that have one of `suffixes`, sorted.
/// Hidden files are left out. A folder that has none is an error, so that a slip is not a pass.
pub(crate) fn find_inputs(
    paths: &[PathBuf],
    suffixes: &[&str],
    ignored: Ignored,
) -> Result<Vec<PathBuf>> {
    Ok(search_inputs(paths, suffixes, ignored)?.files)
}

/// Like [`find_inputs`], but also gives the folders that were searched.
pub(crate) fn search_inputs(
    paths: &[PathBuf],
    suffixes: &[&str],
    ignored: Ignored,
) -> Result<Dependencies> {
    let streams = paths.iter().filter(|path| super::is_stream(path)).count();
    ensure!(streams < 2, "standard input can be read only once");
    let mut found = Dependencies::default();
    for path in paths {
        if super::is_stream(path) || !path.is_dir() {
            found.files.push(path.clone());
            continue;
        }
        let mut listing = Listing::of(path, ignored, None)?;
        listing.files.retain(|file| suffixes.iter().any(|suffix| has_suffix(file, suffix)));
        let kinds = suffixes.join(" or .");
        ensure!(!listing.files.is_empty(), "there is no .{kinds} file in `{}`", path.display());
        let folder = path.strip_prefix(".").unwrap_or(path);
        found.files.extend(listing.files.iter().map(|file| folder.join(file)));
        found.folders.extend(listing.deciding_folders(folder));
    }
    Ok(found)
}

/// What is below a folder and is not hidden. The paths are relative to the folder, and sorted.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    pub(crate) files: Vec<PathBuf>,
    /// The symbolic links, whether they lead to a file, to a folder or to nothing.
    pub(crate) links: Vec<PathBuf>,
    /// The folders whose entries were read. The empty path is the folder itself.
    folders: Vec<PathBuf>,
}

impl Listing {
    /// Lists down to `depth` levels below `folder`, and follows symbolic links.
    pub(crate) fn of(folder: &Path, ignored: Ignored, depth: Option<usize>) -> Result<Listing> {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(ignored == Ignored::Skip).git_global(false).require_git(false);
        let mut listing = Listing::default();
        let below = |path: &Path| path.strip_prefix(folder).ok().map(Path::to_owned);
        for entry in walk.hidden(true).follow_links(true).max_depth(depth).build() {
            match entry {
                Ok(entry) => {
                    if entry.path_is_symlink() && entry.depth() > 0 {
                        listing.links.extend(below(entry.path()));
                    }
                    if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
                        listing.files.extend(below(entry.path()));
                    } else if Some(entry.depth()) != depth {
                        listing.folders.extend(below(entry.path()));
                    }
                }
                // A dangling link is trouble only if it turns out to be an input. The walk gives
                // hidden ones too, such as the lock `.#a.mlir` that Emacs keeps during an edit.
                Err(ignore::Error::WithPath { path, .. }) if !path.exists() => {
                    let link = below(&path).filter(|link| !is_hidden(link));
                    listing.links.extend(link.clone());
                    listing.files.extend(link);
                }
                // A link back up leads to nothing new.
                Err(error) if error.io_error().is_none() => {}
                Err(error) => {
                    let folder = folder.display();
                    return Err(error).with_context(|| format!("cannot list `{folder}`"));
                }
            }
        }
        for paths in [&mut listing.files, &mut listing.links, &mut listing.folders] {
            paths.sort_by_cached_key(|path| sort_key(path));
        }
        Ok(listing)
    }

    /// The folders in which a new, removed or renamed entry would change this listing of `folder`.
    /// For a place that is missing, that is the folder in which it would appear.
    pub(crate) fn deciding_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let nearest_folder = |path: &Path| {
            path.ancestors().find(|it| Path::new(".").join(it).is_dir()).map(Path::to_owned)
        };
        let mut folders: Vec<_> = self.folders.iter().map(|it| folder.join(it)).collect();
        if folders.is_empty() {
            folders.extend(nearest_folder(folder));
        }
        let dangling = self.links.iter().map(|it| folder.join(it)).filter(|it| !it.exists());
        folders.extend(dangling.filter_map(|link| nearest_folder(&identity(&link))));
        folders
    }
}

/// Gives the order of `Path` itself, which takes both paths apart for each comparison.
fn sort_key(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    bytes.map(|&byte| if is_separator(byte.into()) { 0 } else { byte }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_comes_before_a_longer_name() {
        let paths = ["a/z", "a b/a", "a-b", "a.mlir", "a0", "é"].map(Path::new);
        assert!(paths.is_sorted() && paths.is_sorted_by_key(|path| sort_key(path)));
    }
}
