//! The state of the server at one moment, for a thread other than the main one.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use lsp_types::{TextDocumentPositionParams, Url};
use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::link::{self, Combined, LinkGroup, LinkRequest, Member, OutputKind};
use spvweld_db::{Contents, Database, File, Location, parallel_map};
use spvweld_diagnostics::Diagnostic;
use spvweld_ide::Cursor;
use spvweld_spec::Target;

use super::positions::Lines;
use super::workspace::Workspace;
use crate::settings::Settings;

/// A group up to this size is linked in full within a keystroke.
const SMALL_GROUP_BYTES: usize = 128 << 10;

pub(super) type Diagnostics = Vec<Diagnostic<Location>>;

#[derive(Clone)]
pub(super) struct Snapshot {
    // The main thread goes on as soon as `db` is dropped, and would copy a workspace that is still
    // shared. So `db` comes last.
    pub(super) workspace: Arc<Workspace>,
    pub(super) plans: Arc<Plans>,
    pub(super) db: Database,
}

/// What the last whole link of each group found. A whole link is no query, so it is kept here.
#[derive(Default)]
pub(super) struct Plans(Mutex<FxHashMap<usize, Arc<Plan>>>);

pub(super) struct Plan {
    /// The latest revision among the projects and the group's files.
    revision: u64,
    pub(super) combined: Combined,
}

impl Plans {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<usize, Arc<Plan>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Snapshot {
    pub(super) fn file(&self, uri: &Url) -> Result<File> {
        self.workspace
            .file(uri)
            .with_context(|| format!("{uri} is neither open nor in a link group"))
    }

    /// The file, unless it is a manifest or unknown. Those have nothing to offer, which is no error.
    pub(super) fn source(&self, uri: &Url) -> Option<File> {
        self.workspace.file(uri).filter(|file| !self.workspace.documents[file].is_manifest())
    }

    pub(super) fn cursor(&self, at: &TextDocumentPositionParams) -> Option<Cursor> {
        let file = self.source(&at.text_document.uri)?;
        Some(Cursor { file, offset: self.lines(file).offset(at.position) })
    }

    pub(super) fn lines(&self, file: File) -> Lines<'_> {
        self.workspace.lines(&self.db, file)
    }

    pub(super) fn members(&self) -> &[Vec<File>] {
        &self.workspace.projects.members
    }

    /// What is wrong with `file` by itself, for each of the targets that it has.
    pub(super) fn own_diagnostics(&self, file: File) -> Diagnostics {
        let workspace = &self.workspace;
        let file = workspace.subject_of(file);
        if let Some(project) = workspace.projects.manifests.iter().find(|it| it.file == file) {
            return project.diagnostics.clone();
        }
        if workspace.documents[&file].is_manifest() {
            return Vec::new();
        }
        let mut found = Vec::new();
        let mut check = |settings: &Settings, target: Option<&Target>| {
            let checked = spvweld_db::check_against(&self.db, file, target);
            found.extend(checked.into_iter().filter(|it| !settings.allows(it.code)));
        };
        match workspace.projects.groups_of(file) {
            [] => workspace.settings_of(file).iter().for_each(|it| check(it, it.target())),
            groups => {
                let groups = groups.iter().map(|&group| &workspace.projects.groups[group]);
                groups.for_each(|it| check(&it.settings, it.target_of_inputs().as_ref()));
            }
        }
        found
    }

    /// The errors and warnings of a link, from outlines alone.
    pub(super) fn conflicts(&self, index: usize) -> Diagnostics {
        let group = &self.workspace.projects.groups[index];
        let options =
            spvweld_link::Options::from(&group.options).for_target(group.settings.target());
        let mut found =
            link::resolve(&self.db, LinkGroup::new(&self.db, &self.members()[index], options));
        found.retain(|it| !group.settings.allows(it.code));
        found
    }

    pub(super) fn is_large(&self, group: usize) -> bool {
        let mut total = 0;
        self.members()[group].iter().any(|file| {
            total += match file.contents(&self.db) {
                Contents::Text(text) => text.len(),
                Contents::Binary(object) => size_of_val(object.words()),
                Contents::Undecodable(_) => 0,
            };
            total > SMALL_GROUP_BYTES
        })
    }

    /// The fate of each symbol of a group, and all of its diagnostics.
    pub(super) fn plan(&self, group: usize) -> Arc<Plan> {
        self.ready_plan(group).unwrap_or_else(|| {
            let plan = Arc::new(Plan {
                revision: self.revision_of(group),
                combined: self.combine(group, None),
            });
            self.plans.lock().insert(group, Arc::clone(&plan));
            plan
        })
    }

    /// The plan, if it takes no link to have it.
    pub(super) fn ready_plan(&self, group: usize) -> Option<Arc<Plan>> {
        let plan = self.plans.lock().get(&group).cloned()?;
        (plan.revision == self.revision_of(group)).then_some(plan)
    }

    fn revision_of(&self, group: usize) -> u64 {
        let revisions =
            self.members()[group].iter().map(|file| self.workspace.documents[file].revision);
        revisions.fold(self.workspace.projects.revision, u64::max)
    }

    pub(super) fn combine(&self, index: usize, output: Option<OutputKind>) -> Combined {
        let (db, group, files) =
            (&self.db, &self.workspace.projects.groups[index], &self.members()[index]);
        let modules = parallel_map(db, files, |db, &file| link::objects(db, file));
        let members = files.iter().zip(&modules);
        let members: Vec<_> =
            members.map(|(&file, modules)| Member { file, name: file.path(db), modules }).collect();
        let request = LinkRequest {
            options: (&group.options).into(),
            target: group.settings.target(),
            output,
            checks_output: true,
            verify_ids: false,
            wants_symbols: output.is_none(),
            wants_locations: output.is_none(),
            allows: &|code| group.settings.allows(code),
        };
        link::combine(db, &members, &request)
    }
}

/// Several groups may find the same thing.
pub(super) fn without_repeats(found: Diagnostics) -> Diagnostics {
    let mut seen = FxHashSet::default();
    let is_first: Vec<bool> = found.iter().map(|it| seen.insert(it)).collect();
    found.into_iter().zip(is_first).filter_map(|(it, is_first)| is_first.then_some(it)).collect()
}
