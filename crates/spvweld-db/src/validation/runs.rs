//! Runs of a module's functions are scanned by queries of their own, so that a caller can spread
//! them over the cores.

use std::ops::Range;
use std::sync::Arc;

use spvweld_binary::Object;
use spvweld_validate::{Declarations, Findings, Problem, Proviso, Validator};

use crate::target::{TargetKey, closure};
use crate::text::{self, DialectModule};
use crate::{Database, Db, WordFile, parallel_map};

/// How much code makes a run. A module with less is checked in one query.
const RUN_WORDS: u32 = 16 << 10;

/// Where the words of a module come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(crate) enum Subject<'db> {
    File(WordFile<'db>),
    /// A module of text, encoded for this target.
    Text(DialectModule<'db>, TargetKey<'db>),
}

pub(crate) struct Judgement {
    pub(crate) problems: Vec<Problem>,
    pub(crate) provisos: Arc<[Proviso]>,
}

impl<'db> Subject<'db> {
    /// Scans the functions of a large module on all cores, so that [`Subject::judge`] finds them done.
    pub(crate) fn spread(self, db: &'db Database, target: TargetKey<'db>) {
        let runs = self.object(db).map(runs).unwrap_or_default();
        if runs.len() > 1 {
            declarations(db, self, target);
            let parts = Vec::from_iter([None].into_iter().chain(runs.iter().map(Some)));
            parallel_map(db, &parts, |db, part| match part {
                Some(run) => _ = scan_run(db, self, target, run.start, run.end),
                None => _ = whole_module(db, self, target),
            });
        }
    }

    /// What every rule says of the words, if there are any.
    pub(crate) fn judge(self, db: &'db dyn Db, target: TargetKey<'db>) -> Option<Judgement> {
        let (object, validator) = (self.object(db)?, self.validator(db, target)?);
        let judge = |declarations: &Declarations, parts: &[&Findings], whole_module| Judgement {
            problems: validator.problems(declarations, parts.iter().copied(), whole_module),
            provisos: Proviso::all_of(object, parts.iter().copied()).into(),
        };
        let runs = runs(object);
        if runs.len() > 1 {
            let declarations = declarations(db, self, target)?;
            let parts = runs.iter().map(|run| scan_run(db, self, target, run.start, run.end));
            let parts = Vec::from_iter(parts);
            return Some(judge(declarations, &parts, whole_module(db, self, target).clone()));
        }
        let declarations = validator.declarations();
        let functions = validator.functions(&declarations, 0..object.functions().len());
        Some(judge(&declarations, &[&functions], None))
    }

    fn object(self, db: &'db dyn Db) -> Option<&'db Object> {
        match self {
            Subject::File(words) => words.object(db).map(Arc::as_ref),
            Subject::Text(module, target) => {
                text::object(db, module, target.given(db)).object.as_deref()
            }
        }
    }

    fn validator(self, db: &'db dyn Db, target: TargetKey<'db>) -> Option<Validator<'db>> {
        let validator = Validator::new(self.object(db)?, closure(db, target));
        Some(match self {
            // The fixer gives each numbered id its name in the text, which need not be its `OpName`.
            Subject::File(words) if words.assembled(db).is_some() => {
                validator.with_names(&|id| Some(format!("%{id}")))
            }
            _ => validator,
        })
    }
}

#[salsa::tracked(no_eq, returns(as_ref))]
fn declarations<'db>(
    db: &'db dyn Db,
    subject: Subject<'db>,
    target: TargetKey<'db>,
) -> Option<Declarations> {
    Some(subject.validator(db, target)?.declarations())
}

#[salsa::tracked(no_eq)]
fn whole_module<'db>(
    db: &'db dyn Db,
    subject: Subject<'db>,
    target: TargetKey<'db>,
) -> Option<Vec<Problem>> {
    Some(subject.validator(db, target)?.whole_module(declarations(db, subject, target)?))
}

/// Scans the functions at the indices from `start` to `end`.
#[salsa::tracked(no_eq)]
fn scan_run<'db>(
    db: &'db dyn Db,
    subject: Subject<'db>,
    target: TargetKey<'db>,
    start: usize,
    end: usize,
) -> Findings {
    let both = subject.validator(db, target).zip(declarations(db, subject, target));
    both.map(|(it, declarations)| it.functions(declarations, start..end)).unwrap_or_default()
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
