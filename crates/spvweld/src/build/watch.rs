//! `build --watch`: builds again whenever something that the build reads has changed, or
//! something that it wrote is gone.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use notify::RecommendedWatcher;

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
        let manifest = Manifest::parse(&read_text(path).unwrap_or_default(), path);
        let watch = watch_inputs(session, &manifest, path, sender.clone());
        watcher.replace(watch.context("cannot watch the inputs")?);
        session.reload_target();
        if let Some(manifest) = load_manifest(session, path) {
            builder.build(session, &manifest, path);
        }
        let _outputs =
            watch_outputs(&manifest, sender.clone()).context("cannot watch the outputs")?;
        let verdict = if session.finish(Ok(())) == Status::Success { "built" } else { "failed" };
        print_note("watching", &format!("{verdict} in {} ms", started.elapsed().as_millis()));
        wait(&changes)?;
        session.restart();
    }
}

fn watch_inputs(
    session: &Session,
    manifest: &Manifest,
    path: &Path,
    changes: Sender<()>,
) -> notify::Result<RecommendedWatcher> {
    let mut interest = Interest::default();
    interest.add_path(path);
    interest.add_manifest(manifest);
    for profile in session.options.target.iter().flat_map(|it| &it.files) {
        interest.add_path(profile);
    }
    interest.watch(move |_| _ = changes.send(()))
}

/// Reports a change when an output that exists now is gone. Other changes to an output do not
/// count, or else a tool that edits it in place and this build would set each other off for ever.
fn watch_outputs(manifest: &Manifest, changes: Sender<()>) -> notify::Result<RecommendedWatcher> {
    let outputs: Vec<PathBuf> = manifest.outputs().filter(|output| output.is_file()).collect();
    let mut interest = Interest::default();
    outputs.iter().for_each(|output| interest.add_path(output));
    let report_if_gone = move |_| {
        if outputs.iter().any(|output| !output.exists()) {
            _ = changes.send(());
        }
    };
    let watcher = interest.watch(report_if_gone.clone())?;
    // An output may have gone while the watch was being started.
    report_if_gone(Vec::new());
    Ok(watcher)
}

fn wait(changes: &Receiver<()>) -> Result<()> {
    changes.recv()?;
    let first = Instant::now();
    while changes.recv_timeout(QUIET_TIME).is_ok() && first.elapsed() < LONGEST_WAIT {}
    Ok(())
}
