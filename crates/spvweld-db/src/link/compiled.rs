//! A file made ready for linking.

use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;
use spvweld_link::Form;
use spvweld_spec::Target;

use super::{LinkModule, objects};
use crate::assembly::takes_version_from_target;
use crate::{Database, File, Location, Position, WordFile, check_against, check_link_input, text};

pub(super) const INCOMPLETE: &str = "a part of this module has no binary form";

/// What becomes of a file. It depends on the file's contents and the target alone, unless
/// [`Compiled::depends_on_other_files`].
pub struct Compiled {
    pub diagnostics: Vec<Diagnostic<Position>>,
    pub modules: Vec<LinkModule>,
}

impl Compiled {
    /// A module that comes as its outline always has an error that keeps it from being written.
    pub fn of(db: &Database, file: File, target: Option<&Target>) -> Compiled {
        let found = check_against(db, file, target);
        let modules = match WordFile::of(db, file, target).object(db) {
            // Only a link mends a binary.
            Some(object) => vec![LinkModule::of_binary(object, &Default::default())],
            None => objects(db, file, target),
        };
        Compiled::with(db, file, target, found, modules)
    }

    /// An input of a link, with the diagnostics of [`check_link_input`].
    pub fn for_link(db: &Database, file: File, target: Option<&Target>) -> Compiled {
        let found = check_link_input(db, file, target);
        Compiled::with(db, file, target, found, objects(db, file, target))
    }

    /// Whether [`Compiled::for_link`] may give something else for another target that relaxes the
    /// same rules.
    pub fn depends_on_target(db: &Database, file: File) -> bool {
        takes_version_from_target(db, file)
            || file.text(db).is_some()
                && text::modules(db, file).iter().any(|it| it.deduces_triple(db))
    }

    /// Whether [`Compiled::for_link`] draws on a limit that `file` [shares](Database::share_limits).
    pub fn depends_on_other_files(db: &Database, file: File, target: Option<&Target>) -> bool {
        file.text(db).is_some() && text::link_draws_on_limit(db, file, target)
    }

    fn with(
        db: &Database,
        file: File,
        target: Option<&Target>,
        mut found: Vec<Diagnostic<Location>>,
        modules: Vec<LinkModule>,
    ) -> Compiled {
        let is_explained = found.iter().any(Diagnostic::leaves_gap_in_binary);
        if !is_explained && modules.iter().any(|it| it.form == Form::Outline) {
            found.extend(
                text::modules(db, file).iter().flat_map(|&it| assembly_errors(db, it, target)),
            );
        }
        let diagnostics = found.into_iter().map(|it| it.map_places(|place| place.position));
        Compiled { diagnostics: diagnostics.collect(), modules }
    }
}

/// What shows only once the whole module is put together, as that it has too many ids.
fn assembly_errors(
    db: &Database,
    module: text::DialectModule<'_>,
    target: Option<&Target>,
) -> Vec<Diagnostic<Location>> {
    let (file, encoding) = (module.file(db), text::object(db, module, target));
    let mut errors = encoding.diagnostics.clone();
    if errors.is_empty() && !encoding.is_complete {
        let place = text::Place::Skeleton(module.op(db).span);
        errors.push(Diagnostic::new(NO_BINARY_FORM, place, INCOMPLETE));
    }
    let locate = |place| Location::text(file, text::locate(db, file, place));
    errors.into_iter().map(|it| it.map_places(locate)).collect()
}
