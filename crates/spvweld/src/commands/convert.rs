//! `spvweld convert`

use std::path::PathBuf;

use anyhow::{Result, bail};
use spvweld_assembly::disassemble_on_all_cores;
use spvweld_binary::{is_binary, read_words};
use spvweld_db::link::{Compiled, LinkGroup, LinkOutput, whole_binary};
use spvweld_db::{Contents, DecodedAs, DecodedLocator, File, Location, Position};
use spvweld_diagnostics::{Diagnostic, codes};

use crate::files::{Kind, Outputs, RawInput, read_raw};
use crate::linking::{LinkCommand, LinkOptions, compile};
use crate::session::Session;
use crate::transcript::{array_name, transcribe};

/// Convert between MLIR text, binaries and assembly
#[derive(clap::Args)]
pub(crate) struct Convert {
    /// MLIR text, a binary or assembly
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write: .mlir, .spv, .spvasm or .h. Under any other name, a binary becomes MLIR text and text becomes a binary
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The kind of the output, whatever its name
    #[arg(long, value_enum, value_name = "KIND")]
    emit: Option<Kind>,
    #[command(flatten)]
    link_options: LinkOptions,
}

impl Convert {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        session.reserve_output(&self.output);
        if !session.prepare_to_read(std::slice::from_ref(&self.input)) {
            return Ok(());
        }
        let kind = self.emit.or(Kind::of(&self.output));
        let raw = session.phases.run("read", 1, || read_raw(&self.input));
        let converted = match raw {
            Ok(RawInput::Bytes(bytes))
                if kind == Some(Kind::Spvasm)
                    && is_binary(&bytes)
                    && !self.link_options.are_given() =>
            {
                match session.phases.run("disassemble", 1, || to_assembly(&bytes)) {
                    Some(assembly) => Some(assembly),
                    None => self.convert(session, Ok(RawInput::Bytes(bytes)), kind)?,
                }
            }
            raw => self.convert(session, raw, kind)?,
        };
        let Some(converted) = converted else { return Ok(()) };
        let mut outputs = Outputs::default();
        outputs.add_pieces(&self.output, converted.pieces());
        session.write(outputs)
    }

    fn convert(
        &self,
        session: &mut Session,
        raw: Result<RawInput>,
        kind: Option<Kind>,
    ) -> Result<Option<LinkOutput>> {
        let loaded = session.phases.run("index", 1, || raw.map(|it| it.load(&self.input)));
        let Some(file) = session.store(&self.input, loaded) else { return Ok(None) };
        let contents = file.contents(&session.db);
        let other_kind = if let Contents::Binary(_) = contents { Kind::Mlir } else { Kind::Spv };
        Ok(match (kind.unwrap_or(other_kind), contents) {
            (Kind::Mlir, _) if self.link_options.are_given() => {
                link_modules(session, file, file, &self.link_options, Kind::Mlir)
            }
            (Kind::Mlir, Contents::Text(_)) => {
                bail!("the input is MLIR text already; `spvweld opt` prints it")
            }
            (Kind::Mlir, Contents::Undecodable(_)) => {
                session.check(&[file]);
                None
            }
            (Kind::Mlir, _) => to_text(session, file).map(LinkOutput::Transcript),
            (kind, _) => to_binary(session, file, file, &self.link_options)
                .map(|binary| transcribe(binary, kind, &array_name(&self.output))),
        })
    }
}

/// The assembly of a binary, which is neither indexed nor checked: one that breaks a rule still has
/// a text, in which it can be mended. Loading a binary that has none tells why.
fn to_assembly(bytes: &[u8]) -> Option<LinkOutput> {
    disassemble_on_all_cores(&read_words(bytes).ok()?).ok().map(LinkOutput::Transcript)
}

/// The MLIR text of a binary or of assembly.
fn to_text(session: &mut Session, file: File) -> Option<Vec<String>> {
    let (db, settings) = (&session.db, session.settings());
    let decode = || spvweld_db::binary_text_pieces(db, file, settings.target());
    let decoded = session.phases.run("decode", 1, decode)?;
    report_decoding(session, decoded)
}

/// Reports what the decoder found, and hands its result on.
pub(super) fn report_decoding<T>(session: &mut Session, decoded: DecodedAs<T>) -> Option<T> {
    match decoded.result {
        Some(_) => session.add_diagnostics(decoded.diagnostics),
        // `--allow` cannot make up for a missing result.
        None => session.report.extend(decoded.diagnostics),
    }
    decoded.result
}

/// Places diagnostics in `source`. In the IR of a binary or of assembly, a span counts words and not bytes.
pub(super) fn in_source(
    session: &Session,
    source: File,
    found: impl Iterator<Item = Diagnostic<Position>>,
) -> Vec<Diagnostic<Location>> {
    let mut decoded = DecodedLocator::of(&session.db, source, session.settings().target());
    let mut locate = |position| match (position, &mut decoded) {
        (Position::Text(span), Some(it)) => Location { file: source, position: it.position(span) },
        (position, _) => Location { file: source, position },
    };
    found.map(|it| it.map_places(&mut locate)).collect()
}

/// A binary holds one module, so a file that has several is linked, as is any file for which there
/// are `options`. `source` is the input that `file` is, or was made from.
pub(super) fn to_binary(
    session: &mut Session,
    file: File,
    source: File,
    options: &LinkOptions,
) -> Option<LinkOutput> {
    if options.are_given() {
        return link_modules(session, file, source, options, Kind::Spv);
    }
    let (db, settings) = (&session.db, session.settings());
    let Compiled { diagnostics, modules } =
        session.phases.run("compile", 1, || Compiled::of(db, file, settings.target()));
    if let [module] = &modules[..] {
        let found = diagnostics.into_iter().filter(|it| settings.reports(it, Some(Kind::Spv)));
        let found = match file == source {
            true => found.map(|it| it.map_places(|position| Location { file, position })).collect(),
            false => in_source(session, source, found),
        };
        session.report.extend(found);
        if session.report.has_errors() {
            return None;
        }
        let (words, errors) = whole_binary(&session.db, file, module, settings.target());
        let errors = errors.into_iter().filter(|it| !settings.allows(it.code));
        session.report.extend(in_source(session, source, errors));
        return Some(LinkOutput::Binary(words));
    }
    link_modules(session, file, source, options, Kind::Spv)
}

/// Links the modules of `file` as a library that may have imports, since the file may be a part.
pub(super) fn link_modules(
    session: &mut Session,
    file: File,
    source: File,
    options: &LinkOptions,
    kind: Kind,
) -> Option<LinkOutput> {
    session.start_workers();
    let (db, settings) = (&session.db, session.settings());
    let compiled = session.phases.run("compile", 1, || compile(db, file, settings.target()));
    if compiled.modules.is_empty() && file != source {
        let message = "the passes left no `spirv.module`, so there is nothing to write as SPIR-V";
        let error = Diagnostic::new(codes::link::NO_MODULE, Location::whole(source), message);
        session
            .report
            .extend([error.with_help("pass `--emit mlir` to get the result as text".to_owned())]);
        return None;
    }
    let options =
        LinkOptions { create_library: true, allow_partial_linkage: true, ..options.clone() };
    let link = LinkCommand { kind: Some(kind), ..LinkCommand::of_files(session, &[file], options) };
    let mut linked =
        link.link(db, LinkGroup::new(db, link.definition()), &[&compiled], &session.phases);
    // That note points to `--map`, which only `link` has.
    linked.diagnostics.retain(|it| it.code != codes::link::RENAMED);
    let found = match file == source {
        true => linked.diagnostics,
        false => {
            let positions =
                linked.diagnostics.into_iter().map(|it| it.map_places(|at| at.position));
            in_source(session, source, positions)
        }
    };
    session.report.extend_unique(found);
    Some(linked.products?.module)
}
