//! `check --fix`: applies the fixes of `target/*` diagnostics to the user's text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spvweld_db::{Contents, Database, File, Location, Position};
use spvweld_diagnostics::{Diagnostic, Edit, Fix};
use spvweld_edits::apply_fixes;
use spvweld_spec::Target;

use crate::files::is_stream;
use crate::parts::Part;
use crate::rewrite::rewrite;
use crate::session::Session;
use crate::settings::Settings;
use crate::streams::{counted, print_note};

/// Fixes of one list overlap, so each takes a round. No module has a list this long.
const MAX_ROUNDS: usize = 1024;

/// Finds what is to be mended. The target does not judge the inputs of a link, which may need more
/// than it has, as `Linkage`.
type Check = fn(&Database, File, Option<&Target>) -> Vec<Diagnostic<Location>>;

/// Mends each file in the database and on disk, or each of its parts if it `splits`. Standard input
/// goes to standard output.
pub(crate) fn fix(
    session: &mut Session,
    paths: &[PathBuf],
    settings: &Settings,
    check: Check,
    splits: bool,
) {
    let db = &session.db;
    let source = |path| Source::new(db, path, session.file(path)?, splits);
    let sources: Vec<Source> = paths.iter().map(PathBuf::as_path).filter_map(source).collect();
    let is_binary = |path: &&PathBuf| {
        session.file(path).is_some_and(|file| matches!(file.contents(db), Contents::Binary(_)))
    };
    let binaries: Vec<_> = paths.iter().filter(is_binary).collect();
    let parts = Vec::from_iter(sources.iter().flat_map(|it| &it.parts).map(|part| part.file));
    if splits {
        session.db.share_limits(parts.iter().copied());
    }
    let counts = mend_in_rounds(session, parts, settings, check);
    let count = |source: &Source| -> usize {
        source.parts.iter().filter_map(|part| counts.get(&part.file)).sum()
    };

    let changed = sources.iter().filter(|source| count(source) > 0 || is_stream(source.path));
    let changed: Vec<&Source> = changed.collect();
    let texts: Vec<_> = changed.iter().map(|it| (it.path, it.text(&session.db))).collect();
    let are_written = rewrite(session, &texts);
    let mut fixed = Vec::new();
    for ((source, (_, text)), is_written) in changed.into_iter().zip(texts).zip(are_written) {
        // What is reported next has to be true of the file as it is on the disk.
        let text = if is_written { text.into() } else { Arc::clone(&source.old_text) };
        source.file.update(&mut session.db, Contents::of_source(text));
        fixed.extend(Some(count(source)).filter(|&count| count > 0 && is_written));
    }
    if !fixed.is_empty() {
        let problems = counted(fixed.iter().sum(), "problem");
        session.phases.hide_progress();
        print_note("fixed", &format!("{problems} in {}", counted(fixed.len(), "file")));
    }
    if let Some(first) = binaries.first().map(|path| path.display()) {
        let skipped = match binaries.len() - 1 {
            0 => format!("the binary `{first}`"),
            others => format!("{} binaries, `{first}` and {others} more", binaries.len()),
        };
        let way =
            "`spvweld convert FILE.spv -o FILE.spvasm --allow target` gives text that it can mend";
        session.phases.hide_progress();
        print_note("skipped", &format!("{skipped}, since `--fix` edits only text; {way}"));
    }
}

struct Source<'a> {
    path: &'a Path,
    file: File,
    old_text: Arc<String>,
    parts: Vec<Part>,
}

impl<'a> Source<'a> {
    /// Nothing, for a file that is not text.
    fn new(db: &Database, path: &'a Path, file: File, splits: bool) -> Option<Source<'a>> {
        let parts = if splits { Part::all_of(db, file) } else { vec![Part::only(file)] };
        Some(Source { path, file, old_text: Arc::clone(file.source_text(db)?), parts })
    }

    fn text(&self, db: &Database) -> String {
        self.parts
            .iter()
            .filter_map(|part| part.file.source_text(db))
            .map(|text| text.as_str())
            .collect()
    }
}

/// Mends the files in the database, and gives the number of fixes in each that had any.
fn mend_in_rounds(
    session: &mut Session,
    mut pending: Vec<File>,
    settings: &Settings,
    check: Check,
) -> FxHashMap<File, usize> {
    let mut counts = FxHashMap::default();
    for _ in 0..MAX_ROUNDS {
        let mended = session.map("fix", &pending, |db, &file| mend(db, file, settings, check));
        for (file, mended) in std::mem::take(&mut pending).into_iter().zip(mended) {
            let Some((text, count)) = mended else { continue };
            if file.update(&mut session.db, Contents::of_source(text.into())) {
                *counts.entry(file).or_default() += count;
                pending.push(file);
            }
        }
        if pending.is_empty() {
            break;
        }
    }
    counts
}

/// The text after one round of fixes and their number, if there are any.
fn mend(db: &Database, file: File, settings: &Settings, check: Check) -> Option<(String, usize)> {
    let mut found = check(db, file, settings.target());
    found.retain(|it| is_fixable(it) && !settings.allows(it.code));
    // What is added may give a use to what now seems unneeded.
    found.sort_by_key(|it| !it.is_error());
    let has_errors = found.iter().any(|it| it.is_error());
    let fixes: Vec<_> = found
        .into_iter()
        .filter(|it| it.is_error() == has_errors)
        .filter_map(preferred_fix)
        .collect();
    (!fixes.is_empty()).then_some(apply_fixes(file.source_text(db)?, fixes.iter()))
}

/// Whether `--fix` applies a fix of `diagnostic`. The fixes of other groups are guesses, which only
/// an editor offers.
pub(crate) fn is_fixable(diagnostic: &Diagnostic<Location>) -> bool {
    let is_in_text = |edit: &Edit<Location>| matches!(edit.place.position, Position::Text(_));
    diagnostic.code.group() == "target"
        && diagnostic.fixes.first().is_some_and(|fix| fix.edits.iter().all(is_in_text))
}

fn preferred_fix(diagnostic: Diagnostic<Location>) -> Option<Fix> {
    let Fix { title, edits } = diagnostic.fixes.into_iter().next()?;
    let in_text = |Edit { place, text }: Edit<Location>| match place.position {
        Position::Text(place) => Some(Edit { place, text }),
        _ => None,
    };
    Some(Fix { title, edits: edits.into_iter().map(in_text).collect::<Option<_>>()? })
}
