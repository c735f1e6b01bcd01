//! Workflow commands, which GitHub Actions shows as annotations.
//!
//! A diagnostic is exactly one line, so no user's text can start a command of its own.

use spvweld_db::Location;
use spvweld_diagnostics::{Diagnostic, Severity};

use super::message_with_help;
use super::place::{Places, Within};

pub(super) fn render(places: &Places, found: &Diagnostic<Location>) -> String {
    let command = match found.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "notice",
    };
    let place = places.get(&found.place);
    let mut properties =
        format!("title={},file={}", found.code, escape_property(place.source.path));
    if let Within::Text { start, end, .. } = place.within {
        properties += &format!(",line={},endLine={}", start.line, end.line);
        // GitHub takes columns only within one line.
        if start.line == end.line {
            properties += &format!(",col={},endColumn={}", start.column, end.column);
        }
    }
    // The log shows only the message, so that names the place too.
    let mut message = format!("{place}: {}", message_with_help(found));
    for related in &found.related {
        message += &format!("\n{}: {}", places.get(&related.place), related.message);
    }
    format!("::{command} {properties}::{}\n", escape_data(&message))
}

pub(super) fn render_trouble(trouble: &anyhow::Error) -> String {
    format!("::error title=spvweld::{}\n", escape_data(&format!("{trouble:#}")))
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
