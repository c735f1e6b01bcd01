//! The thread that checks after each change and publishes diagnostics.
//!
//! A keystroke waits for the edited file and for the conflicts of its groups. Folds and final
//! names take a whole link, so in a large group they wait until the typing stops. Until then the
//! last notes move with the text, so that they do not flicker.

use std::sync::Arc;

use anyhow::Result;
use crossbeam::channel::{Sender, bounded, unbounded};
use lsp_types::notification::PublishDiagnostics;
use lsp_types::request::{InlayHintRefreshRequest, Request};
use lsp_types::{PublishDiagnosticsParams, Url};
use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::{Db, File, WORKER_STACK_BYTES, link, parallel_map};
use spvweld_diagnostics::Severity;

use super::contain::{Interruption, contain};
use super::drift::Drift;
use super::snapshot::{Diagnostics, Snapshot, without_repeats};
use super::{extensions, transport};

type Diagnostic = spvweld_diagnostics::Diagnostic<spvweld_db::Location>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    Keystroke,
    Settled,
}

pub(super) struct Publisher {
    passes: Sender<(Pass, Snapshot)>,
}

impl Publisher {
    pub(super) fn start() -> Result<Publisher> {
        let (passes, queue) = unbounded::<(Pass, Snapshot)>();
        let (started, is_started) = bounded(1);
        std::thread::Builder::new().stack_size(WORKER_STACK_BYTES).spawn(move || {
            // This thread is one of the pool's but mostly waits, so requests need another.
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            spvweld_db::start_workers(cores.max(2));
            let _ = started.send(());
            let mut state = State::default();
            for (pass, snapshot) in queue {
                if let Err(Interruption::Panic(message)) = contain(|| state.run(pass, &snapshot)) {
                    state.report_panic(message);
                }
            }
        })?;
        is_started.recv()?;
        Ok(Publisher { passes })
    }

    pub(super) fn run(&self, pass: Pass, snapshot: Snapshot) {
        let _ = self.passes.send((pass, snapshot));
    }
}

#[derive(Default)]
struct State {
    published: FxHashMap<File, Published>,
    /// The notes of the last whole links, by file.
    notes: FxHashMap<File, Diagnostics>,
    /// The texts that the places of `notes` count in.
    noted_texts: FxHashMap<File, Arc<str>>,
    panics: FxHashSet<String>,
    refreshes: i32,
}

/// What the client has for a file, and what that was made from.
struct Published {
    uri: Url,
    version: Option<i32>,
    diagnostics: Vec<lsp_types::Diagnostic>,
    revision: u64,
    conflicts: Diagnostics,
}

/// What the links say, by file.
#[derive(Default)]
struct Findings {
    conflicts: FxHashMap<File, Diagnostics>,
    /// The files that have a group whose whole link is put off.
    unplanned: FxHashSet<File>,
}

impl State {
    fn run(&mut self, pass: Pass, snapshot: &Snapshot) {
        let (db, workspace) = (&snapshot.db, &snapshot.workspace);
        db.unwind_if_revision_cancelled();
        self.clear_what_is_gone(snapshot);
        let revision =
            |file: &File| workspace.documents[file].revision.max(workspace.projects.revision);
        let is_changed =
            |file: &File| self.published.get(file).is_none_or(|it| it.revision != revision(file));
        let (mut changed, others): (Vec<File>, Vec<File>) =
            workspace.documents.keys().copied().partition(is_changed);
        changed.sort_by_key(|file| {
            (
                workspace.documents[file].version().is_none(),
                u64::MAX - workspace.documents[file].revision,
            )
        });
        if changed.len() > 1 {
            // Resolving a group is one query, which would read its files one after the other.
            let _ =
                contain(|| parallel_map(db, &changed, |db, &file| _ = link::outlines(db, file)));
        }
        let findings = self.link(pass, snapshot, &changed);
        let conflicts = |file: &File| {
            findings.conflicts.get(&workspace.subject_of(*file)).map_or(&[][..], |found| found)
        };
        for file in changed {
            self.publish(snapshot, file, conflicts(&file), revision(&file));
        }
        for file in others {
            let is_put_off = pass == Pass::Keystroke && findings.unplanned.contains(&file);
            if !is_put_off || self.published[&file].conflicts != conflicts(&file) {
                self.publish(snapshot, file, conflicts(&file), revision(&file));
            }
        }
        if pass == Pass::Settled {
            self.announce_settled(snapshot);
        }
    }

    /// Gives the conflicts, and brings the notes up to date.
    fn link(&mut self, pass: Pass, snapshot: &Snapshot, changed: &[File]) -> Findings {
        let mut findings = Findings::default();
        let mut notes = Vec::new();
        for (group, files) in snapshot.members().iter().enumerate() {
            let is_planned = pass == Pass::Settled || !snapshot.is_large(group);
            let found = self.unless_it_panics(snapshot, || match is_planned {
                true => snapshot.plan(group).combined.diagnostics.clone(),
                false => snapshot.conflicts(group),
            });
            for it in found {
                match it.severity {
                    Severity::Info => notes.push(it),
                    _ => findings.conflicts.entry(it.place.file).or_default().push(it),
                }
            }
            findings.unplanned.extend(files.iter().filter(|_| !is_planned));
        }
        self.notes.retain(|file, _| findings.unplanned.contains(file));
        self.noted_texts.retain(|file, _| snapshot.workspace.documents.contains_key(file));
        for &file in changed {
            self.move_notes(snapshot, file);
        }
        for note in notes.into_iter().filter(|note| !findings.unplanned.contains(&note.place.file))
        {
            self.notes.entry(note.place.file).or_default().push(note);
        }
        findings
    }

    fn move_notes(&mut self, snapshot: &Snapshot, file: File) {
        let Some(text) = file.text(&snapshot.db) else { return };
        let Some(old) = self.noted_texts.insert(file, Arc::clone(text)) else { return };
        if !Arc::ptr_eq(&old, text) && !self.notes.is_empty() {
            let drift = Drift::between(file, &old, text);
            self.notes.values_mut().for_each(|notes| notes.retain_mut(|note| drift.apply(note)));
        }
    }

    fn publish(
        &mut self,
        snapshot: &Snapshot,
        file: File,
        conflicts: &[Diagnostic],
        revision: u64,
    ) {
        let document = &snapshot.workspace.documents[&file];
        let mut found = self.unless_it_panics(snapshot, || snapshot.own_diagnostics(file));
        // A link judges its output by the target again, and would say the same in other words.
        let own_codes: FxHashSet<_> = found.iter().map(|it| it.code).collect();
        found.extend(conflicts.iter().filter(|it| !own_codes.contains(&it.code)).cloned());
        let is_known = |note: &&Diagnostic| {
            note.related.iter().all(|it| snapshot.workspace.documents.contains_key(&it.place.file))
        };
        found.extend(
            self.notes
                .get(&snapshot.workspace.subject_of(file))
                .into_iter()
                .flatten()
                .filter(is_known)
                .cloned(),
        );
        // While the text of a binary is open, that has them.
        found.retain(|_| snapshot.workspace.view_of(file).is_none());
        let diagnostics = without_repeats(found).iter().map(|it| snapshot.diagnostic(it)).collect();
        let params = PublishDiagnosticsParams {
            uri: document.uri.clone(),
            diagnostics,
            version: document.version(),
        };
        let is_news = match self.published.get(&file) {
            Some(old) => old.version != params.version || old.diagnostics != params.diagnostics,
            None => params.version.is_some() || !params.diagnostics.is_empty(),
        };
        if is_news {
            transport::notify::<PublishDiagnostics>(&params);
        }
        let PublishDiagnosticsParams { uri, diagnostics, version } = params;
        self.published.insert(
            file,
            Published { uri, version, diagnostics, revision, conflicts: conflicts.to_vec() },
        );
    }

    /// Also what now goes by another spelling of its URI.
    fn clear_what_is_gone(&mut self, snapshot: &Snapshot) {
        let documents = &snapshot.workspace.documents;
        let gone = self
            .published
            .extract_if(|file, old| documents.get(file).is_none_or(|it| it.uri != old.uri));
        for (_, old) in gone.filter(|(_, old)| old.version.is_some() || !old.diagnostics.is_empty())
        {
            transport::notify::<PublishDiagnostics>(&PublishDiagnosticsParams::new(
                old.uri,
                Vec::new(),
                None,
            ));
        }
    }

    fn announce_settled(&mut self, snapshot: &Snapshot) {
        let client = snapshot.workspace.client;
        // An edit to one file changes the final names in others.
        if client.refreshes_inlay_hints {
            self.refreshes += 1;
            transport::ask(self.refreshes.into(), InlayHintRefreshRequest::METHOD);
        }
        if client.wants_settled {
            transport::signal(extensions::SETTLED);
        }
    }

    /// A panic over one file or group leaves the others their diagnostics.
    fn unless_it_panics(
        &mut self,
        snapshot: &Snapshot,
        check: impl FnOnce() -> Diagnostics,
    ) -> Diagnostics {
        contain(check).unwrap_or_else(|interruption| {
            snapshot.db.unwind_if_revision_cancelled();
            let Interruption::Panic(message) = interruption else { return Vec::new() };
            self.report_panic(message);
            Vec::new()
        })
    }

    fn report_panic(&mut self, message: String) {
        if self.panics.insert(message.clone()) {
            transport::show_error(format!("some diagnostics are missing after an {message}"));
        }
    }
}
