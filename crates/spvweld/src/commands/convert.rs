//! `spvweld convert`

use std::path::PathBuf;

use anyhow::{Result, bail};
use spvweld_db::link::{Compiled, LinkOutput};
use spvweld_db::{Contents, File, Location};

use crate::files::{Kind, Outputs};
use crate::linking::{LinkGroup, LinkOptions, link_groups};
use crate::session::Session;

/// Turn text into a binary, or a binary into text
#[derive(clap::Args)]
pub(crate) struct Convert {
    /// A text file or a binary
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Text if it ends in .mlir, a binary if in .spv, else of the other kind than the input
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The kind of the output, whatever its name
    #[arg(long, value_enum, value_name = "KIND")]
    emit: Option<Kind>,
}

impl Convert {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        session.reserve_output(&self.output);
        let Some(file) = session.load(std::slice::from_ref(&self.input)).pop() else {
            return Ok(());
        };
        let is_binary = matches!(file.contents(&session.db), Contents::Binary(_));
        let other_kind = if is_binary { Kind::Mlir } else { Kind::Spv };
        let converted = match self.emit.or(Kind::of(&self.output)).unwrap_or(other_kind) {
            Kind::Spv => to_binary(session, file),
            Kind::Mlir if is_binary => to_text(session, file).map(LinkOutput::Text),
            Kind::Mlir if matches!(file.contents(&session.db), Contents::Undecodable(_)) => {
                session.check(&[file]);
                None
            }
            Kind::Mlir => bail!("the input is text already; `spvweld opt` prints it"),
        };
        let Some(converted) = converted else { return Ok(()) };
        let mut outputs = Outputs::default();
        outputs.add(&self.output, converted.as_bytes());
        session.write(outputs)
    }
}

/// The text of a binary.
pub(super) fn to_text(session: &mut Session, file: File) -> Option<String> {
    let db = &session.db;
    let decoded = session.phases.run("decode", 1, || spvweld_db::binary_text(db, file))?;
    match decoded.text {
        Some(_) => session.add_diagnostics(decoded.diagnostics),
        // `--allow` cannot make up for a text.
        None => session.report.extend(decoded.diagnostics),
    }
    Some(decoded.text?.text)
}

/// A binary holds one module, so a file that has several is linked.
pub(super) fn to_binary(session: &mut Session, file: File) -> Option<LinkOutput> {
    let (db, settings) = (&session.db, session.settings());
    let Compiled { diagnostics, modules } =
        session.phases.run("compile", 1, || Compiled::of(db, file, settings.target()));
    if let [module] = &modules[..] {
        let found = diagnostics.into_iter().filter(|it| settings.reports(it, Some(Kind::Spv)));
        session
            .report
            .extend(found.map(|it| it.map_places(|position| Location { file, position })));
        return Some(LinkOutput::Binary(module.object.words().to_vec()));
    }
    let options =
        LinkOptions { create_library: true, allow_partial_linkage: true, ..LinkOptions::default() };
    let group =
        LinkGroup { kind: Some(Kind::Spv), ..LinkGroup::of_files(session, &[file], options) };
    Some(link_groups(session, &[group]).pop()??.module)
}
