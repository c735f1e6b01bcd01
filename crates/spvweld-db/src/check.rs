//! Everything that is wrong with one file.

use spvweld_diagnostics::Diagnostic;

use crate::{Contents, Database, File, Location, text};

/// The diagnostics of `file`, in the order of their places. It is not a query itself, so that it
/// can spread the file's functions over the pool.
pub fn check(db: &Database, file: File) -> Vec<Diagnostic<Location>> {
    match file.contents(db) {
        Contents::Undecodable(diagnostic) => {
            vec![Diagnostic::clone(diagnostic).map_places(|position| Location { file, position })]
        }
        Contents::Text(_) => {
            let mut found = text::diagnostics(db, file);
            found.sort_by_key(|diagnostic| diagnostic.place);
            found.into_iter().map(|it| it.map_places(|span| Location::text(file, span))).collect()
        }
        Contents::Binary(_) => Vec::new(),
    }
}
