//! The limit on constants that repeat one value, such as `dense<1>`.
//!
//! A few bytes of text stand for megabytes of those, and the objects of all files are in memory
//! together. So the modules of a file share one limit, and so do the files of one run. A module
//! counts its repeated members, which takes no memory for them, before it spells them out.

use salsa::Setter;
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;
use spvweld_diagnostics::limits::{MAX_SHARED_REPEATED_MEMBERS, free_repeated_members};
use spvweld_diagnostics::{Diagnostic, Span};

use super::assembly::{Form, first_try};
use super::{Place, map_parts, modules};
use crate::target::TargetKey;
use crate::{Database, Db, File};

/// The files that share the limit. Every database has one of these from the start.
#[salsa::input(singleton)]
pub(crate) struct FilesOfRun {
    files: Vec<File>,
}

impl Database {
    /// Has `files` share the limit on repeated constants. Any other file has it to itself.
    pub fn share_limits(&mut self, files: impl IntoIterator<Item = File>) {
        let (mut files, run) = (Vec::from_iter(files), FilesOfRun::get(self));
        files.sort_unstable_by_key(salsa::plumbing::AsId::as_id);
        files.dedup();
        if *run.files(self) != files {
            run.set_files(self).to(files);
        }
    }
}

/// Whether a check of the text of `file` draws on the limit. It outlines the modules on all cores.
pub(crate) fn draws_on_shared_limit(db: &Database, file: File) -> bool {
    map_parts(db, file, modules(db, file), |db, &module| _ = first_try(db, module, Form::Outline));
    repeats_of_file(db, file, false) > 0
}

/// Why the constants of a file are not spelled out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TooManyRepeats {
    InFile,
    InRun,
}

/// If the files of a run are past the limit together, each that takes more than an equal share is refused.
#[salsa::tracked(returns(copy))]
pub(crate) fn too_many_repeats(db: &dyn Db, file: File, with_code: bool) -> Option<TooManyRepeats> {
    let (own, run) = (repeats_of_file(db, file, with_code), FilesOfRun::get(db));
    if own > MAX_SHARED_REPEATED_MEMBERS {
        return Some(TooManyRepeats::InFile);
    }
    // No share is smaller than this, so most files need not look at the others.
    let least_share = MAX_SHARED_REPEATED_MEMBERS / run.files(db).len().max(1);
    (own > least_share && run.files(db).contains(&file) && own > share(db, run, with_code))
        .then_some(TooManyRepeats::InRun)
}

/// It leaves out the members that the length of the file makes free.
#[salsa::tracked(returns(copy))]
fn repeats_of_file(db: &dyn Db, file: File, with_code: bool) -> usize {
    let Some(text) = file.text(db) else { return 0 };
    let form = if with_code { Form::Object(TargetKey::of(db, None)) } else { Form::Outline };
    let count = |&module| first_try(db, module, form).as_ref().err();
    let total: usize = modules(db, file).iter().filter_map(count).sum();
    total.saturating_sub(free_repeated_members(text.len()))
}

/// What each file may take. One that has no repeats, or is refused by itself, takes nothing from the others.
#[salsa::tracked(returns(copy))]
fn share(db: &dyn Db, run: FilesOfRun, with_code: bool) -> usize {
    let counts = run.files(db).iter().map(|&file| repeats_of_file(db, file, with_code));
    let counts: Vec<_> =
        counts.filter(|it| (1..=MAX_SHARED_REPEATED_MEMBERS).contains(it)).collect();
    let is_past_limit = counts.iter().sum::<usize>() > MAX_SHARED_REPEATED_MEMBERS;
    MAX_SHARED_REPEATED_MEMBERS / if is_past_limit { counts.len() } else { 1 }
}

impl TooManyRepeats {
    /// The error at one of the file's modules.
    pub(super) fn at(self, module: Span) -> Diagnostic<Place> {
        let (whose, help) = match self {
            TooManyRepeats::InFile => (
                "this file's modules",
                "put each module in a file of its own, convert those to binaries one at a time, and link the binaries",
            ),
            TooManyRepeats::InRun => (
                "this file and the other inputs",
                "convert this file to a binary with `spvweld convert`, and use that in its place",
            ),
        };
        let message = format!(
            "constants such as `dense<1>` in {whose} repeat their values more than {MAX_SHARED_REPEATED_MEMBERS} times in all"
        );
        Diagnostic::new(NO_BINARY_FORM, Place::Skeleton(module), message).with_help(help.to_owned())
    }
}
