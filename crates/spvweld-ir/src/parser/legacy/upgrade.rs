//! Rewrites the old spelling in a text, and leaves the rest of it as it is.

use rustc_hash::FxHashMap;
use spvweld_diagnostics::codes::syntax::NO_UPGRADE;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_syntax::{SyntaxKind, lexer};

use super::Respelling;
use crate::parser::{Parse, Target};
use crate::printer::OpPrinter;
use crate::{Name, OpState, ValueId};

/// The upgraded text, and a warning for each thing that has to stay old. `parse` is that of all of
/// `text`, with its record.
pub fn upgrade(text: &str, parse: &Parse) -> (String, Vec<Diagnostic>) {
    let body = &parse.body;
    let ops: FxHashMap<u32, _> = body.walk().map(|op| (op.span.start, op)).collect();
    let mut printer = OpPrinter::new(body, value_names(text, parse));
    let (mut edits, mut warnings) = (Vec::new(), Vec::new());
    let mut bytes_left = spvweld_diagnostics::limits::max_expanded_bytes(text.len());
    let mut stays_old = |span: Span, why: &str| {
        warnings.push(Diagnostic::new(
            NO_UPGRADE,
            span,
            format!("`{}` stays as it is: {why}", &text[span.range()]),
        ))
    };
    for respelling in &parse.record.respellings {
        match *respelling {
            Respelling::Text(span, ref new) => edits.push((span, Some(new.clone()))),
            Respelling::Lost(span) => stays_old(span, "MLIR 22 has nothing that means the same"),
            Respelling::Op(span) => {
                let Some(&op) = ops.get(&span.start) else { continue };
                let is_known = op.state == OpState::Whole
                    && !op.operand_types().chain(op.result_types()).any(|ty| ty.is_unknown());
                // The new op has its types written out, where the old one may have had aliases.
                let types = op.operand_types().chain(op.result_types()).chain(op.symbol_type());
                bytes_left =
                    types.fold(bytes_left, |left, ty| left.saturating_sub(ty.written_size()));
                if !is_known {
                    stays_old(op.span, "the type of an operand is not known");
                } else if bytes_left == 0 {
                    stays_old(op.span, "the file would be too long with its types written out");
                }
                edits.push((
                    span,
                    (is_known && bytes_left > 0).then(|| {
                        with_comments(
                            printer.op(op),
                            &text[span.range()],
                            &text[span.end as usize..],
                        )
                    }),
                ));
            }
        }
    }
    // An edit within another is part of what that one replaces or keeps.
    edits.sort_by_key(|(span, _)| (span.start, !span.end));
    let (mut upgraded, mut end) = (String::with_capacity(text.len() + text.len() / 8), 0);
    for (span, new) in edits {
        if span.start as usize >= end {
            upgraded.extend([
                &text[end..span.start as usize],
                new.as_deref().unwrap_or(&text[span.range()]),
            ]);
            end = span.end as usize;
        }
    }
    (upgraded + &text[end..], warnings)
}

/// Each value as the text names it, after the `%`.
fn value_names<'a>(text: &'a str, parse: &'a Parse) -> impl Iterator<Item = (ValueId, Name)> {
    let definitions = parse.record.mentions.iter().filter(|mention| mention.is_definition);
    definitions.flat_map(|mention| {
        let values =
            if let Target::Values(values) = mention.target { values } else { Default::default() };
        let name = &text[mention.span.range()][1..];
        values.iter().enumerate().map(move |(index, value)| {
            (value, if values.len() == 1 { name.into() } else { format!("{name}#{index}").into() })
        })
    })
}

/// The comments that were inside an op go after it. What follows on its line is moved to the next.
fn with_comments(mut new: String, old: &str, rest: &str) -> String {
    let length = new.len();
    let comments = lexer::tokens(old).filter(|token| token.kind == SyntaxKind::Comment);
    comments.for_each(|comment| new.extend([" ", comment.text(old)]));
    if new.len() > length && !rest.trim_start_matches([' ', '\t']).starts_with(['\r', '\n']) {
        new.push('\n');
    }
    new
}
