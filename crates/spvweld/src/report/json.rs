//! One JSON object a line. The field names are a contract, listed in `docs/diagnostics.md`.

use serde::Serialize;
use spvweld_db::{Location, SourceLine};
use spvweld_diagnostics::{Code, Diagnostic, Severity, codes};

use super::place::{LineColumn, Place, Places, Within};

#[derive(Serialize)]
struct JsonDiagnostic<'a> {
    #[serde(flatten)]
    place: JsonPlace<'a>,
    severity: Severity,
    code: Code,
    message: &'a str,
    help: Option<&'a str>,
    related: Vec<JsonRelated<'a>>,
}

#[derive(Serialize)]
struct JsonRelated<'a> {
    #[serde(flatten)]
    place: JsonPlace<'a>,
    message: &'a str,
}

#[derive(Default, Serialize)]
pub(crate) struct JsonPlace<'a> {
    path: &'a str,
    line: Option<u32>,
    column: Option<u32>,
    end_line: Option<u32>,
    end_column: Option<u32>,
    word: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a SourceLine>,
}

pub(super) fn render(places: &Places, found: &Diagnostic<Location>) -> String {
    let related = found.related.iter();
    let related =
        related.map(|it| JsonRelated { place: places.get(&it.place).into(), message: &it.message });
    let object = JsonDiagnostic {
        place: places.get(&found.place).into(),
        severity: found.severity,
        code: found.code,
        message: &found.message,
        help: found.help.as_deref(),
        related: related.collect(),
    };
    serde_json::to_string(&object).expect("every key is a string") + "\n"
}

/// Trouble has the fields of a diagnostic, so that a reader that only counts errors sees it too.
pub(super) fn render_trouble(trouble: &anyhow::Error) -> String {
    let object = JsonDiagnostic {
        place: JsonPlace::default(),
        severity: Severity::Error,
        code: codes::run::FAILED,
        message: &format!("{trouble:#}"),
        help: None,
        related: Vec::new(),
    };
    serde_json::to_string(&object).expect("every key is a string") + "\n"
}

/// A whole file is given as its start, so that there is always a line or a word.
impl<'a> From<Place<'a>> for JsonPlace<'a> {
    fn from(Place { source, within }: Place<'a>) -> JsonPlace<'a> {
        let path = source.path;
        let text = |start: LineColumn, end: LineColumn| JsonPlace {
            path,
            line: Some(start.line),
            column: Some(start.column),
            end_line: Some(end.line),
            end_column: Some(end.column),
            ..JsonPlace::default()
        };
        let binary = |word| JsonPlace { path, word: Some(word), ..JsonPlace::default() };
        match within {
            Within::Text { start, end, .. } => text(start, end),
            Within::Binary(at) => JsonPlace {
                function: at.function.as_deref(),
                source: at.source.as_ref(),
                ..binary(at.word)
            },
            Within::Whole if source.is_binary => binary(0),
            Within::Whole => text(LineColumn::FIRST, LineColumn::FIRST),
        }
    }
}
