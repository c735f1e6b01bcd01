//! The meaning of each token of assembly.

use spvweld_assembly::{Token, TokenKind, tokens};
use spvweld_diagnostics::Span;

use super::{AssemblyFile, Definitions};
use crate::{Highlight, HighlightKind};

impl AssemblyFile<'_> {
    /// The highlights that reach into `range`. A string has one for each of its lines.
    pub(crate) fn highlight(self, range: Span) -> Vec<Highlight> {
        let (definitions, mut highlights) = (self.definitions(), Vec::new());
        let earlier = tokens(self.text).take_while(|it| it.span.start < range.end);
        for token in earlier.filter(|it| it.span.end > range.start) {
            let Some(kind) = self.kind_of(token, &definitions) else { continue };
            let (mut start, is_definition) = (token.span.start, token.kind == TokenKind::ResultId);
            for line in token.text(self.text).split(['\n', '\r']) {
                let span = Span::new(start, start + line.len() as u32);
                highlights.extend((!span.is_empty()).then_some(Highlight {
                    span,
                    kind,
                    is_definition,
                }));
                start = span.end + 1;
            }
        }
        highlights
    }

    fn kind_of(self, token: Token, definitions: &Definitions<'_>) -> Option<HighlightKind> {
        let text = token.text(self.text);
        Some(match token.kind {
            TokenKind::ResultId | TokenKind::Id => {
                definitions.get(text).map_or(HighlightKind::Value, |it| it.kind())
            }
            TokenKind::Opcode => HighlightKind::Op,
            TokenKind::String | TokenKind::UnclosedString => HighlightKind::String,
            TokenKind::Comment => HighlightKind::Comment,
            // The dimensions of an image, such as `2D`, are the only names that start with a digit.
            TokenKind::Word
                if text.starts_with(char::is_alphabetic) || matches!(text, "1D" | "2D" | "3D") =>
            {
                HighlightKind::Enumerant
            }
            TokenKind::Word | TokenKind::Immediate => HighlightKind::Number,
            TokenKind::Equals | TokenKind::Punctuation | TokenKind::End => return None,
        })
    }
}
