//! Diagnostics for people: a title, and an excerpt of the source at each place.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};
use spvweld_db::Quotation;
use spvweld_diagnostics::Severity;
use spvweld_link::IN_LINKED_MODULE;

use super::causes::{Cause, Repeats};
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

pub(super) fn render(places: &Places, renderer: &Renderer, cause: &Cause) -> String {
    let found = cause.first;
    let level = match found.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let place = places.get(&found.place);
    // The linker's messages may speak of the ids of other modules than the one that is quoted.
    let has_own_ids = found.code.group() != "link" && !found.message.starts_with(IN_LINKED_MODULE);
    let names = place.source.disassembler.as_ref().filter(|_| has_own_ids);
    let shown = |message: &str| match names {
        Some(names) => on_one_line(&names.with_names(message)).into_owned(),
        None => on_one_line(message).into_owned(),
    };
    let title = level.primary_title(shown(&found.message)).id(found.code.name());
    let mut main = title.elements(excerpt(place, AnnotationKind::Primary));
    if let Some(help) = &found.help {
        main = main.element(Level::HELP.message(shown(help)));
    }
    let notes = found.related.iter().map(|related| {
        let title = Level::NOTE.secondary_title(shown(&related.message));
        title.elements(excerpt(places.get(&related.place), AnnotationKind::Context))
    });
    let groups: Vec<Group> = [main].into_iter().chain(notes).collect();
    let repeats = cause.repeats.as_ref().map(|it| repeats(places, it)).unwrap_or_default();
    renderer.render(&groups) + &repeats + "\n\n"
}

fn repeats(places: &Places, repeats: &Repeats) -> String {
    let Repeats { count, file_count, places: named } = repeats;
    let mut text = format!("\nnote: the same cause occurs {count} times in {file_count} files");
    for place in named {
        text += &format!("\n --> {}", on_one_line(&places.get(place).to_string()));
    }
    if named.len() + 1 < *count {
        let rest = count - named.len() - 1;
        text += &format!("\n     and {rest} more; `--format json` lists each");
    }
    text
}

/// The first line of the place, underlined, or its name and, in a binary, its instruction.
fn excerpt(place: Place<'_>, kind: AnnotationKind) -> Vec<Element<'_>> {
    let source = place.source;
    if let Within::Text { span, start, .. } = place.within
        && let range = source.lines.line(source.text, start.line - 1)
        && range.len() <= LONGEST_EXCERPT
    {
        let line = &source.text[range.clone()];
        let within = |at: u32| line.floor_char_boundary(at as usize - range.start);
        let snippet = Snippet::source(line).line_start(start.line as usize);
        let annotation = kind.span(within(span.start)..within(span.end));
        return vec![snippet.path(on_one_line(source.path)).annotation(annotation).into()];
    }
    let mut elements = vec![Origin::path(on_one_line(&place.to_string()).into_owned()).into()];
    if let Some(Quotation { text, marked }) = quotation(&place) {
        // Escapes may make the text longer, so each part is escaped alone.
        let (before, rest) = text.split_at(marked.start as usize);
        let (marked, after) = rest.split_at(marked.len() as usize);
        let [before, marked, after] = [before, marked, after].map(on_one_line);
        let [gap, carets] =
            [(" ", &before), ("^", &marked)].map(|(it, part)| it.repeat(part.chars().count()));
        let quoted = format!("{before}{marked}{after}\n{gap}{carets}");
        elements.push(Level::NOTE.no_name().message(quoted).into());
    }
    elements
}

/// The instruction at a place in a binary, unless it is too long to show.
fn quotation(place: &Place<'_>) -> Option<Quotation> {
    let Within::Binary(position) = place.within else { return None };
    let quotation = position.quotation.clone().or_else(|| {
        place.source.disassembler.as_ref()?.excerpt(position.operand).map(Quotation::from)
    });
    quotation.filter(|it| it.text.len() <= LONGEST_EXCERPT)
}
