//! Replaces the user's own files, for `fmt` and `check --fix`.

use std::path::Path;

use crate::files::{BYTE_ORDER_MARK, Outputs, is_stream};
use crate::session::Session;

/// Writes each text to its path, after the byte-order mark that it had, and says for each whether
/// that worked. One that cannot be written fails the run, and the others are still written.
pub(crate) fn rewrite(session: &mut Session, sources: &[(&Path, String)]) -> Vec<bool> {
    if let Some((path, _)) = sources.iter().find(|(path, _)| is_stream(path)) {
        session.reserve_output(path);
        session.phases.hide_progress();
    }
    let marked = &session.marked;
    let results = session.map("write", sources, |_, (path, text)| {
        let mut outputs = Outputs::default();
        let mark = if marked.contains(*path) { BYTE_ORDER_MARK } else { "" };
        outputs.add_source(path, [mark, text].concat().into_bytes());
        outputs.commit()
    });
    let note = |result: anyhow::Result<()>| result.map_err(|it| session.add_trouble(it)).is_ok();
    results.into_iter().map(note).collect()
}
