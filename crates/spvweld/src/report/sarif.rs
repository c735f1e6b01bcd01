//! A SARIF 2.1.0 log, which code-scanning services read.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use spvweld_db::Location;
use spvweld_diagnostics::{Code, Diagnostic, Severity};

use super::message_with_help;
use super::place::{Places, Within};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const NOT_IN_URI_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    column_kind: &'static str,
    results: Results<'a>,
}

/// Builds each result as it is written, since a tree of them all is many times the size of the log.
struct Results<'a> {
    places: &'a Places<'a>,
    diagnostics: &'a [Diagnostic<Location>],
}

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.diagnostics.iter().map(|found| result(self.places, found)))
    }
}

pub(super) fn render(places: &Places, diagnostics: &[Diagnostic<Location>]) -> String {
    let codes: BTreeMap<_, _> = diagnostics.iter().map(|it| (it.code.name(), it.code)).collect();
    let rules: Vec<Value> = codes.into_values().map(rule).collect();
    let driver = json!({ "name": "spvweld", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let run = Run {
        tool: json!({ "driver": driver }),
        column_kind: "unicodeCodePoints",
        results: Results { places, diagnostics },
    };
    let log = Log { schema: SCHEMA, version: "2.1.0", runs: [run] };
    serde_json::to_string(&log).expect("every key is a string") + "\n"
}

fn rule(code: Code) -> Value {
    json!({
        "id": code.name(),
        "shortDescription": { "text": code.name() },
        "fullDescription": { "text": code.explanation() },
        "defaultConfiguration": { "level": level(code.severity()) },
    })
}

fn result(places: &Places, found: &Diagnostic<Location>) -> Value {
    let related = found.related.iter().enumerate().map(|(id, related)| {
        let mut location = location(places, &related.place);
        location["id"] = id.into();
        location["message"] = message(&related.message);
        location
    });
    json!({
        "ruleId": found.code.name(),
        "level": level(found.severity),
        "message": message(&message_with_help(found)),
        "locations": [location(places, &found.place)],
        "relatedLocations": related.collect::<Value>(),
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    }
}

/// In a SARIF message braces are placeholders, and brackets before a parenthesis are a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    }
    json!({ "text": text })
}

fn location(places: &Places, location: &Location) -> Value {
    let place = places.get(location);
    let mut physical = json!({ "artifactLocation": { "uri": uri(place.source.path) } });
    match place.within {
        Within::Whole => {}
        Within::Text { start, end, .. } => {
            physical["region"] = json!({
                "startLine": start.line,
                "startColumn": start.column,
                "endLine": end.line,
                "endColumn": end.column,
            });
        }
        Within::Binary(at) => {
            physical["region"] = json!({ "byteOffset": u64::from(at.word) * 4, "byteLength": 4 });
        }
    }
    json!({ "physicalLocation": physical })
}

fn uri(path: &str) -> String {
    let slashed = path.replace(MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(&slashed, NOT_IN_URI_PATH).to_string();
    match Path::new(path).is_absolute() {
        true => format!("file:///{}", encoded.trim_start_matches('/')),
        false => encoded,
    }
}
