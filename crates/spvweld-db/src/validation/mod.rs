//! Every rule on the words of a binary or of assembly.

mod runs;

use std::sync::Arc;

use spvweld_diagnostics::Diagnostic;
use spvweld_edits::AssemblyFixer;
use spvweld_link::Mended;
use spvweld_validate::Proviso;

pub(crate) use self::runs::{Judgement, Subject};
use crate::target::{CheckTargets, TargetKey, closure};
use crate::{Database, Db, File, Position, WordFile, WordLocator};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Validated {
    pub(crate) diagnostics: Vec<Diagnostic<Position>>,
    pub(crate) provisos: Arc<[Proviso]>,
}

/// Scans the functions of a large module on all cores, so that [`validate`] finds them done.
pub(crate) fn spread_validation(db: &Database, file: File, targets: CheckTargets<'_>) {
    let words = WordFile::of(db, file, targets.guide);
    Subject::File(words).spread(db, TargetKey::of(db, targets.judge));
}

/// It finds nothing in a file that is neither a binary nor assembly.
#[salsa::tracked]
pub(crate) fn validate<'db>(
    db: &'db dyn Db,
    words: WordFile<'db>,
    target: TargetKey<'db>,
) -> Validated {
    let assembled = words.assembled(db);
    let judged = words.object(db).zip(Subject::File(words).judge(db, target));
    let Some((object, Judgement { problems, provisos })) = judged else {
        let errors = assembled.iter().flat_map(|it| &it.errors);
        let diagnostics = errors.map(|it| it.clone().map_places(Position::Text)).collect();
        return Validated { diagnostics, provisos: Arc::default() };
    };
    let diagnostics = match assembled {
        Some(assembled) => {
            let fixer = AssemblyFixer::new(&assembled.source, object);
            problems.into_iter().map(|it| fixer.with_fixes(it).map_places(Position::Text)).collect()
        }
        None => {
            let mut locator = WordLocator::new(object, None);
            problems.into_iter().map(|it| locator.locate(it.diagnostic)).collect()
        }
    };
    Validated { diagnostics, provisos }
}

/// What a link makes of a module that has errors, if it can mend any.
#[salsa::tracked(returns(as_ref))]
pub(crate) fn mended<'db>(
    db: &'db dyn Db,
    words: WordFile<'db>,
    target: TargetKey<'db>,
) -> Option<Mended> {
    let has_errors = validate(db, words, target).diagnostics.iter().any(Diagnostic::is_error);
    spvweld_link::mend(words.object(db).filter(|_| has_errors)?, closure(db, target))
}

/// The diagnostics of a module as an input of a link: the repairs, and what they leave.
pub(crate) fn validate_link_input<'db>(
    db: &'db dyn Db,
    words: WordFile<'db>,
    target: TargetKey<'db>,
) -> Vec<Diagnostic<Position>> {
    match mended(db, words, target).zip(words.locator(db)) {
        Some((mended, mut locator)) => {
            mended.diagnostics.iter().map(|it| locator.locate(it.clone())).collect()
        }
        None => validate(db, words, target).diagnostics.clone(),
    }
}
