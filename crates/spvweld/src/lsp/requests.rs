//! Runs each request on a worker, and sees to it that it gets exactly one answer.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use crossbeam::channel::{Sender, unbounded};
use crossbeam::sync::WaitGroup;
use lsp_server::{ErrorCode, Request, RequestId};
use lsp_types::Url;
use lsp_types::request::{self, Request as _};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use spvweld_db::{CancellationToken, Db, File, WORKER_STACK_BYTES};

use super::contain::{Interruption, contain};
use super::main_loop::Event;
use super::snapshot::Snapshot;
use super::transport::{self, error};
use super::workspace::Workspace;
use super::{extensions, handlers};

/// Enough that a slow request does not hold up the others.
const WORKERS: usize = 3;

pub(super) struct Pending {
    request: Request,
    /// The open document that it is about, and the version that its positions count in.
    document: Option<(File, Option<i32>)>,
}

impl Pending {
    pub(super) fn new(request: Request, workspace: &Workspace) -> Pending {
        let uri = Url::deserialize(&request.params["textDocument"]["uri"]).ok();
        let file = uri.and_then(|uri| workspace.open_file(&uri));
        Pending { request, document: file.map(|file| (file, workspace.documents[&file].version())) }
    }

    /// Whether it takes a whole link that the next keystroke would have to wait for.
    pub(super) fn is_slow(&self, snapshot: &Snapshot) -> bool {
        let projects = &snapshot.workspace.projects;
        let is_large = |group: usize| snapshot.is_large(group);
        match (&*self.request.method, self.document) {
            (request::InlayHintRequest::METHOD, Some((file, _))) => {
                projects.groups_of(file).iter().copied().any(is_large)
            }
            (extensions::CombinedModule::METHOD, _) => (0..projects.groups.len()).any(is_large),
            _ => false,
        }
    }

    /// Whether its answer would be incomplete while a manifest of the workspace is still unknown.
    pub(super) fn needs_all_manifests(&self) -> bool {
        [
            request::Rename::METHOD,
            request::References::METHOD,
            request::WorkspaceSymbolRequest::METHOD,
            extensions::CombinedModule::METHOD,
        ]
        .contains(&&*self.request.method)
    }

    /// The combined view that it asks for.
    pub(super) fn combined_view(&self) -> Option<extensions::DocumentParams> {
        let is_for_view = self.request.method == extensions::CombinedModule::METHOD;
        is_for_view.then(|| Deserialize::deserialize(&self.request.params).ok())?
    }

    fn is_outdated(&self, workspace: &Workspace) -> bool {
        let version_now = |file| workspace.documents.get(&file).and_then(|it| it.version());
        !self.request.method.starts_with("spvweld/")
            && self.document.is_some_and(|(file, version)| version_now(file) != version)
    }

    fn fail(&self, code: ErrorCode, message: impl ToString) {
        transport::respond_with_error(Some(&self.request.id), error(code, message));
    }
}

struct RequestJob {
    pending: Pending,
    snapshot: Snapshot,
    worker: Worker,
}

#[derive(Clone)]
struct Worker {
    events: Sender<Event>,
    running: Arc<Mutex<FxHashMap<RequestId, CancellationToken>>>,
    unanswered: WaitGroup,
}

pub(super) struct Requests {
    jobs: Sender<RequestJob>,
    worker: Worker,
    /// Those that start once the typing has stopped, or once the manifests have been found.
    pub(super) waiting: Vec<Pending>,
}

impl Requests {
    pub(super) fn start(events: Sender<Event>) -> Result<Requests> {
        let (jobs, queue) = unbounded::<RequestJob>();
        for _ in 0..WORKERS {
            let queue = queue.clone();
            let thread = std::thread::Builder::new().stack_size(WORKER_STACK_BYTES);
            thread.spawn(move || queue.iter().for_each(RequestJob::run))?;
        }
        let worker = Worker { events, running: Arc::default(), unanswered: WaitGroup::new() };
        Ok(Requests { jobs, worker, waiting: Vec::new() })
    }

    pub(super) fn dispatch(&self, pending: Pending, snapshot: Snapshot) {
        if pending.is_outdated(&snapshot.workspace) {
            return pending.fail(ErrorCode::ContentModified, "the document has changed");
        }
        let token = snapshot.db.cancellation_token();
        self.worker.running().insert(pending.request.id.clone(), token);
        let _ = self.jobs.send(RequestJob { pending, snapshot, worker: self.worker.clone() });
    }

    pub(super) fn withdraw(&mut self, id: &RequestId) {
        if let Some(token) = self.worker.running().get(id) {
            token.cancel();
        }
        for pending in self.waiting.extract_if(.., |pending| pending.request.id == *id) {
            pending.fail(ErrorCode::RequestCanceled, "cancelled");
        }
    }

    /// Waits until the workers are idle.
    pub(super) fn finish(&mut self) {
        std::mem::take(&mut self.worker.unanswered).wait();
    }
}

impl Worker {
    fn running(&self) -> impl std::ops::DerefMut<Target = FxHashMap<RequestId, CancellationToken>> {
        self.running.lock().expect("nothing panics while it holds the lock")
    }
}

impl RequestJob {
    fn run(self) {
        let RequestJob { pending, snapshot, worker } = self;
        let outcome = contain(|| answer(&pending, snapshot));
        worker.running().remove(&pending.request.id);
        match outcome {
            Ok(()) => {}
            Err(Interruption::Outdated) => drop(worker.events.send(Event::Retry(pending))),
            Err(Interruption::Withdrawn) => pending.fail(ErrorCode::RequestCanceled, "cancelled"),
            Err(Interruption::Panic(message)) => pending.fail(ErrorCode::InternalError, message),
        }
    }
}

fn answer(pending: &Pending, snapshot: Snapshot) {
    macro_rules! route {
        ($($request:ty => $handler:ident,)*) => {
            match pending.request.method.as_str() {
                $(<$request>::METHOD => answer_with::<$request>(pending, snapshot, handlers::$handler),)*
                method => pending.fail(ErrorCode::MethodNotFound, format!("there is no method `{method}`")),
            }
        };
    }
    route! {
        request::CodeActionRequest => code_actions,
        request::Completion => completion,
        request::DocumentHighlightRequest => document_highlights,
        request::DocumentSymbolRequest => document_symbols,
        request::FoldingRangeRequest => folding_ranges,
        request::Formatting => formatting,
        request::GotoDefinition => definition,
        request::HoverRequest => hover,
        request::InlayHintRequest => inlay_hints,
        request::PrepareRenameRequest => prepare_rename,
        request::References => references,
        request::Rename => rename,
        request::SelectionRangeRequest => selection_ranges,
        request::SemanticTokensFullRequest => semantic_tokens,
        request::SemanticTokensRangeRequest => semantic_tokens_in_range,
        request::WorkspaceSymbolRequest => workspace_symbols,
        extensions::BinaryText => binary_text,
        extensions::CombinedModule => combined_module,
        extensions::StatusRequest => status,
    }
}

fn answer_with<R: request::Request>(
    pending: &Pending,
    snapshot: Snapshot,
    handler: fn(&Snapshot, R::Params) -> Result<R::Result>,
) {
    let params = match R::Params::deserialize(&pending.request.params) {
        Ok(params) => params,
        Err(reason) => return pending.fail(ErrorCode::InvalidParams, reason),
    };
    snapshot.db.unwind_if_revision_cancelled();
    let result = handler(&snapshot, params);
    // The next edit need not wait while a long answer is written.
    drop(snapshot);
    match result {
        Ok(result) => transport::respond(&pending.request.id, result),
        Err(reason) => pending.fail(ErrorCode::RequestFailed, format!("{reason:#}")),
    }
}
