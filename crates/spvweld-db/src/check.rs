//! Everything that is wrong with one file.

use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Target;

use crate::requirements::{place_at, text_diagnostics};
use crate::target::{CheckTargets, TargetKey, closure};
use crate::validation::{spread_validation, validate, validate_link_input};
use crate::{Contents, Database, Db, File, Location, WordFile, text};

/// The diagnostics of `file` under SPIR-V's own rules, without those of a target.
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
    check_with(db, file, CheckTargets::of(target))
}

/// Like [`check_against`], in a database that lacks the other files of the command. It is `None` for
/// a file that draws on the limit that they [share](Database::share_limits).
pub fn check_alone(
    db: &Database,
    file: File,
    target: Option<&Target>,
) -> Option<Vec<Diagnostic<Location>>> {
    if file.text(db).is_none() {
        return Some(check_against(db, file, target));
    }
    text::verify_all(db, file);
    (!text::check_draws_on_limit(db, file)).then(|| check_text(db, file, CheckTargets::of(target)))
}

/// The diagnostics of `file` as an input of a link for `target`. The target only guides the
/// deduction of a missing `requires` or version comment. What it judges is the linked module, which
/// may need less. The rules that the user has relaxed are relaxed here too, and a fault that the link
/// mends is a warning.
pub fn check_link_input(
    db: &Database,
    file: File,
    target: Option<&Target>,
) -> Vec<Diagnostic<Location>> {
    let judge = target.and_then(Target::relaxations_alone);
    check_with(db, file, CheckTargets { judge: judge.as_ref(), guide: target, is_link_input: true })
}

fn check_with(db: &Database, file: File, targets: CheckTargets<'_>) -> Vec<Diagnostic<Location>> {
    match file.contents(db) {
        Contents::Undecodable(diagnostic) => {
            vec![Diagnostic::clone(diagnostic).map_places(|position| Location { file, position })]
        }
        Contents::Text(_) | Contents::Deferred(_) => {
            text::verify_all(db, file);
            check_text(db, file, targets)
        }
        Contents::Binary(_) | Contents::Assembly(_) => {
            spread_validation(db, file, targets);
            let words = WordFile::of(db, file, targets.guide);
            let judge = TargetKey::of(db, targets.judge);
            let found = match targets.is_link_input {
                true => validate_link_input(db, words, judge),
                false => validate(db, words, judge).diagnostics.clone(),
            };
            found
                .into_iter()
                .map(|it| it.map_places(|position| Location { file, position }))
                .collect()
        }
    }
}

/// Whether [`check_link_input`] finds no error in `file`. A query may ask this.
pub fn is_sound(db: &dyn Db, file: File, target: Option<&Target>) -> bool {
    lacks_errors(db, file, TargetKey::of(db, target))
}

#[salsa::tracked(returns(copy))]
fn lacks_errors<'db>(db: &'db dyn Db, file: File, target: TargetKey<'db>) -> bool {
    let judge = TargetKey::of_link_inputs(db, target.given(db));
    let targets =
        CheckTargets { judge: judge.given(db), guide: target.given(db), is_link_input: true };
    match file.contents(db) {
        Contents::Undecodable(_) => false,
        Contents::Text(_) | Contents::Deferred(_) => {
            let parts = parts_of(db, file).into_iter();
            !parts.flat_map(|part| check_part(db, file, part, targets)).any(|it| it.is_error())
        }
        Contents::Binary(_) | Contents::Assembly(_) => {
            let words = WordFile::of(db, file, targets.guide);
            !validate_link_input(db, words, judge).iter().any(Diagnostic::is_error)
        }
    }
}

/// Call [`text::verify_all`] first, or the functions are verified on one core.
fn check_text(db: &Database, file: File, targets: CheckTargets<'_>) -> Vec<Diagnostic<Location>> {
    let check = |db: &Database, &part: &_| check_part(db, file, part, targets);
    let found = text::map_parts(db, file, &parts_of(db, file), check);
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    found.sort_by_key(|diagnostic| diagnostic.place);
    found.into_iter().map(|it| it.map_places(|span| Location::text(file, span))).collect()
}

/// The parts that can be checked side by side: the file as a whole (`None`), and each module.
fn parts_of(db: &dyn Db, file: File) -> Vec<Option<text::DialectModule<'_>>> {
    [None].into_iter().chain(text::modules(db, file).iter().copied().map(Some)).collect()
}

fn check_part(
    db: &dyn Db,
    file: File,
    part: Option<text::DialectModule<'_>>,
    targets: CheckTargets<'_>,
) -> Vec<Diagnostic> {
    let Some(module) = part else { return text::file_diagnostics(db, file) };
    let mut found = text::unencodable(db, module);
    found.extend(text_diagnostics(db, module, targets));
    let may_be_mended = |it: &Diagnostic| {
        [codes::INTERFACE, codes::VERSION_TOO_LOW, codes::MISSING_EXTENSION].contains(&it.code)
    };
    if targets.is_link_input
        && found.iter().any(may_be_mended)
        && let Some(warnings) = mend_text(db, module, targets)
    {
        found.retain(|it| !may_be_mended(it));
        found.extend(warnings);
    }
    found
}

/// The warnings of a module whose only faults are interface lists and promises that do not fit its version.
fn mend_text(
    db: &dyn Db,
    module: text::DialectModule<'_>,
    targets: CheckTargets<'_>,
) -> Option<Vec<Diagnostic>> {
    let encoding = text::object(db, module, targets.guide);
    let object = encoding.object.as_ref().filter(|_| encoding.is_complete)?;
    let judge = closure(db, TargetKey::of(db, targets.judge));
    let locate = |word| text::locate(db, module.file(db), place_at(db, module, encoding, word));
    let warnings = spvweld_link::mend_text(object, judge)?;
    Some(warnings.into_iter().map(|it| it.map_places(locate)).collect())
}
