//! Whole links, which give the fate of each symbol.

use std::sync::atomic::Ordering;

use spvweld_db::link::{self, Combined, GroupDefinition, LinkGroup, LinkRequest};
use spvweld_db::{Db, check_link_input, is_sound, parallel_map, text};
use spvweld_diagnostics::{Code, Diagnostic};

use super::conflicts::plan_for_editor;
use super::snapshot::Snapshot;
use super::workspace::size_of_file;

/// A group up to this size is linked in full within a keystroke.
const SMALL_GROUP_BYTES: usize = 128 << 10;

impl Snapshot {
    pub(super) fn is_large(&self, group: usize) -> bool {
        let mut total = 0;
        self.members()[group].iter().any(|file| {
            total += size_of_file(&self.db, *file);
            total > SMALL_GROUP_BYTES
        })
    }

    /// The fate of each symbol of a group, and all of its diagnostics.
    pub(super) fn plan(&self, index: usize) -> &Combined {
        let (db, group) = (&self.db, &self.workspace.projects.groups[index]);
        let allowed = group.link.settings.allowed_codes();
        if !self.is_settled() {
            parallel_map(db, &self.members()[index], |db, &file| {
                text::verify_all(db, file);
                is_sound(db, file, group.link.settings.target())
            });
            link::spread_link(db, group.in_editor, &request(db, group.in_editor, allowed.clone()));
        }
        editor_plan(db, group.in_editor, allowed, self.has_broken_input(index))
    }

    /// Whether an input has an error that the group does not allow. The plan is made of drafts, and
    /// so does not tell.
    fn has_broken_input(&self, index: usize) -> bool {
        let (db, settings) = (&self.db, &self.workspace.projects.groups[index].link.settings);
        let is_reported = |found: &Diagnostic<_>| found.is_error() && !settings.allows(found.code);
        self.members()[index].iter().any(|&file| {
            link::outlines(db, file, settings.target()).is_empty()
                || !is_sound(db, file, settings.target())
                    && (settings.allow.is_empty()
                        || check_link_input(db, file, settings.target()).iter().any(is_reported))
        })
    }

    /// The plan, unless that takes a large link: too much for what each move of a cursor asks.
    pub(super) fn quick_plan(&self, group: usize) -> Option<&Combined> {
        (self.is_settled() || !self.is_large(group)).then(|| self.plan(group))
    }

    /// Notes that every group has been linked as it is in this snapshot.
    pub(super) fn mark_settled(&self) {
        self.workspace.settled_revision.store(self.workspace.revision, Ordering::Relaxed);
    }

    fn is_settled(&self) -> bool {
        self.workspace.settled_revision.load(Ordering::Relaxed) == self.workspace.revision
    }
}

#[salsa::tracked(no_eq)]
fn editor_plan(
    db: &dyn Db,
    group: LinkGroup,
    allowed: Vec<Code>,
    has_broken_input: bool,
) -> Combined {
    plan_for_editor(
        link::link_on_one_thread(db, group, &request(db, group, allowed)),
        has_broken_input,
    )
}

fn request(db: &dyn Db, group: LinkGroup, allowed: Vec<Code>) -> LinkRequest {
    let GroupDefinition { members, target, .. } = group.definition(db);
    LinkRequest {
        takes_drafts: true,
        checks_output: members.iter().all(|it| is_sound(db, it.file, target.as_ref())),
        wants_symbols: true,
        wants_locations: true,
        allowed,
        ..LinkRequest::default()
    }
}
