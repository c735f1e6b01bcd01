//! What `fmt` would do to a file, as an edit.

use spvweld_db::{Db, File};
use spvweld_diagnostics::Edit;
use spvweld_syntax::Difference;

/// Replaces the lines from the first that changes to the last. Nothing, if the file is tidy.
pub fn format(db: &dyn Db, file: File) -> Option<Edit> {
    let old: &str = file.source_text(db)?;
    let new = match file.is_assembly(db) {
        true => spvweld_assembly::format(old),
        false => spvweld_edits::format(old, false).text,
    };
    if new == old {
        return None;
    }
    // With whole lines, neither end can fall within a line ending.
    let difference = Difference::between(old, &new);
    let start = old[..difference.old.start as usize].rfind('\n').map_or(0, |newline| newline + 1);
    let tail =
        old[difference.old.end as usize..].split_once('\n').map_or(0, |(_, rest)| rest.len());
    Some(Edit {
        place: (start..old.len() - tail).into(),
        text: new[start..new.len() - tail].to_owned(),
    })
}
