//! What each group's link was last found to say. While a newer answer is put off, the old one
//! moves with the text, so that nothing flickers.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spvweld_db::{File, Location, Position};
use spvweld_diagnostics::{Diagnostic, Severity};
use spvweld_syntax::Difference;

use super::projects::GroupKey;
use super::snapshot::{Diagnostics, Snapshot};

#[derive(Default)]
pub(super) struct LinkFindings {
    groups: FxHashMap<GroupKey, Diagnostics>,
    /// The texts that their places count in.
    texts: FxHashMap<File, Arc<String>>,
}

impl LinkFindings {
    /// Moves the findings over the edits to the `changed` files, and drops those that an edit has
    /// touched or whose files or groups are gone.
    pub(super) fn follow(&mut self, snapshot: &Snapshot, changed: &[File]) {
        let workspace = &snapshot.workspace;
        self.groups.retain(|key, _| workspace.projects.groups.iter().any(|it| it.key == *key));
        let known = self.texts.len();
        self.texts.retain(|file, _| workspace.documents.contains_key(file));
        if self.texts.len() < known {
            self.keep(|place| workspace.documents.contains_key(&place.file));
        }
        for &file in changed.iter().filter(|&&file| !workspace.projects.groups_of(file).is_empty())
        {
            let text = file.source_text(&snapshot.db).cloned().unwrap_or_default();
            let old = self.texts.insert(file, Arc::clone(&text));
            let has_findings = self.groups.values().any(|found| !found.is_empty());
            let Some(old) = old.filter(|old| has_findings && !Arc::ptr_eq(old, &text)) else {
                continue;
            };
            let difference = Difference::between(&old, &text);
            self.keep(|place| match &mut place.position {
                Position::Text(span) if place.file == file => {
                    difference.follow(*span).map(|moved| *span = moved).is_some()
                }
                _ => true,
            });
        }
    }

    fn keep(&mut self, is_kept: impl Fn(&mut Location) -> bool) {
        for found in self.groups.values_mut() {
            found.retain_mut(|it| {
                is_kept(&mut it.place) && it.related.iter_mut().all(|it| is_kept(&mut it.place))
            });
        }
    }

    pub(super) fn set_all(&mut self, group: &GroupKey, found: Diagnostics) {
        self.groups.insert(group.clone(), found);
    }

    /// Leaves the notes, which take a whole link, unless the link is now refused. Gives the files
    /// whose findings may have changed.
    pub(super) fn set_conflicts(&mut self, group: &GroupKey, conflicts: Diagnostics) -> Vec<File> {
        let found = self.groups.entry(group.clone()).or_default();
        let is_refused = conflicts.iter().any(Diagnostic::is_error);
        let old = found.extract_if(.., |it| is_refused || it.severity > Severity::Info);
        let mut files: Vec<File> = old.map(|it| it.place.file).collect();
        files.extend(conflicts.iter().map(|it| it.place.file));
        found.splice(0..0, conflicts);
        files
    }

    /// The findings in the files that are `wanted`.
    pub(super) fn by_file(
        &self,
        snapshot: &Snapshot,
        wanted: impl Fn(File) -> bool,
    ) -> FxHashMap<File, Diagnostics> {
        let mut by_file: FxHashMap<File, Diagnostics> = FxHashMap::default();
        let groups =
            snapshot.workspace.projects.groups.iter().filter_map(|it| self.groups.get(&it.key));
        for found in groups.flatten().filter(|it| wanted(it.place.file)) {
            by_file.entry(found.place.file).or_default().push(Diagnostic::clone(found));
        }
        by_file
    }
}
