//! The limit that the inputs of a link share on the members of constants such as `dense<1>`.
//!
//! A few bytes of text stand for megabytes of those. So a caller counts them in every input before
//! it asks for the objects of one that has any.

use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;
use spvweld_diagnostics::limits::MAX_SHARED_REPEATED_MEMBERS;

use super::GroupMember;
use crate::{Database, Db, File, Location, parallel_map, text};

/// What `file` takes of the limit. It verifies the file's functions on all cores, as a link would.
pub fn repeats_of(db: &Database, file: File) -> usize {
    if file.text(db).is_none() {
        return 0;
    }
    text::verify_all(db, file);
    text::repeats_in_link(db, file)
}

/// Counts on all cores, and gives the error of [`refuse_repeats`].
pub fn refuse_repeats_of(db: &Database, members: &[GroupMember]) -> Option<Diagnostic<Location>> {
    refuse_repeats(parallel_map(db, members, |db, it| (it.file, repeats_of(db, it.file))))
}

/// Like [`refuse_repeats_of`], for a caller that is itself a query.
pub fn refuse_repeats_on_one_thread(
    db: &dyn Db,
    members: &[GroupMember],
) -> Option<Diagnostic<Location>> {
    refuse_repeats(members.iter().map(|it| (it.file, text::repeats_in_link(db, it.file))))
}

/// Takes the inputs of a link, each with its [`repeats_of`], and gives the error at the one that passes the limit.
pub fn refuse_repeats(
    inputs: impl IntoIterator<Item = (File, usize)>,
) -> Option<Diagnostic<Location>> {
    let mut total = 0;
    let (file, _) = inputs.into_iter().find(|(_, repeats)| {
        total += repeats;
        total > MAX_SHARED_REPEATED_MEMBERS
    })?;
    let message = format!(
        "with this file, the constants of the link repeat their values more than {MAX_SHARED_REPEATED_MEMBERS} times in all"
    );
    let error = Diagnostic::new(NO_BINARY_FORM, Location::whole(file), message);
    Some(error.with_help(text::FEWER_REPEATS.to_owned()))
}
