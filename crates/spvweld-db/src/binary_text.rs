//! A binary as text.

use spvweld_decode::{Text, decode};
use spvweld_diagnostics::Diagnostic;

use crate::{Contents, Db, File, Location, WordLocator};

pub struct BinaryText {
    /// `None` if the diagnostics have an error.
    pub text: Option<Text>,
    /// What the text extends or leaves out, or else why there is none. They are not those of
    /// [`crate::check`]: a binary that breaks a rule still has a text, in which it can be mended.
    pub diagnostics: Vec<Diagnostic<Location>>,
}

/// The text of `file`, if that is a well-formed binary.
pub fn binary_text(db: &dyn Db, file: File) -> Option<BinaryText> {
    let Contents::Binary(object) = file.contents(db) else { return None };
    let printed = decode(object).and_then(|it| Ok((it.notes.clone(), it.into_text()?)));
    let (text, found) = match printed {
        Ok((notes, text)) => {
            (Some(text), [spvweld_validate::check_newer_declarations(object), notes].concat())
        }
        Err(error) => (None, vec![*error]),
    };
    let mut locator = WordLocator::new(object);
    let mut locate = |word| Location { file, position: locator.position(word) };
    let diagnostics = found.into_iter().map(|it| it.map_places(&mut locate)).collect();
    Some(BinaryText { text, diagnostics })
}

/// The same, kept until the file changes.
#[salsa::tracked(no_eq, returns(as_ref))]
pub fn kept_binary_text(db: &dyn Db, file: File) -> Option<BinaryText> {
    binary_text(db, file)
}
