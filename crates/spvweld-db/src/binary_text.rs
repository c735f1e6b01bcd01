//! A binary or assembly as IR, and as MLIR text.

use spvweld_binary::Malformed;
use spvweld_decode::{Decoded, Text, decode};
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::Body;
use spvweld_spec::Target;

use crate::{Database, Db, File, Location, Position, WordFile, WordLocator};

pub struct BinaryText<T = Text> {
    /// `None` if the diagnostics have an error.
    pub text: Option<T>,
    /// What the text extends or leaves out, or else why there is none. They are not those of
    /// [`crate::check`]: a binary that breaks a rule still has a text, in which it can be mended.
    pub diagnostics: Vec<Diagnostic<Location>>,
}

/// Like [`BinaryText`], before it is printed. The spans of the ops count words.
pub struct BinaryIr {
    pub body: Option<Body>,
    pub diagnostics: Vec<Diagnostic<Location>>,
}

/// The text of `file` in pieces, if that is a well-formed binary, or assembly for `target`. It
/// prints on all cores.
pub fn binary_text(
    db: &Database,
    file: File,
    target: Option<&Target>,
) -> Option<BinaryText<Vec<String>>> {
    let (text, diagnostics) = decode_to(db, file, target, Decoded::into_pieces)?;
    Some(BinaryText { text, diagnostics })
}

/// The IR of `file`, if that is a well-formed binary, or assembly for `target`.
pub fn binary_ir(db: &dyn Db, file: File, target: Option<&Target>) -> Option<BinaryIr> {
    let (body, diagnostics) = decode_to(db, file, target, |decoded| Ok(decoded.body))?;
    Some(BinaryIr { body, diagnostics })
}

fn decode_to<T>(
    db: &dyn Db,
    file: File,
    target: Option<&Target>,
    finish: fn(Decoded) -> Result<T, Malformed>,
) -> Option<(Option<T>, Vec<Diagnostic<Location>>)> {
    let words = WordFile::of(db, file, target);
    let Some(object) = words.object(db) else {
        let errors = words.assembled(db)?.errors.iter().cloned();
        let errors = errors.map(|it| it.map_places(|span| Location::text(file, span)));
        return Some((None, errors.collect()));
    };
    let (result, found) = match decode(object).and_then(|it| Ok((it.notes.clone(), finish(it)?))) {
        Ok((notes, result)) => {
            (Some(result), [spvweld_validate::check_newer_declarations(object), notes].concat())
        }
        Err(error) => (None, vec![*error]),
    };
    let mut locator = words.locator(db)?;
    let locate = |it| locator.locate(it).map_places(|position| Location { file, position });
    Some((result, found.into_iter().map(locate).collect()))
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

/// The text of `file` with the place of each instruction, kept until the file changes.
#[salsa::tracked(no_eq, returns(as_ref))]
pub fn kept_binary_text(db: &dyn Db, file: File) -> Option<BinaryText> {
    let (text, diagnostics) = decode_to(db, file, None, Decoded::into_text)?;
    Some(BinaryText { text, diagnostics })
}
