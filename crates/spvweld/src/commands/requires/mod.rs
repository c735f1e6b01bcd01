//! `spvweld requires`

mod json;
mod summary;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use spvweld_db::{check_against, requirements};
use spvweld_diagnostics::codes::target::{NEWER_THAN_GRAMMAR, REMOVED, UNSUPPORTED};
use spvweld_validate::TripleMember;

use crate::files::{INPUT_SUFFIXES, Ignored, find_inputs};
use crate::report::{Format, Places};
use crate::session::Session;
use crate::streams::write_stdout;

/// Show what modules need: a SPIR-V version, capabilities and extensions, and Vulkan's features
///
/// With a Vulkan target, such as `--target vulkan1.2`, it also names the device features and
/// extensions that the host program must enable. For several files it prints one summary, with the
/// files that need each thing. `--format json` prints one object for each module.
#[derive(clap::Args)]
pub(crate) struct Requires {
    /// Files and folders
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
}

impl Requires {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        let format = session.options.format;
        ensure!(
            matches!(format, Format::Human | Format::Json),
            "`requires` prints `human` or `json`"
        );
        session.reserve_output(Path::new("-"));
        let files = session.load(&find_inputs(&self.paths, INPUT_SUFFIXES, Ignored::Include)?);
        let settings = session.settings();
        let is_summary = format == Format::Human && files.len() > 1;
        let answers = session.map("deduce", &files, |db, &file| {
            let render = if format == Format::Json { json::render } else { table::render };
            let modules = requirements(db, file, settings.target());
            let places = Places::in_file(db, file);
            let shown = modules.iter().filter(|_| !is_summary);
            let printed: String = shown.map(|module| render(&places, module)).collect();
            // What a module declares is beside the point here, but an op that cannot be read has
            // needs that the answer lacks, and a target may fall short of the answer.
            let mut found = check_against(db, file, settings.target());
            let is_of_needs = |code| [UNSUPPORTED, REMOVED].contains(&code);
            found.retain(|it| {
                it.code == NEWER_THAN_GRAMMAR
                    || it.is_error()
                        && (it.code.group() != "target"
                            || is_of_needs(it.code) && it.help.is_none())
            });
            (printed, found, modules)
        });
        session.phases.hide_progress();
        let (mut text, mut all) = (String::new(), Vec::new());
        for (printed, found, modules) in answers {
            text += &printed;
            all.extend(modules);
            session.add_diagnostics(found);
        }
        if is_summary {
            text = summary::render(&session.db, &all);
        }
        write_stdout(text.as_bytes())
    }
}

fn kind(member: TripleMember) -> &'static str {
    match member {
        TripleMember::Version(_) => "version",
        TripleMember::Capability(_) => "capability",
        TripleMember::Extension(_) => "extension",
    }
}
