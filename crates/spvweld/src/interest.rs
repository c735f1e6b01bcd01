//! Watches what a project reads, for `build --watch` and the language server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::FxHashSet;

use crate::files::{identity, is_hidden};
use crate::manifest::{Manifest, Pattern};

/// The places where a change matters, by their identities.
#[derive(Default)]
pub(crate) struct Interest {
    /// The manifest, profiles and inputs, and the folders above them.
    paths: FxHashSet<PathBuf>,
    patterns: Vec<(PathBuf, Pattern)>,
    folders: BTreeMap<PathBuf, RecursiveMode>,
}

impl Interest {
    /// Adds what the manifest names, but not the manifest itself.
    pub(crate) fn add_manifest(&mut self, manifest: &Manifest) {
        for file in &manifest.profiles {
            self.add_path(file);
        }
        for group in &manifest.groups {
            for pattern in &group.patterns {
                let base = manifest.folder.join(&pattern.base);
                self.add_path(&base);
                let base = identity(&base);
                if base.is_dir() {
                    let mode =
                        self.folders.entry(base.clone()).or_insert(RecursiveMode::NonRecursive);
                    if pattern.reaches_subfolders() {
                        *mode = RecursiveMode::Recursive;
                    }
                }
                self.patterns.push((base, pattern.clone()));
            }
            for input in &group.inputs {
                self.add_path(&manifest.folder.join(input));
            }
        }
    }

    /// Editors replace a file as often as they write to it, so its folder is what is watched.
    pub(crate) fn add_path(&mut self, path: &Path) {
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

    /// Calls `on_change` with the paths of each change that matters, until the result is dropped.
    /// If there are none, anything may have changed.
    pub(crate) fn watch(
        mut self,
        on_change: impl Fn(Vec<PathBuf>) + Send + 'static,
    ) -> notify::Result<RecommendedWatcher> {
        let folders = std::mem::take(&mut self.folders);
        let mut watcher =
            notify::recommended_watcher(move |notice: notify::Result<Event>| match notice {
                Ok(event) if !self.is_about(&event) => {}
                _ => on_change(notice.map(|event| event.paths).unwrap_or_default()),
            })?;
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
