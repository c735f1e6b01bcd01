//! Diagnostics for people: a title, and an excerpt of the source at each place.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};
use spvweld_db::{Database, Location, Position, line_index};
use spvweld_diagnostics::{Diagnostic, Severity};

use super::place::{Place, Within};
use crate::streams::on_one_line;

/// A longer line is not shown: with many errors on it, the cost would be quadratic.
const LONGEST_EXCERPT: usize = 2000;

/// Colours if standard error is a terminal, or as `NO_COLOR` and `CLICOLOR_FORCE` say.
pub(super) fn renderer() -> Renderer {
    match AutoStream::choice(&std::io::stderr()) {
        ColorChoice::Never => Renderer::plain(),
        _ => Renderer::styled(),
    }
}

pub(super) fn render(db: &Database, renderer: &Renderer, found: &Diagnostic<Location>) -> String {
    let level = match found.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let title = level.primary_title(on_one_line(&found.message)).id(found.code.name());
    let mut main = title.element(excerpt(db, &found.place, AnnotationKind::Primary));
    if let Some(help) = &found.help {
        main = main.element(Level::HELP.message(on_one_line(help)));
    }
    let notes = found.related.iter().map(|related| {
        let title = Level::NOTE.secondary_title(on_one_line(&related.message));
        title.element(excerpt(db, &related.place, AnnotationKind::Context))
    });
    let groups: Vec<Group> = [main].into_iter().chain(notes).collect();
    renderer.render(&groups) + "\n\n"
}

/// The first line of the place, underlined, or only its name if there is no line to show.
fn excerpt<'a>(db: &'a Database, location: &'a Location, kind: AnnotationKind) -> Element<'a> {
    let place = Place::new(db, location);
    if let (Position::Text(span), Within::Text { start, .. }) = (&location.position, &place.within)
        && let Some(text) = location.file.text(db)
        && let Some(range) = line_index(db, location.file).line(start.line - 1)
        && usize::from(range.len()) <= LONGEST_EXCERPT
    {
        let line = text[range].trim_end_matches(['\r', '\n']);
        let within = |at: u32| line.floor_char_boundary(at as usize - usize::from(range.start()));
        let snippet = Snippet::source(line).line_start(start.line as usize);
        let annotation = kind.span(within(span.start)..within(span.end));
        return snippet.path(on_one_line(place.path)).annotation(annotation).into();
    }
    Origin::path(on_one_line(&place.to_string()).into_owned()).into()
}
