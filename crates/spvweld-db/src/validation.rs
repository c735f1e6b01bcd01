//! Every rule on the words of a binary or of assembly. Runs of its functions are queries of their own, so that a
//! caller can spread them over the cores.

use std::ops::Range;
use std::sync::Arc;

use spvweld_binary::Object;
use spvweld_diagnostics::Diagnostic;
use spvweld_edits::AssemblyFixer;
use spvweld_link::Mended;
use spvweld_validate::{Declarations, Findings, Problem, Proviso, Validator};

use crate::target::{CheckTargets, TargetKey, closure};
use crate::{Database, Db, File, Position, WordFile, WordLocator, parallel_map};

/// How much code makes a run. A binary with less is checked in one query.
const RUN_WORDS: u32 = 16 << 10;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Validated {
    pub(crate) diagnostics: Vec<Diagnostic<Position>>,
    pub(crate) provisos: Arc<[Proviso]>,
}

/// Scans the functions of a large module on all cores, so that [`validate`] finds them done.
pub(crate) fn spread_validation(db: &Database, file: File, targets: CheckTargets<'_>) {
    let words = WordFile::of(db, file, targets.guide);
    let runs = words.object(db).map(|object| runs(object)).unwrap_or_default();
    if runs.len() > 1 {
        declarations(db, words, TargetKey::of(db, targets.judge));
        let parts = Vec::from_iter([None].into_iter().chain(runs.iter().map(Some)));
        parallel_map(db, &parts, |db, part| {
            let words = WordFile::of(db, file, targets.guide);
            let target = TargetKey::of(db, targets.judge);
            match part {
                Some(run) => _ = scan_run(db, words, target, run.start, run.end),
                None => _ = whole_module(db, words, target),
            }
        });
    }
}

/// It finds nothing in a file that is neither a binary nor assembly.
#[salsa::tracked]
pub(crate) fn validate<'db>(
    db: &'db dyn Db,
    words: WordFile<'db>,
    target: TargetKey<'db>,
) -> Validated {
    let assembled = words.assembled(db);
    let Some((object, validator)) = validator(db, words, target) else {
        let errors = assembled.iter().flat_map(|it| &it.errors);
        let diagnostics = errors.map(|it| it.clone().map_places(Position::Text)).collect();
        return Validated { diagnostics, provisos: Arc::default() };
    };
    let judge = |declarations: &Declarations, parts: &[&Findings], whole_module| {
        let provisos = Proviso::all_of(object, parts.iter().copied()).into();
        (validator.problems(declarations, parts.iter().copied(), whole_module), provisos)
    };
    let runs = runs(object);
    let (problems, provisos) = match (runs.len() > 1).then(|| declarations(db, words, target)) {
        Some(Some(declarations)) => {
            let parts = runs.iter().map(|run| scan_run(db, words, target, run.start, run.end));
            judge(declarations, &Vec::from_iter(parts), whole_module(db, words, target).clone())
        }
        _ => {
            let declarations = validator.declarations();
            judge(
                &declarations,
                &[&validator.functions(&declarations, 0..object.functions().len())],
                None,
            )
        }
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

#[salsa::tracked(no_eq, returns(as_ref))]
fn declarations<'db>(
    db: &'db dyn Db,
    words: WordFile<'db>,
    target: TargetKey<'db>,
) -> Option<Declarations> {
    Some(validator(db, words, target)?.1.declarations())
}

#[salsa::tracked(no_eq)]
fn whole_module<'db>(
    db: &'db dyn Db,
    words: WordFile<'db>,
    target: TargetKey<'db>,
) -> Option<Vec<Problem>> {
    Some(validator(db, words, target)?.1.whole_module(declarations(db, words, target)?))
}

/// Scans the functions at the indices from `start` to `end`.
#[salsa::tracked(no_eq)]
fn scan_run<'db>(
    db: &'db dyn Db,
    words: WordFile<'db>,
    target: TargetKey<'db>,
    start: usize,
    end: usize,
) -> Findings {
    let both = validator(db, words, target).zip(declarations(db, words, target));
    both.map(|((_, it), declarations)| it.functions(declarations, start..end)).unwrap_or_default()
}

fn validator<'db>(
    db: &'db dyn Db,
    words: WordFile<'db>,
    target: TargetKey<'db>,
) -> Option<(&'db Object, Validator<'db>)> {
    let object = words.object(db)?;
    let validator = Validator::new(object, closure(db, target));
    Some(match words.assembled(db) {
        // The fixer gives each numbered id its name in the text, which need not be its `OpName`.
        Some(_) => (object, validator.with_names(&|id| Some(format!("%{id}")))),
        None => (object, validator),
    })
}

/// The indices of the functions, cut into runs. They depend on the binary alone, not on the threads.
fn runs(object: &Object) -> Vec<Range<usize>> {
    let (functions, mut runs, mut start) = (object.functions(), Vec::new(), 0);
    while let Some(first) = functions.get(start) {
        let limit = first.range.start.saturating_add(RUN_WORDS);
        let end = functions.partition_point(|it| it.range.start < limit);
        runs.push(start..end);
        start = end;
    }
    runs
}
