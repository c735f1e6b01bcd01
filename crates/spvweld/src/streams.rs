//! Standard output and error. A reader that has gone away, as `head` does, is not an error.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::{Context, Result};

use crate::Status;

pub(crate) fn write_stdout(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    outcome_of_stdout(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

pub(crate) fn outcome_of_stdout(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// A failure is dropped, since there is nowhere left to report it.
pub(crate) fn write_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes one line to standard error. The label comes first, so that no user's text starts a line.
pub(crate) fn print_note(label: &'static str, text: &str) {
    write_stderr(&format!("{label}: {}\n", on_one_line(text)));
}

pub(crate) fn print_trouble(error: &anyhow::Error) -> Status {
    print_note("error", &format!("{error:#}"));
    Status::Trouble
}

/// Escapes control characters, with which a name could steer a terminal or forge a line of a log.
pub(crate) fn on_one_line(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let escape =
        |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(escape).collect::<String>().into()
}

/// `count` and `noun`, in the plural if need be.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
