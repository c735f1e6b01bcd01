//! An entry of `inputs`: a file, a folder or a glob.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use globset::{GlobBuilder, GlobMatcher};
use spvweld_diagnostics::Span;

use crate::files::{Ignored, files_below, is_hidden};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// What the name of a folder stands for.
const ALL_INPUTS: &str = "**/*.{mlir,spv}";

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(super) span: Span,
    /// The part before the first wildcard, which is a folder, or else the file.
    pub(crate) base: PathBuf,
    rest: Option<Rest>,
}

#[derive(Clone, Debug)]
struct Rest {
    matcher: GlobMatcher,
    /// How far below the base a match can be, unless that has no end.
    depth: Option<usize>,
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

    /// The matches in sorted order, relative to `folder`.
    pub(super) fn files(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let start = within(folder, &self.base);
        let Some(rest) = &self.rest else {
            return Ok(start.exists().then(|| self.base.clone()).into_iter().collect());
        };
        if !start.is_dir() {
            return Ok(Vec::new());
        }
        let mut files = files_below(&start, Ignored::Include, rest.depth)?;
        files.retain(|file| rest.matcher.is_match(file));
        Ok(files.into_iter().map(|file| self.base.join(file)).collect())
    }

    pub(crate) fn reaches_subfolders(&self) -> bool {
        self.rest.as_ref().is_some_and(|rest| rest.depth != Some(1))
    }

    /// Whether a file at this path below the base would match. The empty path is the base itself.
    pub(crate) fn matches_below_base(&self, path: &Path) -> bool {
        match &self.rest {
            Some(rest) => !is_hidden(path) && rest.matcher.is_match(path),
            None => path.as_os_str().is_empty(),
        }
    }
}

impl Rest {
    fn new(glob: &str) -> Result<Rest> {
        let matcher = GlobBuilder::new(glob).literal_separator(true).build()?.compile_matcher();
        Ok(Rest { matcher, depth: (!glob.contains("**")).then(|| glob.split('/').count()) })
    }
}

/// Like `join`, but never the empty path, which the system does not take for the current folder.
fn within(folder: &Path, path: &Path) -> PathBuf {
    Path::new(".").join(folder).join(path)
}
