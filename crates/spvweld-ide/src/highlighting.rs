//! The meaning of each token, for editors that have no grammar or want more than one can tell.

use rustc_hash::FxHashMap;
use spvweld_db::{Db, File};
use spvweld_diagnostics::Span;
use spvweld_ir::ops::Traits;
use spvweld_ir::parser::Target;
use spvweld_ir::{Definition, ValueId};
use spvweld_spec::Extension;
use spvweld_syntax::{SyntaxKind, Token, lexer};

use crate::source::{Part, Source, tokens_of_line};
use crate::symbols::{SymbolKind, Symbols};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HighlightKind {
    Op,
    Value,
    Parameter,
    Block,
    Symbol(SymbolKind),
    Type,
    Attribute,
    Enumerant,
    String,
    Number,
    Comment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Highlight {
    pub span: Span,
    pub kind: HighlightKind,
    pub is_definition: bool,
}

/// The highlights from the start of the first line of `range` to its end, in order. None spans
/// lines or overlaps another.
pub fn highlight(db: &dyn Db, file: File, range: Span) -> Vec<Highlight> {
    let Some(source) = Source::new(db, file) else { return Vec::new() };
    let start =
        tokens_of_line(source.text, range.start).next().map_or(range.start, |it| it.span.start);
    let symbols = Symbols::new(source);
    let mut known = FxHashMap::default();
    for part in source.parts_where(|span| span.start <= range.end && start <= span.end) {
        add_recorded(&symbols, part, &mut known);
    }
    let tokens = lexer::tokens(&source.text[start as usize..]);
    let tokens = tokens.map(|token| Token { span: token.span.shifted(start), ..token });
    let classify = |token: Token| {
        db.unwind_if_revision_cancelled();
        let (kind, is_definition) = match known.get(&token.span.start) {
            Some(&known) => known,
            None => (by_spelling(token, source.text)?, false),
        };
        Some(Highlight { span: token.span, kind, is_definition })
    };
    tokens.take_while(|token| token.span.start < range.end).filter_map(classify).collect()
}

/// Adds what the parser knows of the tokens of `part`, by where in the file each starts.
fn add_recorded<'a>(
    symbols: &Symbols<'a>,
    part: Part<'a>,
    known: &mut FxHashMap<u32, (HighlightKind, bool)>,
) {
    let (body, record) = (&part.parse.body, &part.parse.record);
    for &(op, _) in &record.ops {
        let span = body[op].span;
        if part.text[span.range()]
            .starts_with(|first: char| first == '"' || first.is_ascii_alphabetic())
        {
            known.insert(part.to_file(span).start, (HighlightKind::Op, false));
        }
    }
    let is_parameter = |value: ValueId| match body[value].definition {
        Definition::Argument(block) => body.owner(block).is_some_and(|op| {
            op.def.has_any(Traits::FUNCTION) && op.blocks().next() == Some(block)
        }),
        _ => false,
    };
    for (index, mention) in record.mentions.iter().enumerate() {
        let kind = match mention.target {
            Target::Values(values) if values.iter().any(is_parameter) => HighlightKind::Parameter,
            Target::Values(_) => HighlightKind::Value,
            Target::Block(_) => HighlightKind::Block,
            Target::Symbol(_) => HighlightKind::Symbol(
                symbols.resolve(part, index).map_or(SymbolKind::Other, |it| it.kind()),
            ),
            Target::Enumerant(..) => HighlightKind::Enumerant,
            Target::Alias(_) => continue,
        };
        known.insert(part.to_file(mention.span).start, (kind, mention.is_definition));
    }
}

fn by_spelling(token: Token, text: &str) -> Option<HighlightKind> {
    Some(match token.kind {
        SyntaxKind::Comment => HighlightKind::Comment,
        SyntaxKind::String => HighlightKind::String,
        SyntaxKind::Integer | SyntaxKind::Float => HighlightKind::Number,
        SyntaxKind::ValueName => HighlightKind::Value,
        SyntaxKind::BlockName => HighlightKind::Block,
        SyntaxKind::SymbolName => HighlightKind::Symbol(SymbolKind::Other),
        SyntaxKind::BangName => HighlightKind::Type,
        SyntaxKind::HashName => HighlightKind::Attribute,
        SyntaxKind::Word if is_builtin_type(token.text(text)) => HighlightKind::Type,
        SyntaxKind::Word => Extension::named(token.text(text)).map(|_| HighlightKind::Enumerant)?,
        _ => return None,
    })
}

/// In `vector<4xf32>` the `x` is part of the word.
fn is_builtin_type(word: &str) -> bool {
    let word = word.strip_prefix('x').unwrap_or(word);
    let stem = word.trim_end_matches(|it: char| it.is_ascii_digit());
    match stem.len() < word.len() {
        true => matches!(stem, "i" | "si" | "ui" | "f" | "bf"),
        false => matches!(word, "index" | "vector" | "tensor" | "memref"),
    }
}
