//! Which manifest each open combined view belongs to.
//!
//! A view outlasts the file from which it was opened, and its manifest may lie outside the editor's
//! folders. So the manifest is noted when the view is asked for, and stays loaded until it closes.

use lsp_types::Url;

use super::extensions::DocumentParams;
use super::main_loop::Server;
use super::workspace::Workspace;
use crate::manifest;

impl Workspace {
    /// The manifest that `view` names, or else that of its source's group, now or when it last had one.
    pub(super) fn manifest_of_view(&self, view: &DocumentParams) -> Option<Url> {
        let uri = &view.text_document.uri;
        if uri.to_file_path().is_ok_and(|path| path.ends_with(manifest::FILE_NAME)) {
            return Some(uri.clone());
        }
        let noted = || self.combined_views.iter().find(|(it, _)| it == view).map(|(_, it)| it);
        let of_group = self.group_of_source(view).map(|it| &self.documents[&it.key.manifest].uri);
        of_group.or_else(noted).cloned()
    }
}

impl Server {
    pub(super) fn open_combined_view(&mut self, view: DocumentParams) {
        let Some(manifest) = self.workspace.manifest_of_view(&view) else { return };
        let entry = (view, manifest);
        if self.workspace.combined_views.contains(&entry) {
            return;
        }
        self.change(|workspace, _| {
            workspace.combined_views.retain(|(view, _)| *view != entry.0);
            workspace.combined_views.push(entry);
        });
        self.reload();
    }

    pub(super) fn close_combined_view(&mut self, view: DocumentParams) {
        self.change(|workspace, _| workspace.combined_views.retain(|(it, _)| *it != view));
        self.reload();
    }
}
