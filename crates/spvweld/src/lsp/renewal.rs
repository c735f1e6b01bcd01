//! Keeps the server's memory flat, by handing its state to a fresh image of the program.
//!
//! Types are interned for the life of the process, and typing makes new ones without end. Nothing
//! else grows. So once the types are past a budget, the server stops reading, finishes what it has
//! read, and relaunches itself. The new image checks everything before it reads on, and publishes
//! only what differs, so the client sees nothing of this.

use std::convert::Infallible;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use lsp_types::{TextDocumentItem, Url};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use spvweld_ir::Type;

use super::extensions::DocumentParams;
use super::input::InputReader;
use super::main_loop::Server;
use super::publisher::Publications;
use super::relaunch::Relauncher;
use super::workspace::size_of_file;
use crate::streams::print_note;

/// The budget of an empty workspace: some ten thousand types.
const BASE_BUDGET_BYTES: usize = 2 << 20;
/// Past the budget, the server waits for a pause this long, in which nobody misses it. Past twice
/// the budget, it no longer waits.
const IDLE_TIME: Duration = Duration::from_secs(2);

pub(super) struct Renewal {
    relauncher: Relauncher,
    /// The parameters of the client's `initialize`.
    initialize: Value,
    /// The bytes of the types that a renewal would not free, or has failed to.
    baseline: usize,
    /// When the pause will have been long enough. Each message from the client clears it.
    pub(super) due_at: Option<Instant>,
    pub(super) is_input_stopped: bool,
}

/// All that the server knows and that is not on the disk.
#[derive(Deserialize, Serialize)]
pub(super) struct Handover {
    pub(super) initialize: Value,
    roots: Vec<Url>,
    discovered: Vec<Url>,
    #[serde(default)]
    combined_views: Vec<(DocumentParams, Url)>,
    target_setting: Option<String>,
    target_error: Option<String>,
    documents: Vec<TextDocumentItem>,
    publications: Publications,
}

impl Renewal {
    pub(super) fn new(relauncher: Relauncher, initialize: Value) -> Renewal {
        Renewal { relauncher, initialize, baseline: 0, due_at: None, is_input_stopped: false }
    }
}

impl Server {
    /// Takes the next step towards a renewal, if one is due.
    pub(super) fn renew_if_due(&mut self) {
        let due_at = self.renewal.due_at.take();
        if self.renewal.is_input_stopped {
            return self.renew_once_idle();
        }
        let growth = Type::interned_bytes() - self.renewal.baseline;
        if growth < BASE_BUDGET_BYTES || self.input.is_none() || self.is_shut_down {
            return;
        }
        // A larger workspace takes longer to check again, so it is renewed less often.
        let files = self.workspace.documents.keys();
        let file_bytes: usize = files.map(|&file| size_of_file(&self.db, file)).sum();
        let budget = BASE_BUDGET_BYTES + self.renewal.baseline + file_bytes / 2;
        let now = Instant::now();
        if growth >= 2 * budget || due_at.is_some_and(|time| time <= now) {
            self.input = None;
        } else if growth >= budget {
            self.renewal.due_at = due_at.or(Some(now + IDLE_TIME));
        }
    }

    fn renew_once_idle(&mut self) {
        self.requests.finish();
        // A request that a change has interrupted comes back as an event.
        if !self.requests.waiting.is_empty() || !self.events.is_empty() {
            return;
        }
        if !self.is_shut_down {
            let Err(error) = self.hand_over();
            print_note("spvweld", &format!("the server cannot free its memory: {error:#}"));
        }
        self.renewal.baseline = Type::interned_bytes();
        self.renewal.is_input_stopped = false;
        self.input =
            Some(InputReader::start(self.events.clone()).expect("the last reader has ended"));
    }

    fn hand_over(&self) -> Result<Infallible> {
        let workspace = &self.workspace;
        let uri = |path: &PathBuf| Url::from_file_path(path).ok();
        let handover = Handover {
            initialize: self.renewal.initialize.clone(),
            roots: workspace.roots.iter().filter_map(uri).collect(),
            discovered: workspace.discovered.iter().filter_map(uri).collect(),
            combined_views: workspace.combined_views.clone(),
            target_setting: workspace.target_setting.clone(),
            target_error: workspace.target_error.clone(),
            documents: workspace.open_documents(&self.db),
            publications: self.publisher.publications(),
        };
        self.renewal.relauncher.relaunch(&serde_json::to_vec(&handover)?)
    }

    /// Goes on from where the last image stopped.
    pub(super) fn take_over(&mut self, handover: Handover) {
        let paths = |uris: Vec<Url>| uris.into_iter().filter_map(|uri| uri.to_file_path().ok());
        self.change(|workspace, db| {
            workspace.roots = paths(handover.roots).collect();
            workspace.discovered = paths(handover.discovered).collect();
            workspace.combined_views = handover.combined_views;
            workspace.target_setting = handover.target_setting;
            workspace.target_error = handover.target_error;
            for document in handover.documents {
                workspace.open(db, document.uri, document.version, &document.text);
            }
        });
        self.reload();
        self.publisher.take_over(handover.publications, self.snapshot());
        self.renewal.baseline = Type::interned_bytes();
    }
}
