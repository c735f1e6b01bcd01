//! The types that may be typed at the cursor.

use spvweld_ir::Type;
use spvweld_ir::ops::{self, annotation::AnnotationPiece};
use spvweld_syntax::SyntaxToken;

use super::inference::parts_of;
use super::site::{TypeSite, align};
use super::spelling::Speller;
use crate::source::Part;
use crate::symbols::Symbols;
use crate::tree::span_of;

/// What a variable or constant most often holds.
const GUESSES: [Type; 2] = [Type::I32, Type::F32];

/// What the op of `last`, the token before the cursor, must go on with. `rest` is what follows the
/// cursor on its line, which a completion must not repeat.
pub(crate) fn expected_types(part: Part<'_>, last: &SyntaxToken, rest: &str) -> Vec<String> {
    let end = span_of(last.text_range()).end;
    let site = TypeSite::around(part, last).filter(|it| !it.span.is_empty() && it.span.start < end);
    let Some(site) = site else { return Vec::new() };
    let typed = site.written.partition_point(|it| span_of(it.text_range()).end <= end);
    let (typed, speller) = (&site.written[..typed], Speller::new(part, end));
    let mut texts: Vec<String> = Vec::new();
    for pieces in site.annotations(&GUESSES) {
        let alignment = align(typed, &pieces);
        let known = pieces[alignment.spans.len()..]
            .split(|it| *it == AnnotationPiece::Type(Type::UNKNOWN))
            .next();
        let (known, begun) = (known.unwrap_or_default(), &typed[alignment.token_count..]);
        let text = match (known.first(), rest.chars().next()) {
            (Some(&AnnotationPiece::Type(ty)), _) if !begun.is_empty() => {
                let spellings = [speller.without_own_alias(ty), ty.to_string()];
                spellings.iter().find_map(|whole| rest_of_type(whole, begun, rest))
            }
            _ if !begun.is_empty() => None,
            (_, None) => Some(speller.pieces(known)),
            (_, Some(')')) => known
                .split(|it| *it == AnnotationPiece::Token(")"))
                .next()
                .map(|it| speller.pieces(it)),
            (Some(&AnnotationPiece::Type(ty)), _) => Some(speller.ty(ty)),
            _ => None,
        };
        texts.extend(text.filter(|text| !text.is_empty() && !texts.contains(text)));
    }
    texts
}

/// What `whole` has after the tokens that are `begun`, and before the text that is already there.
fn rest_of_type(whole: &str, begun: &[SyntaxToken], rest: &str) -> Option<String> {
    let missing = begun
        .iter()
        .try_fold(whole, |text, token| Some(text.strip_prefix(token.text())?.trim_start()))?;
    match rest.chars().next() {
        None => Some(missing),
        Some('>') => missing.strip_suffix('>'),
        Some(',') => missing.rsplit_once(',').map(|(pointee, _)| pointee),
        Some(_) => None,
    }
    .map(str::to_owned)
}

/// The types that the function, the symbols and the aliases have, and the types within those.
pub(crate) fn known_types(part: Part<'_>, offset: u32) -> Vec<(String, Type)> {
    let (body, speller) = (&part.parse.body, Speller::new(part, offset));
    let of_ops = body.walk().flat_map(|op| op.result_types().chain(op.operand_types()));
    let symbols = Symbols::new(part.source).all.into_iter();
    let of_symbols = symbols.filter_map(|symbol| ops::symbol_type(symbol.attributes));
    let of_aliases = speller.aliases().map(|(_, ty)| ty);
    let types = parts_of(of_ops.chain(of_aliases).chain(of_symbols)).into_iter();
    let types = types.filter(|ty| !ty.is_unknown() && ty.as_function().is_none());
    let spelled = types.map(|ty| (speller.ty(ty), ty));
    speller.aliases().map(|(name, ty)| (name.to_owned(), ty)).chain(spelled).collect()
}
