//! What may be typed at the cursor. The editor filters the list by what is there already.

use spvweld_db::Db;
use spvweld_diagnostics::Span;
use spvweld_ir::attributes::{enums, text};
use spvweld_ir::ops;
use spvweld_ir::parser::{self, AliasValue, Target};
use spvweld_syntax::{SyntaxKind, SyntaxToken};

use crate::Cursor;
use crate::locals::Local;
use crate::source::{Part, Source};
use crate::symbols::{Symbol, SymbolKind, Symbols, has_letters};
use crate::tree::{line_before, span_of};

/// A word that names nothing, so that the parser says what it would have taken in its place.
const PROBE: &str = "spvweld_cursor";

/// A longer list would hold up the editor.
const MAX_ITEMS: usize = 2000;

const BUILTIN_TYPES: [&str; 10] =
    ["i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "vector"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completions {
    /// What a completion replaces: the part of the name that is before the cursor.
    pub span: Span,
    pub items: Vec<Completion>,
    /// There were too many, so these fit only what has been typed so far.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub text: String,
    pub kind: CompletionKind,
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Op,
    Value,
    Block,
    Symbol(SymbolKind),
    Type,
    Attribute,
    Enumerant,
}

impl Completion {
    fn new(text: impl ToString, kind: CompletionKind) -> Completion {
        Completion { text: text.to_string(), kind, detail: None }
    }

    fn with_detail(self, detail: Option<impl ToString>) -> Completion {
        Completion { detail: detail.map(|detail| detail.to_string()), ..self }
    }
}

pub fn complete(db: &dyn Db, cursor: Cursor) -> Option<Completions> {
    let source = Source::new(db, cursor.file)?;
    let (text, offset) = (source.text, cursor.offset);
    let is_name = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '$' | '.');
    let word_start = text[..offset as usize].trim_end_matches(is_name).len();
    let start = text[..word_start]
        .strip_suffix(['%', '^', '@', '!', '#'])
        .map_or(word_start, str::len) as u32;
    let end = (text.len() - text[offset as usize..].trim_start_matches(is_name).len()) as u32;

    let part = source.part_at(offset);
    let line = text[..start as usize].trim_end_matches([' ', '\t']);
    // The white space before a function is in no part, so a cursor there counts as being just
    // behind the token before it.
    let word = match part.own_offset(start) {
        Some(own) => Some(Span::new(own, own + end - start)),
        None if line.is_empty() || line.ends_with(['\n', '\r']) => None,
        None => Some(Span::at(part.own_offset(line.len() as u32)?)),
    };
    let before = word.map_or_else(Vec::new, |word| line_before(&part.tree(), word.start));
    let word = word.unwrap_or(Span::at(0));
    let last = before.last().map(SyntaxToken::kind);
    let is_quoted = before.last().is_some_and(|it| {
        it.kind() == SyntaxKind::BadString || span_of(it.text_range()).end > word.start
    });
    if last == Some(SyntaxKind::Comment) {
        return None;
    }
    let mut items = match text[start as usize..word_start].chars().next().filter(|_| !is_quoted) {
        Some('%') => values(part, word.start),
        Some('^') => blocks(part, word.start),
        Some('@') => symbols(part, word.start),
        Some(sigil) => types_or_attributes(source, sigil),
        None if is_place_of_op(&before) => op_names(),
        None if text[..start as usize].ends_with("built_in(\"") => enums::BUILT_IN
            .names()
            .map(|name| Completion::new(name, CompletionKind::Enumerant))
            .collect(),
        None => {
            let choices = enumerants(part, word, last == Some(SyntaxKind::BadString));
            if choices.is_empty() && matches!(last, Some(SyntaxKind::Colon | SyntaxKind::Arrow)) {
                let builtin = BUILTIN_TYPES.map(|name| Completion::new(name, CompletionKind::Type));
                builtin.into_iter().chain(types_or_attributes(source, '!')).collect()
            } else {
                choices
            }
        }
    };
    let (span, is_incomplete) = (Span::new(start, offset), items.len() > MAX_ITEMS);
    if is_incomplete {
        items.retain(|item| has_letters(&item.text, &text[span.range()]));
        items.truncate(MAX_ITEMS);
    }
    Some(Completions { span, items, is_incomplete })
}

/// Whether the line so far is empty, or only names results.
fn is_place_of_op(before: &[SyntaxToken]) -> bool {
    use SyntaxKind::*;
    before.split_last().is_none_or(|(last, names)| {
        last.kind() == Equal
            && names.first().is_some_and(|first| first.kind() == ValueName)
            && names.iter().all(|token| matches!(token.kind(), ValueName | Comma | Colon | Integer))
    })
}

fn op_names() -> Vec<Completion> {
    ops::all().map(|def| Completion::new(def.name, CompletionKind::Op)).collect()
}

/// The values that are defined before `offset` in a region around it, the nearest first.
fn values(part: Part<'_>, offset: u32) -> Vec<Completion> {
    let body = &part.parse.body;
    let mut seen = rustc_hash::FxHashSet::default();
    let in_scope = |local: Local<'_>| {
        let Target::Values(values) = local.definition.target else { return None };
        let first = values.get(0)?;
        let defined_at =
            body.defining_op(first).map_or(local.definition.span, |op| part.extent(op.id)).end;
        let ty = Some(body[first].ty).filter(|ty| !ty.is_unknown());
        let completion = || Completion::new(local.name(), CompletionKind::Value).with_detail(ty);
        (defined_at < offset && local.scope().touches(offset)).then(completion)
    };
    Local::all(part).rev().filter_map(in_scope).filter(|it| seen.insert(it.text.clone())).collect()
}

/// The blocks of the innermost region around `offset`.
fn blocks(part: Part<'_>, offset: u32) -> Vec<Completion> {
    let Some((op, _)) = part.op_at(offset + 1) else { return Vec::new() };
    let owner = if op.regions().is_empty() { op.parent_op() } else { Some(op) };
    let scope = owner.map(|owner| part.extent(owner.id));
    let blocks =
        Local::all(part).filter(|local| matches!(local.definition.target, Target::Block(_)));
    let blocks = blocks
        .filter(|local| Some(local.scope()) == scope && local.definition.span.start != offset);
    blocks.map(|local| Completion::new(local.name(), CompletionKind::Block)).collect()
}

fn symbols(part: Part<'_>, offset: u32) -> Vec<Completion> {
    let symbols = Symbols::new(part.source);
    let scope = symbols.scope_at(part, offset);
    let completion = |symbol: &Symbol| {
        Completion::new(text::symbol(symbol.name), CompletionKind::Symbol(symbol.kind()))
            .with_detail(ops::symbol_type(symbol.attributes))
    };
    symbols.all.iter().filter(|symbol| symbol.scope() == scope).map(completion).collect()
}

/// The file's aliases and the dialect's own names, for `!` or `#`.
fn types_or_attributes(source: Source<'_>, sigil: char) -> Vec<Completion> {
    let (kind, names): (_, Vec<String>) = match sigil {
        '!' => (
            CompletionKind::Type,
            parser::type_names().map(|name| format!("!spirv.{name}")).collect(),
        ),
        _ => (
            CompletionKind::Attribute,
            parser::attribute_names().map(|name| format!("#{name}")).collect(),
        ),
    };
    let aliases =
        source.skeleton().parse.body.aliases.iter().filter(|it| it.name.starts_with(sigil));
    let aliases = aliases.map(|alias| match alias.value {
        AliasValue::Type(ty) => Completion::new(&alias.name, kind).with_detail(Some(ty)),
        _ => Completion::new(&alias.name, kind),
    });
    aliases.chain(names.iter().map(|name| Completion::new(name, kind))).collect()
}

/// What the parser takes in the place of `word`: enumerants, extensions, versions or fields.
fn enumerants(part: Part<'_>, word: Span, is_quote_open: bool) -> Vec<Completion> {
    let probe = format!("{PROBE}{}", if is_quote_open { "\"" } else { "" });
    let parse = part.parse_edited(&[word], &probe);
    let expected = parse.record.expected_names.iter().filter(|it| it.span.start == word.start);
    let completions = expected.flat_map(|expected| {
        let completion = |name| {
            Completion::new(name, CompletionKind::Enumerant).with_detail(Some(&expected.noun))
        };
        expected.names.iter().map(completion)
    });
    completions.collect()
}
