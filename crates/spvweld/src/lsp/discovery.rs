//! Finds the manifests in the subfolders of the editor's folders, and notices new ones.
//!
//! A workspace can have a million files, so the search has a thread of its own and no diagnostic
//! waits for it. Like `check`, it passes over hidden folders and those that `.gitignore` lists.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::channel::{Sender, unbounded};
use notify::event::ModifyKind;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::main_loop::Event;
use crate::files::identity;
use crate::manifest;

/// An editor may be opened on the root of the file system.
const MAX_SEARCHED_FOLDERS: usize = 100_000;
/// On Linux each folder takes one of the user's inotify watches, of which there may be only 8,192.
const MAX_WATCHED_FOLDERS: usize = 2048;
/// Other systems watch a whole tree at the cost of one folder.
const WATCHES_TREES: bool = !cfg!(target_os = "linux");
/// A checkout or a build makes many folders, which get at least this long to appear.
const MIN_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct Discovery {
    triggers: Sender<Trigger>,
    unanswered_requests: usize,
}

enum Trigger {
    /// The main thread asks for a search of these roots.
    Request(Vec<PathBuf>),
    Disk,
}

pub(super) struct Discovered {
    manifests: BTreeSet<PathBuf>,
    /// How many calls of [`Discovery::search`] this answers.
    requests: usize,
}

impl Discovery {
    pub(super) fn start(events: Sender<Event>) -> Result<Discovery> {
        let (triggers, queue) = unbounded();
        let own_triggers = triggers.clone();
        std::thread::Builder::new().spawn(move || {
            let (mut roots, mut pause, mut _watcher) = (Vec::new(), MIN_PAUSE, None);
            while let Ok(first) = queue.recv() {
                let mut triggers = vec![first];
                let deadline = Instant::now() + pause;
                while matches!(triggers.last(), Some(Trigger::Disk))
                    && let Ok(next) = queue.recv_deadline(deadline)
                {
                    triggers.push(next);
                }
                let mut requests = 0;
                for trigger in triggers.into_iter().chain(queue.try_iter()) {
                    if let Trigger::Request(new_roots) = trigger {
                        (roots, requests) = (new_roots, requests + 1);
                    }
                }
                let started = Instant::now();
                let mut watcher = folder_watcher(own_triggers.clone());
                let manifests = search(&roots, watcher.as_mut());
                // However busy the disk is, searches take at most a tenth of a core.
                (pause, _watcher) = (MIN_PAUSE.max(started.elapsed() * 10), watcher);
                let _ = events.send(Event::Discovered(Discovered { manifests, requests }));
            }
        })?;
        Ok(Discovery { triggers, unanswered_requests: 0 })
    }

    /// Searches `roots` now, and again whenever a manifest or a folder appears in them.
    pub(super) fn search(&mut self, roots: &[PathBuf]) {
        self.unanswered_requests += 1;
        let _ = self.triggers.send(Trigger::Request(roots.to_vec()));
    }

    pub(super) fn is_searching(&self) -> bool {
        self.unanswered_requests > 0
    }

    /// Takes the thread's answer, and gives its manifests.
    pub(super) fn receive(&mut self, discovered: Discovered) -> BTreeSet<PathBuf> {
        self.unanswered_requests -= discovered.requests;
        discovered.manifests
    }
}

/// Whether the file says which folders the search passes over.
pub(super) fn is_ignore_file(path: &Path) -> bool {
    path.ends_with(".gitignore") || path.ends_with(".ignore")
}

fn folder_watcher(triggers: Sender<Trigger>) -> Option<RecommendedWatcher> {
    let may_bring_manifest = |event: notify::Event| {
        let is_of_a_name = matches!(
            event.kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        let matters = |path: &PathBuf| path.ends_with(manifest::FILE_NAME) || path.is_dir();
        event.need_rescan()
            || is_of_a_name && event.paths.iter().any(matters)
            || !event.kind.is_access() && event.paths.iter().any(|path| is_ignore_file(path))
    };
    let watcher = notify::recommended_watcher(move |notice: notify::Result<notify::Event>| {
        if notice.is_ok_and(may_bring_manifest) {
            let _ = triggers.send(Trigger::Disk);
        }
    });
    watcher.ok()
}

/// Each folder is watched before it is listed, so that nothing appears unnoticed in between.
fn search(roots: &[PathBuf], mut watcher: Option<&mut RecommendedWatcher>) -> BTreeSet<PathBuf> {
    let searched = RefCell::new(roots.iter().map(|root| identity(root)).collect());
    let folders =
        roots.iter().flat_map(|root| folders_of(root, &searched).take(MAX_SEARCHED_FOLDERS));
    let mut manifests = BTreeSet::new();
    for (count, folder) in folders.enumerate() {
        let mode = match WATCHES_TREES {
            true => (folder.depth() == 0).then_some(RecursiveMode::Recursive),
            false => (count < MAX_WATCHED_FOLDERS).then_some(RecursiveMode::NonRecursive),
        };
        if let Some((watcher, mode)) = watcher.as_mut().zip(mode) {
            // A manifest in an unwatched folder is still found when a file below it is opened.
            let _ = watcher.watch(folder.path(), mode);
        }
        manifests.extend(Some(folder.path().join(manifest::FILE_NAME)).filter(|it| it.is_file()));
    }
    manifests
}

/// The folders below `root`, and then those behind its symbolic links, which may lead to a vast
/// tree. A link is followed only to a tree that is apart from all that are `searched`, so that a
/// manifest is found under its own path where it has one.
fn folders_of(
    root: &Path,
    searched: &RefCell<Vec<PathBuf>>,
) -> impl Iterator<Item = ignore::DirEntry> {
    let walk_from = |start: &Path| {
        let mut walk = ignore::WalkBuilder::new(start);
        walk.git_global(false).require_git(false);
        walk.filter_entry(|entry| {
            entry
                .file_type()
                .is_some_and(|it| it.is_dir() || it.is_symlink() && entry.path().is_dir())
        });
        walk.build().flatten()
    };
    let (mut walk, mut links) = (walk_from(root), VecDeque::new());
    std::iter::from_fn(move || {
        loop {
            match walk.next() {
                Some(link) if link.depth() > 0 && link.path_is_symlink() => links.push_back(link),
                Some(folder) => return Some(folder),
                None => {
                    let link = links.pop_front()?;
                    let (target, mut searched) = (identity(link.path()), searched.borrow_mut());
                    if !searched.iter().any(|it| target.starts_with(it) || it.starts_with(&target))
                    {
                        searched.push(target);
                        walk = walk_from(link.path());
                    }
                }
            }
        }
    })
}
