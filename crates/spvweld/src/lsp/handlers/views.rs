//! The server's own requests for a document's status and for the text of a binary.

use anyhow::{Context, Result};
use spvweld_db::{BinaryText, Contents, Database, File, kept_binary_text};

use crate::lsp::extensions::{DocumentParams, GroupName, Status};
use crate::lsp::snapshot::Snapshot;
use crate::lsp::workspace::contents_of;

pub(in crate::lsp) fn status(snapshot: &Snapshot, params: DocumentParams) -> Result<Status> {
    let workspace = &snapshot.workspace;
    let target_error = workspace.target_error.clone();
    let Some(file) = snapshot.source(&params.text_document.uri) else {
        return Ok(Status { target_error, ..Status::default() });
    };
    let file = workspace.subject_of(file);
    let settings = workspace.settings_of(file);
    let mut targets: Vec<String> =
        settings.iter().filter_map(|it| Some(it.target()?.name.clone())).collect();
    targets.sort();
    targets.dedup();
    let name_of = |&group: &usize| {
        let key = &workspace.projects.groups[group].key;
        let manifest = workspace.documents[&key.manifest].uri.clone();
        GroupName { manifest, output: key.output.clone() }
    };
    let link_groups: Vec<_> = workspace.projects.groups_of(file).iter().map(name_of).collect();
    Ok(Status {
        targets,
        target_error,
        groups: link_groups.iter().map(|it| it.output.clone()).collect(),
        link_groups,
        manifest: workspace
            .project_of(file)
            .map(|project| workspace.documents[&project.file].uri.clone()),
    })
}

/// The text of a binary, or else comments that say why there is none.
pub(in crate::lsp) fn binary_text(snapshot: &Snapshot, params: DocumentParams) -> Result<String> {
    let (db, uri) = (&snapshot.db, &params.text_document.uri);
    let text_of = if params.assembly { assembly_of } else { text_of };
    if let Some(file) = snapshot.workspace.file(uri) {
        return Ok(text_of(db, file));
    }
    // The server takes the binary in only when its text is opened.
    let path = uri.to_file_path().ok().context("the binary is not a local file")?;
    let db = Database::default();
    Ok(text_of(&db, File::new(&db, String::new(), contents_of(&path))))
}

fn assembly_of(db: &Database, file: File) -> String {
    let text = match file.contents(db) {
        Contents::Binary(object) => spvweld_assembly::disassemble(object.words()).ok(),
        _ => None,
    };
    let as_comment = |line: &str| format!(";{}\n", line.trim_start_matches('/'));
    text.unwrap_or_else(|| text_of(db, file).lines().map(as_comment).collect())
}

pub(super) fn text_of_contents(contents: Contents) -> String {
    let db = Database::default();
    text_of(&db, File::new(&db, String::new(), contents))
}

fn text_of(db: &Database, file: File) -> String {
    let reasons = match (file.contents(db), kept_binary_text(db, file)) {
        (Contents::Text(text) | Contents::Assembly(text), _) => {
            let reason = match text.is_empty() {
                true => "it is empty",
                false => "it holds text, and does not start with SPIR-V's magic number",
            };
            return as_comments(
                [format!("This file is not a SPIR-V binary: {reason}.")].into_iter(),
            );
        }
        (_, Some(BinaryText { text: Some(text), .. })) => return text.text.clone(),
        (_, Some(decoded)) => decoded.diagnostics.clone(),
        (_, None) => spvweld_db::check(db, file),
    };
    let reasons = reasons.into_iter().map(|it| it.message);
    as_comments(std::iter::once("This file cannot be shown as text:".into()).chain(reasons))
}

pub(super) fn as_comments(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| format!("// {}\n", crate::streams::on_one_line(&line))).collect()
}
