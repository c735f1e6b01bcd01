//! Turns the paths of a command line into a list of files.

use std::path::{Path, PathBuf, is_separator};

use anyhow::{Context, Result, ensure};

/// The suffixes of the files that a folder stands for.
pub(crate) const INPUT_SUFFIXES: &[&str] = &["mlir", "spv"];

/// What a search of a folder does with the files that `.gitignore` and `.ignore` list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ignored {
    /// For a folder that the user named, which may well hold build products.
    Include,
    Skip,
}

/// `paths`, with each folder replaced by the files below it that have one of `suffixes`, sorted.
/// Hidden files are left out. A folder that has none is an error, so that a slip is not a pass.
pub(crate) fn find_inputs(
    paths: &[PathBuf],
    suffixes: &[&str],
    ignored: Ignored,
) -> Result<Vec<PathBuf>> {
    let streams = paths.iter().filter(|path| super::is_stream(path)).count();
    ensure!(streams < 2, "standard input can be read only once");
    let mut found = Vec::with_capacity(paths.len());
    for path in paths {
        if super::is_stream(path) || !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let mut files = files_below(path, ignored, None)?;
        files.retain(|file| file.extension().is_some_and(|it| suffixes.iter().any(|s| it == *s)));
        let kinds = suffixes.join(" or .");
        ensure!(!files.is_empty(), "there is no .{kinds} file in `{}`", path.display());
        let folder = path.strip_prefix(".").unwrap_or(path);
        found.extend(files.into_iter().map(|file| folder.join(file)));
    }
    Ok(found)
}

/// Every file that is not hidden, down to `depth` levels below `folder`: relative to it, sorted.
pub(crate) fn files_below(
    folder: &Path,
    ignored: Ignored,
    depth: Option<usize>,
) -> Result<Vec<PathBuf>> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(ignored == Ignored::Skip).git_global(false).require_git(false);
    let mut files = Vec::new();
    for entry in walk.hidden(true).follow_links(true).max_depth(depth).build() {
        let path = match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => continue,
            Ok(entry) => entry.into_path(),
            // A dangling link is trouble only if it turns out to be an input.
            Err(ignore::Error::WithPath { path, .. }) if !path.exists() => path,
            // A link back up leads to nothing new.
            Err(error) if error.io_error().is_none() => continue,
            Err(error) => {
                return Err(error).with_context(|| format!("cannot list `{}`", folder.display()));
            }
        };
        files.extend(path.strip_prefix(folder).map(Path::to_owned));
    }
    files.sort_by_cached_key(|file| sort_key(file));
    Ok(files)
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
