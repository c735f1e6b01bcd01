//! Moving over tokens, and reporting what was expected there.

use spvweld_diagnostics::codes::syntax;
use spvweld_diagnostics::{Code, Diagnostic, Span, did_you_mean, limits};
use spvweld_syntax::lexer::next_token;
use spvweld_syntax::{NodeExtent, SyntaxKind, Token};

use super::{Failed, Mention, Parsed, Parser, Target};

impl<'a> Parser<'a> {
    #[inline]
    pub(crate) fn token(&self) -> Token {
        self.token
    }

    #[inline]
    pub(crate) fn at(&self, kind: SyntaxKind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    pub(crate) fn text_of(&self, token: Token) -> &'a str {
        token.text(self.text)
    }

    /// The token after `token`.
    pub(crate) fn after(&self, token: Token) -> Token {
        next_token(self.text, token.span.end)
    }

    /// Moves past the current token and returns it.
    #[inline(always)]
    pub(crate) fn bump(&mut self) -> Token {
        let token = self.token;
        self.seek(token.span.end);
        token
    }

    /// Goes on from `offset`, which may be inside a token.
    #[inline(always)]
    pub(super) fn seek(&mut self, offset: u32) {
        self.previous_end = offset;
        self.token = next_token(self.text, offset);
    }

    #[inline]
    pub(crate) fn eat(&mut self, kind: SyntaxKind) -> bool {
        self.at(kind) && {
            self.bump();
            true
        }
    }

    #[inline]
    pub(crate) fn expect(&mut self, kind: SyntaxKind) -> Parsed<Token> {
        if self.at(kind) { Ok(self.bump()) } else { Err(self.expected(kind.description())) }
    }

    #[inline]
    pub(crate) fn at_word(&self, word: &str) -> bool {
        self.at(SyntaxKind::Word) && self.token.bytes(self.text) == word.as_bytes()
    }

    #[inline]
    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        self.at_word(word) && self.eat(SyntaxKind::Word)
    }

    pub(crate) fn expect_word(&mut self, word: &str) -> Parsed {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// From `start` to the end of the last token that was read.
    pub(crate) fn span_from(&self, start: u32) -> Span {
        Span::new(start, self.previous_end.max(start))
    }

    #[inline]
    pub(super) fn is_first_on_line(&self) -> bool {
        let gap = &self.text.as_bytes()[self.previous_end as usize..self.token.span.start as usize];
        // The first test settles it for nearly every op, and spares the search.
        gap.first() == Some(&b'\n') || gap.contains(&b'\n')
    }

    /// `item, item, ...`
    #[inline]
    pub(crate) fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        loop {
            item(self)?;
            if !self.eat(SyntaxKind::Comma) {
                return Ok(());
            }
        }
    }

    /// What `inside` reads, between `open` and its partner.
    #[inline]
    pub(crate) fn enclosed<T>(
        &mut self,
        open: SyntaxKind,
        inside: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(open)?;
        let value = inside(self)?;
        self.expect(closing(open))?;
        Ok(value)
    }

    /// Any number of items, with commas between, inside `open` and its partner.
    pub(crate) fn list<T>(
        &mut self,
        open: SyntaxKind,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.enclosed(open, |p| match p.at(closing(open)) {
            true => Ok(()),
            false => p.separated(|p| item(p).map(|item| items.push(item))),
        })?;
        Ok(items)
    }

    /// Runs `inside` one level deeper. All recursion goes through here, which bounds the stack.
    #[inline]
    pub(crate) fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.reach_depth(self.depth + 1)?;
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    #[inline]
    pub(super) fn reach_depth(&mut self, depth: u32) -> Parsed {
        self.expansion.depth = self.expansion.depth.max(depth);
        if depth <= limits::MAX_NESTING {
            return Ok(());
        }
        Err(self.abandon(format!("this is nested more than {} levels deep", limits::MAX_NESTING)))
    }

    #[cold]
    pub(super) fn abandon(&mut self, message: String) -> Failed {
        self.fail(syntax::LIMIT, self.token.span, message);
        self.is_abandoned = true;
        self.seek(self.text.len() as u32);
        Failed
    }

    /// Records what `inside` reads as a node.
    #[inline]
    pub(super) fn node<T>(&mut self, kind: SyntaxKind, inside: impl FnOnce(&mut Self) -> T) -> T {
        let index = self.record.nodes.len();
        if self.options.record {
            self.record.nodes.push(NodeExtent { kind, span: Span::at(self.token.span.start) });
        }
        let value = inside(self);
        if let Some(node) = self.record.nodes.get_mut(index) {
            node.span.end = self.previous_end.max(node.span.start);
        }
        value
    }

    #[inline]
    pub(super) fn mention(
        &mut self,
        span: Span,
        is_definition: bool,
        target: impl FnOnce() -> Target,
    ) {
        if self.options.record {
            self.record.mentions.push(Mention { span, target: target(), is_definition });
        }
    }

    #[cold]
    pub(crate) fn report(&mut self, diagnostic: Diagnostic) -> Failed {
        if !self.is_abandoned {
            self.diagnostics.push(diagnostic);
        }
        Failed
    }

    #[cold]
    pub(crate) fn fail(&mut self, code: Code, span: Span, message: impl Into<String>) -> Failed {
        self.report(Diagnostic::new(code, span, message))
    }

    /// A help line with the nearest of `candidates`, unless there are many errors already.
    #[cold]
    pub(super) fn suggest<'n>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> Option<String> {
        (self.diagnostics.len() < limits::MAX_SUGGESTIONS)
            .then(|| did_you_mean("", name, candidates))?
    }

    /// Reports that the current token is not `what`.
    #[cold]
    pub(crate) fn expected(&mut self, what: &str) -> Failed {
        let text = self.text_of(self.token);
        let found = match self.token.kind {
            SyntaxKind::BadString => "a string that is not closed or has an unknown escape".into(),
            kind @ (SyntaxKind::End | SyntaxKind::Hole) => kind.description().into(),
            kind if text.len() > 40 => kind.description().into(),
            SyntaxKind::Stray => format!("`{}`", text.escape_debug()),
            _ => format!("`{text}`"),
        };
        // What is missing at the end of a line is reported there, not on the next one.
        let is_cut_short =
            self.previous_end > 0 && (self.at(SyntaxKind::End) || self.is_first_on_line());
        let span = if is_cut_short { Span::at(self.previous_end) } else { self.token.span };
        self.fail(syntax::UNEXPECTED, span, format!("expected {what}, found {found}"))
    }
}

#[inline]
pub(super) fn closing(open: SyntaxKind) -> SyntaxKind {
    match open {
        SyntaxKind::LeftParen => SyntaxKind::RightParen,
        SyntaxKind::LeftSquare => SyntaxKind::RightSquare,
        SyntaxKind::LeftAngle => SyntaxKind::RightAngle,
        _ => SyntaxKind::RightBrace,
    }
}
