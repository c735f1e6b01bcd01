//! `build --watch`: builds again whenever something that the build reads has changed.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Builder;
use crate::Status;
use crate::files::read_text;
use crate::interest::Interest;
use crate::manifest::Manifest;
use crate::project::load_manifest;
use crate::session::Session;
use crate::streams::print_note;

/// A save is several events. It is over after this much quiet, or at the latest after the second.
const QUIET_TIME: Duration = Duration::from_millis(10);
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// Returns only if watching fails.
pub(crate) fn watch(session: &mut Session, builder: &mut Builder, path: &Path) -> Result<()> {
    let (sender, changes) = channel();
    let mut watcher = None;
    session.start_workers();
    loop {
        let started = Instant::now();
        // Watching starts before the build reads anything, so that no change falls in between. It
        // starts anew each round, since a watch ends with its folder.
        let sender = sender.clone();
        let watch = interest_of(path).watch(move |paths| drop(sender.send(paths)));
        watcher.replace(watch.context("cannot watch the inputs")?);
        if let Some(manifest) = load_manifest(session, path) {
            builder.build(session, &manifest, path);
        }
        let verdict = if session.finish(Ok(())) == Status::Success { "built" } else { "failed" };
        print_note("watching", &format!("{verdict} in {} ms", started.elapsed().as_millis()));
        wait(&changes)?;
        session.restart();
    }
}

fn interest_of(path: &Path) -> Interest {
    let mut interest = Interest::default();
    interest.add_path(path);
    interest.add_manifest(&Manifest::parse(&read_text(path).unwrap_or_default(), path));
    interest
}

fn wait(changes: &Receiver<Vec<PathBuf>>) -> Result<()> {
    changes.recv()?;
    let first = Instant::now();
    while changes.recv_timeout(QUIET_TIME).is_ok() && first.elapsed() < LONGEST_WAIT {}
    Ok(())
}
