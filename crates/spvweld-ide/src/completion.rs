//! What may be typed at the cursor. The editor filters the list by what is there already.

use rustc_hash::FxHashSet;
use spvweld_db::Db;
use spvweld_diagnostics::Span;
use spvweld_diagnostics::codes::syntax;
use spvweld_ir::attributes::{enums, text};
use spvweld_ir::ops;
use spvweld_ir::parser::{self, Target};
use spvweld_syntax::{SyntaxKind, SyntaxToken};

use crate::Cursor;
use crate::assembly::AssemblyFile;
use crate::locals::Local;
use crate::source::{Part, Source};
use crate::symbols::{Symbol, SymbolKind, Symbols, has_letters};
use crate::tree::{line_before, span_of};
use crate::types::{expected_types, known_types};

/// A word that names nothing, so that the parser says what it would have taken in its place.
const PROBE: &str = "spvweld_cursor";

/// A longer list would hold up the editor.
const MAX_ITEMS: usize = 2000;

const SCALAR_TYPES: [&str; 9] = ["i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"];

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
    /// What the op must have here, which may be several types.
    ExpectedType,
    Type,
    Attribute,
    Enumerant,
}

impl Completion {
    pub(crate) fn new(text: impl ToString, kind: CompletionKind) -> Completion {
        Completion { text: text.to_string(), kind, detail: None }
    }

    pub(crate) fn with_detail(self, detail: Option<impl ToString>) -> Completion {
        Completion { detail: detail.map(|detail| detail.to_string()), ..self }
    }
}

/// The name that the cursor is in or at the start of, and what is around it.
struct Context<'a> {
    part: Part<'a>,
    /// The part of the name that is before the cursor, in the file.
    typed: Span,
    /// The whole name, in the part.
    word: Span,
    /// The tokens before it on its line.
    before: Vec<SyntaxToken>,
    /// The text after it on its line, without a comment.
    rest: &'a str,
}

impl<'a> Context<'a> {
    /// Nothing within a comment.
    fn new(db: &'a dyn Db, cursor: Cursor) -> Option<Context<'a>> {
        let source = Source::new(db, cursor.file)?;
        let (head, tail) = source.text.split_at(cursor.offset as usize);
        let is_name = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '$' | '.');
        let (outside, tail) = (head.trim_end_matches(is_name), tail.trim_start_matches(is_name));
        let start = match outside.strip_suffix(['%', '^', '@', '!', '#']) {
            Some(before_sigil) => before_sigil.len(),
            None => head.len() - without_dimensions(&head[outside.len()..]).len(),
        };
        let length = (source.text.len() - tail.len() - start) as u32;
        let (part, line) =
            (source.part_at(cursor.offset), head[..start].trim_end_matches([' ', '\t']));
        // The white space before a function is in no part, so a cursor there counts as being just
        // behind the token before it.
        let word = match part.own_offset(start as u32) {
            Some(own) => Some(Span::new(own, own + length)),
            None if line.is_empty() || line.ends_with(['\n', '\r']) => None,
            None => Some(Span::at(part.own_offset(line.len() as u32)?)),
        };
        let before = word.map_or_else(Vec::new, |word| line_before(&part.tree(), word.start));
        let rest = tail.split(['\n', '\r']).next()?.split("//").next()?.trim();
        let (typed, word) = (Span::new(start as u32, cursor.offset), word.unwrap_or(Span::at(0)));
        let context = Context { part, typed, word, before, rest };
        (context.last_kind() != Some(SyntaxKind::Comment)).then_some(context)
    }

    fn last_kind(&self) -> Option<SyntaxKind> {
        self.before.last().map(SyntaxToken::kind)
    }

    /// Whether the name is within a token, as it is in a string or in `4xf32`.
    fn is_within_token(&self) -> bool {
        self.before.last().is_some_and(|it| span_of(it.text_range()).end > self.word.start)
    }

    fn sigil(&self) -> Option<char> {
        let is_quoted = self.last_kind() == Some(SyntaxKind::BadString) || self.is_within_token();
        let first = self.part.source.text[self.typed.range()].chars().next();
        first.filter(|first| "%^@!#".contains(*first) && !is_quoted)
    }

    fn text_before(&self) -> &'a str {
        &self.part.source.text[..self.typed.start as usize]
    }

    fn expected_types(&self) -> Vec<Completion> {
        let last = self.before.last().filter(|_| !self.is_within_token());
        let texts = last.map_or_else(Vec::new, |last| expected_types(self.part, last, self.rest));
        texts.iter().map(|text| Completion::new(text, CompletionKind::ExpectedType)).collect()
    }
}

/// `f32` of `4x4xf32`.
fn without_dimensions(word: &str) -> &str {
    let after_size = word.trim_start_matches(|it: char| it.is_ascii_digit() || it == 'x');
    let sizes = &word[..word.len() - after_size.len()];
    if sizes.ends_with('x') && !sizes.starts_with('x') { after_size } else { word }
}

pub fn complete(db: &dyn Db, cursor: Cursor) -> Option<Completions> {
    if let Some(assembly) = AssemblyFile::new(db, cursor.file) {
        return assembly.complete(cursor.offset);
    }
    let context = Context::new(db, cursor)?;
    let Context { part, word, typed, .. } = context;
    let items = match context.sigil() {
        Some('%') => values(part, word.start),
        Some('^') => blocks(part, word.start),
        Some('@') => symbols(part, word.start),
        Some('#') => attributes(part.source),
        Some(_) => [context.expected_types(), types(&context)].concat(),
        None if is_place_of_op(&context.before) => op_names(),
        None if context.text_before().ends_with("built_in(\"") => enums::BUILT_IN
            .names()
            .map(|name| Completion::new(name, CompletionKind::Enumerant))
            .collect(),
        None => [context.expected_types(), what_the_parser_takes(&context)].concat(),
    };
    Some(Completions::narrowed(typed, &part.source.text[typed.range()], items))
}

impl Completions {
    /// Each of `items` once. Of too many, only those with the letters of what is `typed` at `span`.
    pub(crate) fn narrowed(span: Span, typed: &str, mut items: Vec<Completion>) -> Completions {
        let mut seen = FxHashSet::default();
        items.retain(|item| seen.insert(item.text.clone()));
        let is_incomplete = items.len() > MAX_ITEMS;
        if is_incomplete {
            items.retain(|item| has_letters(&item.text, typed));
            items.truncate(MAX_ITEMS);
        }
        Completions { span, items, is_incomplete }
    }
}

/// Only the types that the op must have after a `:` or `->`. This is for an editor to ask at each
/// space that is typed, so anywhere else it does no work.
pub fn complete_expected_types(db: &dyn Db, cursor: Cursor) -> Completions {
    let head = cursor.file.text(db).map_or("", |text| &text[..cursor.offset as usize]);
    let is_place = head.ends_with(": ") || head.ends_with("-> ");
    let context = is_place.then(|| Context::new(db, cursor)).flatten();
    let items = context.map_or_else(Vec::new, |context| context.expected_types());
    // The editor has to ask again at the next letter, to get the other types too.
    Completions { span: Span::at(cursor.offset), is_incomplete: !items.is_empty(), items }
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
    ops::names().map(|name| Completion::new(name, CompletionKind::Op)).collect()
}

/// The values that are defined before `offset` in a region around it, the nearest first.
fn values(part: Part<'_>, offset: u32) -> Vec<Completion> {
    let body = &part.parse.body;
    let in_scope = |local: Local<'_>| {
        let Target::Values(values) = local.definition.target else { return None };
        let first = values.get(0)?;
        let defined_at =
            body.defining_op(first).map_or(local.definition.span, |op| part.extent(op.id)).end;
        let ty = Some(body[first].ty).filter(|ty| !ty.is_unknown());
        let completion = || Completion::new(local.name(), CompletionKind::Value).with_detail(ty);
        (defined_at < offset && local.scope().touches(offset)).then(completion)
    };
    Local::all(part).rev().filter_map(in_scope).collect()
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

/// The file's aliases of attributes, and the dialect's own names.
fn attributes(source: Source<'_>) -> Vec<Completion> {
    let aliases = source.skeleton().parse.body.aliases.iter().map(|alias| alias.name.to_string());
    let aliases = aliases.filter(|name| name.starts_with('#'));
    let names = aliases.chain(parser::attribute_names().map(|name| format!("#{name}")));
    names.map(|name| Completion::new(name, CompletionKind::Attribute)).collect()
}

/// The types that the file has, and the names that others start with.
fn types(context: &Context<'_>) -> Vec<Completion> {
    let completion = |text: &str| Completion::new(text, CompletionKind::Type);
    let scalars = SCALAR_TYPES.map(completion);
    let is_size = |it: char| it.is_ascii_digit() || it == 'x' || it == ' ';
    if context.text_before().trim_end_matches(is_size).ends_with("vector<") {
        return scalars.into();
    }
    let known = known_types(context.part, context.word.start).into_iter().map(|(text, ty)| {
        completion(&text).with_detail(Some(ty).filter(|ty| ty.to_string() != text))
    });
    let names = parser::type_names().map(|name| completion(&format!("!spirv.{name}")));
    known.chain(scalars).chain([completion("vector")]).chain(names).collect()
}

/// What the parser takes in the place of the name: enumerants, extensions, versions, fields or
/// types.
fn what_the_parser_takes(context: &Context<'_>) -> Vec<Completion> {
    let is_quote_open = context.last_kind() == Some(SyntaxKind::BadString);
    let probe = format!("{PROBE}{}", if is_quote_open { "\"" } else { "" });
    let (parse, start) = (context.part.parse_edited(&[context.word], &probe), context.word.start);
    let expected = parse.record.expected_names.iter().filter(|it| it.span.start == start);
    let names = expected.flat_map(|expected| {
        let completion = |name| {
            Completion::new(name, CompletionKind::Enumerant).with_detail(Some(&expected.noun))
        };
        expected.names.iter().map(completion)
    });
    let names: Vec<_> = names.collect();
    // An error earlier in the op keeps the parser from getting as far as the name.
    let is_type = matches!(context.last_kind(), Some(SyntaxKind::Colon | SyntaxKind::Arrow))
        || parse
            .diagnostics
            .iter()
            .any(|it| it.code == syntax::UNKNOWN_NAME && it.place.start == start);
    if names.is_empty() && is_type { types(context) } else { names }
}
