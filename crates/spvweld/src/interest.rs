//! Watches what a project reads, for `build --watch` and the language server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode};
use notify::{Config, Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::FxHashSet;

use crate::files::{identity, places_on_the_way};
use crate::manifest::{Manifest, Reach};

/// The places where a change matters, by their identities.
#[derive(Default)]
pub(crate) struct Interest {
    /// The manifest, profiles and inputs, and the folders above them.
    paths: FxHashSet<PathBuf>,
    reach: Reach,
    folders: BTreeMap<PathBuf, RecursiveMode>,
}

impl Interest {
    /// Adds what the manifest names, but not the manifest itself.
    pub(crate) fn add_manifest(&mut self, manifest: &Manifest) {
        for file in &manifest.profiles {
            self.add_path(file);
        }
        self.reach.add(manifest);
        for group in &manifest.groups {
            for search in &group.searches {
                for (_, entrance) in search.entrances(&manifest.folder) {
                    self.add_path(&entrance);
                    if entrance.is_dir() {
                        let mode = self.folders.entry(identity(&entrance));
                        let mode = mode.or_insert(RecursiveMode::NonRecursive);
                        if search.pattern.reaches_subfolders() {
                            *mode = RecursiveMode::Recursive;
                        }
                    }
                }
            }
            for input in &group.inputs {
                self.add_path(&manifest.folder.join(input));
            }
        }
    }

    /// Editors replace a file as often as they write to it, so its folder is what is watched.
    pub(crate) fn add_path(&mut self, path: &Path) {
        // A symbolic link can change, and so can the file that it leads to.
        for path in places_on_the_way(path) {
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

    /// Calls `on_change` with the paths of each change that matters, until the result is dropped.
    /// If there are none, anything may have changed.
    pub(crate) fn watch(
        mut self,
        on_change: impl Fn(Vec<PathBuf>) + Send + 'static,
    ) -> notify::Result<RecommendedWatcher> {
        let folders = std::mem::take(&mut self.folders);
        let on_notice = move |notice: notify::Result<Event>| match notice {
            Ok(event) if !self.is_about(&event) => {}
            _ => on_change(notice.map(|event| event.paths).unwrap_or_default()),
        };
        // A linked folder is watched under its identity alone. inotify keeps one watch for a folder,
        // and would report it under whichever name was added last.
        let config = Config::default().with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(on_notice, config)?;
        let mut deep: Option<&Path> = None;
        for (folder, &mode) in &folders {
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

    fn is_about(&self, event: &Event) -> bool {
        // Reading the inputs causes events too.
        if matches!(event.kind, EventKind::Access(it) if it != AccessKind::Close(AccessMode::Write))
        {
            return false;
        }
        // A folder that is moved in brings its files without an event for each, and so may a link.
        let matters = |path: &PathBuf| {
            self.paths.contains(path)
                || self.reach.pattern_matching(path).is_some()
                || (self.reach.would_search(path) && (path.is_dir() || path.is_symlink()))
        };
        event.need_rescan() || event.paths.iter().any(matters)
    }
}
