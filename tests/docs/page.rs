//! A page of the manual, divided into fenced blocks and prose.

use std::ops::Range;
use std::path::{Path, PathBuf};

use test_support::{files_below, project_root};

pub(super) struct Page {
    pub(super) path: PathBuf,
    pub(super) lines: Vec<String>,
}

pub(super) struct Block<'a> {
    /// What follows the opening fence, such as `sh` or `mlir file=a.mlir`.
    pub(super) info: &'a str,
    /// The indices of the lines between the fences.
    pub(super) lines: Range<usize>,
}

impl Page {
    pub(super) fn all() -> Vec<Page> {
        let mut paths = files_below(&project_root().join("docs"), ".md");
        paths.extend(["README.md", "CHANGELOG.md"].map(PathBuf::from));
        paths.iter().map(Page::read).collect()
    }

    pub(super) fn read(path: impl AsRef<Path>) -> Page {
        let path = project_root().join(path);
        let lines = std::fs::read_to_string(&path).unwrap().lines().map(str::to_owned).collect();
        Page { path, lines }
    }

    pub(super) fn blocks(&self) -> Vec<Block<'_>> {
        let lines = self.lines.iter().enumerate();
        let fences: Vec<_> =
            lines.filter_map(|(index, line)| Some((index, line.strip_prefix("```")?))).collect();
        let (pairs, unclosed) = fences.as_chunks();
        assert!(unclosed.is_empty(), "{}: a block is not closed", self.path.display());
        pairs
            .iter()
            .map(|&[(start, info), (end, _)]| Block { info, lines: start + 1..end })
            .collect()
    }

    /// The contents of the first block of `language`.
    pub(super) fn first_block(&self, language: &str) -> String {
        let is_wanted = |it: &Block| it.info.split(' ').next() == Some(language);
        self.text(self.blocks().into_iter().find(is_wanted).expect("the page has one").lines)
    }

    pub(super) fn text(&self, lines: Range<usize>) -> String {
        self.lines[lines].iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// The lines outside blocks.
    pub(super) fn prose(&self) -> impl Iterator<Item = &str> {
        let blocks = self.blocks();
        let is_prose = move |index: &usize| !blocks.iter().any(|it| it.lines.contains(index));
        (0..self.lines.len()).filter(is_prose).map(|index| self.lines[index].as_str())
    }
}
