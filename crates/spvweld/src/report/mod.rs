//! Prints diagnostics. This is the only place where they become text.

mod causes;
mod github;
mod human;
mod json;
mod place;
mod sarif;

use anyhow::{Error, Result};
use rustc_hash::FxHashSet;
use spvweld_db::{Database, Location, parallel_map};
use spvweld_diagnostics::{Diagnostic, Severity};

pub(crate) use self::json::JsonPlace;
pub(crate) use self::place::Places;
use crate::fix::is_fixable;
use crate::streams::{counted, print_note, write_stderr, write_stdout};

/// How many diagnostics a worker renders at a time.
const BATCH: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Source excerpts, on standard error
    #[default]
    Human,
    /// One JSON object for each diagnostic, each on its own line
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
    /// The command takes `--fix`, and was run without it.
    pub(crate) offers_fix: bool,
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

    /// `troubles` are what kept the run from being complete. The caller prints them for people.
    pub(crate) fn print(&self, db: &Database, format: Format, troubles: &[Error]) -> Result<()> {
        let places = || Places::at(db, self.diagnostics.iter().flat_map(locations_of));
        let texts = match format {
            Format::Human => {
                self.print_human(db);
                return Ok(());
            }
            Format::Json => {
                let places = places();
                let mut texts =
                    render_each(db, &self.diagnostics, |found| json::render(&places, found));
                texts.extend(troubles.iter().map(json::render_trouble));
                texts
            }
            Format::Github => {
                let places = places();
                let mut texts =
                    render_each(db, &self.diagnostics, |found| github::render(&places, found));
                texts.extend(troubles.iter().map(github::render_trouble));
                texts
            }
            Format::Sarif => {
                vec![sarif::render(&places(), &self.diagnostics, troubles, !self.stdout_is_taken)]
            }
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
        let causes = causes::gather(db, &self.diagnostics);
        let repeats = causes.iter().flat_map(|it| &it.repeats).flat_map(|it| &it.places);
        let shown = causes.iter().flat_map(|it| locations_of(it.first));
        let places = Places::at(db, shown.chain(repeats.copied())).with_disassemblers();
        for text in render_each(db, &causes, |cause| human::render(&places, &renderer, cause)) {
            write_stderr(&text);
        }
        let fixable =
            self.diagnostics.iter().filter(|it| self.offers_fix && is_fixable(it)).count();
        if fixable > 0 {
            print_note("help", &format!("`--fix` can mend {}", counted(fixable, "problem")));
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
}

fn locations_of(found: &Diagnostic<Location>) -> impl Iterator<Item = &Location> {
    found.related.iter().map(|related| &related.place).chain([&found.place])
}

fn render_each<T: Sync>(
    db: &Database,
    all: &[T],
    render: impl Fn(&T) -> String + Sync,
) -> Vec<String> {
    let batches: Vec<_> = all.chunks(BATCH).collect();
    parallel_map(db, &batches, |_, batch| batch.iter().map(&render).collect())
}

/// The message, and under it the help, for the formats that have one field for both.
fn message_with_help(diagnostic: &Diagnostic<Location>) -> String {
    match &diagnostic.help {
        Some(help) => format!("{}\nhelp: {help}", diagnostic.message),
        None => diagnostic.message.clone(),
    }
}
