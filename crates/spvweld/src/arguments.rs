//! Expands each `@FILE` of the command line into the arguments that the file lists, one a line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::files::{INPUT_SUFFIXES, has_suffix, read_text};

/// The quotes of shells, and those that a word processor puts in their place, each with its closing one.
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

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
        for (index, line) in
            text.replace("\r\n", "\n").split(['\n', '\r']).map(str::trim).enumerate()
        {
            if let Some(mistake) = shell_syntax_in(line) {
                bail!("{}:{}: `{line}` {mistake}", path.display(), index + 1);
            }
            if !line.is_empty() {
                self.values.push(line.into());
            }
        }
        self.response_files.push(path.to_owned());
        Ok(())
    }
}

/// What is wrong with a line that was written as for a shell. Taken as it stands, such a line would
/// name a file with quotes or options in its name, and an old output would stay in use.
fn shell_syntax_in(line: &str) -> Option<&'static str> {
    let (option, value) = match line.strip_prefix('-') {
        Some(_) => line.split_at(line.find(['=', '"', '\'', '“', '‘']).unwrap_or(line.len())),
        None => ("", line),
    };
    let value = value.strip_prefix('=').unwrap_or(value);
    let is_bare_name = || !option.is_empty() || !Path::new(line).exists();
    let is_quoted = |(open, close): (char, char)| {
        // An apostrophe is common inside a name, and other quotes are not.
        let is_inside = open != '\'' && value.contains(open) && is_bare_name();
        (value.starts_with(open) || is_inside)
            && value.split_once(open).is_some_and(|it| it.1.contains(close))
    };
    let is_option = |word: &str| {
        word.trim_start_matches('-').starts_with(char::is_alphabetic) && word.starts_with('-')
    };
    let is_file = |word: &str| INPUT_SUFFIXES.iter().any(|it| has_suffix(Path::new(word), it));
    let words: Vec<_> = value.split_whitespace().collect();
    let has_several = words.windows(2).any(|pair| is_file(pair[0]) || is_option(pair[1]));
    if option.contains(char::is_whitespace) || has_several && is_bare_name() {
        Some("is more than one argument; give each a line of its own")
    } else if QUOTES.into_iter().any(is_quoted) {
        Some("has quotes, which a response file does not take; write one bare argument a line")
    } else {
        None
    }
}
