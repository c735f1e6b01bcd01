//! The formatter. It changes nothing but white space: each op starts a line, regions are indented,
//! punctuation is spaced as MLIR prints it, and at most one blank line stays between two lines.
//!
//! Line breaks within an op are the author's. So is all the spacing in what is not understood,
//! since the text of a foreign attribute is its value.

use rowan::{NodeOrToken, WalkEvent};

use crate::SyntaxKind::{self, *};
use crate::{SyntaxNode, SyntaxToken};

const INDENT: &str = "  ";

/// The text of the tree of a whole file, formatted, with the line ending of its first line.
pub fn format(root: &SyntaxNode) -> std::string::String {
    let mut formatter = Formatter { newline: first_line_ending(root), ..Formatter::default() };
    for event in root.preorder_with_tokens() {
        match event {
            WalkEvent::Enter(NodeOrToken::Node(node)) => formatter.enter(node.kind()),
            WalkEvent::Leave(NodeOrToken::Node(_)) => formatter.leave(),
            WalkEvent::Enter(NodeOrToken::Token(token)) => formatter.token(token),
            WalkEvent::Leave(NodeOrToken::Token(_)) => {}
        }
    }
    if !formatter.out.is_empty() {
        formatter.out.push_str(formatter.newline);
    }
    formatter.out
}

fn first_line_ending(root: &SyntaxNode) -> &'static str {
    let mut tokens = root.descendants_with_tokens().filter_map(NodeOrToken::into_token);
    let first = tokens.find(|token| token.text().contains('\n'));
    if first.is_some_and(|token| token.text().contains("\r\n")) { "\r\n" } else { "\n" }
}

#[derive(Default)]
struct Formatter {
    out: std::string::String,
    newline: &'static str,
    open: Vec<OpenNode>,
    brackets: Vec<Bracket>,
    /// The white space that has been read since the last token.
    gap: Option<SyntaxToken>,
    previous: Option<SyntaxKind>,
    /// The indentation of the line being written, in levels.
    line_indent: usize,
}

struct OpenNode {
    kind: SyntaxKind,
    /// The indentation of the op that it is or is in.
    indent: usize,
    /// How many brackets were open before that op.
    outer_brackets: usize,
    has_tokens: bool,
}

struct Bracket {
    line_indent: usize,
    /// Whether a colon in it ends the name of an argument.
    holds_arguments: bool,
}

/// What goes before a token.
enum Gap {
    None,
    Space,
    Line { indent: usize, may_be_blank: bool },
    AsWritten,
}

fn is_statement(kind: SyntaxKind) -> bool {
    matches!(kind, Op | OpaqueOp | BlockHeader | AliasDefinition | Metadata)
}

impl Formatter {
    fn enter(&mut self, kind: SyntaxKind) {
        let parent = self.open.last();
        let (mut indent, mut outer_brackets) =
            parent.map_or((0, 0), |it| (it.indent, it.outer_brackets));
        if is_statement(kind) {
            indent +=
                usize::from(parent.is_some_and(|it| it.kind == Region) && kind != BlockHeader);
            outer_brackets = self.brackets.len();
        }
        self.open.push(OpenNode { kind, indent, outer_brackets, has_tokens: false });
    }

    fn leave(&mut self) {
        if let Some(node) = self.open.pop().filter(|node| is_statement(node.kind)) {
            self.brackets.truncate(node.outer_brackets);
        }
    }

    fn token(&mut self, token: SyntaxToken) {
        let kind = token.kind();
        if kind == Whitespace {
            self.gap = Some(token);
            return;
        }
        let written = self.gap.take();
        let written = written.as_ref().map_or("", SyntaxToken::text);
        match self.gap_before(&token, written) {
            Gap::None => {}
            Gap::Space => self.out.push(' '),
            Gap::AsWritten => self.out.push_str(written),
            Gap::Line { indent, may_be_blank } => {
                let breaks =
                    if may_be_blank && written.matches('\n').nth(1).is_some() { 2 } else { 1 };
                self.out.extend(
                    std::iter::repeat_n(self.newline, breaks)
                        .chain(std::iter::repeat_n(INDENT, indent)),
                );
                self.line_indent = indent;
            }
        }
        self.out.push_str(if kind == Comment { token.text().trim_end() } else { token.text() });
        self.track_brackets(kind);
        self.open
            .iter_mut()
            .rev()
            .take_while(|node| !node.has_tokens)
            .for_each(|node| node.has_tokens = true);
        self.previous = Some(kind);
    }

    fn track_brackets(&mut self, kind: SyntaxKind) {
        let Some(node) = self.open.last().filter(|node| node.kind != Region) else { return };
        match kind {
            LeftParen | LeftSquare | LeftBrace | LeftAngle => {
                // A launch or a Linalg op passes values here, as a branch does after a block's name.
                let holds_arguments = kind == LeftParen
                    && ![" args(", " ins(", " outs("].iter().any(|it| self.out.ends_with(it))
                    && (node.kind == BlockHeader || self.previous != Some(BlockName));
                self.brackets.push(Bracket { line_indent: self.line_indent, holds_arguments });
            }
            _ if is_closer(kind) && self.brackets.len() > node.outer_brackets => {
                _ = self.brackets.pop()
            }
            _ => {}
        }
    }

    fn gap_before(&self, token: &SyntaxToken, written: &str) -> Gap {
        let (kind, has_break) = (token.kind(), written.contains(['\n', '\r']));
        let (Some(previous), Some(node)) = (self.previous, self.open.last()) else {
            return Gap::None;
        };
        // The innermost node that has both this token and the one before it.
        let shared_depth = self.open.iter().rposition(|node| node.has_tokens).unwrap_or(0);
        let (shared, entered) = (&self.open[shared_depth], self.open.get(shared_depth + 1));
        let line = |indent| Gap::Line { indent, may_be_blank: previous != LeftBrace };
        match shared.kind {
            Root | Region if kind == Comment && !has_break => Gap::Space,
            Region if kind == RightBrace && entered.is_none() => {
                Gap::Line { indent: shared.indent, may_be_blank: false }
            }
            Region if kind == Comment => line(shared.indent + usize::from(!precedes_label(token))),
            Root | Region => line(node.indent),
            OpaqueOp | Verbatim | Metadata => Gap::AsWritten,
            _ if has_break => line(self.continuation_indent(shared, kind, entered)),
            _ if kind == Comment => Gap::Space,
            _ => {
                self.space_between(previous, token, entered.map(|it| it.kind), !written.is_empty())
            }
        }
    }

    fn continuation_indent(
        &self,
        node: &OpenNode,
        kind: SyntaxKind,
        entered: Option<&OpenNode>,
    ) -> usize {
        match self.brackets[node.outer_brackets..].last() {
            Some(bracket) => bracket.line_indent + usize::from(!is_closer(kind)),
            None if entered.is_some_and(|it| it.kind == Region) => node.indent,
            None => node.indent + 2,
        }
    }

    fn space_between(
        &self,
        previous: SyntaxKind,
        token: &SyntaxToken,
        entered: Option<SyntaxKind>,
        had_space: bool,
    ) -> Gap {
        let has_space = match (previous, token.kind()) {
            (_, Comma | RightParen | RightSquare)
            | (LeftParen | LeftSquare | LeftAngle | LeftBrace, _) => false,
            (_, RightAngle | RightBrace) => false,
            (Comma | Arrow, _) | (_, Arrow) => true,
            (ValueName, Colon) if self.brackets.last().is_some_and(|it| it.holds_arguments) => {
                false
            }
            (_, Colon) => had_space || precedes_type(token),
            (Colon, _) => had_space || entered == Some(TypeSpelling),
            // `stride=4` and `api=Vulkan` are as MLIR prints them.
            (Equal, _) | (_, Equal) => {
                had_space || !matches!(self.innermost_shared(), TypeSpelling | AttributeValue)
            }
            (_, LeftBrace) => previous != LeftAngle,
            _ => had_space,
        };
        if has_space { Gap::Space } else { Gap::None }
    }

    fn innermost_shared(&self) -> SyntaxKind {
        self.open.iter().rfind(|node| node.has_tokens).map_or(Root, |node| node.kind)
    }
}

fn is_closer(kind: SyntaxKind) -> bool {
    matches!(kind, RightParen | RightSquare | RightBrace | RightAngle)
}

/// The kind of the first sibling after `token` that is not `skipped`.
fn next_sibling(token: &SyntaxToken, skipped: impl Fn(SyntaxKind) -> bool) -> Option<SyntaxKind> {
    // The search is bounded, or a long run of comments would take quadratic time.
    token
        .siblings_with_tokens(rowan::Direction::Next)
        .skip(1)
        .take(200)
        .map(|it| it.kind())
        .find(|&kind| !skipped(kind))
}

fn precedes_type(token: &SyntaxToken) -> bool {
    next_sibling(token, |kind| kind == Whitespace) == Some(TypeSpelling)
}

fn precedes_label(comment: &SyntaxToken) -> bool {
    next_sibling(comment, SyntaxKind::is_trivia) == Some(BlockHeader)
}
