//! A binary as IR, and as text.

use spvweld_binary::{Malformed, Object};
use spvweld_decode::{Decoded, Text, decode};
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::Body;

use crate::{Contents, Db, File, Location, Position, WordLocator};

pub struct BinaryText {
    /// `None` if the diagnostics have an error.
    pub text: Option<Text>,
    /// What the text extends or leaves out, or else why there is none. They are not those of
    /// [`crate::check`]: a binary that breaks a rule still has a text, in which it can be mended.
    pub diagnostics: Vec<Diagnostic<Location>>,
}

/// Like [`BinaryText`], before it is printed. The spans of the ops count words.
pub struct BinaryIr {
    pub body: Option<Body>,
    pub diagnostics: Vec<Diagnostic<Location>>,
}

/// The text of `file`, if that is a well-formed binary.
pub fn binary_text(db: &dyn Db, file: File) -> Option<BinaryText> {
    let (text, diagnostics) = decode_to(db, file, Decoded::into_text)?;
    Some(BinaryText { text, diagnostics })
}

/// The IR of `file`, if that is a well-formed binary.
pub fn binary_ir(db: &dyn Db, file: File) -> Option<BinaryIr> {
    let (body, diagnostics) = decode_to(db, file, |decoded| Ok(decoded.body))?;
    Some(BinaryIr { body, diagnostics })
}

fn decode_to<T>(
    db: &dyn Db,
    file: File,
    finish: fn(Decoded) -> Result<T, Malformed>,
) -> Option<(Option<T>, Vec<Diagnostic<Location>>)> {
    let Contents::Binary(object) = file.contents(db) else { return None };
    let (result, found) = match decode(object).and_then(|it| Ok((it.notes.clone(), finish(it)?))) {
        Ok((notes, result)) => {
            (Some(result), [spvweld_validate::check_newer_declarations(object), notes].concat())
        }
        Err(error) => (None, vec![*error]),
    };
    let mut locator = WordLocator::new(object);
    let mut locate = |word| Location { file, position: locator.position(word) };
    Some((result, found.into_iter().map(|it| it.map_places(&mut locate)).collect()))
}

/// Finds the instruction of a binary that an op of its IR was decoded from.
pub struct DecodedLocator<'a>(WordLocator<'a>);

impl<'a> DecodedLocator<'a> {
    pub fn new(object: &'a Object) -> DecodedLocator<'a> {
        DecodedLocator(WordLocator::new(object))
    }

    pub fn position(&mut self, span: Span) -> Position {
        // The module starts at word 0, and so does an op that stands for no instruction.
        if span.start == 0 { Position::Whole } else { self.0.position(span.start) }
    }
}

/// The same, kept until the file changes.
#[salsa::tracked(no_eq, returns(as_ref))]
pub fn kept_binary_text(db: &dyn Db, file: File) -> Option<BinaryText> {
    binary_text(db, file)
}
