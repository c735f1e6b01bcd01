//! The state of the server at one moment, for a thread other than the main one.

use std::sync::Arc;

use lsp_types::{TextDocumentPositionParams, Url};
use rustc_hash::FxHashSet;
use spvweld_db::link;
use spvweld_db::{Database, File, Location};
use spvweld_diagnostics::Diagnostic;
use spvweld_ide::Cursor;
use spvweld_spec::Target;

use super::conflicts::at_every_party;
use super::positions::Lines;
use super::workspace::Workspace;
use crate::linking::lack_of_modules;
use crate::parts::Part;
use crate::settings::Settings;

pub(super) type Diagnostics = Vec<Diagnostic<Location>>;

#[derive(Clone)]
pub(super) struct Snapshot {
    // The main thread goes on as soon as `db` is dropped, and would copy a workspace that is still
    // shared. So `db` comes last.
    pub(super) workspace: Arc<Workspace>,
    pub(super) db: Database,
}

impl Snapshot {
    /// The file, unless it is a manifest or unknown. Those have nothing to offer, which is no error.
    pub(super) fn source(&self, uri: &Url) -> Option<File> {
        self.workspace.file(uri).filter(|file| !self.workspace.documents[file].is_manifest())
    }

    /// What a document is checked and navigated as. A link takes its inputs whole.
    pub(super) fn parts(&self, file: File) -> Vec<Part> {
        let is_alone = self.workspace.projects.groups_of(file).is_empty();
        let parts = self.workspace.splits.parts_of(file).filter(|_| is_alone);
        parts.map_or_else(|| vec![Part::only(file)], <[Part]>::to_vec)
    }

    /// It is in one of [`Snapshot::parts`].
    pub(super) fn cursor(&self, at: &TextDocumentPositionParams) -> Option<Cursor> {
        let file = self.source(&at.text_document.uri)?;
        let offset = self.lines(file).offset(at.position);
        let part = self.parts(file).into_iter().rfind(|part| part.start <= offset)?;
        Some(Cursor { file: part.file, offset: offset - part.start })
    }

    pub(super) fn lines(&self, file: File) -> Lines<'_> {
        self.workspace.lines(&self.db, file)
    }

    pub(super) fn members(&self) -> &[Vec<File>] {
        &self.workspace.projects.members
    }

    /// Whether `file` is where the diagnostics of its subject are shown. A binary's are on its text
    /// while that is open. A file that is known only because its view is open has none if it is
    /// gone or is no binary: the view itself says that.
    pub(super) fn shows_diagnostics(&self, file: File) -> bool {
        let workspace = &self.workspace;
        let subject = workspace.subject_of(file);
        let Some(view) = workspace.view_of(subject) else { return true };
        let document = &workspace.documents[&subject];
        let is_in_use =
            document.version().is_some() || !workspace.projects.groups_of(subject).is_empty();
        match subject.source_text(&self.db).is_some() || document.is_missing {
            true => file == subject && is_in_use,
            false => file == view,
        }
    }

    /// What is wrong with `file` by itself, for each of the targets that it has.
    pub(super) fn own_diagnostics(&self, file: File) -> Diagnostics {
        let workspace = &self.workspace;
        let file = workspace.subject_of(file);
        if let Some(project) = workspace.projects.of_manifest(file) {
            return project.diagnostics.clone();
        }
        if workspace.documents[&file].is_manifest() {
            return Vec::new();
        }
        let groups = workspace.projects.groups_of(file);
        let check = |settings: &Settings, target: Option<&Target>| {
            let check = |part: &Part| match target {
                Some(_) => spvweld_db::check_against(&self.db, part.file, target),
                None => spvweld_db::check_link_input(&self.db, part.file, settings.target()),
            };
            let mut found: Diagnostics = self.parts(file).iter().flat_map(check).collect();
            if !groups.is_empty() {
                found.extend(lack_of_modules(
                    link::outlines(&self.db, file, settings.target()),
                    &found,
                    Location::whole(file),
                ));
            }
            found.retain(|it| !settings.allows(it.code));
            found
        };
        if groups.is_empty() {
            // A manifest with groups holds only their outputs to its target. A file beside them
            // may be a library for another link, which would resolve its linkage.
            let may_be_library =
                workspace.project_of(file).is_some_and(|it| workspace.projects.has_groups(it));
            let target_of = |settings: &Settings| {
                let target = settings.target()?.clone();
                Some(if may_be_library { spvweld_link::with_linkage(target) } else { target })
            };
            let settings = workspace.settings_of(file);
            return settings.iter().flat_map(|it| check(it, target_of(it).as_ref())).collect();
        }
        let groups = groups.iter().map(|&group| &workspace.projects.groups[group]);
        groups.flat_map(|it| check(&it.link.settings, it.target_of_inputs().as_ref())).collect()
    }

    /// The errors and warnings of a link, from outlines alone.
    pub(super) fn conflicts(&self, index: usize) -> Diagnostics {
        let group = &self.workspace.projects.groups[index];
        let mut found = link::conflicts(&self.db, group.in_editor);
        found.retain(|it| !group.link.settings.allows(it.code));
        at_every_party(found)
    }
}

/// Several groups may find the same thing.
pub(super) fn without_repeats(found: Diagnostics) -> Diagnostics {
    let mut seen = FxHashSet::default();
    let is_first: Vec<bool> = found.iter().map(|it| seen.insert(it)).collect();
    found.into_iter().zip(is_first).filter_map(|(it, is_first)| is_first.then_some(it)).collect()
}
