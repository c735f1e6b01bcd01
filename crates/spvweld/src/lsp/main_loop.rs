//! The main thread: takes one event at a time, and hands out snapshots.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::channel::{Receiver, Sender, unbounded};
use lsp_server::{ErrorCode, Message, Request};
use lsp_types::notification::{Exit, Notification as _};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use serde_json::Value;
use spvweld_db::{Database, Db};

use super::capabilities::{Client, announcement, roots};
use super::contain::{Interruption, contain};
use super::discovery::{Discovered, Discovery};
use super::extensions::Configuration;
use super::input::InputReader;
use super::publisher::{Pass, Publisher};
use super::relaunch::Relauncher;
use super::renewal::{Handover, Renewal};
use super::requests::{Pending, Requests};
use super::snapshot::Snapshot;
use super::transport::{self, Incoming, error};
use super::workspace::Workspace;
use crate::settings::Settings;
use crate::streams::print_note;

/// What is too slow for a keystroke starts after this much quiet.
const QUIET_TIME: Duration = Duration::from_millis(150);
/// A save is several events, which get this long to arrive.
const SAVE_TIME: Duration = Duration::from_millis(15);

pub(super) enum Event {
    Incoming(Incoming),
    EndOfInput,
    /// The reader has stopped as it was asked to, and has passed on all that it had read.
    InputStopped,
    /// These files, or some that are not named, have changed.
    Disk(Vec<std::path::PathBuf>),
    Discovered(Discovered),
    /// A change interrupted this request.
    Retry(Pending),
}

pub(super) struct Server {
    pub(super) db: Database,
    pub(super) workspace: Arc<Workspace>,
    pub(super) requests: Requests,
    pub(super) publisher: Publisher,
    pub(super) discovery: Discovery,
    pub(super) renewal: Renewal,
    /// `None` once the reader has been asked to stop, for a renewal.
    pub(super) input: Option<InputReader>,
    pub(super) events: Sender<Event>,
    watch: Option<notify::RecommendedWatcher>,
    is_unchecked: bool,
    /// An edit has come since all was last settled, so another may follow.
    pub(super) is_typing: bool,
    settle_at: Option<Instant>,
    reload_at: Option<Instant>,
    pub(super) is_shut_down: bool,
}

/// Serves on standard input and output until the client says `exit` or goes away.
pub(crate) fn serve(overrides: Settings, wants_supervisor: bool) -> Result<()> {
    let (relauncher, handover) = Relauncher::start(wants_supervisor)?;
    let (sender, events) = unbounded();
    let mut server;
    if let Some(handover) = handover {
        let handover: Handover = serde_json::from_slice(&handover)?;
        server = Server::new(sender.clone(), overrides, relauncher, &handover.initialize)?;
        server.contained(|server| server.take_over(handover));
        server.input = Some(InputReader::start(sender)?);
    } else {
        let input = InputReader::start(sender.clone())?;
        let Some(Request { id, params, .. }) = await_initialize(&events) else { return Ok(()) };
        server = Server::new(sender, overrides, relauncher, &params)?;
        server.input = Some(input);
        transport::respond(&id, announcement(server.workspace.client));
        server.configure(&Configuration::from_json(&params["initializationOptions"]));
    }
    server.discovery.search(&server.workspace.roots);
    if !server.run(&events) {
        // The protocol asks for this code, which otherwise stands for errors in the input.
        std::process::exit(1);
    }
    // Freeing the database would only keep the client waiting.
    std::mem::forget(server);
    Ok(())
}

fn await_initialize(events: &Receiver<Event>) -> Option<Request> {
    loop {
        let Event::Incoming(incoming) = events.recv().ok()? else { return None };
        let (id, failure) = match incoming {
            Incoming::Message(Message::Request(request))
                if request.method == Initialize::METHOD =>
            {
                if request.params.is_object() {
                    return Some(request);
                }
                (Some(request.id), error(ErrorCode::InvalidParams, "the parameters are no object"))
            }
            Incoming::Message(Message::Request(request)) => (
                Some(request.id),
                error(ErrorCode::ServerNotInitialized, "`initialize` comes first"),
            ),
            Incoming::Message(Message::Notification(it)) if it.method == Exit::METHOD => {
                return None;
            }
            Incoming::Message(_) => continue,
            Incoming::Malformed(id, failure) => (id, failure),
        };
        transport::respond_with_error(id.as_ref(), failure);
    }
}

impl Server {
    fn new(
        events: Sender<Event>,
        overrides: Settings,
        relauncher: Relauncher,
        initialize: &Value,
    ) -> Result<Server> {
        let mut workspace = Workspace::default();
        workspace.client = Client::new(initialize);
        workspace.roots = roots(initialize);
        workspace.overrides = overrides;
        Ok(Server {
            db: Database::default(),
            workspace: Arc::new(workspace),
            publisher: Publisher::start()?,
            requests: Requests::start(events.clone())?,
            discovery: Discovery::start(events.clone())?,
            renewal: Renewal::new(relauncher, initialize.clone()),
            input: None,
            events,
            watch: None,
            is_unchecked: false,
            is_typing: false,
            settle_at: None,
            reload_at: None,
            is_shut_down: false,
        })
    }

    /// Says whether the end was orderly.
    fn run(&mut self, events: &Receiver<Event>) -> bool {
        loop {
            // A burst of edits is checked once.
            if events.is_empty() {
                self.contained(Server::do_what_is_due);
            }
            let deadlines = [self.settle_at, self.reload_at, self.renewal.due_at];
            let event = match deadlines.into_iter().flatten().min() {
                Some(deadline) => events.recv_deadline(deadline).ok(),
                None => events.recv().ok(),
            };
            match event {
                Some(Event::EndOfInput) => return true,
                Some(Event::Incoming(Incoming::Message(Message::Notification(it))))
                    if it.method == Exit::METHOD =>
                {
                    return self.is_shut_down;
                }
                Some(event) => self.contained(|server| server.handle(event)),
                None => {}
            }
        }
    }

    fn contained(&mut self, work: impl FnOnce(&mut Server)) {
        if let Err(Interruption::Panic(message)) = contain(|| work(self)) {
            transport::show_error(message);
        }
    }

    fn handle(&mut self, event: Event) {
        self.renewal.due_at.take_if(|_| matches!(event, Event::Incoming(_)));
        match event {
            Event::InputStopped => {
                self.renewal.is_input_stopped = true;
                self.is_typing = false;
                self.dispatch_waiting();
            }
            Event::Incoming(Incoming::Malformed(id, failure)) => {
                transport::respond_with_error(id.as_ref(), failure)
            }
            Event::Incoming(Incoming::Message(Message::Request(request))) => {
                self.on_request(request)
            }
            Event::Incoming(Incoming::Message(Message::Notification(it))) => {
                self.on_notification(it)
            }
            Event::Incoming(Incoming::Message(Message::Response(_))) | Event::EndOfInput => {}
            Event::Retry(pending) => self.dispatch(pending),
            Event::Discovered(discovered) => {
                let manifests = self.discovery.receive(discovered);
                if manifests != self.workspace.discovered {
                    self.change(|workspace, _| workspace.discovered = manifests);
                    self.reload();
                }
                self.dispatch_waiting();
            }
            Event::Disk(paths) => {
                self.change(|workspace, _| {
                    paths.iter().for_each(|path| workspace.mark_changed(path))
                });
                self.reload_at.get_or_insert(Instant::now() + SAVE_TIME);
            }
        }
    }

    fn on_request(&mut self, request: Request) {
        if self.is_shut_down {
            let failure = error(ErrorCode::InvalidRequest, "the server has been shut down");
            transport::respond_with_error(Some(&request.id), failure);
        } else if request.method == Shutdown::METHOD {
            self.is_shut_down = true;
            self.dispatch_waiting();
            self.requests.finish();
            transport::respond(&request.id, ());
        } else {
            self.dispatch(Pending::new(request, &self.workspace));
        }
    }

    fn dispatch(&mut self, pending: Pending) {
        if let Some(view) = pending.combined_view().filter(|_| !self.is_shut_down) {
            self.open_combined_view(view);
        }
        let snapshot = self.snapshot();
        let has_to_wait = self.is_typing && pending.is_slow(&snapshot)
            || self.discovery.is_searching() && pending.needs_all_manifests();
        if has_to_wait && !self.is_shut_down {
            self.requests.waiting.push(pending);
        } else {
            self.requests.dispatch(pending, snapshot);
        }
    }

    fn dispatch_waiting(&mut self) {
        for pending in std::mem::take(&mut self.requests.waiting) {
            self.dispatch(pending);
        }
    }

    fn do_what_is_due(&mut self) {
        let now = Instant::now();
        if self.reload_at.is_some_and(|time| time <= now) {
            self.reload();
        }
        if std::mem::take(&mut self.is_unchecked) {
            self.publisher.run(Pass::Keystroke, self.snapshot());
        } else if self.settle_at.take_if(|time| *time <= now).is_some() {
            self.is_typing = false;
            self.publisher.run(Pass::Settled, self.snapshot());
            self.dispatch_waiting();
        }
        self.renew_if_due();
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot { workspace: Arc::clone(&self.workspace), db: self.db.clone() }
    }

    /// The one way to change anything. It first stops all work on the old state.
    pub(super) fn change<T>(
        &mut self,
        change: impl FnOnce(&mut Workspace, &mut Database) -> T,
    ) -> T {
        self.db.trigger_cancellation();
        self.is_unchecked = true;
        self.settle_at = Some(Instant::now() + QUIET_TIME);
        change(Arc::make_mut(&mut self.workspace), &mut self.db)
    }

    /// Reads the manifests and what they name again.
    pub(super) fn reload(&mut self) {
        self.reload_at = None;
        let events = self.events.clone();
        let mut started = None;
        let old_target_error = self.workspace.target_error.clone();
        self.change(|workspace, db| {
            let on_change = move |paths| drop(events.send(Event::Disk(paths)));
            workspace.load_projects(db, |interest| started = Some(interest.watch(on_change)));
        });
        // A client that follows the status shows the error there. It sends the setting at each
        // letter that is typed, so a message for each would be a nuisance.
        if let Some(error) = &self.workspace.target_error
            && old_target_error.as_ref() != Some(error)
            && !self.workspace.client.wants_settled
        {
            transport::show_error(error);
        }
        match started.transpose() {
            Ok(watch) => self.watch = watch,
            Err(error) => {
                print_note("spvweld", &format!("changes on the disk will be missed: {error}"))
            }
        }
    }
}
