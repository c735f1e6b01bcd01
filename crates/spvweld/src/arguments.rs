//! Expands each `@FILE` of the command line into the arguments that the file lists, one a line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::files::read_text;

pub(crate) struct Arguments {
    pub(crate) values: Vec<OsString>,
    /// The files that were read, on which an output depends.
    pub(crate) response_files: Vec<PathBuf>,
}

impl Arguments {
    pub(crate) fn expand(given: impl IntoIterator<Item = OsString>) -> Result<Arguments> {
        let mut arguments = Arguments { values: Vec::new(), response_files: Vec::new() };
        let mut only_paths_follow = false;
        for argument in given {
            only_paths_follow |= argument == "--";
            match argument.to_str().and_then(|text| text.strip_prefix('@')) {
                Some(path) if !only_paths_follow => arguments.read(Path::new(path))?,
                _ => arguments.values.push(argument),
            }
        }
        Ok(arguments)
    }

    fn read(&mut self, path: &Path) -> Result<()> {
        let text = read_text(path).context("a response file is unusable")?;
        for (index, line) in text.lines().map(str::trim).enumerate() {
            // Taken whole, `-o out.spv` would write a file whose name starts with a space.
            let name = line.split_once('=').map_or(line, |(name, _)| name);
            if name.starts_with('-') && name.contains(char::is_whitespace) {
                let place = format!("{}:{}", path.display(), index + 1);
                bail!("{place}: `{line}` is more than one argument; give each a line of its own");
            }
            if !line.is_empty() {
                self.values.push(line.into());
            }
        }
        self.response_files.push(path.to_owned());
        Ok(())
    }
}
