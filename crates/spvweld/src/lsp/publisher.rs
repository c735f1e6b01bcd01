//! The thread that checks after each change and publishes diagnostics.
//!
//! A small group is linked in full at each keystroke. In a large one a keystroke waits only for
//! the conflicts, and not even for those while the edited file has errors of its own. The rest
//! follows when the typing stops.

use std::cmp::Reverse;

use anyhow::Result;
use crossbeam::channel::{Sender, bounded, unbounded};
use lsp_types::notification::PublishDiagnostics;
use lsp_types::request::{InlayHintRefreshRequest, Request};
use lsp_types::{PublishDiagnosticsParams, Url};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use spvweld_db::{Db, File, Location, WORKER_STACK_BYTES, link, parallel_map};
use spvweld_diagnostics::Diagnostic;

use super::contain::{Interruption, contain};
use super::link_findings::LinkFindings;
use super::snapshot::{Diagnostics, Snapshot, without_repeats};
use super::{extensions, transport};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    Keystroke,
    Settled,
}

pub(super) struct Publisher {
    jobs: Sender<PublisherJob>,
}

type PublisherJob = Box<dyn FnOnce(&mut PublisherState) + Send>;

/// What the client has been sent, for the image that goes on from this one.
#[derive(Deserialize, Serialize)]
pub(super) struct Publications {
    diagnostics: Vec<PublishDiagnosticsParams>,
    refreshes: i32,
}

impl Publisher {
    pub(super) fn start() -> Result<Publisher> {
        let (jobs, queue) = unbounded::<PublisherJob>();
        let (started, is_started) = bounded(1);
        std::thread::Builder::new().stack_size(WORKER_STACK_BYTES).spawn(move || {
            // This thread is one of the pool's but mostly waits, so requests need another.
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            spvweld_db::start_workers(cores.max(2));
            let _ = started.send(());
            let mut state = PublisherState::default();
            queue.iter().for_each(|job| job(&mut state));
        })?;
        is_started.recv()?;
        Ok(Publisher { jobs })
    }

    pub(super) fn run(&self, pass: Pass, snapshot: Snapshot) {
        let _ = self.jobs.send(Box::new(move |state| state.run_contained(pass, &snapshot)));
    }

    /// Waits for the passes that have been asked for.
    pub(super) fn publications(&self) -> Publications {
        self.wait_for(|state| {
            let params = |it: &Published| {
                PublishDiagnosticsParams::new(it.uri.clone(), it.diagnostics.clone(), it.version)
            };
            let shown = state.published.values().filter(|it| it.is_known_to_client());
            Publications { diagnostics: shown.map(params).collect(), refreshes: state.refreshes }
        })
    }

    /// Checks everything, and publishes what differs from `publications`. It waits for the whole
    /// links, since after a quicker pass their findings would vanish for a moment.
    pub(super) fn take_over(&self, publications: Publications, snapshot: Snapshot) {
        self.wait_for(move |state| {
            state.adopt(publications, &snapshot);
            state.run_contained(Pass::Settled, &snapshot);
        });
    }

    fn wait_for<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut PublisherState) -> T + Send + 'static,
    ) -> T {
        let (sender, outcome) = bounded(1);
        let _ = self.jobs.send(Box::new(move |state| drop(sender.send(job(state)))));
        outcome.recv().expect("the thread contains the panics of its passes")
    }
}

#[derive(Default)]
struct PublisherState {
    published: FxHashMap<File, Published>,
    links: LinkFindings,
    /// The files whose findings from a link may differ from what is published.
    outdated: FxHashSet<File>,
    panics: FxHashSet<String>,
    refreshes: i32,
}

/// What the client has for a file.
struct Published {
    uri: Url,
    version: Option<i32>,
    diagnostics: Vec<lsp_types::Diagnostic>,
    revision: u64,
}

impl Published {
    fn is_known_to_client(&self) -> bool {
        self.version.is_some() || !self.diagnostics.is_empty()
    }
}

fn clear(uri: Url) {
    transport::notify::<PublishDiagnostics>(&PublishDiagnosticsParams::new(uri, Vec::new(), None));
}

impl PublisherState {
    fn adopt(&mut self, publications: Publications, snapshot: &Snapshot) {
        let workspace = &snapshot.workspace;
        let files = workspace.documents.keys().map(|&file| (workspace.shown_uri(file), file));
        let files: FxHashMap<&Url, File> = files.collect();
        self.refreshes = publications.refreshes;
        for PublishDiagnosticsParams { uri, diagnostics, version } in publications.diagnostics {
            match files.get(&uri) {
                // No document has revision 0, so the next pass checks each of these.
                Some(&file) => {
                    _ = self
                        .published
                        .insert(file, Published { uri, version, diagnostics, revision: 0 })
                }
                None => clear(uri),
            }
        }
    }

    fn run_contained(&mut self, pass: Pass, snapshot: &Snapshot) {
        if let Err(Interruption::Panic(message)) = contain(|| self.run(pass, snapshot)) {
            self.report_panic(message);
        }
    }

    fn run(&mut self, pass: Pass, snapshot: &Snapshot) {
        let (db, workspace) = (&snapshot.db, &snapshot.workspace);
        db.unwind_if_revision_cancelled();
        self.clear_what_is_gone(snapshot);
        let changed = self.changed_files(snapshot);
        self.links.follow(snapshot, &changed);
        if changed.len() > 1 {
            // Resolving a group is one query, which would read its files one after the other. A
            // panic here comes again below, where it is reported.
            // The words of assembly depend on its target, and are made by its own check.
            let texts = Vec::from_iter(changed.iter().filter(|file| !file.is_assembly(db)));
            _ = contain(|| {
                parallel_map(db, &texts, |db, &&file| _ = link::outlines(db, file, None))
            });
        }
        let own = |state: &mut PublisherState, file| {
            state.unless_it_panics(snapshot, || snapshot.own_diagnostics(file))
        };
        let mut edited = changed.first().map(|&file| (file, own(self, file)));
        let is_broken = |(_, found): &&(File, Diagnostics)| {
            changed.len() == 1 && found.iter().any(Diagnostic::is_error)
        };
        self.link(
            pass,
            snapshot,
            &changed,
            edited.as_ref().filter(is_broken).map(|(file, _)| *file),
        );

        let mut files = changed;
        let is_unchanged = |file: &&File| {
            self.published.get(file).is_some_and(|it| it.revision == workspace.revision_of(**file))
        };
        files.extend(
            self.outdated
                .iter()
                .filter(|file| workspace.documents.contains_key(file))
                .filter(is_unchanged),
        );
        files.extend(files.clone().into_iter().filter_map(|file| workspace.view_of(file)));
        let subjects: FxHashSet<File> =
            files.iter().map(|&file| workspace.subject_of(file)).collect();
        let linked = self.links.by_file(snapshot, |file| subjects.contains(&file));
        for file in files {
            let own = edited.take().map_or_else(|| own(self, file), |(_, found)| found);
            self.publish(
                snapshot,
                file,
                own,
                linked.get(&workspace.subject_of(file)).map_or(&[], |it| it),
            );
        }
        self.outdated.clear();
        if pass == Pass::Settled {
            self.announce_settled(snapshot);
        }
    }

    /// Those that are open come first, and of those the one that was edited last.
    fn changed_files(&self, snapshot: &Snapshot) -> Vec<File> {
        let workspace = &snapshot.workspace;
        let is_changed = |file: &File| {
            self.published.get(file).is_none_or(|it| it.revision != workspace.revision_of(*file))
        };
        let mut changed: Vec<File> =
            workspace.documents.keys().copied().filter(is_changed).collect();
        let documents = &workspace.documents;
        changed.sort_by_key(|file| {
            Reverse((documents[file].version().is_some(), documents[file].revision))
        });
        changed
    }

    /// Brings the findings of each group as far up to date as the pass has time for.
    fn link(&mut self, pass: Pass, snapshot: &Snapshot, changed: &[File], broken: Option<File>) {
        let projects = &snapshot.workspace.projects;
        let touched: FxHashSet<usize> =
            changed.iter().flat_map(|&file| projects.groups_of(file)).copied().collect();
        for (index, group) in projects.groups.iter().enumerate() {
            if pass == Pass::Keystroke && !touched.contains(&index) {
                continue;
            }
            if pass == Pass::Settled || !snapshot.is_large(index) {
                let found =
                    self.unless_it_panics(snapshot, || snapshot.plan(index).diagnostics.clone());
                self.links.set_all(&group.key, found);
                self.outdated.extend(&projects.members[index]);
            } else if broken.is_none() {
                let found = self.unless_it_panics(snapshot, || snapshot.conflicts(index));
                self.outdated.extend(self.links.set_conflicts(&group.key, found));
            }
        }
        if pass == Pass::Settled {
            snapshot.mark_settled();
        }
    }

    fn publish(
        &mut self,
        snapshot: &Snapshot,
        file: File,
        mut found: Diagnostics,
        linked: &[Diagnostic<Location>],
    ) {
        let document = &snapshot.workspace.documents[&file];
        // A link judges its output by the target again, and would say the same in other words.
        let own_codes: FxHashSet<_> = found.iter().map(|it| it.code).collect();
        found.extend(linked.iter().filter(|it| !own_codes.contains(&it.code)).cloned());
        if !snapshot.shows_diagnostics(file) {
            found.clear();
        }
        let diagnostics = without_repeats(found).iter().map(|it| snapshot.diagnostic(it)).collect();
        let params = PublishDiagnosticsParams {
            uri: snapshot.workspace.shown_uri(file).clone(),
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
        let revision = snapshot.workspace.revision_of(file);
        self.published.insert(file, Published { uri, version, diagnostics, revision });
    }

    /// Also clears what now goes by another URI.
    fn clear_what_is_gone(&mut self, snapshot: &Snapshot) {
        let workspace = &snapshot.workspace;
        let gone = self.published.extract_if(|file, old| {
            !workspace.documents.contains_key(file) || *workspace.shown_uri(*file) != old.uri
        });
        gone.filter(|(_, old)| old.is_known_to_client()).for_each(|(_, old)| clear(old.uri));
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
