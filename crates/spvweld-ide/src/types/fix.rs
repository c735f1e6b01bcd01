//! The quick fix for an op whose written types are not those of its operands or symbol.

use spvweld_db::{Db, Location, Position};
use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_diagnostics::{Code, Diagnostic, Edit, Fix, Span};
use spvweld_ir::Type;
use spvweld_ir::ops::annotation::AnnotationPiece;

use super::site::{TypeSite, align};
use super::spelling::Speller;
use crate::source::Source;
use crate::tree::tokens_at;

/// A missing type, or a wrong number of them, is a syntax error.
const MISMATCHES: [Code; 3] = [verify::TYPE, verify::SYMBOL, syntax::UNEXPECTED];

const MAX_TITLE_BYTES: usize = 100;

/// The fix for `mismatch`, if other types make its op valid and there is no choice among them.
pub fn correct_types(db: &dyn Db, mismatch: &Diagnostic<Location>) -> Option<Fix<Location>> {
    let (file, Position::Text(span)) = (mismatch.place.file, &mismatch.place.position) else {
        return None;
    };
    let source = Source::new(db, file).filter(|_| MISMATCHES.contains(&mismatch.code))?;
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
    // Where the op could give several types, as a cast can, the one that is written is meant.
    let keeps_result = |pieces: &&Vec<AnnotationPiece>| {
        let spans = align(&site.written, pieces).spans;
        spans.len() == pieces.len()
            && spans.last().and_then(|&it| read(it)).map(AnnotationPiece::Type).as_ref()
                == pieces.last()
    };
    let pieces = match &annotations[..] {
        [only] => only,
        several => several.iter().find(keeps_result)?,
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
    (is_known && site.is_valid_with(&edits)).then_some(Fix { title, edits: all_edits })
}

fn shortened(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(MAX_TITLE_BYTES)];
    format!("{shown}{}", if shown.len() < text.len() { "…" } else { "" })
}
