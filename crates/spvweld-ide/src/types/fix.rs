//! The quick fix for an op whose written types are not those of its operands or symbol.

use spvweld_db::{Db, Location, Position};
use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_diagnostics::{Code, Diagnostic, Edit, Fix, Span};
use spvweld_ir::Type;
use spvweld_ir::ops::annotation::AnnotationPiece;

use super::site::{TypeSite, align};
use super::spelling::Speller;
use super::trial::{TYPE_ERRORS, Trial};
use crate::source::Source;
use crate::tree::tokens_at;

/// The errors of a missing type or a wrong number of them, a misspelt type, and an undefined alias.
const UNREAD_TYPES: [Code; 3] = [syntax::UNEXPECTED, syntax::UNKNOWN_NAME, verify::UNDEFINED];

const MAX_TITLE_BYTES: usize = 100;

/// The fix for `mismatch`, if other types make its op valid and there is no choice among them.
pub fn correct_types(db: &dyn Db, mismatch: &Diagnostic<Location>) -> Option<Fix<Location>> {
    let (file, Position::Text(span)) = (mismatch.place.file, &mismatch.place.position) else {
        return None;
    };
    let may_be_of_types = [TYPE_ERRORS, UNREAD_TYPES].as_flattened().contains(&mismatch.code);
    let source = Source::new(db, file).filter(|_| may_be_of_types)?;
    let part = source.part_at(span.start);
    let token =
        tokens_at(&part.tree(), part.own_offset(span.start)?).find(|it| !it.kind().is_trivia())?;
    let site = TypeSite::around(part, &token)?;
    let speller = Speller::new(part, site.op.span.start);
    let read = |span: Span| speller.read(&part.text[span.range()]);

    let first_type = align(&site.written, &[AnnotationPiece::Type(Type::UNKNOWN)]).spans;
    let annotations = site.annotations(&Vec::from_iter(first_type.into_iter().filter_map(read)));
    let edits_for = |pieces: &[AnnotationPiece]| -> Vec<Edit> {
        let alignment = align(&site.written, pieces);
        let surplus = site.written.get(alignment.token_count).is_some_and(|it| it.text() != "{");
        if alignment.spans.len() < pieces.len() || surplus && !site.is_list {
            return vec![site.replacement(&speller.pieces(pieces))];
        }
        let correct = |(&piece, place)| match piece {
            AnnotationPiece::Type(ty) if read(place) != Some(ty) => {
                Some(Edit { place, text: speller.ty(ty) })
            }
            _ => None,
        };
        pieces.iter().zip(alignment.spans).filter_map(correct).collect()
    };
    // Where the op could give several types, as a cast can, the one that is written is meant, or
    // else the only one that is made of the scalar that is written.
    let results = |pieces: &[AnnotationPiece]| {
        let spans = align(&site.written, pieces).spans;
        let written = spans.get(pieces.len().checked_sub(1)?).and_then(|&it| read(it))?;
        let &AnnotationPiece::Type(proposed) = pieces.last()? else { return None };
        Some((written, proposed))
    };
    let only_one_with = |key: fn(Type) -> Type| {
        let is_alike = |(written, proposed)| key(written) == key(proposed);
        let mut alike = annotations.iter().filter(|it| results(it).is_some_and(is_alike));
        alike.next().filter(|_| alike.next().is_none())
    };
    let pieces = match &annotations[..] {
        [only] => only,
        _ => only_one_with(|ty| ty).or_else(|| only_one_with(Type::scalar))?,
    };
    let edits = edits_for(pieces);
    let is_known = !pieces.is_empty() && !pieces.contains(&AnnotationPiece::Type(Type::UNKNOWN));
    let title = match (&edits[..], &site.storage_classes[..]) {
        ([], []) => return None,
        ([], [class, ..]) => {
            format!("change the storage class to `{}`", class.text.trim_matches('"'))
        }
        ([edit], _) if edit.place != site.span => {
            format!("change the type to `{}`", shortened(&edit.text))
        }
        _ => format!("write `: {}`", shortened(&speller.pieces(pieces))),
    };
    let in_file = |edit: &Edit| Edit {
        place: Location::text(file, part.to_file(edit.place)),
        text: edit.text.clone(),
    };
    let all_edits = site.storage_classes.iter().chain(&edits).map(in_file).collect();
    let mends = is_known
        && site.verdict_with(&edits).is_some_and(|it| it.is_ok())
        && Trial::new(&site).accepts(&edits);
    mends.then_some(Fix { title, edits: all_edits })
}

fn shortened(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(MAX_TITLE_BYTES)];
    format!("{shown}{}", if shown.len() < text.len() { "…" } else { "" })
}
