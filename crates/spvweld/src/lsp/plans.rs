//! Whole links, which give the fate of each symbol. A whole link is no query, so the last one of
//! each group is kept here.
//!
//! The linker cannot be cancelled. For a large group it therefore runs on a thread that holds no
//! snapshot, and an edit only stops the waiting for it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use crossbeam::channel::bounded;
use rustc_hash::FxHashMap;
use spvweld_db::link::{self, Combined, LinkModule, LinkRequest, Member};
use spvweld_db::{Db, File, WORKER_STACK_BYTES, parallel_map};
use spvweld_diagnostics::Diagnostic;

use super::conflicts::plan_for_editor;
use super::projects::Group;
use super::snapshot::Snapshot;
use super::workspace::size_of_file;

/// A group up to this size is linked in full within a keystroke.
const SMALL_GROUP_BYTES: usize = 128 << 10;
/// How long an edit may have to wait for a thread that is itself waiting for the linker.
const POLL_INTERVAL: Duration = Duration::from_micros(250);

pub(super) struct Plans {
    /// Each with the latest revision among its group's files.
    kept: Mutex<FxHashMap<usize, (u64, Arc<Combined>)>>,
    /// Held during a large link, which a second thread then need not make too.
    turn: Mutex<()>,
    /// A pool of its own, so that the checks of a keystroke never take on a part of a link.
    linker: rayon::ThreadPool,
}

impl Plans {
    pub(super) fn start() -> Result<Plans> {
        let linker = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(WORKER_STACK_BYTES);
        Ok(Plans { kept: Mutex::default(), turn: Mutex::default(), linker: linker.build()? })
    }
}

/// Cancellation poisons a lock, and leaves what it guards sound.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// All that a link reads.
struct Job {
    group: Group,
    files: Vec<(File, String)>,
    modules: Vec<Vec<LinkModule>>,
    are_inputs_sound: bool,
}

impl Job {
    fn with<T>(&self, link: impl FnOnce(&[Member], &LinkRequest) -> T) -> T {
        let request = LinkRequest {
            options: (&self.group.link.options).into(),
            target: self.group.link.settings.target(),
            output: None,
            checks_output: self.are_inputs_sound,
            verify_ids: false,
            wants_symbols: true,
            wants_locations: true,
            allows: &|code| self.group.link.settings.allows(code),
        };
        let members = self.files.iter().zip(&self.modules);
        link(
            &Vec::from_iter(members.map(|((file, name), modules)| Member {
                file: *file,
                name,
                modules,
            })),
            &request,
        )
    }
}

impl Snapshot {
    pub(super) fn is_large(&self, group: usize) -> bool {
        let mut total = 0;
        self.members()[group].iter().any(|file| {
            total += size_of_file(&self.db, *file);
            total > SMALL_GROUP_BYTES
        })
    }

    /// The fate of each symbol of a group, and all of its diagnostics.
    pub(super) fn plan(&self, group: usize) -> Arc<Combined> {
        let _turn = self.is_large(group).then(|| lock(&self.plans.turn));
        self.ready_plan(group).unwrap_or_else(|| {
            let job = Arc::new(self.job(group));
            let link = |job: &Job| job.with(link::combine_unplaced);
            let unplaced =
                if self.is_large(group) { self.detached(&job, link) } else { link(&job) };
            let plan = job.with(|members, request| unplaced.locate(&self.db, members, request));
            let plan = Arc::new(plan_for_editor(plan));
            lock(&self.plans.kept).insert(group, (self.revision_of(group), Arc::clone(&plan)));
            plan
        })
    }

    /// The plan, unless that takes a large link: too much for what each move of a cursor asks.
    pub(super) fn quick_plan(&self, group: usize) -> Option<Arc<Combined>> {
        if self.is_large(group) { self.ready_plan(group) } else { Some(self.plan(group)) }
    }

    fn ready_plan(&self, group: usize) -> Option<Arc<Combined>> {
        let (revision, plan) = lock(&self.plans.kept).get(&group).cloned()?;
        (revision == self.revision_of(group)).then_some(plan)
    }

    fn revision_of(&self, group: usize) -> u64 {
        let revisions = self.members()[group].iter().map(|&file| self.workspace.revision_of(file));
        revisions.fold(self.workspace.projects.revision, u64::max)
    }

    fn job(&self, group: usize) -> Job {
        let files = &self.members()[group];
        let is_sound =
            |&file: &File| !spvweld_db::check(&self.db, file).iter().any(Diagnostic::is_error);
        let group = &self.workspace.projects.groups[group];
        let target = group.link.settings.target();
        Job {
            group: group.clone(),
            files: files.iter().map(|&file| (file, file.path(&self.db).to_owned())).collect(),
            modules: parallel_map(&self.db, files, |db, &file| {
                link::objects_so_far(db, file, target)
            }),
            are_inputs_sound: files.iter().all(is_sound),
        }
    }

    fn detached<T: Send + 'static>(&self, job: &Arc<Job>, work: fn(&Job) -> T) -> T {
        let (sender, receiver) = bounded(1);
        // If nobody waits for it any more by the time that its turn comes, it is skipped.
        let job = Arc::downgrade(job);
        self.plans.linker.spawn(move || {
            let Some(job) = job.upgrade() else { return };
            let _ = sender.send(catch_unwind(AssertUnwindSafe(|| work(&job))));
        });
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(outcome) => return outcome.unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => self.db.unwind_if_revision_cancelled(),
            }
        }
    }
}
