//! The place in an op's text where its types are written. It is read from the tree, because the
//! op is usually unfinished, and the parser then keeps neither its operands nor its types.

use spvweld_diagnostics::{Diagnostic, Edit, Span};
use spvweld_ir::attributes::enums;
use spvweld_ir::ops::annotation::AnnotationPiece;
use spvweld_ir::ops::{Count, Traits};
use spvweld_ir::parser::Target;
use spvweld_ir::{OpRef, OpState, ValueId, verifier};
use spvweld_syntax::{SyntaxKind, SyntaxToken};

use crate::locals::Local;
use crate::source::Part;
use crate::tree::{is_op, nesting, span_of};

/// All spans are within the part.
pub(super) struct TypeSite<'a> {
    pub(super) part: Part<'a>,
    pub(super) op: OpRef<'a>,
    /// The values that the types are about, in the order of the text.
    pub(super) values: Vec<ValueId>,
    /// Whether the types are only a list, one for each value, as for the arguments of a successor.
    pub(super) is_list: bool,
    /// From the colon to the end of the types. It is empty if the op has no colon yet.
    pub(super) span: Span,
    /// The tokens after the colon.
    pub(super) written: Vec<SyntaxToken>,
    /// The corrections of each `"StorageClass" %pointer` that names another class than it has.
    pub(super) storage_classes: Vec<Edit>,
}

impl<'a> TypeSite<'a> {
    /// The site of the op that `token` is in. A branch has several, and this is the nearest.
    pub(super) fn around(part: Part<'a>, token: &SyntaxToken) -> Option<TypeSite<'a>> {
        use SyntaxKind::*;
        let node = token.parent_ancestors().find(is_op)?;
        let op = part.op_of(&node)?;
        let form = &op.def.form;
        if op.def.is_foreign()
            || form.regions != Count::Exactly(0)
            || op.def.has_any(Traits::SYMBOL)
        {
            return None;
        }
        let tokens = node.descendants_with_tokens().filter_map(|it| it.into_token());
        let tokens: Vec<_> = tokens
            .filter(|it| !it.kind().is_trivia() && span_of(it.text_range()).start >= op.span.end)
            .take_while(|it| it.text() != "loc")
            .collect();
        let is_list = form.successors != Count::Exactly(0);
        let is_bracket =
            |it: &SyntaxToken| matches!(it.kind(), LeftParen | RightParen | LeftSquare);
        let tokens = match is_list {
            true => {
                let before = tokens
                    .partition_point(|it| it.text_range().start() <= token.text_range().start());
                let start = tokens[..before].iter().rposition(is_bracket).map_or(0, |at| at + 1);
                tokens[start..].split(is_bracket).next()?
            }
            false => &tokens,
        };
        let mut depth = 0;
        let colon = tokens.iter().position(|it| {
            depth += nesting(it.kind());
            depth == 0 && it.kind() == Colon
        });
        let (head, tail) = tokens.split_at(colon.unwrap_or(tokens.len()));
        let end = tokens.last().map_or(op.span.end, |it| span_of(it.text_range()).end);
        let start = tail.first().map_or(end, |it| span_of(it.text_range()).start);
        let mut site = TypeSite {
            part,
            op,
            values: Vec::new(),
            is_list,
            span: Span::new(start, end),
            written: tail.iter().skip(1).cloned().collect(),
            storage_classes: Vec::new(),
        };
        for (index, _) in head.iter().enumerate().filter(|(_, it)| it.kind() == ValueName) {
            let value = value_named(part, &head[index..])?;
            site.values.push(value);
            let before = head[..index].last();
            site.storage_classes
                .extend(before.and_then(|it| correct_storage_class(part, it, value)));
        }
        Some(site)
    }

    /// The edit that makes `annotation` all that follows the colon.
    pub(super) fn replacement(&self, annotation: &str) -> Edit {
        let space = if self.span.is_empty() { " " } else { "" };
        Edit { place: self.span, text: format!("{space}: {annotation}") }
    }

    /// What the op's row says of the op after `edits`, which are in order, if the parser accepts it.
    pub(super) fn verdict_with(&self, edits: &[Edit]) -> Option<verifier::Verdict> {
        let parse = self.part.parse_with(&[&self.storage_classes, edits].concat());
        let mut ops = parse.record.ops.iter().map(|&(id, extent)| (parse.body.op(id), extent));
        let (op, extent) = ops.find(|(op, _)| op.span == self.op.span)?;
        let is_own_error = |it: &Diagnostic| it.is_error() && extent.touches(it.place.start);
        let is_read = op.state == OpState::Whole && !parse.diagnostics.iter().any(is_own_error);
        is_read.then(|| verifier::verify_op(op))
    }
}

/// The value that `%name` or `%name#1` at the start of `tokens` means.
fn value_named(part: Part<'_>, tokens: &[SyntaxToken]) -> Option<ValueId> {
    let local = Local::at(part, span_of(tokens[0].text_range()))?;
    let Target::Values(values) = local.definition.target else { return None };
    let number = tokens.get(1).and_then(|it| it.text().strip_prefix('#')?.parse().ok());
    values.get(number.unwrap_or(0))
}

fn correct_storage_class(part: Part<'_>, token: &SyntaxToken, pointer: ValueId) -> Option<Edit> {
    let written = enums::STORAGE_CLASS.value(token.text().strip_prefix('"')?.strip_suffix('"')?)?;
    let actual = part.parse.body[pointer].ty.as_pointer()?.1 as u32;
    let text = format!("\"{}\"", enums::STORAGE_CLASS.spell(actual));
    (written != actual).then(|| Edit { place: span_of(token.text_range()), text })
}

/// How written tokens line up with the pieces of an annotation.
pub(super) struct Alignment {
    /// The text of each piece that is written in full.
    pub(super) spans: Vec<Span>,
    /// How many tokens those take.
    pub(super) token_count: usize,
}

/// Matches `tokens` to `pieces` as far as they go together. Any type stands for any other.
pub(super) fn align(tokens: &[SyntaxToken], pieces: &[AnnotationPiece]) -> Alignment {
    let mut alignment = Alignment { spans: Vec::new(), token_count: 0 };
    for piece in pieces {
        let rest = &tokens[alignment.token_count..];
        let length = match piece {
            AnnotationPiece::Token(text) => rest.first().filter(|it| it.text() == *text).map(|_| 1),
            AnnotationPiece::Type(_) => length_of_type(rest),
        };
        let Some(length) = length else { break };
        alignment.spans.push(span_of(rest[0].text_range().cover(rest[length - 1].text_range())));
        alignment.token_count += length;
    }
    alignment
}

/// The number of tokens of the type that `tokens` start with, if it is all there.
fn length_of_type(tokens: &[SyntaxToken]) -> Option<usize> {
    let (name, rest) = tokens.split_first()?;
    if !matches!(name.kind(), SyntaxKind::Word | SyntaxKind::BangName) {
        return None;
    }
    if rest.first().is_none_or(|it| it.kind() != SyntaxKind::LeftAngle) {
        return Some(1);
    }
    let mut depth = 0;
    let last = rest.iter().position(|it| {
        depth += nesting(it.kind());
        depth == 0
    });
    last.map(|last| last + 2)
}
