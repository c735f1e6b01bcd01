//! From the database's values to the protocol's.

use lsp_types as lsp;
use rustc_hash::FxHashMap;
use spvweld_db::{Db, File, Location, Position, kept_binary_text};
use spvweld_diagnostics::{Diagnostic, Edit, Severity, Span, codes};

use super::snapshot::Snapshot;
use crate::manifest::with_keys_for_flags;

impl Snapshot {
    /// A place in a binary is in its text if the client shows that, and else at its start.
    pub(super) fn range(&self, location: &Location) -> lsp::Range {
        // Long lists are made of these, and an edit must not have to wait for one.
        self.db.unwind_if_revision_cancelled();
        let Location { file, position } = self.workspace.splits.in_document(location);
        match position {
            Position::Text(span) => self.lines(file).range(span),
            Position::Word(at) => self.line_of_word(file, at.word).unwrap_or_default(),
            Position::Whole => lsp::Range::default(),
        }
    }

    /// `file` is a document or one of its parts.
    pub(super) fn text_range(&self, file: File, span: Span) -> lsp::Range {
        self.range(&Location::text(file, span))
    }

    fn line_of_word(&self, binary: File, word: u32) -> Option<lsp::Range> {
        let document = &self.workspace.documents[&binary];
        if document.view_uri.is_none() && self.workspace.view_of(binary).is_none() {
            return None;
        }
        let decoded = kept_binary_text(&self.db, binary)?.text.as_ref()?;
        let lines = document.lines_of_view(&decoded.text, self.workspace.client.encoding);
        let start = decoded.offset_of(word) as usize;
        let line = lines.text.get(start..)?.lines().next()?;
        Some(lines.range((start + line.len() - line.trim_start().len()..start + line.len()).into()))
    }

    pub(super) fn location(&self, location: &Location) -> lsp::Location {
        let file = self.workspace.splits.in_document(location).file;
        let view = self.workspace.view_of(file).filter(|_| file.source_text(&self.db).is_none());
        let uri = self.workspace.shown_uri(view.unwrap_or(file));
        lsp::Location::new(uri.clone(), self.range(location))
    }

    pub(super) fn diagnostic(&self, found: &Diagnostic<Location>) -> lsp::Diagnostic {
        let mut message = placed_message(&found.message, &found.place);
        if let Some(help) = &found.help {
            message += &format!("\nhelp: {}", with_keys_for_flags(help));
        }
        let related = found.related.iter().map(|related| lsp::DiagnosticRelatedInformation {
            location: self.location(&related.place),
            message: placed_message(&related.message, &related.place),
        });
        lsp::Diagnostic {
            range: self.range(&found.place),
            severity: Some(match found.severity {
                Severity::Error => lsp::DiagnosticSeverity::ERROR,
                Severity::Warning => lsp::DiagnosticSeverity::WARNING,
                Severity::Info => lsp::DiagnosticSeverity::INFORMATION,
            }),
            code: Some(lsp::NumberOrString::String(found.code.name().into())),
            source: Some("spvweld".into()),
            message,
            related_information: (!found.related.is_empty()).then(|| related.collect()),
            tags: (found.code == codes::target::UNNEEDED)
                .then(|| vec![lsp::DiagnosticTag::UNNECESSARY]),
            ..Default::default()
        }
    }

    pub(super) fn workspace_edit(&self, edits: &[Edit<Location>]) -> lsp::WorkspaceEdit {
        let mut by_file: FxHashMap<File, Vec<lsp::TextEdit>> = FxHashMap::default();
        for edit in edits {
            let converted = lsp::TextEdit::new(self.range(&edit.place), edit.text.clone());
            let file = self.workspace.splits.in_document(&edit.place).file;
            by_file.entry(file).or_default().push(converted);
        }
        let by_file =
            by_file.into_iter().map(|(file, edits)| (&self.workspace.documents[&file], edits));
        if !self.workspace.client.takes_versioned_edits {
            return lsp::WorkspaceEdit::new(
                by_file.map(|(it, edits)| (it.uri.clone(), edits)).collect(),
            );
        }
        let versioned = by_file.map(|(document, edits)| lsp::TextDocumentEdit {
            text_document: lsp::OptionalVersionedTextDocumentIdentifier {
                uri: document.uri.clone(),
                version: document.version(),
            },
            edits: edits.into_iter().map(lsp::OneOf::Left).collect(),
        });
        let mut versioned: Vec<_> = versioned.collect();
        versioned.sort_by(|a, b| a.text_document.uri.cmp(&b.text_document.uri));
        lsp::WorkspaceEdit {
            document_changes: Some(lsp::DocumentChanges::Edits(versioned)),
            ..Default::default()
        }
    }
}

/// What a range cannot say of a place in a binary goes into the message.
pub(super) fn placed_message(message: &str, place: &Location) -> String {
    let Position::Word(at) = &place.position else { return message.to_owned() };
    let function = at.function.as_ref().map(|name| format!(", in function `{name}`"));
    format!("{message} (word {}{})", at.word, function.unwrap_or_default())
}
