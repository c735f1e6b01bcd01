//! `spvweld fmt`

use std::path::PathBuf;

use anyhow::Result;
use spvweld_db::{Contents, Location};
use spvweld_diagnostics::codes::syntax::UNFORMATTED;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_edits::{Formatted, format, format_assembly};
use spvweld_syntax::Difference;

use crate::files::{Ignored, find_inputs, is_stream};
use crate::rewrite::rewrite;
use crate::session::Session;

/// Format .mlir and .spvasm files in place, keeping their comments and names
#[derive(clap::Args)]
pub(crate) struct Fmt {
    /// Files and folders; `-` formats standard input to standard output
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing, and fail if a file is not formatted
    #[arg(long)]
    check: bool,
    /// Also rewrite MLIR 13's `spv.` ops as MLIR 22's `spirv.` ops
    #[arg(long)]
    upgrade: bool,
}

impl Fmt {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        let paths = find_inputs(&self.paths, &["mlir", "spvasm"], Ignored::Include)?;
        session.load(&paths);
        let loaded: Vec<_> =
            paths.iter().filter_map(|path| Some((path, session.file(path)?))).collect();
        let results = session.map("format", &loaded, |db, (_, file)| match file.contents(db) {
            Contents::Text(text) => Some((text.clone(), format(text, self.upgrade))),
            Contents::Assembly(text) => Some((text.clone(), format_assembly(text))),
            _ => None,
        });
        let mut changed = Vec::new();
        for (&(path, file), result) in loaded.iter().zip(results) {
            let Some((old, Formatted { text, mut diagnostics })) = result else {
                match file.contents(&session.db) {
                    Contents::Binary(_) => session.add_trouble(anyhow::anyhow!(
                        "`{}` is a binary, which has no formatting",
                        path.display()
                    )),
                    _ => session.check(&[file]),
                }
                continue;
            };
            // Where an op ends is a guess after a syntax error, so such a file is left alone.
            let is_readable = !diagnostics.iter().any(Diagnostic::is_error);
            if is_readable && self.check {
                diagnostics.extend(first_difference(&old, &text).map(|span| {
                    Diagnostic::new(
                        UNFORMATTED,
                        span,
                        "`spvweld fmt` would change the file from here",
                    )
                }));
            } else if is_readable && (*old != text || is_stream(path)) {
                changed.push((path.as_path(), text));
            }
            session.add_diagnostics(
                diagnostics.into_iter().map(|it| it.map_places(|span| Location::text(file, span))),
            );
        }
        rewrite(session, &changed);
        Ok(())
    }
}

fn first_difference(old: &str, new: &str) -> Option<Span> {
    (old != new).then(|| Span::at(Difference::between(old, new).old.start))
}
