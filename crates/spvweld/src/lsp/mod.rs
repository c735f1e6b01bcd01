//! The language server: a thin layer over the queries that the command line uses.
//!
//! | thread | does |
//! | --- | --- |
//! | reader | splits standard input into messages (`input`, `transport`) |
//! | main | applies edits and changes on the disk (`main_loop`, `workspace`) |
//! | diagnostics | checks after each change, and publishes (`publisher`) |
//! | discovery | searches the editor's folders for manifests (`discovery`) |
//! | workers | answer requests (`requests`, `handlers`) |
//!
//! Only the main thread changes anything. The others work on a `Snapshot`, and a change first
//! cancels them and waits until they have dropped it. So what is sent while a snapshot is held
//! is never out of date.
//!
//! To free the types that it has interned, the server now and then starts afresh (`renewal`). State
//! that cannot be read from the disk again has to be a part of its `Handover`.

mod capabilities;
mod combined_views;
mod conflicts;
mod contain;
mod convert;
mod discovery;
mod extensions;
mod handlers;
mod input;
mod link_findings;
mod main_loop;
mod notifications;
mod plans;
mod positions;
mod projects;
mod publisher;
mod relaunch;
mod renewal;
mod requests;
mod snapshot;
mod splits;
mod transport;
mod workspace;

pub(crate) use main_loop::serve;
