//! What an editor may fold: braces, labelled blocks and runs of comments. It needs only tokens.

use spvweld_db::{Db, File};
use spvweld_diagnostics::Span;
use spvweld_syntax::{SyntaxKind, lexer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    Code,
    Comment,
}

/// Lines count from 0. The first stays in sight, and so does a closing brace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub first_line: u32,
    pub last_line: u32,
    pub kind: FoldKind,
}

struct OpenBrace {
    line: u32,
    /// The line of the label of the block that is being read.
    label: Option<u32>,
}

pub fn folds(db: &dyn Db, file: File) -> Vec<Fold> {
    let text = file.text(db).map_or("", |text| text);
    let mut folds = Vec::new();
    let mut add = |first_line, end_line: u32, kind| {
        folds.extend((end_line > first_line + 1).then(|| Fold {
            first_line,
            last_line: end_line - 1,
            kind,
        }));
    };
    let mut open: Vec<OpenBrace> = Vec::new();
    let mut comments: Option<Span> = None;
    let (mut line, mut is_line_start) = (0, true);
    for token in lexer::tokens(text) {
        match token.kind {
            SyntaxKind::Whitespace => {
                let breaks = token.text(text).bytes().filter(|&byte| byte == b'\n').count() as u32;
                (line, is_line_start) = (line + breaks, is_line_start || breaks > 0);
                continue;
            }
            SyntaxKind::Comment if is_line_start => {
                if let Some(lines) = comments.take_if(|lines| lines.end != line) {
                    add(lines.start, lines.end, FoldKind::Comment);
                }
                comments.get_or_insert(Span::at(line)).end = line + 1;
            }
            SyntaxKind::LeftBrace => open.push(OpenBrace { line, label: None }),
            SyntaxKind::RightBrace => {
                db.unwind_if_revision_cancelled();
                let closed = open
                    .pop()
                    .into_iter()
                    .flat_map(|brace| brace.label.into_iter().chain([brace.line]));
                closed.for_each(|first| add(first, line, FoldKind::Code));
            }
            SyntaxKind::BlockName if is_line_start => {
                if let Some(previous) = open.last_mut().and_then(|brace| brace.label.replace(line))
                {
                    add(previous, line, FoldKind::Code);
                }
            }
            _ => {}
        }
        is_line_start = false;
    }
    comments.inspect(|lines| add(lines.start, lines.end, FoldKind::Comment));
    folds.sort_by_key(|fold| fold.first_line);
    folds
}
