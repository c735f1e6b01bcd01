//! `spvweld convert`

use std::path::PathBuf;

use anyhow::{Result, bail};
use spvweld_db::link::{Compiled, LinkOutput};
use spvweld_db::{Contents, Database, DecodedLocator, File, Location, Position};
use spvweld_diagnostics::Diagnostic;

use crate::files::{Kind, Outputs};
use crate::linking::{LinkCommand, LinkOptions, link_groups};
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
            Kind::Spv => to_binary(session, file, file),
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
fn to_text(session: &mut Session, file: File) -> Option<String> {
    let db = &session.db;
    let decoded = session.phases.run("decode", 1, || spvweld_db::binary_text(db, file))?;
    Some(report_decoding(session, decoded.text, decoded.diagnostics)?.text)
}

/// Reports what the decoder `found`, and hands its `result` on.
pub(super) fn report_decoding<T>(
    session: &mut Session,
    result: Option<T>,
    found: Vec<Diagnostic<Location>>,
) -> Option<T> {
    match result {
        Some(_) => session.add_diagnostics(found),
        // `--allow` cannot make up for a missing result.
        None => session.report.extend(found),
    }
    result
}

/// Places diagnostics in `source`. In the IR of a binary, a span counts words and not bytes.
pub(super) fn in_source(
    db: &Database,
    source: File,
    found: impl Iterator<Item = Diagnostic<Position>>,
) -> Vec<Diagnostic<Location>> {
    let mut decoded = match source.contents(db) {
        Contents::Binary(object) => Some(DecodedLocator::new(object)),
        _ => None,
    };
    let mut locate = |position| match (position, &mut decoded) {
        (Position::Text(span), Some(it)) => Location { file: source, position: it.position(span) },
        (position, _) => Location { file: source, position },
    };
    found.map(|it| it.map_places(&mut locate)).collect()
}

/// A binary holds one module, so a file that has several is linked. `source` is the input that
/// `file` is, or was made from.
pub(super) fn to_binary(session: &mut Session, file: File, source: File) -> Option<LinkOutput> {
    let (db, settings) = (&session.db, session.settings());
    let Compiled { diagnostics, modules } =
        session.phases.run("compile", 1, || Compiled::of(db, file, settings.target()));
    if let [module] = &modules[..] {
        let found = diagnostics.into_iter().filter(|it| settings.reports(it, Some(Kind::Spv)));
        session.report.extend(in_source(db, source, found));
        return Some(LinkOutput::Binary(module.object.words().to_vec().into()));
    }
    let options =
        LinkOptions { create_library: true, allow_partial_linkage: true, ..LinkOptions::default() };
    let group =
        LinkCommand { kind: Some(Kind::Spv), ..LinkCommand::of_files(session, &[file], options) };
    Some(link_groups(session, &[group]).pop()??.module)
}
