//! `spvweld requires`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;
use spvweld_db::{Requirements, check_against, requirements};
use spvweld_diagnostics::codes::target::{NEWER_THAN_GRAMMAR, REMOVED, UNSUPPORTED};
use spvweld_validate::TripleMember;

use crate::files::{INPUT_SUFFIXES, Ignored, find_inputs};
use crate::report::{Format, JsonPlace, Places};
use crate::session::Session;
use crate::streams::{on_one_line, write_stdout};

/// Show the least version, capabilities and extensions that each module needs, and why
#[derive(clap::Args)]
pub(crate) struct Requires {
    /// Files and folders
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct JsonModule<'a> {
    #[serde(flatten)]
    place: JsonPlace<'a>,
    version: String,
    capabilities: Vec<&'static str>,
    extensions: Vec<&'static str>,
    needs: Vec<JsonNeed<'a>>,
}

#[derive(Serialize)]
struct JsonNeed<'a> {
    kind: &'static str,
    name: String,
    reason: String,
    alternatives: Vec<String>,
    #[serde(flatten)]
    place: JsonPlace<'a>,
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
        let answers = session.map("deduce", &files, |db, &file| {
            let render = if format == Format::Json { json } else { table };
            let modules = requirements(db, file, settings.target());
            let places = Places::new(db, [file]);
            let printed: String = modules.iter().map(|module| render(&places, module)).collect();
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
            (printed, found)
        });
        session.phases.hide_progress();
        for (printed, found) in answers {
            write_stdout(printed.as_bytes())?;
            session.add_diagnostics(found);
        }
        Ok(())
    }
}

fn kind(member: TripleMember) -> &'static str {
    match member {
        TripleMember::Version(_) => "version",
        TripleMember::Capability(_) => "capability",
        TripleMember::Extension(_) => "extension",
    }
}

fn table(places: &Places, module: &Requirements) -> String {
    let place = |location| on_one_line(&places.get(location).to_string()).into_owned();
    let rows = module.reasons.iter().map(|it| {
        [
            format!("{} {}", kind(it.member), it.member.name()),
            it.need.reason.to_string(),
            place(&it.place),
        ]
    });
    let rows: Vec<_> =
        [["need", "reason", "place"].map(String::from)].into_iter().chain(rows).collect();
    let [need_width, reason_width] =
        [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let mut text = format!("{}: {}\n", place(&module.module), module.triple);
    for [need, reason, place] in rows {
        _ = writeln!(text, "  {need:need_width$}  {reason:reason_width$}  {place}");
    }
    text
}

fn json(places: &Places, module: &Requirements) -> String {
    let needs = module.reasons.iter().map(|it| JsonNeed {
        kind: kind(it.member),
        name: it.member.name(),
        reason: it.need.reason.to_string(),
        alternatives: it
            .need
            .one_of
            .members()
            .filter(|other| *other != it.member)
            .map(TripleMember::name)
            .collect(),
        place: places.get(&it.place).into(),
    });
    let object = JsonModule {
        place: places.get(&module.module).into(),
        version: module.triple.version.to_string(),
        capabilities: module.triple.capabilities.iter().map(|it| it.name()).collect(),
        extensions: module.triple.extensions.iter().map(|it| it.name()).collect(),
        needs: needs.collect(),
    };
    serde_json::to_string(&object).expect("every key is a string") + "\n"
}
