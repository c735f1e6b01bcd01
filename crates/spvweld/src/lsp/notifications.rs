//! What the client says has changed.

use lsp_server::Notification;
use lsp_types::notification::{
    self, Cancel, DidChangeConfiguration, DidChangeTextDocument, DidChangeWatchedFiles,
    DidChangeWorkspaceFolders, DidCloseTextDocument, DidOpenTextDocument, Notification as _,
};
use lsp_types::{
    CancelParams, DidChangeTextDocumentParams, DidChangeWatchedFilesParams,
    DidChangeWorkspaceFoldersParams, DidOpenTextDocumentParams, NumberOrString, WorkspaceFolder,
};
use serde_json::Value;

use super::discovery::is_ignore_file;
use super::extensions::{CloseCombinedModule, Configuration};
use super::main_loop::Server;
use crate::manifest;
use crate::streams::print_note;

impl Server {
    pub(super) fn on_notification(&mut self, Notification { method, params }: Notification) {
        let outcome = match method.as_str() {
            DidChangeTextDocument::METHOD => self.on::<DidChangeTextDocument>(params, Server::edit),
            DidOpenTextDocument::METHOD => self.on::<DidOpenTextDocument>(params, Server::open),
            DidCloseTextDocument::METHOD => {
                self.on::<DidCloseTextDocument>(params, |server, params| {
                    server.change(|workspace, db| workspace.close(db, &params.text_document.uri));
                    server.reload();
                })
            }
            DidChangeConfiguration::METHOD => {
                self.on::<DidChangeConfiguration>(params, |server, params| {
                    if let Some(settings) = params.settings.get("spvweld") {
                        server.configure(&Configuration::from_json(settings));
                    }
                })
            }
            DidChangeWatchedFiles::METHOD => {
                self.on::<DidChangeWatchedFiles>(params, Server::read_again)
            }
            DidChangeWorkspaceFolders::METHOD => {
                self.on::<DidChangeWorkspaceFolders>(params, Server::change_roots)
            }
            CloseCombinedModule::METHOD => {
                self.on::<CloseCombinedModule>(params, Server::close_combined_view)
            }
            Cancel::METHOD => self.on::<Cancel>(params, Server::withdraw),
            _ => Ok(()),
        };
        if let Err(reason) = outcome {
            print_note("spvweld", &format!("ignored a malformed `{method}`: {reason}"));
        }
    }

    fn on<N: notification::Notification>(
        &mut self,
        params: Value,
        handle: fn(&mut Server, N::Params),
    ) -> serde_json::Result<()> {
        serde_json::from_value(params).map(|params| handle(self, params))
    }

    fn open(&mut self, DidOpenTextDocumentParams { text_document: it }: DidOpenTextDocumentParams) {
        if self.change(|workspace, db| workspace.open(db, it.uri, it.version, &it.text)) {
            self.reload();
        }
    }

    fn edit(&mut self, params: DidChangeTextDocumentParams) {
        let Some(file) = self.workspace.open_file(&params.text_document.uri) else { return };
        self.change(|workspace, db| {
            workspace.edit(db, file, params.text_document.version, &params.content_changes)
        });
        self.is_typing = true;
        if self.workspace.documents[&file].is_manifest() {
            self.reload();
        }
    }

    pub(super) fn configure(&mut self, configuration: &Configuration) {
        let target = configuration.target.clone().filter(|name| !name.is_empty());
        self.change(|workspace, _| workspace.target_setting = target);
        self.reload();
    }

    /// The server watches the disk itself, but a client may see what it cannot.
    fn read_again(&mut self, params: DidChangeWatchedFilesParams) {
        let paths = params.changes.iter().filter_map(|change| change.uri.to_file_path().ok());
        let paths: Vec<_> = paths.collect();
        self.change(|workspace, _| paths.iter().for_each(|path| workspace.mark_changed(path)));
        let is_new_manifest = |path: &std::path::PathBuf| {
            path.ends_with(manifest::FILE_NAME) && !self.workspace.discovered.contains(path)
        };
        if paths.iter().any(|path| is_new_manifest(path) || is_ignore_file(path) || path.is_dir()) {
            self.discovery.search(&self.workspace.roots);
        }
        self.reload();
    }

    fn change_roots(
        &mut self,
        DidChangeWorkspaceFoldersParams { event }: DidChangeWorkspaceFoldersParams,
    ) {
        let path = |folder: &WorkspaceFolder| folder.uri.to_file_path().ok();
        self.change(|workspace, _| {
            workspace
                .roots
                .retain(|root| !event.removed.iter().filter_map(path).any(|it| it == *root));
            workspace.roots.extend(event.added.iter().filter_map(path));
        });
        self.discovery.search(&self.workspace.roots);
        self.reload();
    }

    fn withdraw(&mut self, params: CancelParams) {
        self.requests.withdraw(&match params.id {
            NumberOrString::Number(number) => number.into(),
            NumberOrString::String(text) => text.into(),
        });
    }
}
