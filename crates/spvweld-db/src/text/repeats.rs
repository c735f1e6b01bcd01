//! The limit on constants that repeat one value, such as `dense<1>`.
//!
//! A few bytes of text stand for megabytes of those, and the objects of all files are in memory
//! together. So the modules of a file share one limit, and so do the files of one command or server.
//! A module counts its repeated members, which takes no memory for them, before it spells them out.

use salsa::Setter;
use salsa::plumbing::AsId;
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;
use spvweld_diagnostics::limits::{MAX_SHARED_REPEATED_MEMBERS, free_repeated_members};
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_spec::Target;

use super::assembly::{Form, first_try};
use super::{Place, map_parts, modules};
use crate::{Database, Db, File};

/// The files that share the limit. Every database has one of these from the start.
#[salsa::input(singleton)]
pub(crate) struct FilesSharingLimit {
    /// Sorted by id, each with the number of its uses.
    files: Vec<(File, usize)>,
}

impl Database {
    /// Has `files` share the limit on repeated constants. Any other file has it to itself.
    ///
    /// List a file once for each link that has it, since each may hold a copy of its constants.
    pub fn share_limits(&mut self, files: impl IntoIterator<Item = File>) {
        let (mut files, sharing) = (Vec::from_iter(files), FilesSharingLimit::get(self));
        files.sort_unstable_by_key(AsId::as_id);
        let files = Vec::from_iter(files.chunk_by(File::eq).map(|uses| (uses[0], uses.len())));
        if *sharing.files(self) != files {
            sharing.set_files(self).to(files);
        }
    }
}

/// Whether a check of the text of `file` draws on the limit. It outlines the modules on all cores.
pub(crate) fn check_draws_on_limit(db: &Database, file: File) -> bool {
    map_parts(db, file, modules(db, file), |db, &module| _ = first_try(db, module, Form::Outline));
    repeats_of_file(db, file, false) > 0
}

/// Whether a link of the text of `file` for `target` draws on the limit.
pub(crate) fn link_draws_on_limit(db: &dyn Db, file: File, target: Option<&Target>) -> bool {
    // The link has already encoded each module for `target`. The count encodes them for no target,
    // which may be new work, so it is asked for only if a module has repeats.
    let has_repeats = |&module| first_try(db, module, Form::object(db, module, target)).is_err();
    modules(db, file).iter().any(has_repeats) && repeats_of_file(db, file, true) > 0
}

/// Why the constants of a file are not spelled out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TooManyRepeats {
    InFile,
    InAllFiles { uses: usize },
}

#[salsa::tracked(returns(copy))]
pub(super) fn too_many_repeats(db: &dyn Db, file: File, with_code: bool) -> Option<TooManyRepeats> {
    let (own, sharing) = (repeats_of_file(db, file, with_code), FilesSharingLimit::get(db));
    if own > MAX_SHARED_REPEATED_MEMBERS {
        return Some(TooManyRepeats::InFile);
    }
    let files = sharing.files(db);
    let (_, uses) = files[files.binary_search_by_key(&file.as_id(), |it| it.0.as_id()).ok()?];
    let taken = own.saturating_mul(uses);
    // No share is smaller than this, so most files need not look at the others.
    let least_share = MAX_SHARED_REPEATED_MEMBERS / files.len();
    (taken > least_share && taken > share(db, sharing, with_code))
        .then_some(TooManyRepeats::InAllFiles { uses })
}

/// The count leaves out the members that the length of the file makes free.
#[salsa::tracked(returns(copy))]
fn repeats_of_file(db: &dyn Db, file: File, with_code: bool) -> usize {
    let Some(text) = file.text(db) else { return 0 };
    let form = |module| if with_code { Form::object(db, module, None) } else { Form::Outline };
    let count = |&module| first_try(db, module, form(module)).as_ref().err();
    let total: usize = modules(db, file).iter().filter_map(count).sum();
    total.saturating_sub(free_repeated_members(text.len()))
}

/// What each file may take: an equal share if they are past the limit together. A file that has no
/// repeats, or is refused by itself, takes no share.
#[salsa::tracked(returns(copy))]
fn share(db: &dyn Db, sharing: FilesSharingLimit, with_code: bool) -> usize {
    let taken = |&(file, uses): &(File, usize)| {
        let own = repeats_of_file(db, file, with_code);
        (1..=MAX_SHARED_REPEATED_MEMBERS).contains(&own).then(|| own.saturating_mul(uses))
    };
    let taken = Vec::from_iter(sharing.files(db).iter().filter_map(taken));
    let total = taken.iter().copied().fold(0, usize::saturating_add);
    MAX_SHARED_REPEATED_MEMBERS / if total > MAX_SHARED_REPEATED_MEMBERS { taken.len() } else { 1 }
}

impl TooManyRepeats {
    /// The error at one of the file's modules.
    pub(super) fn at(self, module: Span) -> Diagnostic<Place> {
        let (whose, help) = match self {
            TooManyRepeats::InFile => (
                "this file's modules".to_owned(),
                "put each module in a file of its own, convert those to binaries one at a time, and link the binaries",
            ),
            TooManyRepeats::InAllFiles { uses } => (
                match uses {
                    1 => "this file and the other inputs".to_owned(),
                    _ => format!(
                        "this file, counted once for each of its {uses} link groups, and any other inputs"
                    ),
                },
                "convert this file to a binary with `spvweld convert`, and use that in its place",
            ),
        };
        let message = format!(
            "constants such as `dense<1>` in {whose} repeat their values more than {MAX_SHARED_REPEATED_MEMBERS} times in all"
        );
        Diagnostic::new(NO_BINARY_FORM, Place::Skeleton(module), message).with_help(help.to_owned())
    }
}
