//! Diagnostics for people: a title, and an excerpt of the source at each place.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};
use spvweld_db::Location;
use spvweld_diagnostics::{Diagnostic, Severity};

use super::place::{Place, Places, Within};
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

pub(super) fn render(places: &Places, renderer: &Renderer, found: &Diagnostic<Location>) -> String {
    let level = match found.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let title = level.primary_title(on_one_line(&found.message)).id(found.code.name());
    let mut main = title.element(excerpt(places.get(&found.place), AnnotationKind::Primary));
    if let Some(help) = &found.help {
        main = main.element(Level::HELP.message(on_one_line(help)));
    }
    let notes = found.related.iter().map(|related| {
        let title = Level::NOTE.secondary_title(on_one_line(&related.message));
        title.element(excerpt(places.get(&related.place), AnnotationKind::Context))
    });
    let groups: Vec<Group> = [main].into_iter().chain(notes).collect();
    renderer.render(&groups) + "\n\n"
}

/// The first line of the place, underlined, or only its name if there is no line to show.
fn excerpt(place: Place<'_>, kind: AnnotationKind) -> Element<'_> {
    let source = place.source;
    if let Within::Text { span, start, .. } = place.within
        && let range = source.lines.line(source.text, start.line - 1)
        && range.len() <= LONGEST_EXCERPT
    {
        let line = &source.text[range.clone()];
        let within = |at: u32| line.floor_char_boundary(at as usize - range.start);
        let snippet = Snippet::source(line).line_start(start.line as usize);
        let annotation = kind.span(within(span.start)..within(span.end));
        return snippet.path(on_one_line(source.path)).annotation(annotation).into();
    }
    Origin::path(on_one_line(&place.to_string()).into_owned()).into()
}
