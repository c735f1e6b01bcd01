//! Checks any number of files in the memory of a few.
//!
//! A database keeps all that it has computed, and a check never asks about a file again. Memory that
//! the process has not touched yet is slow, so each file is checked in a database that is soon replaced.
//! The session's own database gets only the files that have diagnostics, or that share a limit.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use rustc_hash::FxHashSet;
use spvweld_db::{Database, File, Location, Position, check_alone};
use spvweld_diagnostics::Diagnostic;
use spvweld_spec::Target;

use crate::files::{self, Loaded};
use crate::session::Session;

/// A function that many files have in common is verified once for this many of them.
const FILES_PER_DATABASE: usize = 16;

/// Reads and checks `paths`, and reports what is found.
pub(crate) fn check_files(session: &mut Session, paths: &[PathBuf]) {
    if paths.len() <= FILES_PER_DATABASE {
        let files = session.load(paths);
        return session.check(&files);
    }
    if !session.prepare_to_read(paths) {
        return;
    }
    let (settings, databases) = (session.settings(), Databases::default());
    let kept = session.map("check", paths, |_, path| {
        databases.lend(|db| load_and_check(db, path, settings.target()))
    });
    // The process is about to end, which frees them sooner.
    std::mem::forget(databases);

    let store = |(path, kept): (&PathBuf, Option<Kept>)| {
        let Kept { loaded, found } = kept?;
        Some((session.store(path, loaded)?, found))
    };
    let stored: Vec<_> = paths.iter().zip(kept).filter_map(store).collect();
    let unchecked: Vec<_> = stored.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect();
    session.db.share_limits(FxHashSet::from_iter(unchecked.iter().copied()));
    let mut found_together = session.diagnose(&unchecked).into_iter();
    session.add_diagnostics(stored.into_iter().flat_map(|(file, found)| {
        let locate =
            |it: Diagnostic<Position>| it.map_places(|position| Location { file, position });
        match found {
            Some(found) => found.into_iter().map(locate).collect(),
            None => found_together.next().expect("each unchecked file has been diagnosed"),
        }
    }));
}

/// A file that is not known to be clean.
struct Kept {
    loaded: Result<Loaded>,
    /// `None` if it has to be checked beside the others with which it shares a limit.
    found: Option<Vec<Diagnostic<Position>>>,
}

fn load_and_check(db: &Database, path: &Path, target: Option<&Target>) -> Option<Kept> {
    let loaded = files::load(path);
    let found = loaded.as_ref().ok().and_then(|loaded| {
        let file = File::new(db, files::display(path), loaded.contents.clone());
        let found = check_alone(db, file, target)?;
        Some(found.into_iter().map(|it| it.map_places(|place| place.position)).collect())
    });
    (!found.as_ref().is_some_and(Vec::is_empty)).then_some(Kept { loaded, found })
}

/// The databases that no thread is using, each with the number of files in it.
#[derive(Default)]
struct Databases(Mutex<Vec<(Database, usize)>>);

impl Databases {
    fn lend<T>(&self, check_one_file: impl FnOnce(&Database) -> T) -> T {
        let idle = || self.0.lock().expect("pushing and popping do not panic");
        let last = idle().pop();
        let (db, count) = last.filter(|it| it.1 < FILES_PER_DATABASE).unwrap_or_default();
        let result = check_one_file(&db);
        idle().push((db, count + 1));
        result
    }
}
