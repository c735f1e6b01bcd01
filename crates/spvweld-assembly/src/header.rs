//! What the start of a text says about it.

use spvweld_diagnostics::codes::syntax::UNKNOWN_ENUMERANT;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_spec::grammar::NOT_IN_GRAMMAR;
use spvweld_spec::{Target, Version};

use crate::lexer::{BYTE_ORDER_MARK, Lexer, TokenKind, tokens};

/// How many lines with other content [`is_assembly`] looks past.
const MAX_UNTELLING_LINES: usize = 8;

/// Whether `text` is SPIR-V assembly rather than MLIR, even if its first lines have mistakes.
pub fn is_assembly(text: &str) -> bool {
    let lines = text.trim_start_matches(BYTE_ORDER_MARK).lines().map(str::trim_start);
    let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with("//"));
    let verdict = |line: &str| {
        let mut lexer = Lexer::new(line);
        match [(); 3].map(|()| lexer.next_token().kind) {
            _ if line.starts_with(';') => Some(true),
            [TokenKind::Opcode, ..] | [TokenKind::ResultId, _, TokenKind::Opcode] => Some(true),
            // In MLIR, `!name = ...` declares an alias.
            [TokenKind::Immediate, next, _] => Some(
                next != TokenKind::Equals && matches!(line.as_bytes(), [b'!', b'0'..=b'9', ..]),
            ),
            _ => line.contains('{').then_some(false),
        }
    };
    lines.by_ref().take(MAX_UNTELLING_LINES).find_map(verdict).unwrap_or(false)
}

/// What the comments before the first instruction declare, each with the span of its comment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeaderComments {
    /// From `; Version: 1.3`, if that is a published version.
    pub version: Option<(Version, Span)>,
    /// From `; target-env: vulkan1.1`, if [`Target::named`] knows the name.
    pub environment: Option<(&'static str, Span)>,
    /// The first `; Version:` with a number that is no published version, and the first
    /// `; target-env:` with a numbered name that is not known. Any other comment is just text.
    unknown_version: Option<Span>,
    unknown_environment: Option<Span>,
}

impl HeaderComments {
    pub fn of(text: &str) -> HeaderComments {
        let mut header = HeaderComments::default();
        for comment in tokens(text).take_while(|token| token.kind == TokenKind::Comment) {
            let content = comment.text(text)[1..].trim_start();
            if let Some(rest) = content.strip_prefix("Version:") {
                let mut numbers =
                    rest.trim_start().split(|it: char| !it.is_ascii_digit() && it != '.');
                let number = numbers.next().unwrap_or_default().trim_end_matches('.');
                let version = Version::named(number);
                if version.is_none() && number.matches('.').count() == 1 {
                    header.unknown_version.get_or_insert(comment.span);
                }
                header.version = header.version.or(version.map(|it| (it, comment.span)));
            } else if let Some(rest) = content.strip_prefix("target-env:") {
                let written = rest.split_whitespace().next().unwrap_or_default();
                let name = Target::environment_names().find(|&known| known == written);
                if name.is_none() && written.contains(|it: char| it.is_ascii_digit()) {
                    header.unknown_environment.get_or_insert(comment.span);
                }
                header.environment = header.environment.or(name.map(|it| (it, comment.span)));
            }
        }
        header
    }

    /// The error of a comment that would decide the version, if it could be understood.
    pub(crate) fn error(&self) -> Option<Diagnostic> {
        let (comment, message, help) = match (self.unknown_version, self.unknown_environment) {
            _ if self.version.is_some() => return None,
            (Some(comment), _) => (
                comment,
                format!("this version of SPIR-V is {NOT_IN_GRAMMAR}"),
                format!("write a version from 1.0 to {}", Version::LATEST),
            ),
            (_, Some(comment)) if self.environment.is_none() => (
                comment,
                "this environment is not known, so it gives no version of SPIR-V".to_owned(),
                "name one such as `vulkan1.2`, or add a comment such as `; Version: 1.5`"
                    .to_owned(),
            ),
            _ => return None,
        };
        Some(Diagnostic::new(UNKNOWN_ENUMERANT, comment, message).with_help(help))
    }

    /// The module's version: that of `; Version:`, else the latest that the environment takes.
    pub fn declared_version(&self) -> Option<(Version, Span)> {
        self.version.or_else(|| {
            let (name, span) = self.environment?;
            Some((Target::named(name)?.version(), span))
        })
    }
}
