//! An entry of `inputs`: a file, a folder or a glob.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use globset::{GlobBuilder, GlobMatcher};
use spvweld_diagnostics::Span;

use crate::files::{INPUT_SUFFIXES, Ignored, Listing, has_suffix, is_hidden};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// What the name of a folder stands for.
const ALL_INPUTS: &str = "**/*.{mlir,spv}";

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(super) span: Span,
    /// The part before the first wildcard, which is a folder, or else the file.
    base: PathBuf,
    rest: Option<Rest>,
}

#[derive(Clone, Debug)]
struct Rest {
    matcher: GlobMatcher,
    /// How far below the base a match can be, unless that has no end.
    depth: Option<usize>,
}

/// A pattern, and what it found on the disk.
#[derive(Debug)]
pub(crate) struct Search {
    pub(crate) pattern: Pattern,
    /// Of the pattern's base, with only the files that match.
    listing: Listing,
}

impl Search {
    /// The matches in sorted order, relative to the manifest's folder.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.listing.files.iter().map(|file| below(&self.pattern.base, file)).collect()
    }

    /// The base and each symbolic link below it: relative to the base, and as a path from the
    /// current folder. `folder` is the manifest's.
    pub(crate) fn entrances(&self, folder: &Path) -> impl Iterator<Item = (&Path, PathBuf)> {
        let base = within(folder, &self.pattern.base);
        let links = self.listing.links.iter().map(PathBuf::as_path);
        [Path::new("")].into_iter().chain(links).map(move |name| (name, below(&base, name)))
    }

    /// The folders in which a change of entries would change the matches.
    pub(crate) fn deciding_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let names_one_file = self.pattern.rest.is_none() && !self.listing.files.is_empty();
        match names_one_file {
            true => Vec::new(),
            false => self.listing.deciding_folders(&folder.join(&self.pattern.base)),
        }
    }
}

impl Pattern {
    pub(super) fn new(text: &str, span: Span, folder: &Path) -> Result<Pattern> {
        let parts = Path::new(text).components().filter(|part| *part != Component::CurDir);
        let parts: Vec<Component> = parts.collect();
        // A name that exists means itself, even with a bracket in it.
        let is_wild = |index: &usize| {
            parts[*index].as_os_str().to_string_lossy().contains(WILDCARDS)
                && !folder.join(PathBuf::from_iter(&parts[..=*index])).exists()
        };
        let (base, rest) = parts.split_at((0..parts.len()).find(is_wild).unwrap_or(parts.len()));
        let base = PathBuf::from_iter(base);
        let rest: Vec<_> = rest.iter().map(|part| part.as_os_str().to_string_lossy()).collect();
        let rest = match rest.join("/") {
            glob if !glob.is_empty() => Some(Rest::new(&glob)?),
            _ if within(folder, &base).is_dir() => Some(Rest::new(ALL_INPUTS)?),
            _ => None,
        };
        Ok(Pattern { span, base, rest })
    }

    /// Looks for the matches in `folder`, which is the manifest's.
    pub(super) fn search(self, folder: &Path) -> Result<Search> {
        let start = within(folder, &self.base);
        let mut listing = Listing::default();
        match &self.rest {
            Some(rest) if start.is_dir() => {
                listing = Listing::of(&start, Ignored::Include, rest.depth)?;
                listing.files.retain(|file| rest.matches(file));
            }
            Some(_) => {}
            None => listing.files.extend(start.exists().then(PathBuf::new)),
        }
        Ok(Search { pattern: self, listing })
    }

    pub(crate) fn reaches_subfolders(&self) -> bool {
        self.rest.as_ref().is_some_and(|rest| rest.depth != Some(1))
    }

    /// Whether a file at this path below the base would match. The empty path is the base itself.
    pub(super) fn matches_below_base(&self, path: &Path) -> bool {
        match &self.rest {
            Some(rest) => !is_hidden(path) && rest.matches(path),
            None => path.as_os_str().is_empty(),
        }
    }
}

impl Rest {
    fn new(glob: &str) -> Result<Rest> {
        let matcher = GlobBuilder::new(glob).literal_separator(true).build()?.compile_matcher();
        Ok(Rest { matcher, depth: (!glob.contains("**")).then(|| glob.split('/').count()) })
    }

    /// `.mlir` and `.spv` in a glob match these suffixes in either case.
    fn matches(&self, path: &Path) -> bool {
        let in_lower_case = |suffix: &&str| {
            has_suffix(path, suffix) && self.matcher.is_match(path.with_extension(suffix))
        };
        self.matcher.is_match(path) || INPUT_SUFFIXES.iter().any(in_lower_case)
    }
}

/// Like `join`, but the empty path adds no separator, with which `base` could only be a folder.
fn below(base: &Path, path: &Path) -> PathBuf {
    if path.as_os_str().is_empty() { base.to_owned() } else { base.join(path) }
}

/// Like `join`, but never the empty path, which the system does not take for the current folder.
fn within(folder: &Path, path: &Path) -> PathBuf {
    Path::new(".").join(folder).join(path)
}
