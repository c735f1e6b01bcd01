//! The one stretch in which two texts differ, and where that moves what is around it.

use spvweld_db::{File, Location, Position};
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_syntax::Difference;

pub(super) struct Drift {
    file: File,
    difference: Difference,
}

impl Drift {
    pub(super) fn between(file: File, old: &str, new: &str) -> Drift {
        Drift { file, difference: Difference::between(old, new) }
    }

    /// Moves the places of `note`, and says whether the edit has left them whole.
    pub(super) fn apply(&self, note: &mut Diagnostic<Location>) -> bool {
        let related = note.related.iter_mut().map(|related| &mut related.place);
        std::iter::once(&mut note.place).chain(related).all(|place| match &mut place.position {
            Position::Text(span) if place.file == self.file => {
                self.difference.follow(*span).map(|moved: Span| *span = moved).is_some()
            }
            _ => true,
        })
    }
}
