//! Prints diagnostics. This is the only place where they become text.

mod github;
mod human;
mod json;
mod place;
mod sarif;

use anyhow::Result;
use rustc_hash::FxHashSet;
use spvweld_db::{Database, Location, parallel_map};
use spvweld_diagnostics::{Diagnostic, Severity};

pub(crate) use self::json::{JsonPlace, place as json_place};
pub(crate) use self::place::Place;
use crate::streams::{counted, print_note, write_stderr, write_stdout};

/// How many diagnostics a worker renders at a time.
const BATCH: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Source excerpts, on standard error
    #[default]
    Human,
    /// One object a line
    Json,
    /// One SARIF 2.1.0 log
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Default)]
pub(crate) struct Report {
    diagnostics: Vec<Diagnostic<Location>>,
    /// Standard output carries the command's result, so every format goes to standard error.
    pub(crate) stdout_is_taken: bool,
}

impl Report {
    pub(crate) fn extend(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic<Location>>) {
        self.diagnostics.extend(diagnostics);
    }

    /// Adds each diagnostic once, however many link groups found it.
    pub(crate) fn extend_unique(&mut self, diagnostics: Vec<Diagnostic<Location>>) {
        let mut seen = FxHashSet::default();
        self.extend(diagnostics.iter().filter(|&found| seen.insert(found)).cloned());
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub(crate) fn print(&self, db: &Database, format: Format) -> Result<()> {
        let texts = match format {
            Format::Human => {
                self.print_human(db);
                return Ok(());
            }
            Format::Json => self.render_each(db, json::render),
            Format::Github => self.render_each(db, github::render),
            Format::Sarif => vec![sarif::render(db, &self.diagnostics)],
        };
        for text in texts {
            match self.stdout_is_taken {
                true => write_stderr(&text),
                false => write_stdout(text.as_bytes())?,
            }
        }
        Ok(())
    }

    fn print_human(&self, db: &Database) {
        if self.diagnostics.is_empty() {
            return;
        }
        let renderer = human::renderer();
        for text in self.render_each(db, |db, found| human::render(db, &renderer, found)) {
            write_stderr(&text);
        }
        let count = |severity, noun| {
            let count = self.diagnostics.iter().filter(|it| it.severity == severity).count();
            (count > 0).then(|| counted(count, noun))
        };
        let counts = [count(Severity::Error, "error"), count(Severity::Warning, "warning")];
        let counts: Vec<String> = counts.into_iter().flatten().collect();
        if !counts.is_empty() {
            print_note("spvweld", &counts.join(", "));
        }
    }

    fn render_each(
        &self,
        db: &Database,
        render: impl Fn(&Database, &Diagnostic<Location>) -> String + Sync,
    ) -> Vec<String> {
        let batches: Vec<_> = self.diagnostics.chunks(BATCH).collect();
        parallel_map(db, &batches, |db, batch| batch.iter().map(|it| render(db, it)).collect())
    }
}

/// The message, and under it the help, for the formats that have one field for both.
fn message_with_help(diagnostic: &Diagnostic<Location>) -> String {
    match &diagnostic.help {
        Some(help) => format!("{}\nhelp: {help}", diagnostic.message),
        None => diagnostic.message.clone(),
    }
}
