//! `check --fix`: applies the fixes of `target/*` diagnostics to the user's text.

use std::path::Path;

use anyhow::Result;
use spvweld_db::{Contents, File, Location, Position, apply_fixes, check_against};
use spvweld_diagnostics::{Diagnostic, Edit, Fix};

use crate::files::{Outputs, is_stream};
use crate::session::Session;
use crate::settings::Settings;
use crate::streams::{counted, print_note};

/// Fixes of one list overlap, so each takes a round. No module has a list this long.
const MAX_ROUNDS: usize = 1024;

/// Mends each file in the database and on disk. Standard input goes to standard output.
pub(crate) fn fix(
    session: &mut Session,
    paths: &[impl AsRef<Path>],
    settings: &Settings,
) -> Result<()> {
    let loaded =
        paths.iter().map(AsRef::as_ref).filter_map(|path| Some((path, session.file(path)?)));
    let texts: Vec<_> = loaded.filter(|(_, file)| file.text(&session.db).is_some()).collect();
    let mut counts = vec![0; texts.len()];
    let mut pending: Vec<usize> = (0..texts.len()).collect();
    for _ in 0..MAX_ROUNDS {
        let mended = session.map("fix", &pending, |db, &index| mend(db, texts[index].1, settings));
        let changed = pending.into_iter().zip(mended).filter_map(|(index, it)| Some((index, it?)));
        pending = Vec::new();
        for (index, (text, count)) in changed {
            texts[index].1.update(&mut session.db, Contents::from_text(&text));
            counts[index] += count;
            pending.push(index);
        }
        if pending.is_empty() {
            break;
        }
    }
    let mut outputs = Outputs::default();
    for (&(path, file), _) in
        texts.iter().zip(&counts).filter(|(it, count)| **count > 0 || is_stream(it.0))
    {
        session.reserve_output(path);
        outputs.add_source(path, file.text(&session.db).map_or("", |it| it).as_bytes().to_vec());
    }
    session.phases.hide_progress();
    outputs.commit()?;
    let files = counts.iter().filter(|count| **count > 0).count();
    if files > 0 {
        print_note(
            "fixed",
            &format!("{} in {}", counted(counts.iter().sum(), "problem"), counted(files, "file")),
        );
    }
    Ok(())
}

/// The text after one round of fixes and their number, if there are any.
fn mend(db: &spvweld_db::Database, file: File, settings: &Settings) -> Option<(String, usize)> {
    let mut found = check_against(db, file, settings.target());
    found.retain(|it| it.code.group() == "target" && !settings.allows(it.code));
    // What is added may give a use to what now seems unneeded.
    found.sort_by_key(|it| !it.is_error());
    let has_errors = found.iter().any(|it| it.is_error() && !it.fixes.is_empty());
    let fixes: Vec<_> = found
        .into_iter()
        .filter(|it| it.is_error() == has_errors)
        .filter_map(preferred_fix)
        .collect();
    (!fixes.is_empty()).then_some(apply_fixes(file.text(db)?, fixes.iter()))
}

fn preferred_fix(diagnostic: Diagnostic<Location>) -> Option<Fix> {
    let Fix { title, edits } = diagnostic.fixes.into_iter().next()?;
    let in_text = |Edit { place, text }: Edit<Location>| match place.position {
        Position::Text(place) => Some(Edit { place, text }),
        _ => None,
    };
    Some(Fix { title, edits: edits.into_iter().map(in_text).collect::<Option<_>>()? })
}
