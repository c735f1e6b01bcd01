//! The meaning of each token, for editors that have no grammar or want more than one can tell.

use spvweld_db::{Db, File};
use spvweld_diagnostics::Span;
use spvweld_ir::ops::Traits;
use spvweld_ir::parser::Target;
use spvweld_ir::{Definition, ValueId};
use spvweld_spec::Extension;
use spvweld_syntax::{SyntaxKind, Token, lexer};

use crate::assembly::AssemblyFile;
use crate::source::{Part, Source};
use crate::symbols::{SymbolKind, Symbols};

const TOKENS_BETWEEN_CANCELLATIONS: usize = 1024;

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
    if let Some(assembly) = AssemblyFile::new(db, file) {
        return assembly.highlight(range);
    }
    let Some(source) = Source::new(db, file) else { return Vec::new() };
    let before = &source.text.as_bytes()[..range.start as usize];
    let start = memchr::memrchr2(b'\n', b'\r', before).map_or(0, |newline| newline as u32 + 1);
    let symbols = Symbols::new(source);
    let mut known = Known { start, meanings: vec![None; (range.end - start) as usize] };
    for part in source.parts_where(|span| span.start <= range.end && start <= span.end) {
        add_recorded(&symbols, part, &mut known);
    }
    let tokens = lexer::tokens(&source.text[start as usize..]);
    let tokens = tokens.map(|token| Token { span: token.span.shifted(start), ..token });
    let classify = |(index, token): (usize, Token)| {
        if index.is_multiple_of(TOKENS_BETWEEN_CANCELLATIONS) {
            db.unwind_if_revision_cancelled();
        }
        let (kind, is_definition) = match known.meanings[(token.span.start - start) as usize] {
            Some(known) => known,
            None => (by_spelling(token, source.text)?, false),
        };
        Some(Highlight { span: token.span, kind, is_definition })
    };
    tokens
        .take_while(|token| token.span.start < range.end)
        .enumerate()
        .filter_map(classify)
        .collect()
}

/// The kind of the token that starts at each byte of the range, and whether it is a definition.
struct Known {
    start: u32,
    meanings: Vec<Option<(HighlightKind, bool)>>,
}

impl Known {
    /// Nothing for a span outside the range.
    fn slot(&mut self, part: Part<'_>, span: Span) -> Option<&mut Option<(HighlightKind, bool)>> {
        self.meanings.get_mut(part.to_file(span).start.checked_sub(self.start)? as usize)
    }
}

/// Adds what the parser knows of the tokens of `part`.
fn add_recorded<'a>(symbols: &Symbols<'a>, part: Part<'a>, known: &mut Known) {
    let (body, record) = (&part.parse.body, &part.parse.record);
    for &(op, _) in &record.ops {
        let span = body[op].span;
        if let Some(slot) = known.slot(part, span)
            && part.text[span.range()]
                .starts_with(|first: char| first == '"' || first.is_ascii_alphabetic())
        {
            *slot = Some((HighlightKind::Op, false));
        }
    }
    let is_parameter = |value: ValueId| match body[value].definition {
        Definition::Argument(block) => body.owner(block).is_some_and(|op| {
            op.def.has_any(Traits::FUNCTION) && op.blocks().next() == Some(block)
        }),
        _ => false,
    };
    for (index, mention) in record.mentions.iter().enumerate() {
        let Some(slot) = known.slot(part, mention.span) else { continue };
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
        *slot = Some((kind, mention.is_definition));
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
