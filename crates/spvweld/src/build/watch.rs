//! `build --watch`: builds again whenever something that the build reads has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::FxHashSet;

use super::Builder;
use crate::Status;
use crate::files::{identity, is_hidden, read_text};
use crate::manifest::{Manifest, Pattern};
use crate::project::load_manifest;
use crate::session::Session;
use crate::streams::print_note;

/// A save is several events. It is over after this much quiet, or at the latest after the second.
const QUIET_TIME: Duration = Duration::from_millis(10);
const LONGEST_WAIT: Duration = Duration::from_millis(500);

type Notice = notify::Result<Event>;

/// Returns only if watching fails.
pub(crate) fn watch(session: &mut Session, builder: &mut Builder, path: &Path) -> Result<()> {
    let (sender, notices) = channel();
    let mut watcher = None;
    session.start_workers();
    loop {
        let started = Instant::now();
        // Watching starts before the build reads anything, so that no change falls in between. It
        // starts anew each round, since a watch ends with its folder.
        let interest = Interest::new(path);
        watcher.replace(interest.watch(sender.clone()).context("cannot watch the inputs")?);
        if let Some(manifest) = load_manifest(session, path) {
            builder.build(session, &manifest, path);
        }
        let verdict = if session.finish(Ok(())) == Status::Success { "built" } else { "failed" };
        print_note("watching", &format!("{verdict} in {} ms", started.elapsed().as_millis()));
        interest.wait(&notices)?;
        session.restart();
    }
}

/// The places where a change matters, by their identities.
struct Interest {
    /// The manifest, profiles and inputs, and the folders above them.
    paths: FxHashSet<PathBuf>,
    patterns: Vec<(PathBuf, Pattern)>,
    folders: BTreeMap<PathBuf, RecursiveMode>,
}

impl Interest {
    fn new(path: &Path) -> Interest {
        let manifest = Manifest::parse(&read_text(path).unwrap_or_default(), path);
        let mut this = Interest {
            paths: FxHashSet::default(),
            patterns: Vec::new(),
            folders: BTreeMap::new(),
        };
        for file in manifest.profiles.iter().map(PathBuf::as_path).chain([path]) {
            this.add_path(file);
        }
        for group in manifest.groups {
            for pattern in group.patterns {
                let base = manifest.folder.join(&pattern.base);
                this.add_path(&base);
                let base = identity(&base);
                if base.is_dir() {
                    let mode =
                        this.folders.entry(base.clone()).or_insert(RecursiveMode::NonRecursive);
                    if pattern.reaches_subfolders() {
                        *mode = RecursiveMode::Recursive;
                    }
                }
                this.patterns.push((base, pattern));
            }
            for input in &group.inputs {
                this.add_path(&manifest.folder.join(input));
            }
        }
        this
    }

    /// Editors replace a file as often as they write to it, so its folder is what is watched.
    fn add_path(&mut self, path: &Path) {
        // A symbolic link can change, and so can the file that it leads to.
        let link = path.parent().zip(path.file_name()).filter(|_| path.is_symlink());
        let link = link.map(|(folder, name)| identity(folder).join(name));
        for path in link.into_iter().chain([identity(path)]) {
            let mut above = path.ancestors().skip(1);
            if let Some(folder) = above.find(|it| self.folders.contains_key(*it) || it.is_dir()) {
                self.folders.entry(folder.to_owned()).or_insert(RecursiveMode::NonRecursive);
            }
            for ancestor in path.ancestors() {
                if !self.paths.insert(ancestor.to_owned()) {
                    break;
                }
            }
        }
    }

    fn watch(&self, sender: Sender<Notice>) -> notify::Result<RecommendedWatcher> {
        // Reading the inputs causes events too, which are dropped at once.
        let mut watcher = notify::recommended_watcher(move |notice: Notice| {
            let is_read = |kind| matches!(kind, EventKind::Access(it) if it != AccessKind::Close(AccessMode::Write));
            if !notice.as_ref().is_ok_and(|event| is_read(event.kind)) {
                sender.send(notice).ok();
            }
        })?;
        let mut deep: Option<&Path> = None;
        for (folder, &mode) in &self.folders {
            if deep.is_some_and(|deep| folder.starts_with(deep)) {
                continue;
            }
            if mode == RecursiveMode::Recursive {
                deep = Some(folder);
            }
            match watcher.watch(folder, mode) {
                Err(error) if folder.exists() => return Err(error),
                _ => {}
            }
        }
        Ok(watcher)
    }

    fn wait(&self, notices: &Receiver<Notice>) -> Result<()> {
        while !self.is_about(&notices.recv()?) {}
        let first = Instant::now();
        while notices.recv_timeout(QUIET_TIME).is_ok() && first.elapsed() < LONGEST_WAIT {}
        Ok(())
    }

    fn is_about(&self, notice: &Notice) -> bool {
        // After an error, or lost events, anything may have changed.
        let Ok(event) = notice else { return true };
        let matches = |path: &PathBuf, (base, pattern): &(PathBuf, Pattern)| {
            let Ok(below) = path.strip_prefix(base) else { return false };
            // A folder that is moved in brings its files without an event for each.
            pattern.matches_below_base(below)
                || (pattern.reaches_subfolders() && !is_hidden(below) && path.is_dir())
        };
        let matters =
            |path| self.paths.contains(path) || self.patterns.iter().any(|it| matches(path, it));
        event.need_rescan() || event.paths.iter().any(matters)
    }
}
