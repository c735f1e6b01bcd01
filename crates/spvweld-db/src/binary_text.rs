//! A binary or assembly as IR, and as MLIR text.

use spvweld_binary::Malformed;
use spvweld_decode::{Decoded, Text, decode};
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::Body;
use spvweld_spec::Target;

use crate::{Database, Db, File, Location, Position, WordFile, WordLocator};

pub struct BinaryText {
    /// `None` if the diagnostics have an error.
    pub text: Option<Text>,
    /// What the text extends or leaves out, or else why there is none. They are not those of
    /// [`crate::check`]: a binary that breaks a rule still has a text, in which it can be mended.
    pub diagnostics: Vec<Diagnostic<Location>>,
}

/// Like [`BinaryText`], for any form that a binary is decoded to.
pub struct DecodedAs<T> {
    pub result: Option<T>,
    pub diagnostics: Vec<Diagnostic<Location>>,
}

/// The text of `file`, if that is a well-formed binary, or assembly for `target`.
pub fn binary_text(db: &dyn Db, file: File, target: Option<&Target>) -> Option<BinaryText> {
    let DecodedAs { result, diagnostics } = decode_to(db, file, target, Decoded::into_text)?;
    Some(BinaryText { text: result, diagnostics })
}

/// The same text in pieces, without the places of its instructions. It prints on all cores.
pub fn binary_text_pieces(
    db: &Database,
    file: File,
    target: Option<&Target>,
) -> Option<DecodedAs<Vec<String>>> {
    decode_to(db, file, target, Decoded::into_pieces)
}

/// The IR that the text is printed from. The spans of its ops count words.
pub fn binary_ir(db: &dyn Db, file: File, target: Option<&Target>) -> Option<DecodedAs<Body>> {
    decode_to(db, file, target, |decoded| Ok(decoded.body))
}

fn decode_to<T>(
    db: &dyn Db,
    file: File,
    target: Option<&Target>,
    finish: fn(Decoded) -> Result<T, Malformed>,
) -> Option<DecodedAs<T>> {
    let words = WordFile::of(db, file, target);
    let Some(object) = words.object(db) else {
        let errors = words.assembled(db)?.errors.iter().cloned();
        let errors = errors.map(|it| it.map_places(|span| Location::text(file, span)));
        return Some(DecodedAs { result: None, diagnostics: errors.collect() });
    };
    let (result, found) = match decode(object).and_then(|it| Ok((it.notes.clone(), finish(it)?))) {
        Ok((notes, result)) => {
            (Some(result), [spvweld_validate::check_newer_declarations(object), notes].concat())
        }
        Err(error) => (None, vec![*error]),
    };
    let mut locator = words.locator(db)?;
    let locate = |it| locator.locate(it).map_places(|position| Location { file, position });
    Some(DecodedAs { result, diagnostics: found.into_iter().map(locate).collect() })
}

/// Finds the instruction of a binary or of assembly that an op of its IR was decoded from.
pub struct DecodedLocator<'a>(WordLocator<'a>);

impl<'a> DecodedLocator<'a> {
    /// Nothing, for a file that has no words.
    pub fn of(db: &'a dyn Db, file: File, target: Option<&Target>) -> Option<DecodedLocator<'a>> {
        WordFile::of(db, file, target).locator(db).map(DecodedLocator)
    }

    pub fn position(&mut self, span: Span) -> Position {
        // The module starts at word 0, and so does an op that stands for no instruction.
        if span.start == 0 { Position::Whole } else { self.0.position(span.start) }
    }
}

/// [`binary_text`], kept until the file changes.
#[salsa::tracked(no_eq, returns(as_ref))]
pub fn kept_binary_text(db: &dyn Db, file: File) -> Option<BinaryText> {
    binary_text(db, file, None)
}
