//! A SARIF 2.1.0 log, which code-scanning services read.
//!
//! It keeps to the limits and required properties of GitHub's "SARIF support for code scanning".

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use spvweld_db::Location;
use spvweld_diagnostics::{Code, Diagnostic, Severity};

use super::message_with_help;
use super::place::{LineColumn, Places, Within};
use crate::streams::{counted, print_note};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub rejects the whole log if a run has more results, or a result more locations.
const MAX_RESULTS: usize = 25_000;
const MAX_LOCATIONS: usize = 1_000;

/// GitHub's limit on the description of a rule, in characters.
const MAX_DESCRIPTION: usize = 1_024;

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
    invocations: [Value; 1],
    column_kind: &'static str,
    results: Results<'a>,
}

/// Builds each result as it is written, since a tree of them all is many times the size of the log.
struct Results<'a> {
    places: &'a Places<'a>,
    diagnostics: &'a [&'a Diagnostic<Location>],
}

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.diagnostics.iter().map(|found| result(self.places, found)))
    }
}

pub(super) fn render(
    places: &Places,
    diagnostics: &[Diagnostic<Location>],
    troubles: &[anyhow::Error],
    is_on_stdout: bool,
) -> String {
    let notification = |level, text: &str| json!({ "level": level, "message": message(text) });
    let mut notifications: Vec<Value> =
        troubles.iter().map(|trouble| notification("error", &format!("{trouble:#}"))).collect();
    let mut diagnostics = Vec::from_iter(diagnostics);
    if let Some(remark) = keep_most_severe(&mut diagnostics) {
        notifications.push(notification("warning", &remark));
        // A log on standard error has to stay the only text there.
        if is_on_stdout {
            print_note("warning", &remark);
        }
    }
    // Without this, the log of a run that read nothing would say that all earlier alerts are mended.
    let invocation = json!({
        "executionSuccessful": troubles.is_empty(),
        "toolExecutionNotifications": notifications,
    });
    let codes: BTreeMap<_, _> = diagnostics.iter().map(|it| (it.code.name(), it.code)).collect();
    let rules: Vec<Value> = codes.into_values().map(rule).collect();
    let driver = json!({ "name": "spvweld", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let run = Run {
        tool: json!({ "driver": driver }),
        invocations: [invocation],
        column_kind: "unicodeCodePoints",
        results: Results { places, diagnostics: &diagnostics },
    };
    let log = Log { schema: SCHEMA, version: "2.1.0", runs: [run] };
    serde_json::to_string(&log).expect("every key is a string") + "\n"
}

/// Cuts `diagnostics` down to what a log may hold, and says what was left out, if anything.
fn keep_most_severe(diagnostics: &mut Vec<&Diagnostic<Location>>) -> Option<String> {
    let total = diagnostics.len();
    if total <= MAX_RESULTS {
        return None;
    }
    diagnostics.sort_by_key(|found| Reverse(found.severity));
    let errors = diagnostics.drain(MAX_RESULTS..).filter(|found| found.is_error()).count();
    Some(format!(
        "the SARIF log holds the {MAX_RESULTS} most severe of {total} results, which is as many as \
         GitHub takes, and leaves out {} with the rest; `--format json` gives all",
        counted(errors, "error")
    ))
}

fn rule(code: Code) -> Value {
    let description: String = code.explanation().chars().take(MAX_DESCRIPTION).collect();
    json!({
        "id": code.name(),
        "shortDescription": { "text": code.name() },
        "fullDescription": { "text": description },
        "help": { "text": code.explanation() },
        "defaultConfiguration": { "level": level(code.severity()) },
    })
}

fn result(places: &Places, found: &Diagnostic<Location>) -> Value {
    let related = found.related.iter().take(MAX_LOCATIONS - 1).enumerate().map(|(id, related)| {
        let mut location = location(places, &related.place);
        location["id"] = id.into();
        location["message"] = message(&related.message);
        location
    });
    let mut text = message_with_help(found);
    if let left_out @ 1.. = found.related.len() - related.len() {
        text += &format!("\nThe log leaves out {}.", counted(left_out, "related place"));
    }
    json!({
        "ruleId": found.code.name(),
        "level": level(found.severity),
        "message": message(&text),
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
    // GitHub needs a line for every result, so a binary and a whole file get their first.
    let (start, end) = match place.within {
        Within::Text { start, end, .. } => (start, end),
        Within::Whole | Within::Binary(_) => (LineColumn::FIRST, LineColumn::FIRST),
    };
    let mut region = json!({
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    });
    if let Within::Binary(at) = place.within {
        region["byteOffset"] = (u64::from(at.word) * 4).into();
        region["byteLength"] = 4.into();
    }
    let artifact = json!({ "uri": uri(place.source.path) });
    json!({ "physicalLocation": { "artifactLocation": artifact, "region": region } })
}

fn uri(path: &str) -> String {
    let slashed = path.replace(MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(&slashed, NOT_IN_URI_PATH).to_string();
    match Path::new(path).is_absolute() {
        true => format!("file:///{}", encoded.trim_start_matches('/')),
        false => encoded,
    }
}
