use serde::{Deserialize, Serialize};

use crate::codes::target::NO_BINARY_FORM;
use crate::limits::MAX_QUOTED_BYTES;
use crate::{Code, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Error,
}

/// One finding, at a place of type `P`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic<P = Span> {
    pub code: Code,
    pub severity: Severity,
    /// What is wrong: lower case, no full stop, names and code in backticks.
    pub message: String,
    pub place: P,
    /// The other parties.
    pub related: Vec<Related<P>>,
    /// How to mend it, in words.
    pub help: Option<String>,
    /// How to mend it, as edits. The first is the preferred one.
    pub fixes: Vec<Fix<P>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Related<P = Span> {
    pub place: P,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fix<P = Span> {
    pub title: String,
    pub edits: Vec<Edit<P>>,
}

/// Replaces what is at `place` with `text`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit<P = Span> {
    pub place: P,
    pub text: String,
}

impl<P> Diagnostic<P> {
    /// A diagnostic with the severity of its code.
    pub fn new(code: Code, place: P, message: impl Into<String>) -> Self {
        Diagnostic {
            code,
            severity: code.severity(),
            message: abridged(message.into()),
            place,
            related: Vec::new(),
            help: None,
            fixes: Vec::new(),
        }
    }

    pub fn with_related(mut self, place: P, message: impl Into<String>) -> Self {
        self.related.push(Related { place, message: abridged(message.into()) });
        self
    }

    /// Takes a `String`, or the `Option` that [`crate::did_you_mean`] returns.
    pub fn with_help(mut self, help: impl Into<Option<String>>) -> Self {
        self.help = help.into().map(abridged);
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether it says that part of the input could not be read.
    pub fn leaves_gap_in_text(&self) -> bool {
        self.is_error() && ["syntax", "verify"].contains(&self.code.group())
    }

    /// Whether it says that part of the input could not be read, or has no binary form.
    pub fn leaves_gap_in_binary(&self) -> bool {
        self.leaves_gap_in_text() || self.is_error() && self.code == NO_BINARY_FORM
    }

    /// The same diagnostic with every place, related ones and edits too, put through `map`.
    pub fn map_places<Q>(self, mut map: impl FnMut(P) -> Q) -> Diagnostic<Q> {
        let place = map(self.place);
        let related = self.related.into_iter();
        let related = related.map(|it| Related { place: map(it.place), message: it.message });
        let related = related.collect();
        let mut map_edit = |edit: Edit<P>| Edit { place: map(edit.place), text: edit.text };
        let fixes = self.fixes.into_iter().map(|fix| Fix {
            title: fix.title,
            edits: fix.edits.into_iter().map(&mut map_edit).collect(),
        });
        Diagnostic {
            code: self.code,
            severity: self.severity,
            message: self.message,
            place,
            related,
            help: self.help,
            fixes: fixes.collect(),
        }
    }
}

/// Leaves out the middle of each long quotation. Thousands of errors may all quote one huge type.
fn abridged(message: String) -> String {
    if message.len() <= MAX_QUOTED_BYTES {
        return message;
    }
    let mut short = String::new();
    for piece in message.split_inclusive('`') {
        if piece.len() <= MAX_QUOTED_BYTES {
            short.push_str(piece);
            continue;
        }
        let head = piece.floor_char_boundary(MAX_QUOTED_BYTES / 2);
        let tail = piece.ceil_char_boundary(piece.len() - MAX_QUOTED_BYTES / 2);
        short.extend([&piece[..head], " ... ", &piece[tail..]]);
    }
    short
}
