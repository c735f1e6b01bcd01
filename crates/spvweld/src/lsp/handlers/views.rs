//! The server's own requests: a document's status, and the texts that the editor shows read-only.

use anyhow::{Context, Result};
use spvweld_db::link::LinkOutput;
use spvweld_db::{BinaryText, Contents, Database, File, Location, kept_binary_text};
use spvweld_diagnostics::Diagnostic;

use crate::lsp::extensions::{DocumentParams, Status};
use crate::lsp::snapshot::{Snapshot, without_repeats};
use crate::lsp::workspace::contents_of;

pub(in crate::lsp) fn status(snapshot: &Snapshot, params: DocumentParams) -> Result<Status> {
    let workspace = &snapshot.workspace;
    let Some(file) = snapshot.source(&params.text_document.uri) else {
        return Ok(Status::default());
    };
    let file = workspace.subject_of(file);
    let settings = workspace.settings_of(file);
    let mut targets: Vec<String> =
        settings.iter().filter_map(|it| Some(it.target()?.name.clone())).collect();
    targets.sort();
    targets.dedup();
    Ok(Status {
        targets,
        groups: workspace
            .projects
            .groups_of(file)
            .iter()
            .map(|&it| workspace.projects.groups[it].key.output.clone())
            .collect(),
        manifest: workspace
            .project_of(file)
            .map(|project| workspace.documents[&project.file].uri.clone()),
    })
}

/// The text that `link -o OUT.mlir` would write, or else comments that say why there is none.
pub(in crate::lsp) fn combined_module(
    snapshot: &Snapshot,
    params: DocumentParams,
) -> Result<String> {
    let projects = &snapshot.workspace.projects;
    let file = snapshot.file(&params.text_document.uri)?;
    let file = snapshot.workspace.subject_of(file);
    let is_meant = |group: &&usize| {
        params.group.as_ref().is_none_or(|name| *name == projects.groups[**group].key.output)
    };
    let group = *projects
        .groups_of(file)
        .iter()
        .find(is_meant)
        .context("the file is in no such link group")?;
    let own = snapshot.members()[group].iter().flat_map(|&file| snapshot.own_diagnostics(file));
    let mut errors: Vec<_> =
        own.filter(|it| it.is_error() && it.code.group() != "target").collect();
    if errors.is_empty() {
        let combined = snapshot.combine_as_text(group);
        if let Some(LinkOutput::Text(text)) = combined.output {
            return Ok(text);
        }
        errors.extend(combined.diagnostics.into_iter().filter(Diagnostic::is_error));
    }
    let line = |it: &Diagnostic<Location>| {
        format!(
            "{}:{}: {}",
            it.place.file.path(&snapshot.db),
            snapshot.range(&it.place).start.line + 1,
            it.message
        )
    };
    let heading = format!("{} cannot be linked:", projects.groups[group].key.output);
    Ok(as_comments(std::iter::once(heading).chain(without_repeats(errors).iter().map(line))))
}

/// The text of a binary, or else comments that say why there is none.
pub(in crate::lsp) fn binary_text(snapshot: &Snapshot, params: DocumentParams) -> Result<String> {
    let uri = &params.text_document.uri;
    if let Some(file) = snapshot.workspace.file(uri) {
        return Ok(text_of(&snapshot.db, file));
    }
    // The server takes the binary in only when its text is opened.
    let path = uri.to_file_path().ok().context("the binary is not a local file")?;
    let db = Database::default();
    Ok(text_of(&db, File::new(&db, String::new(), contents_of(&path))))
}

fn text_of(db: &Database, file: File) -> String {
    let reasons = match (file.contents(db), kept_binary_text(db, file)) {
        (_, Some(BinaryText { text: Some(text), .. })) => return text.text.clone(),
        (Contents::Text(text), _) => return text.to_string(),
        (_, Some(decoded)) => decoded.diagnostics.clone(),
        (_, None) => spvweld_db::check(db, file),
    };
    let reasons = reasons.into_iter().map(|it| it.message);
    as_comments(std::iter::once("This file cannot be shown as text:".into()).chain(reasons))
}

fn as_comments(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| format!("// {}\n", crate::streams::on_one_line(&line))).collect()
}
