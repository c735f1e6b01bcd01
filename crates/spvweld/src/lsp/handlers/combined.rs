//! The combined view: the module that `build` would write for a group, or why it would write none.

use anyhow::Result;
use spvweld_db::link::LinkOutput;
use spvweld_db::{Contents, Location, Position, parallel_map};
use spvweld_diagnostics::Diagnostic;

use super::views::{as_comments, text_of_contents};
use crate::files::Kind;
use crate::linking::{LinkCommand, compile};
use crate::lsp::convert::placed_message;
use crate::lsp::extensions::{DocumentParams, binary_of_view};
use crate::lsp::projects::{ManifestGroup, Project};
use crate::lsp::snapshot::{Diagnostics, Snapshot, without_repeats};
use crate::lsp::workspace::Workspace;
use crate::phases::Phases;

/// The answer is always a text, since an editor keeps showing the old one if a request fails.
pub(in crate::lsp) fn combined_module(
    snapshot: &Snapshot,
    params: DocumentParams,
) -> Result<String> {
    let (workspace, projects) = (&snapshot.workspace, &snapshot.workspace.projects);
    let manifest = match workspace.manifest_of_view(&params) {
        Some(uri) => workspace.file(&uri).and_then(|file| projects.of_manifest(file)),
        None => likely_project(workspace, &params),
    };
    let of_manifest = projects
        .groups
        .iter()
        .filter(|group| manifest.is_some_and(|it| it.file == group.key.manifest));
    let group = match &params.group {
        Some(output) => of_manifest.clone().find(|it| it.key.output == *output),
        None if workspace.file(&params.text_document.uri) == manifest.map(|it| it.file) => {
            of_manifest.clone().next()
        }
        None => workspace.group_of_source(&params),
    };
    let output = group.map(|it| it.key.output.as_str()).or(params.group.as_deref());
    let outcome = match (group, manifest.map(errors_of_manifest)) {
        (_, Some(errors)) if !errors.is_empty() => Err(errors),
        (Some(group), _) => build_as_text(snapshot, group),
        (None, _) => return Ok(absence(output, of_manifest)),
    };
    Ok(outcome.unwrap_or_else(|errors| refusal(snapshot, output.unwrap_or("The group"), errors)))
}

/// The manifest that can best say why the document of `view` is in no group: the one above it, or
/// else one with an error, which may hide the group that is asked for.
fn likely_project<'a>(workspace: &'a Workspace, view: &DocumentParams) -> Option<&'a Project> {
    let uri = &view.text_document.uri;
    let path = binary_of_view(uri).or_else(|| uri.to_file_path().ok())?;
    let may_hide_group = |it: &&Project| view.group.is_some() && it.may_hide_groups();
    workspace
        .project_above(&path)
        .or_else(|| workspace.projects.manifests.iter().find(may_hide_group))
}

/// `build` makes no group of a manifest that has an error.
fn errors_of_manifest(project: &Project) -> Diagnostics {
    project.diagnostics.iter().filter(|it| it.is_error()).cloned().collect()
}

/// Links the group as `build` does, which gives the verdict, and then gives the result as text.
fn build_as_text(snapshot: &Snapshot, group: &ManifestGroup) -> Result<String, Diagnostics> {
    let (db, phases, link) = (&snapshot.db, Phases::start(), &*group.build);
    let target = link.settings.target();
    let compiled = parallel_map(db, &link.members, |db, member| compile(db, member.file, target));
    let compiled: Vec<_> = compiled.iter().collect();
    // Assembly and C are the binary in other words, and the binary is what can be decoded.
    let kind = link.kind.map(|kind| if kind == Kind::Mlir { kind } else { Kind::Spv });
    let built = LinkCommand { kind, ..link.clone() }.link(db, group.as_built, &compiled, &phases);
    let Some(products) = built.products else { return Err(built.diagnostics) };
    if let LinkOutput::Text(text) = products.module {
        return Ok(text);
    }
    // A link to text keeps the names and aliases of the inputs, which the binary has lost.
    let to_text = LinkCommand { kind: Some(Kind::Mlir), wants_map: false, ..link.clone() };
    Ok(match to_text.link(db, group.as_built, &compiled, &phases).products.map(|it| it.module) {
        Some(LinkOutput::Text(text)) => text,
        _ => text_of_contents(Contents::from_bytes(&products.module.to_bytes())),
    })
}

fn refusal(snapshot: &Snapshot, output: &str, found: Diagnostics) -> String {
    let describe = |error: Diagnostic<Location>| {
        let path = error.place.file.path(&snapshot.db);
        let place = match error.place.position {
            Position::Text(_) => format!("{path}:{}", snapshot.range(&error.place).start.line + 1),
            _ => path.to_owned(),
        };
        let line = format!("{place}: {}", placed_message(&error.message, &error.place));
        std::iter::once(line).chain(error.help.map(|help| format!("  help: {help}")))
    };
    let errors = without_repeats(found).into_iter().filter(Diagnostic::is_error);
    let mut lines: Vec<String> = errors.flat_map(describe).collect();
    if lines.is_empty() {
        lines.push("its `inputs` match no file".to_owned());
    }
    as_comments(std::iter::once(format!("{output} cannot be linked:")).chain(lines))
}

fn absence<'a>(output: Option<&str>, others: impl Iterator<Item = &'a ManifestGroup>) -> String {
    let heading = match output {
        Some(output) => format!("No link group has the output {output} now."),
        None => "No link group has this file as an input.".to_owned(),
    };
    let others = others.map(|group| format!("The manifest has a group for {}.", group.key.output));
    as_comments(std::iter::once(heading).chain(others))
}
