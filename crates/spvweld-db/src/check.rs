//! Everything that is wrong with one file.

use spvweld_diagnostics::Diagnostic;
use spvweld_spec::Target;

use crate::requirements::{binary_diagnostics, text_diagnostics};
use crate::{Contents, Database, File, Location, text};

/// [`check_against`] no target in particular.
pub fn check(db: &Database, file: File) -> Vec<Diagnostic<Location>> {
    check_against(db, file, None)
}

/// The diagnostics of `file`, in the order of their places. It is not a query itself, so that it
/// can spread the file's functions and modules over the pool.
pub fn check_against(
    db: &Database,
    file: File,
    target: Option<&Target>,
) -> Vec<Diagnostic<Location>> {
    match file.contents(db) {
        Contents::Undecodable(diagnostic) => {
            vec![Diagnostic::clone(diagnostic).map_places(|position| Location { file, position })]
        }
        Contents::Text(_) => {
            let found = check_text(db, file, target).into_iter();
            found.map(|it| it.map_places(|span| Location::text(file, span))).collect()
        }
        Contents::Binary(object) => {
            let found = binary_diagnostics(object, target).into_iter();
            found.map(|it| it.map_places(|position| Location { file, position })).collect()
        }
    }
}

fn check_text(db: &Database, file: File, target: Option<&Target>) -> Vec<Diagnostic> {
    text::verify_all(db, file);
    // `None` is the file as a whole.
    let modules = text::modules(db, file).iter().copied().map(Some);
    let parts: Vec<_> = [None].into_iter().chain(modules).collect();
    let found = text::map_parts(db, file, &parts, |db, &part| {
        let Some(module) = part else { return text::file_diagnostics(db, file) };
        let mut found = text::unencodable(db, module);
        found.extend(text_diagnostics(db, module, target));
        found
    });
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    found.sort_by_key(|diagnostic| diagnostic.place);
    found
}
