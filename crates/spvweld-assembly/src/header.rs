//! What the start of a text says about it.

use spvweld_diagnostics::Span;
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
}

impl HeaderComments {
    pub fn of(text: &str) -> HeaderComments {
        let mut header = HeaderComments::default();
        for comment in tokens(text).take_while(|token| token.kind == TokenKind::Comment) {
            let content = comment.text(text)[1..].trim_start();
            if let Some(rest) = content.strip_prefix("Version:") {
                let mut numbers =
                    rest.trim_start().split(|it: char| !it.is_ascii_digit() && it != '.');
                let version = numbers.next().and_then(Version::named);
                header.version = header.version.or(version.map(|it| (it, comment.span)));
            } else if let Some(rest) = content.strip_prefix("target-env:") {
                let name = rest.split_whitespace().next();
                let name = Target::environment_names().find(|&known| Some(known) == name);
                header.environment = header.environment.or(name.map(|it| (it, comment.span)));
            }
        }
        header
    }

    /// The module's version: that of `; Version:`, else the latest that the environment takes.
    pub fn declared_version(&self) -> Option<(Version, Span)> {
        self.version.or_else(|| {
            let (name, span) = self.environment?;
            Some((Target::named(name)?.version(), span))
        })
    }
}
