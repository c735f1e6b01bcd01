//! What is under the cursor.

use spvweld_db::Db;
use spvweld_diagnostics::Span;
use spvweld_ir::attributes::EnumDef;
use spvweld_ir::parser::Target;
use spvweld_ir::{Name, OpRef};
use spvweld_spec::Extension;
use spvweld_syntax::{SyntaxKind, SyntaxToken};

use crate::Cursor;
use crate::linkage::Party;
use crate::locals::Local;
use crate::source::{Part, Source, tokens_in};
use crate::symbols::{Symbol, Symbols};
use crate::tree::{is_op, span_of, tokens_at};

pub(crate) enum Entity<'a> {
    Local(Local<'a>),
    Symbol(Symbol<'a>),
    /// The string that this symbol links by.
    LinkageName(Symbol<'a>),
    Alias(&'a Name),
    Enumerant(&'static EnumDef, u32),
    Extension(Extension),
    Op(OpRef<'a>),
}

pub(crate) struct Found<'a> {
    pub(crate) entity: Entity<'a>,
    pub(crate) source: Source<'a>,
    /// The name, in the file.
    pub(crate) span: Span,
}

pub(crate) fn entity_at(db: &dyn Db, cursor: Cursor) -> Option<Found<'_>> {
    let source = Source::new(db, cursor.file)?;
    let part = source.part_at(cursor.offset);
    let offset = part.own_offset(cursor.offset)?;
    let (entity, span) = tokens_at(&part.tree(), offset).find_map(|token| {
        mention_in(part, &token, offset).or_else(|| unrecorded_name(part, &token))
    })?;
    Some(Found { entity, source, span: part.to_file(span) })
}

/// The name that the parser recorded in `token`. A string may hold several, as in `"Inline|Pure"`.
fn mention_in<'a>(part: Part<'a>, token: &SyntaxToken, offset: u32) -> Option<(Entity<'a>, Span)> {
    let token = span_of(token.text_range());
    let mentions = part.parse.record.mentions.iter().enumerate();
    let mut within = mentions.filter(|(_, it)| token.range().contains(&(it.span.start as usize)));
    let (index, mention) = within.rfind(|(_, mention)| mention.span.touches(offset))?;
    let entity = match &mention.target {
        Target::Values(_) | Target::Block(_) => Entity::Local(Local::at(part, mention.span)?),
        Target::Symbol(_) => {
            let symbols = Symbols::new(part.source);
            // Of two definitions with one name, each is itself.
            let defined =
                symbol_at(&symbols, part.to_file(mention.span), |it| Some(it.name_span()));
            Entity::Symbol(defined.or_else(|| symbols.resolve(part, index))?)
        }
        Target::Alias(name) => Entity::Alias(name),
        &Target::Enumerant(def, value) => Entity::Enumerant(def, value),
    };
    Some((entity, mention.span))
}

/// What `token` means if it is the name of an op or extension, a string that names a symbol, or a
/// name that the parser passed by in an op with an error.
fn unrecorded_name<'a>(part: Part<'a>, token: &SyntaxToken) -> Option<(Entity<'a>, Span)> {
    let span = span_of(token.text_range());
    let op = token.parent().filter(is_op).and_then(|node| part.op_of(&node));
    let entity = match (token.kind(), op.filter(|op| op.span == span)) {
        (SyntaxKind::Word | SyntaxKind::String, Some(op)) => Entity::Op(op),
        (SyntaxKind::ValueName | SyntaxKind::BlockName, _) => Entity::Local(Local::at(part, span)?),
        (SyntaxKind::String, _) => {
            let (symbols, span) = (Symbols::new(part.source), part.to_file(span));
            let linked = || symbol_at(&symbols, span, |it| Some(Party::of(it)?.string));
            let named = symbol_at(&symbols, span, |it| Some(it.name_span()));
            named.map(Entity::Symbol).or_else(|| linked().map(Entity::LinkageName))?
        }
        _ => Entity::Extension(Extension::named(token.text())?),
    };
    Some((entity, span))
}

/// The symbol whose `place` is `span`.
fn symbol_at<'a>(
    symbols: &Symbols<'a>,
    span: Span,
    place: impl Fn(Symbol<'a>) -> Option<Span>,
) -> Option<Symbol<'a>> {
    let mut around = symbols.all.iter().copied().filter(|it| it.extent.touches(span.start));
    around.find(|&symbol| place(symbol) == Some(span))
}

/// Each place in the file that names the alias, in order, and whether it is the definition.
pub(crate) fn alias_occurrences(source: Source<'_>, name: &str) -> Vec<(Span, bool)> {
    let mut found = Vec::new();
    for part in source.parts_mentioning(name) {
        // An alias is also used where the parser records none: in locations and foreign types.
        let mentions = &part.parse.record.mentions;
        let definition =
            mentions.iter().find(|it| it.is_definition && &part.text[it.span.range()] == name);
        let tokens = tokens_in(part.text, Span::new(0, part.text.len() as u32));
        for token in tokens.filter(|token| token.text(part.text) == name) {
            found.push((
                part.to_file(token.span),
                definition.is_some_and(|it| it.span == token.span),
            ));
        }
    }
    found.sort_unstable();
    found
}
